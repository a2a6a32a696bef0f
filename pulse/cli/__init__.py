"""The `pulse` command. Only the chosen command's module is imported, since some run on every message."""

import argparse
import io
import sys
from collections.abc import Sequence
from importlib import import_module

from pulse.base.errors import InputError, PulseError, discard_stdout, explain, print_error
from pulse.cli.parser import OneLineParser
from pulse.cli.start_up import no_garbage_collection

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
    "told": ("told", "show what the agent was told, and why"),
    "history": ("history", "show the mood over time"),
    "dashboard": ("dashboard", "serve a read-only page on loopback"),
    "mood": ("steer", "set, reset, undo, pause or resume the mood"),
    "forget": ("steer", "remove all that is stored about a person"),
    "appraise": ("appraise", "judge messages without changing anything"),
    "simulate": ("simulate", "replay a chat log on a simulated clock"),
    "route": ("route", "read a user's turn, remembering the conversation"),
    "govern": ("govern", "decide whether a run may go on"),
    "hook": ("hook", "answer a host's events"),
    "mcp": ("mcp", "serve the mood and the router over MCP"),
}


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # A status has emoji, and cron's locale may not.
    try:
        code = _dispatch(list(sys.argv[1:] if argv is None else argv))
        sys.stdout.flush()
        return code
    except BrokenPipeError:
        discard_stdout()  # The reader has gone, as with `| head`.
        return 0
    except (PulseError, OSError) as error:
        print_error(explain(error))
        return error.exit_code if isinstance(error, PulseError) else 1
    except KeyboardInterrupt:
        return 130


def _dispatch(argv: list[str]) -> int:
    if argv and argv[0] in COMMANDS:  # No flag comes first, so a hook is spared the parser below.
        return _run(argv[0], argv[1:])
    parser = OneLineParser(prog="pulse", add_help=False)
    parser.add_argument("-h", "--help", action="store_true")
    parser.add_argument("--version", action="store_true")
    parser.add_argument("words", nargs=argparse.REMAINDER)
    args = parser.parse_args(argv)
    if args.version:
        from importlib.metadata import version

        print(f"pulse {version('pulse-sidecar')}")
        return 0
    name, *words = args.words or ["help"]
    if name == "help" and words and words[0] in COMMANDS:
        name, words = words[0], ["--help"]
    if name == "help" or args.help:
        print(_usage())
        return 0
    if name not in COMMANDS:
        from difflib import get_close_matches

        nearest = get_close_matches(name[:40], COMMANDS, n=1, cutoff=0)[0]
        raise InputError(f"{name!r:.40} is not a command; the nearest is {nearest} (see pulse --help)")
    # Flags that came before the command's name are handed on to it, ahead of any `--`.
    shared = [f"--{flag}={value}" for flag in ("workspace", "config") if (value := getattr(args, flag))]
    end = words.index("--") if "--" in words else len(words)
    return _run(name, [*words[:end], *shared, *words[end:]])


def _run(name: str, words: list[str]) -> int:
    with no_garbage_collection():
        command = getattr(import_module(f"{__name__}.{COMMANDS[name][0]}"), name)
    return int(command(words))


def _usage() -> str:
    rows = "\n".join(f"  {name:<11}{summary}" for name, (_, summary) in COMMANDS.items())
    return (
        "usage: pulse COMMAND [--workspace DIR] [--config FILE] ...\n\n"
        "A mood, a read on its user, and a brake for an AI agent.\n\n"
        f"{rows}\n\n"
        "pulse COMMAND --help tells more."
    )
