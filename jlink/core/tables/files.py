"""Read a table from a file."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from jlink.core.errors import JlinkError, require_choice, suggest
from jlink.core.tables.columns import ReadOptions
from jlink.core.tables.dates import ORDERS
from jlink.core.tables.layout import table
from jlink.core.tables.packages import PACKAGES
from jlink.core.tables.parquet import SUFFIXES, read_folder
from jlink.core.tables.stored import read_stored

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def read(
    path: str | PathLike[str],
    sheet: str | int | None = None,
    *,
    header: int | bool | None = None,
    skip: int | Iterable[int] = (),
    separator: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    dates: str | None = None,
    missing: str | Iterable[str] | None = None,
    text: str | Iterable[str] = (),
    origin: str | None = None,
    labels: bool = True,
) -> pd.DataFrame:
    """Read a CSV or other text file, a workbook, a Parquet, Stata, SPSS or SAS file, or a Parquet folder.

    The columns of a text file or sheet become numbers, dates or booleans wherever that loses nothing; those
    of the other formats keep their types. Options are needed only where a file is ambiguous, and the error
    then names the one to use.

    Parameters
    ----------
    path : the file or folder. Its ending gives the format.
    sheet : a sheet's name, or its position from 0. By default, the only sheet with a table.
    header : the line of the column names, from 1, or False if there are none.
    skip : lines to leave out, from 1.
    separator, encoding : of a text file, such as ";" and "cp1252".
    decimal : "," or ".", for columns such as 1,234 that do not show their decimal mark.
    dates : "dmy", "mdy" or "ymd", for columns such as 01/02/03 that do not show their order or century.
    missing : the spellings of a missing value, in place of the usual ones. Empty cells are always missing.
    text : columns to keep as text.
    origin : day 0, such as "1960-01-01", for columns that are named like dates and hold counts of days.
    labels : False gives the codes of a Stata or SPSS file, in place of their value labels.
    """
    file = _located(path)
    suffix = file.suffix.lower()
    if file.is_dir():
        if (
            (sheet, header, separator, encoding, decimal, dates, missing, origin) != (None,) * 8
            or skip
            or text
        ):
            raise JlinkError(
                f"{file.name} is a folder, whose Parquet files are read as stored; leave out the options"
            )
        return read_folder(path)
    if decimal is not None:
        require_choice("decimal mark", decimal, ",.")
    if dates is not None:
        require_choice("date order", dates, ORDERS)
    if separator is not None and not (isinstance(separator, str) and re.fullmatch(r"[\t !#-~]", separator)):
        raise JlinkError(f"separator must be one character, such as ';' or '\\t', not {separator!r}")
    if sheet is not None and suffix not in _WORKBOOKS:
        raise JlinkError(f"{file.name} is not a workbook and has no sheets; leave out sheet={sheet!r}")
    if origin is not None and pd.isna(pd.to_datetime(str(origin), format="%Y-%m-%d", errors="coerce")):
        raise JlinkError(f"origin must be a date such as '1960-01-01', not {origin!r}")
    lines = set(_listed(skip))
    if not all(isinstance(line, Integral) and int(line) >= 1 for line in lines):
        raise JlinkError(f"skip must hold line numbers, counted from 1, not {skip!r}")
    spellings = None if missing is None else [str(spelling) for spelling in _listed(missing)]
    options = ReadOptions(decimal, dates, spellings, _listed(text), origin)
    try:
        if suffix in SUFFIXES or suffix in PACKAGES:
            if lines or header is not None or origin:
                raise JlinkError(
                    f"{file.name} has typed columns and no lines; leave out header, skip and origin"
                )
            return read_stored(file, encoding, labels, options)
        if suffix in _WORKBOOKS:
            from jlink.core.tables.sheets import read_sheet

            grid = read_sheet(file, sheet, header, lines)
        else:
            from jlink.core.tables.delimited import read_delimited

            grid = read_delimited(file, header, lines, separator, encoding)
    except OSError as error:
        raise JlinkError(
            f"{file.name} cannot be opened ({error}); check the file and its permissions"
        ) from error
    return table(grid, options, header_known=header is not None)


def _listed(given: Any) -> list[Any]:
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def _located(path: object) -> Path:
    if not isinstance(path, str | PathLike):
        raise JlinkError(f"read takes the path of a file, not a value of type {type(path).__name__}")
    given = str(os.fspath(path))
    if re.match(r"\w\w+:/", given):
        raise JlinkError(
            f"{given} is an address, and jlink uses no network; download the file and give its path"
        )
    file = Path(os.path.expanduser(given))
    if not (os.path.isfile(file) or os.path.isdir(file)):
        nearest = ""
        with suppress(OSError, ValueError):
            nearest = "; " + suggest(file.name, sorted(n for n in os.listdir(file.parent) if n[0] != "."))
        raise JlinkError(f"no file {file.name[:200]!r} in {str(file.parent.absolute())[:200]}{nearest}")
    return file
