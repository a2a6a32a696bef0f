"""What each stage of training sees."""

import random
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from training.encoder import published, turns, written
from training.encoder.example import Example

# Settings are chosen on these sources, which the first three stages do not train on.
HELD_OUT = frozenset({"counsel-chat", "surge", "melagiri", "pc035860", "ktsu-dev"})


class Stage(NamedTuple):
    """`quotas` caps the draw from a group, or from each group under a prefix. The rest are used whole."""

    learning_rate: float
    quotas: Mapping[str, int]
    held_out: frozenset[str] = HELD_OUT
    stresses_short_abuse: bool = False


_PUBLISHED_QUOTAS = {
    "social/topical-chat": 1400,
    "social/kdconv": 600,
    "social/gitter-casual": 1400,
    "rude_elsewhere/cold": 500,
    "rude_elsewhere/isarcasm": 300,
    "goemotions": 260,
    "goemotions/neutral": 700,
    "real turns/neutral": 1100,
    "written turns/neutral": 1000,
    "written turns/other": 3200,
}
_MIXED_QUOTAS = _PUBLISHED_QUOTAS | {
    "social/topical-chat": 800,
    "social/kdconv": 400,
    "social/gitter-casual": 900,
    "rude_elsewhere/cold": 350,
    "rude_elsewhere/diasafety": 800,
    "rude_elsewhere/isarcasm": 200,
    "hurting/diasafety": 700,
    "hurting/sad": 800,
    "convabuse": 1500,
    "goemotions": 110,
    "goemotions/neutral": 400,
    "real turns/neutral": 900,
    "written turns/neutral": 400,
    "written turns/other": 1700,
}
_LATE_QUOTAS = _MIXED_QUOTAS | {
    "abusive/diasafety": 600,
    "convabuse": 2500,
    "real turns/neutral": 1200,
    "written turns/other": 1400,
}
_LAST_QUOTAS = _LATE_QUOTAS | {
    "convabuse": 2000,
    "written": 380,
    "written/abuse": 800,
    "written/corrections": 1000,
    "written turns/neutral": 700,
    "written turns/other": 2600,
}
STAGES = (
    Stage(1.2e-4, _PUBLISHED_QUOTAS | {"written": 0}),
    Stage(1.2e-4, _MIXED_QUOTAS | {"written/corrections": 0}),
    Stage(1.4e-4, _MIXED_QUOTAS | {"written/corrections": 0}),
    Stage(1.1e-4, _LATE_QUOTAS | {"written/corrections": 0}, frozenset(), stresses_short_abuse=True),
    Stage(7e-5, _LAST_QUOTAS, frozenset(), stresses_short_abuse=True),
)


def all_examples(data: Path) -> list[Example]:
    return [
        *published.chat(data / "chat/train.jsonl.gz"),
        *published.convabuse(data / "mood/convabuse/ConvAbuseEMNLPtrain.csv"),
        *published.goemotions(data / "mood/goemotions/train.tsv"),
        *turns.real_turns(data / "router/train.jsonl"),
        *turns.written_turns(),
        *(one for path in sorted(written.FOLDER.glob("*.txt")) for one in written.messages(path)),
    ]


def draw(examples: list[Example], stage: Stage, rng: random.Random) -> list[Example]:
    groups = defaultdict(list)
    for example in examples:
        is_held_out = example.source in stage.held_out or example.source.startswith(written.HELD_OUT)
        if example.text.strip() and not is_held_out:
            groups[example.group].append(example)
    drawn = []
    for group, members in sorted(groups.items()):
        quota = stage.quotas.get(group, stage.quotas.get(group.partition("/")[0], len(members)))
        if quota:
            drawn += rng.sample(members, min(quota, len(members)))
    return _stress_short_abuse(drawn) if stage.stresses_short_abuse else drawn


def _stress_short_abuse(examples: list[Example]) -> list[Example]:
    """People abuse a bot in a few words and with no "you", which DiaSafety's rule labels as rude elsewhere.

    So those short lines are left out. The abuse typed at real bots and our corrections are shown three times.
    """
    typed_at_bots = [one for one in examples if one.source == "convabuse" and one.targets["abuse"] > 0.5]
    corrections = [one for one in examples if one.source == "corrections"]
    kept = [one for one in examples if one.group != "rude_elsewhere/diasafety" or len(one.text.split()) > 5]
    return kept + 2 * (typed_at_bots + corrections)
