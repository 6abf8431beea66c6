"""Survival in a cohort that is linked to a register of events, where an unlinked member may have had one too."""

from contextlib import suppress
from copy import copy
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from jlink.core.errors import JlinkError, require_seed
from jlink.core.linkage import Linkage
from jlink.core.linkage.posterior import Draw, MatchSampler, Sides, whitened
from jlink.core.linked.cutoffs import by_cutoff
from jlink.core.linked.variables import homes_of, named_table, suffixes
from jlink.core.stats.coefficients import figure
from jlink.core.stats.expressions import column_named
from jlink.core.stats.newton import maximise
from jlink.core.survival import Options, Survival
from jlink.core.survival.cohort import Cohort, covariates_formula, follow_up
from jlink.core.survival.cox import PartialLikelihood
from jlink.core.survival.risk import RiskSets
from jlink.core.survival.times import Times, times_in
from jlink.core.wording import listed

DRAWS = 30
DURING, AFTER, BEFORE = range(3)  # when a match's event falls; AFTER is also a match with no event


class Register:
    """The time of the event that a pair would give: of the person's records, the first that is not before entry."""

    def __init__(self, cohort: Cohort, times: np.ndarray, stand_in: np.ndarray, recurs: bool) -> None:
        """Where events recur, an earlier one is passed over; otherwise it means that the member was never at risk."""
        self.recurs = recurs
        self.cohort, order = cohort, np.lexsort((times, stand_in))
        self.people, self.times = stand_in[order], times[order]

    def events(self, members: np.ndarray, people: np.ndarray) -> np.ndarray:
        at, past = (np.searchsorted(self.people, people, side) for side in ("left", "right"))
        events = self.cohort.since_origin(self.times[at], members)
        while len(early := np.flatnonzero((events < self.cohort.entry[members]) & (at + 1 < past))):
            at[early] += 1
            events[early] = self.cohort.since_origin(self.times[at[early]], members[early])
        return np.where(self.recurs & (events < self.cohort.entry[members]), np.nan, events)


