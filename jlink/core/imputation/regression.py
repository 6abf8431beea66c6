"""A regression fitted to each completed table, and pooled."""

from collections.abc import Callable, Iterator
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from jlink.core.errors import JlinkError, require_choice
from jlink.core.imputation import rubin
from jlink.core.imputation.pooling import Pooled, on_each
from jlink.core.regression import Coefficients, Regression, regress

if TYPE_CHECKING:
    from jlink.core.imputation.result import Imputation


class PooledRegression(Coefficients):
    """`analysis` repeats it on another imputation, for the widget."""

    def __init__(
        self,
        fits: Iterator[Regression],
        imputation: "Imputation",
        analysis: Callable[["Imputation"], "PooledRegression"],
    ) -> None:
        first = next(fits)
        figures = [(fit.params, fit.cov_params(), np.min(fit.df)) for fit in chain([first], fits)]
        params, covariances, df = zip(*figures, strict=True)
        if any(not each.index.equals(first.params.index) for each in params):
            raise JlinkError("the completed tables give different terms, as a category is absent from some")
        self.imputation, self.analysis, self.nobs = imputation, analysis, first.nobs
        self._complete_df = float(min(df))
        self._within = np.array(covariances)
        self._pooled = Pooled(list(params), self._within.diagonal(axis1=1, axis2=2), self._complete_df)
        self.estimates, rules = self._pooled.estimates, self._pooled.rules
        covariance = self._within.mean(axis=0) + rubin.between_covariance(self.estimates.to_numpy())
        outcome = first.problem.response.label
        super().__init__(
            first.design, first.options.family, rules.estimate, covariance, rules.df, first.level, outcome
        )
        self.notes = [*imputation.cautions, *first.sample.notes, *self._unmodelled()]

    def table(self) -> pd.DataFrame:
        return super().table().assign(df=self.df, fmi=self._pooled.rules.fmi)

    def variances(self) -> pd.DataFrame:
        return self._pooled.variances()

    def test(self, *terms: str) -> pd.Series:
        """The Wald test that these terms, by default all but the intercept, can be dropped together."""
        for term in terms:
            require_choice("term", term, dict.fromkeys(self.design.terms))
        chosen = np.isin(self.design.terms, terms or self.design.formula.labels or self.design.terms)
        estimates, within = self.estimates.to_numpy()[:, chosen], self._within[:, chosen][:, :, chosen]
        return pd.Series(rubin.wald_test(estimates, within, self._complete_df))

    def _unmodelled(self) -> list[str]:
        """Warnings for what the formula asks about and the imputation did not know of."""
        if self.imputation.settings.is_single:
            return []
        formula, source = self.design.formula, self.imputation.source
        filled = {str(column.name) for column in source.columns if len(column.holes)}
        if not filled & set(formula.columns):
            return []
        unknown = [str(name) for name in source.passed if str(name) in formula.columns]
        unknown += [
            label
            for label, term in zip(formula.labels, formula.terms, strict=True)
            if len(term) > 1 or "**" in label or "^" in label
        ]
        if not unknown:
            return []
        return [f"The imputation did not model {', '.join(unknown)}, which pulls such effects towards zero."]

    def _footer(self) -> list[str]:
        return ["", f"{self.nobs:,} rows; {self.imputation.summary}.", *self.notes]


def pool_regression(formula: str, imputation: "Imputation", **options: Any) -> PooledRegression:
    """`regress` on each completed table, with these options, pooled."""
    fits = on_each(imputation, lambda table: regress(formula, table, **options))
    return PooledRegression(fits, imputation, lambda other: pool_regression(formula, other, **options))
