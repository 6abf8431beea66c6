"""The mixture model for a file that someone else linked, when the rate of correct links is unknown."""

import numpy as np
from scipy.special import expit, logit

from jlink.core.errors import JlinkError
from jlink.core.linked.estimate import Estimate
from jlink.core.regression.result import Regression
from jlink.core.stats.families import GAUSSIAN
from jlink.core.stats.sandwich import sandwich

STEPS = 2000
ALL_CORRECT = 1 - 1e-4


def mixture(naive: Regression) -> Estimate:
    """A right link follows the regression. A wrong one has any response, as if from their normal margin."""
    problem, root = naive.problem, naive.solution.root
    if problem.family is not GAUSSIAN:
        raise JlinkError("the mixture model is for linear regression; give `correct`, for Chambers' method")
    sd, matrix = problem.response.values.std(ddof=1), problem.matrix @ root
    y = (problem.response.values - problem.offset) / sd
    margin = -(((problem.response.values - problem.response.values.mean()) / sd) ** 2) / 2
    right, correct, fitted = np.ones(len(y)), 0.9, np.zeros(len(y))
    for _ in range(STEPS):
        coefficients = np.linalg.lstsq(matrix.T * right @ matrix, matrix.T @ (right * y))[0]
        before, fitted = fitted, matrix @ coefficients
        residuals = y - fitted
        variance = max(np.average(residuals**2, weights=right), 1e-20)
        right = expit(logit(correct) - (residuals**2 / variance + np.log(variance)) / 2 - margin)
        change, correct = abs(right.mean() - correct), right.mean()
        if right.sum() < len(coefficients) + 3:
            raise JlinkError(
                "the mixture model finds too few links that follow the regression; it needs a clear "
                "relation and more rows. Give `correct`, for Chambers' method"
            )
        if correct > ALL_CORRECT or max(np.abs(fitted - before).max(), change) < 1e-10:
            break
    width = len(coefficients)
    covariance = sandwich(_influence(matrix, residuals, variance, right, correct)[:, :width])
    root = root * sd
    return Estimate(root @ coefficients, root @ covariance @ root.T, naive.df_resid, None, right, correct)


def _influence(
    matrix: np.ndarray, residuals: np.ndarray, variance: float, right: np.ndarray, correct: float
) -> np.ndarray:
    """Of the coefficients, the log of the variance and the log odds of a right link."""
    width, squares = matrix.shape[1], residuals**2 / variance
    gains = np.column_stack([matrix * (residuals / variance)[:, None], (squares - 1) / 2, 1 + 0 * squares])
    scores = gains * right[:, None]
    scores[:, -1] -= correct
    information = np.zeros((width + 2, width + 2))
    information[:width, :width] = matrix.T * right @ matrix / variance
    information[width, :width] = information[:width, width] = scores[:, :width].sum(axis=0)
    information[width, width], information[-1, -1] = right @ squares / 2, len(right) * correct * (1 - correct)
    information -= gains.T * (right * (1 - right)) @ gains
    free = width + 1 + (correct <= ALL_CORRECT)  # on its boundary the rate is held fixed
    return scores[:, :free] @ np.linalg.pinv(information[:free, :free])
