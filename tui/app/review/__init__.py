"""The Review screen: a draft beside the history that it replaces."""
