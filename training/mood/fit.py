"""Rebuild the offline appraiser's weights: python -m training.mood.fit DATA"""

import argparse
from collections.abc import Iterable
from pathlib import Path

from pulse.appraisal.offline._judging import WEIGHTS
from pulse.appraisal.offline._reading import read
from training.fitting import Example, fit_independent
from training.mood import sources

# Chosen by cross-validation on the training splits.
C = 2.0
# Reddit is twenty times the rest, and the least like talk to an agent.
SOURCE_WEIGHTS = {"goemotions": 0.5, "convabuse": 3.0, "router": 2.0, "written": 8.0}
# Reddit's raters were not asked about these themes, so their silence proves nothing when the cue is there.
UNASKED = {"unprovoked": "insult", "wonder": "curiosity", "team": "collaboration", "weary": "tiredness"}


def load(data: Path) -> dict[str, list[sources.Labelled]]:
    return {
        "goemotions": list(sources.goemotions(data / "goemotions/train.tsv")),
        "convabuse": list(sources.convabuse(data / "convabuse/ConvAbuseEMNLPtrain.csv")),
        "router": list(sources.router_turns()),
        "written": list(sources.written(*Path(__file__).parent.glob("written/*.txt"))),
    }


def examples(source: str, messages: Iterable[sources.Labelled]) -> list[Example]:
    found = []
    for text, targets in messages:
        reading = read(text)
        if source == "goemotions":
            doubted = {UNASKED.get(cue) for cue in reading.cues}
            targets = {head: target for head, target in targets.items() if head not in doubted}
        found.append(Example(reading.features(), targets, SOURCE_WEIGHTS[source]))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds convabuse/ and goemotions/")
    try:
        loaded = load(parser.parse_args().data)
    except OSError as error:
        parser.error(f"cannot read {error.filename}: {error.strerror}")
    everything = [example for source, messages in loaded.items() for example in examples(source, messages)]
    size = Path(WEIGHTS).write_bytes(fit_independent(everything, sources.HEADS, c=C))
    print(f"Fitted {len(everything):,} messages; wrote {size:,} bytes to {WEIGHTS}")


if __name__ == "__main__":
    main()
