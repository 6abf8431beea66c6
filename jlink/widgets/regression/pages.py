"""The tabs of diagnostics. A page makes its widgets once, and redraws them whenever it is in front."""

from typing import TYPE_CHECKING

import ipywidgets
import pandas as pd

from jlink.core.regression import Coefficients
from jlink.widgets import text
from jlink.widgets.base import column, row
from jlink.widgets.regression.plots import Plots

if TYPE_CHECKING:
    from jlink.widgets.regression.explorer import RegressionView


class Page:
    widget: ipywidgets.Widget

    def __init__(self, view: "RegressionView") -> None:
        self.view = view
        self.covariates = view.state.original.design.formula.covariates

    def draw(self, plots: Plots) -> None:
        raise NotImplementedError

    def models(self) -> tuple[Coefficients, Coefficients | None]:
        """The model now, and the original if they differ."""
        state = self.view.state
        return state.fit, state.before if state.altered else None


class ResidualsPage(Page):
    def __init__(self, view: "RegressionView") -> None:
        super().__init__(view)
        self.charts = [view.point_chart() for _ in range(4)]
        self.widget = column(row(*self.charts[:2]), row(*self.charts[2:]))

    def draw(self, plots: Plots) -> None:
        charts = plots.against_fitted(), plots.against_order(), plots.normal(), plots.influence()
        for live, chart in zip(self.charts, charts, strict=True):
            live.draw(chart)


class CovariatesPage(Page):
    AT_ONCE = 4

    def __init__(self, view: "RegressionView") -> None:
        super().__init__(view)
        groups = [
            self.covariates[at : at + self.AT_ONCE] for at in range(0, len(self.covariates), self.AT_ONCE)
        ]
        self.group = ipywidgets.Dropdown(
            options=[(", ".join(g), g) for g in groups], description="Covariates"
        )
        self.charts = [view.point_chart() for _ in groups[0]]
        view.redraw_on(self.group)
        self.widget = column(*[self.group][: len(groups) - 1], row(*self.charts[:2]), row(*self.charts[2:]))

    def draw(self, plots: Plots) -> None:
        for at, live in enumerate(self.charts):
            live.layout.display = None if at < len(self.group.value) else "none"
        for live, name in zip(self.charts, self.group.value, strict=False):
            live.draw(plots.against_covariate(name))


class MatrixPage(Page):
    """The lower triangle of a scatter matrix of the response and up to three covariates."""

    def __init__(self, view: "RegressionView") -> None:
        super().__init__(view)
        self.choices = [
            ipywidgets.Dropdown(options=self.covariates, value=name) for name in self.covariates[:3]
        ]
        size = len(self.choices)
        self.charts = {(up, across): view.point_chart() for up in range(1, size + 1) for across in range(up)}
        for (up, across), live in self.charts.items():
            live.layout.grid_area = f"{up} / {across + 1}"
        layout = {"grid_template_columns": f"repeat({size}, minmax(0, 1fr))"}
        self.tables = ipywidgets.HTML()
        view.redraw_on(*self.choices)
        chooser = [row(*self.choices)] if len(self.covariates) > size else []
        self.widget = column(
            *chooser, ipywidgets.GridBox(list(self.charts.values()), layout=layout), self.tables
        )

    def draw(self, plots: Plots) -> None:
        fit = plots.state.fit
        names = [*(choice.value for choice in self.choices), fit.outcome]
        for (up, across), live in self.charts.items():
            live.draw(plots.pair(names[across], names[up]))
        table = fit.correlations().iloc[:, :12]
        table.insert(table.shape[1], "variance inflation", fit.vif(), allow_duplicates=True)
        self.tables.value = _titled("Correlations", table, digits=3)


class TestsPage(Page):
    def __init__(self, view: "RegressionView") -> None:
        super().__init__(view)
        self.tables = [ipywidgets.HTML() for _ in range(4)]
        self.widget = column(row(*self.tables[:2]), row(*self.tables[2:]))

    def draw(self, plots: Plots) -> None:
        fit = plots.state.fit
        tables = {
            "What each term adds, in turn": fit.anova(),
            "Dropping each term": fit.tests(),
            "Checks of the assumptions": fit.checks(),
            "Covariance of the coefficients": fit.cov_params().iloc[:, :12],
        }
        for html, (title, table) in zip(self.tables, tables.items(), strict=True):
            html.value = _titled(title, table) if len(table) else ""


def _titled(title: str, table: pd.DataFrame, digits: int = 4) -> str:
    return f"<b>{text.as_html(title)}</b>{text.table(table, digits=digits)}"
