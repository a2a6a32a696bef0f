"""What the owner can do to a workspace: steer the mood, forget a person, and hear of a halt."""
