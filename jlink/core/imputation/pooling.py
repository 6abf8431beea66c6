"""Pooled results: of any estimates, of means, and of regressions."""

from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.special import stdtr

from jlink.core.errors import JlinkError, require_level
from jlink.core.imputation.columns import Variable, as_categories, is_number, read_column
from jlink.core.stats import rubin
from jlink.core.stats.coefficients import critical_value, figure
from jlink.core.stats.sandwich import sandwich
from jlink.core.stats.survey import SurveyDesign
from jlink.core.stats.variables import column_names
from jlink.core.tables.frames import TEXT, own_copy
from jlink.core.work import progress

if TYPE_CHECKING:
    from jlink.core.imputation.result import Imputation


class Pooled:
    """Estimates pooled by Rubin's rules. `analysis` repeats them on another imputation, for the widget."""

    def __init__(self, estimates: Any, variances: Any, df: Any = np.inf, level: float = 0.95) -> None:
        require_level(level)
        self.estimates, spread = (
            _stacked(estimates, "estimates", 1e150),
            _stacked(variances, "variances", 1e300),
        )
        if spread.shape != self.estimates.shape or (spread < 0).any(axis=None):
            raise JlinkError("give one variance, zero or more, for each estimate from each imputation")
        if set(spread.columns) == set(self.estimates.columns):
            spread = spread[self.estimates.columns]
        if np.asarray(df).dtype.kind not in "iuf" or not np.all(np.asarray(df) > 0):
            raise JlinkError(f"df is the degrees of freedom that complete data would have, not {df!r}")
        self.level = level
        self.rules = rubin.combine(self.estimates.to_numpy(), spread.to_numpy(), np.asarray(df, float))
        self.imputation: Imputation | None = None
        self.analysis: Callable[[Imputation], Pooled] | None = None
        self.notes: list[str] = []

    @property
    def params(self) -> pd.Series:
        return pd.Series(self.rules.estimate, self.estimates.columns)

    @property
    def bse(self) -> pd.Series:
        return pd.Series(np.sqrt(self.rules.total), self.estimates.columns)

    def conf_int(self) -> pd.DataFrame:
        margin = self.bse * critical_value(self.level, np.maximum(self.rules.df, 0.1))
        return pd.DataFrame({0: self.params - margin, 1: self.params + margin})

    def table(self) -> pd.DataFrame:
        low, high = self.conf_int().to_numpy().T
        t = (self.params / self.bse).where(self.params != 0, 0.0)
        columns = {"estimate": self.params, "se": self.bse, "low": low, "high": high}
        columns |= {"p": 2 * stdtr(self.rules.df, -t.abs()), "df": self.rules.df, "fmi": self.rules.fmi}
        return pd.DataFrame(columns)

    def variances(self) -> pd.DataFrame:
        """The parts of each variance, and the Monte Carlo error that a larger m would remove."""
        rules = self.rules
        columns = {"within": rules.within, "between": rules.between, "total": rules.total, "riv": rules.riv}
        columns |= {
            "lambda": rules.riv / (1 + rules.riv),
            "mc_error": np.sqrt(rules.between / len(self.estimates)),
        }
        return pd.DataFrame(columns, self.estimates.columns)

    @property
    def reading(self) -> str:
        first = self.table().iloc[0]
        estimate, low, high = map(figure, first[["estimate", "low", "high"]])
        lost = (
            f"; the missing values cost {first['fmi']:.0%} of the information"
            if self.rules.between[0]
            else ""
        )
        return f"The {first.name} is {estimate} ({self.level * 100:g}% interval {low} to {high}){lost}."

    def __repr__(self) -> str:
        return "\n".join([self.reading, "", self.table().to_string(float_format=figure), *self.notes])


def pool(estimates: Any, variances: Any, df: float = np.inf, level: float = 0.95) -> Pooled:
    """Pool by Rubin's rules. Give a number, or a row of numbers, for each imputation, wherever it was made.

    df: the degrees of freedom that complete data would have.
    """
    pooled = Pooled(estimates, variances, df, level)
    if len(pooled.estimates) < 2:
        raise JlinkError("pooling needs the estimates of two imputations or more")
    return pooled


