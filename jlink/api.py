"""The public functions that take either a table or a linkage, and choose by the type of `data`."""

from collections.abc import Sequence
from typing import Any

from jlink.core import population
from jlink.core.linkage import Linkage
from jlink.core.linked.population import LinkedLists
from jlink.core.population import PopulationSize
from jlink.core.population.options import refuse
from jlink.core.population.two_lists import link_errors


def capture_recapture(
    data: Any = None,
    *,
    n1: Any = None,
    n2: Any = None,
    m: Any = None,
    lists: Sequence[Any] | None = None,
    count: Any = None,
    by: Any = None,
    method: str = "auto",
    prior: str | None = None,
    missed_link_rate: float | None = None,
    false_link_rate: float | None = None,
    false_links_from: str = "both",
    model: str | None = None,
    interactions: Sequence[Any] | None = None,
    level: float = 0.95,
    seed: int = 0,
) -> PopulationSize:
    """Estimate the size of a population from overlapping lists of its members.

    >>> capture_recapture(n1=25, n2=60, m=5)
    >>> capture_recapture("histories.csv", by="region")
    >>> capture_recapture(jlink.link("census.csv", "survey.csv"))

    `data` is a linkage, or a table of capture histories: a column of ones and zeros for each list, and a
    row for each person or a `count` column. `method`, `prior` and the link error rates apply to two lists;
    `model` and `interactions` to three or more.
    """
    errors, totals = (
        link_errors(missed_link_rate, false_link_rate, false_links_from),
        {"n1": n1, "n2": n2, "m": m},
    )
    options = population.Options(method, prior, errors, model, interactions, level)
    if isinstance(data, Linkage):
        refuse("a linkage", **totals, lists=lists, count=count, by=by)
        return LinkedLists.of(data, options, seed)
    return population.population_size(data, totals, options, lists, count, by)
