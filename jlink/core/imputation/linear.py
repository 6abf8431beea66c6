"""Bayesian linear regression for a numeric column: by least squares, or by ridge where rows are few."""

from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dtrtri

_PENALTIES = np.geomspace(1e-3, 1e3, 25)


class Slopes(NamedTuple):
    """The fitted slopes, and a posterior draw of the slopes and of the residual standard deviation."""

    fitted: np.ndarray
    drawn: np.ndarray
    sigma: float


class Prediction(NamedTuple):
    offered: np.ndarray  # for the observed rows, from the fitted slopes
    wanted: np.ndarray  # for the missing values, from the drawn ones
    sigma: float


class BayesianRegression:
    """Regressions on some `features` of a matrix, over its `seen` rows, whose feature means are `means`.

    `root` is the Cholesky factor of those features' centred cross-products; None asks for ridge.
    """

    def __init__(
        self,
        matrix: np.ndarray,
        seen: np.ndarray,
        recipients: np.ndarray,
        features: np.ndarray,
        means: np.ndarray,
        root: np.ndarray | None,
    ) -> None:
        self.matrix, self.observed_rows, self.recipients, self.features, self.means = (
            matrix,
            seen,
            recipients,
            features,
            means,
        )
        self.inverse = None if root is None else dtrtri(root, lower=True)[0] if len(root) else root

    def predict(self, y: np.ndarray, rng: np.random.Generator) -> Prediction:
        mean = y.sum() / len(y)
        y = y - mean
        if self.inverse is None:
            slopes = _ridge((self.matrix[self.observed_rows] - self.means)[:, self.features], y, rng)
        else:
            whitened = self.inverse @ self._cross(y)
            sigma = np.sqrt(max(y @ y - whitened @ whitened, 0) / rng.chisquare(len(y) - 1 - len(whitened)))
            drawn = whitened + sigma * rng.standard_normal(len(whitened))
            slopes = Slopes(whitened @ self.inverse, drawn @ self.inverse, sigma)
        drawn_mean = mean + slopes.sigma * rng.standard_normal() / np.sqrt(len(y))
        offered = (self.matrix @ self._line(slopes.fitted, mean)).take(self.observed_rows)
        return Prediction(offered, self.recipients @ self._line(slopes.drawn, drawn_mean), slopes.sigma)

    def trend(self, y: np.ndarray) -> np.ndarray | float:
        """The least squares fit to `y`; under ridge, its mean."""
        mean = y.mean()
        if self.inverse is None:
            return mean
        slopes = self.inverse @ self._cross(y - mean) @ self.inverse
        return (self.matrix @ self._line(slopes, mean)).take(self.observed_rows)

    def _cross(self, centred: np.ndarray) -> np.ndarray:
        padded = np.zeros(len(self.matrix))  # cheaper than gathering the seen rows
        padded[self.observed_rows] = centred
        return (padded @ self.matrix)[self.features]

    def _line(self, slopes: np.ndarray, mean: float) -> np.ndarray:
        line = np.zeros(len(self.means))
        line[self.features] = slopes
        line[0] = mean - line @ self.means
        return line


def _ridge(x: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> Slopes:
    """The slopes have a normal prior, whose variance is drawn too."""
    left, singular, right = np.linalg.svd(x, full_matrices=False)
    along = y @ left
    penalties = _PENALTIES[:, None] * max(x.shape[1], 1)
    left_over = penalties / (singular**2 + penalties)
    squares = left_over @ along**2 + max(y @ y - along @ along, 1e-300)
    evidence = (np.log(left_over).sum(axis=1) - (len(y) - 1) * np.log(squares)) / 2
    pick = np.argmax(evidence + rng.gumbel(size=len(evidence)))
    penalty = penalties[pick, 0]
    sigma = np.sqrt(squares[pick] / rng.chisquare(max(len(y) - 1, 3)))
    fitted = (singular * along / (singular**2 + penalty)) @ right
    noise = rng.standard_normal(x.shape[1])
    noise += ((np.sqrt(left_over[pick]) - 1) * (right @ noise)) @ right
    return Slopes(fitted, fitted + sigma * noise / np.sqrt(penalty), sigma)
