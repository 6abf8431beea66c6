"""From the user's columns to records that can be compared."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, cast

import numpy as np
import pandas as pd
import pyarrow as pa

from jlink.core.errors import JlinkError, require_choice
from jlink.core.linkage.schema.columns import Column
from jlink.core.linkage.schema.distinct import Distinct, distinct
from jlink.core.linkage.schema.fields import Field, encode
from jlink.core.linkage.schema.inputs import Inputs
from jlink.core.linkage.schema.kinds import KINDS, are_row_numbers, kind_of, whole_range
from jlink.core.linkage.schema.records import Likeness, Records, arrange
from jlink.core.linkage.schema.repeats import without_repeats
from jlink.core.memory import require_memory
from jlink.core.work import in_threads

MAX_RECORDS = 2**31 - 1  # they are numbered in 32 bits

Comparison = str | Callable[[Any, Any], float]
Recode = Mapping[str, Mapping[Any, Any]]


def prepare(
    inputs: Inputs,
    columns: Sequence[Column],
    compare: Mapping[str, Comparison],
    recode: Recode,
    chosen: bool,
    seed: int,
    reused: bool = False,
) -> tuple[Records, dict[str, str]]:
    """The records, and the columns left out, each with the reason.

    Columns that were `chosen` may be row numbers. Those of a `reused` model need only hold a value.
    """
    for name in [*compare, *recode]:
        require_choice("field", name, [column.name for column in columns])
    for comparison in compare.values():
        if not callable(comparison):
            require_choice("comparison", comparison, KINDS)
    sizes, labels = inputs.sizes, inputs.labels
    what = f"linking {sum(sizes):,} records on {len(columns)} columns"
    if sum(sizes) > MAX_RECORDS:
        raise JlinkError(
            f"{sum(sizes):,} records were given, and the limit is {MAX_RECORDS:,}; link region by region"
        )
    if inputs.spread:
        from jlink.core.linkage.store.fields import fields_of

        require_memory(sum(sizes) * (50 + 6 * len(columns)), f"the result of {what}", "link region by region")
        found = fields_of(cast(Any, inputs), columns, compare, recode)
    else:
        remedy = "choose columns with `on`, or give folders of Parquet files and a Dask cluster as `executor`"
        require_memory(sum(sizes) * (130 + 20 * len(columns)), what, remedy)
        found = _fields_of(inputs, columns, compare, recode)
    made = [
        (field, "" if reused and field.present else _why_useless(field, numbering and not chosen))
        for field, numbering in found
    ]
    pa.default_memory_pool().release_unused()
    functions = [(column, compare.get(column.name)) for column in columns]
    custom = {column.name: _likeness(column, how, sizes) for column, how in functions if callable(how)}
    left_out = dict(sorted((field.name, why) for field, why in made if why))
    fields = [field for field, why in made if not why]
    if not fields:
        reasons = "; ".join(f"{name!r} {why}" for name, why in left_out.items())
        raise JlinkError(f"no column can tell the records apart ({reasons}); pair other columns with `on`")
    records = arrange(fields, sizes, custom, seed)
    changed, dropped = without_repeats(records, labels)
    if changed or dropped:
        fields = [changed.get(field.name, field) for field in fields if field.name not in dropped]
        records = arrange(fields, sizes, custom, seed)
    return records, left_out | dropped


def _fields_of(
    inputs: Inputs, columns: Sequence[Column], compare: Mapping[str, Comparison], recode: Recode
) -> list[tuple[Field, bool]]:
    """Each field, and whether it only numbers the rows."""

    def make_field(column: Column) -> tuple[Field, bool]:
        parts = [
            Distinct.missing(size) if series is None else distinct(series)
            for series, size in zip(column.series, inputs.sizes, strict=True)
        ]
        if column.name in recode:
            parts = [part.recoded(recode[column.name]) for part in parts]
        kind = compare.get(column.name)
        field = encode(column.name, kind if isinstance(kind, str) else kind_of(parts), parts, inputs.labels)
        numbering = (are_row_numbers([whole_range(part)], len(part.rows)) for part in parts)
        return field, field.kind in ("number", "code") and all(numbering)

    def weight(column: Column) -> int:
        return sum(series.array.nbytes for series in column.series if series is not None)

    return in_threads(make_field, sorted(columns, key=weight, reverse=True), "Reading columns")


def _why_useless(field: Field, numbering: bool) -> str:
    if np.count_nonzero(field.usage.filled) < min(2, len(field.usage.filled)):
        return "is empty in a table" if field.present else "is empty"
    if field.usage.distinct == 1 and field.present > 8:
        return "is constant"
    return "is a row number" if numbering else ""


def _likeness(column: Column, function: Callable[[Any, Any], float], sizes: Sequence[int]) -> Likeness:
    """The user's comparison, called once for each distinct pair of original values."""
    stacked = [
        pd.Series([None] * size) if s is None else s for s, size in zip(column.series, sizes, strict=True)
    ]
    codes, originals = pd.factorize(np.concatenate([series.to_numpy(object) for series in stacked]))

    def likeness(left: np.ndarray, right: np.ndarray) -> np.ndarray:
        first, second = codes[np.minimum(left, right)], codes[np.maximum(left, right)]
        places, pairs = pd.factorize(first * len(originals) + second)
        found = np.array([function(*originals[list(divmod(pair, len(originals)))]) for pair in pairs], float)
        if len(outside := found[(found < 0) | (found > 1)]):
            raise JlinkError(
                f"the comparison of {column.name!r} gave {outside[0]}; it must lie between 0 and 1"
            )
        return found[places]

    return likeness
