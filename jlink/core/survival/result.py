"""The survival of a cohort: of one table, or pooled over its imputations."""

from collections.abc import Callable, Sequence
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import gammaincinv, ndtri

from jlink.core.errors import JlinkError
from jlink.core.stats import rubin
from jlink.core.stats.coefficients import Coefficients, critical_value, figure
from jlink.core.stats.design import Design
from jlink.core.stats.expressions import column_named
from jlink.core.stats.families import Poisson
from jlink.core.stats.variables import column_names
from jlink.core.survival.cohort import FollowUp
from jlink.core.survival.cox import Cox
from jlink.core.survival.rates import kaplan_meier, ratios
from jlink.core.survival.reference import ReferenceRates
from jlink.core.survival.risk import RiskSets
from jlink.core.wording import counted
from jlink.core.work import progress

GRID = 100  # times of a curve that is pooled or follows a sampling design
MOST_GROUPS = 200


class Hazard(Poisson):
    name = "cox"
    title = "Cox regression"
    ratio = "hazard ratio"


class Survival(Coefficients):
    """Cox regression, whose `params` are log hazard ratios, and the cohort's curves and rates.

    `nobs`, `events` and `person_time` are unweighted. With several `follow_ups`, all is pooled by Rubin's rules.
    """

    def __init__(
        self,
        follow_ups: Sequence[FollowUp],
        naive: "Callable[[], Survival] | None" = None,
        notes: Sequence[str] = (),
    ) -> None:
        self.follow_ups, self._naive, self._remarks = follow_ups, naive, list(notes)
        first = follow_ups[0]
        self.cohort, options = first.cohort, first.cohort.options
        design = self.cohort.coded[0]
        fits = [
            (fit.coefficients, fit.covariance)
            for fit in (_cox(f, design) for f in progress(follow_ups, "Fitting"))
        ]
        estimates, within = (np.array(part) for part in zip(*fits, strict=True))
        self.nobs = round(np.mean([len(each.members) for each in follow_ups]))
        self.events = float(np.mean([each.died.sum() for each in follow_ups]))
        self.person_time = float(np.mean([np.sum(each.exit - each.entry) for each in follow_ups]))
        self._df = np.inf if first.units is None else max(first.units.df + 1 - len(design.names), 1)
        complete = (
            self._df if len(follow_ups) == 1 else min(self._df, max(self.events - len(design.names), 1))
        )
        self._rules = rubin.combine(estimates, within.diagonal(axis1=1, axis2=2), complete)
        covariance = within.mean(axis=0) + rubin.between_covariance(estimates)
        df = self._rules.df if len(follow_ups) > 1 else self._df
        super().__init__(design, Hazard(), self._rules.estimate, covariance, df, options.level, "the event")
        self.formula = self.formula.partition("~ ")[2]

    @cached_property
    def naive(self) -> "Survival":
        """Of a linkage, with its links taken as true; of an imputation, on the complete rows; else itself."""
        return self if self._naive is None else self._naive()

    def curves(self, by: str | None = None, times: Any = None) -> pd.DataFrame:
        """Kaplan-Meier curves, with log-log intervals: a row for each group and time.

        by: a column whose values form the groups.
        times: where to give the curves. By default at each event; if pooled or weighted, at 100 of them.
        """
        groups, codes = self._groups(by)
        tables = {}
        for number, name in enumerate(groups):
            members = [code == number for code in codes]
            at = self._times(members[0]) if times is None else _given_times(times)
            found = np.array([kaplan_meier(f, m, at) for f, m in zip(self.follow_ups, members, strict=True)])
            rules = rubin.combine(found[:, 0], found[:, 1], self._df)
            survival, se = rules.estimate, np.sqrt(rules.total)
            with np.errstate(all="ignore"):
                power = np.exp(
                    np.nan_to_num(critical_value(self.level, rules.df) * se / -survival / np.log(survival))
                )
                columns = {
                    "survival": survival,
                    "se": se,
                    "low": survival**power,
                    "high": survival ** (1 / power),
                }
            table = pd.DataFrame(columns, pd.Index(at, name="time"))
            last = max(f.exit[m].max(initial=-np.inf) for f, m in zip(self.follow_ups, members, strict=True))
            table[(at > last) & (survival > 0)] = np.nan  # nobody was followed so long
            tables[name] = table.assign(at_risk=found[:, 2].mean(axis=0))
        return tables[groups[0]] if by is None else pd.concat(tables, names=[groups.name])

    def rates(self, by: str | None = None, per: float = 1000) -> pd.DataFrame:
        """Events, person-time (in years, from dates) and the rate with its interval, for each group.

        by: a column whose values form the groups.
        per: the person-time that a rate is given for.
        """
        _require_positive(per)
        table = self._ratios(by, lambda each: each.exit - each.entry, ["events", "person_time", "rate"])
        table[["rate", "low", "high"]] *= per
        return table

    def smr(
        self, reference: Any, by: str | None = None, *, age: str | None = None, per: float = 1
    ) -> pd.DataFrame:
        """Standardised mortality ratios: the events observed, over those expected at the reference rates.

        reference: a table or a path, with `rate` (or `deaths` and `population`) by any of `age`, `year` and
            columns of the cohort. An age or a year is the lower limit of its band.
        by: a column whose values form the groups.
        age: the cohort's column of ages at entry, or of birth dates; by default "age".
        per: the person-years that each reference rate is given for, such as 100_000.
        """
        _require_positive(per)
        rates = ReferenceRates(reference, per)
        return self._ratios(by, lambda each: rates.expected(each, age), ["observed", "expected", "smr"])

    def checks(self) -> pd.DataFrame:
        """For each term and for all, the test of proportional hazards; a small p says that its effect drifts."""
        return self._checks.copy()

    @cached_property
    def _checks(self) -> pd.DataFrame:
        terms, rows = np.array(self.design.terms), {}
        chosen = {term: terms == term for term in self.design.terms} | (
            {"All terms": terms != ""} if len(terms) else {}
        )
        trends = [
            _trends(each, self.design, list(chosen.values()))
            for each in progress(self.follow_ups, "Checking")
        ]
        for name, found in zip(chosen, zip(*trends, strict=True), strict=True):
            slopes, covariances = (np.array(part) for part in zip(*found, strict=True))
            test = rubin.wald_test(slopes, covariances, self._df)
            rows[name] = {"chi2": test["F"] * test["df1"], "df": test["df1"], "p": test["p"]}
        return pd.DataFrame.from_dict(rows, "index", columns=["chi2", "df", "p"])

    def table(self) -> pd.DataFrame:
        """One row for each coefficient; if pooled, with the fraction of its information that is missing."""
        return super().table() if len(self.follow_ups) == 1 else super().table().assign(fmi=self._rules.fmi)

    @property
    def time_scale(self) -> str:
        origin = self.cohort.options.origin
        return f"Years since {origin or 'entry'}" if self.cohort.dated else "Time"

    @property
    def reading(self) -> str:
        if len(self.params):
            return super().reading
        events, time, rate, low, high = map(figure, self.rates().iloc[0])
        unit = "person-years" if self.cohort.dated else "units of time"
        interval = f"{self.level * 100:g}% interval {low} to {high}"
        return f"{events} events in {time} {unit}: {rate} per 1,000 ({interval})."

    @property
    def notes(self) -> list[str]:
        """What a reader of the figures must know."""
        first, unit = self.follow_ups[0], "person-years" if self.cohort.dated else "units of time"
        events = f"{counted(self.events, 'event')} in {figure(self.person_time)} {unit}"
        basis = f"{counted(self.nobs, 'row')}, with {events}."
        design = [] if first.units is None else [self.cohort.survey.describe(first.units)]
        return [basis, *self._remarks, *self._left_out, *design]

    @property
    def _left_out(self) -> list[str]:
        return self.follow_ups[0].notes

    def bands(self, *_: Any) -> dict[str, np.ndarray]:
        raise JlinkError("a Cox model gives ratios, and predicts no mean; see .curves() and .rates()")

    def _footer(self) -> list[str]:
        return ["", *self.notes]

    def _groups(self, by: str | None) -> tuple[pd.Index, list[np.ndarray]]:
        """The groups, and each follow-up's codes of them."""
        if by is None:
            return pd.Index(["all"]), [np.zeros(len(each.members), int) for each in self.follow_ups]
        name = column_named(str(by), column_names(self.cohort.table))
        columns = {id(c): c.categories(name) for c in {each.cohort for each in self.follow_ups}}
        groups = columns[id(self.cohort)].categories.rename(name)
        if len(groups) > MOST_GROUPS:
            raise JlinkError(
                f"column {name!r} has {len(groups):,} values; cut it into at most {MOST_GROUPS} groups"
            )
        return groups, [
            columns[id(f.cohort)].set_categories(groups).codes[f.members] for f in self.follow_ups
        ]

    def _times(self, group: np.ndarray) -> np.ndarray:
        first = self.follow_ups[0]
        times = np.unique(first.exit[group & first.died])
        if len(times) > GRID and (len(self.follow_ups) > 1 or first.units is not None):
            times = times[np.linspace(0, len(times) - 1, GRID).round().astype(int)]
        ends = [first.entry[group].min().round(12) + 0.0, first.exit[group].max()] if group.any() else []
        return np.union1d(times, ends)

    def _ratios(
        self, by: str | None, exposure: Callable[[FollowUp], np.ndarray], names: list[str]
    ) -> pd.DataFrame:
        """The limits are Poisson's exact ones, for the count that would give the ratio's relative error."""
        groups, codes = self._groups(by)
        found = np.array(
            [ratios(f, c, len(groups), exposure(f)) for f, c in zip(self.follow_ups, codes, strict=True)]
        )
        events, exposed = found[:, :2].mean(axis=0)
        rules, tail = rubin.combine(found[:, 2], found[:, 3], self._df), (1 - self.level) / 2
        variance = rules.total * (critical_value(self.level, rules.df) / ndtri(1 - tail)) ** 2
        with np.errstate(all="ignore"):
            unit = np.where(variance > 0, variance / rules.estimate, self.cohort.weights.mean() / exposed)
            count = rules.estimate / unit
        limits = {
            "low": np.nan_to_num(gammaincinv(count, tail)) * unit,
            "high": gammaincinv(count + 1, 1 - tail) * unit,
        }
        return pd.DataFrame(dict(zip(names, [events, exposed, rules.estimate], strict=True)) | limits, groups)


