"""A regression laid out on every pair that may be a match."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from jlink.core.errors import JlinkError
from jlink.core.linkage.posterior import PossibleLinks
from jlink.core.linked.variables import LinkedVariables
from jlink.core.stats.design import build_design
from jlink.core.stats.families import Family
from jlink.core.stats.glm import Problem, fit_model, with_dispersion
from jlink.core.stats.variables import Variables

UNLIKELY = 0.01  # such pairs have no say in the first fit
SPARE_LINKS = 3  # needed beyond one for each coefficient


class PairRegression:
    """`problem` has a row for each candidate with no missing value; `places` says which those are.

    Its columns are orthonormal among the expected links, so that a tiny ridge means the same for any data.
    `root` turns coefficients of those columns into the formula's.
    """

    def __init__(self, placed: LinkedVariables, candidates: PossibleLinks, family: Family) -> None:
        self.placed, self.candidates = placed, candidates
        variables = placed.on(candidates.rows)
        usable = variables.complete()
        self.dropped = float(candidates.probability[~usable].sum())
        self.links = float(candidates.probability[usable].sum())
        self._require_links(1)
        usable &= _in_linked_categories(variables, candidates.probability * usable)
        self.places, self.variables = np.flatnonzero(usable), variables.take(usable)
        self.probability = candidates.probability[usable]
        self.doubtful = int(usable[: candidates.doubtful].sum())
        self.design, self.matrix = build_design(placed.formula, self.variables)
        self._require_links(len(self.design.names))
        response = family.response(placed.formula.response, self.variables)
        problem = Problem(self.matrix, response, family, self.design.offset(self.variables))
        likely = problem.weighted(self.probability).take(self.probability > UNLIKELY)
        likely = with_dispersion(likely, list(self.design.names))
        solution = fit_model(likely, list(self.design.names))
        self.root, self.start = solution.root, solution.triangle @ solution.coefficients
        self.problem = replace(problem, matrix=self.matrix @ self.root, family=likely.family)

    def _require_links(self, coefficients: int) -> None:
        if self.links < coefficients + SPARE_LINKS:
            raise JlinkError(
                f"too few links: about {self.links:.0f} are expected to have all the variables, and the "
                f"model needs at least {coefficients + SPARE_LINKS}; link on more columns, or drop terms"
            )

    @cached_property
    def _columns(self) -> list[list[str]]:
        """Those of the tables that each coefficient depends on."""
        return [[name for factor, _ in parts for name in factor.columns] for parts in self.design.parts]

    @cached_property
    def own(self) -> np.ndarray:
        """The covariates that come wholly from the table of the response."""
        return self.matrix[:, [bool(names) and self.placed.is_own(names) for names in self._columns]]

    @cached_property
    def other(self) -> np.ndarray:
        return self.matrix[:, [bool(names) and self.placed.is_other(names) for names in self._columns]]

    @cached_property
    def unlinked(self) -> Problem:
        """The model of the response that its own table allows."""
        offsets = [name for offset in self.placed.formula.offsets for name in offset.columns]
        matrix = np.column_stack([np.ones(len(self.own)), self.own - self.own.mean(axis=0)])
        matrix /= np.maximum(np.linalg.norm(matrix, axis=0), 1e-300)
        return replace(self.problem, matrix=matrix, offset=self.problem.offset * self.placed.is_own(offsets))

    def on_all_pairs(self, values: np.ndarray) -> np.ndarray:
        """A row for each candidate, NaN where `problem` has none."""
        filled = np.full((len(self.candidates.rows), values.shape[1]), np.nan)
        filled[self.places] = values
        return filled


def _in_linked_categories(variables: Variables, probability: np.ndarray) -> np.ndarray:
    """A category that no link is likely to have can get no coefficient."""
    kept = np.ones(len(probability), bool)
    for values in variables.columns.values():
        if not isinstance(values, np.ndarray):
            codes = values.codes.astype(np.int64) + 1
            kept &= np.bincount(codes, probability * (probability > UNLIKELY))[codes] > 0.5
    return kept
