"""Rebuild router/weights/: python -m training.fit_router TRAIN.jsonl [--cross-validate]

TRAIN.jsonl holds real turns, a line each: {"text", "mode", "lang", "source"}. They are joined by the
written turns in training/router/*.tsv. The same data gives the same bytes.
"""

import argparse
import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from router.modes import MODES
from router.text.cues import ParsedMessage, parse
from router.text.scoring import WEIGHTS, Model, features_of, logits
from training.fitting import Example, fit_exclusive

WRITTEN = Path(__file__).parent / "router"

# Each chosen with --cross-validate.
REGULARISATION = {"cues": 2.0, "words": 3.0}
# Written turns are tidier than real ones, so they count for less.
WRITTEN_WEIGHT = {"cues": 0.1, "words": 0.3}
# A cue that fewer other people use may have been written for the one turn.
OTHER_USERS = 2


class Labelled(NamedTuple):
    parsed: ParsedMessage
    mode: str
    source: str | None  # None for a written turn


def real_turns(path: Path) -> list[Labelled]:
    rows = map(json.loads, path.read_text(encoding="utf-8").splitlines())
    return [Labelled(parse(row["text"]), row["mode"], row["source"]) for row in rows]


def written_turns() -> list[Labelled]:
    lines = (line for path in sorted(WRITTEN.glob("*.tsv")) for line in path.read_text("utf-8").splitlines())
    rows = (line.replace("\\n", "\n").split("\t") for line in lines)
    return [Labelled(parse(text), mode, None) for mode, text in rows]


def fit(turns: Sequence[Labelled]) -> dict[str, bytes]:
    shown = {"words": turns, "cues": [*turns, *with_shared_cues_only(turns)]}
    balance = balancing_weights([turn.mode for turn in turns if turn.source])

    def example(turn: Labelled, model: str) -> Example:
        weight = balance.get(turn.mode, 1.0) if turn.source else WRITTEN_WEIGHT[model]
        return Example(features_of(turn.parsed)[model], {turn.mode: 1.0}, weight)

    return {
        name: fit_exclusive([example(turn, name) for turn in shown[name]], list(MODES), c=c)
        for name, c in REGULARISATION.items()
    }


def balancing_weights(modes: Sequence[str]) -> dict[str, float]:
    """Weights that make each need equally common: what a few people favour says little of anyone else."""
    counts = Counter(mode for mode in modes if mode not in ("neutral", "urgent"))
    return {mode: counts.total() / len(counts) / count for mode, count in counts.items()}


def with_shared_cues_only(turns: Sequence[Labelled]) -> list[Labelled]:
    """The turns with only those cues that other people use too.

    The cues were written with these turns in view, and fit them better than they will fit anyone new.
    """
    users: defaultdict[object, set[object]] = defaultdict(set)
    for number, turn in enumerate(turns):
        for cue in turn.parsed.cues:
            users[cue.family, cue.words[:2]].add(turn.source or number)

    def shared(parsed: ParsedMessage) -> ParsedMessage:
        return parsed._replace(
            cues=[c for c in parsed.cues if len(users[c.family, c.words[:2]]) > OTHER_USERS]
        )

    return [turn._replace(parsed=shared(turn.parsed)) for turn in turns]


def cross_validate(real: Sequence[Labelled], written: Sequence[Labelled]) -> dict[str, float]:
    """Score each author with a model that never saw them, and without the cues that only they use."""
    held_out = with_shared_cues_only([*real, *written])[: len(real)]
    pairs: Counter[tuple[str, str]] = Counter()
    for source in dict.fromkeys(turn.source for turn in real):
        fitted = fit([*(turn for turn in real if turn.source != source), *written])
        models = {name: Model(data) for name, data in fitted.items()}
        for turn in held_out:
            if turn.source == source:
                scores = logits(turn.parsed, models.__getitem__)
                pairs[turn.mode, max(scores, key=scores.__getitem__)] += 1
    truths, guesses = (Counter(pair[side] for pair in pairs.elements()) for side in (0, 1))
    f1 = {mode: 2 * pairs[mode, mode] / (truths[mode] + guesses[mode]) for mode in MODES if mode != "urgent"}
    misrouted = 1 - pairs["neutral", "neutral"] / truths["neutral"]
    return {"macro_f1": sum(f1.values()) / len(f1), "neutral_misrouted": misrouted, **f1}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("train", type=Path)
    parser.add_argument("--cross-validate", action="store_true", help="score by author and write nothing")
    args = parser.parse_args()
    try:
        real, written = real_turns(args.train), written_turns()
    except OSError as error:
        parser.error(f"cannot read {error.filename}: {error.strerror}")
    if args.cross_validate:
        print(json.dumps({name: round(value, 3) for name, value in cross_validate(real, written).items()}))
        return
    for name, data in fit([*real, *written]).items():
        print(f"{name}.bin: {Path(WEIGHTS, f'{name}.bin').write_bytes(data)} bytes")


if __name__ == "__main__":
    main()
