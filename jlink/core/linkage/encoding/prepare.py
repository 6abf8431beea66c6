"""From the user's columns to records that can be compared."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from jlink.core.errors import JlinkError, require_choice
from jlink.core.linkage.encoding.columns import Column
from jlink.core.linkage.encoding.distinct import Distinct, distinct
from jlink.core.linkage.encoding.fields import Field, encode
from jlink.core.linkage.encoding.kinds import KINDS, kind_of
from jlink.core.linkage.encoding.records import Likeness, Records, arrange
from jlink.core.linkage.encoding.repeats import without_repeats
from jlink.core.tables.numbers import parse_numbers
from jlink.core.work import in_threads, require_memory

Comparison = str | Callable[[Any, Any], float]


def prepare(
    columns: Sequence[Column],
    sizes: Sequence[int],
    labels: Sequence[str],
    compare: Mapping[str, Comparison],
    recode: Mapping[str, Mapping[Any, Any]],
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
    what = f"linking {sum(sizes):,} records on {len(columns)} columns"
    require_memory(
        sum(sizes) * (130 + 20 * len(columns)), what, "choose columns with `on`, or link region by region"
    )

    def make_field(column: Column) -> tuple[Field, str]:
        parts = [
            Distinct(pa.array([], pa.large_string()), np.full(size, -1))
            if series is None
            else distinct(series)
            for series, size in zip(column.series, sizes, strict=True)
        ]
        if column.name in recode:
            parts = [part.recoded(recode[column.name]) for part in parts]
        kind = compare.get(column.name)
        field = encode(column.name, kind if isinstance(kind, str) else kind_of(parts), parts, labels)
        return field, "" if reused and field.present else _why_useless(field, parts, chosen)

    def weight(column: Column) -> int:
        return sum(series.array.nbytes for series in column.series if series is not None)

    made = in_threads(make_field, sorted(columns, key=weight, reverse=True), "Reading columns")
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


def _why_useless(field: Field, parts: Sequence[Distinct], chosen: bool) -> str:
    filled = [(codes >= 0).any() for codes in np.split(field.codes, field.splits)]
    if sum(filled) < min(2, len(parts)):
        return "is empty in a table" if any(filled) else "is empty"
    if len(field.values) == 1 and field.present > 8:
        return "is constant"
    if not chosen and field.kind in ("number", "code") and all(map(_numbers_the_rows, parts)):
        return "is a row number"
    return ""


def _numbers_the_rows(part: Distinct) -> bool:
    if len(part.texts) < len(part.rows):
        return not len(part.texts)
    numbers = parse_numbers(part.texts)
    return bool(
        np.isfinite(numbers).all()
        and not (numbers % 1).any()
        and np.ptp(numbers) == len(numbers) - 1
        and (len(numbers) > 9 or numbers.min() <= 1)
    )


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
