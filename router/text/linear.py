"""A linear model over hashed features, whose weights are used straight from the bytes of a file.

The file, little-endian, is the header, then for each head a bias and a scale (float32), the features'
hashes in ascending order (uint32), a row of one weight a head for each feature (int8), and the heads'
names, one a line. Only features seen in training are stored, so an unknown word counts for nothing.
"""

import struct
import sys
from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from operator import mul
from zlib import crc32

# Raise this whenever the layout or `features` changes: old weights would score nonsense.
_VERSION = 1
_MAGIC = b"PLIN"
_HEADER = struct.Struct("<4sHHII")  # magic, version, heads, features, bytes of names
_LARGEST_WEIGHT = 127

# The shipped weights were fitted with this seed. Python's own hash() differs between processes.
_HASH_SEED = crc32(bytes([2]))


def features(names: Iterable[str]) -> dict[int, float]:
    """The hash of each name, mapped to one."""
    return dict.fromkeys({crc32(name.encode("utf-8", "surrogatepass"), _HASH_SEED) for name in names}, 1.0)


class Model:
    """Named heads that each weigh the same features. Raises ValueError for bytes it cannot use."""

    def __init__(self, data: bytes) -> None:
        if len(data) < _HEADER.size or not data.startswith(_MAGIC):
            raise ValueError("not a file of Pulse weights")
        _, version, heads, count, names = _HEADER.unpack_from(data)
        if version != _VERSION:
            raise ValueError(f"weights of version {version}, but this Pulse reads version {_VERSION}")
        keys_at = _HEADER.size + 8 * heads
        rows_at = keys_at + 4 * count
        names_at = rows_at + heads * count
        if len(data) != names_at + names:
            raise ValueError(f"damaged weights: {len(data)} bytes where {names_at + names} were written")

        view = memoryview(data)
        self.heads = tuple(data[names_at:].decode().split("\n"))
        self._biases_and_scales = list(struct.iter_unpack("<ff", view[_HEADER.size : keys_at]))
        self._rows = view[rows_at:names_at].cast("b")
        self._keys: Sequence[int] = (
            view[keys_at:rows_at].cast("I")
            if sys.byteorder == "little"
            else struct.unpack_from(f"<{count}I", data, keys_at)
        )

    @classmethod
    def load(cls, path: str) -> "Model":
        with open(path, "rb") as file:
            return cls(file.read())

    def __contains__(self, key: int) -> bool:
        """Whether the feature was seen in training."""
        index = bisect_left(self._keys, key)
        return index < len(self._keys) and self._keys[index] == key

    def score(self, found: Mapping[int, float]) -> dict[str, float]:
        """Each head's logit for the result of `features`."""
        keys, width = self._keys, len(self.heads)
        values, rows = [], []
        for key, value in found.items():
            index = bisect_left(keys, key)
            if index < len(keys) and keys[index] == key:
                values.append(value)
                rows.append(self._rows[index * width : (index + 1) * width])
        table = memoryview(b"".join(rows)).cast("b")
        heads = zip(self.heads, self._biases_and_scales, strict=True)
        return {
            head: bias + scale * sum(map(mul, values, table[column::width]))
            for column, (head, (bias, scale)) in enumerate(heads)
        }


def pack(biases: Mapping[str, float], weights: Mapping[int, Sequence[float]]) -> bytes:
    """The bytes of a Model. Each feature has one weight a head, in the order of `biases`."""
    keys = sorted(weights)
    scales = [
        max((abs(row[column]) for row in weights.values()), default=0) / _LARGEST_WEIGHT or 1.0
        for column in range(len(biases))
    ]
    rows = [round(weight / scale) for key in keys for weight, scale in zip(weights[key], scales, strict=True)]
    names = "\n".join(biases).encode()
    return b"".join(
        [
            _HEADER.pack(_MAGIC, _VERSION, len(biases), len(keys), len(names)),
            *(struct.pack("<ff", *line) for line in zip(biases.values(), scales, strict=True)),
            struct.pack(f"<{len(keys)}I{len(rows)}b", *keys, *rows),
            names,
        ]
    )
