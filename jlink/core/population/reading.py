"""Capture histories from a table."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from jlink.core.errors import JlinkError, require_column
from jlink.core.likelihood.hypergeometric import LARGEST_COUNT
from jlink.core.population.histories import MOST_LISTS, Covariates, Histories, parts_of
from jlink.core.population.loglinear import LogLinearFit
from jlink.core.population.models import Model
from jlink.core.stats.variables import read_variables
from jlink.core.tables.checks import as_numbers, require_one_spelling

MARKS = dict.fromkeys(["1", "1.0", "true", "t", "yes", "y", "x"], 1.0)
MARKS |= dict.fromkeys(["0", "0.0", "false", "f", "no", "n"], 0.0) | {"": np.nan}
SURPRISING = 3  # a list is expected to have so many people to itself, and has none
MOST_CELLS = 20_000_000  # histories times distinct values of the covariates


def column_named(table: pd.DataFrame, name: str) -> Any:
    """The column with this name in any letter case, or None."""
    return next((column for column in table.columns if str(column).strip().casefold() == name), None)


def as_names(names: Any) -> list[Any]:
    return [] if names is None else list(names) if pd.api.types.is_list_like(names) else [names]


def stratum_labels(table: pd.DataFrame) -> pd.Series:
    """Each row's values in these columns, as one label; missing if any is."""
    texts = []
    for column, values in table.items():
        codes, distinct = pd.factorize(values, sort=True)
        require_one_spelling(distinct, column)
        # One missing value turns a column of whole numbers into floats.
        words = [str(int(one) if isinstance(one, float) and one.is_integer() else one) for one in distinct]
        texts.append((codes, words))
    known = np.all([codes >= 0 for codes, _ in texts], axis=0)
    group, labels = np.zeros(known.sum(), np.int64), [""]
    for at, (codes, words) in enumerate(texts):
        group, pairs = pd.factorize(group * len(words) + codes[known], sort=True)
        labels = [labels[pair // len(words)] + ", " * (at > 0) + words[pair % len(words)] for pair in pairs]
    same, distinct = pd.factorize(np.array(labels, object))
    codes = np.full(len(table), -1)
    codes[known] = same[group]
    return pd.Series(pd.Categorical.from_codes(codes, distinct), table.index)


def require_strata(table: pd.DataFrame) -> pd.Series:
    for column in table.columns[table.isna().any()]:
        raise JlinkError(f"column {column!r} has missing values; give every row a stratum")
    return stratum_labels(table)


def read_histories(
    table: pd.DataFrame, lists: Sequence[Any] | None, count: Any, by: list[Any], covariates: list[Any]
) -> dict[str, Histories]:
    """The histories of each stratum; with no `by`, there is one."""
    count = column_named(table, "count") if count is None else count
    merged = None if lists is None else [parts_of(entry, table.columns) for entry in as_names(lists)]
    columns = None if merged is None else [name for parts in merged for name in parts]
    others = [*([] if count is None else [count]), *by, *covariates]
    for column in [*(columns or ()), *others]:
        require_column(column, table.columns, "the capture histories")
    table = table.dropna(how="all")
    marks = _list_columns(table, columns, count, others)
    codes = np.asarray(sum(values.astype(np.int64) << bit for bit, values in enumerate(marks.values())))
    weights = np.ones(len(table)) if count is None else _weights(table[count], codes)
    if unlisted := weights[codes == 0].sum():
        if lists is None:
            raise JlinkError(
                f"the capture histories have {unlisted:,.0f} on none of the lists, which is the number "
                "to be estimated; remove those rows"
            )
        weights = np.where(codes == 0, 0, weights)  # they are only on lists that were left out
    names, cells = tuple(map(str, marks)), 2 ** len(marks)
    if lists is None:
        _require_true_lists(Histories(names, np.bincount(codes, weights, cells)))
    strata = {"": np.arange(len(table))}
    if by:
        labels = require_strata(table[by])
        strata = labels.groupby(labels, observed=True).indices
    found = {}
    for label, rows in strata.items():
        rows = rows[weights[rows] > 0]
        known = (
            _covariates(table[covariates].iloc[rows], codes[rows], weights[rows], cells)
            if covariates
            else None
        )
        one = Histories(names, np.bincount(codes[rows], weights[rows], cells), known)
        found[str(label)] = one if merged is None else one.with_lists(merged)
    return found


def _require_true_lists(histories: Histories) -> None:
    """A trait such as sex is marked as a list is. But it finds nobody whom all the other lists have missed."""
    lists, sizes = histories.lists, histories.sizes
    for bit, name in enumerate(lists if len(lists) > 2 and sizes.all() else ()):
        if not histories.counts[1 << bit]:
            rest = LogLinearFit(histories.with_lists([other for other in lists if other != name]), Model())
            if rest.exists and (rest.estimate / histories.seen - 1) * sizes[bit] > SURPRISING:
                raise JlinkError(
                    f"nobody is on {name!r} alone, so it looks like a trait and not a list; name the lists with "
                    f"lists=, and use a trait in by= or covariates="
                )


def _covariates(table: pd.DataFrame, codes: np.ndarray, weights: np.ndarray, cells: int) -> Covariates:
    names = tuple(map(str, table.columns))
    variables = read_variables(table, names)
    for name, missing in variables.missing().items():
        if missing.any():
            raise JlinkError(
                f"covariate {name!r} has {missing.sum():,} missing values; impute or fill them first"
            )
    frame = pd.DataFrame(variables.columns)
    values = pd.get_dummies(frame, drop_first=True).to_numpy(float)
    if not np.isfinite(values).all():
        raise JlinkError(f"the covariates ({', '.join(names)}) hold an infinite value; correct it")
    values, group = np.unique(values[:, (values != values[:1]).any(axis=0)], axis=0, return_inverse=True)
    if len(values) * cells > MOST_CELLS:
        raise JlinkError(
            f"the covariates take {len(values):,} distinct values, and the limit for these lists is "
            f"{MOST_CELLS // cells:,}; round them"
        )
    counts = np.bincount(group.ravel() * cells + codes, weights, len(values) * cells).reshape(-1, cells)
    return Covariates(names, (values - values.mean(axis=0)) / values.std(axis=0), counts)


def _list_columns(
    table: pd.DataFrame, lists: Sequence[Any] | None, count: Any, others: list[Any]
) -> dict[Any, np.ndarray]:
    marks = {}
    for column in [name for name in table.columns if name not in others] if lists is None else lists:
        values = table[column]
        if lists is None and _identifies_rows(values, count):
            continue
        codes, distinct = pd.factorize(values)
        texts = [str(value).strip().casefold() for value in distinct[: 10 * len(MARKS)]]
        if len(texts) < len(distinct) or not set(texts) <= set(MARKS):
            wrong = next((text for text in texts if text not in MARKS), texts[-1])
            raise JlinkError(
                f"column {column!r} of the capture histories has {wrong!r}, but a list holds 1 or 0 (or yes "
                "or no); name the lists with lists=, a column of counts with count=, or strata with by="
            )
        marks[column] = np.array([*(MARKS[text] for text in texts), np.nan])[codes]
    if not 2 <= len(marks) <= MOST_LISTS:
        raise JlinkError(
            f"capture histories need from 2 to {MOST_LISTS} lists, a column each; got {len(marks)}"
        )
    if any((values == 0).any() for values in marks.values()):  # otherwise a blank is the mark for no
        for column, values in marks.items():
            if np.isnan(values).any():
                raise JlinkError(f"list {column!r} has blanks beside its marks; fill them with 1 or 0")
    return {column: values == 1 for column, values in marks.items()}


def _identifies_rows(values: pd.Series, count: Any) -> bool:
    """Distinct numbers might be counts under another name, so they must be called an id or run 1, 2, 3."""
    if len(values) < 3 or values.iloc[:100].duplicated().any() or not values.is_unique:
        return False
    if count is not None or values.dtype.kind not in "iuf":
        return True
    words = str(values.name).casefold().replace("_", " ").split()
    return "id" in words or bool((values.diff().iloc[1:] == 1).all())


def _weights(counts: pd.Series, codes: np.ndarray) -> np.ndarray:
    name = f"column {counts.name!r} of the capture histories"
    weights = as_numbers(counts, name)
    weights = np.where(np.isnan(weights) & (codes == 0), 0, weights)  # the unseen row, left blank
    if np.isnan(weights).any():
        raise JlinkError(f"{name} has a missing count; fill it in, with 0 if nobody has that history")
    if len(wrong := weights[~((weights >= 0) & (weights <= LARGEST_COUNT) & (weights % 1 == 0))]):
        raise JlinkError(f"{name} must hold whole numbers from 0 to {LARGEST_COUNT:,}, but has {wrong[0]:g}")
    return weights
