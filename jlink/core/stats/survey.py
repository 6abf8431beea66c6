"""How the rows were sampled: weights, strata and clusters."""

from dataclasses import astuple, dataclass

import numpy as np
import pandas as pd

from jlink.core.errors import JlinkError
from jlink.core.stats.expressions import column_named
from jlink.core.stats.sandwich import Units
from jlink.core.stats.variables import Variables, name_rows, read_variables
from jlink.core.wording import counted, listed


@dataclass(frozen=True)
class SurveyDesign:
    """Names of columns. With none, the rows are a simple random sample."""

    weights: str | None = None
    strata: str | None = None
    cluster: str | None = None

    def __post_init__(self) -> None:
        for option, name in vars(self).items():
            if pd.api.types.is_list_like(name):
                raise JlinkError(
                    f"{option} is the name of one column of the table, not a {type(name).__name__}"
                )

    def __bool__(self) -> bool:
        return bool(self.columns)

    @property
    def is_survey(self) -> bool:
        return self.weights is not None or self.strata is not None

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(str(name) for name in astuple(self) if name is not None))

    @property
    def labels(self) -> tuple[str, ...]:
        """The columns whose values only name groups."""
        return tuple(name for name in (self.strata, self.cluster) if name is not None)

    def among(self, columns: tuple[str, ...]) -> "SurveyDesign":
        """With the names spelt as a table spells them."""
        return SurveyDesign(
            *(None if name is None else column_named(str(name), columns) for name in astuple(self))
        )

    def read(self, table: pd.DataFrame) -> Variables:
        """A weight of zero takes its row out of the sample, as a missing one does."""
        variables = read_variables(table, self.columns, self.labels)
        if self.weights is not None:
            values = variables.columns[self.weights]
            if not isinstance(values, np.ndarray):
                raise JlinkError(f"the weights in column {self.weights!r} must be numbers")
            if (bad := (values < 0) | np.isinf(values)).any():
                raise JlinkError(
                    f"column {self.weights!r} has a negative or infinite weight in "
                    f"{name_rows(table.index[bad])}; mend or blank it"
                )
            variables.columns[self.weights] = np.where(values == 0, np.nan, values)
        return variables

    def weights_of(self, variables: Variables) -> np.ndarray:
        if self.weights is None:
            return np.ones(len(variables.index))
        return np.asarray(variables.columns[self.weights], float)

    def units(self, sampled: Variables, used: np.ndarray) -> Units:
        """Of the rows `used`. The other sampled rows still count among their strata's units, as in a domain."""
        count = len(sampled.index)
        stratum, names = (
            (np.zeros(count, int), [""])
            if self.strata is None
            else pd.factorize(sampled.columns[self.strata])
        )
        cluster = np.arange(count) if self.cluster is None else pd.factorize(sampled.columns[self.cluster])[0]
        known = (stratum >= 0) & (cluster >= 0)
        unit = np.full(count, -1)
        unit[known], distinct = pd.factorize(stratum[known].astype(np.int64) * count + cluster[known])
        of_unit, present = pd.factorize(distinct // count)
        if len(lonely := present[np.bincount(of_unit) < 2]):
            if self.strata is None:
                raise JlinkError(
                    f"column {self.cluster!r} puts all rows in one cluster; clustered errors need several"
                )
            raise JlinkError(
                f"in column {self.strata!r}, stratum {listed(names[k] for k in lonely)} has a single sampling "
                "unit, which shows no variance; merge it with a similar stratum"
            )
        return Units(unit[used], of_unit)

    def describe(self, units: Units) -> str:
        parts = [f"weighted by {self.weights}"] * (self.weights is not None)
        parts += [f"{counted(units.stratum.max() + 1, 'stratum', 'strata')} of {self.strata}"] * (
            self.strata is not None
        )
        parts += [f"{counted(len(units.stratum), 'cluster')} of {self.cluster}"] * (self.cluster is not None)
        return f"Errors follow the sampling design: {', '.join(parts)}."
