"""Token counts: recorded where the agent recorded them, estimated elsewhere."""
