"""Appraisal by a model behind an OpenAI-compatible URL. Nothing that it says is trusted."""
