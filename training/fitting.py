"""Fit the heads of a `router.text.scoring.Model`. The same examples in the same order give the same bytes."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from training.packing import pack

SEED = 0
# Hooks read the whole file on every message. This leaves room for the header under 1 MB.
MAX_WEIGHT_BYTES = 950_000
# A feature seen once says more about its example than about the language.
MIN_EXAMPLES = 2

Matrix = Any  # scipy and scikit-learn publish no types


class Example(NamedTuple):
    """`features` come from `router.text.scoring.features`; `targets` maps heads to probabilities."""

    features: Mapping[int, float]
    targets: Mapping[str, float]
    weight: float = 1.0


def fit_exclusive(examples: Sequence[Example], heads: Sequence[str], *, c: float = 1.0) -> bytes:
    """Three or more heads of which one is right, read through a softmax. A smaller `c` regularises harder."""
    shares = [
        (row, heads.index(head), example.weight * share)
        for row, example in enumerate(examples)
        for head, share in example.targets.items()
    ]

    def solve(matrix: Matrix) -> tuple[Matrix, Matrix]:
        model = _regress(matrix, shares, c=c)
        if len(model.coef_) != len(heads):
            raise ValueError("fit_exclusive needs three or more heads, and an example of each")
        return model.coef_, model.intercept_

    return _fit(examples, heads, solve)


def _regress(matrix: Matrix, shares: Sequence[tuple[int, int, float]], *, c: float) -> Any:
    """A soft target is its row once for each label, weighted by that label's share."""
    rows, labels, weights = zip(*(share for share in shares if share[2] > 0), strict=True)
    model = LogisticRegression(C=c, max_iter=1000, random_state=SEED, solver="lbfgs")
    return model.fit(matrix[list(rows)], labels, sample_weight=np.array(weights))


def _fit(
    examples: Sequence[Example], heads: Sequence[str], solve: Callable[[Matrix], tuple[Matrix, Matrix]]
) -> bytes:
    counts = Counter(key for example in examples for key in example.features)
    keys = np.array(sorted(key for key, count in counts.items() if count >= MIN_EXAMPLES))
    matrix = _matrix(examples, keys.tolist())

    # Rare features are scaled up, and so regularised less. Folded into the weights, this is free to score.
    seen = np.array([counts[key] for key in keys.tolist()])
    rarity = 1 + np.log(len(examples) / seen)
    rarity /= rarity.mean()
    matrix = matrix @ sparse.diags(rarity)
    weights, biases = solve(matrix)

    room = MAX_WEIGHT_BYTES // (4 + len(heads))
    if len(keys) > room:
        influence = np.abs(weights).max(axis=0) * matrix.max(axis=0).toarray().ravel() * seen**0.25
        kept = np.sort(np.argsort(-influence, kind="stable")[:room])
        keys, rarity = keys[kept], rarity[kept]
        weights, biases = solve(matrix[:, kept])

    rows = (weights * rarity).T.tolist()
    return pack(dict(zip(heads, biases.tolist(), strict=True)), dict(zip(keys.tolist(), rows, strict=True)))


def _matrix(examples: Sequence[Example], keys: Sequence[int]) -> Matrix:
    column_of = {key: column for column, key in enumerate(keys)}
    values, columns, row_ends = [], [], [0]
    for example in examples:
        for key in sorted(filter(column_of.__contains__, example.features)):
            values.append(example.features[key])
            columns.append(column_of[key])
        row_ends.append(len(values))
    return sparse.csr_matrix((values, columns, row_ends), shape=(len(examples), len(keys)))
