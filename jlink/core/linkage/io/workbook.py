"""A table as an xlsx file. What Excel would round or misread is written as text.

XlsxWriter makes the workbook. Its cells are spelt here a column at a time, which is several times as quick.
"""

import re
from collections.abc import Sequence
from datetime import date
from io import BytesIO
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from jlink.core.errors import JlinkError
from jlink.core.tables.arrow import flat, utf8_of
from jlink.core.work import progress, spans

MAX_ROWS, MAX_COLUMNS, MAX_CELL = 1_048_575, 16_384, 32_767
LONG = 1e15  # Excel keeps 15 digits
DAYS = date(1900, 3, 1), date(9999, 12, 31)  # before that, Excel's calendar is wrong or absent
INSTEAD = "export to .csv or .parquet"
SHEET = "xl/worksheets/sheet1.xml"
EPOCH = 25_569  # 1 January 1970, in Excel's days
ZIP64_FROM = 2**30  # bytes of a sheet; some programs refuse such archives, so small ones do without
# What XML cannot hold, and an underscore that would be read as beginning its code (ECMA-376, ST_Xstring).
CODED = "[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9a-fA-F]{4}_)"


def write_workbook(table: pd.DataFrame, path: Path) -> None:
    if len(table) > MAX_ROWS or table.shape[1] > MAX_COLUMNS:
        raise JlinkError(
            f"the table has {len(table):,} rows and {table.shape[1]:,} columns, and a sheet holds "
            f"{MAX_ROWS:,} and {MAX_COLUMNS:,}; {INSTEAD}"
        )
    header = pa.array(list(table.columns), pa.large_string())
    _require_short(header, "the header")
    columns = [_cells(column, name) for name, column in table.items()]
    most_bytes = sum(7 * column.nbytes + 100 * len(column) for column in [header, *columns])
    with _empty_workbook(*table.shape) as empty, ZipFile(path, "w", ZIP_DEFLATED, compresslevel=1) as book:
        for name in empty.namelist():
            if name != SHEET:
                book.writestr(name, empty.read(name))
        before, marked, after = re.split(b"</?sheetData>", empty.read(SHEET))
        bold, day, time = (style.decode() for style in re.findall(rb'<c r="[A-C]1"( s="\d+")', marked))
        styles = [{pa.date32(): day, pa.timestamp("ms"): time}.get(column.type, "") for column in columns]
        with book.open(SHEET, "w", force_zip64=most_bytes > ZIP64_FROM) as sheet:
            sheet.write(before + b"<sheetData>")
            sheet.write(_rows([header[at : at + 1] for at in range(len(header))], [bold] * len(header), 0))
            for rows in progress(spans(len(table), 1 + 200_000 // len(columns)), "Writing"):
                sheet.write(_rows([column[rows] for column in columns], styles, rows.start + 1))
            sheet.write(b"</sheetData>" + after)


def _empty_workbook(rows: int, columns: int) -> ZipFile:
    """Its sheet has the table's extent, and begins with a cell in each style: a header's, a day's and a time's."""
    from xlsxwriter import Workbook

    with Workbook(file := BytesIO(), {"in_memory": True}) as book:
        sheet = book.add_worksheet("jlink")
        sheet.freeze_panes(1, 0)
        sheet.set_column(0, columns - 1, 18)
        styles = {"bold": True}, {"num_format": "yyyy-mm-dd"}, {"num_format": "yyyy-mm-dd hh:mm:ss"}
        sheet.write_number(rows, columns - 1, 0)
        for place, style in enumerate(styles):
            sheet.write_blank(0, place, None, book.add_format(style))
    return ZipFile(file)


def _rows(columns: Sequence[pa.Array], styles: Sequence[str], first: int) -> memoryview:
    """The XML of the rows from `first` on. A missing value has no cell."""
    from xlsxwriter.utility import xl_col_to_name

    numbers, cells = pa.array(first + 1 + np.arange(len(columns[0]))).cast(pa.large_string()), []
    for place, (column, style) in enumerate(zip(columns, styles, strict=True)):
        if column.null_count < len(column):
            cell = _joined(f'<c r="{xl_col_to_name(place)}', numbers, f'"{style}', *_content(column), "</c>")
            cells.append(cell.fill_null(""))
    offsets, data = utf8_of(_joined('<row r="', numbers, '">', *cells, "</row>"))
    return data[offsets[0] : offsets[-1]].data


def _content(column: pa.Array) -> tuple[str, pa.Array, str]:
    if column.type in (pa.string(), pa.large_string()):
        return ' t="inlineStr"><is><t xml:space="preserve">', _escaped(column), "</t></is>"
    kind = ' t="b"' * (column.type == pa.bool_())
    if column.type == pa.date32():
        column = pc.add(column.cast(pa.int32()), EPOCH)
    elif column.type == pa.timestamp("ms"):
        column = pc.add(pc.divide(column.cast(pa.int64()), 86_400_000.0), EPOCH)
    elif kind:
        column = column.cast(pa.int8())
    return f"{kind}><v>", column.cast(pa.large_string()), "</v>"


def _escaped(texts: pa.Array) -> pa.Array:
    for sign, entity in ("&", "&amp;"), ("<", "&lt;"), (">", "&gt;"):
        texts = pc.replace_substring(texts, sign, entity)
    if pc.any(pc.match_substring_regex(texts, CODED.replace("(?=", "("))).as_py():  # Arrow cannot look ahead
        spelt = texts.to_pylist()
        texts = pa.array(
            [text and re.sub(CODED, lambda one: f"_x{ord(one[0]):04X}_", text) for text in spelt]
        )
    return texts.cast(pa.large_string())


def _joined(*parts: str | pa.Array) -> pa.Array:
    texts = [pa.scalar(part, pa.large_string()) if isinstance(part, str) else part for part in (*parts, "")]
    return pc.binary_join_element_wise(*texts)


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
