"""The linked tables in parts, for tables that stay on a cluster. No link or entity spans two parts."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from jlink.core.errors import JlinkError
from jlink.core.linkage.model.marginals import components
from jlink.core.linkage.results import merging
from jlink.core.linkage.results.state import LinkageState
from jlink.core.linkage.store.inputs import Inputs

Build = Callable[[Inputs], pd.DataFrame]  # from the rows of one part


def merged_lazily(linkage: LinkageState, how: str | None) -> Any:
    """As a Dask DataFrame."""
    how = merging.way_to_merge(linkage, how)
    if linkage.inputs.in_memory:
        raise JlinkError("`lazy` is for tables on a cluster, and these are in memory; leave it out")
    import dask
    import dask.dataframe as dd

    with dask.config.set({"dataframe.convert-string": False}):  # or lists would become text
        return dd.from_delayed(*in_parts(linkage, how), verify_meta=False)


def in_parts(linkage: LinkageState, how: str) -> tuple[list[Any], pd.DataFrame]:
    """Dask's task for each part of a table that can be exported, and an empty table with its columns."""
    inputs: Any = linkage.inputs
    if how in ("records", "unlinked"):
        wanted = np.flatnonzero(linkage.alone | (how == "records"))
        rows = _split(wanted, wanted, inputs.part_rows)
        builds = [partial(merging.all_records, entity=linkage.entity[some]) for some in rows]
        example: Build = partial(merging.all_records, entity=np.arange(inputs.example.starts[-1]))
    elif how == "entity":
        entity, weakest = linkage.entity, merging.weakest_links(linkage)
        rows = _split(np.arange(len(entity)), entity, inputs.part_rows)
        builds = [
            partial(merging.one_row_each, entity=own, weakest=weakest.loc[own.min() : own.max()])
            for own in map(entity.take, rows)
        ]
        example = partial(
            merging.one_row_each, entity=np.arange(inputs.example.starts[-1]), weakest=weakest[:0]
        )
    else:
        rows, builds = _side_by_side(linkage, how, inputs.part_rows)
        none = np.zeros(0, np.int64)
        example = partial(merging.side_by_side, left=none, right=none, probability=np.zeros(0), how=how)
    columns = example(inputs.example).iloc[:0]
    # A part's own values must not decide its types: it may happen to have no gap, or nothing else.
    return inputs.on_parts(rows, [partial(_typed, build, columns.dtypes) for build in builds]), columns


def _side_by_side(linkage: LinkageState, how: str, size: int) -> tuple[list[np.ndarray], list[Any]]:
    inputs, links = linkage.inputs, merging.links_to_merge(linkage, how)
    (left, right), probability = linkage.rows(links), linkage.fit.probability[links]
    kept = np.repeat([how in ("left", "outer"), how in ("right", "outer")], inputs.sizes)
    kept[left] = kept[right] = True
    groups = components(np.column_stack([left, right]).astype(np.int32), len(kept))
    rows = _split(np.flatnonzero(kept), groups[kept], size)
    part, place = np.zeros((2, len(kept)), np.int32)
    for number, some in enumerate(rows):
        part[some], place[some] = number, np.arange(len(some))
    order = np.argsort(part[left], kind="stable")
    return rows, [
        partial(
            merging.side_by_side,
            left=place[left[own]],
            right=place[right[own]],
            probability=probability[own],
            how=how,
        )
        for own in np.split(order, np.searchsorted(part[left[order]], np.arange(1, len(rows))))
    ]


def _split(rows: np.ndarray, groups: np.ndarray, size: int) -> list[np.ndarray]:
    """About so many rows in each part, in order, with the rows of a group together."""
    order = np.argsort(groups, kind="stable")
    groups = groups[order]
    bounds = np.unique(np.searchsorted(groups, groups[size::size]))
    return [np.sort(rows[own]) for own in np.split(order, bounds[bounds > 0])]


def _typed(build: Build, types: pd.Series, inputs: Inputs) -> pd.DataFrame:
    return build(inputs).astype(types.to_dict())
