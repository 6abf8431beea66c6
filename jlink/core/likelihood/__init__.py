"""Likelihood functions: their maxima, information, intervals, profiles and contours."""

from collections.abc import Callable
from functools import partial
from numbers import Real
from typing import Any

from jlink.core.errors import JlinkError, require_choice
from jlink.core.likelihood import families
from jlink.core.likelihood.curve import drop_for
from jlink.core.likelihood.custom import from_fit, from_function
from jlink.core.likelihood.families import Sample
from jlink.core.likelihood.inputs import MOST_SAMPLES, labelled_counts, labelled_values
from jlink.core.likelihood.result import Likelihood

__all__ = ["Likelihood", "likelihood"]


def likelihood(
    model: Any,
    data: Any = None,
    *,
    column: Any = None,
    by: Any = None,
    successes: Any = None,
    events: Any = None,
    n: Any = None,
    n1: Any = None,
    n2: Any = None,
    m: Any = None,
    scale: float | str | None = None,
    start: Any = None,
    bounds: Any = None,
    level: float = 0.95,
) -> Likelihood:
    """The likelihood of a named model, a fitted regression or a log-likelihood function.

    >>> likelihood("binomial", successes=[2, 20], n=[10, 100])
    >>> likelihood("cauchy", [12, 3, -3])
    >>> likelihood(lambda rate, waits: np.log(rate) - rate * waits, waits, bounds=(0, None))

    model: "bernoulli", "binomial", "poisson", "normal", "cauchy" or "hypergeometric"; a fitted regression; or
        a function of the parameters, and then of the data, that returns the log-likelihood.
    data: a list of values, a dict of such lists, or a table.
    column, by: in a table, the column of values, and one whose groups each get a curve.
    successes, events, n: totals in place of data: the successes in n trials, or the events in n units of exposure.
    n1, n2, m: for the hypergeometric model, the sizes of two lists and of their overlap.
    scale: of the normal or Cauchy model, if it is known; "free" estimates it.
    start, bounds: for a function, where the search begins, and each parameter's (lowest, highest) value.
    level: of the intervals.
    """
    drop_for(level)
    options = {"data": data, "column": column, "by": by, "scale": scale, "start": start, "bounds": bounds}
    options |= {"successes": successes, "events": events, "n": n, "n1": n1, "n2": n2, "m": m}

    def only(subject: str, *allowed: str) -> None:
        if unused := [name for name, value in options.items() if value is not None and name not in allowed]:
            raise JlinkError(f"{unused[0]} does not apply to {subject}, which takes: {', '.join(allowed)}")

    if hasattr(model, "loglike") and hasattr(model, "params"):
        only("a fitted regression", "level")
        return Likelihood("regression", {"fit": from_fit(model)}, level)
    if callable(model):
        only("a function", "data", "start", "bounds")
        return Likelihood("custom", {"function": from_function(model, data, start, bounds)}, level)
    if not isinstance(model, str):
        raise JlinkError(
            f"a {type(model).__name__} has no likelihood; the model comes first, and is a function, "
            f"a regression fitted to one table, or one of: {', '.join(families.NAMES)}"
        )
    model = model.casefold()
    require_choice("model", model, families.NAMES)
    if model in families.FROM_COUNTS and (data is None or model not in families.FROM_VALUES):
        make, names = families.FROM_COUNTS[model]
        only(f"the {model} model given as totals", *names)
        counts = labelled_counts({name: options[name] for name in names})
        return Likelihood(model, _each(lambda row: make(**row), counts), level)
    if data is None:
        raise JlinkError(f"the {model} model needs data: a list of values, or a table and a column")
    if model in families.WITH_SCALE:
        only(f"the {model} model", "data", "column", "by", "scale")
        make = partial(families.WITH_SCALE[model], scale=(known := _known_scale(model, scale)))
        make = families.standard_cauchy if model == "cauchy" and scale is None else make
        model += "" if known is None else f" (scale {known:g})"
    else:
        only(f"the {model} model given as data", "data", "column", "by")
        make = families.FROM_VALUES[model]
    values, dropped = labelled_values(data, column, by, binary=model in ("bernoulli", "binomial"))
    return Likelihood(model, _each(make, values), level, dropped)


def _known_scale(model: str, scale: Any) -> float | None:
    if scale is None:
        return 1.0 if model == "cauchy" else None
    if scale != "free" and not (isinstance(scale, Real) and 1e-50 < float(scale) < 1e50):
        raise JlinkError(f"scale must be a positive number, or 'free' to estimate it; got {scale!r}")
    return None if scale == "free" else float(scale)


def _each(make: Callable[[Any], Sample], inputs: dict[str, Any]) -> dict[str, Sample]:
    if not 0 < len(inputs) <= MOST_SAMPLES:
        raise JlinkError(f"there are {len(inputs):,} samples; give from 1 to {MOST_SAMPLES}")
    samples = {}
    for label, given in inputs.items():
        try:
            samples[label] = make(given)
        except JlinkError as error:
            if len(inputs) == 1:
                raise
            raise JlinkError(f"sample {label!r}: {error}") from None
    return samples
