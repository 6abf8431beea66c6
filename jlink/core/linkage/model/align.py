"""Learn from likely matches how two tables code the same thing: age ten years on, or M and F for 1 and 2."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa

from jlink.core.linkage.comparators.compare import Compared
from jlink.core.linkage.model.model import Model
from jlink.core.linkage.schema.distinct import Distinct
from jlink.core.linkage.schema.fields import Field
from jlink.core.linkage.schema.records import Records

LEAST_PAIRS = 8

Respell = Callable[[str], str]


def align(records: Records, pairs: Compared, model: Model, labels: Sequence[str]) -> Records:
    """With each table recoded to agree with the first; the same object if nothing needs it."""
    for index, field in enumerate(records.fields):
        if field.name in records.custom or not (field.whole or field.kind == "category"):
            continue
        others = [other for other in range(len(records.fields)) if other != index]
        ratios = model.ratios(pairs, others)
        for table in range(1, len(records.sizes)):
            likely = (
                (records.table[pairs.left] == 0)
                & (records.table[pairs.right] == table)
                & (ratios > records.sizes[table])
            )
            some = records.among(np.append(pairs.left[likely], pairs.right[likely]))
            first, second = (some.codes_of(side[likely])[:, index] for side in (pairs.left, pairs.right))
            first, second = first[(first >= 0) & (second >= 0)], second[(first >= 0) & (second >= 0)]
            source = records.sources[table]
            if len(first) >= LEAST_PAIRS and (
                found := (_shift if field.whole else _relabel)(some.fields[index], first, second)
            ):
                notes = [*field.notes, f"{found[1]} in {labels[source]}"]
                field = field.rewritten(partial(_respelt, source, found[0]), [], labels)
                field.notes = notes
                records = records.with_field(index, field)
    return records


def _shift(field: Field, first: np.ndarray, second: np.ndarray) -> tuple[Respell, str] | None:
    gaps = pd.Series(field.numbers[second] - field.numbers[first])
    counts = gaps.value_counts().sort_index()
    shift = counts.idxmax()
    by_chance = (np.roll(field.numbers[second], len(second) // 2) - field.numbers[first] == shift).sum()
    if counts[shift] < max(LEAST_PAIRS, 0.15 * len(gaps), 2 * counts.get(0, 0), 3 * by_chance):
        return None
    return lambda text: f"{float(text) - shift:.0f}", f"shifted by {-shift:+.0f}"


def _relabel(field: Field, first: np.ndarray, second: np.ndarray) -> tuple[Respell, str] | None:
    cells = pd.DataFrame({"first": first, "second": second}).value_counts().reset_index()
    of_second = cells["count"] / cells.groupby("second")["count"].transform("sum")
    of_first = cells["count"] / cells.groupby("first")["count"].transform("sum")
    foreign = ~cells["second"].isin(first)
    sure = (
        (cells["count"] >= 4)
        & (of_second > 0.75)
        & (foreign | (of_first > 0.75))
        & (cells["first"] != cells["second"])
    )
    if not sure.any():
        return None
    texts = {field.text(old): field.text(new) for new, old in cells.loc[sure, ["first", "second"]].to_numpy()}
    return lambda text: texts.get(text, text), f"{len(texts)} labels recoded"


def _respelt(source: int, respell: Respell, field: Field) -> list[Distinct]:
    old = [field.text(code) for code in range(len(field.values))]
    return [
        Distinct(
            pa.array(list(map(respell, old)) if table == source else old, pa.large_string()), rows
        ).used()
        for table, rows in enumerate(np.split(field.codes, field.splits))
    ]
