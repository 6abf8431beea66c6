"""English given names and their nicknames, from the `nicknames` package."""

from functools import cache

import numpy as np
from nicknames import name_triplets

from jlink.core.kernels import inner_kernel
from jlink.core.linkage.values.texts import hashes_of

NO_NICKNAMES = np.zeros(0, np.int64)
_SLOTS = 1 << 14


@cache
def given_names() -> frozenset[str]:
    return frozenset(name for row in name_triplets() for name in (row.name1, row.name2) if len(name) > 2)


@cache
def nickname_table() -> np.ndarray:
    """An open-addressed hash table of the pairs."""
    first, _, second = zip(*name_triplets(), strict=True)
    one, other = (hashes_of(names).astype(np.int32).astype(np.int64) for names in (first, second))
    table = np.zeros(_SLOTS, np.int64)
    for key in set((np.minimum(one, other) << 32 ^ (one + other)).tolist()):
        slot = key % _SLOTS
        while table[slot]:
            slot = (slot + 1) % _SLOTS
        table[slot] = key
    return table


@inner_kernel
def are_nicknames(table: np.ndarray, one: int, other: int) -> bool:
    """By the names' hashes of 32 bits."""
    key = np.int64(min(one, other)) << 32 ^ (np.int64(one) + other)
    slot = key & _SLOTS - 1
    while len(table) and table[slot]:
        if table[slot] == key:
            return True
        slot = (slot + 1) & _SLOTS - 1
    return False
