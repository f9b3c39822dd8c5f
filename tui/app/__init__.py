"""The Textual app: one folder for each screen, and the parts that they share."""
