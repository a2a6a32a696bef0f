"""Time a governor step beside EmoCore's, and a tool event's restore, judge and save as a run grows.

usage: python benchmarks/governor_step.py [DIR]

DIR is where `pip install --target DIR emocore` put the peer. Without it, emocore must be importable.
Each figure is the best of many rounds, taken in turn so that both sides meet the same noise.
"""

import json
import sys
import time
from importlib import import_module
from types import ModuleType

import governor

ROUNDS = 200
# Short of the step on which EmoCore halts a healthy run, after which it would be timed doing nothing.
STEPS = 50
TARGET = 5


def step_seconds(library: ModuleType) -> float:
    agent, step, signals = library.EmoCoreAgent(), library.step, library.Signals
    start = time.perf_counter()
    for _ in range(STEPS):
        result = step(agent, signals(reward=0.8, novelty=0.1, urgency=0.1))
    elapsed = time.perf_counter() - start
    if result.halted:
        sys.exit(f"{library.__name__} halted, so its time means nothing")
    return elapsed / STEPS


def event_seconds(length: int) -> float:
    run = governor.Run()
    for i in range(length):
        run.record("Read", {"file_path": f"{i}.py"}, f"x = {i}")
    saved, times = json.dumps(run.save()), []
    for _ in range(ROUNDS):
        start = time.perf_counter()
        run.restore(json.loads(saved))
        run.record("Bash", {"command": "pytest -q"}, "test_a.py ....\n" * 100 + "400 passed in 1.2s")
        json.dumps(run.save())
        times.append(time.perf_counter() - start)
    return min(times)


def main() -> int:
    sys.path += sys.argv[1:]
    try:
        peer = import_module("emocore")
    except ImportError:
        sys.exit(__doc__)
    rounds = [(step_seconds(governor), step_seconds(peer)) for _ in range(ROUNDS)]
    ours, theirs = map(min, zip(*rounds, strict=True))
    print(f"a step: {ours * 1e6:.1f} us, emocore {theirs * 1e6:.1f} us: {theirs / ours:.1f}x faster")
    for length in (100, 1_000, 10_000):
        print(f"restore, judge and save after {length:,} calls: {event_seconds(length) * 1e3:.2f} ms")
    return 0 if theirs / ours >= TARGET else 1


if __name__ == "__main__":
    sys.exit(main())
