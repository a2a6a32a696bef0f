from router.text import is_unspaced, own_words

__all__ = ["is_unspaced", "own_words"]
