"""The SQLite file: sources, the user's work and derived data."""
