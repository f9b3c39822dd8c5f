"""Count, compact and check the context of an LLM conversation."""
