"""Regression of whether a record has a match, or of how many it has, on the columns of its own table."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from jlink.core.errors import JlinkError
from jlink.core.linkage import Linkage
from jlink.core.linkage.posterior import HasMatch, MatchCount, MatchSampler, Sides, whitened
from jlink.core.linked.estimate import Estimate, pooled
from jlink.core.linked.studies import CutoffStudy
from jlink.core.linked.variables import gaps, homes_of, named_table
from jlink.core.regression.result import Options, Regression
from jlink.core.stats.design import Design, build_design, formula_variables
from jlink.core.stats.formula import Formula, parse_formula
from jlink.core.stats.sample import EstimationSample

DRAWS = 30
OUTCOMES = {"linked": HasMatch, "n_links": MatchCount}


def formula_of_links(text: str, linkage: Linkage) -> Formula | None:
    """The formula, if its response is one of `OUTCOMES` and no table has a column of that name."""
    names = tuple(homes_of(linkage.inputs))
    ours = [name for name in OUTCOMES if name not in map(str.casefold, names)]
    response = str(text).partition("~")[0].strip().casefold()
    return parse_formula(text, (*names, response)) if response in ours else None


class MatchStudy(CutoffStudy):
    """Every person of the covariates' table is a row, whether linked or not."""

    methods = ("joint", "naive")
    unit = "records"

    def __init__(self, formula: Formula, linkage: Linkage, options: Options, seed: int) -> None:
        self.formula, inputs, homes = formula, linkage.inputs, homes_of(linkage.inputs)
        self.name = formula.response.label
        holding = [
            {source for source, _ in homes[name]} for name in (*formula.covariates, *options.survey.columns)
        ]
        if len(inputs.sizes) != 2 or not (tables := {0, 1}.intersection(*holding)):
            raise JlinkError(
                f"{self.name} takes a linkage of two tables, and covariates from one of them, since the unlinked "
                "have no values in the other"
            )
        self.side = side = min(tables)
        table = named_table(inputs, side)
        variables = formula_variables(formula, table.assign(**{self.name: 0.0}), survey=options.survey)
        order = gaps(inputs, {side: variables})
        super().__init__(
            Sides(linkage, (0, 1), order, 1 - side if self.name == "n_links" else None), options, seed
        )
        people = self.sides.people(side)
        self.people = variables.take(np.isin(np.arange(len(table)), people))
        self.whole = self.people.complete()
        complete = EstimationSample.of(self.people).variables
        columns = [build_design(formula, complete)[1], options.survey.weights_of(complete)[:, None]]
        self.sampler = MatchSampler(self.sides, side, people[self.whole], whitened(np.hstack(columns)))

    def again(self) -> "MatchStudy":
        return MatchStudy(self.formula, self.linkage, self.options, self.seed)

    def _fitted(self, values: np.ndarray) -> Regression:
        column = np.zeros(len(self.whole))
        column[self.whole] = values
        variables = replace(self.people, columns=self.people.columns | {self.name: column})
        return Regression(self.formula, EstimationSample.of(variables), self.options)

    def _counts(self, rows: np.ndarray) -> np.ndarray:
        counts = np.bincount(self.sampler.records(rows) + 1, minlength=self.whole.sum() + 1)
        return counts[1:] if self.name == "n_links" else counts[1:] > 0

    def taken_as_true(self, rows: np.ndarray, labelled: bool = True) -> Regression:
        return self._fitted(self._counts(rows))

    @cached_property
    def _values(self) -> list[np.ndarray]:
        outcome, rng = OUTCOMES[self.name](self.sampler), np.random.default_rng([self.seed, 1])
        return [outcome.values(draw, rng) for draw in self.sampler.draws(outcome, DRAWS, self.seed)]

    def _estimate(self, method: str) -> Estimate:
        return pooled(map(self._fitted, self._values))

    def probability(self) -> np.ndarray:
        return np.mean(np.equal(self._values, self._counts(self.links[1])), axis=0)

    def design(self, method: str) -> Design:
        return build_design(self.formula, self.people.take(self.whole))[0]

    def rows(self, method: str) -> float:
        return float(self.whole.sum())

    @property
    def outcome(self) -> str:
        return "having a match" if self.name == "linked" else "matches"

    @property
    def notes(self) -> list[str]:
        label = self.linkage.inputs.labels[self.side]
        whose = f"Each person in {label} is a row, with or without a link."
        return [whose, *EstimationSample.of(self.people).notes, *self.linkage.cautions]
