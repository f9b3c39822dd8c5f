"""What a summary lost or made up."""
