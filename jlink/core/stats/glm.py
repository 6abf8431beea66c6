"""Weighted least squares and maximum likelihood on plain arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.linalg import solve_triangular
from scipy.linalg.lapack import dgeqrf, dpotrf, dtrtri
from scipy.sparse import issparse

from jlink.core.errors import JlinkError
from jlink.core.stats.families import CHUNK, GAUSSIAN, Family, NegativeBinomial, Poisson, Response
from jlink.core.stats.newton import maximise
from jlink.core.stats.sparse import cross_products, dense
from jlink.core.wording import counted, listed
from jlink.core.work import progress, spans

EPSILON = np.finfo(float).eps
LARGEST_CONDITION = 1e12  # of the design with columns of unit length; beyond it under four digits are right
MILD_CONDITION = 1e3  # up to which cross-products, which square it, keep ten digits
SPARSE_CONDITION = 1e5  # and six; a large factor's reference level alone brings it past the mild one
# Up to so many numbers, OpenBLAS factorises on one thread. More threads only slow a narrow design.
UNTHREADED = 8192


@dataclass(frozen=True)
class Solution:
    coefficients: np.ndarray  # (p,)
    root: np.ndarray  # (p, p); root @ root.T is the inverse of X'WX

    @cached_property
    def triangle(self) -> np.ndarray:
        """R of the weighted design's QR decomposition: its columns have the same inner products."""
        return np.linalg.inv(self.root)


@dataclass(frozen=True)
class Problem:
    """The numbers that a model is fitted to. Rows count by `response.weights`."""

    matrix: Any  # (n, p), dense or sparse
    response: Response
    family: Family
    offset: np.ndarray  # (n,)

    @property
    def holds_counts(self) -> bool:
        """Whether the response can vary more than its family says, as a 0/1 response cannot."""
        return isinstance(self.family, Poisson) or self.response.grouped

    def predictor(self, coefficients: np.ndarray) -> np.ndarray:
        return self.matrix @ coefficients + self.offset

    def weights(self, eta: np.ndarray) -> np.ndarray:
        return self.response.weights * self.family.information(eta)

    def score(self, eta: np.ndarray) -> np.ndarray:
        return self.matrix.T @ (self.response.weights * self.family.score(self.response.values, eta))

    def deviance_of(self, matrix: np.ndarray, start: np.ndarray) -> float:
        """The least deviance that another design reaches, from a `start` that is exact for a linear model."""
        other = replace(self, matrix=matrix)
        coefficients = start if self.family is GAUSSIAN else fit_from(other, start, tolerance=0.02)[0]
        return self.family.deviance(self.response, other.predictor(coefficients))

    def loglike(self, deviance: float) -> float:
        return (
            self.family.loglike(self.response, deviance)
            if self.family.has_scale
            else self._saturated - deviance / 2
        )

    @cached_property
    def _saturated(self) -> float:
        return self.family.loglike(self.response, 0)

    def weighted(self, weights: np.ndarray) -> "Problem":
        return replace(self, response=replace(self.response, weights=self.response.weights * weights))

    def take(self, rows: np.ndarray | slice) -> "Problem":
        response = replace(
            self.response, values=self.response.values[rows], weights=self.response.weights[rows]
        )
        return Problem(self.matrix[rows], response, self.family, self.offset[rows])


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


def fit_model(problem: Problem, names: Sequence[str]) -> Solution:
    """Maximum likelihood, or a message that names the columns which prevent it."""
    matrix, response = problem.matrix, problem.response
    eta = problem.family.start(response)
    first = _weighted_fit(problem, eta - problem.offset, problem.weights(eta), names)
    if np.ptp(response.values) == 0:
        raise JlinkError(
            f"the response {response.label} is the same in every row, so there is nothing to explain"
        )
    if problem.family is GAUSSIAN:
        return first
    coefficients, step = fit_from(problem, first.coefficients)
    eta = problem.predictor(
        coefficients
    )  # where the link is not canonical, errors are from the expected information
    root = (
        _derivatives(problem, eta)[0]
        if problem.family.is_profiled
        else _weighted_fit(problem, eta, problem.weights(eta), names).root
    )
    if np.isnan(root).any() or np.abs(problem.matrix @ step).max() > 0.01:
        pull = np.abs(step) * dense(abs(matrix).max(axis=0)).ravel()
        pull[[name == "Intercept" for name in names]] = 0
        moving = [name for name, size in zip(names, pull, strict=True) if size >= 0.001 * pull.max()]
        raise JlinkError(
            f"perfect separation: {listed(moving, 8)} can predict {response.label} exactly in some or all "
            "rows, so the estimates are infinite. Drop such a term, or merge its rare categories"
        )
    return Solution(coefficients, root)


def with_dispersion(problem: Problem, names: Sequence[str]) -> Problem:
    """A negative binomial problem with its alpha at the maximum of the likelihood; any other as it is."""
    if not isinstance(problem.family, NegativeBinomial):
        return problem
    from scipy.optimize import minimize_scalar

    coefficients, response, last = fit_model(problem, names).coefficients, problem.response, np.inf

    def misfit(log_alpha: float, mean: np.ndarray) -> float:
        return -float(response.weights @ NegativeBinomial(np.exp(log_alpha)).densities(response.values, mean))

    for _ in progress(range(25), "Estimating the dispersion"):
        mean = problem.family.mean(problem.predictor(coefficients))
        best = minimize_scalar(misfit, args=(mean,), bounds=(-14, 10), options={"xatol": 1e-7}).x
        problem = replace(problem, family=NegativeBinomial(np.exp(best)))
        coefficients = fit_from(problem, coefficients)[0]
        if (
            abs(best - last) < 1e-4 or best < -10
        ):  # alpha and the coefficients are orthogonal, so this is quick
            break
        last = best
    return problem


