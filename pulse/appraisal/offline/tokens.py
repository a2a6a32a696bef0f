"""Turns a message into the encoder's input. Training uses the same code."""

import re
import unicodedata

from sentencepiece import SentencePieceProcessor

# Time grows with the tokens read. People set the tone at the start or the end, so one reading of a long
# text leaves out its middle.
HEAD_TOKENS = 40
TAIL_TOKENS = 24
# No token is longer than this, so there is no need to tokenise the rest of a long text.
_TOKEN_CHARACTERS = 16

_EMOJI = re.compile("[\U0001f300-\U0001faff]")
_STRETCHED = re.compile(r"(.)\1{3,}")
_SURROGATE = re.compile("[\ud800-\udfff]")


def token_ids(tokenizer: SentencePieceProcessor, text: str) -> list[int]:
    """Case is dropped, because the base model splits a word in capitals into meaningless pieces."""

    def known_or_named(emoji: re.Match[str]) -> str:
        is_known = tokenizer.piece_to_id(emoji[0]) != tokenizer.unk_id()
        return emoji[0] if is_known else f" ({unicodedata.name(emoji[0], '')}) "

    head, tail = HEAD_TOKENS * _TOKEN_CHARACTERS, TAIL_TOKENS * _TOKEN_CHARACTERS
    if len(text) > head + tail:
        text = f"{text[:head]} {text[-tail:]}"
    text = _STRETCHED.sub(r"\1\1\1", _SURROGATE.sub("", text))
    ids: list[int] = tokenizer.encode(_EMOJI.sub(known_or_named, text).lower())
    if len(ids) > HEAD_TOKENS + TAIL_TOKENS:
        ids = ids[:HEAD_TOKENS] + ids[-TAIL_TOKENS:]
    return [tokenizer.bos_id(), *ids, tokenizer.eos_id()]
