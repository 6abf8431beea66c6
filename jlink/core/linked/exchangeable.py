"""Chambers' corrections for a file that someone else linked, from the known rates of correct links."""

from dataclasses import dataclass

import numpy as np

from jlink.core.errors import JlinkError
from jlink.core.linked.estimate import Estimate, solve
from jlink.core.regression.result import Regression
from jlink.core.stats.families import GAMMA, GAUSSIAN
from jlink.core.stats.sandwich import sandwich, totals

WEIGHTINGS = {"chambers": "best", "chambers-ratio": "ratio", "lahiri-larsen": "expected"}


@dataclass(frozen=True, eq=False)
class Errors:
    """A wrong link takes the response of any other row of its block, each as likely as the next."""

    correct: np.ndarray  # (rows,) the chance that the link is right
    block: np.ndarray  # (rows,) codes
    audited: float | None  # the links checked in each block to learn `correct`; None if it is known exactly

    def __post_init__(self) -> None:
        if ((self.correct < 1) & (np.bincount(self.block)[self.block] == 1)).any():
            raise JlinkError(
                "a block has a single row, whose link cannot be swapped with another; merge the small blocks"
            )

    def of_others(self, values: np.ndarray) -> np.ndarray:
        """For each row, the mean of the other rows in its block."""
        sizes = np.bincount(self.block)[self.block]
        return ((totals(values, self.block)[self.block] - values).T / np.maximum(sizes - 1, 1)).T

    def expected(self, values: np.ndarray) -> np.ndarray:
        """Q @ values."""
        return (self.correct * values.T + (1 - self.correct) * self.of_others(values).T).T

    def added_variance(self, means: np.ndarray) -> np.ndarray:
        """What wrong links add to the variance of a response, in Chambers' form for large blocks."""
        sizes = np.maximum(np.bincount(self.block), 1)
        deviations = (means - (totals(means, self.block) / sizes)[self.block]) ** 2
        return (1 - self.correct) * (
            self.correct * deviations + (totals(deviations, self.block) / sizes)[self.block]
        )


def chambers(naive: Regression, errors: Errors, weighting: str) -> Estimate:
    problem, family, root = naive.problem, naive.problem.family, naive.solution.root
    matrix, observed, trials = problem.matrix @ root, problem.response.values, problem.response.weights

    def variances(eta: np.ndarray) -> np.ndarray:
        means = family.mean(eta)
        added = errors.added_variance(means)
        if family is not GAUSSIAN:
            return (
                errors.expected(naive.scale * family.slope(eta) ** 2 / family.information(eta) / trials)
                + added
            )
        centred, squares = means - means.mean(), np.mean((observed - means) ** 2)
        noise = squares - 2 * np.mean(centred * (centred - errors.expected(centred)))
        return max(noise, 0.01 * squares, 1e-200) + added  # the moment estimate can fall below zero

    def equation(coefficients: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        eta = matrix @ coefficients + problem.offset
        slopes = errors.expected(matrix * family.slope(eta)[:, None])
        if weighting == "best":
            instruments = slopes / variances(eta)[:, None]
        else:
            instruments = (matrix if weighting == "ratio" else errors.expected(matrix)) * trials[:, None]
        return instruments, observed - errors.expected(family.mean(eta)), slopes

    coefficients, influence = solve(equation, naive.solution.triangle @ naive.solution.coefficients)
    eta, (instruments, residuals, slopes) = matrix @ coefficients + problem.offset, equation(coefficients)
    if weighting == "best":  # its weights move with the coefficients too
        nudge = 1e-4 * np.sqrt(max(naive.scale, 1e-200))
        moved = [equation(coefficients + step)[0].T @ residuals for step in nudge * np.eye(len(root))]
        bread = instruments.T @ slopes - (np.array(moved) - instruments.T @ residuals).T / nudge
        influence = instruments @ np.linalg.pinv(bread).T
    sizes = residuals if problem.holds_counts or family is GAMMA else np.sqrt(variances(eta))
    covariance = sandwich(influence * sizes[:, None])
    if errors.audited:
        rate = (errors.correct * errors.audited + 1) / (errors.audited + 2)  # no error seen is not no error
        means, sd = family.mean(eta), np.sqrt(rate * (1 - rate) / errors.audited)
        pulls = totals(influence * ((means - errors.of_others(means)) * sd)[:, None], errors.block)
        covariance = covariance + sandwich(pulls)
    df = naive.df_resid if family is GAUSSIAN else np.inf
    return Estimate(coefficients, covariance, df).in_terms_of(root)
