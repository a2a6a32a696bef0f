"""The argument parser of one command, which also loads the config."""

import argparse
from collections.abc import Sequence
from typing import TYPE_CHECKING

from pulse.base.validate import Check, T
from pulse.cli import COMMANDS
from pulse.cli.parser import OneLineParser
from pulse.config import Config, load_config

if TYPE_CHECKING:
    from pulse.store.working_config import Needs


class Parser(OneLineParser):
    def __init__(self, command: str) -> None:
        summary = COMMANDS[command][1]
        super().__init__(prog=f"pulse {command}", description=f"{summary[0].upper()}{summary[1:]}.")

    def read(self, argv: Sequence[str]) -> tuple[argparse.Namespace, Config]:
        args = self.parse_args(argv)
        return args, load_config(args.workspace, args.config)


def unattended_config(args: argparse.Namespace, *, needs: "Needs" = "paths") -> Config:
    """The config for a command that a scheduler or a program runs, which goes on despite a fault in it."""
    from pulse.store.log import Log
    from pulse.store.working_config import working_config

    config = working_config(args.workspace, args.config, needs=needs)
    if config.fault:
        Log(config.paths.log).show(config.fault)
    return config


def checked(check: Check[T]) -> Check[T]:
    """One of `pulse.base.validate`'s checks as an argument's `type`, with its own message."""

    def convert(value: str) -> T:
        try:
            return check(value)
        except ValueError as error:
            raise argparse.ArgumentTypeError(str(error)) from None

    return convert
