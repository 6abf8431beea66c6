"""The built-in models, each as the likelihood of one sample."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Any

import numpy as np
from scipy.special import xlog1py, xlogy

from jlink.core.errors import JlinkError
from jlink.core.likelihood.calculus import interpolated
from jlink.core.likelihood.curve import Curve, find_peaks
from jlink.core.likelihood.hypergeometric import SizeCurve, checked_counts, whole_number
from jlink.core.likelihood.surface import Landscape, explore

LOCATION_AND_SCALE = [(-np.inf, np.inf), (0.0, np.inf)]
FEW = 20
FEW_VALUES = "With so few values and an estimated spread, likelihood intervals cover less than their level."
BLOCK = 2**14  # values summed at a time, so that they stay in the cache
REJECTED = 10.0  # a loss of log-likelihood that chance gives about once in 100,000 samples
SCAN_TERMS = 2 * 10**8  # the most terms that the search for Cauchy maxima adds up


@dataclass
class Sample:
    """The likelihood from one sample. `summary` holds the arguments that would make it again."""

    curves: dict[str, Curve]
    landscape: Landscape | None = None
    summary: dict[str, Any] = field(default_factory=dict)
    caution: str = ""


def joint(names: list[str], landscape: Landscape, caution: str = "") -> Sample:
    curves = {name: landscape.curve(position) for position, name in enumerate(names)}
    return Sample(curves, landscape, caution=caution)


def binomial(successes: Any, n: Any) -> Sample:
    successes, n = whole_number("successes", successes), whole_number("n", n, 1)
    if successes > n:
        raise JlinkError(f"successes = {successes:,} exceeds the number of trials, n = {n:,}")

    def loglik(p: float) -> float:
        return float(xlogy(successes, p) + xlog1py(n - successes, -p)) if 0 <= p <= 1 else -np.inf

    best = successes / n
    information = n / (best * (1 - best)) if 0 < best < 1 else np.nan
    return Sample({"p": Curve(loglik, [best], 0.0, 1.0, information)}, None, {"successes": successes, "n": n})


def poisson(events: Any, n: Any) -> Sample:
    events = whole_number("events", events)
    if not isinstance(n, int | float | np.number) or not 1e-12 < n < 1e15:
        raise JlinkError(f"n, the number of counts or the exposure, must be a positive number; got {n}")

    def loglik(rate: float) -> float:
        return float(xlogy(events, rate) - n * rate) if rate >= 0 else -np.inf

    curve = Curve(loglik, [events / n], 0.0, np.inf, float(n) ** 2 / events if events else np.nan)
    return Sample({"rate": curve}, None, {"events": events, "n": n})


def hypergeometric(n1: Any, n2: Any, m: Any) -> Sample:
    n1, n2, m = checked_counts(n1, n2, m)
    return Sample({"N": SizeCurve(n1, n2, m)}, None, {"n1": n1, "n2": n2, "m": m})


def bernoulli_values(values: np.ndarray) -> Sample:
    if len(others := values[(values != 0) & (values != 1)]):
        raise JlinkError(f"Bernoulli data are 0 or 1, not {others[0]:g}; give totals as successes= and n=")
    return binomial(values.sum(), len(values))


def poisson_values(values: np.ndarray) -> Sample:
    if len(others := values[(values < 0) | (values % 1 != 0)]):
        raise JlinkError(f"Poisson data are counts (0, 1, 2, …), not {others[0]:g}")
    return poisson(values.sum(), len(values))


def normal(values: np.ndarray, scale: float | None) -> Sample:
    n, centre, variance = len(values), float(values.mean()), float(values.var())

    def loglik(mean: float, sd: float) -> float:
        if sd <= 0:
            return -np.inf
        squares = (variance + (mean - centre) ** 2) / sd**2
        return float(-n * (np.log(sd) + (np.log(2 * np.pi) + squares) / 2))

    if scale is not None:
        return Sample(
            {"mean": Curve(lambda mean: loglik(mean, scale), [centre], known_information=n / scale**2)}
        )
    if (sd := variance**0.5) <= 1e-12 * abs(centre) + 1e-50:
        raise JlinkError("the values are all the same, so their spread cannot be estimated; give scale=")
    curves = {
        "mean": Curve(
            lambda mean: loglik(mean, np.hypot(sd, mean - centre)), [centre], known_information=n / variance
        ),
        "sd": Curve(lambda sd: loglik(centre, sd), [sd], low=0.0, known_information=2 * n / variance),
    }
    covariance = np.diag([variance / n, variance / (2 * n)])
    landscape = Landscape(lambda at: loglik(*at), np.array([[centre, sd]]), covariance, LOCATION_AND_SCALE)
    return Sample(curves, landscape, caution=FEW_VALUES if n < FEW else "")


def _cauchy_loglik(values: np.ndarray, location: float, scale: float) -> float:
    if scale <= 0:
        return -np.inf
    blocks = (values[start : start + BLOCK] for start in range(0, len(values), BLOCK))
    misfit = sum(np.log(1 + ((block - location) / scale) ** 2).sum() for block in blocks)
    return float(-len(values) * np.log(np.pi * scale) - misfit)


def cauchy(values: np.ndarray, scale: float | None) -> Sample:
    loglik = partial(_cauchy_loglik, values)
    costly = len(values) > 20_000

    if scale is not None:
        if np.abs(values).max() > 1e10 * scale:
            raise JlinkError(f"the values are over 1e10 times the scale, {scale:g}; give a larger scale=")
        function = cache(partial(loglik, scale=scale))
        peaks = find_peaks(function, _cauchy_scan(values, scale))
        curve = Curve(function, peaks, points=41 if costly else 201)
        if costly and np.isfinite(curve.information):
            quick = interpolated(function, curve.estimate, curve.information**-0.5)
            curve = replace(curve, function=quick, known_information=curve.information)
        return Sample({"location": curve})
    if 2 * np.unique(values, return_counts=True)[1].max() >= len(values):
        raise JlinkError(
            "the Cauchy scale can be estimated only from three values or more, "
            "fewer than half of them equal; give scale="
        )
    centre = np.median(values)
    start = np.array([[centre, np.median(np.abs(values - centre))]])  # with both free, there is one peak
    landscape = explore(lambda at: loglik(*at), start, LOCATION_AND_SCALE, costly)
    return joint(["location", "scale"], landscape, FEW_VALUES if len(values) < FEW else "")


def standard_cauchy(values: np.ndarray) -> Sample:
    """The scale is 1 by convention, but a convention must not be forced on data that reject it."""
    sample, centre = cauchy(values, 1.0), np.median(values)
    spread = np.median(np.abs(values - centre))
    if (
        spread > 1e-50
        and _cauchy_loglik(values, centre, spread) > sample.curves["location"].height + REJECTED
    ):
        raise JlinkError(
            f"the values have a scale of about {spread:.3g}, which rules out the default of 1; "
            "give scale='free' to estimate it, or a number"
        )
    return sample


def _cauchy_scan(values: np.ndarray, scale: float) -> np.ndarray:
    """Every maximum is within one scale of a value. A large sample is scanned at its middle and ends."""
    step = scale / 8
    cells = np.unique(np.round(values / step))
    room = max(SCAN_TERMS // len(values) // 20, 8)
    if len(cells) > room:
        nearest = np.argsort(np.abs(cells - np.median(values) / step))
        cells = cells[np.concatenate([nearest[:room], nearest[-2:]])]
    return step * np.unique(cells[:, None] + np.arange(-9, 10))


FROM_COUNTS: dict[str, tuple[Callable[..., Sample], tuple[str, ...]]] = {
    "bernoulli": (binomial, ("successes", "n")),
    "binomial": (binomial, ("successes", "n")),
    "poisson": (poisson, ("events", "n")),
    "hypergeometric": (hypergeometric, ("n1", "n2", "m")),
}
FROM_VALUES = {"bernoulli": bernoulli_values, "binomial": bernoulli_values, "poisson": poisson_values}
WITH_SCALE = {"normal": normal, "cauchy": cauchy}
NAMES = (*FROM_COUNTS, *WITH_SCALE)
