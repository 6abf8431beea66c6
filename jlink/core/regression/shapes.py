"""Curves that become straight, or linear in their coefficients, once x and y are transformed."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

Function = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Shape:
    """y = back(a + b * term). The texts are formula pieces in {x} and {y}; y is a share of the ceiling."""

    equation: str
    term: str = "{x}"
    response: str = "{y}"
    domain: str = ""  # where those are defined
    back: Function = np.positive
    slope: Function = np.ones_like  # the derivative of `back`


def _exp(eta: np.ndarray) -> np.ndarray:
    return np.exp(np.minimum(eta, 300))


SHAPES = {
    "line": Shape("{a} + {b}·{x}"),
    "polynomial": Shape(""),
    "exponential": Shape("{a}·exp({b}·{x})", response="log({y})", domain="{y} > 0", back=_exp, slope=_exp),
    "logarithmic": Shape("{a} + {b}·log({x})", term="log({x})", domain="{x} > 0"),
    "hyperbolic": Shape(
        "{x} / ({a}·{x} + {b})",
        term="I(1 / {x})",
        response="1 / {y}",
        domain="{x} ≠ 0 and {y} ≠ 0",
        back=np.reciprocal,
        slope=lambda eta: -1 / eta**2,
    ),
    "logistic": Shape(
        "{ceiling} / (1 + exp(-({a} + {b}·{x})))",
        response="logit({y})",
        domain="0 < {y} < {ceiling}, the ceiling",
        back=expit,
        slope=lambda eta: expit(eta) * expit(-eta),
    ),
}
