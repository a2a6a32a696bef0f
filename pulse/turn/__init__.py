"""The events of a turn, whatever the host, and what the model and the person are told."""
