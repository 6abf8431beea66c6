"""Where values are missing, and whether they look like pure chance."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from jlink.core.errors import JlinkError
from jlink.core.imputation import normal
from jlink.core.imputation.columns import is_missing
from jlink.core.imputation.design import Incomplete, ModelMatrix, independent, is_monotone
from jlink.core.tables import as_table

_UNDETERMINED = "Little's test cannot be made: the missing values leave the columns' covariance undetermined"


class Little(NamedTuple):
    """Little's test that values are missing completely at random, and the EM estimates that it rests on."""

    statistic: float
    df: int
    p: float
    mean: pd.Series
    covariance: pd.DataFrame
    loglike: float


class Missingness:
    def __init__(self, source: Incomplete) -> None:
        self._source, self.columns = source, source.frame.columns
        self.missing = np.column_stack([is_missing(series) for _, series in source.frame.items()])

    @property
    def is_monotone(self) -> bool:
        return is_monotone(list(self.missing.T))

    def table(self) -> pd.DataFrame:
        counts = self.missing.sum(axis=0)
        return pd.DataFrame({"missing": counts, "share": counts / len(self.missing)}, self.columns)

    def patterns(self) -> pd.DataFrame:
        """Each pattern, commonest first, True where a value is missing; the index counts its rows."""
        found = normal.Patterns.of(self.missing)
        patterns = pd.DataFrame(found.missing, pd.Index(np.diff(found.starts), name="rows"), self.columns)
        return patterns.sort_index(ascending=False, kind="stable")

    @cached_property
    def little(self) -> Little:
        return _little(ModelMatrix(self._source.columns))

    @property
    def verdict(self) -> str:
        """Little's test in words, or why there is none."""
        try:
            test = self.little
        except JlinkError as error:
            return f"{error}."
        figures = f"Little's test (χ² = {test.statistic:.1f}, df = {test.df}, p = {test.p:.2g})"
        if test.p < 0.05:
            return (
                f"{figures} says the values are not missing completely at random: complete cases may mislead."
            )
        return f"{figures} finds no sign that the missing values depend on observed values, which does not rule it out."

    @property
    def reading(self) -> str:
        if not self.missing.any():
            return "No value is missing."
        return (
            f"{self.missing.sum():,} of {self.missing.size:,} values are missing, in "
            f"{self.missing.any(axis=1).sum():,} of {len(self.missing):,} rows; "
            f"the pattern is {'monotone' if self.is_monotone else 'arbitrary'}."
        )

    def __repr__(self) -> str:
        table = self.table().to_string(formatters={"share": "{:.1%}".format})
        return "\n".join([self.reading, "", table, self.verdict])


def missingness(table: object) -> Missingness:
    """Describe a table's missing values without filling them."""
    return Missingness(Incomplete.of(as_table(table, "the table")))


def _little(design: ModelMatrix) -> Little:
    if not design.targets or len(design.columns) < 2:
        raise JlinkError("Little's test needs two columns that vary, one of them with missing values")
    if design.is_crowded:
        raise JlinkError("Little's test needs more observed rows for this many columns")
    features, patterns, rows, mean, covariance = _estimates(design, np.arange(1, len(design.owners)))
    sizes, df = np.diff(patterns.starts), int((~patterns.missing).sum()) - len(features)
    if df < 1:
        raise JlinkError(_UNDETERMINED)
    # With missing values at their conditional means, a row's full Mahalanobis distance is that of its observed part.
    precision, rows = np.linalg.inv(covariance), rows - mean
    gaps = np.add.reduceat(rows, patterns.starts[:-1]) / sizes[:, None]
    statistic = float(sizes @ ((gaps @ precision) * gaps).sum(axis=1))
    scale, names = design.scale[features], design.labels(features)
    covariance = covariance * scale * scale[:, None]
    constants = [np.linalg.slogdet(2 * np.pi * covariance[seen][:, seen])[1] for seen in ~patterns.missing]
    loglike = -(sizes @ constants + np.sum(rows.T @ rows * precision)) / 2
    means = pd.Series(mean * scale + design.centre[features], names)
    return Little(
        statistic, df, float(chdtrc(df, statistic)), means, pd.DataFrame(covariance, names, names), loglike
    )


def _estimates(
    design: ModelMatrix, features: np.ndarray
) -> tuple[np.ndarray, normal.Patterns, np.ndarray, np.ndarray, np.ndarray]:
    """The features that no others determine; their patterns and filled rows; the EM mean and covariance."""
    matrix = design.matrix[:, features]
    matrix = matrix[~np.isnan(matrix).all(axis=1)]
    patterns = normal.Patterns.of(np.isnan(matrix))
    rows = np.nan_to_num(np.ascontiguousarray(matrix[patterns.order]))
    tolerance, steps = (1e-11, 2000) if rows.size < 50_000 else (1e-5, 200)
    try:
        mean, covariance, converged = normal.fit(rows, patterns, 1e-10 * len(rows), tolerance, steps)
        kept = independent(covariance, 1)[0]
    except np.linalg.LinAlgError:
        raise JlinkError(_UNDETERMINED) from None
    if kept.any() and not kept.all():
        return _estimates(design, features[kept])
    if not converged:
        raise JlinkError(_UNDETERMINED)
    return features, patterns, rows, mean, covariance
