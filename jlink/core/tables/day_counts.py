"""Dates that have lost their format, and were saved as counts of days."""

import re
import warnings

import pandas as pd

from jlink.core.errors import JlinkError

EXCEL, EXCEL_1904 = "1899-12-30", "1904-01-01"
_STATA_2030 = 25_568  # a larger count from 1960 or 1970 would lie in the future
_DATE_NAME = re.compile(
    r"(?i)^(born|dob|birth_?day|date[ _]of[ _].*|data[ _](di[ _])?nascita|(.*[ _.]|birth)?date|.*datum)$"
)


def restore_dates(frame: pd.DataFrame, name: str, given: str | None, stated: str | None) -> None:
    """Day 0 is `given` by the user, or `stated` by a workbook. Otherwise, only Excel's may fit the counts."""
    counts = {
        label: days
        for label in filter(_DATE_NAME.search, frame.columns)
        if (days := frame[label]).dtype.kind in "if"
        and days.abs().max() < 55_000
        and (given or (days.min() > 60 and days.median() > 7_000))
    }
    from_excel = any(days.max() > _STATA_2030 for days in counts.values())
    for label, days in counts.items():
        first = days.first_valid_index()
        if not (given or stated or from_excel):
            raise JlinkError(
                f"column {label!r} of {name} holds counts of days, such as {days[first]:g}, from an unknown day; "
                f"use jlink.read(path, origin='{EXCEL}') for Excel, '1960-01-01' for Stata and SAS or "
                f"'1970-01-01' for R, or rename the column if these are not dates"
            )
        stamps = pd.Timestamp(given or stated or EXCEL) + pd.to_timedelta(days, "D").dt.round("s")
        frame[label] = stamps.dt.as_unit("us")
        if not given:
            warnings.warn(
                f"column {label!r} of {name} was read as spreadsheet dates ({days[first]:g} is "
                f"{stamps[first]:%Y-%m-%d}); if it holds something else, give it another name",
                stacklevel=4,
            )
