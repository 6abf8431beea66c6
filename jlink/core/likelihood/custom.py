"""Likelihoods that the user brings: a function, or a fitted regression."""

import inspect
from collections.abc import Callable
from functools import lru_cache
from numbers import Real
from os import PathLike
from typing import Any

import numpy as np

from jlink.core.errors import JlinkError
from jlink.core.likelihood.calculus import Surface
from jlink.core.likelihood.curve import Curve, find_peaks
from jlink.core.likelihood.families import Sample, joint
from jlink.core.likelihood.surface import around_fit, explore
from jlink.core.tables import as_table

FARTHEST = 1e12  # how far from its start an unbounded parameter is scanned
STARTS = 16


def from_fit(fit: Any) -> Sample:
    names, best = [str(name) for name in fit.params.index], fit.params.to_numpy(dtype=float)

    @lru_cache(maxsize=256)  # a climb asks for its first and last height more than once
    def height(*at: float) -> float:
        with np.errstate(all="ignore"):
            value = float(fit.loglike(np.array(at)))
        return value if np.isfinite(value) else -np.inf

    costly = getattr(fit, "nobs", 0) * len(names) > 50_000 or len(names) > 6
    errors, covariance = getattr(fit, "errors", "classical"), np.asarray(fit.cov_params(), dtype=float)
    landscape = around_fit(lambda at: height(*at), best, covariance, costly, classical=errors == "classical")
    caution = f"The likelihood trusts the model; the fit's own intervals, with {errors} errors, are safer."
    return joint(names, landscape, "" if errors == "classical" else caution)


def from_function(function: Callable[..., Any], data: Any, start: Any, bounds: Any) -> Sample:
    """The function takes the parameters, one by one or as one vector, and then the data if there are any."""
    if isinstance(data, str | PathLike):
        data = as_table(data, "the data")
    elif isinstance(data, list) and all(isinstance(value, Real) for value in data):
        data = np.array(data)
    extra = () if data is None else (data,)
    arguments = inspect.signature(function).parameters.values()
    positional = [one for one in arguments if one.kind in (one.POSITIONAL_ONLY, one.POSITIONAL_OR_KEYWORD)]
    names = [one.name for one in positional if one.default is one.empty]
    names = names[: len(names) - len(extra)]
    if not names:
        raise JlinkError("the function must take its parameters and then any data, as in loglik(theta, data)")
    given = max(np.size(start), np.size(bounds) // 2)
    as_vector = len(names) == 1 and given > 1
    names = [f"{names[0]}[{position}]" for position in range(given)] if as_vector else names
    limits, first = _limits_and_start(names, bounds, start)

    def loglik(at: np.ndarray) -> float:
        if not ((limits[:, 0] <= at) & (at <= limits[:, 1])).all():
            return -np.inf
        try:
            with np.errstate(all="ignore"):
                terms = function(at, *extra) if as_vector else function(*at, *extra)
        except (ArithmeticError, ValueError) as error:  # such as math.log(0)
            failures[:] = [error]
            return -np.inf
        if terms is None:
            raise JlinkError("the function returned None; it must return the log-likelihood, or its terms")
        with np.errstate(all="ignore"):
            value = float(np.sum(terms))
        return value if np.isfinite(value) else -np.inf

    failures: list[Exception] = []
    try:
        if len(names) == 1:
            return Sample({names[0]: _scanned(names[0], loglik, first[0], *limits[0])})
        return joint(names, explore(loglik, _starts(first, limits), [(low, high) for low, high in limits]))
    except JlinkError as error:
        if failures:
            raise JlinkError(f"{error} (the function raised {failures[0]!r})") from failures[0]
        raise


def _limits_and_start(names: list[str], bounds: Any, start: Any) -> tuple[np.ndarray, np.ndarray]:
    listed = ", ".join(names)
    try:
        limits = np.array([None, None] * len(names) if bounds is None else bounds, dtype=float)
        limits = limits.reshape(len(names), 2)
        first = None if start is None else np.array(start, dtype=float).reshape(len(names))
    except (TypeError, ValueError):
        raise JlinkError(
            f"start needs a number, and bounds a (low, high) pair, for each of: {listed}"
        ) from None
    limits = np.where(np.isnan(limits), [-np.inf, np.inf], limits)
    low, high = limits.T
    if (low >= high).any():
        raise JlinkError(f"each lower bound must be below its upper bound; got {bounds}")
    if first is None:
        inset = np.minimum((high - low) / 2, np.where(np.isfinite(high - low), np.inf, 0.5))
        first = np.minimum(np.maximum(0.5, low + inset), high - inset)
    if not (np.isfinite(first) & (low <= first) & (first <= high)).all():
        raise JlinkError(f"start must be finite and within the bounds; got {start}")
    return limits, first


def _scanned(name: str, loglik: Surface, start: float, low: float, high: float) -> Curve:
    def function(at: float) -> float:
        return loglik(np.array([at]))

    ends = max(low, start - FARTHEST), min(high, start + FARTHEST)
    distances = np.geomspace(1e-9, FARTHEST, 1000)
    anchors = {start, *(end for end in (low, high) if np.isfinite(end))}
    scan = np.concatenate(
        [np.linspace(*ends, 1001), *(at + side * distances for at in anchors for side in (-1, 1))]
    )
    scan = np.unique(scan.clip(*ends))
    if not (peaks := find_peaks(function, scan)):
        raise JlinkError(f"the log-likelihood is not finite at any {name} tried; give start= or bounds=")
    curve = Curve(function, peaks, low, high)
    far_ends = [end for end, bound in zip(ends, (low, high), strict=True) if end != bound]
    if any(function(end) >= curve.height - 1e-9 for end in far_ends):
        raise JlinkError(
            f"the log-likelihood has no maximum: it never falls as {name} moves out; give bounds="
        )
    # The first scan is coarse far from the start, so look again around what it found.
    near = (
        np.linspace(curve.grid[0], curve.grid[-1], 201),
        curve.estimate + curve.spread * np.arange(-100, 100, 0.25),
    )
    return Curve(
        function, find_peaks(function, np.unique(np.concatenate([scan, *near]).clip(*ends))), low, high
    )


def _starts(first: np.ndarray, limits: np.ndarray) -> np.ndarray:
    """The given start, and others spread over the bounds or, where there are none, around it."""
    reach = 3 * (1 + np.abs(first))
    low, high = np.where(np.isfinite(limits), limits, np.column_stack([first - reach, first + reach])).T
    return np.vstack([first, np.random.default_rng(0).uniform(low, high, (STARTS - 1, len(first)))])
