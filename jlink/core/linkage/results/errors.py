"""Ranges for the false and the missed links.

A model's own probabilities are too sure when the model is wrong. So they are recalibrated in many ways, as by
Platt (1999), and evidence from outside the model weighs those ways: decoys, and an audit. The missed links also
take in the matches that several errors hide, those of split entities, and the likely matches left unlinked.
"""

from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, logit, ndtri

from jlink.core.linkage.model.fit import Fit
from jlink.core.linkage.posterior import LinkPosterior

LEVEL = 0.9
DRAWS = 4_000
TEMPERATURE, SHIFT = (
    0.3,
    0.3,
)  # the prior's standard deviations: of the log of the odds' divisor, and of their shift
GROSS, GROSS_SD = 0.05, 1.8  # sure links that are false, as a share of the doubt in the others; and in logs
SPLIT = 0.22  # likewise, the matches between the parts of an entity that seem unrelated
LOST_SD, DECOY_SD = 0.7, 0.6  # in logs
EDGES = np.linspace(-12, 28, 81)  # of the log odds
TRUE_SEEDS = 0.5  # the least share of likely matches that are matches, and of matches that are likely ones


class Errors:
    """Of some `listed` pairs of a fit. `verdicts` of review and of the `audit` are 1, -1 or 0 for each."""

    def __init__(
        self, fit: Fit, posterior: LinkPosterior, listed: np.ndarray, verdicts: np.ndarray, audit: np.ndarray
    ) -> None:
        self.fit, self.posterior, self.open, self.audit = (
            fit,
            posterior,
            listed & (verdicts == 0),
            audit * listed,
        )
        self.lost = float(fit.probability.sum(where=listed) * (1 / fit.seen_share - 1))
        self.doubt = np.minimum(fit.probability, 1 - fit.probability).sum(where=self.open)
        steps = (logit(fit.probability.clip(1e-15, 1 - 1e-15)) - EDGES[0]) / (EDGES[1] - EDGES[0])
        self.bins = np.where(self.open, steps.clip(-1, len(EDGES) - 2) + 1, 0).astype(
            np.uint8
        )  # 0 is no doubt
        self.noise = np.random.default_rng(0).random((8, DRAWS))

    @cached_property
    def _probability(self) -> np.ndarray:
        """Shape (draws, bins)."""
        temperature, shift, gross = ndtri(self.noise[:3, :, None])
        odds = np.append(-np.inf, (EDGES[1:] + EDGES[:-1]) / 2)
        false = (
            GROSS
            * (self.doubt + 1)
            / (self.fit.probability.sum() + self.doubt + 1)
            * np.exp(GROSS_SD * gross)
        )
        return expit(odds / np.exp(TEMPERATURE * temperature) + SHIFT * shift) / (1 + false)

    @cached_property
    def _weights(self) -> np.ndarray:
        """Of the draws, given the outside evidence."""
        judged = np.flatnonzero((self.audit != 0) & (self.bins > 0))
        chances = self._probability[:, self.bins[judged]]
        logs = np.log(np.where(self.audit[judged] > 0, chances, 1 - chances) + 1e-12).sum(axis=1)
        if (decoys := Decoys.of(self.fit)) is not None:
            free = np.bincount(self.bins[decoys.pairs], decoys.free * self.open[decoys.pairs], len(EDGES))
            implied = (1 - self._probability) @ free
            logs -= (np.log((implied + 3) / (decoys.others + 3)) / DECOY_SD) ** 2 / 2
        return np.exp(logs - logs.max())

    @cached_property
    def _total(self) -> np.ndarray:
        return np.bincount(self.bins, minlength=len(EDGES))

    def table(self, linked: np.ndarray) -> pd.DataFrame:
        places = np.flatnonzero(linked)
        made = np.bincount(bins := self.bins.take(places), minlength=len(EDGES))
        false = (1 - self._probability[:, 1:]) @ made[1:] + self.open.take(places[bins == 0]).sum()
        # Flattening would raise the many pairs with next to no chance, which are seldom matches, most of all.
        unmade, odds = (self._total - made)[1:], (EDGES[1:] + EDGES[:-1]) / 2
        missed = np.minimum(self._probability[:, 1:], 4 * expit(odds)) @ unmade
        hidden = np.append(self.posterior.hidden_matches, np.zeros(100))  # errors may well be independent
        unseen = (
            self.lost * np.exp(LOST_SD * ndtri(self.noise[3]))
            + hidden[(self.noise[4] * len(hidden)).astype(int)]
        )
        if not self.fit.scope.one_to_one:
            unseen += SPLIT * (self.doubt + self.lost) * np.exp(GROSS_SD * ndtri(self.noise[7]))
        rows = [self._range(false, self.noise[5]), self._range(missed + unseen, self.noise[6])]
        rows[0][2], rows[1][2] = (
            min(rows[0][2], linked.sum()),
            max(rows[1][2], self._missed_by_seeds(linked.sum())),
        )
        return pd.DataFrame(rows, ["false", "missed"], ["estimate", "low", "high"])

    def _range(self, expected: np.ndarray, noise: np.ndarray) -> list[float]:
        """The median of the expected count, and the range of the count itself, whose root is normal."""
        quantile = partial(np.quantile, weights=self._weights, method="inverted_cdf")
        counts = np.maximum(np.sqrt(expected) + ndtri(noise) / 2, 0) ** 2
        estimate, (low, high) = quantile(expected, 0.5), quantile(counts, [0.5 - LEVEL / 2, 0.5 + LEVEL / 2])
        return [float(estimate), float(np.floor(min(low, estimate))), float(np.ceil(max(high, estimate)))]

    def _missed_by_seeds(self, links: int) -> float:
        seeds, linked = self.fit.seeds
        share = max(1 - linked / TRUE_SEEDS, 0)
        return float(np.ceil(share * max(seeds / TRUE_SEEDS, links / max(1 - share, 0.05))))


class Decoys(NamedTuple):
    """Between tables free of duplicates, a pair whose record has a surer partner is a real decoy.

    Look-alikes have each record taken or free by chance. So those with one record taken, and those with both,
    tell how many have neither, and may pass for matches. A title's score already knows its rivals, and gives none.
    """

    pairs: np.ndarray  # of the fit, that look like matches
    free: np.ndarray  # the chance that neither record of each has another link
    others: float  # the non-matches among the free ones

    @classmethod
    def of(cls, fit: Fit) -> "Decoys | None":
        if not fit.scope.one_to_one or any(field.kind == "title" for field in fit.fields):
            return None
        links, alike = fit.probability * (fit.probability > 0.5), np.flatnonzero(fit.odds > 1)
        left, right = (
            (np.bincount(side, links)[side[alike]] - links[alike]).clip(0, 1)
            for side in (fit.pairs.left, fit.pairs.right)
        )
        if (both := left @ right) < 3:
            return None
        return cls(
            alike, (1 - left) * (1 - right), float((left.sum() - both) * (right.sum() - both) / (both + 1))
        )
