"""Search across all sessions, as the user types."""
