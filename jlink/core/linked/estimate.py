"""What every method gives, and the estimating equation that several of them solve."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from jlink.core.errors import JlinkError
from jlink.core.regression import Regression
from jlink.core.stats import rubin

# From the coefficients: the instruments G, the residuals z - E z, and the derivative of E z.
Equation = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray, np.ndarray]]


@dataclass(frozen=True, eq=False)
class Estimate:
    coefficients: np.ndarray
    covariance: np.ndarray
    df: float | np.ndarray
    linkage_share: np.ndarray | None = None  # of each coefficient's variance
    probability: np.ndarray | None = None  # that each doubtful pair or row is right, given the variables too
    correct: float | None = None  # the share of correct links, where the method estimates it

    def in_terms_of(self, root: np.ndarray) -> "Estimate":
        return Estimate(root @ self.coefficients, root @ self.covariance @ root.T, self.df)


def solve(equation: Equation, start: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The root of G'(z - E z), and how far each row's residual moves it: (G'D)⁻¹G', transposed.

    The coefficients must be those of an orthonormal design.
    """
    for _ in range(200):
        with np.errstate(all="ignore"):
            instruments, residuals, slopes = equation(start)
            bread = instruments.T @ slopes
        if not np.isfinite(bread).all() or np.linalg.cond(bread) > 1e10:
            break
        step = np.linalg.solve(bread, instruments.T @ residuals)
        start = start + step
        if np.abs(step).max() <= 1e-9 * np.abs(start).max():
            return start, instruments @ np.linalg.inv(bread).T
    raise JlinkError(
        "the correction has no solution: the links say too little about the model for this method. "
        "Drop terms, or try another method"
    )


def pooled(fits: Iterable[Regression]) -> Estimate:
    """By Rubin's rules, of fits to draws of the links that lie far enough apart to be independent."""
    parts = [(fit.params, fit.cov_params(), np.minimum(fit.df, fit.df_resid).min()) for fit in fits]
    if any(not params.index.equals(parts[0][0].index) for params, _, _ in parts):
        raise JlinkError("some draws of the links lack a category; merge the rare ones")
    estimates, within, df = map(np.array, zip(*parts, strict=True))
    rules = rubin.combine(estimates, within.diagonal(axis1=1, axis2=2), df.mean())
    covariance = within.mean(axis=0) + rubin.between_covariance(estimates)
    return Estimate(rules.estimate, covariance, rules.df.clip(1), rules.riv / (1 + rules.riv))
