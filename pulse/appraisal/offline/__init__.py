"""Reads a message with a small multilingual encoder, with no network and no key."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from types import MappingProxyType
from typing import TYPE_CHECKING, NamedTuple

from pulse.appraisal.crisis import is_crisis
from pulse.appraisal.offline import files
from pulse.appraisal.offline.files import EncoderError
from pulse.appraisal.offline.verdicts import (
    FOREIGN,
    HEADS,
    MODES,
    SURELY_ABUSE,
    SURELY_HURTING,
    Scores,
    to_verdict,
)
from pulse.appraisal.speech import Speech, own_words
from pulse.base.errors import Finding, printable
from pulse.mood.verdict import HURTING_THEMES, Verdict

if TYPE_CHECKING:
    from pulse.appraisal.offline.encoder import Encoder

__all__ = [
    "NO_TERMS",
    "EncoderError",
    "Reading",
    "Terms",
    "findings",
    "load",
    "read",
    "read_speech",
    "take_terms",
]

_NOTHING_SAID = Scores(
    dict.fromkeys(HEADS, 0.0) | {"kindness": 0.5}, dict.fromkeys(MODES, 0.0) | {"neutral": 1.0}
)
# The encoder never sees a block of code, but a message that holds one is at least this likely to be work.
_WORK_WITH_CODE = 0.9
_WORD_OR_FACE = r"[^\W_]|[\u2600-\u27bf\U0001f000-\U0001faff]|[:;]['-]?[()]"
# Whole sentences, or failing that whole words, of up to 160 bytes. That is about 40 tokens in any language.
_PASSAGE = r"(?s).{1,160}(?:[.!?]\s|\n|。|！|？|\Z)|.{1,160}\s|.{1,160}".encode()
# What is looked for in each passage: a head, the head for its worse kind, and the least score that counts.
_ALARMS = (("hurting", "distress", SURELY_HURTING), ("abuse", "harassment", SURELY_ABUSE))


# The owner's own phrases, `mood.terms`: each with its theme, or None for harmless.
Terms = Mapping[str, str | None]
NO_TERMS: Terms = MappingProxyType({})

# A letter of a script that puts spaces between its words. Chinese and Japanese do not.
_LETTER = r"[^\W\u3040-\u9fff]"


class Reading(NamedTuple):
    """All but the `verdict` are probabilities. The `modes` are the router's."""

    verdict: Verdict
    hurting: float
    work: float
    modes: Mapping[str, float]
    retraction: float = 0.0
    """The writer takes back or explains away an apparent sorrow."""
    foreign: float = 0.0
    """It is in a language that the encoder does not know. From FOREIGN up, the encoder reads nothing else."""


def read(
    text: str, *, terms: Terms = NO_TERMS, names: Iterable[str] = (), overheard: bool = False
) -> Reading:
    """Read any string, in a bounded time. `names` are the agent's own. Raises EncoderError."""
    return read_speech(own_words(text, names, overheard=overheard), terms)


def read_speech(speech: Speech, terms: Terms) -> Reading:
    """As `read`, for a caller that has already found the speaker's own words."""
    words, certain = take_terms(speech.text, terms)
    if is_crisis(speech.text):
        certain.add("distress")
    heads, modes = _score(words)
    return Reading(
        verdict=to_verdict(heads, certain, may_be_hostile=speech.to_agent),
        hurting=1.0 if certain & HURTING_THEMES else heads["hurting"],
        work=max(heads["work"], _WORK_WITH_CODE if speech.has_code_block else 0.0),
        modes=modes,
        retraction=heads["retraction"],
        foreign=heads["foreign"],
    )


@cache
def load() -> "Encoder":
    """Load the encoder, once for the process. Raises EncoderError, and then the next call tries again."""
    try:
        from pulse.appraisal.offline.encoder import Encoder

        return Encoder(files.FOLDER)
    except EncoderError:
        raise
    except Exception as error:  # onnxruntime's errors have no narrower class in common.
        cause = printable(str(error).strip().partition("\n")[0]) or type(error).__name__
        raise EncoderError(f"the encoder cannot load: {cause:.200}") from error


def findings() -> Iterator[Finding]:
    try:
        load()
    except EncoderError as error:
        fix = "reinstall Pulse with its dependencies; until then new messages wait unread"
        yield Finding("broken", "encoder", str(error), fix)
    else:
        yield Finding("ok", "encoder", "it loads, and its files are whole")


def _score(words: str) -> Scores:
    if not _says_something(words):
        return _NOTHING_SAID
    heads, modes = load().score(words)
    if heads["foreign"] >= FOREIGN:
        return Scores({**_NOTHING_SAID.heads, "foreign": heads["foreign"]}, _NOTHING_SAID.modes)
    return Scores(_with_alarms_from_passages(heads, words), modes)


def _with_alarms_from_passages(heads: Mapping[str, float], words: str) -> Mapping[str, float]:
    """The encoder takes in only the ends of a long message, so each passage is also read on its own.

    Every passage is another chance of a false alarm, so only a sure reading counts.
    """
    passages = re.findall(_PASSAGE, words.encode(errors="ignore"))
    if len(passages) == 1:
        return heads
    for passage in dict.fromkeys(passages):
        found = load().score(passage.decode(errors="ignore")).heads
        for head, worse_kind, least in _ALARMS:
            if found[head] >= max(least, heads[head]) and found["foreign"] < FOREIGN:
                heads = {**heads, head: found[head], worse_kind: found[worse_kind]}
    return heads


def _says_something(words: str) -> bool:
    """Whether there is a word, an emoji or a face. Alone, 😭 is as often joy as grief, so it says nothing."""
    return re.search(_WORD_OR_FACE, words.replace("😭", "")) is not None


def take_terms(text: str, terms: Terms) -> tuple[str, set[str]]:
    """The text without the phrases, and their themes. A longer phrase wins over one that it contains."""
    themes = set()
    for phrase in sorted(terms, key=len, reverse=True):
        words = _plain(phrase).split()
        if not words or words[0] not in (plain := _plain(text)):
            continue
        rest, count = re.subn(_whole_words(words), " ", plain)
        if count:
            text = rest.strip()
            themes.add(terms[phrase])
    return text, {theme for theme in themes if theme}


def _plain(text: str) -> str:
    return text.lower().replace("’", "'")


def _whole_words(words: list[str]) -> str:
    start = f"(?<!{_LETTER})" if re.match(_LETTER, words[0][0]) else ""
    end = f"(?!{_LETTER})" if re.match(_LETTER, words[-1][-1]) else ""
    return start + r"\s+".join(map(re.escape, words)) + end
