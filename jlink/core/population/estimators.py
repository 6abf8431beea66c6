"""Estimates of the population size from two lists of n1 and n2 with m in common."""

from typing import NamedTuple

import numpy as np

from jlink.core.likelihood.curve import drop_for, normal_quantile
from jlink.core.likelihood.hypergeometric import SizeCurve, first_size, log_likelihood
from jlink.core.population.posterior import posterior


class Estimate(NamedTuple):
    estimate: float
    low: float
    high: float
    se: float


def by_likelihood(n1: int, n2: int, m: int, level: float) -> Estimate:
    curve = SizeCurve(n1, n2, m)
    return Estimate(curve.estimate, *curve.pieces(drop_for(level))[0], _petersen_se(n1, n2, m))


def exact(n1: int, n2: int, m: int, level: float) -> Estimate:
    """The sizes that neither tail of the hypergeometric distribution rejects."""
    tail, seen = (1 - level) / 2, n1 + n2 - m
    reach = int(10 * np.sqrt(min(m, n1 - m, n2 - m))) + 50  # terms further out are negligible

    def chances(size: int) -> tuple[float, float]:
        """Of an overlap of at most m, and of at least m. (scipy's are slow and inexact for large sizes.)"""
        mean = n1 * n2 / size
        overlaps = (
            np.arange(max(m - reach, 0), m + 1) if mean > m else np.arange(m, min(m + reach, n1, n2) + 1)
        )
        far = np.exp(log_likelihood(size, n1, n2, overlaps))
        return (far.sum(), 1 - far[:-1].sum()) if mean > m else (1 - far[1:].sum(), far.sum())

    low = first_size(seen, lambda size: chances(size)[0] > tail)
    high = first_size(low, lambda size: chances(size)[1] <= tail) - 1 if m else np.inf
    return Estimate(SizeCurve(n1, n2, m).estimate, low, high, _petersen_se(n1, n2, m))


def petersen(n1: int, n2: int, m: int, level: float) -> Estimate:
    return _log_normal(n1 * n2 / m if m else np.inf, _petersen_se(n1, n2, m), n1, n2, m, level)


def chapman(n1: int, n2: int, m: int, level: float) -> Estimate:
    variance = (n1 + 1) * (n2 + 1) * (n1 - m) * (n2 - m) / ((m + 1) ** 2 * (m + 2))
    return _log_normal((n1 + 1) * (n2 + 1) / (m + 1) - 1, variance**0.5, n1, n2, m, level)


def bayes(n1: int, n2: int, m: int, level: float, prior: str) -> Estimate:
    """The posterior median. With no overlap only the prior would close the interval, so it stays open."""
    belief = posterior(n1, n2, m, prior)
    low, high = belief.interval(level)
    return Estimate(belief.quantile(0.5), low, high if m else np.inf, belief.sd)


def _petersen_se(n1: int, n2: int, m: int) -> float:
    return (n1 * n2 * (n1 - m) * (n2 - m) / m**3) ** 0.5 if m else np.inf


def _log_normal(size: float, se: float, n1: int, n2: int, m: int, level: float) -> Estimate:
    """An interval for the unseen count on the log scale, which never goes below the number seen."""
    if m in (0, n1, n2):  # the variance formula gives infinity or zero
        _, low, high, _ = by_likelihood(n1, n2, m, level)
        return Estimate(size, min(low, size), high, se)
    seen = n1 + n2 - m
    unseen = size - seen
    factor = np.exp(normal_quantile(level) * np.sqrt(np.log1p((se / unseen) ** 2)))
    return Estimate(size, seen + unseen / factor, seen + unseen * factor, se)
