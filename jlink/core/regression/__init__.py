"""Generalised linear models of one table, and curves in one covariate."""

from jlink.core.regression.curves import Curve
from jlink.core.regression.matched import MatchedRegression
from jlink.core.regression.result import Options, Regression, fit_table
from jlink.core.stats.coefficients import Coefficients

__all__ = ["Coefficients", "Curve", "MatchedRegression", "Options", "Regression", "fit_table"]