def _stacked(rows: Any, what: str, largest: float) -> pd.DataFrame:
    try:
        frame = pd.DataFrame(rows).astype(float)
    except (TypeError, ValueError):
        raise JlinkError(f"the {what} must be numbers: one, or a row of them, for each imputation") from None
    if frame.empty or not (frame.abs() < largest).all(axis=None):
        raise JlinkError(f"the {what} must be finite numbers, the same ones for each imputation")
    if isinstance(frame.columns, pd.RangeIndex):
        frame.columns = ["estimate"] if frame.shape[1] == 1 else [f"estimate {k}" for k in frame.columns]
    return frame.reset_index(drop=True)


def on_each(
    imputation: "Imputation", function: Callable[[pd.DataFrame], Any], needs: Collection[str] | None = None
) -> Iterator[Any]:
    """One at a time, since each fit may hold a copy of its table.

    Complete cases are those of the columns that the function `needs`.
    """
    if imputation.method == "complete":
        return iter([function(imputation.complete_cases(needs))])
    if imputation.m == 1 and not imputation.settings.is_single:
        raise JlinkError("one imputation cannot show its own uncertainty; impute with m of 2 or more to pool")
    return (function(own_copy(table)) for table in progress(imputation.datasets, "Fitting", imputation.m))


def pool_function(
    imputation: "Imputation",
    function: Callable[[pd.DataFrame], Any],
    level: float,
    needs: Collection[str] | None = None,
) -> Pooled:
    if not callable(function):
        raise JlinkError("pool takes a function of one table, which returns estimates and their variances")
    estimates, variances, df = zip(*map(_unpacked, on_each(imputation, function, needs)), strict=True)
    pooled = Pooled(list(estimates), list(variances), np.min(df, axis=0), level)
    pooled.imputation, pooled.notes = imputation, imputation.cautions
    pooled.analysis = lambda other: pool_function(other, function, level, needs)
    return pooled


def _unpacked(answer: Any) -> tuple[Any, Any, Any]:
    if hasattr(answer, "params") and hasattr(answer, "bse"):
        return answer.params, answer.bse**2, getattr(answer, "df_resid", np.inf)
    if isinstance(answer, tuple | list) and len(answer) in (2, 3):
        return answer[0], answer[1], answer[2] if len(answer) == 3 else np.inf
    raise JlinkError(
        f"the function returned a {type(answer).__name__}; return (estimates, variances), "
        "(estimates, variances, df) or a fitted model with .params and .bse"
    )


def means(
    table: pd.DataFrame, names: Sequence[Hashable], categorical: Sequence[Hashable], survey: SurveyDesign
) -> tuple[pd.Series, pd.Series, pd.Series]:
    """Means, or the shares of categories, with their variances and degrees of freedom."""
    survey, found = survey.among(column_names(table)), {}
    design = survey.read(table)

    def moments(values: np.ndarray, rows: np.ndarray) -> tuple[float, float, int]:
        if not survey:
            return values.mean(), values.var(ddof=1) / len(values), len(values) - 1
        values, rows = values[design.complete()[rows]], rows[design.complete()[rows]]
        weights, units = survey.weights_of(design)[rows], survey.units(design, rows)
        mean = np.average(values, weights=weights)
        return mean, sandwich((weights * (values - mean) / weights.sum())[:, None], units)[0, 0], units.df

    for name in names:
        series = table[name]
        if is_number(series) and name not in categorical:
            column: Variable | str = Variable(name, "numeric", series.to_numpy(float, na_value=np.nan))
        else:
            column = as_categories(series) if name in categorical else read_column(series, chosen=True)
        if isinstance(column, str) or column.kind == "date" or len(column.observed_rows) < 2:
            raise JlinkError(f"column {name!r} has no mean: that needs two numbers or categories, or more")
        if column.is_quantity:
            found[f"mean of {name}"] = moments(column.observed, column.observed_rows)
            continue
        pairs = list(zip(series.iloc[column.level_rows].astype(TEXT), column.levels, strict=True))
        for label, level in pairs if isinstance(series.dtype, pd.CategoricalDtype) else sorted(pairs):
            found[f"share with {name} = {label}"] = moments(column.observed == level, column.observed_rows)
    frame = pd.DataFrame(found)
    return frame.iloc[0], frame.iloc[1], frame.iloc[2]