def fit_from(
    problem: Problem, start: np.ndarray, ridge: float = 0, **stopping: Any
) -> tuple[np.ndarray, np.ndarray]:
    """`maximise` for a generalised linear model. A `ridge` damps the steps, and lets columns repeat."""
    return maximise(
        problem.matrix.dot,
        lambda eta: -problem.family.deviance(problem.response, eta + problem.offset) / 2,
        lambda eta: _derivatives(problem, eta + problem.offset, ridge),
        start,
        solve=lambda root, score: root @ (root.T @ score),
        **stopping,
    )


def ridge_fit(problem: Problem, start: np.ndarray, prior: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mode under a normal prior of this precision, to within a small part of its error, and its precision."""
    family, matrix = problem.family, problem.matrix

    def derivatives(eta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return cross_products(matrix, problem.weights(eta + problem.offset)), problem.score(
            eta + problem.offset
        )

    def loglike(eta: np.ndarray) -> float:
        return -family.deviance(problem.response, eta + problem.offset) / 2

    mode = maximise(matrix.dot, loglike, derivatives, start, prior=prior, tolerance=0.05, longest=5)[0]
    return mode, derivatives(matrix @ mode)[0] + prior


def _triangle(matrix: np.ndarray, y: np.ndarray | None, weights: np.ndarray | None) -> np.ndarray:
    """R of the Householder QR of the weighted [matrix, y], one block of rows at a time."""
    width = matrix.shape[1] + (y is not None)
    weights = None if weights is None or (weights == 1).all() else weights
    narrow = 9 * width**2 < UNTHREADED
    size = min(UNTHREADED // width - width if narrow else max(CHUNK, 8 * width), matrix.shape[0])
    block, upper = np.zeros((width + size, width), order="F"), np.triu(np.ones((width, width)))
    for rows in spans(matrix.shape[0], size):
        block[width:] = 0
        fresh = block[width:][: rows.stop - rows.start]
        fresh[:, : matrix.shape[1]] = dense(matrix[rows])
        if y is not None:
            fresh[:, -1] = y[rows]
        if weights is not None:
            fresh *= np.sqrt(weights[rows])[:, None]
        block[:width] = dgeqrf(block, lwork=64 * width, overwrite_a=True)[0][:width] * upper
    return block[:width].copy()


def _derivatives(problem: Problem, eta: np.ndarray, ridge: float = 0) -> tuple[np.ndarray, np.ndarray]:
    """A root of the inverse information, which is NaN if there is none, and the score."""
    response, width = problem.response, problem.matrix.shape[1]
    information, score = np.zeros((width, width)), np.zeros(width)
    if sparse := issparse(problem.matrix):
        curvature = problem.family.score_and_curvature(response.values, eta)[1]
        information, score = (
            cross_products(problem.matrix, response.weights * curvature),
            problem.score(eta),
        )
    for rows in () if sparse else spans(len(eta), CHUNK):
        block, weights = problem.matrix[rows].T, response.weights[rows]
        residual, variance = problem.family.score_and_curvature(response.values[rows], eta[rows])
        information += (block * (weights * variance)) @ block.T
        score += block @ (weights * residual)
    if ridge:
        information += (ridge * information.diagonal().mean() + 1e-300) * np.eye(width)
    root = _root_of(information, np.inf if ridge else SPARSE_CONDITION if sparse else MILD_CONDITION)
    return _root(problem.matrix, problem.weights(eta)) if root is None else root, score


def _root_of(information: np.ndarray, condition: float) -> np.ndarray | None:
    """By Cholesky's method, unless the design's condition number may pass this one."""
    triangle, failed = dpotrf(information)
    if failed:
        return None
    root = dtrtri(triangle)[0]
    return root if np.sum(root**2, axis=1) @ information.diagonal() < condition**2 else None


def _weighted_fit(problem: Problem, y: np.ndarray, weights: np.ndarray, names: Sequence[str]) -> Solution:
    """`least_squares`; for a sparse design that is well conditioned, by its cross-products and one correction."""
    matrix = problem.matrix
    if issparse(matrix) and len(y) > len(names):
        root = _root_of(cross_products(matrix, weights), SPARSE_CONDITION)
        if root is not None:
            coefficients = np.zeros(len(names))
            for _ in range(2):
                coefficients += root @ (root.T @ (matrix.T @ (weights * (y - matrix @ coefficients))))
            return Solution(coefficients, root)
    return least_squares(problem.matrix, y, names, weights)


def _root(matrix: np.ndarray, weights: np.ndarray) -> np.ndarray:
    triangle = _triangle(matrix, None, weights)
    if not (np.abs(np.diag(triangle)) > 1e-14 * np.abs(triangle).max(axis=0)).all():
        return np.full_like(triangle, np.nan)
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
            f"collinear terms: {culprits}. One follows from the others, so their effects cannot be told "
            "apart; drop one, or centre a covariate that is raised to high powers"
        )
    return float(singular[0] / singular[-1])


def _precise_score(
    matrix: np.ndarray, y: np.ndarray, weights: np.ndarray | None, coefficients: np.ndarray
) -> np.ndarray:
    score = np.zeros(len(coefficients), np.longdouble)
    for start in range(0, len(y), CHUNK):
        rows = slice(start, start + CHUNK)
        block = dense(matrix[rows]).astype(np.longdouble)
        residuals = y[rows] - np.dot(block, coefficients.astype(np.longdouble))
        score += np.dot(residuals if weights is None else weights[rows] * residuals, block)
    return score.astype(float)
