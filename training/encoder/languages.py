"""The supported languages, and how the encoder learns to tell the others from them."""

import random
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray
from sentencepiece import SentencePieceProcessor
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from wordfreq import available_languages, get_frequency_dict

from pulse.appraisal.offline.encoder import token_ids
from training.encoder.example import Example

SUPPORTED = ("en", "zh", "ja", "es", "pt", "ru", "de", "fr")
# These are common, or close to a supported language, so they get more examples than the rest.
NEIGHBOURS = ("it", "nl", "pl", "tr", "id", "vi", "uk", "ca", "ro", "sv", "bg")
# On the held-out files, the pieces are better evidence than the layers, so they count double.
_PIECE_WEIGHT = 2


def word_strings(per_language: int = 40, common_words: int = 5_000) -> Iterator[Example]:
    """Words drawn by frequency. Supported languages get them too, or nonsense would count as foreign."""
    rng = random.Random(0)
    for language in sorted(available_languages()):
        common = list(get_frequency_dict(language, "small").items())[:common_words]
        words = [word for word, _ in common if word.isalpha() or not word.isascii()]
        totals = list(accumulate(get_frequency_dict(language, "small")[word] for word in words))
        share = 4 if language in SUPPORTED else 3 if language in NEIGHBOURS else 1
        space = "" if language in ("zh", "ja") else " "
        for _ in range(share * per_language):
            text = space.join(rng.choices(words, cum_weights=totals, k=rng.randint(3, 8)))
            yield Example(text, {"foreign": float(language not in SUPPORTED)}, "word strings", "wordfreq")


def foreignness(tokenizer: SentencePieceProcessor, examples: Sequence[Example]) -> NDArray[np.float16]:
    """What each piece adds to the logit of `foreign`, by logistic regression.

    The base model was made to read all languages alike, so its layers alone barely tell Italian from Spanish.
    """
    examples = [*examples, *word_strings(per_language=2_000, common_words=30_000)]
    pieces = CountVectorizer(analyzer=partial(token_ids, tokenizer), vocabulary=range(tokenizer.vocab_size()))
    counts = pieces.transform(example.text for example in examples)
    # Every message has a start mark, whose weight serves as the intercept.
    model = LogisticRegression(solver="liblinear", fit_intercept=False, random_state=0)
    model.fit(counts, [example.targets["foreign"] for example in examples])
    return np.asarray(_PIECE_WEIGHT * model.coef_[0], dtype=np.float16)
