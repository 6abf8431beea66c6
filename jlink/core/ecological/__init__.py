"""A correlation taken apart: among individuals, between groups and within them.

table: a table or the path of a file, with a row for each individual.
x, y: its two columns of numbers.
by: the column whose equal values form the groups. Rows that lack any of the three are left out.
"""

from typing import Any

import numpy as np
import pandas as pd

from jlink.core.ecological.result import Ecological
from jlink.core.errors import JlinkError, require_column
from jlink.core.tables import as_table
from jlink.core.tables.checks import as_numbers, require_one_spelling

__all__ = ["Ecological", "ecological"]


def ecological(table: Any, x: Any, y: Any, by: Any) -> Ecological:
    """The correlations and slopes of `y` on `x`: in total, between the groups of `by` and within them."""
    table = as_table(table, "the table")
    for column in (x, y, by):
        require_column(column, table.columns, "the table")
    if len({x, y, by}) < 3:
        raise JlinkError(f"x, y and by must be three different columns; got {x!r}, {y!r} and {by!r}")
    xs, ys = (as_numbers(table[column], f"column {column!r}") for column in (x, y))
    blanks = [label for label in table[by].unique() if isinstance(label, str) and not label.strip()]
    complete = ~np.isnan(xs + ys) & (table[by].notna() & ~table[by].isin(blanks)).to_numpy()
    rows = slice(None) if complete.all() else complete
    xs, ys = xs[rows], ys[rows]
    codes, labels = pd.factorize(table[by].iloc[rows], sort=True)
    require_one_spelling(labels, by)
    if len(labels) < 2:
        raise JlinkError(f"column {by!r} has fewer than two groups among the rows with both {x!r} and {y!r}")
    if len(labels) == len(codes):
        raise JlinkError(
            f"every row is its own group in column {by!r}; group by a column whose values repeat"
        )
    for column, values in ((x, xs), (y, ys)):
        if np.ptp(values) <= 1e-12 * abs(values[0]) + 1e-50:
            raise JlinkError(f"column {column!r} does not vary, so it has no correlation with anything")

    sizes = np.bincount(codes)
    (x_means, x_within), (y_means, y_within) = (_centred(values, codes, sizes) for values in (xs, ys))
    products = {"xx": x_within**2, "yy": y_within**2, "xy": x_within * y_within}
    sums = {name: np.bincount(codes, values) for name, values in products.items()}
    moments = pd.DataFrame({"n": sizes, "x": x_means, "y": y_means} | sums, pd.Index(labels, name=by))
    points = pd.DataFrame({"x": xs, "y": ys, "group": codes}, copy=False)
    return Ecological(x, y, by, moments, points, dropped=int((~complete).sum()))


def _centred(values: np.ndarray, codes: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Group means, and deviations from them that are exactly zero where a group does not vary."""
    member = np.empty(len(sizes))
    member[codes] = values
    shifted = values - member[codes]
    offsets = np.bincount(codes, shifted) / sizes
    return member + offsets, shifted - offsets[codes]
