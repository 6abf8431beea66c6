"""Linked tables, with the original values."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from jlink.core.errors import require_choice
from jlink.core.linkage.results.cutoffs import LINK
from jlink.core.linkage.results.state import LinkageState
from jlink.core.linkage.schema.columns import plain
from jlink.core.linkage.store.inputs import Inputs
from jlink.core.tables.frames import TEXT, nullable, stacked


def free_name(name: str, taken: Iterable[object]) -> str:
    """A name for a column of ours that no column of the user's has."""
    taken = set(taken)
    while name in taken:
        name += "_"
    return name


def merged(linkage: LinkageState, how: str | None = None) -> pd.DataFrame:
    """As `Linkage.merged` describes it."""
    how = way_to_merge(linkage, how)
    if how == "entity":
        return one_row_each(linkage.inputs, linkage.entity, weakest_links(linkage))
    links = links_to_merge(linkage, how)
    return side_by_side(linkage.inputs, *linkage.rows(links), linkage.fit.probability[links], how)


def way_to_merge(linkage: LinkageState, how: str | None) -> str:
    two = len(linkage.inputs.tables) == 2
    how = how or ("inner" if two else "entity")
    require_choice(
        "way to merge" if two else "way to merge other than two tables",
        how,
        ["entity", *two * ["inner", "left", "right", "outer"]],
    )
    return how


def links_to_merge(linkage: LinkageState, how: str) -> np.ndarray:
    return np.flatnonzero((linkage.decisions == LINK) & (linkage.across | (how == "entity")))


def weakest_links(linkage: LinkageState) -> pd.Series:
    """By entity, the least probability of a link in it."""
    links = links_to_merge(linkage, "entity")
    return pd.Series(linkage.fit.probability[links]).groupby(linkage.entity[linkage.rows(links)[0]]).min()


def side_by_side(
    inputs: Inputs, left: np.ndarray, right: np.ndarray, probability: np.ndarray, how: str
) -> pd.DataFrame:
    """A row for each link between two tables, and for the unlinked records that `how` keeps."""
    sides = [left, right - inputs.starts[1]]
    for side in {"inner": (), "left": (0,), "right": (1,), "outer": (0, 1)}[how]:
        alone = np.setdiff1d(np.arange(inputs.sizes[side]), sides[side])
        sides[side], sides[1 - side] = (
            np.append(sides[side], alone),
            np.append(sides[1 - side], np.full(len(alone), -1)),
        )
    main = sides[how == "right"]
    order = np.argsort(np.where(main < 0, inputs.starts[-1], main), kind="stable")
    tables = [_with_id(inputs, source) for source in (0, 1)]
    shared = set(tables[0].columns) & set(tables[1].columns)
    taken = {*tables[0].columns, *tables[1].columns}
    columns: dict[object, object] = {}
    for table, rows, suffix in zip(tables, sides, ("_left", "_right"), strict=True):
        for name, column in _take(table, rows[order]).items():
            columns[free_name(f"{name}{suffix}", [*taken, *columns]) if name in shared else name] = column
    columns[free_name("probability", columns)] = np.append(
        probability, np.full(len(order) - len(left), np.nan)
    )[order]
    if how != "inner":
        columns[free_name("linked", columns)] = order < len(left)
    return pd.DataFrame(columns)


def one_row_each(inputs: Inputs, entity: np.ndarray, weakest: pd.Series) -> pd.DataFrame:
    """Each entity's commonest value in every column; among equals, that of the earliest table and row."""
    entity, numbers = pd.factorize(entity, sort=True)
    spelling: dict[str, object] = {}
    tables = []
    for table in inputs.without_ids():
        names = [spelling.setdefault(plain(name), name) for name in table.columns]
        tables.append(table.set_axis(names, axis=1) if len(set(names)) == len(names) else table)
    columns = {name: _commonest(column, entity) for name, column in stacked(tables).items()}
    ours = {"records": np.bincount(entity), "probability": weakest.reindex(numbers).to_numpy()}
    columns |= {free_name(name, columns): column for name, column in ours.items()}
    return pd.DataFrame(columns).set_axis(pd.Index(numbers, name=free_name("entity", columns)))


def all_records(inputs: Inputs, entity: np.ndarray, wanted: np.ndarray | None = None) -> pd.DataFrame:
    """The `wanted` rows of all the tables, one table under another, each row with its id and its entity."""
    names = [name for table in inputs.tables for name in table.columns]
    parts = []
    for source in range(len(inputs.tables)):
        rows, table = slice(*inputs.starts[source : source + 2]), _with_id(inputs, source)
        table.insert(0, free_name("entity", names), entity[rows])
        table.insert(0, free_name("source", names), inputs.labels[source])
        parts.append(table if wanted is None else table[wanted[rows]])
    return stacked(parts)


def _commonest(column: pd.Series, entity: np.ndarray) -> pd.Series:
    codes = pd.factorize(column.astype(TEXT) if column.dtype == object else column)[0]
    rows = np.flatnonzero(codes >= 0)
    _, first, count = np.unique(
        entity[rows] * len(column) + codes[rows], return_index=True, return_counts=True
    )
    rows = rows[first][np.lexsort((-first, count))]
    chosen = np.full(entity.max() + 1, -1)
    chosen[entity[rows]] = rows  # the last assignment stands
    return column.reindex(chosen).reset_index(drop=True)


def _with_id(inputs: Inputs, source: int) -> pd.DataFrame:
    table = inputs.tables[source].reset_index(drop=True)
    if inputs.id_columns[source] is None:
        table.insert(
            0,
            free_name("row", [name for table in inputs.tables for name in table.columns]),
            inputs.ids[source],
        )
    return table


def _take(table: pd.DataFrame, rows: np.ndarray) -> pd.DataFrame:
    """Row -1 is an empty one."""
    return (nullable(table).reindex(rows) if (rows < 0).any() else table.take(rows)).reset_index(drop=True)
