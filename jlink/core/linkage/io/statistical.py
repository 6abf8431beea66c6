"""A table as a Stata or SPSS file. What they would round or cannot hold is written as text."""

import errno
import re
from collections.abc import Iterable
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from anyascii import anyascii

from jlink.core.errors import JlinkError
from jlink.core.tables.arrow import flat

MAX_NAME, MAX_LABEL, MAX_COLUMNS = 32, 80, 32_767  # Stata's limits, which are the lower
MAX_SPSS_TEXT = 32_767  # bytes
RESERVED = (
    r"(?i)byte|double|float|if|in|int|long|str[\dL].*|using|with|all|and|by|eq|ge|gt|le|lt|ne|not|or|to"
)


def write_stata(table: pd.DataFrame, path: Path) -> None:
    _write("dta", table, path, version=14)


def write_spss(table: pd.DataFrame, path: Path) -> None:
    _write("sav", table, path, row_compress=True)


def variable_names(columns: Iterable[str]) -> list[str]:
    """Names that both programs accept. A long one loses its middle, so that `_left` and `_right` stay."""
    names: dict[str, str] = {}  # by lower case, which SPSS does not tell from upper
    for column in columns:
        name = stem = re.sub(r"\W+", "_", anyascii(column))
        if not name[:1].isalpha() or re.fullmatch(RESERVED, name):
            name = stem = f"v_{name}"
        number = 1
        while (
            name := name if len(name) <= MAX_NAME else name[: MAX_NAME - 10] + name[-10:]
        ).lower() in names:
            number += 1
            name = f"{stem}_{number}"
        names[name.lower()] = name
    return list(names.values())


def _write(ending: str, table: pd.DataFrame, path: Path, **options: object) -> None:
    import pyreadstat

    if table.shape[1] > MAX_COLUMNS:
        raise JlinkError(f"the table has over {MAX_COLUMNS:,} columns; export to .csv or .parquet")
    columns = [_storable(column) for _, column in table.items()]
    for name, column in zip(table.columns, columns, strict=True):
        is_text = column.type == pa.large_string()
        if ending == "sav" and is_text and (pc.max(pc.binary_length(column)).as_py() or 0) > MAX_SPSS_TEXT:
            raise JlinkError(
                f"column {name!r} has a text of over {MAX_SPSS_TEXT:,} bytes, more than SPSS holds; "
                "export to .csv or .parquet"
            )
    frame = pa.table(columns, variable_names(table.columns)).to_pandas()
    labels = [name[:MAX_LABEL] for name in table.columns]
    try:
        getattr(pyreadstat, f"write_{ending}")(frame, str(path), column_labels=labels, **options)
    except pyreadstat.ReadstatError as error:
        raise OSError(errno.EIO if "write" in str(error) else None, str(error)) from error


def _storable(column: pd.Series) -> pa.Array:
    array = flat(column)
    if pa.types.is_boolean(array.type):
        return array.cast(pa.int8())
    if pa.types.is_timestamp(array.type):
        coarse = array.cast(pa.timestamp("ms"), safe=False)
        array = coarse if coarse.cast(array.type).equals(array) else array.cast(pa.large_string())
    elif pa.types.is_integer(array.type) or pa.types.is_floating(array.type):
        # Both hold numbers as doubles, and Stata keeps the largest for its missing values.
        numbers, bound = (
            array.cast(pa.float64(), safe=False),
            2.0**53 if column.dtype.kind != "f" else 2.0**1023,
        )
        exact = pc.all(pc.less(pc.abs(numbers), bound), min_count=0).as_py()
        array = numbers if exact else array.cast(pa.large_string())
    return array.fill_null("") if array.type == pa.large_string() else array
