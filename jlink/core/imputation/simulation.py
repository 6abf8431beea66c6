"""A population like the user's table, ways for its values to go missing, and the quantities to estimate."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import expit, ndtri

from jlink.core.errors import JlinkError, require_column
from jlink.core.imputation.chain import draw
from jlink.core.imputation.columns import Variable
from jlink.core.imputation.design import Incomplete, ModelMatrix
from jlink.core.imputation.settings import Settings

Values = dict[Variable, np.ndarray]  # by the user's column; the last axis runs over the rows
MECHANISMS = {
    "mcar": "completely at random",
    "mar": "at random",
    "mnar": "not at random",
}
_MOST_CELLS = 10_000_000


class Measure(NamedTuple):
    """A column as one number a row: its value, or whether it is in one category."""

    column: Variable
    label: str
    level: float | None = None

    def of(self, values: Values) -> np.ndarray:
        found = values[self.column]
        return found if self.level is None else np.where(np.isnan(found), np.nan, found == self.level)


@dataclass(frozen=True)
class Estimand:
    y: Measure
    x: Measure | None = None

    @property
    def label(self) -> str:
        if self.x is not None:
            return f"slope of {self.y.label} on {self.x.label}"
        return f"{'mean of' if self.y.level is None else 'share with'} {self.y.label}"

    def estimate(self, values: Values) -> np.ndarray:
        """Estimates, variances and degrees of freedom, shape (3, tables), from the rows that have them."""
        y = np.atleast_2d(self.y.of(values))
        y, x = np.broadcast_arrays(y, y if self.x is None else self.x.of(values))
        whole = ~np.isnan(y[0] + x[0])
        y, x, n = y[:, whole], x[:, whole], max(whole.sum(), 3)
        if self.x is None:
            return np.array([y.mean(axis=1), y.var(axis=1, ddof=1) / n, np.full(len(y), n - 1)])
        y, x = y - y.mean(axis=1, keepdims=True), x - x.mean(axis=1, keepdims=True)
        weights = x / np.maximum((x * x).sum(axis=1, keepdims=True), 1e-300)
        slope = (weights * y).sum(axis=1)
        # HC3, since nothing says that the user's columns scatter evenly about a line.
        residuals = (y - slope[:, None] * x) / np.maximum(1 - 1 / n - weights * x, 0.1)
        return np.array([slope, ((weights * residuals) ** 2).sum(axis=1), np.full(len(y), n - 2)])


class Population:
    """Complete rows synthesised from one completed table, a column at a time, by the default models.

    Resampling the table's own rows instead would hand matching methods a twin for most missing values.
    """

    def __init__(self, source: Incomplete, rows: int, seed: int) -> None:
        design, settings = source.design, Settings(seed=seed)
        self.columns, self.targets = design.columns, design.targets
        size = max(min(200 * rows, _MOST_CELLS // len(design.owners)), rows)
        fills = draw(design, settings, 0).fills
        padded = [
            replace(
                column,
                values=np.append(column.filled(fills.get(column, [])), np.full(size, np.nan)),
                skips=(),
            )
            for column in self.columns
        ]
        drawn = draw(ModelMatrix(padded), settings, 1).fills
        self.values = {column: drawn[copy] for column, copy in zip(self.columns, padded, strict=True)}
        self.measures = {column: _measure(column, source) for column in self.columns}
        numbers = np.array([measure.of(self.values) for measure in self.measures.values()])
        with np.errstate(all="ignore"):
            self._closeness = np.abs(np.nan_to_num(np.atleast_2d(np.corrcoef(numbers))))

    def closest(self, column: Variable, among: Sequence[Variable]) -> Variable:
        closeness = self._closeness[self.columns.index(column)]
        return max(among, key=lambda other: closeness[self.columns.index(other)])

    def estimands(self, slopes: Sequence[str] | None) -> list[Estimand]:
        """Each incomplete column's mean, and `slopes` or its slope on the closest better-observed column."""
        plain = [column for column in self.columns if column.kind != "date"]
        targets = [column for column in reversed(self.targets) if column in plain]  # emptiest first
        pairs = [_pair(text, plain) for text in slopes or ()]
        for place, column in enumerate(targets if slopes is None else ()):
            if earlier := [other for other in plain if other not in targets[: place + 1]]:
                pairs.append((column, self.closest(column, earlier)))
        means = [Estimand(self.measures[column]) for column in targets]
        return means + [Estimand(self.measures[y], self.measures[x]) for y, x in dict.fromkeys(pairs)]

    def risks(self, mechanism: str) -> tuple[Values, dict[Variable, Variable]]:
        """Each row's chance of a missing value in each incomplete column, and the column that it depends on."""
        targets = self.targets
        if mechanism == "mar" and len(targets) == len(self.columns):
            targets = targets[1:]  # something must be seen in every row, for the missing values to depend on
        if not targets:
            raise JlinkError("values missing at random depend on another column, and the table has only one")
        complete = [column for column in self.columns if column not in targets]
        drivers = {c: self.closest(c, complete) if mechanism == "mar" else c for c in targets}
        strength = 0 if mechanism == "mcar" else 1
        risks = {
            column: _risks(
                strength * self.measures[driver].of(self.values),
                len(column.missing_rows) / len(column.values),
            )
            for column, driver in drivers.items()
        }
        return risks, drivers if strength else {}


def _measure(column: Variable, source: Incomplete) -> Measure:
    if column.is_quantity:
        return Measure(column, str(column.name))
    level = 1 if len(column.levels) == 2 else int(np.bincount(column.codes).argmax())
    category = source.frame[column.name].iloc[column.level_rows[level]]
    return Measure(column, f"{column.name} = {category}", column.levels[level])


def _pair(text: str, columns: Sequence[Variable]) -> tuple[Variable, Variable]:
    known = {str(column.name): column for column in columns}
    names = [name.strip().strip("`") for name in str(text).split("~")]
    if len(names) != 2:
        raise JlinkError(f"write each slope as 'y ~ x', with one column on each side, not {text!r}")
    for name in names:
        require_column(name, known, "the imputation's numbers and categories")
    return known[names[0]], known[names[1]]


def _risks(driver: np.ndarray, rate: float) -> np.ndarray:
    """Chances that average `rate`, whose log odds rise by 1 for each unit of the driver's normal score."""
    _, codes, counts = np.unique(driver, return_inverse=True, return_counts=True)
    scores = ndtri((counts.cumsum() - counts / 2) / len(driver))
    intercepts = np.linspace(-15, 15, 121)
    rates = [expit(intercept + scores) @ counts / len(driver) for intercept in intercepts]
    return expit(np.interp(rate, rates, intercepts) + scores)[codes]
