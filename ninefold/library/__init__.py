"""Counting and compacting for people who write their own agent loops. `ninefold` exports the public part."""
