"""Removes what the speaker quotes."""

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
