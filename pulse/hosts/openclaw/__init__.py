"""OpenClaw, a gateway that puts an agent in chat apps. Our plugin for it is in `deploy/openclaw/`."""

from pulse.base import validate
from pulse.hosts.host import Host

HOST = Host("openclaw", options={"queue_mode": validate.flag})
