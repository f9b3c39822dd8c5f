"""The Weight screen: where the tokens are."""
