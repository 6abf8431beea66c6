"""`regress`: check the options, and hand the data to the fit that suits it."""

import sys
from dataclasses import replace
from typing import Any

from jlink.core.errors import JlinkError, require_choice
from jlink.core.regression.curves import METHODS
from jlink.core.regression.design import formula_variables
from jlink.core.regression.expressions import column_named
from jlink.core.regression.families import family_named
from jlink.core.regression.formula import HINT, parse_formula
from jlink.core.regression.methods import FILE_METHODS, LINKAGE_METHODS
from jlink.core.regression.result import Options, Regression
from jlink.core.regression.sample import Sample
from jlink.core.regression.sandwich import ERRORS
from jlink.core.regression.variables import column_names
from jlink.core.tables import as_table


def regress(
    formula: str,
    data: Any,
    family: str = "gaussian",
    method: str = "auto",
    *,
    errors: str = "auto",
    cluster: str | None = None,
    exclude: Any = None,
    curve: str | None = None,
    degree: int | None = None,
    ceiling: float | None = None,
    correct: float | str | None = None,
    by: str | None = None,
    audited: int | None = None,
    level: float = 0.95,
    seed: int = 0,
) -> Any:
    """Fit a linear, logistic or Poisson regression, or a curve in one covariate.

    formula: such as "y ~ x + log(z) + group", with `backticks` round unusual column names.
    data: a table, the path of a file, a Linkage, or an Imputation, whose fits are pooled.
    family: "gaussian", "binomial" or "poisson".
    method: for a curve, "linearised" (the default) or "direct" least squares. For a Linkage, or a table
        that someone else linked, how to allow for false links: see docs/linked-regression.md.
    errors: "classical", "robust" or "HC0" to "HC3"; "auto" is robust if the residuals call for it.
    cluster: a column whose equal values mark rows that are not independent.
    exclude: labels of rows to leave out.
    curve: "line", "polynomial" (with `degree`), "exponential", "logarithmic", "hyperbolic" or "logistic"
        (with `ceiling`, its upper limit).
    correct: for a table that someone else linked, the share of right links, or a column that holds it.
    by, audited: the column of blocks within which links get mixed up, and the links checked in each.
    level: of the intervals.
    seed: of the draws of a Linkage's links.
    """
    if not isinstance(formula, str):
        raise JlinkError(f"the formula comes first, as text; {HINT}")
    require_choice("errors", errors, ERRORS)
    options = Options(family_named(family), errors, None if cluster is None else str(cluster), level)
    for name, value, shape in (("degree", degree, "polynomial"), ("ceiling", ceiling, "logistic")):
        if value is not None and curve != shape:
            raise JlinkError(f"{name} goes with curve={shape!r}")
    require_choice("method", method, (*METHODS, *LINKAGE_METHODS, *FILE_METHODS))
    audit: dict[str, Any] = {"correct": correct, "by": by, "audited": audited}
    if _is_linkage(data) or method not in METHODS or any(value is not None for value in audit.values()):
        from jlink.core.linked import regress_linked

        if exclude is not None or curve is not None:
            raise JlinkError("exclude and curve take a table whose links are sure, such as linkage.merged()")
        return regress_linked(formula, data, options, method, seed, **audit)
    if method != "auto" and curve is None:
        raise JlinkError(f"method {method!r} is a way to fit a curve; name one, such as curve='exponential'")

    imputation = sys.modules.get("jlink.core.imputation")  # whoever holds an Imputation has imported it
    if imputation and isinstance(data, imputation.Imputation):
        if exclude is not None or curve is not None:
            raise JlinkError("exclude and curve take a table, not an imputation")
        return imputation.pool_regression(
            formula, data, family=family, errors=errors, cluster=cluster, level=level
        )

    fit = _fit_table(formula, data, options, exclude)
    if curve is None:
        return fit
    return fit.curve(curve, 2 if degree is None else degree, method, 1.0 if ceiling is None else ceiling)


def _is_linkage(data: Any) -> bool:
    module = sys.modules.get("jlink.core.linkage")
    return module is not None and isinstance(data, module.Linkage)


def _fit_table(text: str, data: Any, options: Options, exclude: Any) -> Regression:
    table = as_table(data, "the table")
    formula = parse_formula(text, column_names(table))
    if options.cluster is not None:
        options = replace(options, cluster=column_named(options.cluster, column_names(table)))
        require_choice("clustered errors", options.errors, ["auto", "robust", "HC0", "HC1"])
    labels = () if options.cluster is None else (options.cluster,)
    sample = Sample.of(formula_variables(formula, table, labels))
    return Regression(formula, sample if exclude is None else sample.excluding(exclude), options)
