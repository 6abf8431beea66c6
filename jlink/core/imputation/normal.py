"""The multivariate normal model with missing values: EM for its estimates, and data augmentation for draws.

Both work in place on a standardised matrix whose rows are sorted by their pattern of missing values.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from jlink.core.kernels import kernel


class Patterns(NamedTuple):
    order: np.ndarray  # the rows, sorted by pattern
    starts: np.ndarray  # where each pattern starts in that order, and where the last ends
    missing: np.ndarray  # shape (patterns, columns)

    @classmethod
    def of(cls, missing: np.ndarray) -> "Patterns":
        keys = np.packbits(missing, axis=1)
        order = np.lexsort(keys.T[::-1])
        keys = keys[order]
        starts = np.flatnonzero(np.concatenate([[True], (keys[1:] != keys[:-1]).any(axis=1), [True]]))
        return cls(order, starts, np.ascontiguousarray(missing[order[starts[:-1]]]))


@kernel
def _invert_root(matrix: np.ndarray, size: int) -> None:
    """Overwrite the lower triangle of the leading block A with L⁻¹, where A = LL'.

    By hand because the blocks are tiny and many: a LAPACK call costs more than the arithmetic.
    """
    for i in range(size):
        for j in range(i + 1):
            rest = matrix[i, j]
            for k in range(j):
                rest -= matrix[i, k] * matrix[j, k]
            matrix[i, j] = np.sqrt(max(rest, 1e-14 * matrix[i, i])) if i == j else rest / matrix[j, j]
    for i in range(size):
        for j in range(i):
            rest = 0.0
            for k in range(j, i):
                rest -= matrix[i, k] * matrix[k, j]
            matrix[i, j] = rest / matrix[i, i]
        matrix[i, i] = 1 / matrix[i, i]


@partial(kernel, fastmath={"reassoc"})  # so that the sums are vectorised
def _fill(
    rows: np.ndarray,
    starts: np.ndarray,
    missing: np.ndarray,
    mean: np.ndarray,
    precision: np.ndarray,
    noise: np.ndarray,
    covariances: np.ndarray,
) -> None:
    """Set each missing value to its conditional mean, plus its deviate of `noise` in its conditional scale.

    Without noise, add the missing values' conditional covariances to `covariances`.
    """
    width = len(mean)
    root, where, step = np.empty((width, width)), np.empty(width, np.int64), np.empty(width)
    gap, move, used = np.empty(width), np.empty(width), 0
    for pattern in range(len(missing)):
        size = 0
        for column in range(width):
            if missing[pattern, column]:
                where[size] = column
                size += 1
        for i in range(size):
            for j in range(i + 1):
                root[i, j] = precision[where[i], where[j]]
        _invert_root(root, size)
        for row in range(starts[pattern], starts[pattern + 1] if size else 0):
            for column in range(width):
                gap[column], move[column] = mean[column] - rows[row, column], 0.0
            for i in range(size):
                pull, weights = 0.0, precision[where[i]]
                for column in range(width):
                    pull += weights[column] * gap[column]
                step[i] = pull
            for i in range(size):
                whitened, line = noise[used + i] if len(noise) else 0.0, root[i]
                for j in range(i + 1):
                    whitened += line[j] * step[j]
                for j in range(i + 1):
                    move[j] += line[j] * whitened
            for i in range(size):
                rows[row, where[i]] += move[i]
            used += size
        count = starts[pattern + 1] - starts[pattern]
        for k in range(0 if len(noise) else size):
            for i in range(k + 1):
                for j in range(k + 1):
                    covariances[where[i], where[j]] += count * root[k, i] * root[k, j]


def _moments(rows: np.ndarray, prior: float) -> tuple[np.ndarray, np.ndarray]:
    """The mean and centred cross-products, with `prior` pseudo-observations in which nothing is correlated."""
    mean = np.ones(len(rows)) @ rows / len(rows)
    products = rows.T @ rows - len(rows) * mean * mean[:, None]
    products.ravel()[:: len(mean) + 1] += prior
    return mean, products


def fit(
    rows: np.ndarray, patterns: Patterns, prior: float, tolerance: float, steps: int
) -> tuple[np.ndarray, np.ndarray, bool]:
    """The mean and covariance by EM, and whether it converged. Missing cells end at their conditional means."""
    mean, covariance = np.zeros(rows.shape[1]), np.eye(rows.shape[1])
    change = np.inf
    for _ in range(steps):
        covariances = np.zeros_like(covariance)
        _fill(
            rows, patterns.starts, patterns.missing, mean, np.linalg.inv(covariance), np.empty(0), covariances
        )
        if change < tolerance:
            return mean, covariance, True
        updated, products = _moments(rows, prior)
        products = (products + covariances) / (len(rows) + prior)
        change = max(np.abs(updated - mean).max(), np.abs(products - covariance).max())
        mean, covariance = updated, products
    return mean, covariance, False


def augment(rows: np.ndarray, patterns: Patterns, prior: float, steps: int, rng: np.random.Generator) -> None:
    """Draw the parameters given the filled rows, then the missing values given the parameters, `steps` times."""
    count, width = rows.shape
    cells = int(np.diff(patterns.starts) @ patterns.missing.sum(axis=1))
    bartletts = np.tril(rng.standard_normal((steps, width, width)), -1)
    freedom = count - 1 + prior - np.arange(width)
    bartletts[:, range(width), range(width)] = np.sqrt(rng.chisquare(freedom, (steps, width)))
    jolts = np.linalg.solve(bartletts.mT, rng.standard_normal((steps, width, 1)))[..., 0] / np.sqrt(count)
    for bartlett, jolt in zip(bartletts, jolts, strict=True):
        mean, products = _moments(rows, prior)
        scale = np.linalg.cholesky(products)
        root = np.linalg.solve(scale.T, bartlett)  # of a Wishart precision
        noise = rng.standard_normal(cells)
        _fill(rows, patterns.starts, patterns.missing, mean + scale @ jolt, root @ root.T, noise, products)
