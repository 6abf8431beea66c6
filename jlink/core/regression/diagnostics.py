"""Residuals, influence, collinearity and tests of a fit's assumptions."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.special import chdtrc, fdtrc

from jlink.core.regression import heteroscedasticity
from jlink.core.regression.fitted import Fitted
from jlink.core.stats.coefficients import figure
from jlink.core.stats.families import CHUNK, GAUSSIAN
from jlink.core.stats.sparse import dense
from jlink.core.wording import counted, listed

if TYPE_CHECKING:
    from jlink.core.regression.covariance import Uncertainty
    from jlink.core.regression.result import Options, Regression

FEW_CLUSTERS = 30
SHAPIRO_ROWS = 5000  # its p-value is not calibrated beyond


def by_row(fit: "Regression") -> pd.DataFrame:
    family, response, hat, room = fit.problem.family, fit.problem.response, fit.leverage, fit.slack
    fitted = family.mean(fit.eta)
    columns = {"observed": response.values, "fitted": fitted, "residual": response.values - fitted}
    scaled = fit.pearson / np.sqrt(room * (np.inf if fit.is_exact else fit.scale))
    squared = scaled**2
    if family is GAUSSIAN:
        rest = np.maximum(fit.df_resid - squared, 1e-30)
        columns |= {"standardized": scaled, "studentized": scaled * np.sqrt((fit.df_resid - 1) / rest)}
    else:
        signed = np.sign(fit.pearson) * np.sqrt(
            response.weights * family.unit_deviance(response.values, fit.eta)
        )
        columns |= {
            "pearson": fit.pearson,
            "deviance": signed,
            "standardized": signed / np.sqrt(room * fit.scale),
        }
        columns["studentized"] = np.sign(signed) * np.sqrt(signed**2 / fit.scale + hat * squared)
    odds = hat / room
    columns |= {"leverage": hat, "cooks_distance": squared * odds / len(fit.params)}
    columns["dffits"] = columns["studentized"] * np.sqrt(odds)
    return pd.DataFrame(columns, fit.sample.variables.index, copy=False)


def dfbetas(fit: "Regression") -> pd.DataFrame:
    root = fit.solution.root
    residuals = fit.diagnostics()["studentized" if fit.problem.family is GAUSSIAN else "standardized"]
    pulls = fit.orthonormal() @ (root.T / np.linalg.norm(root, axis=1))
    pulls *= (residuals.to_numpy() / np.sqrt(fit.slack))[:, None]
    return pd.DataFrame(pulls, residuals.index, fit.params.index, copy=False)


def variance_inflation(fit: "Regression") -> pd.Series:
    """How many times larger each coefficient's variance is than if the columns were uncorrelated."""
    root, triangle = fit.solution.root, fit.solution.triangle
    if fit.design.has_constant:
        direction = (
            triangle[:, 0] if fit.design.formula.intercept else fit.coordinates(np.ones((fit.nobs, 1)))[:, 0]
        )
        triangle = triangle - np.outer(direction, direction @ triangle) / (direction @ direction)
    inflation = pd.Series(np.sum(root**2, axis=1) * np.sum(triangle**2, axis=0), fit.params.index, name="vif")
    return inflation.iloc[int(fit.design.formula.intercept) :]


def correlations(fit: "Regression") -> pd.DataFrame:
    """Among the response and the design's columns."""
    first = int(fit.design.formula.intercept)
    matrix, y = fit.problem.matrix[:, first:], fit.problem.response.values
    means = np.append(y.mean(), matrix.mean(axis=0))
    products = np.zeros((len(means), len(means)))
    for start in range(0, fit.nobs, CHUNK):
        block = np.vstack([y[start : start + CHUNK], dense(matrix[start : start + CHUNK]).T]) - means[:, None]
        products += block @ block.T
    lengths = np.sqrt(np.where(np.diag(products) > 0, np.diag(products), np.nan))
    names = [fit.outcome, *fit.params.index[first:]]
    return pd.DataFrame(products / np.outer(lengths, lengths), names, names)


