"""What Claude Code and Codex share: the form of their hook events and of their hook settings."""
