"""A governor step beside EmoCore's, in one process.

Each figure is the best of many rounds, taken in turn so that both sides meet the same noise.
"""

import sys
import time
from collections.abc import Iterator
from types import ModuleType

from figure import Figure

import governor

ROUNDS = 200
# Short of the step on which EmoCore halts a healthy run, after which it would be timed doing nothing.
STEPS = 50


def governor_step() -> Iterator[Figure]:
    import emocore

    rounds = [(_seconds(governor), _seconds(emocore)) for _ in range(ROUNDS)]
    ours, theirs = map(min, zip(*rounds, strict=True))
    measured = f"{ours * 1e6:.1f} µs; EmoCore {theirs * 1e6:.1f} µs"
    yield Figure("a governor step", measured, theirs / ours, "x faster", 5, higher_is_better=True)


def _seconds(library: ModuleType) -> float:
    agent, step, signals = library.EmoCoreAgent(), library.step, library.Signals
    start = time.perf_counter()
    for _ in range(STEPS):
        result = step(agent, signals(reward=0.8, novelty=0.1, urgency=0.1))
    elapsed = time.perf_counter() - start
    if result.halted:
        sys.exit(f"{library.__name__} halted, so its time means nothing")
    return elapsed / STEPS
