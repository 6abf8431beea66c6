"""Numbers such as -999 that stand for a missing value."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from jlink.core.imputation.columns import Variable, is_number
from jlink.core.tables.frames import TEXT, nullable

_USUAL = re.compile(r"-[789]|-?(9+[6-9]|8{2,}|7{2,})|-(6{2,}|1{3,})|-?9{2,}\.9+")


def sentinels(column: Variable) -> list[float]:
    """The usual codes among its values that cannot be measurements like the others.

    Those are negative where nothing else is, or lie further from the rest than the rest spread.
    """
    if not (column.kind == "numeric" or (column.kind == "binary" and abs(column.levels).max() > 1)):
        return []
    levels = column.levels
    ends = np.unique(np.concatenate([levels[:6], levels[-6:]]))
    usual = [level for level in ends if _USUAL.fullmatch(f"{level:.12g}")]
    rest = levels[~np.isin(levels, usual)]
    if not len(rest):
        return []
    low, high = rest[0], rest[-1]

    def is_apart(code: float) -> bool:
        if code < 0 <= low:
            return True
        # A lone 99 or -9 is as likely an outlier.
        repeated = abs(code) > 100 or (column.observed == code).sum() > 1
        return repeated and len(rest) > 1 and max(code - high, low - code) > high - low

    return [float(code) for code in usual if is_apart(code)]


def stated(series: pd.Series, codes: Collection[object]) -> np.ndarray:
    """Which cells hold one of the codes that the user named, as a number or as text."""
    texts = [str(code) for code in codes]
    if is_number(series):
        return series.isin(pd.to_numeric(pd.Series(texts, dtype=object), errors="coerce").dropna()).to_numpy(
            bool
        )
    return series.astype(TEXT).str.strip().isin(texts).to_numpy(bool)


def blanked(series: pd.Series, where: np.ndarray) -> pd.Series:
    """Whole numbers stay whole, in pandas' nullable type."""
    return nullable(series.to_frame()).iloc[:, 0].mask(where)
