"""Runs the real `pulse/presence_bridge.py` as a process, aimed at a DiscordServer and at nothing else."""

import contextlib
import json
import os
import subprocess
import sys

import pulse

_SCRIPT = os.path.join(os.path.dirname(pulse.__file__), "presence_bridge.py")
_LAUNCH = """
import os, runpy, sys

def only_loopback(event, args):
    if event == "socket.getaddrinfo" or (event == "socket.connect" and isinstance(args[1], tuple)):
        host = args[0] if event == "socket.getaddrinfo" else args[1][0]
        if host != "127.0.0.1":
            os.write(2, f"tried to reach {host}".encode())
            os._exit(99)

sys.addaudithook(only_loopback)

import discord.gateway, discord.http, yarl

_, discord.http.Route.BASE, gateway, pace, *sys.argv = sys.argv
discord.gateway.DiscordWebSocket.DEFAULT_GATEWAY = yarl.URL(gateway)
if pace == "hurried":
    import pulse.presence.bridge, pulse.presence.updates

    pulse.presence.updates.MIN_INTERVAL = pulse.presence.bridge.LOGIN_GAP = 0
    pulse.presence.bridge.FIRST_RETRY = 0.05
    discord.gateway.GatewayRatelimiter.get_delay = lambda self: 0
runpy.run_path(sys.argv[0], run_name="__main__")
"""


@contextlib.contextmanager
def bridge_process(server, workspace, *flags, token=None, hurried=True):
    """`hurried` takes out the pauses between updates, logins and retries."""
    pace = "hurried" if hurried else "real"
    command = [sys.executable, "-P", "-c", _LAUNCH, server.api, server.gateway, pace, _SCRIPT]
    with subprocess.Popen(
        [*command, "--workspace", str(workspace), *flags],
        env={**os.environ, "DISCORD_TOKEN": server.token if token is None else token},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def state_text(status, **dims):
    """The four keys that a person or another tool would write."""
    updated = "2026-01-31T09:00:00Z"
    return json.dumps(
        {"dims": dims, "last_status": status, "last_updated": updated, "emotional_theme_counts": {}}
    )


def write_state(workspace, status, **dims):
    workspace.mkdir(mode=0o700, exist_ok=True)
    (workspace / "next").write_text(state_text(status, **dims))
    (workspace / "next").replace(workspace / "pulse_state.json")
