"""Bring chat spelling ("ur", "don't", "stuuupid", "f*ck", "1d10t", "estúpido") to the cue tables' own."""

import re
from functools import cache
from itertools import groupby

from pulse.appraisal.offline._tables import english
from router.text import is_unspaced, words

_SHORT_FORMS = {
    "you": "u yu yuo yoi yoy yoiu youu yoou",
    "you are": "youre you'r",
    "your": "ur yur yoyr",
    "yourself": "urself",
    "are": "r",
    "a": "an",
    "i am": "im",
    "i have": "ive",
    "it is": "it's",
    "that is": "that's thats",
    "he is": "he's",
    "she is": "she's",
    "what is": "what's whats",
    "there is": "there's",
    "let us": "let's lets",
    "can not": "can't cant cannot",
    "will not": "won't wont",
    "do not": "dont",
    "does not": "doesnt",
    "did not": "didnt",
    "is not": "isnt",
    "was not": "wasnt",
    "have not": "havent",
    "would not": "wouldnt",
    "could not": "couldnt",
    "should not": "shouldnt",
    "are not": "arent ain't aint",
    "want to": "wanna",
    "going to": "gonna",
    "because": "cuz coz",
    "love": "luv",
    "fuck": "fuk fuq fck fuc fk fvck phuck fcuk fukc fuuck fuckk fucc fux",
    "fucking": "fuking fukin fckin fucken fuckn fuckign fcuking fukking",
    "bitch": "btch biotch",
    "stupid": "stoopid stupd stuped",
}
_SPELLED_OUT = {form: full.split() for full, forms in _SHORT_FORMS.items() for form in forms.split()}
_ENDINGS = {"n't": "not", "'re": "are", "'m": "am", "'ve": "have", "'ll": "will", "'d": "would", "'s": "is"}

_BREAK_TAG = r"(?i)</?(?:p|div|br|li|ul|ol|h[1-6]|body|html)(?:[ /][^<>]{0,200})?>"
_STYLE_TAG = r"(?i)</?(?:a|b|i|u|em|strong|span|font)(?: [^<>]{0,200})?>"
_ENTITIES = {"&#39;": "'", "&#x27;": "'", "&apos;": "'", "&quot;": '"', "&nbsp;": " ", "&amp;": "&"}

_LOOKALIKES = str.maketrans("013457@$!", "oieastasi")
_MASK = "*"
# Only these are worth a disguise. Undoing any other would turn "s3" and "a*b" into words.
_DISGUISED_KINDS = frozenset({"name", "slur", "scorn", "sex", "smut", "swear", "damn"})
_PUNCTUATION = ".,!?;:()"
# Fewer single letters in a row than this are words or initials, not "i d i o t".
_SPACED_LETTERS = 4


def without_markup(text: str) -> str:
    """Some chat hosts send HTML. Tags such as <code> and <blockquote> stay, to be dropped with their text."""
    if "<" in text:
        text = re.sub(_STYLE_TAG, "", re.sub(_BREAK_TAG, "\n", text))
    if "&" in text and ";" in text:
        for entity, mark in _ENTITIES.items():
            text = text.replace(entity, mark)
    return text


def unmask(text: str) -> str:
    """Restore rude words written with stars, digits or dots. The result has the same lines."""
    return "\n".join(" ".join(map(_unmasked, line.split())) for line in text.split("\n"))


def plain_words(clause: str) -> list[str]:
    found = []
    for are_letters, run in groupby(words(clause), key=lambda word: len(word) == 1 and word.isascii()):
        group = list(run)
        found += _rejoined(group) if are_letters else group
    return [part for word in found for part in _respelled(word)]


def _unmasked(chunk: str) -> str:
    core = chunk.strip(_PUNCTUATION)
    if core.isalpha() or not any(map(str.isalpha, core)):
        return chunk
    guess = core.translate(_LOOKALIKES).replace(".", "").replace("-", "")
    if _MASK in guess and guess[0] != _MASK:
        fits = (
            word
            for word in _rude_words().get((guess[0], len(guess)), ())
            if all(seen in (letter, _MASK) for seen, letter in zip(guess, word, strict=True))
        )
        guess = next(fits, guess)
    return chunk.replace(core, guess) if english().get(guess) in _DISGUISED_KINDS else chunk


@cache
def _rude_words() -> dict[tuple[str, int], list[str]]:
    """By first letter and length, the mildest kind first: "s***" is swearing before it is a slur."""
    index: dict[tuple[str, int], list[str]] = {}
    for word, kind in sorted(english().items(), key=lambda cue: cue[1] != "swear"):
        if kind in _DISGUISED_KINDS and word.isalpha():
            index.setdefault((word[0], len(word)), []).append(word)
    return index


def _rejoined(letters: list[str]) -> list[str]:
    if len(letters) >= _SPACED_LETTERS:
        for start, end in ((0, None), (1, None), (0, -1)):  # "a" may come before it, or "u" after
            word = "".join(letters[start:end])
            if english().get(word) in _DISGUISED_KINDS:
                return [*letters[:start], word, *letters[start + len(word) :]]
    return letters


def _respelled(word: str) -> list[str]:
    if not word.isascii():
        return [word if is_unspaced(word[0]) else _without_accents(word)]
    word = _unstretched(word)
    if word in _SPELLED_OUT:
        return _SPELLED_OUT[word]
    if "'" in word:
        for ending, full in _ENDINGS.items():
            if word.endswith(ending) and word != ending:
                return [word.removesuffix(ending), full]
    return [word]


def _unstretched(word: str) -> str:
    if not any(a == b == c for a, b, c in zip(word, word[1:], word[2:], strict=False)):
        return word
    runs = [(letter, len(list(run))) for letter, run in groupby(word)]
    guesses = ("".join(letter * (size if count > 2 else count) for letter, count in runs) for size in (2, 1))
    return next((guess for guess in guesses if guess in english()), word)


def _without_accents(word: str) -> str:
    import unicodedata

    return "".join(char for char in unicodedata.normalize("NFD", word) if not "\u0300" <= char <= "\u036f")
