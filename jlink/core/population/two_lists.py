"""The population size from two lists."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from jlink.core.errors import JlinkError, require_choice
from jlink.core.likelihood.hypergeometric import SizeCurve, checked_counts, log_likelihood
from jlink.core.population import estimators
from jlink.core.population.estimators import Estimate
from jlink.core.population.histories import Histories
from jlink.core.population.link_errors import LinkErrors
from jlink.core.population.posterior import DEFAULT_PRIOR, PRIORS, SizePosterior, is_proper, posterior
from jlink.core.population.result import PopulationSize
from jlink.core.population.sensitivity import dependence_note, require_odds_ratio, under_dependence

PRIOR_FREE = {
    "likelihood": estimators.by_likelihood,
    "exact": estimators.exact,
    "chapman": estimators.chapman,
    "petersen": estimators.petersen,
}
METHODS = [*PRIOR_FREE, "bayes"]
FEW = 5


@dataclass(frozen=True, repr=False)
class TwoLists(PopulationSize):
    """A population size from two lists.

    n1, n2, m: those on the first list, on the second, and on both.
    method, prior, dependence, level: as `capture_recapture` describes them.
    errors: with these, m counts links, and the answer is corrected for those that are false or missing.
    lists: their names.
    """

    n1: int
    n2: int
    m: int
    method: str = "auto"
    prior: str = DEFAULT_PRIOR
    errors: LinkErrors | None = None
    level: float = 0.95
    lists: tuple[str, str] = ("list 1", "list 2")
    dependence: float = 1

    def __post_init__(self) -> None:
        for name, count in zip(("n1", "n2", "m"), checked_counts(self.n1, self.n2, self.m), strict=True):
            object.__setattr__(self, name, count)  # Python's own integers, whose products cannot overflow
        require_choice("method", self.method, ["auto", *METHODS])
        require_odds_ratio(self.dependence)
        require_choice("prior", self.prior, PRIORS)
        self.answer  # noqa: B018 (bad input fails here, and not when the result is first read)

    @classmethod
    def of(cls, histories: Histories, **options: Any) -> Self:
        first, second = histories.sizes
        return cls(
            first, second, histories.counts[3], lists=(histories.lists[0], histories.lists[1]), **options
        )

    @property
    def estimator(self) -> str:
        """The method in use. Where a count is small, only the exact interval keeps its level."""
        if self.method != "auto":
            return self.method
        return "exact" if min(self.m, self.n1 - self.m, self.n2 - self.m) < FEW else "likelihood"

    @cached_property
    def answer(self) -> Estimate:
        if not self.errors:
            return self.by(self.estimator)
        corrected = self.errors.estimate(self.n1, self.n2, self.m, self.level, self.prior)
        return under_dependence(corrected, self.seen, self.dependence, self.level)

    def at_level(self, level: float) -> Self:
        return replace(self, level=level)

    def by(self, method: str) -> Estimate:
        """One method's estimate, with the overlap taken as true."""
        if method == "bayes":
            found = estimators.bayes(self.n1, self.n2, self.m, self.level, self.prior)
        else:
            found = PRIOR_FREE[method](self.n1, self.n2, self.m, self.level)
        return under_dependence(found, self.n1 + self.n2 - self.m, self.dependence, self.level)

    @property
    def overlap(self) -> float:
        return self.errors.overlap(self.n1, self.n2, self.m) if self.errors else self.m

    @property
    def seen(self) -> float:
        return self.n1 + self.n2 - self.overlap

    @cached_property
    def posterior(self) -> SizePosterior:
        if self.errors:
            return self.errors.posterior(self.n1, self.n2, self.m, self.prior)
        return posterior(self.n1, self.n2, self.m, self.prior)

    @property
    def cells(self) -> pd.DataFrame:
        """The two-by-two table, with the estimate of its unseen cell."""
        first, second = ([f"on {name}", f"not on {name}"] for name in self.lists)
        both = self.overlap
        return pd.DataFrame([[both, self.n1 - both], [self.n2 - both, self.unseen]], first, second)

    def table(self) -> pd.DataFrame:
        """Each method's estimate, interval and standard error, that of the answer first."""
        usable = [method for method in METHODS if method != "bayes" or is_proper(self.m, self.prior)]
        rows = {"corrected": self.answer} if self.errors else {}
        rows |= {
            method: self.by(method) for method in sorted(usable, key=lambda name: name != self.estimator)
        }
        return pd.DataFrame(list(rows.values()), pd.Index(list(rows), name="method"), dtype=float)

    def curve(self) -> pd.DataFrame:
        """By size: the likelihood of m, also relative to its maximum, and the posterior probability."""
        curve = SizeCurve(self.n1, self.n2, self.m)
        sizes = curve.grid
        if self.errors and self.interval[1] < np.inf:
            ends = max(self.posterior.quantile(0.0005) - 1, self.n1, self.n2), 1.6 * self.interval[1]
            more = np.linspace(ends[0], min(ends[1], self.posterior.quantile(0.9995)), 101)
            sizes = np.union1d(sizes, more.round())
        loglik = log_likelihood(sizes, self.n1, self.n2, self.m)
        columns = {"likelihood": np.exp(loglik), "relative": np.exp(loglik - curve.height)}
        if self.errors or is_proper(self.m, self.prior):
            columns["posterior"] = self.posterior.cdf(sizes) - self.posterior.cdf(sizes - 1)
        if self.dependence != 1:
            sizes = np.maximum(self.seen + self.dependence * (sizes - self.seen), 0)
        return pd.DataFrame(columns, pd.Index(sizes, name="N"))

    @property
    def basis(self) -> str:
        lists = f"From lists of {self.n1:,} and {self.n2:,} with {self.m:,}"
        if self.errors:
            return f"{lists} links, corrected for link errors"
        return f"{lists} in common" + (f" and the {self.prior} prior" if self.method == "bayes" else "")

    @property
    def notes(self) -> list[str]:
        notes = [dependence_note(self.dependence)]
        if self.errors:
            notes.append("Only the corrected row allows for link errors; the others take the links as true.")
        elif (
            self.estimator == "likelihood"
            and self.dependence == 1
            and len(ties := SizeCurve(self.n1, self.n2, self.m).ties) > 1
        ):
            notes.append(f"The likelihood is equally high at {ties[0]:,} and {ties[1]:,}.")
        if 0 < self.m < FEW and self.estimator != "exact" and not self.errors:
            notes.append("With so few in common, only the exact interval is sure to keep its level.")
        return notes


def link_errors(missed: float | None, false: float | None, source: str) -> LinkErrors | None:
    if missed is None and false is None and source != "both":
        raise JlinkError("false_links_from has no effect without false_link_rate")
    return LinkErrors(missed or 0.0, false or 0.0, source) if missed or false else None
