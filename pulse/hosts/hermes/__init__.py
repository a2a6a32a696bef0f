"""Hermes Agent, which runs in a terminal or as a chat gateway. Our plugin for it is in `deploy/hermes/`."""
