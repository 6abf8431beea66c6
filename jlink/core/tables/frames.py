"""Tables that are already in memory."""

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from jlink.core.errors import JlinkError
from jlink.core.tables.limits import require_width


def from_memory(source: object, name: str) -> pd.DataFrame:
    if isinstance(source, pd.Series):
        source = source.to_frame()
    if isinstance(source, pd.DataFrame):
        # With copy-on-write, a shallow copy is free and shields the user's frame from any change.
        return checked(source.copy(deep=False), name)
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
    frame = table.to_pandas(date_as_object=False)
    for label in frame.columns.intersection(table.column_names):
        column = table[label]
        if pa.types.is_decimal(column.type):
            exact = column.type.scale == 0 and (pc.max(pc.abs(column)).as_py() or 0) >= 2**53
            text = column.cast(pa.string())
            frame[label] = (text if exact else text.cast(pa.float64())).to_pandas().array
        elif pa.types.is_integer(column.type) and column.null_count and frame[label].abs().max() >= 2**53:
            frame[label] = column.cast(pa.string()).to_pandas().array  # floats would round long ids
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
