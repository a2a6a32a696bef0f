"""Reads each finished tool call, and says whether it was progress, a wait or a sign of a loop."""