def _cox(follow_up: FollowUp, design: Design) -> Cox:
    cohort, members = follow_up.cohort, follow_up.members
    own, matrix = cohort.coded
    if not own.names.equals(design.names):
        raise JlinkError("the completed tables give different terms, as a category is absent from some")
    if own is not design and any(factor.transform for factor in design.formula.factors):
        matrix = design.matrix(cohort.variables)  # one basis for all the tables
    risk = RiskSets(follow_up.entry, follow_up.exit, follow_up.died)
    offset, matrix = (
        design.offset(cohort.variables)[members],
        matrix[members] if len(members) < len(matrix) else matrix,
    )
    return Cox(risk, matrix, list(design.names), follow_up.weights, offset, follow_up.units)


def _trends(
    follow_up: FollowUp, design: Design, terms: list[np.ndarray]
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Against the share that has had the event just before each time, which no outlying time can sway."""
    fit = _cox(follow_up, design)
    risk = fit.likelihood.risk
    survival = np.cumprod(1 - risk.ties / risk.at_risk(np.ones(len(follow_up.members))))
    return fit.trends(1 - np.append(1, survival[:-1]), terms)


def _given_times(times: Any) -> np.ndarray:
    values = np.atleast_1d(times)
    if values.ndim != 1 or values.dtype.kind not in "iuf" or np.isnan(values).any():
        raise JlinkError(
            f"times are numbers on the curves' scale (years, from dates), such as [1, 5], not {times!r}"
        )
    return values.astype(float)


def _require_positive(per: object) -> None:
    if not (isinstance(per, Real) and 0 < float(per) < np.inf):
        raise JlinkError(f"per is the person-time that a rate is given for, such as 1000, not {per!r}")
