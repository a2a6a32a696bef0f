"""Sentences for a person to read."""

import shutil
import sys
import textwrap


def say(text: str) -> None:
    """Lines break between words in a terminal, which would split one. A pipe gets them whole."""
    if sys.stdout.isatty():
        width = shutil.get_terminal_size().columns
        text = "\n".join(textwrap.fill(line, width, break_on_hyphens=False) for line in text.split("\n"))
    print(text)
