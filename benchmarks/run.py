"""Measure every figure beside its baseline, and print a table. Run it with `make bench`."""

import os
import platform
import sys
import tempfile
from itertools import chain
from pathlib import Path

from governor_step import governor_step
from latency import growth, resident_hook, start_up
from memory import heartbeat_daemon, presence_daemon
from replay import replay


def main() -> int:
    machine = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores"
    print(f"Python {platform.python_version()}, {machine}\n")
    print("| Work | Measured | Result | Target |\n|---|---|---|---|")
    missed = 0
    with tempfile.TemporaryDirectory() as folder:
        on_disk = (start_up, resident_hook, growth, heartbeat_daemon, presence_daemon, replay)
        for figure in chain(governor_step(), *(measure(Path(folder)) for measure in on_disk)):
            print(figure.row(), flush=True)
            missed += not figure.holds
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
