"""The view of a regression on linked data."""

from importlib import import_module

from jlink.core.imputation import Imputation
from jlink.core.linked import LinkedRegression
from jlink.core.population import PopulationSize
from jlink.core.regression import Regression
from jlink.widgets import population
from jlink.widgets.base import View
from jlink.widgets.linked.explorer import LinkedRegressionView


def view(result: LinkedRegression | Regression | Imputation | PopulationSize) -> View:
    if isinstance(result, PopulationSize):
        return population.view(result)
    if isinstance(result, LinkedRegression):
        return LinkedRegressionView(result)
    ordinary = "regression" if isinstance(result, Regression) else "imputation"
    return import_module(f"jlink.widgets.{ordinary}").view(result)
