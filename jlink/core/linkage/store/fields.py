"""Columns that are read and cleaned part by part, each part in the light of a sample of them all."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from dask import delayed

from jlink.core.errors import JlinkError
from jlink.core.linkage.schema.cleaning import cleaned
from jlink.core.linkage.schema.columns import Column, Reader
from jlink.core.linkage.schema.distinct import Distinct, distinct
from jlink.core.linkage.schema.fields import Field
from jlink.core.linkage.schema.kinds import are_row_numbers, kind_of, whole_range
from jlink.core.linkage.schema.text import Texts
from jlink.core.linkage.store.cluster import Cluster
from jlink.core.linkage.store.inputs import SpreadInputs
from jlink.core.linkage.store.pieces import Layout, counted, values_of
from jlink.core.work import spans

CONTEXT = 10_000  # distinct texts of each table, which show every part how dates and numbers are written

Classes = Mapping[Any, Any] | None


def fields_of(
    inputs: SpreadInputs, columns: Sequence[Column], compare: Mapping[str, Any], recode: Mapping[str, Classes]
) -> list[tuple[Field, bool]]:
    """Each field, and whether it only numbers the rows."""
    for column in columns:
        _require_row_wise(column, inputs, compare.get(column.name))
    row_bytes = max(table.sizes.sum() / len(table) for table in inputs.parted)
    cluster = Cluster.of(inputs.parted[0].client, sum(inputs.sizes), row_bytes)
    parts = [
        (source, rows)
        for source, size in enumerate(inputs.sizes)
        for rows in spans(size, -(-size // -(-size // cluster.part)))
    ]
    starts = np.cumsum([0, *(rows.stop - rows.start for _, rows in parts)])
    layout = Layout(cluster, np.array([source for source, _ in parts]), starts)
    # In one graph, so that each part of a table is read once, and let go.
    frames = [(source, inputs.parted[source].part(rows)) for source, rows in parts]
    raw = cluster.started([
        delayed(partial(_distinct, column.readers[source]))(frame) for source, frame in frames for column in columns
    ])  # fmt: skip
    by_column = [raw[index :: len(columns)] for index in range(len(columns))]
    del raw
    return [
        _field(
            column.name, by_column.pop(0), layout, inputs, compare.get(column.name), recode.get(column.name)
        )
        for column in columns
    ]


def _require_row_wise(column: Column, inputs: SpreadInputs, comparison: object) -> None:
    if callable(comparison):
        raise JlinkError(
            f"{column.name!r} is compared by a function, which needs the tables in memory; "
            "name a built-in comparison, or leave `executor` out"
        )
    for source, (sample, whole) in enumerate(zip(inputs.samples, column.series, strict=True)):
        rest = slice(max(1, len(sample) // 2), None)
        if whole is not None and len(sample) > 1:
            alone, among = (
                distinct(one).spelt() for one in (column.of(source, sample.iloc[rest]), whole.iloc[rest])
            )
            if alone != among:
                raise JlinkError(
                    f"field {column.name!r} depends on other rows of {inputs.labels[source]} than its own, and a "
                    "worker sees only some; add it to the table as a column first"
                )


def _field(
    name: str, raw: list[Any], layout: Layout, inputs: SpreadInputs, kind: str | None, classes: Classes
) -> tuple[Field, bool]:
    cluster = layout.cluster
    by_table = [
        [raw[part] for part in np.flatnonzero(layout.sources == at)] for at in range(len(inputs.labels))
    ]
    tasks = [
        delayed(_merged)([delayed(Distinct.lowest)(part, CONTEXT) for part in table]) for table in by_table
    ]
    found = zip(cluster.results(tasks, f"Reading {name}"), inputs.sizes, strict=True)
    samples = [_recoded(Distinct(texts, np.broadcast_to(0, size)), classes) for texts, size in found]
    kind = kind or kind_of(samples)
    # Only these kinds are cleaned by what the rest of the column shows.
    contexts = [sample.texts[: CONTEXT * (kind in ("date", "number", "category"))] for sample in samples]
    clean = cluster.sent(
        "clean", partial(_cleaned, name, kind, list(map(pc.unique, contexts)), inputs.labels, classes)
    )
    parts = [clean(int(source), part) for source, part in zip(layout.sources, raw, strict=True)]
    numbering = kind in ("number", "code") and all(
        are_row_numbers(
            cluster.results([delayed(whole_range)(part) for part in table], f"Reading {name}"), size
        )
        for table, size in zip(by_table, inputs.sizes, strict=True)
    )
    return counted(name, kind, layout, parts), numbering


def _distinct(reader: Reader | None, frame: pd.DataFrame) -> Distinct:
    return Distinct.missing(len(frame)) if reader is None else distinct(reader(frame))


def _merged(samples: list[pa.Array]) -> pa.Array:
    return Distinct(pc.unique(pa.concat_arrays(samples)), np.zeros(0)).lowest(CONTEXT)


def _recoded(part: Distinct, classes: Classes) -> Distinct:
    return part if classes is None else part.recoded(classes)


def _cleaned(
    name: str,
    kind: str,
    contexts: list[pa.Array],
    labels: Sequence[str],
    classes: Classes,
    source: int,
    part: Distinct,
) -> Distinct:
    part, texts = _recoded(part, classes), list(contexts)
    if len(contexts[source]):
        texts[source] = pc.unique(pa.concat_arrays([contexts[source], part.texts]))
        places = pc.index_in(part.texts, texts[source]).to_numpy()
    else:
        texts[source], places = part.texts, np.arange(len(part.texts))
    own = cleaned(name, kind, texts, labels).arrow().take(sum(map(len, texts[:source])) + places)
    return values_of(kind, Texts.of(own), part.rows)
