"""Formats whose columns have types: Parquet, Stata, SPSS and SAS. Their text stays text."""

from pathlib import Path

import pandas as pd
import pyarrow as pa

from jlink.core.errors import require_column
from jlink.core.tables.columns import Cells, ReadOptions, trimmed, typed_columns
from jlink.core.tables.frames import checked
from jlink.core.tables.packages import PACKAGES, read_package
from jlink.core.tables.parquet import read_parquet


def read_stored(file: Path, encoding: str | None, labels: bool, options: ReadOptions) -> pd.DataFrame:
    is_package = file.suffix.lower() in PACKAGES
    frame = read_package(file, encoding, labels, options.missing) if is_package else read_parquet(file)
    frame = checked(frame, file.name)
    for label in options.text:
        require_column(label, frame.columns, file.name)
    texts = [label for label, kind in frame.dtypes.items() if isinstance(kind, pd.StringDtype)]
    if options.missing is not None:
        codes = pd.to_numeric(pd.Series(list(options.missing), dtype=object), errors="coerce").dropna()
        for label, values in frame.items():
            if label in texts or values.dtype.kind in "iuf":
                frame[label] = values.mask(values.isin(options.missing if label in texts else codes))
    if options.decimal or options.dates:  # the user asks for the text to be parsed
        columns = {
            label: Cells(trimmed(pa.array(frame[label], pa.large_string()).fill_null(""))) for label in texts
        }
        for label, values in typed_columns(columns, options, file.name).items():
            frame[label] = values
    return frame
