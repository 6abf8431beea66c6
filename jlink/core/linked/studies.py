"""One regression on linked data, which each method may be asked to estimate."""

from abc import ABC, abstractmethod
from copy import copy
from dataclasses import replace
from functools import cached_property
from numbers import Real

import numpy as np
import pandas as pd

from jlink.core.errors import JlinkError
from jlink.core.linkage import Cutoffs, Linkage
from jlink.core.linkage.posterior import PossibleLinks, Sides
from jlink.core.linked import adjusting, joint
from jlink.core.linked.estimate import Estimate
from jlink.core.linked.exchangeable import WEIGHTINGS, Errors, chambers
from jlink.core.linked.mixture import mixture
from jlink.core.linked.paired import PairRegression
from jlink.core.linked.variables import LinkedVariables, gaps, most_repeated
from jlink.core.regression.methods import FILE_METHODS, LINKAGE_METHODS
from jlink.core.regression.result import Options, Regression
from jlink.core.stats.design import Design
from jlink.core.stats.sample import EstimationSample


class Study(ABC):
    """Holds each method's estimate once it has been asked for."""

    methods: tuple[str, ...]  # the default first
    unit = "links"  # what its rows are

    def __init__(self, options: Options) -> None:
        self.options = options
        self._estimates: dict[str, Estimate] = {}

    def estimate(self, method: str) -> Estimate:
        """Of any method but the naive one."""
        if method not in self._estimates:
            self._estimates[method] = self._estimate(method)
        return self._estimates[method]

    @abstractmethod
    def _estimate(self, method: str) -> Estimate: ...

    @property
    @abstractmethod
    def naive(self) -> Regression:
        """The fit that takes the links as true."""

    @abstractmethod
    def design(self, method: str) -> Design: ...

    @property
    @abstractmethod
    def outcome(self) -> str: ...

    @abstractmethod
    def rows(self, method: str) -> float:
        """How many a corrected method rests on."""

    @property
    @abstractmethod
    def notes(self) -> list[str]: ...

    @abstractmethod
    def probability(self) -> np.ndarray:
        """That each row of the naive fit is rightly linked."""


class CutoffStudy(Study):
    """Of a linkage, as it stood when this was made."""

    def __init__(self, sides: Sides, options: Options, seed: int) -> None:
        super().__init__(options)
        self.sides, self.linkage, self.cutoffs, self.seed = sides, sides.linkage, sides.linkage.cutoffs, seed
        self.links = sides.links(self.cutoffs)

    @property
    def is_outdated(self) -> bool:
        return self.linkage.link_posterior is not self.sides.posterior

    def updated(self) -> "CutoffStudy":
        """Caught up with the linkage. Only verdicts change the corrected estimates; cutoffs do not."""
        if self.is_outdated:
            return self.again()
        if self.cutoffs == self.linkage.cutoffs:
            return self
        moved = copy(self)
        moved.cutoffs, moved.links = self.linkage.cutoffs, self.sides.links(self.linkage.cutoffs)
        vars(moved).pop("naive", None)
        return moved

    @abstractmethod
    def again(self) -> "CutoffStudy": ...

    @abstractmethod
    def taken_as_true(self, rows: np.ndarray, labelled: bool = True) -> Regression:
        """The ordinary fit, if these (links, 2) rows are the matches."""

    def naive_at(self, cutoffs: Cutoffs) -> Regression:
        if (cutoffs.upper, cutoffs.scale) == (self.cutoffs.upper, self.cutoffs.scale):
            return self.naive
        return self.taken_as_true(self.sides.links(cutoffs)[1], labelled=False)

    @cached_property
    def naive(self) -> Regression:
        return self.taken_as_true(self.links[1])


