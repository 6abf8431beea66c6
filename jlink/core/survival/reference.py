"""The events that a cohort would have had at the rates of a reference population."""

from typing import Any

import numpy as np
import pandas as pd

from jlink.core.errors import JlinkError, require_column
from jlink.core.stats.variables import column_names, read_variables
from jlink.core.survival.cohort import Cohort, FollowUp
from jlink.core.survival.times import times_in
from jlink.core.tables import as_table
from jlink.core.tables.frames import TEXT
from jlink.core.wording import listed

BANDED = ("age", "year")
MEASURES = ("rate", "deaths", "population")


class ReferenceRates:
    """Rates by bands of age and calendar year, each named by its lower limit, and by any other columns."""

    def __init__(self, source: Any, per: float) -> None:
        table = as_table(source, "the reference rates").dropna(how="all")
        table = table.set_axis([name.strip().casefold() for name in column_names(table)], axis=1)
        if "rate" not in table and not {"deaths", "population"} <= set(table):
            raise JlinkError(
                "the reference rates need a column 'rate', or the columns 'deaths' and 'population'"
            )
        numbers = read_variables(table, ["rate"] if "rate" in table else MEASURES[1:]).columns
        if not all(isinstance(values, np.ndarray) and (values >= 0).all() for values in numbers.values()):
            raise JlinkError(
                f"the reference rates need a number, zero or more, in each row of {listed(numbers)}"
            )
        rates = numbers["rate"] / per if "rate" in table else numbers["deaths"] / numbers["population"]
        if not rates.max() <= 2:
            raise JlinkError(
                f"a reference rate is {rates.max():,.4g} a person-year; say what they are per, as in per=100_000"
            )
        self.keys = [name for name in table if name not in (*BANDED, *MEASURES)]
        self.groups, group = _groups(table, self.keys)
        bands = [np.unique(_lower_limits(table, name), return_inverse=True) for name in BANDED]
        self.limits = [limits for limits, _ in bands]
        self.rates = np.full((len(self.groups), *map(len, self.limits)), np.nan)
        self.rates[group, bands[0][1], bands[1][1]] = rates
        if np.isfinite(self.rates).sum() < len(table):
            raise JlinkError(
                f"the reference rates have several rows for the same {listed(table.columns.difference(MEASURES))}"
            )

    def expected(self, follow_up: FollowUp, age: object) -> np.ndarray:
        """Each member's cumulative reference hazard. The last bands of age and year have no upper limit."""
        cohort, members = follow_up.cohort, follow_up.members
        group = self._group_of(cohort)[members]
        # What to add to a time since the origin for the age, and for the calendar year.
        shifts = [np.zeros(len(members)), 1970 + cohort.origin[members]]
        if np.isfinite(self.limits[0][0]):
            shifts[0] = _age_at_origin(cohort, age)[members]
        if np.isfinite(self.limits[1][0]) and not cohort.dated:
            raise JlinkError("rates by calendar year need dates of entry and event; drop the column 'year'")
        bands = []
        for name, limits, shift in zip(BANDED, self.limits, shifts, strict=True):
            at_entry = follow_up.entry + shift
            if not (at_entry >= limits[0] - 0.01).all():  # a year of 365.25 days strays from the calendar's
                raise JlinkError(
                    f"the reference rates begin at {name} {limits[0]:g}, but some enter earlier, or have no {name}"
                )
            bands.append((np.searchsorted(limits, at_entry, "right") - 1).clip(0))
        expected, now, rows = np.zeros(len(members)), follow_up.entry.copy(), np.arange(len(members))
        while len(rows):
            ends = [
                np.append(lim[1:], np.inf)[b[rows]] - s[rows]
                for lim, b, s in zip(self.limits, bands, shifts, strict=True)
            ]
            until = np.minimum(np.minimum(*ends), follow_up.exit[rows])
            expected[rows] += self.rates[group[rows], bands[0][rows], bands[1][rows]] * (until - now[rows])
            for band, end in zip(bands, ends, strict=True):
                band[rows] += end <= until
            now[rows] = until
            rows = rows[until < follow_up.exit[rows]]
        if np.isnan(expected).any():
            raise JlinkError(
                "the reference rates lack a row for some age, year and group that the cohort passes through"
            )
        return expected

    def _group_of(self, cohort: Cohort) -> np.ndarray:
        table = cohort.table.set_axis(
            [name.strip().casefold() for name in column_names(cohort.table)], axis=1
        )
        for key in self.keys:
            require_column(key, table.columns, "the cohort, though the reference rates have it")
        groups, codes = _groups(table.iloc[cohort.rows], self.keys)
        if ((found := self.groups.get_indexer(groups)) < 0).any():
            raise JlinkError(
                f"the reference rates have no row for {listed(self.keys)} = {listed(groups[found < 0])}"
            )
        return found[codes]


def _groups(table: pd.DataFrame, keys: list[str]) -> tuple[pd.Index, np.ndarray]:
    texts = pd.Series("", table.index)
    for values in read_variables(table, keys, keys).columns.values():
        texts += pd.Series(values, table.index).astype(TEXT).fillna("missing").str.casefold() + " "
    codes, groups = pd.factorize(texts.str.strip())
    return groups, codes


def _lower_limits(table: pd.DataFrame, name: str) -> np.ndarray:
    """From 40, "40-44", "85+" or "<1"."""
    if name not in table:
        return np.full(len(table), -np.inf)
    texts = table[name].astype(TEXT).str.replace(r"(?i)^\s*(<|under).*", "0", regex=True)
    limits = texts.str.extract(r"(\d+\.?\d*)")[0].astype(float).to_numpy()
    if np.isnan(limits).any():
        raise JlinkError(
            f"the reference rates' {name} {texts[np.isnan(limits)].iloc[0]!r} is no band; drop that row"
        )
    return limits


def _age_at_origin(cohort: Cohort, age: object) -> np.ndarray:
    """From a column of ages at entry or of birth dates."""
    if age is None and "age" not in map(str.casefold, column_names(cohort.table)):
        raise JlinkError("rates by age need age=, a column of ages at entry or of birth dates")
    times = times_in(cohort.table, "age" if age is None else age, "age").checked()
    if times.dated and not cohort.dated:
        raise JlinkError(f"{times.label} holds dates, but the follow-up is in times; give ages at entry")
    values = times.values[cohort.rows]
    return cohort.origin - values if times.dated else values - cohort.entry
