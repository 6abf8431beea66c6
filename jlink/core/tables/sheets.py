"""Excel and OpenDocument workbooks."""

import re
import zipfile
import zlib
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from jlink.core.errors import JlinkError, suggest
from jlink.core.tables import limits
from jlink.core.tables.columns import Cells, trimmed
from jlink.core.tables.day_counts import EXCEL, EXCEL_1904
from jlink.core.tables.layout import TOP, Grid, find_header


def read_sheet(file: Path, sheet: str | int | None, header: int | bool | None, skip: Collection[int]) -> Grid:
    try:
        if zipfile.is_zipfile(file):
            _check_size(file)
        with file.open("rb") as stream, CalamineWorkbook.from_filelike(stream) as book:
            chosen = _only_table(book, file.name) if sheet is None else _named(book, sheet, file.name)
            name = f"{file.name} (sheet {chosen.name!r})" if len(book.sheet_names) > 1 else file.name
            rows = [
                row for row in enumerate(chosen.to_python(skip_empty_area=False), 1) if row[0] not in skip
            ]
        origin = _origin(file)
    except (CalamineError, zipfile.BadZipFile, zlib.error) as error:
        raise limits.damaged(file, error) from error
    line, names = find_header([(n, [_text(cell) for cell in row]) for n, row in rows[:TOP]], header, name)
    body = [row for n, row in rows if n > line]
    columns = [_column([row[n] for row in body]) for n in range(len(names))]
    return Grid(name, names, columns, np.array([n for n, _ in rows if n > line]), line, "row", origin=origin)


def _origin(file: Path) -> str | None:
    """Day 0 of the workbook's calendar: calamine applies it only to cells that are formatted as dates."""
    if file.suffix.lower() == ".xls":
        # The record Date1904: type 0x22, two bytes long.
        found = re.search(rb"\x22\x00\x02\x00([\x00\x01])\x00", file.read_bytes())
        return EXCEL_1904 if found and found[1] == b"\x01" else EXCEL
    if not zipfile.is_zipfile(file):
        return None
    with zipfile.ZipFile(file) as archive:
        if "xl/workbook.xml" in archive.namelist():
            found = re.search(rb"""date1904=["'](1|true)""", archive.read("xl/workbook.xml"))
            return EXCEL_1904 if found else EXCEL
        if "xl/workbook.bin" in archive.namelist():
            # The record BrtWbProp: type 153, a length, and flags of which the first is f1904.
            found = re.search(rb"(?s)\x99\x01[\x0c-\x7f](.)", archive.read("xl/workbook.bin"))
            return EXCEL_1904 if found and found[1][0] & 1 else EXCEL
        if "content.xml" in archive.namelist():
            found = re.search(rb'null-date [^>]*date-value="([\d-]{10})', archive.read("content.xml"))
            return found[1].decode() if found else EXCEL
    return None


def _named(book: CalamineWorkbook, sheet: str | int, name: str) -> Any:
    titles = book.sheet_names
    if isinstance(sheet, int) and 0 <= sheet < len(titles):
        sheet = titles[sheet]
    for title in titles:
        if title.strip().casefold() == str(sheet).strip().casefold():
            return book.get_sheet_by_name(title, load_merged_cells=False)
    raise JlinkError(f"no sheet {sheet!r} in {name}; {suggest(sheet, titles)}")


def _only_table(book: CalamineWorkbook, name: str) -> Any:
    """The one sheet that holds a table, passing over hidden and empty ones and single columns of notes."""
    sheets = [
        book.get_sheet_by_name(about.name, load_merged_cells=False)
        for about in book.sheets_metadata
        if about.visible == SheetVisibleEnum.Visible and about.typ == SheetTypeEnum.WorkSheet
    ]
    filled = [sheet for sheet in sheets if sheet.height > 1]
    tables = [sheet for sheet in filled if sheet.width > 1 or sheet.height > 20] or filled
    if len(tables) > 1:
        titles = ", ".join(f"{sheet.name!r} ({sheet.height:,} rows)" for sheet in tables)
        raise JlinkError(
            f"{name} has tables on several sheets: {titles}; "
            f"choose one, as in jlink.read(path, sheet={max(tables, key=lambda sheet: sheet.height).name!r})"
        )
    return tables[0] if tables else _named(book, 0, name)


def _text(cell: object) -> str:
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)


def _column(cells: list[Any]) -> Cells:
    kinds = set(map(type, cells))
    texts = trimmed(pa.array(cells if kinds == {str} else list(map(_text, cells)), pa.large_string()))
    if not kinds & {float, int}:
        return Cells(texts)
    return Cells(texts, np.array([cell if type(cell) in (float, int) else np.nan for cell in cells], float))


def _check_size(file: Path) -> None:
    """A stray value in a far corner makes the reader allocate the whole rectangle, and the kernel die."""
    with zipfile.ZipFile(file) as archive:
        if sum(member.file_size for member in archive.infolist()) > limits.MAX_BYTES:
            raise limits.too_large(file.name)
        for member in archive.namelist():
            if not re.fullmatch(r"xl/worksheets/[^/]+\.xml", member):
                continue
            with archive.open(member) as stream:
                declared = re.search(rb'<dimension ref="[^"]*?([A-Z]+)(\d+)"', stream.read(2000))
            if not declared or _area([declared.groups()]) > limits.MAX_SHEET_CELLS:
                # The declared range counts cells that are only formatted; the reader does not.
                used = re.findall(rb'<c r="([A-Z]+)(\d+)"[^>/]*>(?!</c>)', archive.read(member))
                if used and _area(used) > limits.MAX_SHEET_CELLS:
                    raise JlinkError(
                        f"a sheet of {file.name} spans {_area(used):,} cells and the limit is "
                        f"{limits.MAX_SHEET_CELLS:,}; clear stray cells far from the table, or save it as CSV"
                    )


def _area(cells: list[tuple[bytes, ...]]) -> int:
    letters = max((column for column, _ in cells), key=lambda column: (len(column), column))
    width = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))
    return width * max(int(row) for _, row in cells)
