"""The three models of the response. Each uses its canonical link, so `eta` is the natural parameter."""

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

    def pooled(self) -> "Response":
        """All rows as one."""
        total = self.weights.sum(keepdims=True)
        return Response(self.weights @ self.values / total, total, self.label)


class Family:
    """The linear model, which the other families override."""

    name = "gaussian"
    title = "Linear regression"
    ratio = ""  # what exp(coefficient) is called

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

    def variance(self, eta: np.ndarray) -> np.ndarray:
        return np.ones_like(eta)

    def bends(self, eta: np.ndarray) -> tuple[np.ndarray | float, np.ndarray | float]:
        """The first and second derivatives of the variance, as multiples of it."""
        return 0, 0

    def residual(self, y: np.ndarray, eta: np.ndarray) -> np.ndarray:
        return self.residual_and_variance(y, eta)[0]

    def residual_and_variance(self, y: np.ndarray, eta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return y - eta, np.ones_like(eta)

    def unit_deviance(self, y: np.ndarray, eta: np.ndarray) -> np.ndarray:
        return (y - eta) ** 2

    def deviance(self, response: Response, eta: np.ndarray) -> float:
        y, weights = response.values, response.weights
        return float(sum(weights[r] @ self.unit_deviance(y[r], eta[r]) for r in spans(len(y), CHUNK)))

    def start(self, response: Response) -> np.ndarray:
        """The link of each observed value, kept finite."""
        return response.values

    def saturated(self, response: Response) -> float:
        """The log-likelihood of a perfect fit."""
        return np.inf


class Binomial(Family):
    name = "binomial"
    title = "Logistic regression"
    ratio = "odds ratio"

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
        return Response(successes / trials, trials, label)

    def mean(self, eta: np.ndarray) -> np.ndarray:
        return expit(eta)

    def variance(self, eta: np.ndarray) -> np.ndarray:
        odds = np.exp(-np.minimum(np.abs(eta), 600))
        return odds / (1 + odds) ** 2

    def bends(self, eta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        first = 1 - 2 * expit(eta)
        return first, 1.5 * first**2 - 0.5

    def residual_and_variance(self, y: np.ndarray, eta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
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

    def saturated(self, response: Response) -> float:
        grouped = response.weights > 1
        y, n = response.values[grouped], response.weights[grouped]
        ways = gammaln(n + 1) - gammaln(n * y + 1) - gammaln(n - n * y + 1)
        return float(np.sum(ways + n * (xlogy(y, y) + xlogy(1 - y, 1 - y))))


class Poisson(Family):
    name = "poisson"
    title = "Poisson regression"
    ratio = "rate ratio"

    def response(self, expression: Expression, variables: Variables) -> Response:
        response = super().response(expression, variables)
        if (bad := ~_is_count(response.values)).any():
            raise JlinkError(
                f"a Poisson response is a count (0, 1, 2, …); {expression.label} is not in "
                f"{name_rows(variables.index[bad])}. For a rate, write count ~ x + offset(log(exposure))"
            )
        return response

    def mean(self, eta: np.ndarray) -> np.ndarray:
        return np.exp(np.clip(eta, -600, 600))

    def variance(self, eta: np.ndarray) -> np.ndarray:
        return self.mean(eta)

    def bends(self, eta: np.ndarray) -> tuple[float, float]:
        return 1, 1

    def residual_and_variance(self, y: np.ndarray, eta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        mean = self.mean(eta)
        return y - mean, mean

    def unit_deviance(self, y: np.ndarray, eta: np.ndarray) -> np.ndarray:
        return 2 * np.maximum(y * (np.log(np.maximum(y, 1e-300)) - eta) - y + self.mean(eta), 0)

    def start(self, response: Response) -> np.ndarray:
        return np.log(response.values + 0.5 / response.weights)

    def saturated(self, response: Response) -> float:
        y = response.values
        return float(np.sum(xlogy(y, y) - y - gammaln(y + 1)))


GAUSSIAN, BINOMIAL, POISSON = Family(), Binomial(), Poisson()
FAMILIES = {
    "gaussian": GAUSSIAN,
    "binomial": BINOMIAL,
    "poisson": POISSON,
    "linear": GAUSSIAN,
    "logistic": BINOMIAL,
}


def family_named(name: str) -> Family:
    require_choice("family", str(name).lower(), FAMILIES)
    return FAMILIES[name.lower()]


def _is_count(values: np.ndarray) -> np.ndarray:
    return (values >= 0) & (values < 2**53) & (values == np.round(values))
