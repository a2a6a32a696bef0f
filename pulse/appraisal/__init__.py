"""Messages in, verdicts out: by a model, or offline."""
