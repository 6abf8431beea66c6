"""A regression fitted to one table."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from jlink.core.errors import JlinkError, require_choice
from jlink.core.regression import comparison, diagnostics
from jlink.core.regression.covariance import ERRORS, design_based, uncertainty
from jlink.core.regression.curves import Curve, fit_curves, ranking
from jlink.core.regression.fitted import Fitted
from jlink.core.regression.heteroscedasticity import ResidualScale
from jlink.core.regression.profile import profile_limits
from jlink.core.stats.coefficients import Coefficients, critical_value, figure
from jlink.core.stats.design import WIDE, build_design, formula_variables
from jlink.core.stats.families import GAUSSIAN, Family
from jlink.core.stats.formula import Formula, parse_formula
from jlink.core.stats.glm import Problem, fit_model, with_dispersion
from jlink.core.stats.sample import EstimationSample
from jlink.core.stats.survey import SurveyDesign
from jlink.core.stats.variables import column_names
from jlink.core.tables import as_table
from jlink.core.tables.frames import own_copy


@dataclass(frozen=True)
class Options:
    family: Family = GAUSSIAN
    errors: str = "auto"
    survey: SurveyDesign = field(default_factory=SurveyDesign)
    level: float = 0.95

    def __post_init__(self) -> None:
        require_choice("errors", self.errors, ERRORS)
        if self.survey.is_survey:
            require_choice("errors for a survey", self.errors, ["auto", "robust"])
        elif self.survey:
            require_choice("clustered errors", self.errors, ["auto", "robust", "HC0", "HC1"])

    def among(self, columns: tuple[str, ...]) -> "Options":
        """With the columns spelt as the table spells them."""
        return replace(self, survey=self.survey.among(columns))


def fit_table(text: str, data: Any, options: Options, exclude: Any = None) -> "Regression":
    table = as_table(data, "the table")
    formula, options = parse_formula(text, column_names(table)), options.among(column_names(table))
    sample = EstimationSample.of(formula_variables(formula, table, survey=options.survey))
    return Regression(formula, sample if exclude is None else sample.excluding(exclude), options)


class Regression(Fitted, Coefficients):
    """A generalised linear model of one table. All but the estimates and their covariance is computed on demand.

    `table()` has the coefficients, and `params`, `bse`, `pvalues` and `conf_int()` its columns. `errors` says which
    standard errors they are, and `notes` what a reader must know. `predict`, `statistics`, `tests`, `checks` and
    `diagnostics` look further, and `refit` leaves out rows or terms.
    """

    def __init__(self, formula: Formula, sample: EstimationSample, options: Options) -> None:
        family, variables = options.family, sample.variables
        response = family.response(formula.response, variables)
        design, matrix = build_design(formula, variables, sparse=True)
        self.sample, self.options = sample, options
        problem = Problem(matrix, response, family, design.offset(variables))
        if options.survey.weights is not None:
            weights = options.survey.weights_of(variables)
            problem = problem.weighted(weights / weights.mean())
        problem = with_dispersion(problem, list(design.names))
        Fitted.__init__(self, problem, fit_model(problem, list(design.names)))
        self.df_model = len(design.names) - design.has_constant
        if survey := options.survey:
            sampled = sample.sampled if survey.is_survey else variables
            used = sample.positions if survey.is_survey else np.arange(self.nobs)
            found = design_based(self, options.errors, survey, survey.units(sampled, used))
        else:
            found = uncertainty(self, options.errors)
        self.uncertainty, self.errors = found, found.kind
        self._profiles: dict[tuple[float, int], np.ndarray] = {}
        estimates = self.solution.coefficients
        Coefficients.__init__(
            self, design, problem.family, estimates, found.covariance, found.df, options.level, response.label
        )

    @property
    def fittedvalues(self) -> pd.Series:
        return pd.Series(self._family.mean(self.eta), self.sample.variables.index)

    @property
    def resid(self) -> pd.Series:
        return self.problem.response.values - self.fittedvalues

    @cached_property
    def null_deviance(self) -> float:
        """Of the model with a constant alone; with none, if this one has none."""
        problem, width = self.problem, int(self.design.has_constant)
        overall = problem.family.start(problem.response.pooled()) - problem.offset.mean()
        return problem.deviance_of(np.ones((self.nobs, width)), overall[:width])

    @property
    def rsquared(self) -> float:
        """The share of the null deviance that the terms explain."""
        return 1 - self.deviance / self.null_deviance if self.null_deviance else 0.0

    @property
    def llf(self) -> float:
        return self.problem.loglike(self.deviance)

    @property
    def aic(self) -> float:
        return float(self.statistics().get("aic", np.nan))

    @property
    def excluded(self) -> pd.Index:
        return self.sample.excluded

    @property
    def notes(self) -> list[str]:
        """What a reader of the figures must know: rows left out, the kind of errors, and warnings."""
        return [*self.sample.notes, *diagnostics.warnings(self)]

    def loglike(self, params: Any) -> float:
        """The log-likelihood at these coefficients; in a linear model, at the best variance for them."""
        if isinstance(params, dict | pd.Series):
            params = pd.Series(params).reindex(self.design.names)
        values = np.asarray(params, dtype=float)
        if values.shape != self.params.shape or np.isnan(values).any():
            raise JlinkError(f"loglike takes one number for each of {', '.join(self.design.names)}")
        return self.problem.loglike(
            self._family.deviance(self.problem.response, self.problem.predictor(values))
        )

    def predictor_of_all(self) -> np.ndarray:
        """The linear predictor of every complete row; NaN for the excluded, if any is beyond the model."""
        kept, eta = self.sample.kept, np.full(len(self.sample.kept), np.nan)
        eta[kept] = self.eta
        if not kept.all():
            with suppress(JlinkError):
                rows = self.sample.complete.take(~kept)
                eta[~kept] = self.design.matrix(rows) @ self.solution.coefficients + self.design.offset(rows)
        return eta

    def statistics(self) -> pd.Series:
        """Figures about the fit as a whole."""
        return self._statistics.copy()

    def anova(self) -> pd.DataFrame:
        """The variance (or deviance) split into what each term adds in turn, and the rest."""
        return comparison.decomposition(self)

    def tests(self) -> pd.DataFrame:
        """For each term that no interaction contains, the test of dropping it."""
        return comparison.term_tests(self)

    def compare(self, other: "Regression") -> pd.DataFrame:
        """Both models on the rows they share, with a test if one contains the other."""
        if not isinstance(other, Regression):
            raise JlinkError("compare takes another regression on the same table")
        return comparison.compare(self, other)

    def diagnostics(self) -> pd.DataFrame:
        """Residuals, leverage and influence of each fitted row."""
        return own_copy(self._diagnostics)

    def dfbetas(self) -> pd.DataFrame:
        """How far each row pulls each coefficient, in standard errors."""
        return diagnostics.dfbetas(self)

    def vif(self) -> pd.Series:
        return diagnostics.variance_inflation(self)

    def correlations(self) -> pd.DataFrame:
        return diagnostics.correlations(self)

    def checks(self) -> pd.DataFrame:
        """Tests of the model's assumptions."""
        return diagnostics.checks(self)

    def refit(self, exclude: Any = None, drop: Any = ()) -> "Regression":
        """The same table's fit with just the rows `exclude` left out, and without the terms `drop`."""
        sample = self.sample if exclude is None else self.sample.excluding(exclude)
        formula = self.design.formula.without([drop] if isinstance(drop, str) else list(drop))
        return Regression(formula, sample, self.options)

    def curve(self, shape: str, degree: int = 2, method: str = "auto", ceiling: float = 1.0) -> Curve:
        """A curve through the same rows, if there is one covariate."""
        return Curve(self, shape, degree, method, ceiling)

    def curves(self, degree: int = 2, method: str = "auto", ceiling: float = 1.0) -> pd.DataFrame:
        """Every curve, best first by residual variance on the original scale."""
        return ranking(fit_curves(self, degree, method, ceiling))

    @cached_property
    def _statistics(self) -> pd.Series:
        return comparison.statistics(self)

    @cached_property
    def _diagnostics(self) -> pd.DataFrame:
        return diagnostics.by_row(self)

    @cached_property
    def _noise(self) -> ResidualScale:
        return ResidualScale(self, equal=self.errors != "robust")

    def _limits(self, level: float, which: list[int] | None = None) -> np.ndarray:
        if not self._family.is_profiled or self.errors != "classical":
            return super()._limits(level, which)
        which = list(range(len(self.params))) if which is None else which
        sizes, z = Counter(self.design.terms), float(critical_value(level, np.inf))
        profiled = [
            at for at in which if sizes[self.design.terms[at]] <= WIDE
        ]  # each of 900 would be a refit
        if new := [at for at in profiled if (level, at) not in self._profiles]:
            self._profiles |= {
                (level, at): pair for at, pair in zip(new, profile_limits(self, new, z), strict=True)
            }
        wald = super()._limits(level)
        return np.array([self._profiles.get((level, at), wald[at]) for at in which])

    def _standard_errors(self, matrix: np.ndarray) -> np.ndarray:
        # The covariance itself would square the rounding.
        return np.linalg.norm(matrix @ self.uncertainty.root, axis=1)

    def _df_at(self, matrix: np.ndarray) -> float | np.ndarray:
        return self.uncertainty.df_of(matrix)

    def _bands(self, matrix: np.ndarray, offset: np.ndarray, level: float) -> dict[str, np.ndarray]:
        columns = super()._bands(matrix, offset, level)
        if self._family is GAUSSIAN:
            noise = critical_value(level, self.uncertainty.most_df) * self._noise.at(matrix)
            margin = np.hypot(columns["high"] - columns["mean"], noise)
            columns |= {
                "prediction_low": columns["mean"] - margin,
                "prediction_high": columns["mean"] + margin,
            }
        return columns

    def _footer(self) -> list[str]:
        figures = ", ".join(f"{name} = {figure(value)}" for name, value in self.statistics().items())
        return ["", figures, *self.notes]
