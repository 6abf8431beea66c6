"""How many people are on no list: capture-recapture from counts, capture histories or a linkage."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import pandas as pd

from jlink.core.errors import JlinkError
from jlink.core.likelihood.curve import drop_for
from jlink.core.likelihood.inputs import labelled_counts
from jlink.core.population.histories import Histories, column_named, read_histories
from jlink.core.population.many_lists import ManyLists
from jlink.core.population.posterior import DEFAULT_PRIOR
from jlink.core.population.result import PopulationSize
from jlink.core.population.strata import Stratified
from jlink.core.population.two_lists import TwoLists, link_errors
from jlink.core.tables import as_table
from jlink.core.tables.checks import as_numbers
from jlink.core.work import progress

__all__ = ["ManyLists", "PopulationSize", "Stratified", "TwoLists", "capture_recapture"]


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
    drop_for(level)
    errors = link_errors(missed_link_rate, false_link_rate, false_links_from)
    if errors and method not in ("auto", "bayes"):
        raise JlinkError(f"method {method!r} cannot allow for link errors; leave the method out")

    def two_lists(**counts: Any) -> PopulationSize:
        _refuse("two lists, whose dependence the counts cannot show", model=model, interactions=interactions)
        chosen = method if method != "auto" else "likelihood" if prior is None else "bayes"
        return TwoLists(**counts, method=chosen, prior=prior or DEFAULT_PRIOR, errors=errors, level=level)

    def from_histories(histories: Histories) -> PopulationSize:
        if len(histories.lists) == 2:
            first, second = histories.sizes
            return two_lists(n1=first, n2=second, m=histories.counts[3], lists=histories.lists)
        _refuse("three lists or more", method=None if method == "auto" else method, prior=prior)
        _refuse("three lists or more", missed_link_rate=missed_link_rate, false_link_rate=false_link_rate)
        result = ManyLists(histories, level=level)
        return result.with_model(model or "Mt", interactions or ()) if model or interactions else result

    totals = {"n1": n1, "n2": n2, "m": m}
    if any(kind.__name__ == "Linkage" for kind in type(data).__mro__):  # the engine is slow to import
        from jlink.core.population.linked import LinkedLists

        _refuse("a linkage", **totals, lists=lists, count=count, by=by)
        _refuse("a linkage", missed_link_rate=missed_link_rate, false_link_rate=false_link_rate)
        _refuse("a linkage", method=None if method in ("auto", "bayes") else method)
        return LinkedLists.of(data, from_histories, level, seed)
    if data is None:
        if all(value is None for value in totals.values()):
            raise JlinkError("give a table of capture histories, or the counts n1, n2 and m")
        _refuse("counts", lists=lists, count=count, by=by)
    else:
        _refuse("a table", **totals)
        table = as_table(data, "the capture histories")
        if lists is not None or any(column_named(table, name) is None for name in totals):
            strata = read_histories(table, lists, count, by)
            return _summed({label: partial(from_histories, one) for label, one in strata.items()}, level)
        totals = _totals(table.dropna(how="all"), by)
    return _summed(
        {label: partial(two_lists, **row) for label, row in labelled_counts(totals).items()}, level
    )


def _refuse(subject: str, **options: Any) -> None:
    for name, value in options.items():
        if value is not None:
            raise JlinkError(f"{name} does not apply to {subject}; leave it out")


def _totals(table: pd.DataFrame, by: Any) -> dict[str, Any]:
    """A table with the columns n1, n2 and m has a row for each stratum."""
    columns = {name: column_named(table, name) for name in ("n1", "n2", "m")}
    others = [column for column in table.columns if column not in columns.values()]
    if by is not None and by not in others:
        raise JlinkError(f"by must be one of the table's other columns, {others}; got {by!r}")
    by = others[0] if by is None and len(others) == 1 else by
    labels = table.index if by is None else table[by].astype(str).to_numpy()
    totals = pd.DataFrame(
        {name: as_numbers(table[one], f"column {one!r}") for name, one in columns.items()}, labels
    )
    if len(totals) > 2 and (is_total := (2 * totals == totals.sum()).all(axis=1)).any():
        raise JlinkError(
            f"row {is_total.idxmax()!r} is the sum of the other strata; remove it if it is a total"
        )
    return dict(totals.items())


def _summed(strata: dict[str, Callable[[], PopulationSize]], level: float) -> PopulationSize:
    if len(strata) == 1:
        return next(iter(strata.values()))()
    results = {}
    for label, estimate in progress(strata.items(), "Strata"):
        try:
            results[label] = estimate()
            results[label].answer  # noqa: B018 (the work is done here, under the progress bar)
        except JlinkError as error:
            raise JlinkError(f"stratum {label!r}: {error}") from None
    return Stratified(results, level)
