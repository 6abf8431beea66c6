"""Pairs of records, each packed in one integer: left << 32 | right."""

from collections.abc import Sequence

import numpy as np

from jlink.core.work import in_threads

NO_PAIRS = np.zeros(0, np.int64)


def pack(left: np.ndarray, right: np.ndarray | int) -> np.ndarray:
    return left.astype(np.int64) << 32 | right


def unpack(pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return (pairs >> 32).astype(np.int32), pairs.astype(np.int32)


def union(parts: Sequence[np.ndarray]) -> np.ndarray:
    pairs = np.concatenate([NO_PAIRS, *parts])
    half = len(pairs) // 2
    if half > 100_000:
        pairs.partition(half)
        in_threads(np.ndarray.sort, [pairs[:half], pairs[half:]], "Sorting pairs")
    else:
        pairs.sort()
    return pairs[np.append(True, pairs[1:] != pairs[:-1])[: len(pairs)]]


def is_among(pairs: np.ndarray, ordered: np.ndarray) -> np.ndarray:
    return np.append(ordered, -1)[np.searchsorted(ordered, pairs)] == pairs
