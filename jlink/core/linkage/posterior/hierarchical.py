"""Tancredi and Liseo's model of the recorded values, with the population size as a parameter.

A person's true value of a field is drawn from the field's frequencies. Each record shows it (a hit), or else
a value taken evenly from all that the field has (a miss).
"""

from typing import Self

import numpy as np

from jlink.core.kernels import tight_kernel
from jlink.core.linkage.model.fit import Fit
from jlink.core.linkage.posterior.chain import Chain, gamma
from jlink.core.linkage.posterior.doubt import Doubt
from jlink.core.linkage.store.records import LocalRecords

PRIOR_HITS = (9.0, 1.0)  # a beta prior worth ten records, of which one is a miss
EVENNESS = (0.1, 100.0)  # its prior is flat on the log scale between these


class HierarchicalChain(Chain):
    accuracy: np.ndarray  # (fields,) the chance of a hit
    evenness: np.ndarray

    def __init__(self, fit: Fit, doubt: Doubt, records: LocalRecords) -> None:
        super().__init__(fit, doubt)
        self.quantities = ("matches", "population", *(f"accuracy {field.name}" for field in fit.fields))
        self.kinds = np.maximum([field.frequencies.distinct for field in records.fields], 1)
        self.field = np.repeat(np.arange(len(self.kinds)), self.kinds)  # of each value, numbered through
        self.values = np.where(records.codes < 0, -1, records.codes + np.cumsum(self.kinds) - self.kinds)
        self.pairs = np.column_stack([fit.pairs.left, fit.pairs.right])
        self.doubtful = self.pairs[doubt.doubtful]
        self.partners = np.full(len(records), -1)
        self._pair_up(self.partners, self.pairs[doubt.certain])
        counts = 1 + np.bincount(self.values[self.values >= 0], minlength=len(self.field))
        self.frequency = counts / np.bincount(self.field, counts)[self.field]

    @staticmethod
    def _pair_up(partners: np.ndarray, pairs: np.ndarray) -> np.ndarray:
        partners[pairs] = pairs[:, ::-1]
        return partners

    def started(self, rng: np.random.Generator, lean: float = 0) -> Self:
        chain = super().started(rng, lean)
        chain.accuracy = rng.beta(*PRIOR_HITS, len(self.kinds))
        chain.evenness = np.ones(len(self.kinds))
        return chain

    def step(self) -> None:
        partners = self._pair_up(self.partners.copy(), self.doubtful[self.matching.linked])
        shown, outcomes = np.zeros(len(self.field)), np.zeros((len(self.kinds), 2))
        uniform, miss = self.rng.random(self.values.shape), (1 - self.accuracy) / self.kinds
        _draw_hits(self.values, partners, self.frequency, self.accuracy, miss, uniform, shown, outcomes)
        self._draw_evenness(shown)
        counts = gamma(self.evenness[self.field] + shown, self.rng)
        self.frequency = counts / np.bincount(self.field, counts)[self.field]
        self.accuracy = np.asarray(self.rng.beta(*(outcomes + PRIOR_HITS).T))

        # With N summed out, its prior of 1 / ((N + 1)(N + 2)) makes every overlap equally likely.
        links = np.count_nonzero(partners >= 0) // 2
        rate = self.rng.standard_gamma(links + 1)
        self.prior_odds = rate / gamma(self.fit.scope.sizes - links + 1, self.rng).prod()
        self._odds = self.prior_odds * self.ratios(self.doubtful)
        self.matching.sweep(self._odds, self.rng)

    def _draw_evenness(self, shown: np.ndarray) -> None:
        """The weight of each field's Dirichlet prior: high for birthdays, whose counts differ by chance."""
        from scipy.special import gammaln

        people = np.bincount(self.field, shown)

        def support(weight: np.ndarray) -> np.ndarray:
            each = np.bincount(self.field, gammaln(weight[self.field] + shown)) - self.kinds * gammaln(weight)
            return each + gammaln(self.kinds * weight) - gammaln(self.kinds * weight + people)

        proposed = self.evenness * self.rng.lognormal(0, np.minimum(6 / np.sqrt(self.kinds), 1))
        better = support(proposed) - support(self.evenness) > -self.rng.exponential(size=len(people))
        allowed = (EVENNESS[0] < proposed) & (proposed < EVENNESS[1])
        self.evenness = np.where(better & allowed, proposed, self.evenness)

    def ratios(self, pairs: np.ndarray) -> np.ndarray:
        ratios, miss = np.empty(len(pairs)), (1 - self.accuracy) / self.kinds
        hit = self.accuracy[self.field] * self.frequency
        _ratios(self.values, pairs, hit, 1 / (hit + miss[self.field]), self.accuracy, miss, ratios)
        return ratios

    def odds(self) -> np.ndarray:
        return self._odds

    def lost(self) -> float:
        return 0.0  # every pair is weighed

    def sweep(self) -> np.ndarray:
        self.step()
        both, (first, second) = self.count(self.matching.linked, 0)[0], self.fit.scope.sizes
        caught = max(self.rng.beta(both + 1, first - both + 1), 1e-9)
        unseen = self.rng.negative_binomial(second - both + 1, caught)
        return np.array([both, first + second - both + unseen, *self.accuracy])


@tight_kernel
def _ratios(
    values: np.ndarray, pairs: np.ndarray, hit: np.ndarray, rarity: np.ndarray, accuracy: np.ndarray,
    miss: np.ndarray, ratios: np.ndarray,
) -> None:  # fmt: skip
    """`rarity` is one over the chance that a record shows a value, by a `hit` or by a `miss`."""
    for pair in range(len(pairs)):
        ratio = 1.0
        for field in range(values.shape[1]):
            x, y = values[pairs[pair, 0], field], values[pairs[pair, 1], field]
            if x >= 0 and y >= 0:
                joint = miss[field] * (hit[x] + hit[y] + miss[field]) + (x == y) * accuracy[field] * hit[x]
                ratio *= joint * rarity[x] * rarity[y]
        ratios[pair] = min(max(ratio, 1e-150), 1e150)


@tight_kernel
def _draw_hits(
    values: np.ndarray, partners: np.ndarray, frequency: np.ndarray, accuracy: np.ndarray, miss: np.ndarray,
    uniform: np.ndarray, shown: np.ndarray, outcomes: np.ndarray,
) -> None:  # fmt: skip
    """Count the true values that hits show, once for a person, and each field's hits and misses."""
    for record in range(len(values)):
        partner = partners[record]
        for field in range(values.shape[1]):
            x, y = values[record, field], values[partner, field] if partner >= 0 else -1
            if x < 0 or (y >= 0 and partner < record):
                continue
            own, slip = accuracy[field] * frequency[x], miss[field]
            if y < 0:
                is_hit = uniform[record, field] * (own + slip) < own
                shown[x] += is_hit
                outcomes[field, 1 - is_hit] += 1
                continue
            both, first = (x == y) * accuracy[field] * own, own * slip
            second = accuracy[field] * frequency[y] * slip
            spot = uniform[record, field] * (both + first + second + slip * slip)
            hits = 2 if spot < both else 1 if spot < both + first + second else 0
            shown[x if spot < both + first else y] += hits > 0
            outcomes[field, 0] += hits
            outcomes[field, 1] += 2 - hits
