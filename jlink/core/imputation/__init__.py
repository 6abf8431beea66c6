"""Missing values: their pattern, multiple imputation, pooling, and a study of the methods."""

from jlink.core.imputation.comparison import Comparison
from jlink.core.imputation.patterns import Missingness, missingness
from jlink.core.imputation.pooling import Pooled, pool
from jlink.core.imputation.regression import PooledRegression, pool_regression
from jlink.core.imputation.result import Imputation, impute_table

__all__ = [
    "Comparison",
    "Imputation",
    "Missingness",
    "Pooled",
    "PooledRegression",
    "impute_table",
    "missingness",
    "pool",
    "pool_regression",
]
