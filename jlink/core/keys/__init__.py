"""How good each column is as a key for linking."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa

from jlink.core.errors import JlinkError
from jlink.core.linkage.schema.columns import Column, On, choose_columns
from jlink.core.linkage.schema.distinct import Distinct, distinct
from jlink.core.linkage.schema.fields import Field, encode
from jlink.core.linkage.schema.inputs import Inputs
from jlink.core.linkage.schema.kinds import kind_of
from jlink.core.linkage.schema.prepare import prepare

__all__ = ["profile"]


def profile(
    a: object, b: object = None, *more: object, id: str | Sequence[str] | None = None, on: On = None
) -> pd.DataFrame:
    """A row for each column that `link` would consider, the most telling first. See docs/rules.md.

    >>> jlink.profile("census.csv", "survey.xlsx", id="person")
    """
    inputs = Inputs.of([a, *([] if b is None else [b]), *more], id)
    columns = choose_columns(inputs.without_ids(), inputs.labels, on)
    fields: dict[str, Field] = {}
    left_out = {column.name: "cannot tell the records apart" for column in columns}
    with suppress(JlinkError):  # no column is of use; any other fault is met again below
        records, left_out = prepare(inputs, columns, {}, {}, on is not None, 0)
        fields = {field.name: field for field in records.fields}
    rows = [
        _row(fields.get(column.name) or _encoded(column, inputs), inputs, left_out.get(column.name))
        for column in columns
    ]
    rows.sort(key=lambda row: (row["field"] in left_out, -round(row["power"], 9), row["field"]))
    return pd.DataFrame(rows).set_index("field")


def _encoded(column: Column, inputs: Inputs) -> Field:
    parts = [
        Distinct(pa.array([], pa.large_string()), np.full(size, -1)) if series is None else distinct(series)
        for series, size in zip(column.series, inputs.sizes, strict=True)
    ]
    return encode(column.name, kind_of(parts), parts, inputs.labels)


def _row(field: Field, inputs: Inputs, why_left_out: str | None) -> dict:
    by_table = np.split(field.codes, inputs.starts[1:-1])
    counts = np.array([np.bincount(codes + 1, minlength=len(field.values) + 1)[1:] for codes in by_table])
    totals, several = counts.sum(axis=0), len(by_table) > 1
    elsewhere = (counts > 0).sum(axis=0) > 1 if several else totals > 1
    present = max(field.present, 1)
    chance = field.chance or 1.0
    shares = counts.sum(axis=1) / inputs.sizes
    notes = [f"left out: {why_left_out}"] if why_left_out else list(field.notes)
    if several and not why_left_out and not elsewhere.any():
        notes.append("no value is in two tables")
    return {
        "field": field.name,
        "kind": field.kind,
        "complete": field.present / len(field.codes),
        **{
            f"complete in {label}": share
            for label, share in zip(inputs.labels, shares, strict=True)
            if several
        },
        "distinct": len(field.values),
        "commonest": totals.max(initial=0) / present,
        "shared": totals[elsewhere].sum() / present,
        "chance": chance,
        "power": np.log2(1 / chance),
        "notes": "; ".join(notes),
    }
