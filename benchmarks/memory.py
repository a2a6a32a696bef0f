"""The resident memory of both daemons, over 10,000 beats or updates."""

import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from figure import Figure

from support.bridge_process import bridge_process, write_state
from support.discord_server import DiscordServer

COUNT = 10_000
SAMPLE_EVERY = 500
TARGET_MIB = 60
# About a hundred bytes each time, which is less than any leaked object would take.
FLAT_MIB = 1

# The real `pulse run`, sped up. A beat is a process of its own, so an `echo` in its place is the same to it.
_FAST_DAEMON = """
import pulse.cli, pulse.cli.services
run_beats = pulse.cli.services.run_beats
pulse.cli.services.run_beats = lambda command, interval, log: run_beats(["echo"], 0.003, log)
pulse.cli.main(["run"])
"""


def heartbeat_daemon(scratch: Path) -> Iterator[Figure]:
    environment = {"PATH": os.defpath, "PULSE_WORKSPACE": str(scratch / "daemon")}
    with subprocess.Popen(
        [sys.executable, "-c", _FAST_DAEMON], stdout=subprocess.PIPE, env=environment
    ) as daemon:
        samples = []
        for number, _ in zip(range(1, COUNT + 1), daemon.stdout, strict=False):
            if number % SAMPLE_EVERY == 0:
                samples.append(resident_mib(daemon.pid))
        daemon.terminate()
    yield from _figures("`pulse run`", "beats", samples)


def presence_daemon(scratch: Path) -> Iterator[Figure]:
    """The pauses between updates are taken out, and each is awaited at a loopback stand-in for Discord."""
    workspace, samples = scratch / "presence", []
    workspace.mkdir()
    write_state(workspace, "starting")
    with DiscordServer() as server, bridge_process(server.open(), workspace) as bridge:
        server.until_showing("starting")
        for number in range(1, COUNT + 1):
            write_state(workspace, f"update {number}", energy=number % 10 / 10)
            server.until_showing(f"update {number}")
            if number % SAMPLE_EVERY == 0:
                samples.append(resident_mib(bridge.pid))
    yield from _figures("`pulse presence`", "updates", samples)


def _figures(name: str, events: str, samples: list[float]) -> Iterator[Figure]:
    if len(samples) < COUNT // SAMPLE_EVERY:
        sys.exit(f"{name} stopped early")
    yield Figure(f"{name}, memory", f"the most over {COUNT:,} {events}", max(samples), "MiB", TARGET_MIB)
    measured = f"{samples[-1]:.1f} MiB at the end; {samples[0]:.1f} MiB after {SAMPLE_EVERY}"
    yield Figure(f"{name}, growth", measured, samples[-1] - samples[0], "MiB", FLAT_MIB)


def resident_mib(pid: int) -> float:
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(pid)])) / 1024
