"""From counts or a table to the estimate for each stratum."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import pandas as pd

from jlink.core.errors import JlinkError
from jlink.core.likelihood.inputs import labelled_counts
from jlink.core.population.options import Options, refuse
from jlink.core.population.reading import as_names, column_named, read_histories, require_strata
from jlink.core.population.result import PopulationSize
from jlink.core.population.strata import Stratified
from jlink.core.tables import as_table
from jlink.core.tables.checks import as_numbers
from jlink.core.tables.frames import TEXT
from jlink.core.work import progress

TOTALS = ("n1", "n2", "m")


def population_size(
    data: Any,
    totals: dict[str, Any],
    options: Options,
    lists: Sequence[Any] | None = None,
    count: Any = None,
    by: Any = None,
    covariates: Any = None,
) -> PopulationSize:
    """From a table, or else from the `totals` n1, n2 and m."""
    if data is None:
        if all(value is None for value in totals.values()):
            raise JlinkError("give a table of capture histories, or the counts n1, n2 and m")
        refuse("counts", lists=lists, count=count, by=by, covariates=covariates)
    else:
        refuse("a table", **totals)
        table = as_table(data, "the capture histories")
        if lists is not None or any(column_named(table, name) is None for name in TOTALS):
            strata = read_histories(table, lists, count, as_names(by), as_names(covariates))
            return _summed(
                {label: partial(options.estimate, one) for label, one in strata.items()}, options.level
            )
        refuse("counts", covariates=covariates)
        totals = _totals(table.dropna(how="all"), as_names(by))
    rows = labelled_counts(totals)
    return _summed({label: partial(options.two_lists, **row) for label, row in rows.items()}, options.level)


def _totals(table: pd.DataFrame, by: list[Any]) -> dict[str, Any]:
    """A table with the columns n1, n2 and m has a row for each stratum."""
    columns = {name: column_named(table, name) for name in TOTALS}
    others = [column for column in table.columns if column not in columns.values()]
    if not set(by) <= set(others):
        raise JlinkError(f"by must be among the table's other columns, {others}; got {by!r}")
    # Without `by`, one other column holds the labels. Of several, so do all but the numbers, if they tell rows apart.
    words = [name for name in others if table[name].dtype.kind not in "iuf"]
    choices = (names for names in (words, others) if names and not table.duplicated(names).any())
    by = by or (others if len(others) == 1 else next(choices, []))
    labels = require_strata(table[by]).astype(TEXT).to_numpy() if by else table.index
    totals = pd.DataFrame(
        {name: as_numbers(table[one], f"column {one!r}") for name, one in columns.items()}, labels
    )
    if len(totals) > 2 and (is_total := (2 * totals == totals.sum()).all(axis=1)).any():
        raise JlinkError(
            f"row {is_total.idxmax()!r} is the sum of the other strata; remove it if it is a total"
        )
    return dict(totals.items())


def each_stratum(strata: dict[str, Callable[[], PopulationSize]]) -> dict[str, PopulationSize]:
    results = {}
    for label, estimate in progress(strata.items(), "Strata"):
        try:
            results[label] = estimate()
            results[label].answer  # noqa: B018 (the work is done here, under the progress bar)
        except JlinkError as error:
            if len(strata) == 1:
                raise
            raise JlinkError(f"stratum {label!r}: {error}") from None
    return results


def _summed(strata: dict[str, Callable[[], PopulationSize]], level: float) -> PopulationSize:
    results = each_stratum(strata)
    return Stratified(results, level) if len(results) > 1 else next(iter(results.values()))
