"""The models of the response, as functions of the linear predictor `eta`."""

import ast
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit, gammaln, xlogy

from jlink.core.errors import JlinkError, require_choice
from jlink.core.stats.design import finite_numbers
from jlink.core.stats.expressions import Expression
from jlink.core.stats.variables import Variables, listed, name_rows
from jlink.core.work import spans

CHUNK = 2048  # rows that stay in the processor's cache, and that BLAS does not share among threads


@dataclass(frozen=True)
class Response:
    values: np.ndarray  # a proportion, for the binomial family
    weights: np.ndarray  # its number of trials, or the weight of the row
    label: str
    grouped: bool = False  # whether a row may hold several trials

    def pooled(self) -> "Response":
        """All rows as one."""
        total = self.weights.sum(keepdims=True)
        return Response(self.weights @ self.values / total, total, self.label)


class Family:
    """The linear model, which the other families override."""

    name = "gaussian"
    title = "Linear regression"
    ratio = ""  # what exp(coefficient) is called
    has_scale = True  # whether the variance has a factor to estimate from the residuals
    is_profiled = False  # whether intervals and tests can come from the deviance alone

    def response(self, expression: Expression, variables: Variables) -> Response:
        values = expression.evaluate(variables.columns)
        if isinstance(values, pd.Categorical) and values.categories.dtype.kind not in "biuf":
            raise JlinkError(
                f"the response {expression.label} holds text ({listed(map(repr, values.categories), 3)}); "
                "give numbers, or family='binomial' for two categories"
            )
        return Response(finite_numbers(expression, variables), np.ones(len(values)), expression.label)

    def mean(self, eta: np.ndarray) -> np.ndarray:
        return eta

    def slope(self, eta: np.ndarray) -> np.ndarray:
        """The derivative of the mean."""
        return self.information(eta)

    def information(self, eta: np.ndarray) -> np.ndarray:
        """A row's expected information on eta. Under a canonical link it is the variance."""
        return np.ones_like(eta)

    def bends(self, eta: np.ndarray) -> tuple[np.ndarray | float, np.ndarray | float]:
        """The first and second derivatives of the information, as multiples of it."""
        return 0, 0

    def score(self, y: np.ndarray, eta: np.ndarray) -> np.ndarray:
        return self.score_and_curvature(y, eta)[0]

    def score_and_curvature(self, y: np.ndarray, eta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A row's first derivative of the log-likelihood, and its observed information."""
        return y - eta, np.ones_like(eta)

    def unit_deviance(self, y: np.ndarray, eta: np.ndarray) -> np.ndarray:
        return (y - eta) ** 2

    def deviance(self, response: Response, eta: np.ndarray) -> float:
        y, weights = response.values, response.weights
        return float(sum(weights[r] @ self.unit_deviance(y[r], eta[r]) for r in spans(len(y), CHUNK)))

    def start(self, response: Response) -> np.ndarray:
        """The link of each observed value, kept finite."""
        return response.values

    def loglike(self, response: Response, deviance: float) -> float:
        """The log-likelihood at a deviance, with any scale estimated as the mean deviance."""
        rows = len(response.values)
        return float(-rows / 2 * (np.log(2 * np.pi * max(deviance / rows, 1e-300)) + 1))


class Binomial(Family):
    name = "binomial"
    title = "Logistic regression"
    ratio = "odds ratio"
    has_scale, is_profiled = False, True

    def response(self, expression: Expression, variables: Variables) -> Response:
        label, tree = expression.label, expression.tree
        trials = np.ones(len(variables.index))
        if pair := expression.arguments("cbind", 2):
            successes = finite_numbers(pair[0], variables)
            trials = successes + finite_numbers(pair[1], variables)
            label = f"the share of {pair[0].label}"
        elif isinstance(tree, ast.BinOp) and isinstance(tree.op, ast.Div):
            successes, trials = (finite_numbers(Expression.of(p), variables) for p in (tree.left, tree.right))
        elif isinstance(values := expression.evaluate(variables.columns), pd.Categorical):
            levels = (values := values.remove_unused_categories()).categories
            if len(levels) != 2:
                raise JlinkError(f"a binomial response has two categories, but {label} has: {listed(levels)}")
            successes = values.codes.astype(float)
            label += "" if levels[1] is np.True_ or levels[1] is True else f" = {levels[1]}"
        else:
            successes = values
        if (bad := ~(_is_count(successes) & _is_count(trials - successes) & (trials > 0))).any():
            raise JlinkError(
                f"a binomial response is 0 or 1, two categories, or successes/trials in whole numbers; "
                f"{expression.label} is not in {name_rows(variables.index[bad])}"
            )
        return Response(successes / trials, trials, label, bool(trials.max() > 1))

    def mean(self, eta: np.ndarray) -> np.ndarray:
        return expit(eta)

    def information(self, eta: np.ndarray) -> np.ndarray:
        odds = np.exp(-np.minimum(np.abs(eta), 600))
        return odds / (1 + odds) ** 2

    def bends(self, eta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        first = 1 - 2 * expit(eta)
        return first, 1.5 * first**2 - 0.5

    def score_and_curvature(self, y: np.ndarray, eta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        odds = np.exp(-np.minimum(np.abs(eta), 600))
        rarer = odds / (1 + odds)  # 1 - expit(eta) would round to 0, and hide a separation
        return (y - ~np.signbit(eta)) + np.copysign(rarer, eta), rarer * (1 - rarer)

    def unit_deviance(self, y: np.ndarray, eta: np.ndarray) -> np.ndarray:
        loss = np.log1p(np.exp(-np.abs(eta))) + ((eta > 0) - y) * eta
        if len(shares := np.flatnonzero((y > 0) & (y < 1))):
            loss[shares] += xlogy(y[shares], y[shares]) + xlogy(1 - y[shares], 1 - y[shares])
        return 2 * np.maximum(loss, 0)

    def start(self, response: Response) -> np.ndarray:
        successes = response.values * response.weights
        return np.log((successes + 0.5) / (response.weights - successes + 0.5))

    def loglike(self, response: Response, deviance: float) -> float:
        grouped = (response.weights > 1) & response.grouped
        y, n = response.values[grouped], response.weights[grouped]
        ways = gammaln(n + 1) - gammaln(n * y + 1) - gammaln(n - n * y + 1)
        return float(np.sum(ways + n * (xlogy(y, y) + xlogy(1 - y, 1 - y)))) - deviance / 2


class Poisson(Family):
    name = "poisson"
    title = "Poisson regression"
    ratio = "rate ratio"
    has_scale, is_profiled = False, True

    def response(self, expression: Expression, variables: Variables) -> Response:
        response = super().response(expression, variables)
        if (bad := ~_is_count(response.values)).any():
            raise JlinkError(
                f"a {self.name.capitalize()} response is a count (0, 1, 2, …); {expression.label} is not in "
                f"{name_rows(variables.index[bad])}. For a rate, write count ~ x + offset(log(exposure))"
            )
        return response

    def mean(self, eta: np.ndarray) -> np.ndarray:
        return np.exp(np.clip(eta, -600, 600))

    def information(self, eta: np.ndarray) -> np.ndarray:
        return self.mean(eta)

    def bends(self, eta: np.ndarray) -> tuple[float, float]:
        return 1, 1

    def score_and_curvature(self, y: np.ndarray, eta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        mean = self.mean(eta)
        return y - mean, mean

    def unit_deviance(self, y: np.ndarray, eta: np.ndarray) -> np.ndarray:
        return 2 * np.maximum(y * (np.log(np.maximum(y, 1e-300)) - eta) - y + self.mean(eta), 0)

    def start(self, response: Response) -> np.ndarray:
        return np.log(response.values + 0.5 / response.weights)

    def loglike(self, response: Response, deviance: float) -> float:
        return (
            float(
                np.sum(
                    xlogy(response.values, response.values) - response.values - gammaln(response.values + 1)
                )
            )
            - deviance / 2
        )


@dataclass(frozen=True)
class NegativeBinomial(Poisson):
    """Counts whose variance is mean + alpha × mean², with a log link."""

    alpha: float = 1.0
    name = "negative-binomial"
    title = "Negative binomial regression"
    is_profiled = False

    def slope(self, eta: np.ndarray) -> np.ndarray:
        return self.mean(eta)

    def information(self, eta: np.ndarray) -> np.ndarray:
        return 1 / (1 / self.mean(eta) + self.alpha)

    def score_and_curvature(self, y: np.ndarray, eta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        mean = self.mean(eta)
        shrink = 1 / (1 + self.alpha * mean)
        return (y - mean) * shrink, mean * shrink * shrink * (1 + self.alpha * y)

    def unit_deviance(self, y: np.ndarray, eta: np.ndarray) -> np.ndarray:
        excess = (y + 1 / self.alpha) * (np.log1p(self.alpha * y) - np.log1p(self.alpha * self.mean(eta)))
        return 2 * np.maximum(xlogy(y, y) - y * eta - excess, 0)

    def densities(self, y: np.ndarray, mean: np.ndarray) -> np.ndarray:
        from statsmodels.genmod.families import NegativeBinomial

        return NegativeBinomial(alpha=self.alpha).loglike_obs(y, mean)

    def loglike(self, response: Response, deviance: float) -> float:
        return float(self.densities(response.values, response.values + 1e-300).sum()) - deviance / 2


class Gamma(Family):
    """Positive amounts whose standard deviation grows with their mean, with a log link."""

    name = "gamma"
    title = "Gamma regression"
    ratio = "mean ratio"

    def response(self, expression: Expression, variables: Variables) -> Response:
        response = super().response(expression, variables)
        if (bad := response.values <= 0).any():
            raise JlinkError(
                f"a gamma response is above zero; {expression.label} is not in "
                f"{name_rows(variables.index[bad])}. Exclude them, or model the zeros apart"
            )
        return response

    def mean(self, eta: np.ndarray) -> np.ndarray:
        return POISSON.mean(eta)

    slope = mean

    def score_and_curvature(self, y: np.ndarray, eta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        relative = y / self.mean(eta)
        return relative - 1, relative

    def unit_deviance(self, y: np.ndarray, eta: np.ndarray) -> np.ndarray:
        return 2 * np.maximum(y / self.mean(eta) - 1 - np.log(y) + eta, 0)

    def start(self, response: Response) -> np.ndarray:
        return np.log(response.values)

    def loglike(self, response: Response, deviance: float) -> float:
        from statsmodels.genmod.families import Gamma, links

        y, scale = response.values, max(deviance / len(response.values), 1e-300)
        return float(Gamma(links.Log()).loglike(y, y, scale=scale)) - deviance / scale / 2


GAUSSIAN, BINOMIAL, POISSON, GAMMA = Family(), Binomial(), Poisson(), Gamma()
FAMILIES = {family.name: family for family in (GAUSSIAN, BINOMIAL, POISSON, NegativeBinomial(), GAMMA)}
FAMILIES |= {"linear": GAUSSIAN, "logistic": BINOMIAL, "negbin": FAMILIES["negative-binomial"]}


def family_named(name: str) -> Family:
    name = str(name).lower().replace("_", "-").replace(" ", "-")
    require_choice("family", name, FAMILIES)
    return FAMILIES[name]


def _is_count(values: np.ndarray) -> np.ndarray:
    return (values >= 0) & (values < 2**53) & (values == np.round(values))
