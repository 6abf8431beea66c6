"""Who was at risk, from when to when, and who had the event."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from jlink.core.errors import JlinkError, require_level
from jlink.core.stats.design import Design, build_design, formula_variables
from jlink.core.stats.formula import HINT, Formula, parse_formula
from jlink.core.stats.sandwich import Units
from jlink.core.stats.survey import SurveyDesign
from jlink.core.stats.variables import column_names, name_rows, read_variables
from jlink.core.survival.times import YEAR, Times, are_dates, times_in
from jlink.core.wording import counted


@dataclass(frozen=True)
class Options:
    """As `survival` takes them."""

    formula: str
    event: object
    entry: object = None
    end: object = None
    origin: object = None
    survey: SurveyDesign = field(default_factory=SurveyDesign)
    level: float = 0.95

    def __post_init__(self) -> None:
        require_level(self.level)
        if not isinstance(self.formula, str) or self.formula.partition("~")[0].strip() not in (
            "",
            self.formula.strip(),
        ):
            raise JlinkError(
                "the formula holds the covariates alone, as in 'age + sex'; name the outcome with event="
            )
        if self.event is None:
            raise JlinkError("give event=, the column with the date or time of the event")


def covariates_formula(text: str, columns: tuple[str, ...]) -> Formula:
    terms = text.strip().removeprefix("~").strip() or "1"
    if terms == ".":
        raise JlinkError(f"name the covariates, since '.' would take the times too; {HINT}")
    return parse_formula(f"0 ~ {terms}", columns)


class Cohort:
    """The rows of a table that have their covariates and their entry, whatever became of them.

    `entry` and `end` are times since `origin`; `end` is infinite where it is unknown.
    """

    def __init__(
        self, table: pd.DataFrame, options: Options, event: Times, known: np.ndarray | bool = True
    ) -> None:
        """`event` only tells dates from times. Rows that are not `known` are dropped for lack of an outcome."""
        names = column_names(table)
        self.options, self.survey = options, options.survey.among(names)
        self.formula = covariates_formula(options.formula, names)
        variables = formula_variables(self.formula, table, survey=self.survey)
        given = {"entry": options.entry, "end": options.end, "origin": options.origin}
        times = {n: times_in(table, v, n, constant=True).checked() for n, v in given.items() if v is not None}
        self.dated = are_dates(event, *times.values())
        if self.dated and "entry" not in times:
            raise JlinkError(
                f"{event.label} holds dates, so give entry=, the date from which each row is at risk"
            )
        entry = times["entry"].values if "entry" in times else np.zeros(len(table))
        origin = times["origin"].values if "origin" in times else entry * self.dated
        end = (
            np.nan_to_num(times["end"].values, nan=np.inf) if "end" in times else np.full(len(table), np.inf)
        )
        missing = variables.missing() | {
            str(given[n]): np.isnan(times[n].values) for n in times if n != "end"
        }
        missing[str(options.end)] = ~np.broadcast_to(known, len(table)) & np.isinf(end)
        whole = ~np.any(list(missing.values()), axis=0)
        self.notes = []
        if not whole.all():
            causes = ", ".join(f"{name}: {gaps.sum():,}" for name, gaps in missing.items() if gaps.any())
            self.notes.append(f"{counted((~whole).sum(), 'row')} dropped for missing values ({causes}).")
        if not whole.any():
            raise JlinkError(" ".join(["too few rows: none is complete.", *self.notes]))
        self.table, self.rows, self._sampled = table, np.flatnonzero(whole), variables
        self.variables = variables.take(whole)
        self.origin = origin[whole]
        self.entry, self.end = self.since_origin(entry[whole]), self.since_origin(end[whole])
        self.weights = self.survey.weights_of(self.variables)

    def since_origin(self, times: np.ndarray, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Dates are rounded to the second, so that equal spans tie exactly."""
        spans, seconds = times - self.origin[rows], YEAR * 86400
        return np.round(spans * seconds) / seconds if self.dated else spans

    @cached_property
    def coded(self) -> tuple[Design, np.ndarray]:
        """The design of the covariates, with no intercept, and its matrix."""
        return build_design(self.formula, self.variables, constant=False)

    def categories(self, name: str) -> pd.Categorical:
        """Any column of the table, for each member."""
        return read_variables(self.table, [name], [name]).columns[name][self.rows].remove_unused_categories()  # type: ignore[union-attr]

    def units(self, members: np.ndarray) -> Units | None:
        return self.survey.units(self._sampled, self.rows[members]) if self.survey else None

    def followed(self, event: np.ndarray) -> "FollowUp":
        """Given each member's time of the event since the origin, or NaN."""
        exit, died = np.fmin(event, self.end), event <= self.end
        if self.dated:  # an event on the day of entry is half a day after it
            exit = np.where(died & (exit == self.entry), exit + 0.5 / YEAR, exit)
        entry = self.entry
        if not self.dated and self.options.entry is None:  # all are at risk at time 0, too
            entry = entry - 1e-300
        members = np.flatnonzero(exit > entry)
        if not died[members].any():
            raise JlinkError(f"no row has the event {self.options.event!r} between its entry and its end")
        return FollowUp(self, members, entry[members], exit[members], died[members])


@dataclass(frozen=True, eq=False)
class FollowUp:
    """The members of a cohort who were at risk for some time: after `entry`, up to and including `exit`."""

    cohort: Cohort
    members: np.ndarray
    entry: np.ndarray
    exit: np.ndarray
    died: np.ndarray

    @property
    def weights(self) -> np.ndarray:
        return self.cohort.weights[self.members]

    @cached_property
    def units(self) -> Units | None:
        return self.cohort.units(self.members)

    @property
    def notes(self) -> list[str]:
        early = np.ones(len(self.cohort.rows), bool)
        early[self.members] = False
        if not early.any():
            return self.cohort.notes
        rows = name_rows(self.cohort.variables.index[early])
        return [*self.cohort.notes, f"Left out, as the event or the end does not come after entry: {rows}."]


def follow_up(table: pd.DataFrame, options: Options) -> FollowUp:
    """Of a plain table, whose `event` is a time, or else says whether `end` is the time of one."""
    event = times_in(table, options.event, "event").checked()
    given = ~np.isnan(event.values)
    if event.dated is False and np.isin(event.values, [1, 2]).all() and not event.is_indicator:
        raise JlinkError(
            f"{event.label} holds 1 and 2; code it 1 for an event and 0 for none, or give its time"
        )
    if options.end is None and (event.is_indicator or not given.all()):
        raise JlinkError(f"some rows have no time in {event.label}, so give end=, when their follow-up ends")
    if not event.is_indicator:
        cohort = Cohort(table, options, event, given)
        return cohort.followed(cohort.since_origin(event.values[cohort.rows]))
    cohort = Cohort(table[given], options, Times(event.values, None, event.label), False)
    if not given.all():
        cohort.notes.append(f"{counted((~given).sum(), 'row')} dropped for a missing {options.event}.")
    return cohort.followed(np.where(event.values[given][cohort.rows] == 1, cohort.end, np.nan))
