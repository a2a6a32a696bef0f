"""argparse, as the `pulse` command and each of its commands use it."""

import argparse
from typing import Any, NoReturn

from pulse.base.errors import InputError

# A fixed width, since asking the terminal for its own imports `shutil` on every buffered message.
_HELP_WIDTH = 79


class OneLineParser(argparse.ArgumentParser):
    """Takes `--workspace` and `--config`, and refuses bad arguments in one line."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(
            allow_abbrev=False,
            formatter_class=lambda prog: argparse.HelpFormatter(prog, width=_HELP_WIDTH),
            **settings,
        )
        self.add_argument("--workspace", metavar="DIR", help="default: $PULSE_WORKSPACE, else ~/.pulse")
        self.add_argument("--config", metavar="FILE", help="default: config.json in the workspace")

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message[:300]} (see {self.prog} --help)")
