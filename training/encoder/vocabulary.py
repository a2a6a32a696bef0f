"""Cuts the base model's 250,000 pieces down to those that the supported languages need."""

from collections import Counter
from collections.abc import Iterable

from sentencepiece import SentencePieceProcessor
from sentencepiece.sentencepiece_model_pb2 import ModelProto
from wordfreq import get_frequency_dict

from pulse.appraisal.offline.encoder import token_ids
from training.encoder.example import Example
from training.encoder.languages import NEIGHBOURS, SUPPORTED

# As many as fit in the 50 MB that the shipped files may take.
PIECES = 68_000
# How much each language's word frequencies count. A neighbour needs only its commonest words, to be known by.
_LANGUAGES = dict.fromkeys(NEIGHBOURS, 0.01) | dict.fromkeys(SUPPORTED, 1.0) | {"en": 4.0, "zh": 2.0}
_WORDS_PER_LANGUAGE = 40_000
# The word lists hold no Traditional Chinese, so this many of the base model's commonest Chinese pieces stay.
_CHINESE_PIECES = 9_000
_SPECIAL_PIECES = 3


def choose_pieces(tokenizer: SentencePieceProcessor, examples: Iterable[Example]) -> list[int]:
    """The ids to keep, in order: the pieces that training saw, most single characters, then the commonest."""
    pieces = [tokenizer.id_to_piece(number) for number in range(tokenizer.vocab_size())]
    texts = (example.text for example in examples if not example.targets.get("foreign"))
    seen = Counter(number for text in texts for number in token_ids(tokenizer, text))
    chinese = [number for number, piece in enumerate(pieces) if "\u4e00" <= piece[-1] <= "\u9fff"]
    kept = {
        *range(_SPECIAL_PIECES),
        *(number for number, count in seen.items() if count > 1),
        *(number for number, piece in enumerate(pieces) if _is_needed_character(piece)),
        *chinese[:_CHINESE_PIECES],
    }
    for number, _ in _frequencies(tokenizer).most_common():
        if len(kept) < PIECES:
            kept.add(number)
    return sorted(kept)


def cut_tokenizer(tokenizer: SentencePieceProcessor, kept: list[int]) -> bytes:
    model = ModelProto.FromString(tokenizer.serialized_model_proto())
    pieces = [model.pieces[number] for number in kept]
    cut = ModelProto(pieces=pieces, trainer_spec=model.trainer_spec, normalizer_spec=model.normalizer_spec)
    cut.trainer_spec.vocab_size = len(kept)
    return bytes(cut.SerializeToString())


def _is_needed_character(piece: str) -> bool:
    """Lower-case Latin and Cyrillic letters, punctuation, symbols, kana and emoji."""
    if len(piece) > 1 or piece != piece.lower():
        return False
    return piece < "\u0500" or "\u2000" <= piece < "\u3100" or piece >= "\U0001f000"


def _frequencies(tokenizer: SentencePieceProcessor) -> Counter[int]:
    frequencies: Counter[int] = Counter()
    for language, weight in _LANGUAGES.items():
        words = list(get_frequency_dict(language).items())[:_WORDS_PER_LANGUAGE]
        for word, frequency in words:
            # In a language without spaces, most words follow another with no space between.
            for text in (word, f"。{word}") if language in ("zh", "ja") else (word,):
                for number in tokenizer.encode(text):
                    frequencies[number] += weight * frequency
    return frequencies
