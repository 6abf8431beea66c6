"""The live view of a regression or a curve."""

from jlink.core.regression import Curve, Regression
from jlink.widgets.regression.explorer import RegressionView


def view(result: Regression | Curve) -> RegressionView:
    return RegressionView(result)
