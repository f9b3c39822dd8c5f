"""What the user touches: the Textual app and the command line."""
