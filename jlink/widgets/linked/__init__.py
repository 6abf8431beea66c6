"""The view of a regression on linked data."""

from importlib import import_module

from jlink.core.imputation import Imputation
from jlink.core.linked import LinkedRegression, LinkedSurvival
from jlink.core.population import PopulationSize
from jlink.core.regression import Regression
from jlink.widgets import population
from jlink.widgets.base import View
from jlink.widgets.linked.explorer import LinkedRegressionView
from jlink.widgets.linked.survival import LinkedSurvivalView


def view(result: LinkedRegression | LinkedSurvival | Regression | Imputation | PopulationSize) -> View:
    if isinstance(result, PopulationSize):
        return population.view(result)
    if isinstance(result, LinkedSurvival):
        return LinkedSurvivalView(result)
    if isinstance(result, LinkedRegression):
        return LinkedRegressionView(result)
    ordinary = "regression" if isinstance(result, Regression) else "imputation"
    return import_module(f"jlink.widgets.{ordinary}").view(result)
