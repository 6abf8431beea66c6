"""Rubin's rules, on arrays whose first axis runs over the imputations."""

from typing import NamedTuple

import numpy as np
from scipy.special import fdtrc


class Rubin(NamedTuple):
    estimate: np.ndarray
    within: np.ndarray
    between: np.ndarray
    total: np.ndarray
    df: np.ndarray
    riv: np.ndarray  # the relative increase in variance
    fmi: np.ndarray  # the fraction of missing information


def _adjusted(df: float | np.ndarray) -> np.ndarray:
    return df * (1 - 2 / (np.asarray(df) + 3))


def combine(
    estimates: np.ndarray, variances: np.ndarray, df: float | np.ndarray, effective: np.ndarray | None = None
) -> Rubin:
    """With Barnard and Rubin's degrees of freedom, `df` being those of complete data.

    `effective` is each estimate's effective sample size, if the draws come from a Markov chain.
    """
    m, within = len(estimates) if effective is None else effective, variances.mean(axis=0)
    if len(estimates) == 1:
        zero = np.zeros_like(within)
        return Rubin(estimates[0], within, zero, within, zero + df, zero, zero + np.nan)
    between = (estimates - estimates[0]).var(axis=0, ddof=1)  # exactly 0 when all agree
    total = within + (1 + 1 / m) * between
    share = np.minimum(np.divide(total - within, total, np.zeros_like(total), where=total > 0), 1 - 1e-12)
    with np.errstate(divide="ignore"):
        pooled_df = 1 / (share**2 / (m - 1) + 1 / (_adjusted(df) * (1 - share)))
    riv = share / (1 - share)
    fmi = (riv + 2 / (pooled_df + 3)) / (riv + 1)
    return Rubin(estimates.mean(axis=0), within, between, total, pooled_df, riv, fmi)


def between_covariance(estimates: np.ndarray, effective: np.ndarray | None = None) -> np.ndarray:
    """What the variation between the imputations adds to the covariance of the estimates."""
    m = len(estimates)
    centred = (estimates - estimates.mean(axis=0)) * np.sqrt(1 + 1 / (m if effective is None else effective))
    return centred.T @ centred / max(m - 1, 1)


def wald_test(estimates: np.ndarray, covariances: np.ndarray, df: float) -> dict[str, float]:
    """The D1 test that all the estimates are zero (Li, Raghunathan and Rubin), with Reiter's df."""
    m, k = estimates.shape
    mean, within = estimates.mean(axis=0), covariances.mean(axis=0)
    unit = np.sqrt(np.maximum(within.diagonal(), 1e-300))
    inverse = np.linalg.pinv(within / unit / unit[:, None])
    riv = np.trace(between_covariance(estimates / unit) @ inverse) / k
    statistic = (mean / unit) @ inverse @ (mean / unit) / (k * (1 + riv))
    df2 = df if m == 1 else _wald_df(k, m, max(riv, 1e-12), df)
    return {"F": statistic, "df1": k, "df2": df2, "p": fdtrc(k, min(df2, 1e10), statistic), "riv": riv}


def _wald_df(k: int, m: int, riv: float, df: float) -> float:
    t = k * (m - 1)
    large = 4 + (t - 4) * (1 + (1 - 2 / t) / riv) ** 2 if t > 4 else t * (1 + 1 / k) * (1 + 1 / riv) ** 2 / 2
    complete = float(_adjusted(df))
    a = riv * t / max(t - 2, 1)
    c1, c2 = complete - 2 * (1 + a), complete - 4 * (1 + a)
    if np.isinf(df) or t <= 4 or c2 <= 0:  # Reiter's series does not apply
        return 1 / (1 / large + (1 + riv) / complete)
    series = (
        c1 / ((1 + a) ** 2 * c2)
        + (8 * c1 / c2 + 4) / ((1 + a) * c2)
        + 4 / (c1 * c2)
        + (16 * c1 / c2 + 8) / c2**2
    )
    return 4 + 1 / (1 / c2 + a**2 * series / (t - 4))
