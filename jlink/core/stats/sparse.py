"""A design of many categories is mostly zeros, and is kept sparse. These take a matrix of either kind."""

from itertools import combinations_with_replacement
from typing import Any

import numpy as np
from scipy.sparse import issparse


def dense(matrix: Any) -> np.ndarray:
    return matrix.toarray() if issparse(matrix) else matrix


def scaled_rows(matrix: Any, factors: np.ndarray) -> Any:
    scaled = matrix * factors[:, None]
    return scaled.tocsr() if issparse(scaled) else scaled


def cross_products(matrix: Any, weights: np.ndarray) -> np.ndarray:
    """X'WX."""
    return dense(matrix.T @ scaled_rows(matrix, weights))


def quadratic_forms(matrix: Any, square: np.ndarray) -> np.ndarray:
    """x'Ax for each row x of a CSR matrix, from every two of the row's entries."""
    starts, counts, forms = matrix.indptr[:-1], np.diff(matrix.indptr), np.zeros(matrix.shape[0])
    entries = [
        (
            matrix.indices.take(starts + at, mode="clip"),
            matrix.data.take(starts + at, mode="clip") * (at < counts),
        )
        for at in range(counts.max())
    ]
    for (first, x), (second, y) in combinations_with_replacement(entries, 2):
        forms += (1 if x is y else 2) * x * y * square[first, second]
    return forms
