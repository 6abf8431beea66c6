"""One regression on linked data, which each method may be asked to estimate."""

from abc import ABC, abstractmethod
from copy import copy
from functools import cached_property
from numbers import Real
from typing import Self

import numpy as np
import pandas as pd

from jlink.core.errors import JlinkError
from jlink.core.linkage import Cutoffs, Linkage
from jlink.core.linked import adjusting, joint
from jlink.core.linked.candidates import PossibleLinks, Sides
from jlink.core.linked.estimate import Estimate
from jlink.core.linked.exchangeable import WEIGHTINGS, Errors, chambers
from jlink.core.linked.mixture import mixture
from jlink.core.linked.paired import Paired
from jlink.core.linked.variables import Placed
from jlink.core.regression.methods import FILE_METHODS, LINKAGE_METHODS
from jlink.core.regression.result import Options, Regression
from jlink.core.stats.design import Design
from jlink.core.stats.sample import EstimationSample
from jlink.core.stats.variables import Variables


class Study(ABC):
    """Holds each method's estimate once it has been asked for."""

    methods: tuple[str, ...]  # the default first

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

    @property
    @abstractmethod
    def design(self) -> Design: ...

    @property
    @abstractmethod
    def outcome(self) -> str: ...

    @property
    @abstractmethod
    def rows(self) -> float:
        """How many the corrected methods rest on."""

    @property
    @abstractmethod
    def notes(self) -> list[str]: ...

    @abstractmethod
    def probability(self) -> np.ndarray:
        """That each row of the naive fit is rightly linked."""


class LinkageStudy(Study):
    """As the linkage stood when this was made."""

    methods = LINKAGE_METHODS

    def __init__(self, placed: Placed, linkage: Linkage, options: Options, seed: int) -> None:
        super().__init__(options)
        self.placed, self.linkage, self.seed = placed, linkage, seed
        first, second = placed.tables
        self.sides = Sides(linkage, (first, second), placed.gaps(linkage.inputs))
        self.paired = Paired(placed, PossibleLinks.of(self.sides), options.family)
        self._take_links()

    def _take_links(self) -> None:
        self.cutoffs = self.linkage.cutoffs
        self._pairs, self._rows = self.sides.links(self.cutoffs)
        vars(self).pop("naive", None)

    @property
    def is_outdated(self) -> bool:
        return self.linkage.link_posterior is not self.sides.posterior

    def updated(self) -> Self:
        """Caught up with the linkage. Only verdicts change the corrected estimates; cutoffs do not."""
        if self.is_outdated:
            return type(self)(self.placed, self.linkage, self.options, self.seed)
        moved = copy(self)
        moved._take_links()
        return moved

    def _estimate(self, method: str) -> Estimate:
        if method in ("joint", "draws"):
            return (joint.joint if method == "joint" else joint.refitted)(
                self.paired, self.options, self.seed
            )
        if self.options.cluster is not None:
            raise JlinkError(f"method {method!r} gives no clustered errors; the joint model does")
        if method == "scheuren-winkler-1997":
            return adjusting.scheuren_winkler_iterated(self.paired, self.seed)
        return (adjusting.lahiri_larsen if method == "lahiri-larsen" else adjusting.scheuren_winkler)(
            self.paired
        )

    @cached_property
    def naive(self) -> Regression:
        return self._taken_as_true(self.placed.on(self._rows))

    def naive_at(self, upper: float) -> Regression:
        _, rows = self.sides.links(Cutoffs(upper, upper, self.cutoffs.scale))
        return self._taken_as_true(self.placed.on(rows).unlabelled())

    def _taken_as_true(self, links: Variables) -> Regression:
        if not len(links.index):
            raise JlinkError("no pair is a link at this cutoff; lower it")
        return Regression(self.placed.formula, EstimationSample.of(links), self.options)

    def probability(self) -> np.ndarray:
        return self.sides.posterior.probability[self._pairs[self.placed.on(self._rows).complete()]]

    @property
    def design(self) -> Design:
        return self.paired.design

    @property
    def outcome(self) -> str:
        return self.paired.problem.response.label

    @property
    def rows(self) -> float:
        return self.paired.links

    @property
    def notes(self) -> list[str]:
        notes = list(self.placed.notes)
        if (dropped := round(self.paired.dropped)) >= 1:
            notes.append(
                f"Missing values cost about {dropped:,} of the links; impute the linkage to keep them."
            )
        if not self.sides.posterior.duplicate_free:
            notes.append("A person with several records in a table counts once, by the fullest of them.")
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

    @property
    def design(self) -> Design:
        return self.naive.design

    @property
    def outcome(self) -> str:
        return self.naive.outcome

    @property
    def rows(self) -> float:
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
