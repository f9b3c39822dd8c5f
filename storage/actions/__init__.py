"""Each thing that a user can do, written once for the app and the command line."""
