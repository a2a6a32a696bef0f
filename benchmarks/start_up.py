"""Each short-lived process beside a bare interpreter, and beside itself on ten times the data."""

from collections.abc import Iterator
from pathlib import Path

from figure import Figure
from processes import (
    TURN,
    Process,
    buffering,
    check_before_a_tool,
    coding_prompt,
    command,
    furnish,
    medians,
    tool_event,
    user_message,
)

ROUNDS = 25
SMALL = {"backlog": 100, "history": 500, "authors": 50, "run_length": 200}


def start_up(scratch: Path) -> Iterator[Figure]:
    busy = furnish(scratch / "busy", **SMALL)
    idle = furnish(scratch / "idle", **{**SMALL, "backlog": 0})
    one_new = furnish(scratch / "one new", **{**SMALL, "backlog": 1})
    (idle / "config.json").write_text('{"preset": "cheerful"}')
    (idle / ".env").write_text("PULSE_BASE_URL=http://127.0.0.1:9/v1\n")
    targets = {
        "`buffer_message.py`": (buffering(busy), 4),
        "`pulse hook`, a tool event": (tool_event(busy), 5),
        "`pulse hook`, a coding host's prompt": (coding_prompt(busy), 7),
        "a coding host's check before a tool": (check_before_a_tool(busy), 1.5),
        "`pulse hook`, a chat message, loading the encoder": (user_message(busy), 40),
        "a beat with a new message, loading the encoder": (command(one_new, "beat", "--dry-run"), 40),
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
        ("a chat message", user_message, 1.5),
        ("a beat (`--dry-run`)", lambda workspace: command(workspace, "beat", "--dry-run"), 10),
        ("`pulse why`", lambda workspace: command(workspace, "why"), 10),
        ("`pulse dashboard`", lambda workspace: command(workspace, "dashboard", "--output", page), 10),
    ):
        times = medians({"small": make(small), "large": make(large)}, 15 if target < 10 else 3)
        measured = f"{times['large'] * 1e3:.0f} ms; before {times['small'] * 1e3:.0f} ms"
        yield Figure(f"ten times the data: {name}", measured, times["large"] / times["small"], "x", target)
