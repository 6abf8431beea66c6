"""How good each column is as a key for linking."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from jlink.core.linkage.comparators.kinds import kind_of
from jlink.core.linkage.schema.columns import On, named_fields
from jlink.core.linkage.schema.infer import Choices, infer
from jlink.core.linkage.schema.spec import FieldSpec
from jlink.core.linkage.store import arrange
from jlink.core.linkage.store.inputs import Inputs

__all__ = ["profile"]


def profile(
    a: object, b: object = None, *more: object, id: str | Sequence[str] | None = None, on: On = None
) -> pd.DataFrame:
    """A row for each column that `link` would consider, the most telling first.

    a, b, more: DataFrames or paths.
    id: the column that identifies rows, or one for each table.
    on: the columns to profile; by default they are chosen and paired as in `link`.

    >>> jlink.profile("census.csv", "survey.xlsx", id="person")
    """
    inputs = Inputs.of([a, *([] if b is None else [b]), *more], id)
    schema = infer(inputs.sample, Choices(on, titles=False))
    named = named_fields(inputs.without_ids(), inputs.labels, on)
    unused = [spec for spec in named if spec.name in schema.left_out]
    rows = [
        _row(spec, inputs, schema.left_out.get(spec.name), on is not None) for spec in schema.fields + unused
    ]
    rows.sort(key=lambda row: (row["notes"].startswith("left out"), -round(row["power"], 9), row["field"]))
    return pd.DataFrame(rows).set_index("field")


def _row(spec: FieldSpec, inputs: Inputs, why_left_out: str | None, chosen: bool) -> dict:
    parts = [spec.read(at, table) for at, table in enumerate(inputs.without_ids())]
    spec = replace(spec, kind=spec.kind or kind_of(parts))
    coded = spec.comparator.code(parts, spec.name, inputs.labels)
    frequencies = spec.comparator.vocabulary(coded, by_table := coded.counts()).frequencies
    numbering = not chosen and arrange.numbers_rows(spec.kind, parts)
    why_left_out = (
        arrange.why_useless(frequencies, arrange.Keep.USEFUL) or "is a row number" * numbering or why_left_out
    )
    counts = np.array(by_table)
    totals, several = counts.sum(axis=0), len(by_table) > 1
    elsewhere = (counts > 0).sum(axis=0) > 1 if several else totals > 1
    present = max(frequencies.present, 1)
    chance = frequencies.chance or 1.0
    shares = counts.sum(axis=1) / inputs.sizes
    notes = [f"left out: {why_left_out}"] if why_left_out else list(spec.notes)
    if several and not why_left_out and not elsewhere.any():
        notes.append("no value is in two tables")
    return {
        "field": spec.name,
        "kind": spec.kind,
        "complete": frequencies.present / sum(inputs.sizes),
        **{
            f"complete in {label}": share
            for label, share in zip(inputs.labels, shares, strict=True)
            if several
        },
        "distinct": frequencies.distinct,
        "commonest": totals.max(initial=0) / present,
        "shared": totals[elsewhere].sum() / present,
        "chance": chance,
        "power": np.log2(1 / chance),
        "notes": "; ".join(notes),
    }
