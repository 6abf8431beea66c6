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
from jlink.core.linkage.encoding.text import HASH
from jlink.core.tables.numbers import parse_numbers
from jlink.core.work import in_threads

Comparison = str | Callable[[Any, Any], float]


def prepare(
    columns: Sequence[Column],
    sizes: Sequence[int],
    labels: Sequence[str],
    compare: Mapping[str, Comparison],
    recode: Mapping[str, Mapping[Any, Any]],
    chosen: bool,
    seed: int,
) -> tuple[Records, dict[str, str]]:
    """The records, and the columns left out, each with the reason. Columns that were `chosen` are not doubted."""
    for name in [*compare, *recode]:
        require_choice("field", name, [column.name for column in columns])
    for comparison in compare.values():
        if not callable(comparison):
            require_choice("comparison", comparison, KINDS)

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
        return field, _why_useless(field, parts, chosen)

    heaviest_first = sorted(
        columns, key=lambda column: -sum(s.array.nbytes for s in column.series if s is not None)
    )
    made = sorted(in_threads(make_field, heaviest_first, "Reading columns"), key=lambda pair: pair[0].name.casefold())
    custom = {
        column.name: _likeness(column, function, sizes)
        for column in columns
        if callable(function := compare.get(column.name))
    }
    left_out, fields = {field.name: why for field, why in made if why}, [field for field, why in made if not why]
    if not fields:
        reasons = "; ".join(f"{name!r} {why}" for name, why in left_out.items())
        raise JlinkError(f"no column can tell the records apart ({reasons}); pair other columns with `on`")
    records = arrange(fields, sizes, custom, seed)
    if (lean := _without_repeats(records, labels, left_out)) is not None:
        records = arrange(lean, sizes, custom, seed)
    return records, left_out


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
        not (numbers % 1).any()
        and np.ptp(numbers) == len(numbers) - 1
        and (len(numbers) > 9 or numbers.min() <= 1)
    )


def _without_repeats(records: Records, labels: Sequence[str], left_out: dict[str, str]) -> list[Field] | None:
    """Drop copies, and take out of a text (a full name) the words that other fields hold (the surname)."""
    sample = records.codes[:: max(1, len(records) // 200)]
    fields = dict(enumerate(records.fields))
    words = {
        index: [set(field.text(code).split()) for code in sample[:, index]] for index, field in fields.items()
    }
    for index, field in sorted(fields.items(), key=lambda item: sum(map(len, words[item[0]]))):
        others = [other for other in fields if other != index]
        if field.name in records.custom:
            continue
        if copied := [
            other for other in others if words[other] == words[index] and _equal(field, fields[other])
        ]:
            left_out[field.name] = f"repeats {fields[copied[0]].name!r}"
            del fields[index]
        elif field.kind == "text" and (
            held := [other for other in others if _within(words[other], words[index])]
        ):
            names = " and ".join(repr(fields[other].name) for other in held)
            fields[index] = rest = _without_words(field, [fields[other] for other in held], labels)
            rest.notes.append(f"without the words of {names}")
            words[index] = [
                set(rest.text(code).split())
                for code in rest.codes[records.rows[:: max(1, len(records) // 200)]]
            ]
            if rest.present < 0.02 * field.present:
                left_out[field.name] = f"repeats {names}"
                del fields[index]
    changed = len(fields) < len(records.fields) or any(
        field is not records.fields[i] for i, field in fields.items()
    )
    return list(fields.values()) if changed else None


def _equal(field: Field, other: Field) -> bool:
    first, second = (np.append(one.values[:, HASH], 0)[one.codes] for one in (field, other))
    return len(first) > 8 and np.array_equal(first, second)


def _within(parts: list[set[str]], wholes: list[set[str]]) -> bool:
    inside = [part <= whole for part, whole in zip(parts, wholes, strict=True) if part and whole]
    return len(inside) >= 5 and sum(inside) > 0.8 * len(inside)


def _without_words(field: Field, others: list[Field], labels: Sequence[str]) -> Field:
    combinations, rows = np.unique(
        np.column_stack([one.codes for one in (field, *others)]), axis=0, return_inverse=True
    )
    texts = [[one.text(code).split() for code in range(len(one.values))] + [[]] for one in (field, *others)]
    rests = []
    for code, *codes in combinations.tolist():
        held = {word for text, other in zip(texts[1:], codes, strict=True) for word in text[other]}
        rests.append(" ".join(word for word in texts[0][code] if word not in held))
    by_table = np.split(rows, field.splits)
    parts = [Distinct(pa.array(rests, pa.large_string()), table).used() for table in by_table]
    return encode(field.name, "text", parts, labels)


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
