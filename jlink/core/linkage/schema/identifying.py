"""Whether likely matches agree on a field more than other pairs do."""

from typing import NamedTuple

import numpy as np
from scipy.special import bdtrc

from jlink.core.linkage.comparators import levels as lv
from jlink.core.linkage.schema.sampled import SampledField

CHANCE_PAIRS = 3_000
SIGNIFICANT = 1e-3
NEGLIGIBLE, USEFUL = 0.1, 0.35  # values of kappa


class Agreement(NamedTuple):
    """The arrays are for equal values, for close ones or better, and for any likeness."""

    pairs: int  # with both values
    observed: np.ndarray
    chance: np.ndarray

    @classmethod
    def of(cls, field: SampledField, seeds: np.ndarray) -> "Agreement":
        seeds = seeds[(field.codes[seeds] >= 0).all(axis=1)]
        if len(seeds) < 2:
            return cls(0, np.zeros(3), np.full(3, 0.5))
        rng, table = np.random.default_rng(0), field.sample.table
        others = np.concatenate(
            [np.flatnonzero((field.codes >= 0) & (table == at)) for at in field.sample.order]
        )
        others = others[np.isin(table[others], table[seeds[:, 1]])]
        random = np.column_stack([rng.choice(seeds[:, 0], CHANCE_PAIRS), rng.choice(others, CHANCE_PAIRS)])
        bounds = np.array([lv.SAME, lv.CLOSE, lv.FAR])[:, None]
        observed, chance = ((field.states(pairs) <= bounds).sum(axis=1) for pairs in (seeds, random))
        return cls(len(seeds), observed / len(seeds), (chance + 1 + np.sqrt(chance)) / (CHANCE_PAIRS + 60))

    @property
    def kappa(self) -> np.ndarray:
        return (self.observed - self.chance) / (1 - self.chance)

    @property
    def significant(self) -> np.ndarray:
        return bdtrc(np.rint(self.observed * self.pairs) - 1, self.pairs, self.chance) < SIGNIFICANT

    @property
    def undecided(self) -> bool:
        """The pairs are too few to rule out useful agreement."""
        useful = self.chance + USEFUL * (1 - self.chance)
        possible = bdtrc(np.rint(self.observed * self.pairs), self.pairs, useful) < 0.95
        return bool(possible[0] or possible[self.chance < 0.5].any())

    @property
    def shown(self) -> bool:
        """That the field tells matches from other pairs."""
        return bool(
            (self.significant & ((self.kappa > NEGLIGIBLE) | (self.observed > 5 * self.chance))).any()
        )

    @property
    def identifies(self) -> bool:
        return self.shown or self.undecided
