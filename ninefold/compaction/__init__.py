"""From a conversation to a draft of its next context."""
