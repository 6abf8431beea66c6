"""Dates in Stata, SPSS and SAS: plain numbers, whose display format gives the unit and the origin."""

import re
import warnings
from typing import Any

import numpy as np
import pandas as pd

from jlink.core.errors import JlinkError

_1960, _1582 = np.datetime64("1960-01-01", "us"), np.datetime64("1582-10-14", "us")
_DAY = 86_400
_WIDTH = r"\d*\.?\d*"
_SAS_TIMES = r"TIME|TIMEAMPM|TOD|HHMM|HOUR|MMSS|(IS|E|B)8601(T[MZX]|LZ)|NLTIM[A-Z]*"
_SAS_DATETIMES = (
    r"DATETIME|DATEAMPM|MDYAMPM|DT(DATE|MONYY|WKDATX|YEAR|YYQC)|(IS|E|B)8601(D[TNZX]|LX)|NLDATM[A-Z]*|EURDFDT"
)
_SAS_DATES = (
    r"DATE|DAY|DOWNAME|JUL(DAY|IAN)|PDJUL[GI]|MON(NAME|TH|YY)|QTRR?|YEAR|YYMON|NENGO|MINGUO|H(EB)?DATE"
    r"|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPSZ]?|(YY)?WEEK[UVW]|WEEKDA(TE|TX|Y)|WORDDAT[EX]"
    r"|(IS|E|B)8601DA|NLDATE[A-Z]*|EURDF(DD|DE|DN|DWN|MN|MY|WDX|WKX)"
)
# Each format's seconds to a unit, and its origin: None for a time of day or a duration.
_SAS = [(_SAS_DATES, _DAY, _1960), (_SAS_DATETIMES, 1, _1960), (_SAS_TIMES, 1, None)]
_SPSS = [(r"[AEJS]?DATE|QYR|MOYR|WKYR|DATETIME|YMDHMS", 1, _1582), (r"[DM]?TIME", 1, None)]
_STATA = [
    (r"%-?t?d.*", _DAY, _1960),
    (r"%-?t[cC][^DdNnYyJjL]*[Hh][^DdNnYyJjL]*", 1e-3, None),
    (r"%-?t[cC].*", 1e-3, _1960),
]
_FORMATS: dict[str, list[Any]] = {"dta": _STATA, "sav": _SPSS, "por": _SPSS, "sas7bdat": _SAS, "xport": _SAS}
_PERIODS = {"w": 52, "m": 12, "q": 4, "h": 2}  # to a year, in Stata
# The months that began just after a leap second, which Stata's %tC counts.
_LEAPS = np.sort(
    np.array(
        [f"{year}-01" for year in (*range(1973, 1981), 1988, 1990, 1991, 1996, 1999, 2006, 2009, 2017)]
        + [f"{year}-07" for year in (1972, 1981, 1982, 1983, 1985, 1992, 1993, 1994, 1997, 2012, 2015)],
        "M8[us]",
    )
)


def as_times(values: pd.Series, shown_as: str | None, package: str, place: str) -> pd.Series | None:
    """None if the format is not one of dates or times. A week, month or quarter becomes its first day."""
    if not shown_as or values.dtype.kind not in "if":
        return None
    numbers = values.to_numpy(float)
    if package == "dta" and re.match("%-?tb", shown_as):
        warnings.warn(f"{place} counts the days of a business calendar, and stays a number", stacklevel=5)
    if package == "dta" and (period := re.match("%-?t([wmqh])", shown_as)):
        numbers, shown_as = _first_days(numbers, _PERIODS[period[1]]), "%td"
    for pattern, unit, origin in _FORMATS[package]:
        if re.fullmatch(f"({pattern}){_WIDTH}", shown_as if package == "dta" else shown_as.upper()):
            seconds = np.floor(numbers) * unit if unit == _DAY else numbers * unit
            if origin is None and package == "dta" and (np.abs(seconds) >= _DAY).any():
                continue  # whole dates, of which only the time is shown
            if (np.abs(seconds) > 1e12).any():
                raise JlinkError(
                    f"{place} is shown as a date ({shown_as}) but holds {np.nanmax(np.abs(numbers)):g}, "
                    "which is none; correct its format or its values"
                )
            return pd.Series(_counted_from(origin, seconds, "tC" in shown_as[:4]), values.index)
    return None


def _first_days(periods: np.ndarray, per_year: int) -> np.ndarray:
    """In days from 1960. Every year's first week begins on 1 January."""
    year, part = np.divmod(np.nan_to_num(periods).clip(-1e9, 1e9).astype(np.int64), per_year)
    months, days = (0, 7 * part) if per_year == 52 else (12 // per_year * part, 0)
    first = (np.datetime64("1960-01") + 12 * year + months).astype("M8[D]") + days
    return np.where(np.isnan(periods), np.nan, (first - np.datetime64("1960-01-01")).astype(float))


def _counted_from(origin: np.datetime64 | None, seconds: np.ndarray, leaps: bool) -> np.ndarray:
    whole = np.floor(seconds)  # apart, as a float cannot count the microseconds of centuries
    elapsed = whole.astype("m8[s]") + np.round((seconds - whole) * 1e6).astype("m8[us]")
    if origin is None:
        clock = not ((seconds < 0) | (seconds >= _DAY)).any()
        return pd.DatetimeIndex(_1960 + elapsed).time if clock else elapsed
    stamps = origin + elapsed
    if leaps:
        counted = _LEAPS + np.arange(1, len(_LEAPS) + 1).astype("m8[s]")
        stamps -= np.searchsorted(counted, stamps, "right").astype("m8[s]")
    return stamps
