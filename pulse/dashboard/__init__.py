"""A read-only page about one workspace, served on loopback or written as one file."""
