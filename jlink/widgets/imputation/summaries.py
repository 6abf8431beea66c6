"""Views that only read their result: the pattern of missing values, pooled figures and the study of methods."""

from ipywidgets import HTML, Dropdown

from jlink.core.imputation import Comparison, Missingness, Pooled
from jlink.widgets import text
from jlink.widgets.base import View, row
from jlink.widgets.imputation import charts


class MissingnessView(View):
    def __init__(self, result: Missingness) -> None:
        super().__init__(result)
        plots = row(self.chart(charts.patterns(result)), self.chart(charts.rates(result)))
        self.body(plots, HTML(text.note(result.verdict) if result.missing.any() else ""))


class PooledView(View):
    def __init__(self, result: Pooled) -> None:
        super().__init__(result)
        table = result.table()
        rows = {str(name): figures for name, figures in table.head(charts.MOST_BARS).iterrows()}
        self.body(self.chart(charts.estimates(rows, None, "Pooled estimates")), HTML(text.table(table)))


class ComparisonView(View):
    def __init__(self, result: Comparison) -> None:
        super().__init__(result)
        self.figures = result.table()
        names = list(self.figures.index.unique("estimand"))
        slopes = [name for name in names if name.startswith("slope")]
        self.estimand = Dropdown(options=names, value=(slopes or names)[0], description="Quantity")
        criteria = [(label, name) for name, label in charts.CRITERIA.items()]
        self.criterion = Dropdown(options=criteria, description="Criterion")
        self.bias, self.coverage, self.by_m, self.table = self.chart(), self.chart(), self.chart(), HTML()
        self.watch([self.estimand, self.criterion], self.refresh)
        notes = HTML(text.notes(result.notes))
        self.body(notes, self.estimand, row(self.bias, self.coverage), self.criterion, self.by_m, self.table)
        self.refresh()

    def refresh(self) -> None:
        table, criterion = self.figures.loc[self.estimand.value], self.criterion.value
        self.bias.draw(charts.criterion_by_method(table, "bias", 0))
        self.coverage.draw(charts.criterion_by_method(table, "coverage", self.result.level))
        self.by_m.draw(charts.criterion_by_m(table, criterion))
        cells = table.apply(lambda r: f"{r[criterion]:.3g} ± {r[criterion + '_mc']:.1g}", axis=1)
        grid = cells.unstack("m", fill_value="").loc[table.index.unique("method")]
        grid.columns = ["one table" if m == 1 else f"m = {m}" for m in grid.columns]
        self.table.value = text.table(grid) + text.note("± is one Monte Carlo error.")
