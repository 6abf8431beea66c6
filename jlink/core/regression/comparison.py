"""Figures about a whole fit, and tests between models."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.special import chdtrc, fdtrc

from jlink.core.errors import JlinkError
from jlink.core.stats.families import GAUSSIAN, NegativeBinomial
from jlink.core.stats.formula import term_label
from jlink.core.stats.sparse import dense
from jlink.core.work import progress

if TYPE_CHECKING:
    from jlink.core.regression.result import Regression


def statistics(fit: "Regression") -> pd.Series:
    figures: dict[str, float] = {"n": fit.nobs, "df_resid": fit.df_resid}
    linear = fit.problem.family is GAUSSIAN
    if linear:
        adjusted = 1 - (1 - fit.rsquared) * (fit.df_resid + fit.df_model) / fit.df_resid
        figures |= {"s": np.sqrt(fit.scale), "r2": fit.rsquared, "adjusted_r2": adjusted, "rss": fit.deviance}
    else:
        figures |= {"deviance": fit.deviance, "null_deviance": fit.null_deviance}
    if fit.df_model:
        constant = np.ones((fit.nobs, int(fit.design.has_constant)))
        figures |= _test(fit, fit.coordinates(constant), lambda: fit.null_deviance)
    if isinstance(family := fit.problem.family, NegativeBinomial):
        figures["alpha"] = family.alpha
    if fit.options.survey.weights is not None:  # a weighted likelihood is no likelihood
        return pd.Series(figures, dtype=float)
    size = len(fit.params) + (not family.is_profiled)  # the variance, or alpha, is a parameter too
    criteria = {"aic": 2 * size - 2 * fit.llf, "bic": np.log(fit.nobs) * size - 2 * fit.llf}
    return pd.Series(figures | {"loglik": fit.llf} | criteria, dtype=float)


def decomposition(fit: "Regression") -> pd.DataFrame:
    terms, first = np.array(fit.design.terms), int(fit.design.formula.intercept)
    labels = list(dict.fromkeys(fit.design.terms[first:]))
    counts = np.array([np.sum(terms[first:] == label) for label in labels], dtype=int)
    ends = first + np.cumsum([0, *counts])
    if fit.problem.family is GAUSSIAN:
        effects = (fit.solution.triangle @ fit.solution.coefficients) ** 2
        left = [fit.deviance + effects[end:].sum() for end in ends]
    else:
        left = [_deviance_with(fit, np.arange(len(terms)) < end) for end in progress(ends, "Deviances")]
    amounts = np.array([*-np.diff(left), fit.deviance, left[0]])
    name = "sum_of_squares" if fit.problem.family is GAUSSIAN else "deviance"
    columns = {
        "df": [*counts, fit.df_resid, fit.nobs - first],
        name: amounts,
        "share": amounts / (left[0] or 1),
    }
    return pd.DataFrame(columns, [*labels, "Residual", "Total"])


def term_tests(fit: "Regression") -> pd.DataFrame:
    terms, rows = fit.design.formula.terms, {}
    for term in progress(terms, "Tests of terms"):
        others = np.array(fit.design.terms) != term_label(term)
        others[0] |= fit.design.formula.intercept
        if not others.all() and not any(set(term) < set(other) for other in terms):
            test = _test(fit, fit.solution.triangle[:, others], partial(_deviance_with, fit, others))
            rows[term_label(term)] = {"df": np.sum(~others), **test}
    return pd.DataFrame.from_dict(rows, "index")


def compare(first: "Regression", second: "Regression") -> pd.DataFrame:
    small, large = sorted(
        (_on_rows_of(first, second), _on_rows_of(second, first)), key=lambda f: len(f.params)
    )
    responses = [(fit.problem.response.values, fit.problem.response.weights) for fit in (small, large)]
    if small.family != large.family or not np.array_equal(responses[0], responses[1]):
        raise JlinkError(
            f"models of {small.outcome} ({small.family}) and {large.outcome} ({large.family}) cannot be "
            "compared: they need the same family and the same response values"
        )
    rows = [
        {"n": fit.nobs, "df_resid": fit.df_resid, "deviance": fit.deviance, "aic": fit.aic}
        for fit in (small, large)
    ]
    if len(small.params) < len(large.params) and _contains(large, small):
        rows[1] |= {
            "df": small.df_resid - large.df_resid,
            **_test(large, large.coordinates(small.problem.matrix), lambda: small.deviance),
        }
    return pd.DataFrame(rows, [small.formula, large.formula])


def misfits(fits: dict[str, "Regression"], kept: np.ndarray) -> pd.DataFrame:
    """The mean deviance of fits to different rows of one table: on the rows `kept`, and on all of them."""
    first = next(iter(fits.values()))
    family, rows = first.problem.family, first.sample.complete
    try:
        response = family.response(first.design.formula.response, rows)
    except JlinkError:  # some rows were excluded for having no valid response
        return pd.DataFrame()
    parts = {
        n: response.weights * family.unit_deviance(response.values, f.predictor_of_all())
        for n, f in fits.items()
    }
    table = {name: [part[kept].mean(), part.mean()] for name, part in parts.items()}
    return pd.DataFrame(table, [f"on the {kept.sum():,} kept rows", f"on all {len(kept):,} complete rows"])


def _on_rows_of(fit: "Regression", other: "Regression") -> "Regression":
    index, others = fit.sample.variables.index, other.sample.variables.index
    if index.equals(others):
        return fit
    kept = fit.sample.kept & fit.sample.complete.index.isin(others)
    if not kept.any():
        raise JlinkError("the two fits share no rows; compare fits of one table")
    return type(fit)(fit.design.formula, replace(fit.sample, kept=kept), fit.options)


def _deviance_with(fit: "Regression", columns: np.ndarray) -> float:
    """With only these of the fit's columns, starting from where a quadratic likelihood would peak."""
    if columns.all():
        return fit.deviance
    if fit.design.formula.intercept and not columns[1:].any() and columns[0]:
        return fit.null_deviance
    triangle = fit.solution.triangle
    basis, smaller = np.linalg.qr(triangle[:, columns])
    start = np.linalg.solve(smaller, basis.T @ triangle @ fit.solution.coefficients)
    return fit.problem.deviance_of(fit.problem.matrix[:, columns], start)


