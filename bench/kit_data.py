"""The GPU kit's seeded inputs and hashes, which spare it from storing arrays. kit/harness.cu repeats both."""
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

MOST_PIECES = 64
BATCH = 1 << 16  # elements at a time, which stay in the cache


def mix(words: Array, first: int) -> Array:
    """SplitMix64's mixer, on words at the positions from `first`. It is one-to-one at each position."""
    z: Array = words + np.arange(first + 1, first + 1 + len(words), dtype=np.uint64) * np.uint64(
        0x9e3779b97f4a7c15)
    for shift, factor in ((30, 0xbf58476d1ce4e5b9), (27, 0x94d049bb133111eb), (31, 1)):
        z ^= z >> np.uint64(shift)
        z *= np.uint64(factor)
    return z


def fill(array: Array, seed: int) -> None:
    """Floats in [0, 1), and any integer."""
    flat = array.reshape(-1)
    for first in range(0, flat.size, BATCH):
        part = flat[first:first + BATCH]
        words = mix(np.full(part.size, seed, np.uint64), first)
        if array.dtype.kind == "f":
            bits = 24 if array.itemsize == 4 else 53
            part[:] = (words >> np.uint64(64 - bits)) * 2.0 ** -bits
        else:
            part[:] = (words & np.uint64(1) if array.dtype.kind == "b" else words).astype(array.dtype)


def piece_size(array: Array) -> int:
    return max(1, -(-array.size // MOST_PIECES))


def hashes(array: Array) -> list[int]:
    """One for each piece, so that a mismatch has a place. All NaNs are alike."""
    flat = array.reshape(-1)
    result = []
    for start in range(0, flat.size, piece_size(array)):
        piece = flat[start:start + piece_size(array)]
        total = 0
        for first in range(0, piece.size, BATCH):
            part = piece[first:first + BATCH]
            words = part.view(f"u{part.itemsize}").astype(np.uint64)
            if part.dtype.kind == "f":
                words[np.isnan(part)] = 2 ** 64 - 1
            total += int(mix(words, start + first).sum())
        result.append(total % 2 ** 64)
    return result
