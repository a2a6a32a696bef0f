"""The `pulse` command.

Hooks, buffering and beats are new processes, whose main cost is imports. So only the chosen command's module
is imported, and those three do without argparse unless they have to show help or refuse an argument.
"""

import gc
import io
import sys
from collections.abc import Collection, Sequence
from importlib import import_module
from typing import TYPE_CHECKING

from pulse.base.errors import PulseError, discard_stdout, explain, print_error

if TYPE_CHECKING:
    from pulse.config import Config
    from pulse.store.working_config import Needs

# More than a hook or an idle beat ever holds.
_OBJECTS_BETWEEN_COLLECTIONS = 100_000

# Every command takes these.
SHARED_FLAGS = ("--workspace", "--config")
# Each command is the function of its name in the module given here. It takes the arguments that follow.
COMMANDS = {
    "init": ("set_up", "write a starter config"),
    "install": ("set_up", "wire Pulse into a scheduler or a host"),
    "uninstall": ("set_up", "undo an install"),
    "doctor": ("set_up", "check the set-up, and say how to fix it"),
    "buffer": ("buffer", "add a chat message for the next beat"),
    "beat": ("beat", "run one heartbeat"),
    "run": ("services", "run a heartbeat every five minutes"),
    "presence": ("services", "show the mood as Discord presence"),
    "status": ("views", "show the mood now"),
    "why": ("views", "explain the mood"),
    "told": ("views", "show what the agent was told, and why"),
    "history": ("views", "show the mood over time"),
    "dashboard": ("services", "serve a read-only page on loopback"),
    "mood": ("steer", "set, reset, undo, pause or resume the mood"),
    "forget": ("steer", "remove all that is stored about a person"),
    "appraise": ("simulate", "judge messages without changing anything"),
    "simulate": ("simulate", "replay a chat log on a simulated clock"),
    "route": ("route", "read a user's turn, remembering the conversation"),
    "govern": ("govern", "decide whether a run may go on"),
    "hook": ("hook", "answer a host's events"),
    "mcp": ("services", "serve the mood and the router over MCP"),
}


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # A status has emoji, and cron's locale may not.
    try:
        code = _run(list(sys.argv[1:] if argv is None else argv))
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


def _run(argv: list[str]) -> int:
    if not argv or argv[0] not in COMMANDS:
        from pulse.cli.arguments import command_first

        if not (argv := command_first(argv)):
            return 0
    name, *words = argv
    module = COMMANDS[name][0]
    # Collecting garbage would take a tenth of a short command's time, but one that stays must not pile it up.
    if module != "services" and "--serve" not in words:
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        return int(getattr(import_module(f"{__name__}.{module}"), name)(words))
    finally:
        gc.freeze()  # The collection at exit then has nothing to look at.


def split_flags(
    argv: Sequence[str], names: Collection[str] = SHARED_FLAGS
) -> tuple[dict[str, str], list[str]]:
    """The values of `--name VALUE` and `--name=VALUE`, and the other words. No word after `--` is a flag.

    A flag that lacks its value is left among the words.
    """
    flags, words, rest = {}, [], list(argv)
    while rest and rest[0] != "--":
        word = rest.pop(0)
        name, equals, value = word.partition("=")
        if name in names and equals:
            flags[name] = value
        elif name in names and rest and not rest[0].startswith("--"):
            flags[name] = rest.pop(0)
        else:
            words.append(word)
    return flags, words + rest


def unattended_config(workspace: str | None, file: str | None, *, needs: "Needs" = "paths") -> "Config":
    """The config for a command that a scheduler or a program runs, which goes on despite a fault in it."""
    from pulse.store.log import Log
    from pulse.store.working_config import working_config

    config = working_config(workspace, file, needs=needs)
    if config.fault:
        Log(config.paths.log).show(config.fault)
    return config
