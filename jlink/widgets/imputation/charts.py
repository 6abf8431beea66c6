"""The charts of missing values and their imputation."""

from collections.abc import Hashable, Mapping

import numpy as np
import pandas as pd

from jlink.charts.palette import BLUE, GREY, INK, ORANGE, series
from jlink.core.imputation import Imputation, Missingness
from jlink.core.imputation.comparison import FULL
from jlink.widgets.charts import Axis, Band, Bars, Chart, Intervals, Line, Mark, Points, Rule, histogram

MOST_PATTERNS, MOST_COLUMNS, MOST_CHAINS, MOST_BARS = 12, 20, 20, 12
CRITERIA = {
    "mse": "Mean squared error",
    "bias": "Bias",
    "se_bias": "Bias of the standard error",
    "se_mse": "Mean squared error of the standard error",
    "coverage": "Coverage",
}


def _height(rows: int) -> int:
    return max(220, 80 + 20 * rows)


def _emptiest(missingness: Missingness) -> np.ndarray:
    """The positions of the columns to draw, in the table's order."""
    return np.sort(np.argsort(-missingness.missing.sum(axis=0), kind="stable")[:MOST_COLUMNS])


def rates(missingness: Missingness) -> Chart:
    shares = 100 * missingness.table()["share"].iloc[_emptiest(missingness)]
    return Chart(
        [Bars(np.arange(len(shares)), shares.to_numpy(), horizontal=True, colour=ORANGE)],
        x=Axis("Missing, % of rows", limits=(0, None)),
        y=Axis(categories=list(shares.index)),
        title="Missing values by column",
        height=_height(len(shares)),
    )


def patterns(missingness: Missingness) -> Chart:
    every = missingness.patterns()
    shown = every.iloc[:MOST_PATTERNS, _emptiest(missingness)]
    marks = []
    for cells, colour, label in (~shown, BLUE, "observed"), (shown, ORANGE, "missing"):
        pattern, column = np.nonzero(cells.to_numpy())
        marks.append(Bars(pattern, column + 0.45, base=column - 0.45, width=0.9, colour=colour, label=label))
    some = f"The {len(shown)} commonest of {len(every):,} patterns"
    return Chart(
        marks,
        x=Axis("Rows with the pattern", categories=[f"{rows:,}" for rows in shown.index]),
        y=Axis(categories=list(shown.columns)),
        title=some if len(every) > len(shown) else "Patterns of missing values",
        height=_height(shown.shape[1]),
    )


def distributions(imputation: Imputation, name: Hashable) -> Chart:
    observed, imputed = imputation.distributions(name)
    title = f"Observed and imputed {name}"
    if isinstance(observed.index, pd.IntervalIndex):
        edges = np.append(observed.index.left, observed.index.right[-1])
        marks: list[Mark] = [histogram(edges, 100 * observed.to_numpy(), label="observed", opacity=0.6)]
        if imputed.any():
            steps = np.repeat(edges, 2), np.pad(np.repeat(100 * imputed.to_numpy(), 2), 1)
            marks.append(Line(*steps, colour=ORANGE, label="imputed"))
        return Chart(marks, x=str(observed.index.name), y="% of values", title=title)
    kept = np.sort(np.argsort(-(observed + imputed).to_numpy(), kind="stable")[:MOST_BARS])
    at = np.arange(len(kept))
    marks = [
        Bars(at + side, 100 * shares.to_numpy()[kept], width=0.4, horizontal=True, colour=colour, label=label)
        for side, shares, colour, label in [
            (-0.2, observed, BLUE, "observed"),
            (0.2, imputed, ORANGE, "imputed"),
        ]
    ]
    return Chart(marks, x="% of values", y=Axis(categories=list(observed.index[kept])), title=title)


def traces(imputation: Imputation, name: Hashable) -> Chart:
    every = imputation.traces()
    shown = every[(every["column"] == name) & (every["chain"] < MOST_CHAINS)]
    marks: list[Mark] = [
        Line(chain["iteration"], chain["mean"], colour=series(number), width=1, opacity=0.7)
        for number, (_, chain) in enumerate(shown.groupby("chain"))
    ]
    if shown["iteration"].nunique() == 1:
        marks = [Points(shown["iteration"], shown["mean"])]
    return Chart(
        marks, x=Axis("Iteration", integer=True), y="Mean of the imputed values", title=f"Chains of {name}"
    )


def estimates(rows: Mapping[str, pd.Series], current: str | None, title: str) -> Chart:
    """An interval for each row of a pooled table; the `current` one stands out."""
    marks = [
        Intervals(
            [row["estimate"]],
            [row["low"]],
            [row["high"]],
            at=[at],
            colour=ORANGE if label == current else BLUE,
        )
        for at, (label, row) in enumerate(rows.items())
    ]
    return Chart(marks, x="Estimate and interval", y=Axis(categories=list(rows)), title=title)


def sensitivity(curve: pd.DataFrame, name: Hashable, term: str, shift: float) -> Chart:
    marks: list[Mark] = [
        Band(curve.index, curve["low"], curve["high"]),
        Line(curve.index, curve["estimate"]),
        Rule(x=shift, colour=ORANGE, label="the slider"),
    ]
    x = f"Shift of the imputed {name}, in standard deviations"
    return Chart(marks, x=x, y=term, title="If the values are not missing at random")


def criterion_by_method(table: pd.DataFrame, criterion: str, ideal: float) -> Chart:
    """One estimand's figures at each method's largest m, within two Monte Carlo errors."""
    last = table.groupby("method", sort=False).last()
    value, margin = last[criterion], 2 * last[f"{criterion}_mc"]
    high = (value + margin).clip(upper=1 if criterion == "coverage" else None)
    marks: list[Mark] = [Rule(x=ideal), Intervals(value, value - margin, high)]
    name = CRITERIA[criterion]
    return Chart(marks, x=f"{name} ± 2 Monte Carlo errors", y=Axis(categories=list(last.index)), title=name)


def criterion_by_m(table: pd.DataFrame, criterion: str) -> Chart:
    marks: list[Mark] = []
    for number, (method, rows) in enumerate(table.drop(FULL).groupby("method", sort=False)):
        values, sizes = rows[criterion], rows.index.get_level_values("m")
        if sizes[0] == 1:
            marks.append(
                Rule(y=values.iloc[0], colour=GREY if method == "complete" else series(number), label=method)
            )
        else:
            marks.append(Line(sizes, values, colour=series(number), label=method))
            marks.append(Points(sizes, values, colour=series(number), size=5))
    marks.append(Rule(y=table.loc[FULL, criterion].iloc[0], colour=INK, label=FULL))
    name = CRITERIA[criterion]
    return Chart(marks, x=Axis("Imputations, m", integer=True), y=name, title=f"{name} by m", height=280)
