"""Removes what the speaker quotes or acts out."""

import re

_QUOTATIONS = (
    ('"', r'"([^"]{1,600})"'),
    ("“", r"“([^“”]{1,600})”"),
    ("«", r"«([^«»]{1,600})»"),
    ("「", r"「([^「」]{1,600})」"),
    ("『", r"『([^『』]{1,600})』"),
    (" '", r"(?<!\w)'((?:[^'\n]|(?<=\w)'(?=\w)){1,200})'(?!\w)"),
    ("‘", r"‘((?:[^’\n]|(?<=\w)’(?=\w)){1,200})’(?!\w)"),
)
# After these words, a quotation is the speaker's own thought.
_OWN_THOUGHT = (
    r"(?i)(?:\bI (?:\w+ ){0,2}(?:think|thought|feel|felt)\w*(?: like)?|myself|my head|我.{0,4}想)[,:：，]? ?$"
)
# A line that starts with ">" is a quotation, unless it is a face such as ">_<" or ">:(".
_QUOTED_LINE = r"(?ms)^>>> .*|^[ \t]*>(?![_.:<])[^\n]*"

_STARRED = r"(?<![\w*])([*_])(?=[^\s*_])([^*_\n]{1,400})(?<=\S)\1(?![a-zA-Z0-9*_])"
# An action is narrated: "*hugs you*", "*I draw my sword*", "*the orc spits*". Other words in asterisks are
# stressed.
_NARRATION = (
    r"(?i)(?:\w+ly )?(?!(?:this|yes|its|always|jesus|thanks)\b)\w{2,}[^\Ws]s\b"
    r"|(?:i(?! (?:am|feel|hate|love|miss|need|want|really)\b)|he|she|they|the) \w+ \w"
)
# In any language, a scene's line may open with a stage direction and go on to speech: several words in
# asterisks, or in Chinese and Japanese also in brackets.
_STAGE_DIRECTION = (
    r"(?im)^(?:\*(?!you\b)\w[^*\s]{0,40} [^*\n]{1,400}(?<=\S)\*"
    r"|[(（][\u3040-\u9fff][^()（）\n]{2,400}[)）])\s{0,4}[\"“«「—]?\s?\w"
)


def without_quotes(text: str) -> str:
    if ">" in text:
        text = re.sub(_QUOTED_LINE, "", text)
    text = text.strip()
    for mark, pattern in _QUOTATIONS:
        if mark in text:
            text = re.sub(pattern, _replace_quotation, text)
    return text


def _replace_quotation(quotation: re.Match[str]) -> str:
    words, before = quotation[1], quotation.string[max(quotation.start() - 40, 0) : quotation.start()]
    # Marks around the whole message come from a shell or a host.
    if quotation[0] == quotation.string or re.search(_OWN_THOUGHT, before):
        return words
    # One word in marks is a name or irony, and the sentence needs it.
    is_one_word = " " not in words and (words.isascii() or len(words) <= 2)
    return quotation[0] if is_one_word else '"…"'


def without_actions(text: str) -> str:
    if "/me " in text:
        text = re.sub(r"(?m)^/me .*", "", text)
    if "*" in text or "_" in text:
        text = re.sub(_STARRED, lambda span: " " if _is_action(span[2]) else span[2], text)
    return text


def narrates_an_action(text: str) -> bool:
    """One word, such as "*sighs*", is ordinary chat and does not count."""
    spans = (span[2] for span in re.finditer(_STARRED, text))
    if any((" " in words or _is_unspaced_phrase(words)) and _is_action(words) for words in spans):
        return True
    return re.search(_STAGE_DIRECTION, text) is not None


def _is_action(words: str) -> bool:
    return bool(re.match(_NARRATION, words)) or _is_unspaced_phrase(words)


def _is_unspaced_phrase(words: str) -> bool:
    """Whether it is Chinese or Japanese, and longer than a usual word."""
    return len(words) > 2 and "\u3040" <= words[0] <= "\u9fff"
