from router.text.cleaning import is_unspaced, own_words

__all__ = ["is_unspaced", "own_words"]
