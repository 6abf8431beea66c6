"""Observed and imputed values of a column, counted on one scale."""

from collections.abc import Sequence
from datetime import date, timedelta

import numpy as np
import pandas as pd

from jlink.core.imputation.columns import Variable, is_missing, is_number, read_column
from jlink.core.tables.frames import TEXT


def distributions(
    column: Variable, original: pd.Series, filled: Sequence[pd.Series]
) -> tuple[pd.Series, pd.Series]:
    """The shares of observed and of imputed values in each bin or category."""
    observed = original.iloc[column.observed_rows]
    imputed = pd.concat([original.iloc[:0], *filled])
    imputed = imputed[~is_missing(imputed)]
    if column.is_quantity:
        name, numbers = _numbers(column, pd.concat([observed, imputed]))
        edges = _edges(numbers, len(observed))
        index = pd.IntervalIndex.from_breaks(edges, name=name)
        counts = [
            pd.Series(np.histogram(part, edges)[0], index) for part in np.split(numbers, [len(observed)])
        ]
    else:
        labels = original.iloc[column.level_rows].astype(TEXT).unique()
        counts = [
            part.astype(TEXT).value_counts().reindex(labels, fill_value=0) for part in (observed, imputed)
        ]
    return counts[0] / counts[0].sum(), counts[1] / max(counts[1].sum(), 1)


def _numbers(column: Variable, values: pd.Series) -> tuple[str, np.ndarray]:
    """A name for the scale, and the values on it."""
    if is_number(values):
        return str(column.name), values.to_numpy(float)
    if not isinstance(values.iloc[0], date | timedelta):
        parsed = read_column(values, chosen=True)
        assert isinstance(parsed, Variable)
        return str(column.name), parsed.values
    if isinstance(values.iloc[0], timedelta):
        return f"{column.name}, in days", (pd.to_timedelta(values) / pd.Timedelta(days=1)).to_numpy(float)
    times = pd.to_datetime(values, utc=True).dt
    return f"{column.name}, year", (times.year + (times.day_of_year - 1) / 366).to_numpy(float)


def _edges(numbers: np.ndarray, observed: int) -> np.ndarray:
    """Evenly spaced. For whole numbers, each bin spans as many of them as the next."""
    low, high = numbers.min(), numbers.max()
    bins = int(np.clip(np.sqrt(observed) * 1.5, 6, 40))
    width = max(high - low, 1e-9 * abs(high), 1e-300) / bins
    if (numbers == numbers.round()).all():
        low, width = low - 0.5, np.ceil(width)
    return low + width * np.arange((high - low) // width + 2)
