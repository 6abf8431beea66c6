"""A design of many categories is mostly zeros, and is kept sparse. These take a matrix of either kind."""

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
