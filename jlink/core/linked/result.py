"""A regression that allows for false links."""

from collections.abc import Collection
from contextlib import suppress
from typing import Self

import numpy as np
import pandas as pd

from jlink.core.errors import JlinkError, require_choice
from jlink.core.linked.cutoffs import by_cutoff
from jlink.core.linked.estimate import Estimate
from jlink.core.linked.studies import CutoffStudy, LinkageStudy, Study
from jlink.core.regression.result import Regression
from jlink.core.stats.coefficients import Coefficients, figure
from jlink.core.work import progress

NAMES = {
    "joint": "the joint model of links and regression",
    "lahiri-larsen": "Lahiri and Larsen's correction",
    "scheuren-winkler": "Scheuren and Winkler's correction",
    "scheuren-winkler-1997": "Scheuren and Winkler's iterated correction",
    "draws": "refitting on draws of the links",
    "naive": "taking the links as true",
    "chambers": "Chambers' correction",
    "chambers-ratio": "Chambers' ratio correction",
    "mixture": "the mixture model",
}
CAVEATS = {
    "lahiri-larsen": "This method is biased if the covariates go with the keys or with those of the "
    "response's own table.",
    "scheuren-winkler": "This method removes only part of the bias.",
    "scheuren-winkler-1997": "This method links on its own predictions, which can overstate an association.",
    "draws": "This method stays attenuated, because the links are drawn without the response.",
    "naive": "False links pull these effects towards zero, and the intervals do not allow for it.",
    "mixture": "This method takes any outlier for a false link, and needs a clear relation.",
}


class LinkedRegression(Coefficients):
    """One method's answer. The others are a call away, and share its work.

    It has the `table()`, `params`, `bse`, `conf_int()` and `predict()` of an ordinary fit. `method` names the
    correction, `naive` is the fit that takes the links as true, and `compare()` sets the methods side by side.
    """

    def __init__(self, study: Study, method: str) -> None:
        require_choice("method", method, ("auto", *study.methods))
        self.study, self.method = study, study.methods[0] if method == "auto" else method
        if self.method == "naive":
            fit = study.naive
            design, self.nobs = fit.design, fit.nobs
            self._estimate = Estimate(fit.params.to_numpy(), fit.cov_params().to_numpy(), fit.df)
        else:
            design, self.nobs, self._estimate = (
                study.design(self.method),
                round(study.rows(self.method)),
                study.estimate(self.method),
            )
        found, options = self._estimate, study.options
        super().__init__(
            design,
            options.family,
            found.coefficients,
            found.covariance,
            found.df,
            options.level,
            study.outcome,
        )

    def using(self, method: str) -> Self:
        """The same regression by another of the methods that `compare` lists."""
        return type(self)(self.study, method)

    def updated(self) -> Self:
        """With the linkage's present cutoffs and verdicts."""
        return type(self)(self.study.updated(), self.method) if isinstance(self.study, CutoffStudy) else self

    @property
    def naive(self) -> Regression:
        """The ordinary fit to the accepted links, with its diagnostics."""
        return self.study.naive

    @property
    def correct(self) -> float | None:
        """The share of right links that the mixture model finds."""
        return self._estimate.correct

    def table(self) -> pd.DataFrame:
        share = self._estimate.linkage_share
        return super().table() if share is None else super().table().assign(linkage_share=share)

    def compare(self, methods: Collection[str] | None = None) -> pd.DataFrame:
        """Each of these methods, by default of all, that has an answer, by term."""
        for method in methods or ():
            require_choice("method", method, self.study.methods)
        tables = {}
        for method in progress([m for m in self.study.methods if methods is None or m in methods], "Methods"):
            with suppress(JlinkError):
                tables[method] = self.using(method).table()[["estimate", "se", "low", "high"]]
        return pd.concat(tables, names=["method", "term"])

    def by_cutoff(self, cutoffs: object = None) -> pd.DataFrame:
        """The naive estimates at each upper cutoff that leaves enough links, on the linkage's scale."""
        if not isinstance(self.study, CutoffStudy):
            raise JlinkError("a file that someone else linked has no cutoffs")
        return by_cutoff(self.study.linkage, self.study.updated().naive_at, cutoffs)

    def diagnostics(self) -> pd.DataFrame:
        """The residuals and influence of each accepted link, with the probability that it is right."""
        return self.naive.diagnostics().assign(probability=self.study.probability())

    @property
    def reading(self) -> str:
        sentence = super().reading.removesuffix(".")
        if self.method == "naive":
            return f"{sentence}, if the links are taken as true."
        with suppress(JlinkError, KeyError):
            naive = self.naive.params[self.term]
            naive = np.exp(min(naive, 700)) if self._family.ratio and self.design.plain_effects else naive
            return f"{sentence}; taking the links as true would give {figure(naive)}."
        return f"{sentence}."

    @property
    def notes(self) -> list[str]:
        expected = isinstance(self.study, LinkageStudy) and self.method != "naive"
        basis = f"By {NAMES[self.method]}, on {'about ' * expected}{self.nobs:,} {self.study.unit}."
        found = [] if self.correct is None else [f"About {self.correct:.0%} of the links seem right."]
        caveat = [CAVEATS[self.method]] if self.method in CAVEATS else []
        return [basis, *found, *caveat, *self.study.notes]

    def _footer(self) -> list[str]:
        return ["", *self.notes]
