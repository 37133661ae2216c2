"""The GPU kit's seeded inputs and hashes, which spare it from storing arrays. kit/harness.cu repeats both."""
import json
import re
from pathlib import Path
from typing import Any, Mapping

import numpy as np
from numpy.typing import NDArray

from common import Uirc, defines

Array = NDArray[Any]

MOST_PIECES = 64
BATCH = 1 << 16  # elements at a time, which stay in the cache


def zeroed_params(uirc: Uirc, path: Path, sizes: Mapping[str, int]) -> dict[str, Array]:
    """By name, in the order of their slots."""
    report = json.loads(uirc("check", path, *defines(sizes), "--intervals", "--json"))
    types = {line["name"].lstrip("%"): line["type"] for line in report["lines"]}
    params = {}
    declared = re.findall(r"^%(\w+) = param .*\bslot=(\d+)", path.read_text(), re.M)
    for name, _ in sorted(declared, key=lambda param: int(param[1])):
        kind, *numbers = re.findall(r"bool|[fiu](?=\d)|\d+", types[name])
        dtype = "?" if kind == "bool" else f"{kind}{int(numbers.pop(0)) // 8}"
        params[name] = np.zeros([int(extent) for extent in numbers], dtype)
    return params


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
            bits = np.finfo(array.dtype).nmant + 1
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
