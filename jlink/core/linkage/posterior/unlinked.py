"""What the one-to-one rule says of a group of pairs, whatever the model makes of their fields.

Both records of a match are free of other partners. Those of a look-alike are each free by chance, one regardless
of the other. So the pairs of two free records exceed chance, in any group, by the matches that it holds.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from jlink.core.linkage.comparators.compare import Compared
from jlink.core.linkage.model.fit import Fit

MOST_PAIRS = 40_000
SWEEPS = 10
PRIOR_PAIRS = 20  # the weight of all the groups in the chance that one group's records are free


class Excess(NamedTuple):
    """For each group, in matches. `matches + noise` varies as a Poisson count would."""

    matches: np.ndarray
    noise: np.ndarray
    by_chance: np.ndarray  # the excess if being free went together, with a log odds ratio of one


@dataclass(frozen=True)
class Unlinked:
    """The plausible pairs of the first records of two duplicate-free tables, but for the sure."""

    pairs: Compared
    odds: np.ndarray
    weights: np.ndarray  # the fit's chance that a pair is no match
    free: np.ndarray  # (2, pairs) the chance that no other pair takes the left record, and the right
    share: float  # of the records

    @classmethod
    def of(cls, fit: Fit) -> Self:
        left, odds, size = fit.pairs.left, fit.odds, fit.scope.sizes[0]
        messages, free = np.ones((len(left), 2)), np.empty((len(left), 2))
        probability = fit.graph.probabilities(odds, messages, SWEEPS)
        free[fit.graph.order] = messages
        kept = np.flatnonzero(probability < 0.99)
        records = left[kept[MOST_PAIRS]] + 1 if len(kept) > MOST_PAIRS else size
        kept = kept[left[kept] < records]
        return cls(fit.pairs[kept], odds[kept], 1 - probability[kept], free[kept].T.copy(), records / size)

    @cached_property
    def usual(self) -> np.ndarray:
        """The chance that a look-alike's left record is free, and its right."""
        return (self.free @ self.weights + 0.5) / (self.weights.sum() + 1)

    @cached_property
    def records(self) -> np.ndarray:
        """How many independent records `usual` is worth, on each side."""
        pairs = [np.bincount(rows, self.weights) for rows in (self.pairs.left, self.pairs.right)]
        return np.array([count.sum() ** 2 / (count @ count + 1e-9) for count in pairs])

    @cached_property
    def _parts(self) -> np.ndarray:
        return self.weights * np.array([np.ones_like(self.weights), *self.free, self.free.prod(axis=0)])

    @cached_property
    def _per_match(self) -> float:
        """A match adds less than one to the excess, since its records too may be in doubt, or free by chance."""
        of_matches = (self.free**2 @ self.weights + 1) / (self.free @ self.weights + 1)
        return float(np.maximum(of_matches - self.usual, 1e-3).prod())

    def excess(self, group: np.ndarray, groups: int) -> Excess:
        pairs, left, right, both = (np.bincount(group, part, groups) for part in self._parts)
        # Each side's chance is taken from the pairs whose other record is not free, which are no matches.
        first = (left - both + PRIOR_PAIRS * self.usual[0]) / (pairs - right + PRIOR_PAIRS)
        second = (right - both + PRIOR_PAIRS * self.usual[1]) / (pairs - left + PRIOR_PAIRS)
        chance = pairs * first * second
        excess = both - first * right - second * left + chance
        noise = chance * (1 + first * second)  # two alike people who are both matched give two pairs, not one
        return Excess(excess / self._per_match, noise / self._per_match, chance)
