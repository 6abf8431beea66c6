"""A table as an xlsx file. What Excel would round or misread is written as text."""

from datetime import date, datetime
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from jlink.core.errors import JlinkError
from jlink.core.linkage.io.writing import scratch_folder
from jlink.core.tables.arrow import flat
from jlink.core.work import progress, spans

MAX_ROWS, MAX_COLUMNS, MAX_CELL = 1_048_575, 16_384, 32_767
LONG = 1e15  # Excel keeps 15 digits
DAYS = date(1900, 3, 1), date(9999, 12, 31)  # before that, Excel's calendar is wrong or absent
INSTEAD = "export to .csv or .parquet"


class _Exact(float):
    """XlsxWriter formats numbers with 16 digits, and some need 17."""

    def __format__(self, _: str) -> str:
        return float.__repr__(self)


def write_workbook(table: pd.DataFrame, path: Path) -> None:
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    if len(table) > MAX_ROWS or table.shape[1] > MAX_COLUMNS:
        raise JlinkError(
            f"the table has {len(table):,} rows and {table.shape[1]:,} columns, and a sheet holds "
            f"{MAX_ROWS:,} and {MAX_COLUMNS:,}; {INSTEAD}"
        )
    _require_short(pa.array(list(table.columns), pa.large_string()), "the header")
    columns = [_cells(column, name) for name, column in table.items()]
    book = Workbook(path, {"constant_memory": True, "tmpdir": str(scratch_folder(path)), "use_zip64": True})
    sheet, bold = book.add_worksheet("jlink"), book.add_format({"bold": True})
    day, time = (book.add_format({"num_format": form}) for form in ("yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss"))
    writers = {
        str: sheet.write_string,
        bool: sheet.write_boolean,
        int: sheet.write_number,
        float: lambda row, place, value: sheet.write_number(row, place, _Exact(value)),
        date: lambda *cell: sheet.write_datetime(*cell, day),
        datetime: lambda *cell: sheet.write_datetime(*cell, time),
    }
    sheet.freeze_panes(1, 0)
    sheet.set_column(0, len(columns) - 1, 18)
    for place, name in enumerate(table.columns):
        sheet.write_string(0, place, name, bold)
    for rows in progress(spans(len(table), 2_000), "Writing"):
        for row, values in enumerate(
            zip(*(part[rows].to_pylist() for part in columns), strict=True), rows.start
        ):
            for place, value in enumerate(values):
                if value is not None:
                    writers[type(value)](row + 1, place, value)
    try:
        book.close()
    except FileCreateError as error:
        raise error.args[0] from None


def _cells(column: pd.Series, name: str) -> pa.Array:
    array = flat(column)
    if array.null_count == len(array):
        return array
    if array.type == pa.large_string():
        _require_short(array, f"column {name!r}")
    elif pa.types.is_temporal(array.type):
        days = array.cast(pa.date32(), safe=False)
        if pc.any(pc.or_(pc.less(days, DAYS[0]), pc.greater(days, DAYS[1]))).as_py():
            return array.cast(pa.string())
        if pa.types.is_timestamp(array.type):
            coarse = array.cast(pa.timestamp("ms"), safe=False)
            return coarse if coarse.cast(array.type).equals(array) else array.cast(pa.string())
    elif not pa.types.is_boolean(array.type):
        small = pc.less(pc.abs(array.cast(pa.float64(), safe=False)), LONG)
        if not pc.all(small).as_py():
            return pa.array([None if value is None else repr(value) for value in array.to_pylist()])
    return array


def _require_short(texts: pa.Array, where: str) -> None:
    long = texts.filter(pc.greater(pc.binary_length(texts), MAX_CELL)).to_pylist()
    if any(len(text.encode("utf-16-le")) > 2 * MAX_CELL for text in long):
        raise JlinkError(
            f"{where} has a text of over {MAX_CELL:,} characters, more than a cell holds; {INSTEAD}"
        )