class LinkageStudy(CutoffStudy):
    """Of variables from two tables, on the people who are in both."""

    methods = LINKAGE_METHODS

    def __init__(self, placed: LinkedVariables, linkage: Linkage, options: Options, seed: int) -> None:
        first, second = placed.tables
        self._asked, self._gaps = (placed, options), gaps(linkage.inputs, placed.tables)
        sides = Sides(linkage, (first, second), self._gaps, most_repeated(linkage, (first, second)))
        if sides.many is not None and options.survey.cluster is None and options.errors in ("auto", "robust"):
            placed, person = placed.with_people(1 - sides.many)
            options = replace(options, survey=replace(options.survey, cluster=person))
        super().__init__(sides, options, seed)
        self.placed, self.paired = placed, PairRegression(placed, PossibleLinks.of(sides), options.family)

    def again(self) -> "LinkageStudy":
        return LinkageStudy(self._asked[0], self.linkage, self._asked[1], self.seed)

    def _paired_for(self, method: str) -> PairRegression:
        return self.paired if method in ("joint", "draws") or self.sides.many is None else self._one_to_one

    @cached_property
    def _one_to_one(self) -> PairRegression:
        """The classical corrections take one record of each person."""
        sides = Sides(self.linkage, self.sides.sources, self._gaps)
        return PairRegression(self.placed, PossibleLinks.of(sides), self.options.family)

    def _estimate(self, method: str) -> Estimate:
        paired = self._paired_for(method)
        if method in ("joint", "draws"):
            return (joint.joint if method == "joint" else joint.refitted)(paired, self.options, self.seed)
        if self._asked[1].survey:
            raise JlinkError(f"method {method!r} takes no cluster, weights or strata; the joint model does")
        if method == "scheuren-winkler-1997":
            return adjusting.scheuren_winkler_iterated(paired, self.seed)
        return (adjusting.lahiri_larsen if method == "lahiri-larsen" else adjusting.scheuren_winkler)(paired)

    def taken_as_true(self, rows: np.ndarray, labelled: bool = True) -> Regression:
        links = self.placed.on(rows, labelled)
        if not len(links.index):
            raise JlinkError("no pair is a link at this cutoff; lower it")
        return Regression(self.placed.formula, EstimationSample.of(links), self.options)

    def probability(self) -> np.ndarray:
        pairs, rows = self.links
        return self.sides.posterior.probability[pairs[self.placed.on(rows).complete()]]

    def design(self, method: str) -> Design:
        return self._paired_for(method).design

    def rows(self, method: str) -> float:
        return self._paired_for(method).links

    @property
    def outcome(self) -> str:
        return self.paired.problem.response.label

    @property
    def notes(self) -> list[str]:
        notes, sides, labels = list(self.placed.notes), self.sides, self.linkage.inputs.labels
        if (dropped := round(self.paired.dropped)) >= 1:
            notes.append(
                f"Missing values cost about {dropped:,} of the links; impute the linkage to keep them."
            )
        for side, source in enumerate(sides.sources):
            if side == sides.many:
                notes.append(
                    f"Every record of a person in {labels[source]} counts, but for exact duplicates; Lahiri and "
                    "Larsen's and Scheuren and Winkler's methods take one of them."
                )
            elif not self.linkage.unique[source]:
                notes.append(
                    f"A person with several records in {labels[source]} counts once, by the fullest."
                )
        if survey := self.options.survey:
            notes.append(
                f"Errors follow the sampling design: {', '.join(survey.columns)}."
                if survey.is_survey
                else f"Errors are clustered by {survey.cluster}."
            )
        return [*notes, *self.linkage.cautions]


class FileStudy(Study):
    """A table that someone else linked, whose response may belong to another row."""

    def __init__(self, naive: Regression, correct: object, by: str | None, audited: object) -> None:
        super().__init__(naive.options)
        self._naive, self.errors = naive, None if correct is None else _errors(naive, correct, by, audited)
        self.methods = FILE_METHODS[len(WEIGHTINGS) * (self.errors is None) :]

    def _estimate(self, method: str) -> Estimate:
        if method == "mixture":
            return mixture(self.naive)
        assert self.errors is not None
        return chambers(self.naive, self.errors, WEIGHTINGS[method])

    def probability(self) -> np.ndarray:
        found = self.estimate("mixture").probability if self.errors is None else self.errors.correct
        assert found is not None
        return found

    @property
    def naive(self) -> Regression:
        return self._naive

    def design(self, method: str) -> Design:
        return self.naive.design

    @property
    def outcome(self) -> str:
        return self.naive.outcome

    def rows(self, method: str) -> float:
        return self.naive.nobs

    @property
    def notes(self) -> list[str]:
        assumed = "The response is taken to come from one source, and all the covariates from the other."
        return [assumed, *self.naive.sample.notes]


def _errors(naive: Regression, correct: object, by: str | None, audited: object) -> Errors:
    columns = naive.sample.variables.columns
    if isinstance(correct, Real):
        rates = np.full(naive.nobs, float(correct))
    else:
        rates = np.asarray(pd.to_numeric(np.asarray(columns[str(correct)]), errors="coerce"), float)
    if not ((rates > 0) & (rates <= 1)).all():
        raise JlinkError(
            f"`correct` ({correct!r}) is the share of the links that are right: above 0 and at most 1"
        )
    if audited is not None and not (isinstance(audited, Real) and 1 <= float(audited) < np.inf):
        raise JlinkError(f"`audited` is the number of links that were checked in each block, not {audited!r}")
    block = np.zeros(naive.nobs, int) if by is None else pd.factorize(columns[by])[0]
    return Errors(rates, block, None if audited is None else float(audited))
