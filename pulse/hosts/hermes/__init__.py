"""Hermes Agent, which runs in a terminal or as a chat gateway. Our plugin for it is in `deploy/hermes/`."""

from pulse.hosts.host import Host

HOST = Host("hermes")
