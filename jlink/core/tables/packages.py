"""Stata, SPSS and SAS files."""

import re
import warnings
from collections import Counter
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from jlink.core.errors import JlinkError
from jlink.core.tables.columns import whole_as_integers
from jlink.core.tables.frames import TEXT
from jlink.core.tables.limits import damaged
from jlink.core.tables.package_dates import as_times
from jlink.core.wording import listed

PACKAGES = {
    ".dta": "dta",
    ".sav": "sav",
    ".zsav": "sav",
    ".por": "por",
    ".sas7bdat": "sas7bdat",
    ".xpt": "xport",
}
_NO_ANSWER = re.compile(
    r"(?i)\b(refus|declin|missing|unknown|inapplicable|do(n.?t| not|es not) know|no (answer|response)|prefer not"
    r"|not (applicable|asked|answered|stated|known|available|recorded)|(dk|n/?a)$"
    r"|non (sa|so|risponde)\b|rifiut|mancante|vet (ej|inte)|saknas|keine angabe|weiß nicht)"
)


def read_package(
    file: Path, encoding: str | None, labels: bool, missing: Collection[str] | None
) -> pd.DataFrame:
    import pyreadstat

    package = PACKAGES[file.suffix.lower()]
    try:
        frame, about = getattr(pyreadstat, f"read_{package}")(
            str(file), disable_datetime_conversion=True, **({"encoding": encoding} if encoding else {})
        )
    except UnicodeError as error:
        raise JlinkError(
            f"{file.name} does not say how its text is encoded; try jlink.read(path, encoding='cp1252')"
        ) from error
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise damaged(file, error) from error
    blanked = []
    for name, values in frame.items():
        kind = about.readstat_variable_types[name]
        names = about.variable_value_labels.get(name, {}) if labels else {}
        if kind == "string":
            values = values.astype(TEXT).mask(values == "")  # their only missing text
        else:
            values = _plain_numbers(values, single=kind == "float")
        unanswered = [
            code
            for code, label in names.items()
            if (_NO_ANSWER.search(label) if missing is None else label in missing or _spelt(code) in missing)
        ]
        place = f"column {name!r} of {file.name}"
        times = as_times(
            values.mask(values.isin(unanswered)), about.original_variable_types[name], package, place
        )
        is_factor = times is None and names and values.dropna().isin(list(names)).all()
        if (absent := values.isin(unanswered)).any() and not (is_factor and missing is None):
            blanked += [f"{name} ({names[code]!r})" for code in values[absent].unique() if missing is None]
            values = values.mask(absent)
        if times is not None:
            values = times
        elif is_factor:
            values = _factor(values, names)
        elif names and kind != "string":
            values = _partly_labelled(values, names)
        frame[name] = values
    if blanked:
        warnings.warn(
            f"in {file.name}, the codes labelled as no answer were read as missing: {listed(blanked)}; "
            "jlink.read(path, labels=False) keeps them",
            stacklevel=4,
        )
    return frame


def _plain_numbers(values: pd.Series, single: bool) -> pd.Series:
    """As in a text file: whole numbers as integers, and 1.1 rather than Stata's 1.10000002."""
    numbers = values.to_numpy(float, na_value=np.nan)
    if single:
        numbers = np.array(pa.array(numbers.astype(np.float32)).cast(pa.string()).cast(pa.float64()))
    return pd.Series(whole_as_integers(numbers), values.index)


def _spelt(code: Any) -> str:
    return code if isinstance(code, str) else repr(float(code)).removesuffix(".0")


def _factor(values: pd.Series, names: Mapping[Any, str]) -> pd.Categorical:
    """Codes that share a label stay apart, as "other (7)" and "other (8)"."""
    used, shared = sorted(values.dropna().unique()), Counter(names.values())
    levels = [names[code] if shared[names[code]] == 1 else f"{names[code]} ({_spelt(code)})" for code in used]
    return pd.Categorical.from_codes(pd.Index(used).get_indexer(values), pd.Index(levels, TEXT))


def _partly_labelled(values: pd.Series, names: Mapping[Any, str]) -> pd.Series:
    """Numbers, unless a labelled code may measure nothing. Its label then stands among them, in a text column."""
    present = set(values.dropna().unique())
    plain = present - names.keys()
    codes = {
        code: names[code]
        for code in present - plain
        if plain and not _is_on_scale(code, names[code], min(plain), max(plain), names)
    }
    if not codes:
        return values
    return values.map({value: codes.get(value) or _spelt(value) for value in present}).astype(TEXT)


def _is_on_scale(code: float, label: str, low: float, high: float, names: Collection[float]) -> bool:
    """As are "90 or older", 0 for "none", and the named points of a rating scale from `low` to `high`."""
    if re.search(
        rf"(?i)(?<![\d.]){re.escape(_spelt(code))}\D{{0,8}}(\+| or | and )|[<>≤≥]=? ?{code:g}$", label
    ):
        return True
    if code == 0:
        return low <= high - low + 10
    if low >= 0 and high <= 100 and code in ((1, 10) if high <= 10 else (50, 100)):
        return True
    between = range(int(high) + 1, int(code)) if code > high else range(int(code) + 1, int(low))
    rating = low >= -10 and high <= 10 and (code > 0 or low < 0)
    return rating and all(point in names for point in between)
