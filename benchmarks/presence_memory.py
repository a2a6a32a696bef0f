"""Measure the memory of the real presence process over 10,000 updates, sent to a loopback stand-in.

usage: python benchmarks/presence_memory.py

The pauses between updates are taken out, and each is awaited at the stand-in before the next is written.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from support.bridge_process import bridge_process, write_state
from support.discord_server import DiscordServer

UPDATES = 10_000
TARGET_MIB = 60
# About a hundred bytes an update, which is less than any leaked object would take.
FLAT_MIB = 1
_SAMPLES = 20


class Figures(NamedTuple):
    """Resident MiB: a twentieth of the way in, at the end, and the most of any sample."""

    updates: int
    logins: int
    early_mib: float
    final_mib: float
    peak_mib: float
    median_latency_ms: float

    @property
    def met(self) -> bool:
        return self.peak_mib <= TARGET_MIB and self.final_mib - self.early_mib <= FLAT_MIB


def measure(updates: int = UPDATES) -> Figures:
    resident, latencies = [], []
    with tempfile.TemporaryDirectory() as folder, DiscordServer() as server:
        workspace = Path(folder)
        write_state(workspace, "starting")
        with bridge_process(server.open(), workspace) as process:
            server.until_showing("starting")
            for number in range(1, updates + 1):
                written = time.perf_counter()
                write_state(workspace, f"update {number}", energy=number % 10 / 10)
                server.until_showing(f"update {number}")
                latencies.append(time.perf_counter() - written)
                if number % max(updates // _SAMPLES, 1) == 0:
                    resident.append(_resident_mib(process.pid))
    latency = round(1000 * statistics.median(latencies), 1)
    return Figures(updates, len(server.identifies), resident[0], resident[-1], max(resident), latency)


def _resident_mib(pid: int) -> float:
    return round(int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(pid)])) / 1024, 1)


if __name__ == "__main__":
    figures = measure()
    print(json.dumps(figures._asdict()))
    sys.exit(not figures.met)
