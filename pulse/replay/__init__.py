"""Replays in memory: a host's saved transcripts through the governor, and saved chat through the mood."""
