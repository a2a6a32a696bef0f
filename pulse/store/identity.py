"""Recognises one person in what is stored, however their id was spelled."""

import json
import re
from collections.abc import Collection
from functools import cached_property
from itertools import product
from unicodedata import normalize

from pulse.base import validate

REDACTED = "[forgotten]"

# What a script or a form leaves around an id.
_PADDING = ("", " ", "  ", "\t", "\n", "\r\n")


class Identity:
    """`ids` are the person's ids, with and without their platform. `names` are theirs alone.

    `others` are everyone else's ids and names. Zelda is not found within one of those, such as Zelda Quimby.
    """

    def __init__(
        self, ids: Collection[str], names: Collection[str] = (), others: Collection[str] = ()
    ) -> None:
        self.ids, self.names = frozenset(ids), frozenset(names)
        self._own, self._others = _as_written(self.ids | self.names), others

    def has_id(self, stored: str | None) -> bool:
        return stored is not None and canonical_id(stored) in self.ids

    def is_named_in(self, text: str | None) -> bool:
        """Whether an id or name of theirs stands in `text` as a whole word, as in the channel `dm-1001`."""
        return text is not None and self.redact(text) != text

    def redact(self, text: str) -> str:
        return self._words.sub(lambda word: word[0] if word[0] in self._kept else REDACTED, text)

    def spellings(self) -> set[str]:
        """The ids as version 0.1.0 may have taken them, for finding a file that is named by a digest."""
        forms = {normalize(form, one) for one in self.ids for form in ("NFC", "NFD")}
        forms |= {f"{one}.0" for one in self.ids if one.isdecimal()}
        return set(map("".join, product(_PADDING, forms, _PADDING)))

    @cached_property
    def _kept(self) -> set[str]:
        return _as_written(set(filter(_whole_words(self._own).search, self._others)))

    @cached_property
    def _words(self) -> re.Pattern[str]:
        return _whole_words(self._own | self._kept)


def _as_written(words: Collection[str]) -> set[str]:
    """Each word as a file may hold it: composed or not, and escaped for JSON or not."""
    forms = {normalize(form, word) for word in words for form in ("NFC", "NFD")}
    return forms | {json.dumps(word, ensure_ascii=only)[1:-1] for word in forms for only in (True, False)}


def _whole_words(words: Collection[str]) -> re.Pattern[str]:
    longest_first = "|".join(map(re.escape, sorted(words, key=len, reverse=True)))
    return re.compile(rf"(?<![^\W_])(?:{longest_first})(?![^\W_])")


def canonical_id(stored: str) -> str:
    """An id that passed through a float, as 1001.0, is the id 1001."""
    one = validate.identifier(stored)
    return one[:-2] if one.endswith(".0") and one[:-2].isdecimal() else one
