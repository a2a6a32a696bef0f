"""Decide whether a status in the model's own words is fit to show in public."""

import re
import unicodedata
from collections.abc import Iterable

from pulse.appraisal.model.masking import MASK, mask
from pulse.appraisal.offline import EncoderError, read
from pulse.mood.status import MAX_STATUS

_LINK_OR_MENTION = re.compile(r"://|\w[.。]\w\w|@|<[#:/a]|\]\(|(?<!\w)#\w")
_QUOTATION_MARKS = re.compile(r"""["“”«»「」『』`]|(?<!\w)['‘].+['’](?!\w)""")
_SWEARING_OR_INSULT = re.compile(
    r"fuck|shit|bitch|cunt|whore|slut|nigg|fagg|retard|asshole|bastard|\b(?:idiot|moron|stupid|dumb|loser|hate\b)"
)
# Joins the parts of an emoji, and is the one invisible character allowed.
_JOINER = "\u200d"
# This many words in a row from the chat make a quotation. In Chinese and Japanese a character is a word.
_QUOTED_RUN = 4
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+")
# Anything ruder than mild criticism has no place in a status.
_MAX_NASTINESS = 2


def vet_status(status: str, chat: Iterable[str]) -> str | None:
    """The status, or None if it holds a link, a mention, abuse, a secret or words from the chat."""
    status = status.strip()
    plain = _normalised(status)
    unfit = (
        not status.strip(".…")  # The prompt's example has only dots, which a small model copies.
        or len(status) > MAX_STATUS
        or not status.replace(_JOINER, "").isprintable()
        or any(pattern.search(plain) for pattern in (_LINK_OR_MENTION, _QUOTATION_MARKS, _SWEARING_OR_INSULT))
        or MASK in mask(status)
        or _may_be_nasty(status)
        or any(_quotes(plain, _normalised(text)) for text in chat)
    )
    return None if unfit else status


def _may_be_nasty(status: str) -> bool:
    try:
        return read(status).verdict.nastiness > _MAX_NASTINESS
    except EncoderError:
        return True  # It cannot be checked, and the doctor reports the broken encoder.


def _normalised(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().replace(_JOINER, "")


def _quotes(status: str, message: str) -> bool:
    """Whether they share a run of words, or the whole of the shorter one if that is more than a word."""
    ours, theirs = _WORD.findall(status), _WORD.findall(message)
    run = max(min(_QUOTED_RUN, len(ours), len(theirs)), 2)
    return not _runs(ours, run).isdisjoint(_runs(theirs, run))


def _runs(words: list[str], length: int) -> set[tuple[str, ...]]:
    return {tuple(words[start : start + length]) for start in range(len(words) - length + 1)}
