"""Odds and hazard ratios: their table, their forest plot, and the view of matched sets."""

from contextlib import suppress

import ipywidgets
import numpy as np

from jlink.core.errors import JlinkError
from jlink.core.regression import Coefficients, MatchedRegression
from jlink.widgets import text
from jlink.widgets.base import View
from jlink.widgets.charts import Axis, Chart, Intervals, Mark, Rule

MOST_TERMS = 20


def ratio_table(fit: Coefficients) -> str:
    table = fit.table()
    names = {"ratio_low": f"{fit.level * 100:g}% from", "ratio_high": "to", "estimate": "log ratio"}
    names["linkage_share"] = "variance due to the links"
    shown = [fit.ratio, "ratio_low", "ratio_high", "p", "estimate", "se", "fmi", "linkage_share"]
    return text.table(table[[name for name in shown if name in table]].rename(columns=names), rows=100)


def forest(fit: Coefficients) -> Chart:
    table, label = fit.table().head(MOST_TERMS), fit.ratio.capitalize()
    marks: list[Mark] = [
        Rule(x=1),
        Intervals(*np.exp(table[["estimate", "low", "high"]].to_numpy().T.clip(-50, 50))),
    ]
    return Chart(
        marks,
        x=Axis(label, log=True),
        y=Axis(categories=list(table.index)),
        title=f"{label}s",
        height=min(100 + 50 * len(table), 400),
    )


class MatchedView(View):
    def __init__(self, result: MatchedRegression) -> None:
        super().__init__(result)
        parts = [ratio_table(result)]
        with suppress(JlinkError):
            *counts, p = result.mcnemar()
            labels = ["pairs with neither", "discordant, against", "discordant, for", "with both"]
            parts.append(
                text.figures(dict(zip(labels, map(int, counts), strict=True)) | {"McNemar's exact p": p})
            )
        self.body(
            ipywidgets.HTML("".join(parts)),
            self.chart(forest(result)),
            ipywidgets.HTML(text.notes(result.notes)),
        )
