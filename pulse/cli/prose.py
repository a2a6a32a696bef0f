"""Sentences for a person to read."""

import shutil
import sys
import textwrap


def say(text: str) -> None:
    """Print `text`, wrapped between words in a terminal. A pipe gets each line whole."""
    if sys.stdout.isatty():
        width = shutil.get_terminal_size().columns
        text = "\n".join(textwrap.fill(line, width, break_on_hyphens=False) for line in text.split("\n"))
    print(text)
