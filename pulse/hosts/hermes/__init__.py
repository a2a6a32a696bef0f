"""Hermes Agent, which runs in a terminal or as a chat gateway. Our plugin for it is in `deploy/hermes/`."""

from pulse.hosts.hermes.tools import tool_kind
from pulse.hosts.host import Host

HOST = Host("hermes", tool_kind=tool_kind)
