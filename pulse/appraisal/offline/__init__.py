"""Reads a message with a small multilingual encoder, with no network and no key."""

import json
import re
import zlib
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from pulse.appraisal.crisis import is_crisis
from pulse.appraisal.offline.verdicts import ALARMS, FOREIGN, HEADS, MODES, Scores, to_verdict
from pulse.appraisal.speech import Speech, own_words
from pulse.base.errors import PulseError, explain, printable
from pulse.mood.verdict import HURTING_THEMES, Verdict

if TYPE_CHECKING:
    from pulse.appraisal.offline.encoder import Encoder

FOLDER = Path(__file__).with_name("weights")
WEIGHTS, TOKENIZER, CHECKSUMS = "encoder.onnx", "tokenizer.model", "checksums.json"

_NOTHING_SAID = Scores(
    dict.fromkeys(HEADS, 0.0) | {"kindness": 0.5}, dict.fromkeys(MODES, 0.0) | {"neutral": 1.0}
)
# The encoder never sees a block of code, but a message that holds one is at least this likely to be work.
_WORK_WITH_CODE = 0.9
_WORD_OR_FACE = r"[^\W_]|[\u2600-\u27bf\U0001f000-\U0001faff]|[:;]['-]?[()]"
# Whole sentences, or failing that whole words, of up to 160 bytes. That is about 40 tokens in any language.
_PASSAGE = r"(?s).{1,160}(?:[.!?]\s|\n|。|！|？|\Z)|.{1,160}\s|.{1,160}".encode()
# A letter of a script that puts spaces between its words. Chinese and Japanese do not.
_LETTER = r"[^\W\u3040-\u9fff]"

Terms = Mapping[str, str | None]
"""The owner's own phrases, `mood.terms`: each with its theme, or None for harmless."""

# Two threads read a message a quarter sooner. But threads do not survive a fork, which an owner's
# program may make, so only the resident hook raises this.
threads = 1


class EncoderError(PulseError):
    """The encoder cannot load."""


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
    text: str, *, terms: Terms | None = None, names: Iterable[str] = (), overheard: bool = False
) -> Reading:
    """Read any string, in a bounded time. `names` are the agent's own. Raises EncoderError."""
    return read_speech(own_words(text, names, overheard=overheard), terms or {})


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
        # Damaged weights often load without complaint, and then misread every message.
        if damaged := _damaged_file():
            raise EncoderError(f"{FOLDER / damaged} is damaged")
        from pulse.appraisal.offline.encoder import Encoder

        return Encoder(FOLDER / WEIGHTS, FOLDER / TOKENIZER, threads)
    except (EncoderError, OSError) as error:
        raise EncoderError(f"the encoder cannot load: {explain(error)}") from error
    except Exception as error:  # onnxruntime's errors have no narrower class in common.
        cause = printable(str(error).strip().partition("\n")[0]) or type(error).__name__
        raise EncoderError(f"the encoder cannot load: {cause:.200}") from error


def _damaged_file() -> str | None:
    try:
        expected = json.loads((FOLDER / CHECKSUMS).read_bytes())
        damaged = (name for name in (WEIGHTS, TOKENIZER) if checksum(FOLDER / name) != expected[name])
        return next(damaged, None)
    except (ValueError, LookupError, TypeError):
        return CHECKSUMS


def checksum(path: Path) -> int:
    total = 0
    with path.open("rb") as file:
        while chunk := file.read(1 << 18):
            total = zlib.crc32(chunk, total)
    return total


def _score(words: str) -> Scores:
    # Alone, 😭 is as often joy as grief, so it says nothing.
    if not re.search(_WORD_OR_FACE, words.replace("😭", "")):
        return _NOTHING_SAID
    heads, modes = load().score(words)
    if heads["foreign"] >= FOREIGN:
        return Scores({**_NOTHING_SAID.heads, "foreign": heads["foreign"]}, _NOTHING_SAID.modes)
    # The encoder takes in only the ends of a long message, so each passage is also read on its own.
    # Every passage is another chance of a false alarm, so only a sure reading counts.
    passages = re.findall(_PASSAGE, words.encode(errors="ignore"))
    if len(passages) == 1:
        return Scores(heads, modes)
    for passage in dict.fromkeys(passages):
        found = load().score(passage.decode(errors="ignore")).heads
        for head, worse_kind, least in ALARMS:
            if found[head] >= max(least, heads[head]) and found["foreign"] < FOREIGN:
                heads = {**heads, head: found[head], worse_kind: found[worse_kind]}
    return Scores(heads, modes)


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
