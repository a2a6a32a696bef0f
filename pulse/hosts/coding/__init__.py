"""What Claude Code and Codex share: the form of their hooks, and the records that those hooks keep."""
