"""The argument parser of one command, which also loads the config."""

import argparse
from collections.abc import Sequence

from pulse.base.validate import Check, T
from pulse.cli import COMMANDS
from pulse.cli.parser import OneLineParser
from pulse.config import Config, load_config


class Parser(OneLineParser):
    def __init__(self, command: str) -> None:
        summary = COMMANDS[command][1]
        super().__init__(prog=f"pulse {command}", description=f"{summary[0].upper()}{summary[1:]}.")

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
