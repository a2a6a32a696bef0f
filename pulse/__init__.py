"""A sidecar that gives an AI agent a mood, a read on its user, and a brake."""
