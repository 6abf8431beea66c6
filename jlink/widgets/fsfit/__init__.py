"""The view of a model of comparison patterns."""

from functools import partial

import ipywidgets

from jlink.core.fsfit import DefaultModel, PairModel
from jlink.core.fsfit.comparison import STANDARD, standard_model
from jlink.widgets import text
from jlink.widgets.base import View, row
from jlink.widgets.charts import Chart
from jlink.widgets.fsfit import charts, pages
from jlink.widgets.fsfit.pins import Pins

OWN = "as fitted"
LIVE_PAIRS, LIVE_PATTERNS = 200_000, 15_000  # with more, a pin waits for the slider's release


class ModelView(View):
    """`result` follows the controls. The result that was shown, and its linkage, stay as they were."""

    result: PairModel

    def __init__(self, result: PairModel) -> None:
        super().__init__(result)
        source, linked = result.source, result.linkage is not None
        self.is_large = len(source.patterns.counts) > LIVE_PATTERNS or (
            linked and len(source.fit.pairs) > LIVE_PAIRS
        )
        self._first = result
        self.model = ipywidgets.Dropdown(
            options=[OWN, *STANDARD[not linked :]], description="Model", layout={"width": "190px"}
        )
        self.verdict, self.figures, self.pins = ipywidgets.HTML(), ipywidgets.HTML(), Pins(self)
        self.pins.refresh()
        self._show_summary()
        kinds = [
            pages.Weights,
            pages.Likelihood,
            pages.Fit,
            pages.Errors,
            *[pages.Blocking] * linked,
            pages.Compare,
        ]
        self.pages: dict[str, pages.Page] = {}
        self._drawn: dict[str, object] = {}
        self.book = self.tabs({kind.__name__: partial(self._open, kind) for kind in kinds})
        self.book.observe(lambda _: self.guard(self._draw_open_page, slow=True)(), "selected_index")
        self.watch(self.model, self._change_model, slow=True)
        self.body(self.verdict, row(self.model, self.figures), self.pins.widget, self.book)

    def adopt(self, result: PairModel) -> None:
        self.result = result
        self.refresh()

    def refit(self) -> None:
        if isinstance(self.result, DefaultModel):
            self.adopt(self.result.refitted())

    def refresh(self) -> None:
        self.pins.refresh()
        if self.book.selected_index and not self.is_large:  # only the weights keep up with a dragged pin
            self.later(self._draw_open_page)
        else:
            self._draw_open_page()
        self._show_summary()

    def _change_model(self) -> None:
        first, name = self._first, self.model.value
        self.adopt(first if name == OWN else standard_model(first.source, name, first.pins))

    def _show_summary(self) -> None:
        result = self.result
        self.reading, (problems, remarks) = result.reading, result.findings
        self.verdict.value = "".join(
            [*(text.note(one, warning=True) for one in problems), *map(text.note, remarks)]
        )
        names = "matches", "pairs likelier than not", "of them false", "matches missed"
        self.figures.value = text.figures(
            dict(zip(names, map(round, (result.matches, *result.best_guess)), strict=True))
        )

    def _open(self, kind: type[pages.Page]) -> ipywidgets.Widget:
        page = self.pages[kind.__name__] = kind(self)
        self._draw(kind.__name__)
        return page.widget

    def _draw_open_page(self) -> None:
        if (title := self.book.titles[self.book.selected_index]) in self.pages:
            self._draw(title)

    def _draw(self, title: str) -> None:
        """Hidden pages wait until they are opened, for some take seconds."""
        if self._drawn.get(title) != (state := (self.result, self.pins.chosen)):
            self.pages[title].refresh()
            self._drawn[title] = state

    def pictures(self) -> list[Chart]:
        result, even = self.result, self.result.even
        return [
            charts.fields_chart(result.table()),
            charts.errors_chart(result.error_rates(), even - 3.2, even),
            charts.residuals_chart(result),
            charts.dependence_chart(result),
        ]


def view(result: PairModel) -> ModelView:
    return ModelView(result)
