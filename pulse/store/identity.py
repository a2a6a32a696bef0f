"""Recognises one person in what is stored, however their id was spelled."""

import json
import re
from collections.abc import Collection, Iterable
from functools import cached_property
from itertools import product
from unicodedata import normalize

from pulse.base import validate
from pulse.base.errors import InputError
from pulse.base.message import bare_id

REDACTED = "[forgotten]"

# What a script or a form leaves around an id.
_PADDING = ("", " ", "  ", "\t", "\n", "\r\n")


class Identity:
    """`ids` are the person's ids, with and without their platform. `names` are theirs alone."""

    def __init__(self, ids: Collection[str], names: Collection[str] = ()) -> None:
        self.ids, self.names = frozenset(ids), frozenset(names)

    @classmethod
    def find(cls, typed: str, known: Iterable[tuple[str | None, str | None]]) -> "Identity":
        """The person meant by an id, among the `known` pairs of `StoredRecord.people`.

        Raises InputError if the id has no platform and is known on several.
        """
        pairs = {(_canonical(stored), name) for stored, name in known if stored}
        typed, everyone = _canonical(typed), {person for person, _ in pairs}
        ids = {typed, *(person for person in everyone if bare_id(person) == typed)}
        if len(candidates := sorted(ids - {typed})) > 1:
            raise InputError(f"{typed} could be {' or '.join(candidates)}; give the one that you mean")
        # An id that was stored without a platform is theirs too, unless another platform also has it.
        if not any(bare_id(other) == bare_id(typed) != other for other in everyone - ids):
            ids.add(bare_id(typed))
        own = {name for person, name in pairs if name and person in ids}
        return cls(ids, own - {name for person, name in pairs if person not in ids})

    def has_id(self, stored: str | None) -> bool:
        return stored is not None and _canonical(stored) in self.ids

    def is_named_in(self, text: str | None) -> bool:
        """Whether an id or name of theirs stands in `text` as a whole word, as in the channel `dm-1001`."""
        return bool(text and self._words.search(text))

    def redact(self, text: str) -> str:
        return self._words.sub(REDACTED, text)

    def spellings(self) -> set[str]:
        """The ids as version 0.1.0 may have taken them, for finding a file that is named by a digest."""
        forms = {normalize(form, one) for one in self.ids for form in ("NFC", "NFD")}
        forms |= {f"{one}.0" for one in self.ids if one.isdecimal()}
        return set(map("".join, product(_PADDING, forms, _PADDING)))

    @cached_property
    def _words(self) -> re.Pattern[str]:
        words = {normalize(form, word) for word in self.ids | self.names for form in ("NFC", "NFD")}
        words |= {json.dumps(word, ensure_ascii=only)[1:-1] for word in words for only in (True, False)}
        longest_first = "|".join(map(re.escape, sorted(words, key=len, reverse=True)))
        return re.compile(rf"(?<![^\W_])(?:{longest_first})(?![^\W_])")


def _canonical(stored: str) -> str:
    """An id that passed through a float, as 1001.0, is the id 1001."""
    one = validate.identifier(stored)
    return one[:-2] if one.endswith(".0") and one[:-2].isdecimal() else one
