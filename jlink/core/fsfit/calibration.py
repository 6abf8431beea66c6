"""Belin and Rubin's (1995) false-match rate: the links' weights as a mixture of two transformed normals."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import boxcox, expit, log_ndtr

from jlink.core.errors import JlinkError, require_column
from jlink.core.tables import as_table

BINS = 100
RESAMPLES = 200
POWERS = np.arange(-1, 6.01, 0.1)
FEWEST = 10  # true links, false links, and distinct weights among each


@dataclass(frozen=True, eq=False)
class Scored:
    """Pairs or patterns, with the matches and non-matches that each holds or is expected to."""

    weights: np.ndarray
    matches: np.ndarray
    others: np.ndarray

    @cached_property
    def _tails(self) -> tuple[np.ndarray, np.ndarray]:
        """The weights in order, and the sums from each place up. A slider then need not visit the pairs."""
        order = np.argsort(self.weights)
        from_the_top = [np.append(0, part[order[::-1]]).cumsum() for part in (self.matches, self.others)]
        return self.weights[order], np.array(from_the_top, float)[:, ::-1]

    def above(self, cutoffs: np.ndarray) -> np.ndarray:
        """(2, cutoffs): the matches and the non-matches of greater weight."""
        weights, sums = self._tails
        return sums[:, np.searchsorted(weights, cutoffs, "right")]


def read_training(source: object) -> Scored:
    table = as_table(source, "training")
    for column in ("weight", "match"):
        require_column(column, table.columns, "the table given as `training`")
    weights = pd.to_numeric(table["weight"].astype(object), errors="coerce").to_numpy(float)
    if not np.isfinite(weights).all() or not table["match"].isin([True, False]).all():
        raise JlinkError(
            "each row of `training` needs a number in 'weight', and True or False, or 1 or 0, in 'match'"
        )
    true = table["match"].isin([True]).to_numpy(float)
    return Scored(weights, true, 1 - true)


class Mixture(NamedTuple):
    """Each is (resamples, 2, 1), for true and false links. The first resample is the data themselves."""

    powers: np.ndarray
    shares: np.ndarray
    means: np.ndarray
    sds: np.ndarray

    @classmethod
    def fit(cls, x: np.ndarray, counts: np.ndarray, taught: np.ndarray) -> "Mixture":
        """`taught` gives the Box-Cox powers and the ratio of the variances. EM starts from `counts`."""
        powers = _best_powers(x, taught)
        values, stretch = boxcox(x, powers), (powers - 1) * np.log(x)
        relative, totals = _moments(values, taught)[1], counts.sum(axis=1, keepdims=True)
        for _ in range(200):
            sizes = counts.sum(axis=2, keepdims=True)
            shares, (means, variances) = sizes / sizes.sum(axis=1, keepdims=True), _moments(values, counts)
            sds = np.sqrt(relative * (shares * variances / relative).sum(axis=1, keepdims=True))
            logs = np.log(shares / sds) + stretch - ((values - means) / sds) ** 2 / 2
            before, counts = counts, totals * expit(logs - logs[:, ::-1]) + 1e-6
            if np.abs(counts - before)[0].sum() < 1e-5 * totals[0].sum():
                break
        return cls(powers, shares, means, sds)

    def log_tails(self, x: np.ndarray) -> np.ndarray:
        return np.log(self.shares) + log_ndtr((self.means - boxcox(x, self.powers)) / self.sds)

    def log_odds(self, x: np.ndarray) -> np.ndarray:
        """(resamples, cutoffs): of a false link, among those above each."""
        return np.diff(self.log_tails(x), axis=1)[:, 0]


class Calibration:
    """Without `training`, the links' own probabilities stand in for labels."""

    def __init__(self, links: Scored, training: Scored | None, seed: int) -> None:
        both = np.concatenate([links.weights, (training or links).weights])
        self.edges = np.linspace(both.min(initial=0), both.max(initial=1), BINS + 1)
        rng, x = np.random.default_rng(seed), self._positive((self.edges[1:] + self.edges[:-1]) / 2)
        counts = self._resampled(links, "these pairs hold", rng)
        self._taught = counts if training is None else self._resampled(training, "`training` holds", rng)
        self.counts, self.mixture = counts[0].sum(axis=0), Mixture.fit(x, counts, self._taught)
        self._trial = self.mixture if training is None else Mixture.fit(x, self._taught, self._taught)

    def _resampled(self, scored: Scored, name: str, rng: np.random.Generator) -> np.ndarray:
        parts = scored.matches, scored.others
        counts = np.array([np.histogram(scored.weights, self.edges, weights=part)[0] for part in parts])
        if min(counts.sum(axis=1).min(), (counts > 0.01).sum(axis=1).min()) < FEWEST:
            raise JlinkError(
                f"Belin and Rubin's method needs at least {FEWEST} true and {FEWEST} false links, with as "
                f"many different weights, and {name} too few; use the model's own rate"
            )
        return np.concatenate([counts[None], rng.poisson(counts, (RESAMPLES, *counts.shape))]) + 1e-4

    def _positive(self, weights: np.ndarray) -> np.ndarray:
        return np.interp(weights, self.edges[[0, -1]], [0.05, 1.05])

    def false_rates(self, cutoffs: np.ndarray, level: float) -> np.ndarray:
        """(3, cutoffs): the share of false links among those above each cutoff, and its limits.

        Weights are seldom normal on any scale. So the limits also take in the estimate less the error that
        the method makes on the training links, whose rate is known.
        """
        x = self._positive(cutoffs)
        above = np.clip((self.edges[1:, None] - cutoffs) / np.diff(self.edges)[:, None], 1e-9, 1)
        known = np.diff(np.log(self._taught @ above), axis=1)[:, 0]
        odds = self.mixture.log_odds(x)
        both = np.array([odds, odds - self._trial.log_odds(x) + known])
        low, high = np.quantile(both, [0.5 - level / 2, 0.5 + level / 2], axis=1)
        return expit([odds[0], np.minimum(low.min(axis=0), odds[0]), np.maximum(high.max(axis=0), odds[0])])

    def fitted(self) -> np.ndarray:
        """(2, bins): the true and the false links that the mixture puts in each bin."""
        return -self.counts.sum() * np.diff(np.exp(self.mixture.log_tails(self._positive(self.edges))[0]))


def _moments(values: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    shares = counts / counts.sum(axis=-1, keepdims=True)
    means = (shares * values).sum(axis=-1, keepdims=True)
    return means, (shares * (values - means) ** 2).sum(axis=-1, keepdims=True) + 1e-12


def _best_powers(x: np.ndarray, counts: np.ndarray) -> np.ndarray:
    shares, values = counts / counts.sum(axis=-1, keepdims=True), boxcox(x[:, None], POWERS)
    variances = np.maximum(shares @ values**2 - (shares @ values) ** 2, 1e-15)
    heights = (shares @ np.log(x))[..., None] * (POWERS - 1) - np.log(variances) / 2
    return POWERS[heights.argmax(axis=-1)][..., None]
