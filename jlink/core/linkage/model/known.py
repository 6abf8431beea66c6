"""Pairs whose truth a person has settled."""

from typing import NamedTuple

import numpy as np

from jlink.core.linkage.store.pairs import is_among, pack

CERTAIN = 1e200  # odds that outweigh any likelihood ratio


class Known(NamedTuple):
    """Packed pairs of positions in Records, each array in order."""

    matches: np.ndarray = np.zeros(0, np.int64)
    others: np.ndarray = np.zeros(0, np.int64)

    @property
    def pairs(self) -> np.ndarray:
        return np.union1d(self.matches, self.others)

    def verdicts(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """1 for a match, -1 for a non-match, 0 for the rest."""
        if not len(self.matches) + len(self.others):
            return np.zeros(len(left), np.int8)
        pairs = pack(left, right)
        return is_among(pairs, self.matches).astype(np.int8) - is_among(pairs, self.others)


def settled(odds: np.ndarray, verdicts: np.ndarray) -> np.ndarray:
    return np.where(verdicts, CERTAIN * (verdicts > 0), odds) if verdicts.any() else odds
