"""Several columns of a table as one value: a date, a place, or a list of alternatives."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from jlink.core.linkage.schema.spec import Source
from jlink.core.linkage.values.distinct import distinct
from jlink.core.tables.numbers import parse_numbers

DATE_RANGES = ((1000, 2200), (1, 12), (1, 31))


def joined(columns: Sequence[Any], table: pd.DataFrame) -> Source:
    """Year, month and day make a date, latitude and longitude a place, and any others a list."""
    if len(columns) == 1:
        return Source.of(columns[0])
    numbers = [numbers_of(table[column]) for column in columns]
    if len(columns) == 3 and all(within(one, *ends) for one, ends in zip(numbers, DATE_RANGES, strict=True)):
        return Source(tuple(columns), partial(_date, columns))
    if len(columns) == 2 and all(map(are_degrees, numbers)):
        return Source(tuple(columns), partial(_place, columns))
    return Source(tuple(columns), partial(_list, columns))


def numbers_of(series: pd.Series) -> np.ndarray:
    values = distinct(series)
    return np.append(parse_numbers(values.texts), np.nan)[values.rows]


def within(numbers: np.ndarray, low: float, high: float) -> bool:
    numbers = numbers[np.isfinite(numbers)]
    return bool(len(numbers) and ((numbers >= low) & (numbers <= high)).mean() > 0.9)


def are_degrees(numbers: np.ndarray) -> bool:
    return within(numbers, -180, 360) and bool((numbers % 1 > 0).any())


def _date(columns: Sequence[Any], table: pd.DataFrame) -> pd.Series:
    year, month, day = (
        pa.array(np.nan_to_num(numbers).clip(0, 9999).round().astype(np.int64), mask=np.isnan(numbers)).cast(
            pa.string()
        )
        for numbers in (numbers_of(table[column]) for column in columns)
    )
    month, day = (pc.utf8_lpad(part.fill_null("0"), 2, "0") for part in (month, day))
    return pc.binary_join_element_wise(year, month, day, "-").to_pandas()


def _place(columns: Sequence[Any], table: pd.DataFrame) -> pd.Series:
    degrees = (pa.array(numbers_of(table[column]), from_pandas=True).cast(pa.string()) for column in columns)
    return pc.binary_join_element_wise(*degrees, ", ").to_pandas()


def _list(columns: Sequence[Any], table: pd.DataFrame) -> pd.Series:
    texts = [distinct(table[column]).by_row().cast(pa.string()).fill_null("") for column in columns]
    whole = pc.replace_substring_regex(pc.binary_join_element_wise(*texts, "; "), "(; )+", "; ")
    return pc.utf8_trim(whole, "; ").to_pandas()
