"""Limits on tables, set far above real use so that a wrong file is refused before it fills the memory."""

from pathlib import Path

from jlink.core.errors import JlinkError

MAX_COLUMNS = 20_000
MAX_CELL = 100_000  # characters
MAX_BYTES = 2_000_000_000  # of a text file or workbook, once unpacked
MAX_SHEET_CELLS = 100_000_000  # from A1 to the last cell in use, as a sheet is held without gaps


def require_width(columns: int, name: str) -> None:
    if columns > MAX_COLUMNS:
        raise JlinkError(
            f"{name} has {columns:,} columns and the limit is {MAX_COLUMNS:,}; "
            "keep the columns you need, with one record to a row"
        )


def too_large(name: str) -> JlinkError:
    return JlinkError(
        f"{name} holds more than the limit of {MAX_BYTES / 1e9:g} GB; "
        "save the columns you need, or save it as Parquet"
    )


def damaged(file: Path, error: Exception) -> JlinkError:
    return JlinkError(
        f"{file.name} is damaged, locked by a password or not a {file.suffix.lower()} file ({error}); save it again"
    )
