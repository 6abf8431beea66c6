"""Read a table from a file."""

from os import PathLike
from pathlib import Path

import pandas as pd

from jlink.core.errors import JlinkError
from jlink.core.tables.frames import checked


def read(path: str | PathLike[str], sheet: str | int | None = None) -> pd.DataFrame:
    file = Path(path).expanduser()
    if not file.is_file():
        raise JlinkError(f"no file {str(path)!r}")
    if file.suffix == ".parquet":
        return checked(pd.read_parquet(file), file.name)
    if file.suffix in (".xlsx", ".xls", ".ods"):
        return checked(pd.read_excel(file, sheet or 0, engine="calamine"), file.name)
    return checked(pd.read_csv(file, keep_default_na=False, na_values=["", "NA"]), file.name)
