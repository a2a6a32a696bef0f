"""Hooks and beats beside a bare interpreter, and beside themselves on ten times the data."""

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
from processes import (
    TURN,
    Process,
    buffering,
    check_before_a_tool,
    coding_prompt,
    command,
    furnish,
    medians,
    test_output,
    tool_event,
    user_message,
)

ROUNDS = 25
RESIDENT_ROUNDS = 200
SMALL = {"backlog": 100, "history": 500, "authors": 50, "run_length": 200}


def start_up(scratch: Path) -> Iterator[Figure]:
    busy = furnish(scratch / "busy", **SMALL)
    idle = furnish(scratch / "idle", **{**SMALL, "backlog": 0})
    one_new = furnish(scratch / "one new", **{**SMALL, "backlog": 1})
    (idle / "config.json").write_text('{"preset": "cheerful"}')
    (idle / ".env").write_text("PULSE_BASE_URL=http://127.0.0.1:9/v1\n")
    targets = {
        "`buffer_message.py`": (buffering(busy), 4),
        "`pulse hook`, a tool event": (tool_event(busy), 4.5),
        "`pulse hook`, a coding host's prompt": (coding_prompt(busy), 6),
        "a coding host's check before a tool": (check_before_a_tool(busy), 0.2),
        "`pulse hook`, a chat message, loading the encoder": (user_message(busy), 30),
        "a beat with a new message, loading the encoder": (command(one_new, "beat", "--dry-run"), 30),
        "`python -m router host`": (Process(("-m", "router", "host", "--message", TURN), expect="mode"), 5),
        "an idle beat, with a model set": (command(idle, "beat"), 7),
    }
    times = medians(
        {"bare": Process(("-c", "pass")), **{name: p for name, (p, _) in targets.items()}}, ROUNDS
    )
    for name, (_, target) in targets.items():
        measured = f"{times[name] * 1e3:.0f} ms; `python -c pass` {times['bare'] * 1e3:.1f} ms"
        yield Figure(name, measured, times[name] / times["bare"], "x", target)


def resident_hook(scratch: Path) -> Iterator[Figure]:
    """From writing an event to `pulse hook --serve` until its answer is read, and the memory it keeps."""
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
            for n in range(RESIDENT_ROUNDS)
        ]
        memory = resident_mib(hook.pid)
    bare, message, tool = map(statistics.median, zip(*rounds, strict=True))
    for name, taken, target in (("a tool event", tool, 0.25), ("a message with all three jobs", message, 1)):
        measured = f"{taken * 1e3:.1f} ms; `python -c pass` {bare * 1e3:.1f} ms"
        yield Figure(f"resident: {name}", measured, taken / bare, "x", target)
    yield Figure("resident: memory", f"after {RESIDENT_ROUNDS} of each", memory, "MiB", 160)


def growth(scratch: Path) -> Iterator[Figure]:
    small = furnish(scratch / "small", **SMALL)
    large = furnish(scratch / "large", **{name: 10 * size for name, size in SMALL.items()})
    page = str(scratch / "page.html")
    for name, make, target in (
        ("buffering", buffering, 1.5),
        ("a tool event", tool_event, 1.5),
        ("a chat message", user_message, 1.5),
        ("a beat (`--dry-run`)", lambda workspace: command(workspace, "beat", "--dry-run"), 10),
        ("`pulse why`", lambda workspace: command(workspace, "why"), 10),
        ("`pulse dashboard`", lambda workspace: command(workspace, "dashboard", "--output", page), 10),
    ):
        times = medians({"small": make(small), "large": make(large)}, 15 if target < 10 else 3)
        measured = f"{times['large'] * 1e3:.0f} ms; before {times['small'] * 1e3:.0f} ms"
        yield Figure(f"ten times the data: {name}", measured, times["large"] / times["small"], "x", target)
