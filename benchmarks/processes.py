"""Times whole processes, on a workspace of a chosen size."""

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

import pulse
from pulse.base.clock import BEAT
from pulse.base.message import Message
from pulse.config import load_config
from pulse.heartbeat import beat
from pulse.store.buffer import Buffer
from pulse.store.state import History

TURN = "It is still failing, for the third time. Show me the root cause before you change more files."


class Process(NamedTuple):
    """`stdin` makes each round's input, so that no round is a repeat that Pulse would skip."""

    words: tuple[str, ...]
    workspace: Path | None = None
    stdin: Callable[[int], object] = lambda _: ""
    expect: str = ""
    program: str = sys.executable

    def seconds(self, round_: int) -> float:
        environment = {"PATH": os.defpath, "PULSE_WORKSPACE": str(self.workspace or "")}
        data = json.dumps(self.stdin(round_)).encode()
        start = time.perf_counter()
        ran = subprocess.run([self.program, *self.words], input=data, capture_output=True, env=environment)
        elapsed = time.perf_counter() - start
        if ran.returncode or ran.stderr or self.expect not in ran.stdout.decode():
            sys.exit(f"{self.words} did not do its work: {ran.stderr or ran.stdout!r}")
        return elapsed


def medians(processes: Mapping[str, Process], rounds: int) -> dict[str, float]:
    """They take turns, so that each meets the same noise. The first round only warms the caches."""
    times = [{name: process.seconds(n) for name, process in processes.items()} for n in range(rounds + 1)]
    return {name: statistics.median(row[name] for row in times[1:]) for name in processes}


def command(workspace: Path, *words: str) -> Process:
    return Process(("-m", "pulse", *words), workspace)


def buffering(workspace: Path) -> Process:
    return Process((str(Path(pulse.__file__).with_name("buffer_message.py")), "user", TURN), workspace)


def test_output(round_: int) -> str:
    return "test_a.py ....\n" * 100 + f"{round_} passed in 1.2s"


def check_before_a_tool(workspace: Path) -> Process:
    """The shell command that `pulse install claude-code` writes, read from a scratch home."""
    home = workspace / "home"
    install = [sys.executable, "-m", "pulse", "install", "claude-code", "--workspace", workspace]
    subprocess.run(
        install, env={"PATH": os.defpath, "HOME": str(home)}, stdout=subprocess.DEVNULL, check=True
    )
    group = json.loads((home / ".claude/settings.json").read_text())["hooks"]["PreToolUse"][0]
    return Process(("-c", group["hooks"][0]["command"]), program="/bin/sh")


def tool_event(workspace: Path) -> Process:
    def event(round_: int) -> object:
        call = {
            "tool_name": "Bash",
            "tool_input": {"command": f"pytest tests/test_{round_}.py"},
            "tool_response": test_output(round_),
            "tool_use_id": f"call {round_}",
        }
        return {"hook_event_name": "PostToolBatch", "session_id": "work", "tool_calls": [call]}

    return command(workspace, "hook", "claude-code")._replace(stdin=event)


def user_message(workspace: Path) -> Process:
    def event(round_: int) -> object:
        return {"event": "message", "session": "chat", "id": round_, "author": "1", "text": TURN}

    return command(workspace, "hook", "generic")._replace(stdin=event, expect="guidance")


def coding_prompt(workspace: Path) -> Process:
    def event(round_: int) -> object:
        return {
            "hook_event_name": "UserPromptSubmit",
            "session_id": "talk",
            "prompt_id": round_,
            "prompt": TURN,
        }

    return command(workspace, "hook", "claude-code")._replace(stdin=event, expect="additionalContext")


def furnish(workspace: Path, *, backlog: int, history: int, authors: int, run_length: int) -> Path:
    config, now = load_config(workspace), time.time()
    buffer = Buffer(config)
    for author in range(authors):
        buffer.append(Message.new("user", "thank you so much", now=now, author=str(author)))
    record = beat(config)
    for number in range(history):
        History(config.paths).add(record._replace(number=record.number + 1 + number, at=now - BEAT))
    beat(config)
    for number in range(backlog):
        buffer.append(Message.new("user", f"{TURN} {number}", now=now))
    calls = ({"tool": "Read", "args": f"{n}.py", "result": f"x = {n}"} for n in range(run_length))
    governing = command(workspace, "govern", "observe", "--host", "claude-code", "--session", "work")
    if run_length:
        subprocess.run(
            [sys.executable, *governing.words, "--workspace", workspace],
            input="\n".join(map(json.dumps, calls)).encode(),
            stdout=subprocess.DEVNULL,
            check=True,
        )
    return workspace
