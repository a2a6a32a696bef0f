"""What each stage of training sees."""

import random
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from training.encoder import languages, published, turns, written
from training.encoder.example import Example

# Settings are chosen on these sources, which the first three stages do not train on.
HELD_OUT = frozenset({"counsel-chat", "surge", "melagiri", "pc035860", "ktsu-dev"})


class Stage(NamedTuple):
    """`quotas` caps the draw from a group, or from each group under a prefix. The rest are used whole.

    The talk in `personal/` is shown `personal_passes` times, and `passages` are joined from the draw.
    """

    learning_rate: float
    quotas: Mapping[str, int]
    held_out: frozenset[str] = HELD_OUT
    stresses_short_abuse: bool = False
    personal_passes: int = 0
    passages: int = 0


_PUBLISHED_QUOTAS = {
    "word strings": 0,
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
_FIFTH_QUOTAS = _LATE_QUOTAS | {
    "convabuse": 2000,
    "written": 380,
    "written/abuse": 800,
    "written/corrections": 1000,
    "written turns/neutral": 700,
    "written turns/other": 2600,
}
_LANGUAGE_QUOTAS = {
    "social": 120,
    "rude_elsewhere": 60,
    "hurting": 80,
    "abusive": 70,
    "convabuse": 500,
    "goemotions": 50,
    "goemotions/anger": 300,
    "goemotions/annoyance": 400,
    "goemotions/admiration": 400,
    "goemotions/love": 150,
    "real turns": 400,
    "written turns": 300,
    "written": 60,
    "written/french_german_chat_and_work": 300,
    "written/spanish_chat_and_work": 200,
    "written/portuguese_chat_and_work": 200,
    "written/russian_chat_and_work": 200,
}
_EVERYDAY_QUOTAS = {
    "personal/names_and_letters": 0,
    "social": 400,
    "rude_elsewhere": 130,
    "hurting": 350,
    "hurting/counsel-chat": 80,
    "abusive": 220,
    "abusive/diasafety": 450,
    "convabuse": 1800,
    "goemotions": 50,
    "goemotions/admiration": 600,
    "goemotions/amusement": 200,
    "goemotions/anger": 500,
    "goemotions/annoyance": 800,
    "goemotions/love": 250,
    "goemotions/neutral": 200,
    "real turns/neutral": 1100,
    "written turns/neutral": 600,
    "written turns/other": 1500,
    "word strings": 1500,
    "written": 170,
    "written/abuse": 500,
    "written/corrections": 200,
}
_CORRECTING_QUOTAS = _EVERYDAY_QUOTAS | {
    "social": 200,
    "rude_elsewhere": 80,
    "hurting/diasafety": 450,
    "hurting/sad": 600,
    "abusive": 100,
    "abusive/diasafety": 500,
    "convabuse": 2500,
    "goemotions": 20,
    "goemotions/admiration": 200,
    "goemotions/anger": 200,
    "goemotions/annoyance": 300,
    "goemotions/love": 100,
    "real turns/neutral": 900,
    "real turns/other": 600,
    "written turns/neutral": 1200,
    "written turns/other": 1200,
    "word strings": 400,
    "written": 90,
    "written/abuse": 800,
    "written/chinese_work": 200,
    "written/corrections": 100,
}
_SETTLING_QUOTAS = {
    "social": 80,
    "rude_elsewhere": 20,
    "hurting": 80,
    "abusive": 50,
    "convabuse": 2500,
    "goemotions": 10,
    "real turns": 150,
    "written turns": 250,
    "word strings": 100,
    "written": 15,
    "personal": 250,
    "personal/names_and_letters": 400,
}
STAGES = (
    Stage(1.2e-4, _PUBLISHED_QUOTAS | {"written": 0}),
    Stage(1.2e-4, _MIXED_QUOTAS | {"written/corrections": 0}),
    Stage(1.4e-4, _MIXED_QUOTAS | {"written/corrections": 0}),
    Stage(1.1e-4, _LATE_QUOTAS | {"written/corrections": 0}, frozenset(), stresses_short_abuse=True),
    Stage(7e-5, _FIFTH_QUOTAS, frozenset(), stresses_short_abuse=True),
    Stage(8e-5, _LANGUAGE_QUOTAS, frozenset(), stresses_short_abuse=True),
    Stage(
        1e-4,
        _EVERYDAY_QUOTAS | {"personal/corrections": 0},
        frozenset(),
        stresses_short_abuse=True,
        personal_passes=3,
        passages=900,
    ),
    Stage(5e-5, _CORRECTING_QUOTAS, frozenset(), stresses_short_abuse=True, personal_passes=1, passages=300),
    Stage(2.5e-5, _SETTLING_QUOTAS, frozenset(), stresses_short_abuse=True, personal_passes=1, passages=60),
)


def all_examples(data: Path) -> list[Example]:
    return [
        *published.chat(data / "chat/train.jsonl.gz"),
        *published.convabuse(data / "mood/convabuse/ConvAbuseEMNLPtrain.csv"),
        *published.goemotions(data / "mood/goemotions/train.tsv"),
        *turns.real_turns(data / "router/train.jsonl"),
        *turns.written_turns(),
        *languages.word_strings(),
        *(one for path in written.FILES for one in written.messages(path)),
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
        if group.startswith("personal/"):
            drawn += stage.personal_passes * (
                members if quota >= len(members) else rng.sample(members, quota)
            )
        elif quota:
            drawn += rng.sample(members, min(quota, len(members)))
    drawn += _passages(drawn, stage.passages, rng)
    return _stress_short_abuse(drawn) if stage.stresses_short_abuse else drawn


def _passages(examples: list[Example], count: int, rng: random.Random) -> list[Example]:
    """Stretches of a long message: two plain sentences, and among them one that hurts, abuses or is plain."""
    kinds = defaultdict(list)
    for one in examples:
        # A joke or a retraction would change what the sentence beside it means.
        if 15 <= len(one.text.encode()) <= 90 and not (
            one.targets.get("playfulness") or one.targets.get("retraction")
        ):
            is_unspaced = " " not in one.text
            kinds[is_unspaced, one.targets.get("hurting"), one.targets.get("abuse")].append(one.text)
    passages = []
    for _ in range(count):
        is_unspaced = rng.random() < 0.3
        hurting, abuse = rng.choice(((1.0, 0.0), (0.0, 1.0), (0.0, 0.0)))
        sentences = [rng.choice(kinds[is_unspaced, hurting, abuse]), *rng.sample(kinds[is_unspaced, 0, 0], 2)]
        rng.shuffle(sentences)
        text = ("。" if is_unspaced else ". ").join(sentence.rstrip(".。") for sentence in sentences)
        passages.append(Example(text, {"hurting": hurting, "abuse": abuse}, "passages", "passages"))
    return passages


def _stress_short_abuse(examples: list[Example]) -> list[Example]:
    """People abuse a bot in a few words and with no "you", which DiaSafety's rule labels as rude elsewhere.

    So those short lines are left out. The abuse typed at real bots and our corrections are shown three times.
    """
    typed_at_bots = [one for one in examples if one.source == "convabuse" and one.targets["abuse"] > 0.5]
    corrections = [one for one in examples if one.source == "corrections"]
    kept = [one for one in examples if one.group != "rude_elsewhere/diasafety" or len(one.text.split()) > 5]
    return kept + 2 * (typed_at_bots + corrections)