def checks(fit: "Regression") -> pd.DataFrame:
    """A test that these rows cannot support is left out."""
    rows = {}
    residuals, problem = fit.pearson, fit.problem
    if problem.family is not GAUSSIAN:
        if problem.holds_counts:
            rows["Dispersion (Pearson)"] = fit.dispersion, chdtrc(fit.df_resid, residuals @ residuals)
    elif not fit.is_exact:
        rows["Serial correlation (Durbin-Watson)"] = np.sum(np.diff(residuals) ** 2) / fit.deviance, np.nan
        if 3 <= fit.nobs <= SHAPIRO_ROWS and np.ptp(residuals) > 0:
            from scipy.stats import shapiro

            rows["Normality (Shapiro-Wilk)"] = tuple(shapiro(residuals / np.sqrt(fit.scale)))
        explained, total = heteroscedasticity.trend(fit)
        if fit.design.has_constant and fit.df_model and total > 1e-18:
            statistic = fit.nobs * explained / total
            rows["Unequal variance (Breusch-Pagan)"] = statistic, chdtrc(fit.df_model, statistic)
    if fit.df_model and not fit.is_exact:
        rows |= _reset(fit)
    return pd.DataFrame.from_dict(rows, "index", float, ["statistic", "p"])


def _reset(fit: "Regression") -> dict[str, tuple[float, float]]:
    """What powers of the linear predictor would add: an F test, or a score test outside the linear model."""
    problem, rows, gain = fit.problem, {}, 0.0
    linear = fit.eta - problem.offset
    scaled = (linear - linear.mean() * fit.design.has_constant) / (linear.std() or 1)
    earlier, power = np.zeros(fit.nobs), scaled
    for added, name in enumerate(("squares", "squares and cubes"), 1):
        power = power * scaled
        new = power - problem.matrix @ (fit.solution.root @ fit.coordinates(power[:, None])[:, 0])
        new *= np.sqrt(fit.weights)
        new -= earlier * (earlier @ new)
        if fit.df_resid <= added or new @ new <= 1e-12 * (
            power**2 @ fit.weights
        ):  # as in a model of categories
            break
        earlier = new / np.linalg.norm(new)
        gain += float(earlier @ fit.pearson) ** 2
        if problem.family is GAUSSIAN:
            ratio = gain / added / max((fit.deviance - gain) / (fit.df_resid - added), 1e-300)
            rows[f"Curvature (RESET, {name})"] = ratio, fdtrc(added, fit.df_resid - added, ratio)
        else:
            score = gain / (max(fit.dispersion, 1) if problem.holds_counts else fit.scale)
            rows[f"Curvature (RESET, {name})"] = score, chdtrc(added, score)
    return rows


def about_errors(fit: Fitted, found: "Uncertainty", options: "Options") -> list[str]:
    """Which errors were used, where they are not the usual ones or should not be."""
    linear = fit.problem.family.has_scale
    if found.units is not None:
        clusters, survey = len(found.units.stratum), options.survey
        few = f"With fewer than {FEW_CLUSTERS} clusters, the intervals may be too narrow."
        how = f"Errors are clustered by {survey.cluster} ({clusters:,} clusters)."
        return [survey.describe(found.units) if survey.is_survey else how] + [few] * (clusters < FEW_CLUSTERS)
    if found.kind == "classical":
        unchecked = options.errors == "classical" or fit.df_resid <= heteroscedasticity.FEW_RESIDUALS
        if not (linear and unchecked and heteroscedasticity.is_unequal(fit)):
            return []
        return [
            "The variance of the residuals is unequal, so these intervals may be too narrow; "
            "use errors='robust', or transform the response."
        ]
    if options.errors != "auto":
        return [f"Errors are robust ({found.kind.replace('robust', 'HC3')})."]
    cause = f"The counts vary {figure(fit.dispersion)} times as much as the model allows"
    return [
        f"{'The variance of the residuals seems unequal' if linear else cause}, so the errors are "
        "robust (HC3); errors='classical' gives the model's own."
    ]


def warnings(fit: "Regression") -> list[str]:
    notes = about_errors(fit, fit.uncertainty, fit.options)
    if fit.is_exact:
        notes.append("The fit is exact: the standard errors and tests reflect only rounding.")
    if alone := int(np.isnan(fit.slack).sum()):
        notes.append(
            f"Leverage is 1 in {counted(alone, 'row')}: each fixes a coefficient alone, so its standardized "
            "residual and influence are undefined."
        )
    inflation = variance_inflation(fit)
    separate = inflation[[name for name in fit.params.index[fit.design.plain_effects] if name in inflation]]
    if len(inflated := separate[separate > 10]):
        shown = listed(f"{name} ×{figure(value)}" for name, value in inflated.items())
        notes.append(f"Nearly collinear terms inflate their variances: {shown}.")
    return notes
