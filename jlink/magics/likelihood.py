from functools import wraps
from typing import Any

from jlink.core.errors import JlinkError
from jlink.core.likelihood import Likelihood, families, likelihood
from jlink.core.likelihood.inputs import ANSWERS
from jlink.magics.base import COLUMN, TABLE, VARIABLE, Magic, Option


@wraps(likelihood)
def _run(model: Any, data: Any = None, values: list[float] | None = None, **options: Any) -> Likelihood:
    if values is not None and data is not None:
        raise JlinkError("give the data either as a variable or file, or with --values, not both")
    return likelihood(model, data if values is None else values, **options)


def _value(text: str) -> float | str:
    return text if text.lower() in ANSWERS else float(text)


def _scale(text: str) -> float | str:
    return text if text == "free" else float(text)


magic = Magic(
    "Draw a likelihood, with its maxima, observed information and intervals.",
    Option(
        "model", "a fitted regression, a log-likelihood function or a name", VARIABLE, choices=families.NAMES
    ),
    Option("data", "a variable that holds values, samples or a table, or a path", TABLE, required=False),
    Option("--values", "the data, typed out", _value, many=True),
    Option("--column", "the table's column that holds the sample", COLUMN),
    Option("--by", "the column that splits it into samples", COLUMN),
    Option("--successes", "binomial: the successes in each sample", float, many=True),
    Option("--events", "poisson: the events in each sample", float, many=True),
    Option("--n", "the trials, or the exposure, of each sample", float, many=True),
    Option("--n1", "hypergeometric: the size of the first catch", float, many=True),
    Option("--n2", "hypergeometric: the size of the second catch", float, many=True),
    Option("--m", "hypergeometric: how many are in both", float, many=True),
    Option("--scale", "normal or cauchy: the known scale, or free to estimate it", _scale),
    Option("--start", "function: a starting value for each parameter", float, many=True),
    Option("--bounds", "function: the low and high end for each parameter; inf is allowed", float, many=True),
    Option("--level", "confidence level", float),
    examples=[
        "%likelihood binomial --successes 2 8 20 --n 10 40 100",
        "%likelihood cauchy --values 12 3 -3",
        "%likelihood poisson visits.csv --column visits --by clinic",
        "%likelihood fit",
    ],
    run=_run,
)
