"""Printing for a person: wrapped sentences, and the mood over time as sparklines."""

import shutil
import sys
import textwrap
from collections.abc import Sequence

from pulse.mood import DIMENSIONS
from pulse.mood.state import Record

_LEVELS = "▁▂▃▄▅▆▇█"
# With its labels, a line fits 80 columns.
_WIDTH = 40
# A line is scaled to its own range, but to no less than this, so that tiny changes do not look like swings.
_LEAST_RANGE = 0.2


def say(text: str) -> None:
    """Print `text`, wrapped between words in a terminal. A pipe gets each line whole."""
    if sys.stdout.isatty():
        width = shutil.get_terminal_size().columns
        text = "\n".join(textwrap.fill(line, width, break_on_hyphens=False) for line in text.split("\n"))
    print(text)


def sparklines(records: Sequence[Record]) -> str:
    """A line for each dimension, and one that marks the triggered beats."""
    width = min(_WIDTH, len(records))
    columns = [records[len(records) * i // width : len(records) * (i + 1) // width] for i in range(width)]
    lines = []
    for name in DIMENSIONS:
        values = [record.dims[name] for record in records]
        low, high = min(values), max(values)
        scale = max(high - low, _LEAST_RANGE)
        floor = (low + high - scale) / 2
        means = (sum(record.dims[name] for record in column) / len(column) for column in columns)
        line = "".join(_LEVELS[round((mean - floor) / scale * (len(_LEVELS) - 1))] for mean in means)
        lines.append(f"{name:<14}{line}  {values[-1]:.2f}  ({low:.2f} to {high:.2f})")
    marks = "".join("^" if any(record.triggered for record in column) else " " for column in columns)
    return "\n".join([*lines, f"{'triggered':<14}{marks.rstrip() or 'never'}"])
