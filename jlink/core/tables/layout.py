"""Find the table among the cells of a text file or sheet, and refuse rows that are not records."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from jlink.core.errors import JlinkError, require_column
from jlink.core.tables import missing
from jlink.core.tables.columns import Cells, ReadOptions, trimmed, typed_columns
from jlink.core.tables.dates import date_parts
from jlink.core.tables.day_counts import restore_dates
from jlink.core.tables.frames import require_names
from jlink.core.tables.limits import MAX_CELL, require_width
from jlink.core.tables.numbers import matches, parse_numbers
from jlink.core.tables.records import DITTOS, TOTAL, lacks_header, row_of_totals

TOP = 100  # rows searched for the header
_TYPED = 10_000  # rows searched for ditto marks, which only people type
Rows = list[tuple[int, list[str]]]  # line numbers with their cells

_NOTE = r"(?i)^(#|\*|(source|notes?|fonte|nota|källa|anm|quelle)\b.{0,2}:|\(\d+ rows)"


@dataclass
class Grid:
    """The cells below a header."""

    name: str
    header: list[str]
    columns: list[Cells]
    lines: np.ndarray
    header_line: int = 0  # 0 where the file has no header
    unit: str = "line"
    separator: str = ""
    origin: str | None = None  # day 0 of a workbook

    def refuse(self, row: int, problem: str) -> JlinkError:
        line = self.lines[row]
        return JlinkError(
            f"{self.unit} {line} of {self.name} {problem}; delete it, or use jlink.read(path, skip=[{line}])"
        )


def find_header(rows: Rows, header: int | bool | None, name: str) -> tuple[int, list[str]]:
    """The header's line and cells: the first row that is more than a title. Line 0 if there is none."""
    rows = [(line, cells) for line, cells in rows if any(cell.strip() for cell in cells)]
    if not rows:
        raise JlinkError(f"{name} is empty: it has no rows; check how it was saved")
    require_width(max(len(cells) for _, cells in rows), name)
    if header is False:
        return 0, [""] * len(rows[0][1])
    if header is not None:
        if header not in dict(rows):
            raise JlinkError(f"{name} has no header at {header}; count from 1, within the first {TOP} rows")
        return header, dict(rows)[header]
    filled = [sum(bool(cell.strip()) for cell in cells) for _, cells in rows]
    # The width of the records; a row with stray cells does not set it.
    width = sorted(filled)[len(filled) * 3 // 4] if len(filled) > 8 else max(filled)
    gaps = np.diff([line for line, _ in rows]) > 1
    for n, (line, cells) in enumerate(rows[:-1]):
        apart = gaps[n] and not gaps[n + 1 : n + 2].all()
        row_labels = len(cells) == 2 and not cells[0].strip() and not apart
        title = filled[n] <= width / 2 and not row_labels
        comment = cells[0].startswith("# ") and filled[n] != filled[-1]
        heading = (
            filled[n] < width - (not cells[0]) and gaps[n : n + 5].any() and not gaps[n + 5 : n + 10].any()
        )
        if not (title or comment or heading or (apart and width == 1)):
            return line, cells
    return rows[-1]


def table(grid: Grid, options: ReadOptions, header_known: bool) -> pd.DataFrame:
    labels = _drop_empty(grid)
    require_names(pd.Index(labels), grid.name)
    if not len(grid.lines):
        raise JlinkError(f"{grid.name} is empty: it has no rows below the header; check how it was saved")
    for label in options.text:
        require_column(label, labels, grid.name)
    _check_lengths(grid, labels)
    if not header_known:
        _check_head(grid)
    _check_repeats(grid)
    _check_foot(grid)
    _check_dittos(grid, labels, options)
    columns = typed_columns(dict(zip(labels, grid.columns, strict=True)), options, grid.name, grid.separator)
    frame = pd.DataFrame(columns, copy=False)
    if not header_known:
        _check_records(grid, frame)
    restore_dates(frame, grid.name, options.origin, grid.origin)
    first = frame[labels[0]]
    if grid.header_line and not grid.header[0] and first.dtype == np.int64 and first.is_unique:
        return frame.set_index(labels[0]).rename_axis(None)  # the row numbers that R and pandas write
    return frame


def _drop_empty(grid: Grid) -> list[str]:
    """Remove empty rows, and columns with neither name nor values; return the columns' labels."""
    filled = [pc.binary_length(column.texts).to_numpy() > 0 for column in grid.columns]
    names = [re.sub(r"\s+", " ", cell) for cell in trimmed(pa.array(grid.header)).to_pylist()]
    kept = [n for n, name in enumerate(names) if name or filled[n].any()]
    grid.header, grid.columns = [names[n] for n in kept], [grid.columns[n] for n in kept]
    rows = np.logical_or.reduce(filled)
    if not rows.all():
        grid.lines = grid.lines[rows]
        grid.columns = [
            Cells(column.texts.filter(rows), None if column.stored is None else column.stored[rows])
            for column in grid.columns
        ]
    return [name or f"column_{n}" for n, name in enumerate(grid.header, 1)]


def _check_lengths(grid: Grid, labels: list[str]) -> None:
    for label, column in zip(labels, grid.columns, strict=True):
        if pc.max(pc.binary_length(column.texts)).as_py() > MAX_CELL:
            lengths = pc.utf8_length(column.texts).to_numpy()
            if lengths.max() > MAX_CELL:
                problem = f"has a cell in column {label!r} that is over the limit of {MAX_CELL:,} characters"
                raise grid.refuse(int(lengths.argmax()), problem)


def _check_head(grid: Grid) -> None:
    """Refuse a title or record taken for the header, and a header taken for a record."""
    header = pa.array(grid.header)
    first = pa.array([column.texts[0].as_py() for column in grid.columns])
    below = pa.concat_arrays([column.texts[1:21] or column.texts for column in grid.columns])
    measured = _is_measure(below).reshape(len(header), -1)
    absent = missing.among(below, missing.ALL).reshape(len(header), -1)
    measures = (measured | absent).all(axis=1) & measured.any(axis=1)
    blank = missing.among(first, missing.ALL)
    top, line = grid.header_line, grid.lines[0]

    words = matches(first, r"^\D*(\D[23])?\D?$") & ~blank & ~_is_measure(first)  # m2 is a unit
    units = (words | blank)[measures].all() and (words & measures).any() and measured.shape[1] > 1
    # One word in an otherwise whole record is more likely a slip.
    no_slip = (words & measures).sum() > 1 or blank[~measures].all() or line > top + 1
    if (units and no_slip) or (len(first) > 1 and matches(first, "^-*$").all()):
        raise JlinkError(
            f"{grid.unit} {line} of {grid.name} looks like units or a second header, not a record; "
            f"keep one header, or use jlink.read(path, header={line}) or skip=[{line}]"
        )
    if measures.any() and _is_record(header.filter(measures), len(header)):
        raise _headerless(grid)
    unnamed = (~matches(header, ".") & ~blank)[1:]
    if unnamed.any():
        raise JlinkError(
            f"column {unnamed.argmax() + 2} of {grid.name} has values but no name on {grid.unit} {top}; "
            f"name it, or say where the names are: jlink.read(path, header={top}) or header={line}"
        )


def _headerless(grid: Grid) -> JlinkError:
    top = grid.header_line
    return JlinkError(
        f"{grid.unit} {top} of {grid.name} holds values ({', '.join(grid.header[:4])}), not column "
        f"names; add names, or use jlink.read(path, header=False), or header={top} if these are the names"
    )


def _check_records(grid: Grid, frame: pd.DataFrame) -> None:
    if lacks_header(frame):
        raise _headerless(grid)
    if found := row_of_totals(frame):
        row, evidence = found
        problem = f"holds totals ({evidence}), not a record"
        raise JlinkError(f"{grid.refuse(row, problem)}; if it is a record, give header={grid.header_line}")


def _check_dittos(grid: Grid, labels: list[str], options: ReadOptions) -> None:
    marks = set(DITTOS) - set(options.missing or ())
    for label, column in zip(labels, grid.columns, strict=True):
        if (
            label not in options.text
            and (found := missing.among(column.texts[:_TYPED], marks)).any()
            and not found[0]
        ):
            raise JlinkError(
                f"{grid.unit} {grid.lines[found.argmax()]} of {grid.name} has a ditto mark in column {label!r}; "
                f"write out the values, or use jlink.read(path, text=[{label!r}]) if it is one"
            )


def _check_repeats(grid: Grid) -> None:
    """Refuse the headers left inside files that were pasted together."""
    named = [n for n, name in enumerate(grid.header) if name]
    if len(named) > 1:
        repeats = (pc.equal(grid.columns[n].texts, grid.header[n]) for n in named)
        again = next(repeats)
        while again.true_count and (more := next(repeats, None)) is not None:
            again = pc.and_(again, more)
        if again.true_count:
            raise grid.refuse(pc.index(again, True).as_py(), "repeats the header")


def _is_measure(texts: pa.Array) -> np.ndarray:
    """Which are numbers or dates, under either decimal mark."""
    return matches(texts, r"(?i)^[-+−(€$£ ]*([\d.,' \x{a0}/:-]*\d([eT][-+:.\dZ]+)?[-)%€ ]*|inf)$")


def _is_record(cells: pa.Array, width: int) -> bool:
    """Whether the cells above columns of numbers and dates are values too, rather than 1, 2, 3 or years."""
    absent = missing.among(cells, missing.ALL)
    if absent.all() or not (_is_measure(cells) | absent).all():
        return False
    cells = cells.filter(~absent)
    if matches(cells, r"^\d\d?-\d\d?$|^\d{4}[-/](\d\d|\d{4})$").all():  # age bands, months and seasons
        return False
    numbers, parts = parse_numbers(cells), date_parts(cells)
    steps = np.diff(numbers)
    series = len(steps) > 0 and (steps == 1).all() and (numbers[0] in (0, 1) or len(cells) > 2)
    years = matches(cells, r"^(19|20)\d\d$").all() and len(steps) > 0 and (steps > 0).all()
    return not (series or years or (len(cells) >= max(3, width - 1) and parts.any(axis=1).all()))


def _check_foot(grid: Grid) -> None:
    """Refuse totals and footnotes, which would pass for records."""
    if len(grid.lines) < 3 or len(grid.columns) < 2:
        return
    cells = [column.texts[-1].as_py() for column in grid.columns]
    filled = [cell for cell in cells if cell]
    last = len(grid.lines) - 1
    if (
        re.fullmatch(rf"(?i)({TOTAL}|mean|average) ?:?", filled[0])
        and len(filled) > 1
        and _is_measure(pa.array(filled[1:])).all()
    ):
        column = grid.columns[cells.index(filled[0])]
        if missing.among(column.texts, [filled[0]]).sum() == 1:
            raise grid.refuse(last, f"holds totals ({filled[0]!r}), not a record")
    apart = grid.lines[-1] - grid.lines[-2] > 1 and filled[0].count(" ") > 2
    if len(filled) == 1 and cells[0] and (apart or re.search(_NOTE, cells[0])):
        raise grid.refuse(last, f"is a note ({cells[0][:40]!r}), not a record")
