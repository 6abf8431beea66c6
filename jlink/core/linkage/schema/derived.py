"""Columns that follow from others, and would count the same evidence twice."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd

from jlink.core.linkage.schema.sampled import SampledField

ROWS = 120  # in which a copy is looked for
BATTERY = 6  # items
PAIRS = 400  # with a value in common, in which a dependence is looked for


def by_fineness(fields: Sequence[SampledField]) -> list[SampledField]:
    """Of two that follow from each other, the first is kept."""
    return sorted(
        fields, key=lambda one: (-len(one.counts), -len(one.coded.texts.data), len(one.name), one.name)
    )


def copies(columns: Sequence[SampledField]) -> dict[SampledField, SampledField]:
    """Of one table: those that are another's first or last characters, or all of it, each with its original."""
    found: dict[SampledField, SampledField] = {}
    originals: list[SampledField] = []
    for column in by_fineness(columns):
        rows = np.flatnonzero(column.codes >= 0)[:ROWS]
        if len(rows) > 8 and len(column.counts) > 1:
            texts = column.raw_texts(rows)
            for other in originals:
                if _may_determine(other, column, rows) and _is_cut(texts, other.raw_texts(rows)):
                    found[column] = other
                    break
        originals += [column] * (column not in found)
    return found


def _may_determine(one: SampledField, other: SampledField, rows: np.ndarray) -> bool:
    """A quick test that spares most columns the reading of their texts."""
    pairs = set(zip(one.codes[rows].tolist(), other.codes[rows].tolist(), strict=True))
    return len(pairs) <= 1.03 * len({code for code, _ in pairs})


def _is_cut(parts: Sequence[str], wholes: Sequence[str]) -> bool:
    """At a fixed width. The words of a text are another matter, for they are better compared apart."""
    width, misses = max(map(len, parts)), 0
    for part, whole in zip(parts, wholes, strict=True):
        misses += _letters(part) not in (_letters(whole[:width]), _letters(whole[-width:]), _letters(whole))
        if misses > 0.03 * len(parts):
            return False
    return True


def _letters(text: str) -> str:
    return re.sub(r"\W", "", text.casefold())


def dependants(fields: Sequence[SampledField]) -> dict[SampledField, SampledField]:
    """Those that describe a group which another names, as an office's manager does, each with that other."""
    fields = by_fineness(fields)
    found: dict[SampledField, SampledField] = {}
    for place, field in enumerate(fields):
        if field in found or len(pairs := field.sharing(PAIRS)) < 12:
            continue
        first, second = np.array([other.codes[pairs.T] for other in fields]).transpose(1, 0, 2)
        both = (first >= 0) & (second >= 0)
        agree, chance = (both & (first == second)).sum(axis=1), np.array([other.chance for other in fields])
        # If the records that share a value are alike in all else, they are one entity, and not a group.
        if ((agree < both.sum(axis=1) / 2) & (chance < 0.05)).any():
            fixed = (first == second).all(axis=1) & (chance**agree < 1e-6)
            for other in (fields[at] for at in np.flatnonzero(fixed) if at > place):
                if other not in found and (field.codes[other.codes >= 0] >= 0).mean() > 0.5:
                    found[other] = field
    return found


def correlates(columns: Sequence[SampledField]) -> dict[SampledField, SampledField]:
    """The numbers and dates that a finer one largely explains, each with it. Their values are too rare to count."""
    measured = by_fineness([column for column in columns if column.kind in ("date", "number")])
    if len(measured) < 2:
        return {}
    start = measured[0].sample.starts[measured[0].table]
    numbers = pd.DataFrame(np.column_stack([column.numbers[start:][:1_000] for column in measured]))
    squares = np.tril(numbers.rank().corr(min_periods=50).fillna(0).to_numpy() ** 2, -1)
    return {
        column: measured[row.argmax()]
        for column, row in zip(measured, squares, strict=True)
        if row.max() > 0.5 and len(column.counts) > 30
    }


def batteries(columns: Sequence[SampledField]) -> list[SampledField]:
    """Of one table: many answers on one scale that go together. Two people who answer alike would pass for one."""
    by_scale = defaultdict(list)
    for column in columns:
        if 2 <= len(column.counts) <= 12:
            by_scale[frozenset(column.coded.hashes[column.counts > 0.02 * column.counts.sum()])].append(
                column
            )
    found = []
    for items in (items for items in by_scale.values() if len(items) >= BATTERY):
        start = items[0].sample.starts[items[0].table]
        answers = np.array([np.append(item.coded.hashes, 0)[item.codes[start:][:1_000]] for item in items])
        own, strangers = (
            ((answers[1:] == others[:-1]) & (others[:-1] != 0)).mean()
            for others in (answers, np.roll(answers, 1, axis=1))
        )
        found += items * bool(own > 1.1 * strangers)
    return found
