"""The sandwich estimator: the variance of a total of scores, with or without a sampling design."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array


def totals(values: np.ndarray, codes: np.ndarray, groups: int | None = None) -> np.ndarray:
    """The sum of the rows that have each code."""
    shape = (groups or codes.max() + 1, len(codes))
    return csr_array((np.ones(len(codes)), (codes, np.arange(len(codes)))), shape) @ values


@dataclass(frozen=True, eq=False)
class Units:
    """Clusters of rows that were sampled independently, with replacement, within strata."""

    of_row: np.ndarray  # (rows,) each row's unit
    stratum: np.ndarray  # (units,) also of units that have no row left

    @property
    def df(self) -> int:
        """Units less strata, of those that have a row."""
        present = self.stratum[np.bincount(self.of_row, minlength=len(self.stratum)) > 0]
        return len(present) - len(np.unique(present))


def sandwich(influence: np.ndarray, units: Units | None = None) -> np.ndarray:
    """The covariance of estimates, given how far each row moves them: its score over the information.

    With `units`, it is that of Binder (1983), with the factor n/(n - 1) for a stratum of n units.
    """
    if units is not None:
        sums, sizes = totals(influence, units.of_row, len(units.stratum)), np.bincount(units.stratum)[:, None]
        centred = sums - (totals(sums, units.stratum) / sizes)[units.stratum]
        influence = centred * np.sqrt(sizes / (sizes - 1))[units.stratum]
    return influence.T @ influence
