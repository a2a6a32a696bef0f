"""Read one message on its own: clean it, find its cues, and score it for each mode."""
