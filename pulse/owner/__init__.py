"""What the owner can do to a workspace: steer the mood, and forget a person."""
