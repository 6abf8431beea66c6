"""The charts of a model of comparison patterns."""

import numpy as np
import pandas as pd

from jlink.charts.palette import BLUE, GREEN, GREY, INK, ORANGE, RED
from jlink.core.fsfit import PairModel
from jlink.core.fsfit.checks import critical
from jlink.widgets.charts import (
    Axis,
    Band,
    Chart,
    Cutoff,
    HeatMap,
    Intervals,
    Line,
    Mark,
    Points,
    Rule,
    histogram,
)

WEIGHT = "Weight (log2 of m/u)"
WIDEST = 30  # bits; an infinite weight stands here


def _height(rows: int) -> int:
    return max(220, 90 + 17 * rows)


def _intervals(rows: pd.DataFrame, colour: str, label: str = "") -> Intervals:
    weights = rows["weight"].clip(-WIDEST, WIDEST)
    return Intervals(weights, rows["weight_low"], rows["weight_high"], colour=colour, label=label)


def fields_chart(table: pd.DataFrame) -> Chart:
    equal, different = (table.xs(level, level="level") for level in ("equal", "different"))
    marks: list[Mark] = [
        Rule(x=0),
        _intervals(equal, BLUE, "equal"),
        _intervals(different, ORANGE, "different"),
    ]
    y = Axis(categories=list(equal.index))
    return Chart(marks, x=WEIGHT, y=y, title="Weights by field", height=_height(len(equal)))


def levels_chart(table: pd.DataFrame, field: str) -> Chart:
    rows = table.loc[field]
    y = Axis(categories=list(rows.index))
    marks: list[Mark] = [Rule(x=0), _intervals(rows, BLUE)]
    return Chart(marks, x=WEIGHT, y=y, title=f"Levels of {field}", height=_height(len(rows)))


def trace_chart(model: PairModel) -> Chart:
    trace = model.trace
    values, label = trace.to_numpy(), str(trace.name).capitalize()
    if model.by_likelihood:
        values, label = values - values[-1], "Log-likelihood less the last"
    x = Axis(str(trace.index.name).capitalize(), integer=True)
    marks: list[Mark] = [Line(trace.index, values), Points(trace.index, values, size=5)]
    return Chart(marks, x=x, y=label, title="EM trace")


def profile_chart(model: PairModel, parameter: str, field: str = "", level: str = "") -> Chart:
    curve = model.profile(parameter, field, level)
    kind = "Profile" if model.is_profiled(parameter) else "Approximate"
    marks: list[Mark] = [
        Line(curve.index, curve),
        Rule(y=model.supported, label=f"{100 * model.level:g}% level"),
    ]
    y = Axis("Relative likelihood", limits=(0, 1.05))
    x = f"{parameter} of {field}, {level}" if level else "Matches"
    return Chart(marks, x=x, y=y, title=f"{kind} likelihood")


def residuals_chart(model: PairModel, chosen: int | None = None) -> Chart:
    table = model.residuals
    limit, places = critical(len(model.source.patterns.counts)), np.arange(len(table))
    expected, colours = table["expected"].clip(lower=0.01), np.where(table["flagged"], RED, BLUE).tolist()
    marks: list[Mark] = [
        Rule(y=limit, label="limits of chance"),
        Rule(y=-limit),
        Points(expected, table["residual"], colour=colours, size=6, selected=places == chosen),
    ]
    x = Axis("Expected pairs", log=True)
    return Chart(marks, x=x, y="Residual: more or fewer seen", title="Pattern counts")


def dependence_chart(model: PairModel) -> Chart:
    fields, table = model.source.patterns.fields, model.dependence
    values = np.full((len(fields), len(fields)), np.nan)
    shown = np.log2(table["odds_ratio"]).where(table["z"].abs() > 3, 0)
    for (among, first, second), value in shown.iloc[::-1].items():  # of several classes, the surest stays
        one, other = fields.index(first), fields.index(second)
        values[(one, other) if among == "matches" else (other, one)] = value
    # Names would collide along the foot, so the columns go by the rows' numbers.
    x = Axis("Matches above the diagonal, non-matches below", categories=range(1, len(fields) + 1))
    y = Axis(categories=[f"{number}. {field}" for number, field in enumerate(fields, 1)])
    cells = HeatMap(values, limits=(-3, 3), diverging=True, label="log2 odds ratio")
    return Chart([cells], x=x, y=y, title="Dependence left", height=max(260, _height(len(fields))))


def errors_chart(rates: pd.DataFrame, lower: float, upper: float) -> Chart:
    shown = rates[["mu", "lambda"]].where(lambda rate: rate > 1e-14)
    marks: list[Mark] = [
        Line(rates.index, shown["mu"], colour=RED, label="μ: non-matches above"),
        Line(rates.index, shown["lambda"], label="λ: matches below", dashed=True),
        Cutoff("lower", lower),
        Cutoff("upper", upper),
    ]
    return Chart(marks, x="Cutoff weight", y=Axis("Share of the class", log=True), title="Error rates")


def calibration_chart(table: pd.DataFrame, upper: float) -> Chart:
    marks: list[Mark] = [
        Band(table.index, 100 * table["low"], 100 * table["high"], colour=GREEN),
        Line(table.index, 100 * table["false_rate"], colour=GREEN, label="Belin and Rubin"),
        Line(table.index, 100 * table["model_rate"], colour=INK, label="the model's own", dashed=True),
        Cutoff("upper", upper),
    ]
    return Chart(
        marks, x="Cutoff weight", y=Axis("False links, %", limits=(0, None)), title="False-match rate"
    )


def mixture_chart(model: PairModel) -> Chart:
    edges, (true, false) = model.mixture.edges, model.mixture.fitted()
    centres = (edges[1:] + edges[:-1]) / 2
    marks: list[Mark] = [
        histogram(edges, model.mixture.counts, colour=GREY, opacity=0.4),
        Line(centres, true, label="true"),
        Line(centres, false, colour=RED, label="false", dashed=True),
    ]
    return Chart(marks, x="Weight of a record's best link", y="Links", title="Belin and Rubin's mixture")


def rules_chart(rules: pd.DataFrame, chosen: int | None = None) -> Chart:
    selected = np.arange(len(rules)) == chosen
    points = Points(rules["pairs"].clip(lower=1), 100 * rules["recall"], selected=selected)
    y = Axis("Recall alone, %", limits=(0, 102))
    return Chart([points], x=Axis("Pairs made", log=True), y=y, title="Blocking rules", height=320)
