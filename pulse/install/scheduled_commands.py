"""Reads the command of a crontab line or a unit, to tell which workspace it serves."""

import os
import shlex
from collections.abc import Sequence
from itertools import pairwise


def flag_value(words: Sequence[str], flag: str) -> str | None:
    """From `--flag value` or `--flag=value`."""
    joined = (word.removeprefix(f"{flag}=") for word in words if word.startswith(f"{flag}="))
    return dict(pairwise(words)).get(flag) or next(joined, None)


def same_folder(one: str | os.PathLike[str], other: str | os.PathLike[str]) -> bool:
    return os.path.realpath(one) == os.path.realpath(other)


def how_to_remove(scheduler: str, workspace: str) -> str:
    return f"`pulse uninstall {scheduler} --workspace {shlex.quote(workspace)}`"
