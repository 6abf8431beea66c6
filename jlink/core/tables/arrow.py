"""A user's columns in Arrow's types, with nothing rounded."""

from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc


def to_arrow(column: pd.Series) -> pa.Array:
    """Values of mixed types, or of a type that Arrow lacks, become text."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return to_arrow(column.cat.categories.to_series()).take(
            pa.array(column.cat.codes.to_numpy(), mask=column.isna().to_numpy())
        )
    if column.dtype != object or len(set(map(type, column.dropna()))) == 1:
        with suppress(pa.ArrowException, OverflowError, TypeError):
            return _whole(pa.array(column, from_pandas=True))
    return as_text(column)


def flat(column: pd.Series) -> pa.Array:
    """Text, numbers, booleans, dates and times only. Times that are all at midnight become dates."""
    array = to_arrow(column)
    kind = array.type
    if pa.types.is_timestamp(kind) and kind.tz is None:
        dates = array.cast(pa.date32(), safe=False)
        return dates if pc.all(pc.equal(dates.cast(kind), array), min_count=0).as_py() else array
    if pa.types.is_string(kind) or pa.types.is_large_string(kind) or pa.types.is_string_view(kind):
        return array.cast(pa.large_string())
    if pa.types.is_floating(kind):
        return array if kind == pa.float64() else array.cast(pa.string()).cast(pa.float64())
    simple = pa.types.is_integer(kind) or pa.types.is_boolean(kind) or pa.types.is_date32(kind)
    return array if simple else as_text(column)


def as_text(column: pd.Series) -> pa.Array:
    values = zip(column.astype(object), column.isna(), strict=True)
    return pa.array([None if missing else str(value) for value, missing in values], pa.large_string())


def canonical_text(column: pd.Series) -> pa.Array:
    """Stored digests rest on this. 1 and 1.0 agree, and a missing value is empty."""
    array = flat(column)
    if pa.types.is_timestamp(array.type):
        array = array.cast(pa.timestamp("us"), safe=False)
    elif pa.types.is_floating(array.type):
        with suppress(pa.ArrowInvalid):
            array = array.cast(pa.int64())
    return pc.fill_null(array.cast(pa.large_string()), "")


def utf8_of(texts: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """The offsets and the bytes of an array of large strings."""
    offsets = np.frombuffer(texts.buffers()[1], np.int64)[texts.offset :][: len(texts) + 1]
    return offsets, np.frombuffer(texts.buffers()[2] or b"", np.uint8)


def _whole(array: pa.Array | pa.ChunkedArray) -> pa.Array:
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
