"""`regress`: check the options, and hand the data to the fit that suits it."""

import sys
from typing import Any

from jlink.core.errors import JlinkError, require_choice
from jlink.core.regression.design import formula_variables
from jlink.core.regression.families import family_named
from jlink.core.regression.formula import HINT, parse_formula
from jlink.core.regression.result import Options, Regression
from jlink.core.regression.sample import Sample
from jlink.core.regression.variables import column_names
from jlink.core.tables import as_table


def regress(
    formula: str, data: Any, family: str = "gaussian", method: str = "auto", *, level: float = 0.95
) -> Any:
    if not isinstance(formula, str):
        raise JlinkError(f"the formula comes first, as text; {HINT}")
    require_choice("method", method, ["auto"])
    # Whoever holds an Imputation has imported its package; other fits need not.
    imputation = sys.modules.get("jlink.core.imputation")
    if imputation and isinstance(data, imputation.Imputation):
        return imputation.pool_regression(formula, data, family=family, level=level)
    table = as_table(data, "the table")
    parsed = parse_formula(formula, column_names(table))
    return Regression(
        parsed, Sample.of(formula_variables(parsed, table)), Options(family_named(family), level=level)
    )
