"""A regression fitted to each completed table, and pooled."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from jlink.core.errors import JlinkError, require_choice
from jlink.core.imputation.pooling import Pooled, on_each
from jlink.core.regression import Coefficients, Options, Regression, fit_table
from jlink.core.regression.covariance import Uncertainty, uncertainty
from jlink.core.stats import rubin
from jlink.core.stats.formula import parse_formula
from jlink.core.stats.variables import column_names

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
        params, found = _with_like_errors(chain([first], fits))
        if any(not each.index.equals(first.params.index) for each in params):
            raise JlinkError("the completed tables give different terms, as a category is absent from some")
        self.imputation, self.analysis, self.nobs = imputation, analysis, first.nobs
        self._uncertainty, self.errors = found[0], found[0].kind
        self._within = np.array([each.covariance for each in found])
        self._most_df = (
            first.df_resid
        )  # of complete data, which are finite for a logistic fit too, as in mice
        df = np.minimum(np.array([each.df for each in found]).mean(axis=0), self._most_df)
        self._pooled = Pooled(params, self._within.diagonal(axis1=1, axis2=2), df)
        self.estimates, rules = self._pooled.estimates, self._pooled.rules
        covariance = self._within.mean(axis=0) + rubin.between_covariance(self.estimates.to_numpy())
        outcome = first.problem.response.label
        super().__init__(
            first.design, first.options.family, rules.estimate, covariance, rules.df, first.level, outcome
        )
        self.notes = [*imputation.cautions, *first.sample.notes, *self._unmodelled()]
        if (survey := first.options.survey) and first.uncertainty.units is not None:
            self.notes.append(survey.describe(first.uncertainty.units))
            if survey.is_survey and not imputation.settings.survey and not imputation.settings.is_single:
                self.notes.append(
                    "The imputation did not know the survey's design, which can bias weighted estimates; "
                    "give impute the same weights, strata and cluster."
                )
        if self.errors == "robust" and first.options.errors == "auto":
            self.notes.append(
                "The residuals do not vary as the model assumes, so the errors are robust (HC3); "
                "errors='classical' gives the model's own."
            )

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
        factor, df = self._uncertainty.joint(np.eye(len(chosen))[chosen])
        return pd.Series(rubin.wald_test(estimates, within / factor, min(df, self._most_df)))

    def _df_at(self, matrix: np.ndarray) -> np.ndarray:
        within = np.einsum("ij,ij->i", matrix @ self._within.mean(axis=0), matrix).clip(0)
        complete = np.minimum(self._uncertainty.df_of(matrix), self._most_df)
        return rubin.combine(self.estimates.to_numpy() @ matrix.T, within[None], complete).df

    def _unmodelled(self) -> list[str]:
        """Warnings for what the formula asks about and the imputation did not know of."""
        if self.imputation.settings.is_single:
            return []
        formula, source = self.design.formula, self.imputation.source
        filled = {str(column.name) for column in source.columns if len(column.missing_rows)}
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


def _with_like_errors(fits: Iterator[Regression]) -> tuple[list[pd.Series], list[Uncertainty]]:
    """One kind of errors for all tables: robust if half of them or more call for it."""
    params, chosen, others = [], [], []
    for fit in fits:
        params.append(fit.params)
        chosen.append(fit.uncertainty)
        can_switch = fit.problem.family.has_scale or fit.problem.holds_counts
        if can_switch and fit.options.errors == "auto" and not fit.options.survey:
            others.append(uncertainty(fit, "classical" if fit.errors == "robust" else "robust"))
    if len(others) < len(chosen):
        return params, chosen
    kind = "robust" if 2 * sum(each.kind == "robust" for each in chosen) >= len(chosen) else "classical"
    return params, [each for each in chosen + others if each.kind == kind]


def pool_regression(
    formula: str, imputation: "Imputation", options: Options | None = None
) -> PooledRegression:
    """The regression on each completed table, pooled; by default under the design that `impute` was given."""
    options = options or Options()
    if not options.survey and options.errors in ("auto", "robust"):
        options = replace(options, survey=imputation.settings.survey)
    needs = parse_formula(formula, column_names(imputation.source.frame)).columns
    fits = on_each(imputation, lambda table: fit_table(formula, table, options), needs)
    return PooledRegression(fits, imputation, lambda other: pool_regression(formula, other, options))
