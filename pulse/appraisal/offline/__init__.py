"""Reads a message with a small multilingual encoder, with no network and no key."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from pulse.appraisal.crisis import is_crisis
from pulse.appraisal.offline import files
from pulse.appraisal.offline.files import EncoderError
from pulse.appraisal.offline.heads import HEADS, MODES, Scores
from pulse.appraisal.offline.verdicts import ABUSE, to_verdict
from pulse.appraisal.speech import Speech, has_code_block, is_role_play, own_words
from pulse.appraisal.terms import NO_TERMS, Terms, take_terms
from pulse.base.errors import printable
from pulse.doctor.finding import Finding
from pulse.mood.verdict import HURTING_THEMES, Verdict

if TYPE_CHECKING:
    from pulse.appraisal.offline.encoder import Encoder

__all__ = ["EncoderError", "Reading", "findings", "load", "read", "read_speech"]

_NOTHING_SAID = Scores(
    dict.fromkeys(HEADS, 0.0) | {"kindness": 0.5}, dict.fromkeys(MODES, 0.0) | {"neutral": 1.0}
)
# The encoder never sees a block of code, but a message that holds one is at least this likely to be work.
_WORK_WITH_CODE = 0.9
# "i d i o t" means nothing to the encoder until its letters are joined.
_SPACED_OUT_WORD = r"(?<![\w'’])(?:[A-Za-z] ){3,}[A-Za-z]\b"
_WORD_OR_FACE = r"[^\W_]|[\u2600-\u27bf\U0001f000-\U0001faff]|[:;]['-]?[()]"
# The training data counts a swear word on its own as abuse, but it is aimed at nobody.
_LONE_SWEAR_WORD = r"(?i)(?:(?:oh|ah|well) )?(?:fu+c+k+|fucking hell|shi+t+)[.!]*"
# A message of up to this many words that ends in a capitalised one may be no more than a name.
_NAME_WORDS = 3


class Reading(NamedTuple):
    """`hurting`, `work` and each of the router's `modes` are probabilities."""

    verdict: Verdict
    hurting: float
    work: float
    modes: Mapping[str, float]


def read(
    text: str, *, terms: Terms = NO_TERMS, names: Iterable[str] = (), overheard: bool = False
) -> Reading:
    """Read any string, in a bounded time. `names` are the agent's own. Raises EncoderError."""
    return read_speech(own_words(text, names), text, terms=terms, overheard=overheard)


def read_speech(speech: Speech, text: str, *, terms: Terms = NO_TERMS, overheard: bool = False) -> Reading:
    """As `read`, for a caller that has already found the speaker's own words in `text`."""
    words, certain = take_terms(speech.text, terms)
    if is_crisis(speech.text):
        certain.add("distress")
    words = re.sub(_SPACED_OUT_WORD, lambda letters: letters[0].replace(" ", ""), words)
    heads, modes = load().score(words) if _says_something(words) else _NOTHING_SAID
    is_aimed_elsewhere = overheard or not speech.to_agent or is_role_play(text)
    is_harmless = re.fullmatch(_LONE_SWEAR_WORD, words) or (heads["abuse"] >= ABUSE and _is_a_name(words))
    may_be_hostile = not (is_aimed_elsewhere or is_harmless)
    return Reading(
        verdict=to_verdict(heads, certain, may_be_hostile=may_be_hostile),
        hurting=1.0 if certain & HURTING_THEMES else heads["hurting"],
        work=max(heads["work"], _WORK_WITH_CODE if has_code_block(text) else 0.0),
        modes=modes,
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


def _is_a_name(words: str) -> bool:
    """With no context, the encoder takes some names for insults. After a greeting it can tell them apart."""
    parts = words.split()
    if not 0 < len(parts) <= _NAME_WORDS or not parts[-1].istitle():
        return False
    return load().score(f"good morning {words}").heads["abuse"] < ABUSE


def _says_something(words: str) -> bool:
    """Whether there is a word, an emoji or a face. Alone, 😭 is as often joy as grief, so it says nothing."""
    return re.search(_WORD_OR_FACE, words.replace("😭", "")) is not None
