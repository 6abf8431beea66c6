"""What the population views draw alike."""

import numpy as np
import pandas as pd

from jlink.charts.palette import BLUE
from jlink.core.population import PopulationSize
from jlink.widgets import text
from jlink.widgets.charts import Axis, Band, Chart, Intervals, Mark, Rule

SIZE = "Population size N"


def answer_marks(result: PopulationSize, largest: float, colour: str = BLUE) -> list[Mark]:
    """The interval, shaded up to the `largest` size drawn, and the estimate."""
    ends, label = np.minimum(result.interval, largest), f"{100 * result.level:g}% interval"
    marks: list[Mark] = [Band(ends, -np.inf, np.inf, colour=colour, label=label, opacity=0.13)]
    return marks + ([Rule(x=result.estimate, colour=colour)] if result.estimate <= largest else [])


def size_axis(sizes: np.ndarray) -> Axis:
    finite = sizes[np.isfinite(sizes)]
    return Axis(SIZE, log=bool(finite.max() > 10 * finite.min()), integer=True)


def intervals_chart(table: pd.DataFrame, title: str) -> Chart:
    """A bar for each row's `estimate`, `low` and `high`."""
    x = size_axis(table[["low", "estimate", "high"]].to_numpy())
    y = Axis(str(table.index.name).capitalize(), categories=list(table.index))
    bars = Intervals(table.estimate, table.low, table.high)
    return Chart([bars], x=x, y=y, title=title, height=max(280, 70 + 16 * len(table)))


def sizes_html(table: pd.DataFrame) -> str:
    return text.table(table.rename(columns={"aic": "AIC", "bic": "BIC"}))