def _contains(large: "Regression", small: "Regression") -> bool:
    columns = dense(small.problem.matrix)
    missed = large.problem.matrix @ (large.solution.root @ large.coordinates(columns)) - columns
    spanned = (np.linalg.norm(missed, axis=0) < 1e-6 * np.linalg.norm(columns, axis=0)).all()
    return bool(spanned) and np.array_equal(large.problem.offset, small.problem.offset)


def _test(fit: "Regression", within: np.ndarray, deviance: Callable[[], float]) -> dict[str, float]:
    """The test of a smaller model, given the coordinates of its columns and a way to get its deviance.

    It is the likelihood ratio for logistic and Poisson fits with classical errors, and otherwise Wald's,
    which for a linear fit with classical errors is the usual F test and needs no refit.
    """
    df = len(fit.params) - within.shape[1]
    if fit.errors == "classical" and fit.problem.family.is_profiled:
        gain = max(deviance() - fit.deviance, 0)
        return {"chi2": gain, "p": chdtrc(df, gain)}
    beyond, triangle = np.linalg.qr(within, mode="complete")[0][:, -df:], fit.solution.triangle
    sizes = beyond.T @ triangle @ fit.solution.coefficients
    if fit.errors == "classical":
        ratio = float(sizes @ sizes) / df / max(fit.scale, 1e-300)
    else:
        root = beyond.T @ triangle @ fit.uncertainty.root
        if np.linalg.matrix_rank(root, rtol=1e-6) < df:  # more coefficients than the clusters can test
            return {}
        ratio = sizes @ np.linalg.solve(root @ root.T, sizes) / df
    factor, df_error = fit.uncertainty.joint(beyond.T @ triangle)
    return {"F": factor * ratio, "p": fdtrc(df, df_error, factor * ratio)}
