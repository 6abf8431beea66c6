"""The live view of a regression or a curve."""

from jlink.core.regression import Curve, MatchedRegression, Regression
from jlink.widgets.regression.explorer import RegressionView
from jlink.widgets.regression.ratios import MatchedView


def view(result: Regression | Curve | MatchedRegression) -> RegressionView | MatchedView:
    return MatchedView(result) if isinstance(result, MatchedRegression) else RegressionView(result)
