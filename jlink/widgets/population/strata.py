"""Strata: each one's estimate, and their total."""

import ipywidgets

from jlink.core.linked.population import LinkedStrata
from jlink.core.population import Stratified
from jlink.widgets import text
from jlink.widgets.base import View, column, row
from jlink.widgets.controls import level_slider
from jlink.widgets.population.charts import intervals_chart, sizes_html

MOST_DRAWN = 30


class StrataView(View):
    result: Stratified

    def __init__(self, result: Stratified) -> None:
        super().__init__(result)
        self.level, self.plot, self.table = level_slider(result.level), self.chart(), ipywidgets.HTML()
        self.watch(self.level, self._move, slow=True)
        self.body(self.level, row(self.plot, column(self.table)))
        self.refresh()

    def options(self) -> dict[str, object]:
        return {"level": self.result.level}

    def _move(self) -> None:
        self.result = self.result.at_level(self.level.value)
        self.refresh()

    def refresh(self) -> None:
        table = self.result.table()
        strata, title = table.iloc[1:], "Strata"
        if len(strata) > MOST_DRAWN:
            strata, title = strata.nlargest(MOST_DRAWN, "seen"), f"The {MOST_DRAWN} largest strata"
        self.reading = self.result.reading
        self.plot.draw(intervals_chart(strata, title))
        self.table.value = sizes_html(table) + text.notes(self.result.notes)


class LinkedStrataView(StrataView):
    result: LinkedStrata

    def __init__(self, result: LinkedStrata) -> None:
        super().__init__(result.updated())
        self.on_close(result.linkage.observe(self.guard(lambda: self.later(self._follow))))

    def _follow(self) -> None:
        self.result = self.result.updated()
        self.refresh()
