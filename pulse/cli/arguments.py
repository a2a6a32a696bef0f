"""Argument parsing with argparse: for each command, and for a command line that does not begin with one."""

import argparse
from collections.abc import Sequence
from typing import NoReturn

from pulse.base.errors import InputError
from pulse.base.validate import Check, T
from pulse.cli import COMMANDS
from pulse.config import Config, load_config


class Parser(argparse.ArgumentParser):
    """Takes `--workspace` and `--config`, and refuses bad arguments in one line."""

    def __init__(self, command: str | None = None) -> None:
        super().__init__(prog="pulse", allow_abbrev=False, add_help=command is not None)
        if command:
            summary = COMMANDS[command][1]
            self.prog, self.description = f"pulse {command}", f"{summary[0].upper()}{summary[1:]}."
        self.add_argument("--workspace", metavar="DIR", help="default: $PULSE_WORKSPACE, else ~/.pulse")
        self.add_argument("--config", metavar="FILE", help="default: config.json in the workspace")

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message[:300]} (see {self.prog} --help)")

    def read(self, argv: Sequence[str]) -> tuple[argparse.Namespace, Config]:
        args = self.parse_args(argv)
        return args, load_config(args.workspace, args.config)


def checked(check: Check[T]) -> Check[T]:
    """One of `pulse.base.validate`'s checks as an argument's `type`, with its own message."""

    def convert(value: str) -> T:
        try:
            return check(value)
        except ValueError as error:
            raise argparse.ArgumentTypeError(str(error)) from None

    return convert


def command_first(argv: list[str]) -> list[str]:
    """The same command line, with its command first. Empty once the usage or the version has been printed."""
    parser = Parser()
    parser.add_argument("-h", "--help", action="store_true")
    parser.add_argument("--version", action="store_true")
    parser.add_argument("words", nargs=argparse.REMAINDER)
    args = parser.parse_args(argv)
    if args.version:
        from importlib.metadata import version

        print(f"pulse {version('pulse-sidecar')}")
        return []
    name, *words = args.words or ["help"]
    if name == "help" and words and words[0] in COMMANDS:
        name, words = words[0], ["--help"]
    if name == "help" or args.help:
        print(_usage())
        return []
    if name not in COMMANDS:
        from difflib import get_close_matches

        nearest = get_close_matches(name[:40], COMMANDS, n=1, cutoff=0)[0]
        raise InputError(f"{name!r:.40} is not a command; the nearest is {nearest} (see pulse --help)")
    # Flags that came before the command's name are handed on to it, ahead of any `--`.
    shared = [f"--{flag}={value}" for flag in ("workspace", "config") if (value := getattr(args, flag))]
    end = words.index("--") if "--" in words else len(words)
    return [name, *words[:end], *shared, *words[end:]]


def _usage() -> str:
    rows = "\n".join(f"  {name:<11}{summary}" for name, (_, summary) in COMMANDS.items())
    return (
        "usage: pulse COMMAND [--workspace DIR] [--config FILE] ...\n\n"
        "A mood, a read on its user, and a brake for an AI agent.\n\n"
        f"{rows}\n\n"
        "pulse COMMAND --help tells more."
    )
