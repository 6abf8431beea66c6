"""The posterior of the population size from two lists, given one overlap or a weighted set of them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from jlink.core.errors import JlinkError, require_choice
from jlink.core.likelihood.hypergeometric import first_size, log_likelihood

# Each prior's log-density, and the power of N at which it falls.
PRIORS: dict[str, tuple[Callable[[np.ndarray], np.ndarray], int]] = {
    "flat": (np.zeros_like, 0),
    "1/N": (lambda size: -np.log(size), 1),
    "1/N^2": (lambda size: -2 * np.log(size), 2),
    "1/(N(N-1))": (lambda size: -np.log(size * np.maximum(size - 1, 1)), 2),
}
DEFAULT_PRIOR = "1/N^2"


def is_proper(m: float, prior: str) -> bool:
    """The likelihood falls like N to the power -m."""
    return m + PRIORS[prior][1] > 1


@dataclass(frozen=True)
class SizePosterior:
    """A mixture with a row for each overlap. `below[i, j]` is its chance of a size under `edges[i, j]`."""

    weights: np.ndarray
    edges: np.ndarray
    below: np.ndarray
    means: np.ndarray
    variances: np.ndarray

    @property
    def mean(self) -> float:
        return float(self.weights @ self.means)

    @property
    def sd(self) -> float:
        if self.mean == np.inf:
            return np.inf
        return float(np.sqrt(self.weights @ (self.variances + (self.means - self.mean) ** 2)))

    def cdf(self, sizes: ArrayLike) -> np.ndarray:
        """The probability that N is at most each of the sizes."""
        ends = np.asarray(sizes, dtype=float)[..., None] + 1
        rows = np.arange(len(self.weights))
        bins = ((self.edges <= ends[..., None]).sum(axis=-1) - 1).clip(0, self.edges.shape[1] - 2)
        left, right = self.edges[rows, bins], self.edges[rows, bins + 1]
        share = ((ends - left) / np.maximum(right - left, 1)).clip(0, 1)
        return (self.below[rows, bins] * (1 - share) + self.below[rows, bins + 1] * share) @ self.weights

    def quantile(self, probability: float) -> int:
        """The least size whose cumulative probability reaches `probability`."""
        start = int(self.edges[:, 0].min())
        return first_size(start, lambda size: self.cdf(size) >= probability - 1e-12)

    def interval(self, level: float) -> tuple[int, int]:
        return self.quantile((1 - level) / 2), self.quantile((1 + level) / 2)


def posterior(
    n1: ArrayLike,
    n2: ArrayLike,
    overlaps: ArrayLike,
    prior: str = DEFAULT_PRIOR,
    weights: ArrayLike | None = None,
) -> SizePosterior:
    """The average of the posteriors given each overlap, such as those of a set of link draws.

    The lists' sizes may differ from draw to draw too. Sizes of the population are summed one by one
    where the posterior is narrow, and in bins where it is wide, so the cost does not grow with the lists.
    """
    require_choice("prior", prior, PRIORS)
    counts = np.column_stack(np.broadcast_arrays(np.ravel(overlaps), n1, n2)).astype(float)
    counts, which = np.unique(counts, axis=0, return_inverse=True)
    distinct, (m, n1, n2) = counts[:, 0], counts.T[:, :, None]
    shares = np.bincount(which.ravel(), None if weights is None else np.asarray(weights))
    if not is_proper(distinct[0], prior):
        raise JlinkError(
            f"with an overlap of {distinct[0]:g}, the {prior} prior gives no proper posterior; "
            f"use prior={DEFAULT_PRIOR!r} or method='likelihood'"
        )
    log_prior, power = PRIORS[prior]
    edges = n1 + n2 - m + _unseen_edges(n1 - m, n2 - m, m, bins=max(128, 4096 // len(m)))
    widths = np.diff(edges)
    # Two nodes with the mean and variance of a bin's whole numbers sum any cubic over it exactly.
    apart = np.sqrt(np.maximum(widths**2 - 1, 0) / 12)
    nodes = edges[:, :-1] + np.maximum(widths - 1, 0) / 2 + np.array([-apart, apart])
    heights = log_likelihood(nodes, n1, n2, m) + log_prior(nodes)
    masses = np.exp(heights - heights.max(axis=(0, 2), keepdims=True)) * widths
    masses /= masses.sum(axis=(0, 2), keepdims=True)
    means = (masses * nodes).sum(axis=(0, 2))
    variances = (masses * (nodes - means[:, None]) ** 2).sum(axis=(0, 2))
    return SizePosterior(
        weights=shares / shares.sum(),
        edges=edges,
        below=np.pad(masses.sum(axis=0).cumsum(axis=1), [(0, 0), (1, 0)]),
        means=np.where(distinct + power > 2, means, np.inf),
        variances=np.where(distinct + power > 3, variances, np.inf),
    )


def _unseen_edges(only1: np.ndarray, only2: np.ndarray, m: np.ndarray, bins: int) -> np.ndarray:
    """Whole numbers out to 40 standard deviations on the log scale, closest together at the centre."""
    centre = 1 + (only1 + 1) * (only2 + 1) / (m + 1)
    spread = np.sqrt(1 / (only1 + 1) + 1 / (only2 + 1) + 1 / (m + 1) + 1 / centre)
    return np.floor(centre * np.exp(spread * np.sinh(np.linspace(-4.4, 4.4, bins + 1))))
