"""Survival in a plain table, or in each table of an imputation."""

from typing import Any

import pandas as pd

from jlink.core.errors import JlinkError
from jlink.core.imputation import Imputation
from jlink.core.imputation.pooling import on_each
from jlink.core.stats.expressions import column_named
from jlink.core.stats.variables import column_names
from jlink.core.survival.cohort import Options, follow_up
from jlink.core.survival.result import Survival
from jlink.core.survival.times import times_in
from jlink.core.tables import as_table


def survival_of_table(data: Any, options: Options) -> Survival:
    return Survival([follow_up(as_table(data, "the table"), options)])


def survival_of_imputation(imputation: Imputation, options: Options) -> Survival:
    """A blank time of the event means that there was none, so whatever was imputed there is put aside."""
    original, notes = imputation.source.frame, [f"Pooled over {imputation.summary}.", *imputation.cautions]
    names = column_names(original)
    event = original.columns[names.index(column_named(str(options.event), names))]
    times = times_in(original, event, "event")
    timed = not times.is_indicator
    if timed and imputation.is_linked and not pd.isna(times.values).any():
        raise JlinkError(
            f"an imputed linkage holds only the linked, and all of them have {event!r}; give survival the "
            "linkage itself, so that the unlinked count too"
        )
    if imputation.method == "complete":
        return survival_of_table(original, options)
    if timed and any(
        column.name == event and len(column.missing_rows) for column in imputation.source.columns
    ):
        notes.append(
            f"The imputation took a blank {event} for a missing value, and so did not know who had the event, "
            "which pulls the effects of imputed covariates towards zero. Impute a table that has a column "
            "of 1 for an event and 0 for none, and one of the time followed."
        )
    tables = zip(on_each(imputation, lambda table: table), imputation.originals, strict=True)
    follow_ups = []
    for table, source in tables:
        if timed:
            table[event] = source[event]
        follow_ups.append(follow_up(table, options))
    return Survival(follow_ups, lambda: survival_of_table(original, options), notes)
