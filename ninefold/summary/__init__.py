"""The offline summariser: deterministic, instant, and in need of no key."""
