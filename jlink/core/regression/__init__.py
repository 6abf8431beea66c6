"""Linear, logistic and Poisson regression, and curves in one covariate."""

from jlink.core.regression.coefficients import Coefficients
from jlink.core.regression.curves import Curve
from jlink.core.regression.entry import regress
from jlink.core.regression.result import Regression

__all__ = ["Coefficients", "Curve", "Regression", "regress"]
