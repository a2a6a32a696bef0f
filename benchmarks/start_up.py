"""Each short-lived process beside a bare interpreter, and beside itself on ten times the data."""

from collections.abc import Iterator
from pathlib import Path

from figure import Figure
from processes import TURN, Process, buffering, command, furnish, medians, tool_event, user_message

ROUNDS = 40
SMALL = {"backlog": 500, "history": 500, "authors": 50, "run_length": 200}


def start_up(scratch: Path) -> Iterator[Figure]:
    busy = furnish(scratch / "busy", **SMALL)
    idle = furnish(scratch / "idle", **{**SMALL, "backlog": 0})
    (idle / "config.json").write_text('{"preset": "cheerful"}')
    (idle / ".env").write_text("PULSE_BASE_URL=http://127.0.0.1:9/v1\n")
    targets = {
        "`buffer_message.py`": (buffering(busy), 4),
        "`pulse hook`, a tool event": (tool_event(busy), 5),
        "`pulse hook`, a user message": (user_message(busy), 7),
        "`python -m router host`": (Process(("-m", "router", "host", "--message", TURN), expect="mode"), 5),
        "an idle beat, with a model set": (command(idle, "beat"), 8),
    }
    times = medians(
        {"bare": Process(("-c", "pass")), **{name: p for name, (p, _) in targets.items()}}, ROUNDS
    )
    for name, (_, target) in targets.items():
        measured = f"{times[name] * 1e3:.0f} ms; `python -c pass` {times['bare'] * 1e3:.1f} ms"
        yield Figure(name, measured, times[name] / times["bare"], "x", target)


def growth(scratch: Path) -> Iterator[Figure]:
    small = furnish(scratch / "small", **SMALL)
    large = furnish(scratch / "large", **{name: 10 * size for name, size in SMALL.items()})
    page = str(scratch / "page.html")
    for name, make, target in (
        ("buffering", buffering, 1.5),
        ("a tool event", tool_event, 1.5),
        ("a user message", user_message, 1.5),
        ("a beat (`--dry-run`)", lambda workspace: command(workspace, "beat", "--dry-run"), 10),
        ("`pulse why`", lambda workspace: command(workspace, "why"), 10),
        ("`pulse dashboard`", lambda workspace: command(workspace, "dashboard", "--output", page), 10),
    ):
        times = medians({"small": make(small), "large": make(large)}, ROUNDS if target < 10 else 5)
        measured = f"{times['large'] * 1e3:.0f} ms; before {times['small'] * 1e3:.0f} ms"
        yield Figure(f"ten times the data: {name}", measured, times["large"] / times["small"], "x", target)
