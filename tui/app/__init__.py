"""The Textual app: one folder for each screen, and the parts that they share."""

import os

# A key waits for the next frame, and idle frames cost nothing. Textual reads this when it is imported.
os.environ.setdefault("TEXTUAL_FPS", "240")
