"""`pulse govern replay` beside that of an earlier release, on the same made-up transcripts.

Each side's figure is its least processor time over a few whole processes, taken in turn.
"""

import json
import os
import random
import resource
import subprocess
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path

from figure import Figure

from support.coding_sessions import ClaudeCodeSession, CodexSession

ROUNDS = 3
SESSIONS, TURNS, CALLS = 20, 10, 15
# Sizes of results in characters, log-normal. Half are under 750, and one in ten is over 7,000.
SIZE_MU, SIZE_SIGMA, LARGEST = 6.6, 1.8, 30_000
COMMANDS = ("cat {}", "grep -n def {}", "python -m pytest {}", "git diff {}", "sed -n 1,200p {}")
# `make bench` unpacks it here.
RELEASE = Path(sys.prefix) / "release"


def replay(folder: Path) -> Iterator[Figure]:
    transcripts = folder / "transcripts"
    _write_sessions(transcripts)
    trees = (Path(__file__).parents[1], RELEASE)
    rounds = [[_seconds(tree, transcripts) for tree in trees] for _ in range(ROUNDS)]
    ours, theirs = map(min, zip(*rounds, strict=True))
    work, measured = (
        f"a replay of {SESSIONS * TURNS * CALLS:,} calls",
        f"{ours:.2f} s; 034ad92 {theirs:.2f} s",
    )
    yield Figure(work, measured, theirs / ours, "x faster", 2, higher_is_better=True)


def _write_sessions(folder: Path) -> None:
    """Honest work, whose results are pieces of Python's own library."""
    chance, sources = random.Random(1), sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    for number in range(SESSIONS):
        session = (ClaudeCodeSession, CodexSession)[number % 2](
            folder / f"{number}.jsonl", project=f"p{number}"
        )
        for _ in range(TURNS):
            session.prompt("Find out why the import is slow.")
            for source in chance.sample(sources, CALLS):
                text = source.read_text(encoding="utf-8")
                size = min(int(chance.lognormvariate(SIZE_MU, SIZE_SIGMA)), LARGEST)
                start = chance.randrange(max(len(text) - size, 1))
                session.command(chance.choice(COMMANDS).format(source.name), text[start : start + size])
            session.stop()


def _seconds(tree: Path, transcripts: Path) -> float:
    """Python looks for `pulse` in the folder in which it runs, before the one that is installed."""
    command = [sys.executable, "-m", "pulse", "govern", "replay", "--json", str(transcripts)]
    env = {"PATH": os.defpath, "HOME": str(transcripts.parent)}
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(command, cwd=tree, env=env, capture_output=True, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if json.loads(done.stdout)["calls"] != SESSIONS * TURNS * CALLS:
        sys.exit(f"{tree} did not replay every call, so its time means nothing")
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
