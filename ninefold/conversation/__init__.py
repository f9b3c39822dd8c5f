"""What a conversation is, whichever agent recorded it."""