class Hazards:
    """The outcome model of the draws: Cox's for an event in follow-up, and constant chances of any other match."""

    def __init__(self, cohort: Cohort, sampler: MatchSampler, events: np.ndarray) -> None:
        self.cohort, self.sampler, self.pair_events = cohort, sampler, events
        entry, end = cohort.entry[sampler.owner], cohort.end[sampler.owner]
        self.kind: np.ndarray | int = np.where(events < entry, BEFORE, np.where(events <= end, DURING, AFTER))
        self.slopes, self.offset = (
            np.zeros(sampler.covariates.shape[1]),
            cohort.coded[0].offset(cohort.variables),
        )

    def chances(self, draw: Draw, rng: np.random.Generator) -> np.ndarray:
        """It leaves each member's event, drawn too if its match is lost, in `events`."""
        cohort, owner = self.cohort, self.sampler.owner[draw.pairs]
        self.events = np.where(draw.lost == BEFORE, -np.inf, np.nan)
        self.events[owner] = self.pair_events[draw.pairs]
        if len(lost := np.flatnonzero(draw.lost == DURING)):
            self.events[lost] = self._times(lost, rng)
        if not np.any((self.events >= cohort.entry) & (self.events <= cohort.end)):
            raise JlinkError("too few of the cohort are linked to an event between their entry and their end")
        self._fit(rng)
        kinds = np.bincount(
            np.append(np.asarray(self.kind)[draw.pairs], draw.lost[draw.lost >= 0]), minlength=3
        )
        before = rng.beta(kinds[BEFORE] + 0.1, len(self.events) - kinds[BEFORE] + 1)
        after = rng.beta(kinds[AFTER] + 0.1, len(self.events) - kinds.sum() + 1)
        alive = np.exp(-self.relative * (self._hazard(cohort.end) - self._hazard(cohort.entry)).clip(0)).clip(
            1e-9
        )
        return np.column_stack(
            [(1 - before) * (1 - alive), (1 - before) * alive * after, 0 * alive + before]
        ) * (1 - 1e-9)

    def _fit(self, rng: np.random.Generator) -> None:
        followed, prior = self.cohort.followed(self.events), 0.2 * np.eye(len(self.slopes))
        members, x = followed.members, self.sampler.covariates
        risk = RiskSets(followed.entry, followed.exit, followed.died)
        likelihood = PartialLikelihood(risk, own := x[members], np.ones(len(members)), self.offset[members])
        self.slopes, _ = maximise(
            own.dot,
            likelihood.loglike,
            likelihood.derivatives,
            self.slopes,
            prior=prior,
            tolerance=0.3,
            longest=5,
        )
        root = np.linalg.cholesky(likelihood.derivatives(own @ self.slopes)[0] + prior)
        eta = x @ (self.slopes + np.linalg.solve(root.T, rng.standard_normal(len(prior))))
        steps = likelihood.baseline(eta[members]) * rng.gamma(risk.ties) / risk.ties
        self.relative = np.exp(eta + self.offset)
        self.knots, self.cumulative = (
            np.append(followed.entry.min(), risk.times),
            np.append(0, np.cumsum(steps)),
        )

    def _hazard(self, times: np.ndarray) -> np.ndarray:
        return np.interp(times, self.knots, self.cumulative)

    def _times(self, members: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Of events that are known to fall in follow-up."""
        entry, end, relative = self.cohort.entry[members], self.cohort.end[members], self.relative[members]
        chance = -np.expm1(-relative * (self._hazard(end) - self._hazard(entry)))
        reached = self._hazard(entry) - np.log1p(-rng.random(len(members)) * chance) / relative
        return np.interp(reached, self.cumulative, self.knots).clip(entry, end)


class LinkedSurvival(Survival):
    """Pooled over draws of the links and of the lost matches. Verdicts change it; cutoffs change only `naive`.

    `lost` is the mean number of events that no plausible pair holds.
    """

    def __init__(
        self, linkage: Linkage, options: Options, cohort: int, register: int, event: Times, seed: int
    ) -> None:
        self.linkage, self._again = (
            linkage,
            lambda: LinkedSurvival(linkage, options, cohort, register, event, seed),
        )
        inputs, table = linkage.inputs, named_table(linkage.inputs, cohort)
        gaps = np.zeros(inputs.starts[-1], int)
        gaps[slice(*inputs.starts[cohort : cohort + 2])] = table.isna().sum(axis=1)
        self.sides = Sides(linkage, (min(cohort, register), max(cohort, register)), gaps)
        side, people = int(cohort > register), self.sides.people(int(cohort > register))
        members = Cohort(table.iloc[people], options, event, False)
        weights = [members.weights[:, None]] * (members.survey.weights is not None)
        covariates = whitened(np.hstack([members.coded[1], *weights]))
        self._sampler = sampler = MatchSampler(self.sides, side, people[members.rows], covariates)
        self._register = Register(
            members, event.values, self.sides.stand_ins(1 - side), not linkage.unique[register]
        )
        hazards = Hazards(
            members, sampler, self._register.events(sampler.owner, sampler.links.rows[:, 1 - side])
        )
        follow_ups, self.lost = [], 0.0
        for draw in sampler.draws(hazards, DRAWS, seed):
            follow_ups.append(members.followed(hazards.events))
            self.lost += np.sum(draw.lost == DURING) / DRAWS
        super().__init__(follow_ups)
        self._links = self.sides.links(linkage.cutoffs)[1]

    def _taken_as_true(self, rows: np.ndarray) -> Survival:
        """With everyone who is not in these (links, 2) rows as free of the event."""
        members = self._sampler.records(rows)
        members, people = members[members >= 0], rows[members >= 0, 1 - self._sampler.side]
        events = np.full(len(self.cohort.rows), np.nan)
        np.fmin.at(events, members, self._register.events(members, people))
        return Survival([self.cohort.followed(events)])

    @cached_property
    def naive(self) -> Survival:
        return self._taken_as_true(self._links)

    @property
    def is_outdated(self) -> bool:
        return self.linkage.link_posterior is not self.sides.posterior

    def updated(self) -> Self:
        """With the linkage's present cutoffs and verdicts."""
        if self.is_outdated:
            return self._again()  # type: ignore[return-value]
        moved = copy(self)
        moved._links = self.sides.links(self.linkage.cutoffs)[1]
        vars(moved).pop("naive", None)
        return moved

    def by_cutoff(self, cutoffs: object = None) -> pd.DataFrame:
        """The naive log hazard ratios at each upper cutoff that leaves enough links, on the linkage's scale."""
        now = self.updated()
        return by_cutoff(self.linkage, lambda each: now._taken_as_true(now.sides.links(each)[1]), cutoffs)

    def table(self) -> pd.DataFrame:
        """One row for each coefficient; `linkage_share` is the part of its variance that is due to the links."""
        return (
            super().table().drop(columns="fmi").assign(linkage_share=self._rules.riv / (1 + self._rules.riv))
        )

    @property
    def reading(self) -> str:
        sentence = super().reading.removesuffix(".")
        with suppress(JlinkError):
            naive = self.naive
            value = naive.rates()["rate"].iloc[0] if self.params.empty else naive.params[self.term]
            value = np.exp(value) if self.design.plain_effects else value
            return f"{sentence}; taking the links as true would give {figure(value)}."
        return f"{sentence}."

    @property
    def _left_out(self) -> list[str]:
        early = len(self.cohort.rows) - self.nobs
        return [
            f"Pooled over {DRAWS} draws of the links. About {self.lost:,.0f} of the events are thought to have no "
            "plausible pair, and were imputed.",
            *self.cohort.notes,
            *[f"About {early:,} left out, as the event or the end does not come after entry."] * (early > 0),
            *self.linkage.cautions,
        ]


def survival_of_linkage(linkage: Linkage, options: Options, seed: int) -> Survival:
    linkage.require_tables("a survival analysis")
    require_seed(seed)
    inputs, homes = linkage.inputs, homes_of(linkage.inputs)
    names = tuple(homes)
    found = homes[name := column_named(str(options.event), names)]
    if len(found) > 1:
        choices = (f"{name}{suffixes(inputs)[at]} (in {inputs.labels[at]})" for at, _ in found)
        raise JlinkError(f"column {name!r} is in more than one table; write {' or '.join(choices)}")
    register, lowered = found[0][0], {name.casefold() for name in names}
    times = [
        t
        for t in (options.entry, options.end, options.origin)
        if isinstance(t, str) and t.casefold() in lowered
    ]
    used = [*covariates_formula(options.formula, names).columns, *options.survey.columns, *times]
    holding = [{source for source, _ in homes[column_named(name, names)]} for name in used]
    tables = set(range(len(inputs.sizes))).intersection(*holding)
    if len(inputs.sizes) == 1 or (tables == {register} and used):
        return _of_one_table(linkage, register, options)
    if len(inputs.sizes) > 2:
        raise JlinkError(
            "missed events can be estimated for two tables; with more, one model of the keys serves every two of "
            "them, however their errors differ. Link the cohort to the register alone"
        )
    if len(others := sorted(tables - {register})) != 1:
        raise JlinkError(
            f"the covariates, entry and end ({listed(used, 8)}) must all come from one table, the cohort, and the "
            "event from another. For covariates that come by a link, give survival jlink.impute(linkage); "
            "a name that several tables share takes a suffix, as in merged()"
        )
    event = times_in(named_table(inputs, register, [name]), name, "event").checked()
    if event.is_indicator:
        raise JlinkError(f"{event.label} holds 1 and 0; in a linkage, give the date or time of the event")
    if options.end is None:
        raise JlinkError("give end=, when the follow-up of those with no event ends")
    return LinkedSurvival(linkage, options, others[0], register, event, seed)


def _of_one_table(linkage: Linkage, source: int, options: Options) -> Survival:
    inputs, table = linkage.inputs, named_table(linkage.inputs, source)
    gaps = np.zeros(inputs.starts[-1], int)
    gaps[slice(*inputs.starts[source : source + 2])] = table.isna().sum(axis=1)
    people = Sides(linkage, (source, source), gaps).people(0)
    note = f"All the variables are in {inputs.labels[source]}, so no link is needed: each of its people counts once."
    return Survival([follow_up(table.iloc[people], options)], notes=[note])
