"""What the three entry scripts share. A hand-made crontab may start them with any Python, from any folder.

So this file must import on an old Python that has none of Pulse's dependencies.
"""

import os
import shlex
import sys

_PACKAGE = os.path.dirname(os.path.realpath(__file__))
_CHECKOUT = os.path.dirname(_PACKAGE)
_OLDEST_PYTHON = (3, 11)


def run(command: str, argv: "list[str]") -> int:
    """Run `pulse COMMAND`, and explain in one line what is wrong with how the script was started."""
    if sys.version_info < _OLDEST_PYTHON:
        return _refuse(f"is older than Python {'.'.join(map(str, _OLDEST_PYTHON))}")
    try:
        from pulse.cli import main

        _warn_of_unread_config(argv)
        return main([command, *argv])
    except ModuleNotFoundError as error:
        return _refuse(f"lacks the package {str(error.name).partition('.')[0]}")


def _refuse(fault: str) -> int:
    fix = f"run `pip install {shlex.quote(_CHECKOUT)}` in a virtual environment, and use its python"
    print(f"pulse: {sys.executable} {fault}; {fix}", file=sys.stderr)
    return 1


def _warn_of_unread_config(argv: "list[str]") -> None:
    folders = [_PACKAGE]
    if os.path.exists(os.path.join(_CHECKOUT, "config.example.json")):
        folders.append(_CHECKOUT)
    for file in filter(os.path.isfile, (os.path.join(folder, "config.json") for folder in folders)):
        from pulse.base.errors import print_error
        from pulse.cli import split_flags
        from pulse.config import default_workspace

        flags, _ = split_flags(argv)
        own = default_workspace(flags.get("--workspace")) / "config.json"
        if not flags.get("--config") and os.path.realpath(own) != os.path.realpath(file):
            print_error(f"{file} is not read; move it to {own}, or add --config {shlex.quote(file)}")
