"""What `ecological` returns."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

LEVELS = {"total": "among individuals", "between": "between groups", "within": "within groups"}


def _association(sums: pd.DataFrame) -> pd.DataFrame:
    """From sums of squares and products. NaN where a variable does not vary."""
    xx, yy, xy = (sums[name].to_numpy() for name in ("xx", "yy", "xy"))
    xx, yy = (np.where(squares > 0, squares, np.nan) for squares in (xx, yy))
    return pd.DataFrame({"correlation": (xy / np.sqrt(xx * yy)).clip(-1, 1), "slope": xy / xx}, sums.index)


def _p_value(correlation: float, freedom: int) -> float:
    from scipy.special import betainc

    return float(betainc(freedom / 2, 0.5, 1 - correlation**2))


@dataclass(repr=False)
class Ecological:
    """`moments` has each group's size, means and centred sums; `points` has the rows that were used."""

    x: Any
    y: Any
    by: Any
    moments: pd.DataFrame
    points: pd.DataFrame
    dropped: int

    @cached_property
    def _sums(self) -> pd.DataFrame:
        within = self.moments[["xx", "yy", "xy"]].sum()
        between = self._between(self.moments.n.to_numpy())
        sums = {"total": between + within, "between": between, "within": within}
        return pd.DataFrame(sums | {"between, unweighted": self._between(np.ones(len(self.moments)))}).T

    def _between(self, weights: np.ndarray) -> pd.Series:
        means = self.moments[["x", "y"]].to_numpy()
        centred = means - np.average(means, axis=0, weights=weights)
        spread = np.sqrt(self.moments[["xx", "yy"]].to_numpy().sum(axis=0) / len(self.points))
        rounding = 1e-13 * (np.abs(means).max(axis=0) + spread)
        x, y = (centred * (np.ptp(means, axis=0) > rounding)).T
        return pd.Series({"xx": weights @ x**2, "yy": weights @ y**2, "xy": weights @ (x * y)})

    @cached_property
    def _associations(self) -> pd.DataFrame:
        return _association(self._sums)

    def table(self) -> pd.DataFrame:
        """The correlation and slope in total, between groups (by size, and unweighted) and within them."""
        return self._associations.rename_axis("level")

    @property
    def groups(self) -> pd.DataFrame:
        """Each group's size, means, correlation and slope."""
        means = self.moments[["n", "x", "y"]].rename(columns={"x": "mean_x", "y": "mean_y"})
        return pd.concat([means, _association(self.moments)], axis=1)

    @property
    def ratios(self) -> pd.DataFrame:
        """The correlation ratios: eta squared is the share of a variable's variance between groups."""
        shares = (self._sums.loc["between"] / self._sums.loc["total"])[["xx", "yy"]].to_numpy()
        return pd.DataFrame({"eta": np.sqrt(shares), "eta_squared": shares}, [self.x, self.y])

    @property
    def identity(self) -> pd.DataFrame:
        """Blalock's identity: the between and within terms, weight times correlation, add up to the total."""
        sums = self._sums.loc[["between", "within", "total"]]
        whole = np.sqrt(sums.xx["total"] * sums.yy["total"])
        terms = {
            "weight": np.sqrt(sums.xx * sums.yy) / whole,
            "correlation": self.table().correlation[sums.index],
        }
        return pd.DataFrame(terms | {"term": sums.xy / whole}).rename_axis("level")

    @property
    def reverses(self) -> bool:
        """Whether the correlations between and within groups have opposite signs."""
        correlation = self.table().correlation
        return bool(correlation["between"] * correlation["within"] < -1e-12)

    @property
    def reading(self) -> str:
        correlation = self.table().correlation
        total, between, within = (
            f"{correlation[level]:z.2f}".replace("nan", "undefined") for level in LEVELS
        )
        reversal = (
            ": the sign reverses, so the group means mislead about the members of a group"
            if self.reverses
            else ""
        )
        return (
            f"The correlation of {self.x} and {self.y} is {total} among individuals, {between} between the "
            f"{len(self.moments):,} groups of {self.by} and {within} within them{reversal}."
        )

    @property
    def notes(self) -> list[str]:
        notes = [f"{self.dropped:,} rows with a missing value were left out."] if self.dropped else []
        groups, correlation = len(self.moments), self.table().correlation
        for level, freedom in (("between", groups - 2), ("within", len(self.points) - groups - 1)):
            if np.isnan(correlation[level]):
                constant = self.x if self._sums.xx[level] == 0 else self.y
                notes.append(f"{constant} does not vary {LEVELS[level]}, so that correlation is undefined.")
            elif freedom == 0:
                notes.append(
                    f"The correlation {LEVELS[level]} rests on two points, so it can only be 1 or -1."
                )
            elif self.reverses and (p := _p_value(correlation[level], freedom)) > 0.05:
                notes.append(f"The sign of the correlation {LEVELS[level]} could be chance (p = {p:.2f}).")
        return notes

    def __repr__(self) -> str:
        tables = {
            "": self.table(),
            "Correlation ratios\n": self.ratios,
            "Blalock's identity\n": self.identity,
        }
        shown = [title + table.to_string(float_format="{:.4g}".format) for title, table in tables.items()]
        return "\n\n".join([self.reading, *shown, "\n".join(self.notes)]).rstrip()
