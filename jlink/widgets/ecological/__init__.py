"""The view of a correlation taken apart: individuals, group means and within-group lines."""

import ipywidgets
import numpy as np
import pandas as pd

from jlink.charts.palette import BLUE, GREY, INK, ORANGE, RED, SERIES, blend
from jlink.core.ecological import Ecological
from jlink.core.wording import counted
from jlink.widgets import text
from jlink.widgets.base import View, column, row
from jlink.widgets.charts import Axis, Bars, Chart, Line, Mark, Points, Rule

LEVELS = ("Individuals", "Group means", "Within groups")
HUES = SERIES[:-1]  # the last is kept for the lines through all groups
COLOURS = [*HUES, *(blend((hue, end), [0.45])[0] for end in ("#000000", "#ffffff") for hue in HUES)]
MOST_LINES = 60


class EcologicalView(View):
    result: Ecological

    def __init__(self, result: Ecological) -> None:
        super().__init__(result)
        self.showing = ipywidgets.ToggleButtons(options=LEVELS, style={"button_width": "auto"})
        self.plot = self.chart()
        self.watch(self.showing, self.refresh)
        tables = [result.table(), result.identity, result.ratios.rename_axis("correlation ratio")]
        pages = {
            "Correlations": lambda: row(*(column(ipywidgets.HTML(text.table(one))) for one in tables)),
            "Groups": lambda: ipywidgets.HTML(text.table(result.groups)),
        }
        charts = row(self.plot, self.chart(identity_chart(result)))
        self.body(self.showing, charts, self.tabs(pages), ipywidgets.HTML(text.notes(result.notes)))
        self.refresh()

    def refresh(self) -> None:
        self.plot.draw(scatter_chart(self.result, self.showing.value))

    def pictures(self) -> list[Chart]:
        return [*(scatter_chart(self.result, showing) for showing in LEVELS), identity_chart(self.result)]


def scatter_chart(result: Ecological, showing: str) -> Chart:
    points, groups, slopes = result.points, result.groups, result.table().slope
    ends = np.array([points.x.min(), points.x.max()])

    def through_centre(level: str, colour: str, dashed: bool = False) -> Line:
        heights = points.y.mean() + slopes[level] * (ends - points.x.mean())
        return Line(
            ends,
            heights,
            colour=colour,
            dashed=dashed,
            label=f"{level} slope {text.number(slopes[level], 3)}",
        )

    marks: list[Mark]
    if showing == "Individuals":
        marks = [Points(points.x, points.y), through_centre("total", INK)]
    elif showing == "Group means":
        marks = [
            Points(points.x, points.y, colour=GREY, opacity=0.25),
            Points(
                groups.mean_x,
                groups.mean_y,
                colour=ORANGE,
                size=12 if len(groups) < 50 else 7,
                label="group means",
            ),
            through_centre("between", INK),
        ]
    else:
        marks = [*_group_marks(result), through_centre("within", INK, dashed=True)]
    # The same frame for all three, so that only the lines seem to move.
    x, y = _framed(result.x, points.x), _framed(result.y, points.y)
    return Chart(marks, x=x, y=y, title=showing, height=300)


def _framed(name: object, values: pd.Series) -> Axis:
    low, high = values.min(), values.max()
    return Axis(str(name), limits=(low - 0.06 * (high - low), high + 0.06 * (high - low)))


def _group_marks(result: Ecological) -> list[Mark]:
    """The points, and the lines of the largest groups. Those that the colours suffice for are named."""
    points, groups = result.points, result.groups.reset_index(drop=True)
    groups[["left", "right"]] = points.x.groupby(points.group).agg(["min", "max"])
    largest = groups.nlargest(MOST_LINES, "n").index
    named, colours = sorted(largest[: len(COLOURS)]), np.full(len(groups), GREY, object)
    colours[named] = COLOURS[: len(named)]
    sets = [([at], str(result.moments.index[at])) for at in named]
    if len(groups) > len(named):
        sets.insert(0, (list(largest[len(named) :]), counted(len(groups) - len(named), "other group")))
    marks: list[Mark] = [Points(points.x, points.y, colour=colours[points.group].tolist(), opacity=0.6)]
    for chosen, label in sets:
        lines = groups.loc[chosen]
        across = np.array([lines.left, lines.right, np.full(len(lines), np.nan)])
        up = lines.mean_y.to_numpy() + lines.slope.to_numpy() * (across - lines.mean_x.to_numpy())
        marks.append(Line(across.T.ravel(), up.T.ravel(), colour=colours[chosen[0]], label=label))
    return marks


def identity_chart(result: Ecological) -> Chart:
    """A waterfall from the between and within terms to the total."""
    between, _, total = result.identity.term
    colours = [BLUE if term >= 0 else RED for term in (between, total - between)] + [GREY]
    bars = Bars([0, 1, 2], [between, total, total], base=[0, between, 0], colour=colours, width=0.6)
    x = Axis("Term", categories=["between", "+ within", "= total"])
    marks: list[Mark] = [bars, Rule(y=0, dashed=False)]
    return Chart(marks, x=x, y="Weight × correlation", title="Blalock's identity", height=300)


view = EcologicalView
