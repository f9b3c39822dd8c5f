"""A conversation with the Messages API, under a live budget bar."""
