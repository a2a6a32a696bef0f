"""Read the user's turn, and tell the agent how to work."""
