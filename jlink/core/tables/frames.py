"""Tables that are already in memory."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from jlink.core.errors import JlinkError
from jlink.core.tables.limits import require_width

# What pandas 3 calls "str". In pandas 2, that name turns a missing text into "None".
TEXT = pd.StringDtype("pyarrow", np.nan)
_TEXTS = {pa.string(): TEXT, pa.large_string(): TEXT}


def own_copy(frame: pd.DataFrame) -> pd.DataFrame:
    """One whose changes do not reach the original. With pandas 3's copy-on-write, it is free."""
    return frame.copy(deep=pd.__version__.startswith("2."))


def as_arrow_text(column: pd.Series) -> pd.Series:
    """A column of Python's own strings, which is how pandas 2 holds text, as TEXT. Any other stays as it is."""
    if column.dtype == object and pd.api.types.infer_dtype(column.iloc[:100]) in ("string", "empty"):
        with suppress(pa.ArrowException, OverflowError):  # further down are other values
            if (texts := pa.array(column, from_pandas=True)).type == pa.string():
                return pd.Series(pd.array(texts, TEXT), column.index, name=column.name)
    return column


def from_memory(source: object, name: str) -> pd.DataFrame:
    if isinstance(source, pd.Series):
        source = source.to_frame()
    if isinstance(source, pd.DataFrame):
        return checked(own_copy(source), name)
    if hasattr(source, "to_arrow") and not hasattr(source, "__arrow_c_stream__"):
        source = source.to_arrow()
    if not (hasattr(source, "__arrow_c_stream__") or hasattr(source, "__arrow_c_array__")):
        raise JlinkError(
            f"{name} is of type {type(source).__name__}, not a table; "
            "give a DataFrame, an Arrow table or the path of a file"
        )
    try:
        table = pa.table(source)
    except (pa.ArrowException, TypeError) as error:
        raise JlinkError(f"{name} is not a table ({error}); give a DataFrame or a path") from error
    return checked(from_arrow(table, name), name)


def from_arrow(table: pa.Table, name: str) -> pd.DataFrame:
    require_names(pd.Index(table.column_names), name)
    frame = table.to_pandas(date_as_object=False, types_mapper=_TEXTS.get)
    for label in frame.columns.intersection(table.column_names):
        column = table[label]
        if pa.types.is_decimal(column.type):
            exact = column.type.scale == 0 and (pc.max(pc.abs(column)).as_py() or 0) >= 2**53
            text = column.cast(pa.string())
            frame[label] = pd.array(text, TEXT) if exact else text.cast(pa.float64()).to_numpy()
        elif pa.types.is_integer(column.type) and column.null_count and frame[label].abs().max() >= 2**53:
            frame[label] = pd.array(column.cast(pa.string()), TEXT)  # floats would round long ids
        elif pa.types.is_boolean(column.type) and column.null_count:
            frame[label] = frame[label].astype("boolean")
    return frame


def checked(frame: pd.DataFrame, name: str) -> pd.DataFrame:
    require_names(frame.columns, name)
    if frame.empty:
        lacking = "rows" if len(frame.columns) else "columns"
        raise JlinkError(f"{name} is empty: it has no {lacking}; check how it was filtered or saved")
    return frame


def require_names(columns: pd.Index, name: str) -> None:
    require_width(len(columns), name)
    if columns.nlevels > 1:
        raise JlinkError(f"{name} has {columns.nlevels} levels of column names; give each column one name")
    if columns.has_duplicates:
        repeated = columns[columns.duplicated()].tolist()[0]
        raise JlinkError(f"{name} has more than one column named {repeated!r}; rename or remove the repeats")


def stacked(parts: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """One under another. Where types differ or gaps open, pandas alone would round long whole numbers."""
    parts = [nullable(part) for part in parts]
    types = pd.DataFrame([part.dtypes for part in parts])
    uneven = [name for name, kinds in types.items() if kinds.nunique() > 1]
    long = [name for name in uneven if any(_is_long(part[name]) for part in parts if name in part)]
    exact = [part.astype({name: object for name in long if name in part}) for part in parts]
    # An empty column has no say in the type, whichever pandas runs.
    typed = [
        part.drop(columns=[name for name in uneven if name in part and not part[name].count()])
        for part in exact
    ]
    return pd.concat(typed, ignore_index=True).reindex(columns=types.columns)


def _is_long(values: pd.Series) -> bool:
    return values.dtype.kind in "iu" and bool((values.abs() >= 2**53).any())


def nullable(table: pd.DataFrame) -> pd.DataFrame:
    """So that a gap does not turn whole numbers into floats, which would round long ones."""
    plain_types = {name: dtype.kind for name, dtype in table.dtypes.items() if isinstance(dtype, np.dtype)}
    kinds = {"i": "Int64", "u": "UInt64", "b": "boolean"}
    return table.astype({name: kinds[kind] for name, kind in plain_types.items() if kind in kinds})
