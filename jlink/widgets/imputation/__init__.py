"""Views of missing values, imputations, pooled estimates and the study of methods."""

from jlink.core.imputation import Comparison, Imputation, Missingness, Pooled, PooledRegression
from jlink.widgets.base import View
from jlink.widgets.imputation.explorer import ImputationView
from jlink.widgets.imputation.summaries import ComparisonView, MissingnessView, PooledView


def view(result: Imputation | Pooled | PooledRegression | Missingness | Comparison) -> View:
    if isinstance(result, Missingness):
        return MissingnessView(result)
    if isinstance(result, Comparison):
        return ComparisonView(result)
    if isinstance(result, Pooled) and result.imputation is None:
        return PooledView(result)
    return ImputationView(result)
