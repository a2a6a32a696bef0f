"""OpenClaw, a gateway that puts an agent in chat apps. Our plugin for it is in `deploy/openclaw/`."""
