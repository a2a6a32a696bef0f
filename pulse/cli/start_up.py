"""Keeps the garbage collector out of a command's start, where it would take a tenth of the time."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def no_garbage_collection() -> Iterator[None]:
    """For imports and other short work. What it creates is left out of later collections too, as at exit."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
