"""Write the weights that `router.text.scoring.Model` reads. That module describes the layout."""

import struct
from collections.abc import Mapping, Sequence

from router.text.scoring import HEADER, MAGIC, VERSION

LARGEST_WEIGHT = 127


def pack(biases: Mapping[str, float], weights: Mapping[int, Sequence[float]]) -> bytes:
    """The bytes of a Model. Each feature has one weight a head, in the order of `biases`."""
    keys = sorted(weights)
    scales = [
        max((abs(row[column]) for row in weights.values()), default=0) / LARGEST_WEIGHT or 1.0
        for column in range(len(biases))
    ]
    rows = [round(weight / scale) for key in keys for weight, scale in zip(weights[key], scales, strict=True)]
    names = "\n".join(biases).encode()
    return b"".join(
        [
            HEADER.pack(MAGIC, VERSION, len(biases), len(keys), len(names)),
            *(struct.pack("<ff", *line) for line in zip(biases.values(), scales, strict=True)),
            struct.pack(f"<{len(keys)}I{len(rows)}b", *keys, *rows),
            names,
        ]
    )
