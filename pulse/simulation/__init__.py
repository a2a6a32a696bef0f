"""Replays a saved chat through the mood, in memory."""
