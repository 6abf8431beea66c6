"""How often several fields of a match are wrong together, as the pairs that the other fields suffice to link show."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtr

from jlink.core.linkage.comparators import levels as lv
from jlink.core.linkage.model.fit import Fit
from jlink.core.linkage.model.marginals import components

MOST_GROUPS = 6  # the most telling, of which every subset is tried
LEAST_WEIGHT = 1.0  # the mean log ratio among matches of a field whose loss could hide one
TOGETHER = (
    0.5  # the correlation of two fields' errors above which they fail as one, as the parts of an address do
)
ROUGH = 0.3  # how far a count may stray from what a mechanism of error implies
SIMULATED = 400  # garbled matches, for each subset


@dataclass(frozen=True)
class Garbling:
    """What becomes of a match if some groups of its fields compare as strangers' do.

    The arrays have an entry for each subset of the groups, numbered by its bits.
    """

    groups: list[list[int]]
    found: np.ndarray  # the links that disagree on all of it
    exposed: np.ndarray  # the matches that would be linked, and disagree on all of it, if it were garbled
    missed: np.ndarray  # the share of such matches that the model takes for strangers
    implausible: np.ndarray  # and that it does not even keep as pairs

    @property
    def subsets(self) -> np.ndarray:
        """Shape (subsets, groups), of ones and zeros."""
        return (np.arange(len(self.found))[:, None] >> np.arange(len(self.groups))) & 1

    @property
    def independent(self) -> np.ndarray:
        """What `found` would be if the groups failed independently; 0 for a group alone."""
        size = self.subsets.sum(axis=1)
        alone = np.minimum(self.found / self.exposed, 1)[size == 1]
        return self.exposed * np.where(self.subsets, alone, 1).prod(axis=1) * (size > 1)

    @property
    def rate(self) -> np.ndarray:
        """The share of matches that may have it garbled beyond that: the excess, plus its standard error."""
        excess = np.maximum(self.found - self.independent, 0) + np.sqrt(self.found + 1)
        return np.minimum(excess / self.exposed, 1)

    def support(self, shares: np.ndarray) -> np.ndarray:
        """The log-likelihood of the links, if these further `shares` of matches have exactly each subset garbled.

        As likely as not, a subset's count also holds dependent errors of some other origin, with a long tail.
        """
        masks, judged = np.arange(len(self.found)), self.subsets.sum(axis=1) > 1
        mean = (self.independent + (shares * self.exposed) @ (masks[:, None] & masks == masks))[..., judged]
        sd = np.sqrt(1 + (mean + self.found[judged]) / 2 + (ROUGH * mean) ** 2)
        gap, reach = (self.found[judged] - mean) / sd, self.independent[judged] + 3
        alone = np.exp(-(gap**2) / 2) / (np.sqrt(2 * np.pi) * sd)
        with_others = ndtr(gap) * reach / (reach + np.maximum(gap * sd, 0)) ** 2
        return np.log(alone + with_others + 1e-300).sum(axis=-1)

    @classmethod
    def of(cls, fit: Fit) -> Self | None:
        """None where there are no links or no fields to learn from."""
        likely = np.flatnonzero(fit.odds > 1)
        probability, levels = fit.probability[likely], fit.pairs.levels[likely]
        tables = [(factor.overall_m + 1e-12, factor.overall_u + 1e-12) for factor in fit.model.factors]
        if not tables or probability.sum() < 1:
            return None
        weights = np.log([m / u for m, u in tables]).astype(np.float32)
        weights[:, lv.MISSING] = 0
        below = np.cumsum(probability)
        sample = np.searchsorted(below, below[-1] * (np.arange(10 * SIMULATED) + 0.5) / (10 * SIMULATED))
        groups = _groups(weights[np.arange(len(tables)), levels[sample]])
        if not groups:
            return None

        def disagreeing(levels: np.ndarray) -> np.ndarray:
            against = [sum(weights[field, levels[:, field]] for field in group) < 0 for group in groups]
            return (1 << np.arange(len(groups))) @ np.array(against)

        masks = np.arange(2 ** len(groups))
        found = (masks[:, None] & masks == masks[:, None]) @ np.bincount(
            disagreeing(levels), probability, len(masks)
        )
        rows, mask = np.tile(likely[sample[5::10]], len(masks)), np.repeat(masks, SIMULATED)
        pairs, rng = fit.pairs[rows], np.random.default_rng(0)
        for bit, group in enumerate(groups):
            for field in group:
                u, usual = tables[field][1], fit.model.factors[field].term_frequency
                hit = (mask >> bit & 1 > 0) & (pairs.levels[:, field] != lv.MISSING)
                strangers = rng.choice(len(u), len(hit), p=u / u.sum())[hit]
                pairs.levels[hit, field], pairs.term_frequency[hit, field] = strangers, usual[strangers]
        ratios, blocks = fit.model.ratios(pairs), fit.blocks[rows]
        odds = ratios * fit.model.odds.take(blocks)
        noticed = odds / (1 + odds) * (odds > 1) * (disagreeing(pairs.levels) & mask == mask)
        implausible = ratios <= fit.scope.least_ratio(fit.model.odds).take(blocks)
        noticed, missed, implausible = (
            part.reshape(-1, SIMULATED).mean(axis=1) for part in (noticed, 1 / (1 + odds), implausible)
        )
        return cls(groups, found, np.maximum(below[-1] * noticed, 1e-9), missed, implausible)


def _groups(weights: np.ndarray) -> list[list[int]]:
    """From the (matches, fields) log ratios of a sample."""
    telling = np.flatnonzero(weights.mean(axis=0) > LEAST_WEIGHT)
    wrong = (weights[:, telling] < 0).astype(float)
    wrong -= wrong.mean(axis=0)
    wrong /= np.linalg.norm(wrong, axis=0) + 1e-9
    label = components(np.argwhere(wrong.T @ wrong > TOGETHER).astype(np.int32), len(telling))
    groups = [telling[label == root].tolist() for root in np.unique(label)]
    return sorted(groups, key=lambda group: -weights[:, group].sum())[:MOST_GROUPS]
