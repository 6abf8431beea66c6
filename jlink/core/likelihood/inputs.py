"""From what the user gave to labelled samples of numbers."""

from collections.abc import Mapping
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from jlink.core.errors import JlinkError, require_column
from jlink.core.tables import as_table
from jlink.core.tables.checks import as_numbers, require_one_spelling
from jlink.core.tables.frames import TEXT

MOST_SAMPLES = 100
ANSWERS = {"yes": 1, "y": 1, "true": 1, "no": 0, "n": 0, "false": 0}


def labelled_counts(counts: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """Each count is a number, or has one for each label (a list, dict or Series). Gives them by label."""
    if missing := [name for name, value in counts.items() if value is None]:
        raise JlinkError(f"{', '.join(counts)} are needed together, and {missing[0]} is missing")
    if any(isinstance(value, list | tuple) and len(value) > 1 for value in counts.values()):
        counts = {name: _unwrapped(value) for name, value in counts.items()}
    single = not any(map(pd.api.types.is_list_like, counts.values()))
    try:
        frame = pd.DataFrame(counts, index=[0] if single else None)
    except (TypeError, ValueError):
        raise JlinkError(f"{', '.join(counts)} must be numbers, or lists of the same length") from None
    if frame.empty or frame.index.has_duplicates:
        raise JlinkError(f"{', '.join(counts)} need one number for each label, and at least one label")
    if not any(isinstance(value, Mapping | pd.Series) for value in counts.values()):
        frame.index += 1
    return {str(label): dict(zip(counts, row, strict=True)) for label, *row in frame.itertuples()}


def _unwrapped(value: Any) -> Any:
    """A list of one stands for the same number under every label."""
    return value[0] if isinstance(value, list | tuple) and len(value) == 1 else value


def labelled_values(
    data: Any, column: Any, by: Any, binary: bool = False
) -> tuple[dict[str, np.ndarray], int]:
    """The samples, and how many missing values they had. `binary` ones may be words for yes and no."""
    numbers_of = _as_ones_and_zeros if binary else as_numbers
    samples: Mapping[Any, Any]
    if isinstance(data, str | PathLike | pd.DataFrame) or hasattr(data, "schema"):
        table = as_table(data, "the table")
        if by is not None:
            require_column(by, table.columns, "the table")
            require_one_spelling(table[by].unique(), by)
        if column is None:
            if len(others := [name for name in table.columns if name != by]) != 1:
                raise JlinkError(f"say which column holds the sample, with column=; there are {others[:8]}")
            column = others[0]
        require_column(column, table.columns, "the table")
        values = pd.Series(numbers_of(table[column], f"column {column!r}"), table.index)
        samples = (
            {column: values}
            if by is None
            else dict(iter(values.groupby(table[by], dropna=False, observed=True)))
        )
    elif column is not None or by is not None:
        raise JlinkError("column and by name columns of a table, but the data are not a table")
    else:
        samples = data if isinstance(data, Mapping) else {"sample": data}
    found, dropped = {}, 0
    for label, sample in samples.items():
        name = f"sample {str(label)!r}" if len(samples) > 1 else "the sample"
        try:
            series = pd.Series(sample)
        except (TypeError, ValueError):
            raise JlinkError(f"{name} must be a flat list of numbers") from None
        numbers = numbers_of(series, name)
        found[str(label)] = numbers[~np.isnan(numbers)]
        dropped += len(numbers) - len(found[str(label)])
        if not len(found[str(label)]):
            raise JlinkError(f"{name} has no values")
    return found, dropped


def _as_ones_and_zeros(values: pd.Series, name: str) -> np.ndarray:
    if values.dtype.kind == "O":
        answers = values.astype(TEXT).str.strip().str.lower().map(ANSWERS)
        values = values.astype(object).mask(answers.notna().to_numpy(), answers.to_numpy())
    return as_numbers(values, name)
