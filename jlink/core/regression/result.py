"""A regression fitted to one table."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from jlink.core.regression.coefficients import Coefficients
from jlink.core.regression.design import build_design
from jlink.core.regression.families import GAUSSIAN, Family
from jlink.core.regression.formula import Formula
from jlink.core.regression.sample import Sample
from jlink.core.regression.solve import fit_model


@dataclass(frozen=True)
class Options:
    family: Family
    errors: str = "auto"
    cluster: str | None = None
    level: float = 0.95


class Regression(Coefficients):
    def __init__(self, formula: Formula, sample: Sample, options: Options) -> None:
        family, variables = options.family, sample.variables
        design = build_design(formula, variables)
        self._matrix, self._offset = design.matrix(variables), design.offset(variables)
        self._response = family.response(formula.response, variables)
        solution = fit_model(self._matrix, self._response, family, self._offset, list(design.names))
        self.nobs = len(self._matrix)
        self.df_resid = self.nobs - len(design.names)
        self.deviance = family.deviance(self._response, self._matrix @ solution.coefficients + self._offset)
        self.scale = self.deviance / self.df_resid if family is GAUSSIAN else 1.0
        df = self.df_resid if family is GAUSSIAN else np.inf
        covariance = self.scale * solution.root @ solution.root.T
        super().__init__(
            design, family, solution.coefficients, covariance, df, options.level, self._response.label
        )

    def loglike(self, params: Any) -> float:
        """The log-likelihood at these coefficients; in a linear model, at the best variance for them."""
        deviance = self._family.deviance(
            self._response, self._matrix @ np.asarray(params, float) + self._offset
        )
        if self._family is GAUSSIAN:
            return float(-self.nobs / 2 * (np.log(2 * np.pi * deviance / self.nobs) + 1))
        return self._saturated - deviance / 2

    @cached_property
    def _saturated(self) -> float:
        return self._family.saturated(self._response)
