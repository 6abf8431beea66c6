"""What a column holds, judged by its values."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from jlink.core.linkage.schema.distinct import Distinct
from jlink.core.linkage.schema.text import clean
from jlink.core.tables.dates import date_parts
from jlink.core.tables.numbers import parse_numbers

KINDS = ("name", "text", "code", "category", "date", "number")
MAX_CATEGORIES = 24
YEARS = (1400, 2100)


def holds_dates(sample: pa.Array) -> bool:
    return len(sample) > 0 and (date_parts(sample)[:, :2] > 0).all(axis=1).mean() > 0.7


def kind_of(parts: Sequence[Distinct]) -> str:
    samples = [sample for part in parts if len(sample := part.sample())]
    if not samples:
        return "category"
    if any(holds_dates(sample) for sample in samples):
        return "date"
    most = max(len(part.texts) for part in parts)
    repeated = sum(len(part.rows) for part in parts) >= 4 * most
    texts = [text for sample in samples for text in sample.to_pylist()]
    numbers = np.concatenate([parse_numbers(sample) for sample in samples])
    if np.isfinite(numbers).mean() > 0.85 and not (most <= 2 and repeated):
        return "code" if _are_codes(texts, numbers[np.isfinite(numbers)]) else "number"
    if most <= MAX_CATEGORIES and repeated:
        return "category"
    return _kind_of_strings(texts)


def _are_codes(texts: list[str], numbers: np.ndarray) -> bool:
    """Digits that label rather than measure: zero-padded, long, or all of one width, and not years."""
    if (numbers % 1).any() or (numbers < 0).any() or are_years(numbers):
        return False
    width = np.floor(np.log10(np.maximum(numbers, 1))) + 1
    usual = np.median(width)
    padded = any(re.match(r"0\d\d", text) for text in texts)
    return bool(padded or usual >= 8 or (usual >= 4 and (width == usual).mean() > 0.8))


def are_years(numbers: np.ndarray) -> bool:
    return bool(len(numbers) and ((numbers >= YEARS[0]) & (numbers <= YEARS[1])).mean() > 0.8)


def whole_range(part: Distinct) -> tuple[float, float]:
    """The least and the greatest value, if each row holds a different whole number; otherwise NaN."""
    if not len(part.texts):
        return np.inf, -np.inf
    numbers = parse_numbers(part.texts) if len(part.texts) == len(part.rows) else np.full(1, np.nan)
    return (
        (numbers.min(), numbers.max())
        if np.isfinite(numbers).all() and not (numbers % 1).any()
        else (np.nan,) * 2
    )


def are_row_numbers(ranges: Sequence[tuple[float, float]], rows: int) -> bool:
    """From the `whole_range` of each part of a table. An empty column does not speak against it."""
    low, high = np.min(ranges, axis=0)[0], np.max(ranges, axis=0)[1]
    return bool(low > high or (high - low == rows - 1 and (rows > 9 or low <= 1)))


def _kind_of_strings(texts: list[str]) -> str:
    if np.mean(["@" in text for text in texts]) > 0.5:
        return "text"
    cleaned = [text for text in clean(pa.array(texts)).arrow().to_pylist() if text] or [""]
    digits = np.array([sum(map(str.isdigit, text)) for text in cleaned])
    length = np.array([len(text.replace(" ", "")) for text in cleaned])
    worded = np.array([bool(re.search("[a-z]{4}", text)) and " " in text for text in cleaned])
    if ((digits > 0) & (~worded | (digits > 0.7 * length))).mean() > 0.6:
        return "code"
    return "text" if np.mean([" " in text for text in cleaned]) > 0.4 else "name"
