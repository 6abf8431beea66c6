"""The residuals and leverage of a solved problem, as plain arrays."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from scipy.sparse import issparse

from jlink.core.stats.families import CHUNK, GAUSSIAN
from jlink.core.stats.glm import Problem, Solution
from jlink.core.stats.sparse import dense, quadratic_forms, scaled_rows
from jlink.core.work import spans


class Fitted:
    def __init__(self, problem: Problem, solution: Solution) -> None:
        self.problem, self.solution = problem, solution
        self.eta = problem.predictor(solution.coefficients)
        self.nobs = len(self.eta)
        self.df_resid = self.nobs - len(solution.coefficients)
        self.deviance = problem.family.deviance(problem.response, self.eta)
        self.scale = self.dispersion if problem.family.has_scale else 1.0

    @cached_property
    def weights(self) -> np.ndarray:
        return self.problem.weights(self.eta)

    @cached_property
    def pearson(self) -> np.ndarray:
        response = self.problem.response
        return self.problem.family.score(response.values, self.eta) * response.weights / np.sqrt(self.weights)

    @property
    def dispersion(self) -> float:
        return float(self.pearson @ self.pearson) / self.df_resid

    @property
    def is_exact(self) -> bool:
        y = self.problem.response.values
        return self.problem.family is GAUSSIAN and bool(self.deviance <= 1e-29 * (y @ y))

    @cached_property
    def leverage(self) -> np.ndarray:
        matrix, root = self.problem.matrix, self.solution.root
        if issparse(matrix) and np.diff(matrix.indptr).max() ** 2 < len(root):
            return np.clip(self.weights * quadratic_forms(matrix, root @ root.T), 0, 1)
        return np.minimum(np.concatenate([np.einsum("ij,ij->i", q, q) for _, q in self.chunks()]), 1)

    @cached_property
    def slack(self) -> np.ndarray:
        """One minus the leverage; NaN for a row that fixes a coefficient alone, and so cannot be checked."""
        return np.where(self.leverage < 1 - 1e-9, 1 - self.leverage, np.nan)

    def orthonormal(
        self, rows: slice | np.ndarray = slice(None), root: np.ndarray | None = None
    ) -> np.ndarray:
        """Q of the weighted design's QR decomposition; or the weighted design times another `root`."""
        matrix, root = self.problem.matrix[rows], self._root if root is None else root
        basis = matrix @ root if issparse(matrix) else (root.T @ matrix.T).T  # by columns, which scale faster
        if self._is_weighted:
            basis *= np.sqrt(self.weights[rows])[:, None]
        return basis

    @cached_property
    def _is_weighted(self) -> bool:
        return bool((self.weights != 1).any())

    @cached_property
    def _root(self) -> np.ndarray:
        return np.ascontiguousarray(self.solution.root)

    def chunks(self, root: np.ndarray | None = None) -> Iterator[tuple[slice, np.ndarray]]:
        """The same, some rows at a time."""
        size = CHUNK // 8 if issparse(self.problem.matrix) else CHUNK
        return ((rows, self.orthonormal(rows, root)) for rows in spans(self.nobs, size))

    def coordinates(self, columns: np.ndarray) -> np.ndarray:
        """The weighted projection of `columns` on the design, in the basis `orthonormal`."""
        return self.solution.root.T @ dense(self.problem.matrix.T @ scaled_rows(columns, self.weights))
