"""The argument parser that every command shares."""

import argparse
from collections.abc import Sequence
from typing import NoReturn

from pulse.base.errors import InputError
from pulse.base.validate import Check, T
from pulse.cli import COMMANDS
from pulse.config import Config, load_config

# A fixed width, since asking the terminal for its own imports `shutil` on every buffered message.
_HELP_WIDTH = 79


class Parser(argparse.ArgumentParser):
    """Takes `--workspace` and `--config`, and refuses bad arguments in one line."""

    def __init__(self, command: str) -> None:
        summary = COMMANDS[command][1]
        super().__init__(
            prog=f"pulse {command}",
            description=f"{summary[0].upper()}{summary[1:]}.",
            allow_abbrev=False,
            formatter_class=lambda prog: argparse.HelpFormatter(prog, width=_HELP_WIDTH),
        )
        self.add_argument("--workspace", metavar="DIR", help="default: $PULSE_WORKSPACE, else ~/.pulse")
        self.add_argument("--config", metavar="FILE", help="default: config.json in the workspace")

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message[:300]} (see {self.prog} --help)")

    def read(self, argv: Sequence[str]) -> tuple[argparse.Namespace, Config]:
        args = self.parse_args(argv)
        return args, load_config(args.workspace, args.config)


def checked(check: Check[T]) -> Check[T]:
    """One of `pulse.base.validate`' checks as an argument's `type`, with its own message."""

    def convert(value: str) -> T:
        try:
            return check(value)
        except ValueError as error:
            raise argparse.ArgumentTypeError(str(error)) from None

    return convert
