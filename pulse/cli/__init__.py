"""The `pulse` command. Only the chosen command's module is imported, since some run on every message."""

import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from pulse.base.errors import InputError, PulseError, explain, print_error

# Each command is the function of its name in the module given here. It takes the arguments that follow.
COMMANDS = {
    "init": ("init", "write a starter config"),
    "install": ("install", "wire Pulse into a scheduler or a host"),
    "uninstall": ("install", "undo an install"),
    "doctor": ("doctor", "check the set-up, and say how to fix it"),
    "buffer": ("buffer", "add a chat message for the next beat"),
    "beat": ("beat", "run one heartbeat"),
    "run": ("beat", "run a heartbeat every five minutes"),
    "presence": ("presence", "show the mood as Discord presence"),
    "status": ("status", "show the mood now"),
    "why": ("why", "explain the mood"),
    "history": ("history", "show the mood over time"),
    "dashboard": ("dashboard", "serve a read-only page on loopback"),
    "mood": ("steer", "set, reset, undo, pause or resume the mood"),
    "forget": ("steer", "remove all that is stored about a person"),
    "appraise": ("appraise", "judge messages without changing anything"),
    "simulate": ("simulate", "replay a chat log on a simulated clock"),
    "route": ("route", "read a user's turn, remembering the conversation"),
    "govern": ("govern", "decide whether a run may go on"),
    "hook": ("hook", "answer one event from a host"),
    "mcp": ("mcp", "serve the mood and the router over MCP"),
}
_SHARED_FLAGS = ("--workspace", "--config")


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # A status has emoji, and cron's locale may not.
    try:
        code = _dispatch(list(sys.argv[1:] if argv is None else argv))
        sys.stdout.flush()
        return code
    except BrokenPipeError:
        # The reader has gone, as with `| head`. Keep the interpreter's own last flush quiet too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (PulseError, OSError) as error:
        print_error(explain(error))
        return error.exit_code if isinstance(error, PulseError) else 1
    except KeyboardInterrupt:
        return 130


def _dispatch(words: list[str]) -> int:
    shared: list[str] = []
    while words and words[0].partition("=")[0] in _SHARED_FLAGS:
        taken = 1 if "=" in words[0] else 2
        shared, words = shared + words[:taken], words[taken:]
    if len(words) > 1 and words[0] == "help" and words[1] in COMMANDS:
        words = [words[1], "--help"]
    name = words[0] if words else "--help"
    if name in ("-h", "--help", "help"):
        print(_usage())
        return 0
    if name == "--version":
        from importlib.metadata import version

        print(f"pulse {version('pulse-sidecar')}")
        return 0
    if name not in COMMANDS:
        from difflib import get_close_matches

        nearest = get_close_matches(name[:40], COMMANDS, n=1, cutoff=0)[0]
        raise InputError(f"{name!r:.40} is not a command; the nearest is {nearest} (see pulse --help)")
    end = words.index("--") if "--" in words else len(words)
    command = getattr(import_module(f"{__name__}.{COMMANDS[name][0]}"), name)
    return int(command([*words[1:end], *shared, *words[end:]]))


def _usage() -> str:
    rows = "\n".join(f"  {name:<11}{summary}" for name, (_, summary) in COMMANDS.items())
    return (
        "usage: pulse COMMAND [--workspace DIR] [--config FILE] ...\n\n"
        "A mood, a read on its user, and a brake for an AI agent.\n\n"
        f"{rows}\n\n"
        "pulse COMMAND --help tells more."
    )
