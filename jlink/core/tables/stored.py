"""Formats whose columns have types: Parquet, Stata, SPSS and SAS."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from jlink.core.errors import JlinkError, require_column
from jlink.core.tables.columns import Column, Options, trimmed, typed_columns, whole_as_integers
from jlink.core.tables.frames import checked, from_arrow
from jlink.core.tables.limits import require_width

PARQUET = (".parquet", ".pq")
PACKAGES = {
    ".dta": "dta",
    ".sav": "sav",
    ".zsav": "sav",
    ".por": "por",
    ".sas7bdat": "sas7bdat",
    ".xpt": "xport",
}


def read_stored(file: Path, encoding: str | None, options: Options) -> pd.DataFrame:
    frame = checked(_parquet(file) if file.suffix.lower() in PARQUET else _package(file, encoding), file.name)
    for label in options.text:
        require_column(label, frame.columns, file.name)
    columns = {
        label: Column(trimmed(pa.array(values, pa.large_string()).fill_null("")))
        for label, values in frame.items()
        if isinstance(values.dtype, pd.StringDtype)
    }
    for label, values in typed_columns(columns, options, file.name).items():
        frame[label] = values
    return frame


def _parquet(file: Path) -> pd.DataFrame:
    import pyarrow.parquet

    with pyarrow.parquet.ParquetFile(file) as parquet:
        require_width(len(parquet.schema_arrow), file.name)
        return from_arrow(parquet.read(), file.name)


def _package(file: Path, encoding: str | None) -> pd.DataFrame:
    import pyreadstat

    reader = getattr(pyreadstat, f"read_{PACKAGES[file.suffix.lower()]}")
    try:
        frame, about = reader(
            str(file), dates_as_pandas_datetime=True, **({"encoding": encoding} if encoding else {})
        )
    except UnicodeError as error:
        raise JlinkError(
            f"{file.name} does not say how its text is encoded; try jlink.read(path, encoding='cp1252')"
        ) from error
    for label, values in frame.items():
        names = about.variable_value_labels.get(label, {})
        present = values.dropna()
        # With only some values labelled (1 "low" to 10 "high"), the column is a scale and stays numeric.
        if names and present.isin(list(names)).all():
            used = dict.fromkeys(names[code] for code in sorted(present.unique()))
            frame[label] = pd.Categorical(values.map(names), list(used))
        elif about.readstat_variable_types[label] == "string":
            frame[label] = values.astype("str")
        elif values.dtype.kind in "fO":
            frame[label] = _plain_numbers(values, single=about.readstat_variable_types[label] == "float")
    return frame


def _plain_numbers(values: pd.Series, single: bool) -> pd.Series:
    """As in a text file: whole numbers as integers, and 1.1 rather than Stata's 1.10000002."""
    if pd.api.types.infer_dtype(values) not in ("floating", "integer", "integer-na", "empty"):
        return values
    numbers = values.to_numpy(float)
    if single:
        numbers = np.array(pa.array(numbers.astype(np.float32)).cast(pa.string()).cast(pa.float64()))
    return pd.Series(whole_as_integers(numbers), values.index)
