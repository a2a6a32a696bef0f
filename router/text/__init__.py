"""Read one message on its own: clean it, find its cues, and score it for each mode."""

from .cleaning import clean, is_unspaced, own_words, words

__all__ = ["clean", "is_unspaced", "own_words", "words"]
