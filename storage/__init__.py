"""Where sessions live: the agents' files, our own store, and the actions that change them."""
