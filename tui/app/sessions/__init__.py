"""The first screen: every session of every agent."""
