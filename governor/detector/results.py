"""What a tool's result says: whether it failed, came back empty, or asks to be tried again."""

import re

from . import phrases, vocabulary
from .calls import Call
from .fingerprint import MASK, as_text, normalise, outline

# A result with more ids than this is a listing, and its ids are the content.
FEW_IDS = 4
# A result shorter than this ("ok", a count, "0 rows") comes back often in honest work.
SHORT = 60
# A result shorter than this is a message from the tool, and not content that the tool fetched.
MESSAGE = 300

_NO_PUNCTUATION = str.maketrans(dict.fromkeys("\"'([<>:=_", " "))
# How a flag is spelt by a host that writes every value as text.
_FLAGS = {"true": True, "false": False, "null": None, "none": None}


class Result:
    def __init__(self, call: Call, result: object, error: object) -> None:
        """`error` is True, False, the error itself, or None when it is not known."""
        if isinstance(error, str) and len(error) < SHORT:
            error = _FLAGS.get(error.strip().lower(), error)
        raw = as_text(result)
        refused = call.kind == "write" and _opening(raw).startswith(phrases.REFUSALS)
        self.failed = refused or (_looks_failed(call, raw) if error is None else bool(error))
        if error and error is not True and (reason := as_text(error)) != raw:
            raw = f"{reason}\n{raw}"
        for label in call.labels:
            raw = _without_line(raw, label)
        self.raw = raw
        self.text, ids = normalise(raw)
        self._words = _spaced(self.text) if self.is_message else ""
        names_item = self._names_item(call)
        self.outline, self.total = outline(
            " ".join([self.text, *ids]) if names_item else self.text,
            order_only=names_item or self._may_name_item(call),
        )
        if names_item or len(set(ids)) > FEW_IDS:
            self.text, ids = " ".join([self.text, *ids]), []
        elif self.text == MASK:  # a time or a duration that is the whole result was asked for
            ids = [raw.strip()]
        # The ids that tell this result from another with the same text.
        self.ids = "" if self.failed or self.found_nothing or self.says(phrases.NO_OUTPUT) else " ".join(ids)

    @property
    def is_message(self) -> bool:
        return len(self.text) < MESSAGE

    @property
    def is_short(self) -> bool:
        return len(self.text) < SHORT

    @property
    def is_silent(self) -> bool:
        """The tool printed nothing, though its host may have put an envelope around that."""
        return self.says(phrases.NO_OUTPUT) or self._has_only(phrases.ENVELOPE_WORDS)

    @property
    def found_nothing(self) -> bool:
        if self.says(phrases.NOTHING_FOUND) or (self.failed and self._is_missed_page):
            return True
        if self.is_silent:
            return False
        says_none = not self.failed and self.text.startswith("no ")
        return says_none or self._has_only(phrases.ENVELOPE_WORDS | phrases.NOTHING_FOUND_WORDS)

    @property
    def is_absent(self) -> bool:
        """It says that the thing asked for does not exist, and finds no fault in the call itself."""
        return self.says(phrases.ABSENT) and not self.says(phrases.MALFORMED)

    @property
    def _is_missed_page(self) -> bool:
        """A host may follow the status with a long notice, so only the first line need be a message."""
        first_line = self.text.partition("\n")[0]
        words = self._words or (_spaced(first_line) if len(first_line) < MESSAGE else "")
        return any(f" {status}" in words for status in phrases.MISSED_PAGES)

    @property
    def is_empty(self) -> bool:
        return self.is_silent or self.found_nothing

    @property
    def is_error(self) -> bool:
        """A failure with something to say. A search with no match also exits 1, and is not one."""
        return self.failed and not self.is_empty

    @property
    def was_cancelled(self) -> bool:
        return any(phrase in _spaced(self.text[: 2 * SHORT]) for phrase in phrases.CANCELLED)

    @property
    def job_is_gone(self) -> bool:
        return bool(self._words and re.search(phrases.GONE, self._words))

    def says(self, some: tuple[str, ...]) -> bool:
        """Whether this is a message, with a word that starts one of the phrases."""
        return any(f" {phrase}" in self._words for phrase in some)

    def reports(self, some: tuple[str, ...]) -> bool:
        """As `says`, for a result of any length. Only its ends are read, where a status stands."""
        ends = _spaced(f"{self.text[:MESSAGE]} {self.text[-MESSAGE:]}")
        return any(f" {phrase}" in ends for phrase in some)

    def without_echo(self, call: Call) -> str:
        """A message less the words that it quotes from the call, which makes "a: denied" like "b: denied"."""
        # An editor that refuses an edit says why in its first line, and then quotes the edit at any length.
        text = self.text.partition("\n")[0] if self.failed and call.is_edit else self.text
        if len(text) >= MESSAGE:
            return text
        quoted = set(re.findall(r"\w+", call.text.replace("\\n", " ").lower()))
        return " ".join(word for word in re.findall(r"\w+", text) if word not in quoted)

    def _names_item(self, call: Call) -> bool:
        """Whether the call works through a series, so that a new number, name or id means a new item."""
        if self.failed or self.found_nothing or self.says(phrases.JOB_STARTED):
            return False
        may_act = call.kind != "read" and not (call.is_edit or call.recipient)
        return call.has(vocabulary.NEXT_WORDS) or (may_act and self.reports(phrases.ITEM_DONE))

    def _may_name_item(self, call: Call) -> bool:
        """Whether a new number or name, though not a new id, is more likely to be news than a counter."""
        may_act = call.is_step or (call.runs_code and call.kind != "read" and self.is_message)
        return may_act and not (self.failed or self.found_nothing or self.says(phrases.NO_ITEM_DONE))

    def _has_only(self, words: frozenset[str]) -> bool:
        found = re.findall(r"[^\W\d]+", self.text) if self.is_message else None
        # A bare number is an answer, where a number in an envelope is an exit code.
        return (
            found is not None and words.issuperset(found) and bool(found or not re.search(r"\d", self.text))
        )


def _without_line(raw: str, line: str) -> str:
    ended = next(
        (line + end for end in ("\n", "\\n") if line + end in raw), None
    )  # a result may be JSON text
    return raw.replace(ended, "", 1) if ended else raw.removesuffix(line)


def _spaced(text: str) -> str:
    return " ".join(["", *text.translate(_NO_PUNCTUATION).split()])


def _opening(raw: str) -> str:
    return raw[:MESSAGE].lstrip().lower()


def _looks_failed(call: Call, raw: str) -> bool:
    opening = _opening(raw)
    if opening.startswith("{"):
        fields = opening.replace(": ", ":").replace('"error":""', "").replace('"error":"false"', "")
        if any(field in fields for field in phrases.ERROR_FIELDS):
            return True
    elif call.is_edit:
        head = opening[:SHORT].partition("\n")[0]
        if any(mark in head and mark not in call.text.lower() for mark in phrases.EDIT_FAILURES):
            return True
    first_word = opening.partition(" ")[0].partition(":")[0].rstrip(".")
    is_file_name = any(mark in first_word for mark in "/\\._-")  # as in "errors/a.py written"
    if opening.startswith(phrases.REFUSALS) or (
        opening.startswith(phrases.ERROR_OPENINGS) and not is_file_name
    ):
        return True
    return any(mark in raw[-MESSAGE:] for mark in phrases.ERROR_ENDINGS)
