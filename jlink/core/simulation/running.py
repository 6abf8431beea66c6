"""One run of a simulation: make the lists, link them, and ask every method."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from jlink.core.errors import JlinkError
from jlink.core.linkage import Linkage, link
from jlink.core.linked import regress_linked
from jlink.core.linked.population import linked_population_size
from jlink.core.linked.variables import LinkedVariables
from jlink.core.population import Options as SizeOptions
from jlink.core.population import population_size
from jlink.core.regression import Coefficients, Regression
from jlink.core.regression.result import Options
from jlink.core.stats.families import family_named
from jlink.core.stats.sample import EstimationSample
from jlink.datasets import People

BENCHMARK = "true links"

Answer = tuple[str, str, float, Callable[[], Any]]  # quantity, method, truth, and (estimate, low, high)


@dataclass(frozen=True)
class Plan:
    design: Callable[..., People]
    formula: str | None
    family: str
    methods: tuple[str, ...]
    population: bool
    link: dict[str, Any]
    level: float


class Row(NamedTuple):
    seed: int
    quantity: str
    method: str
    truth: float
    estimate: float = np.nan
    low: float = np.nan
    high: float = np.nan
    failure: str = ""
    term: str = ""  # whose slope it is


def run_once(plan: Plan, seed: int) -> list[Row]:
    made = plan.design(seed=seed)
    if not isinstance(made, People) or len(made.truth) != sum(map(len, made.lists)):
        raise JlinkError(
            "the design must return jlink.datasets.People(lists, truth, population, slope), "
            "whose truth has the `source` and `entity` of every row of the lists, in order"
        )
    ids: dict[str, Any] = {"id": "id"} if all("id" in table for table in made.lists) else {}
    linkage = link(*made.lists, **(ids | plan.link))
    answers = [*_slopes(plan, made, linkage)] if plan.formula is not None else []
    rows = []
    for quantity, method, truth, answer in [
        *answers,
        *(_sizes(plan, made, linkage) if plan.population else ()),
    ]:
        try:
            rows.append(Row(seed, quantity, method, truth, *map(float, answer())))  # type: ignore[arg-type]
        except JlinkError as error:
            rows.append(Row(seed, quantity, method, truth, failure=str(error)))
    term = (
        LinkedVariables.of(plan.formula, linkage.inputs).formula.labels[0] if plan.formula is not None else ""
    )
    return [row._replace(term=term) if row.quantity == "slope" else row for row in rows]


def _slopes(plan: Plan, made: People, linkage: Linkage) -> Iterator[Answer]:
    formula = str(plan.formula)
    placed = LinkedVariables.of(formula, linkage.inputs)
    if len(placed.tables) != 2:
        raise JlinkError(f"all the variables of {formula!r} are in one list, so the links do not matter")
    options = Options(family_named(plan.family), level=plan.level)

    def benchmark() -> Coefficients:
        by_list = np.split(made.truth["entity"].to_numpy(), linkage.inputs.starts[1:-1])
        first, second = (by_list[source] for source in placed.tables)
        rows = np.column_stack(np.intersect1d(first, second, return_indices=True)[1:])
        return Regression(placed.formula, EstimationSample.of(placed.on(rows)), options)

    first: Callable[[], Any] = cache(lambda: regress_linked(formula, linkage, options, plan.methods[0]))
    yield "slope", BENCHMARK, made.slope, lambda: _slope(benchmark())
    for method in plan.methods:
        yield "slope", method, made.slope, partial(lambda name: _slope(first().using(name)), method)


def _slope(fit: Coefficients) -> pd.Series:
    """The coefficient of the formula's first term."""
    return fit.table().iloc[fit.design.terms.index(fit.design.formula.labels[0])][["estimate", "low", "high"]]


def _sizes(plan: Plan, made: People, linkage: Linkage) -> Iterator[Answer]:
    histories = made.truth.groupby(["entity", "source"]).size().unstack(fill_value=0).clip(upper=1)
    options = SizeOptions(level=plan.level)
    size = cache(lambda: linked_population_size(linkage, options, seed=0))
    truth = made.population
    yield "population", BENCHMARK, truth, lambda: population_size(histories, {}, options).answer[:3]
    yield "population", "corrected", truth, lambda: size().answer[:3]
    yield "population", "naive", truth, lambda: size().naive.answer[:3]
