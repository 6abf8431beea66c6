"""Weighted least squares and maximum likelihood on plain arrays."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve_triangular
from scipy.linalg.lapack import dgeqrf

from jlink.core.errors import JlinkError
from jlink.core.regression.families import GAUSSIAN, Family, Response
from jlink.core.regression.variables import counted, listed

EPSILON = np.finfo(float).eps
LARGEST_CONDITION = 1e12  # of the design with columns of unit length; beyond it under four digits are right
BLOCK = 2048  # rows that stay in the processor's cache


@dataclass(frozen=True)
class Solution:
    coefficients: np.ndarray  # (p,)
    root: np.ndarray  # (p, p); root @ root.T is the inverse of X'WX


def least_squares(
    matrix: np.ndarray, y: np.ndarray, names: Sequence[str], weights: np.ndarray | None = None
) -> Solution:
    """Minimise the weighted squared residuals. `names` label the columns when they cannot be told apart."""
    rows, width = matrix.shape
    if rows <= width:
        raise JlinkError(
            f"too few rows: {counted(rows, 'row')} for {counted(width, 'coefficient')} ({listed(names, 8)}); "
            f"it takes at least {width + 1}, or fewer terms"
        )
    augmented = _triangle(matrix, y, weights)
    triangle, residual_length = augmented[:width, :width], abs(augmented[width, width])
    lengths = np.linalg.norm(triangle, axis=0)
    condition = _require_full_rank(triangle, lengths, names)
    root = solve_triangular(triangle, np.eye(width), check_finite=False)
    coefficients = solve_triangular(triangle, augmented[:width, width], check_finite=False)
    sizes = np.abs(coefficients) * lengths
    rounding = EPSILON * condition * (sizes.max() + condition * residual_length)
    if condition > 100 and rounding > 1e-9 * sizes.min():  # win the lost digits back in extended precision
        coefficients = coefficients + root @ (root.T @ _precise_score(matrix, y, weights, coefficients))
    return Solution(coefficients, root)


def fit_model(
    matrix: np.ndarray, response: Response, family: Family, offset: np.ndarray, names: Sequence[str]
) -> Solution:
    """Maximum likelihood, with the rows weighted by `response.weights`."""
    eta = family.start(response)
    first = least_squares(matrix, eta - offset, names, response.weights * family.variance(eta))
    if family is GAUSSIAN:
        return first
    coefficients, step = climb(matrix, response, family, offset, first.coefficients)
    eta = matrix @ coefficients + offset
    root = _root(matrix, response.weights * family.variance(eta))
    if root is None or np.abs(matrix @ step).max() > 0.01:
        pull = np.abs(step) * np.abs(matrix).max(axis=0)
        moving = [name for name, size in zip(names, pull, strict=True) if size >= 0.01 * pull.max()]
        if not (moving := [name for name in moving if name != "Intercept"]) or np.ptp(response.values) == 0:
            raise JlinkError(f"{response.label} never varies, so the likelihood has no maximum")
        raise JlinkError(
            f"perfect separation: {listed(moving, 8)} can predict {response.label} exactly in some or all rows, "
            "so the estimates are infinite. Drop such a term, or merge its rare categories"
        )
    return Solution(coefficients, root)


def climb(
    matrix: np.ndarray, response: Response, family: Family, offset: np.ndarray, start: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Newton's method: the coefficients and their last step, which stays long if the maximum is at infinity."""
    coefficients, step = start, np.ones_like(start)
    eta = matrix @ coefficients + offset
    deviance = family.deviance(response, eta)
    for _ in range(100):
        if (root := _root(matrix, response.weights * family.variance(eta))) is None:
            break
        with np.errstate(over="ignore", invalid="ignore"):
            score = root.T @ (matrix.T @ (response.weights * family.residual(response.values, eta)))
            if (
                not np.isfinite(gain := score @ score)
                or not np.isfinite(change := matrix @ (root @ score)).all()
            ):
                break
        step, longest = root @ score, np.abs(change).max()
        if longest < 1e-6 or gain < 1e-13:
            return coefficients + step, step
        share = min(1.0, 1000 / longest)
        # A step under 0.1 barely alters the weights, so it cannot overshoot.
        while (trial := family.deviance(response, eta + share * change)) > deviance and share * longest > 0.1:
            share /= 2
        coefficients, eta, deviance = coefficients + share * step, eta + share * change, trial
    return coefficients, step


def _triangle(matrix: np.ndarray, y: np.ndarray | None, weights: np.ndarray | None) -> np.ndarray:
    """R of the Householder QR of the weighted [matrix, y], one block of rows at a time."""
    width = matrix.shape[1] + (y is not None)
    size = max(BLOCK, 8 * width)
    triangle = np.zeros((0, width))
    for start in range(0, len(matrix), size):
        rows = slice(start, start + size)
        block = np.empty((len(triangle) + len(matrix[rows]), width), order="F")
        block[: len(triangle)] = triangle
        fresh = block[len(triangle) :]
        fresh[:, : matrix.shape[1]] = matrix[rows]
        if y is not None:
            fresh[:, -1] = y[rows]
        if weights is not None:
            fresh *= np.sqrt(weights[rows])[:, None]
        triangle = np.triu(dgeqrf(block, lwork=64 * width, overwrite_a=True)[0][:width])
    return triangle


def _root(matrix: np.ndarray, weights: np.ndarray) -> np.ndarray | None:
    triangle = _triangle(matrix, None, weights)
    if not (np.abs(np.diag(triangle)) > 1e-14 * np.abs(triangle).max(axis=0)).all():
        return None
    return solve_triangular(triangle, np.eye(len(triangle)), check_finite=False)


def _require_full_rank(triangle: np.ndarray, lengths: np.ndarray, names: Sequence[str]) -> float:
    if (empty := lengths < 1e-140).any():
        zeros = listed((name for name, is_empty in zip(names, empty, strict=True) if is_empty), 8)
        raise JlinkError(
            f"{zeros} is zero in every row that is fitted; drop the term, or merge its categories"
        )
    _, singular, directions = np.linalg.svd(triangle / lengths)
    if (flat := singular < singular[0] / LARGEST_CONDITION).any():
        involved = np.abs(directions[flat]).max(axis=0) > 1e-8
        culprits = listed((name for name, is_in in zip(names, involved, strict=True) if is_in), 12)
        raise JlinkError(
            f"collinear terms: {culprits}. One follows from the others, so their effects cannot be told apart; "
            "drop one, or centre a covariate that is raised to high powers"
        )
    return float(singular[0] / singular[-1])


def _precise_score(
    matrix: np.ndarray, y: np.ndarray, weights: np.ndarray | None, coefficients: np.ndarray
) -> np.ndarray:
    score = np.zeros(len(coefficients), np.longdouble)
    for start in range(0, len(matrix), BLOCK):
        rows = slice(start, start + BLOCK)
        block = matrix[rows].astype(np.longdouble)
        residuals = y[rows] - np.dot(block, coefficients.astype(np.longdouble))
        score += np.dot(residuals if weights is None else weights[rows] * residuals, block)
    return score.astype(float)
