"""Checks on a column's values that several topics make."""

from collections.abc import Iterable
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd

from jlink.core.errors import JlinkError
from jlink.core.tables.frames import TEXT


def as_numbers(values: pd.Series, name: str) -> np.ndarray:
    """Floats, with NaN for the missing. Anything else that is no finite number is an error."""
    if values.dtype.kind in "mMc":
        raise JlinkError(f"{name} holds {values.dtype} values; convert it to plain numbers first")
    if values.dtype.kind not in "biuf":
        values = values.astype(object)
        numbers = pd.to_numeric(values, errors="coerce")
        if len(wrong := values[numbers.isna() & values.notna() & (values.astype(TEXT).str.strip() != "")]):
            raise JlinkError(f"{name} must hold numbers, but has {wrong.iloc[0]!r}; correct or blank it")
        values = numbers
    floats = values.to_numpy(dtype=float, na_value=np.nan)
    if (huge := np.abs(floats) > 1e50).any():
        raise JlinkError(f"{name} has the value {floats[huge][0]:g}, which is too large; rescale or blank it")
    return floats


def plain_spelling(label: str) -> str:
    return " ".join(normalize("NFKC", label).casefold().split()).rstrip(".")


def require_one_spelling(labels: Iterable[Any], column: Any) -> None:
    """Town and town may be one group or two, and either guess could be silently wrong."""
    spellings: dict[str, str] = {}
    for label in (label for label in labels if isinstance(label, str)):
        if (other := spellings.setdefault(plain_spelling(label), label)) != label:
            raise JlinkError(
                f"column {column!r} has both {other!r} and {label!r}; spell them alike if they are "
                "one group, or rename one if they are two"
            )
