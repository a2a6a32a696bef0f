"""OpenClaw, a gateway that puts an agent in chat apps. Our plugin for it is in `deploy/openclaw/`."""

from pulse.hosts.host import Host

HOST = Host("openclaw", switches={"queue_mode": False})
