"""The Session screen: every message, and what fills the context."""
