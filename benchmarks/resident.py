"""`pulse hook --serve`: the time from writing an event to reading its answer, and the memory it keeps."""

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from figure import Figure
from memory import resident_mib
from processes import TURN, Process, furnish, test_output
from start_up import SMALL

ROUNDS = 200


def resident_hook(scratch: Path) -> Iterator[Figure]:
    workspace = furnish(scratch / "resident", **SMALL)
    serve = [sys.executable, "-m", "pulse", "hook", "generic", "--serve", "--workspace", workspace]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(serve, **pipes, text=True, env={"PATH": os.defpath}) as hook:

        def seconds(expect: str, **event: object) -> float:
            start = time.perf_counter()
            print(json.dumps({"session": "chat", **event}), file=hook.stdin, flush=True)
            if expect not in json.loads(hook.stdout.readline()):
                sys.exit("the resident hook did not do its work")
            return time.perf_counter() - start

        rounds = [
            (
                Process(("-c", "pass")).seconds(n),
                seconds("routing", event="message", id=n, author="1", text=f"{TURN} ({n})"),
                seconds(
                    "action", event="after_tool", id=n, tool="exec", args=f"pytest {n}", result=test_output(n)
                ),
            )
            for n in range(ROUNDS)
        ]
        memory = resident_mib(hook.pid)
    bare, message, tool = map(statistics.median, zip(*rounds, strict=True))
    for name, taken, target in (("a tool event", tool, 0.5), ("a message with all three jobs", message, 2)):
        measured = f"{taken * 1e3:.1f} ms; `python -c pass` {bare * 1e3:.1f} ms"
        yield Figure(f"resident: {name}", measured, taken / bare, "x", target)
    yield Figure("resident: memory", f"after {ROUNDS} of each", memory, "MiB", 200)
