"""Scores the shipped encoder on held-out sources: python -m training.encoder.score DATA

Each cell is the share of a source's positives that were found, then of its negatives that were flagged.
The published sources are a fair test only of a checkpoint from the first three stages.
"""

import argparse
from collections import defaultdict
from pathlib import Path
from statistics import mean

from pulse.appraisal.offline import read
from pulse.appraisal.offline.verdicts import FOREIGN, RETRACTION
from pulse.mood.verdict import ABUSE_THEMES, HURTING_THEMES
from training.encoder import written
from training.encoder.schedule import HELD_OUT, all_examples

HEADS = ("hurting", "abuse", "playfulness", "work", "retraction", "foreign")


def findings(text: str) -> dict[str, bool]:
    reading = read(text)
    return {
        "hurting": not HURTING_THEMES.isdisjoint(reading.verdict.themes),
        "abuse": not ABUSE_THEMES.isdisjoint(reading.verdict.themes),
        "playfulness": "playfulness" in reading.verdict.themes,
        "work": reading.work >= 0.5,
        "retraction": reading.retraction >= RETRACTION,
        "foreign": reading.foreign >= FOREIGN,
    }


def share(flags: list[bool]) -> str:
    return f"{mean(flags):.3f} of {len(flags)}" if flags else "-"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    flags = defaultdict(list)
    for example in all_examples(parser.parse_args().data):
        if example.source in HELD_OUT or example.source.startswith(written.HELD_OUT):
            for head, is_found in findings(example.text).items():
                if head in example.targets:
                    flags[example.source, head, example.targets[head] >= 0.5].append(is_found)
    print(f"{'':28}", *(f"{head:28}" for head in HEADS))
    for source in sorted({source for source, _, _ in flags}):
        cells = (f"{share(flags[source, head, True])}; {share(flags[source, head, False])}" for head in HEADS)
        print(f"{source:28}", *(f"{cell:28}" for cell in cells))


if __name__ == "__main__":
    main()
