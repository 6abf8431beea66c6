"""The view of a model of comparison patterns."""

from functools import partial

import ipywidgets

from jlink.core.fsfit import DefaultModel, PairModel
from jlink.core.fsfit.comparison import STANDARD, standard_model
from jlink.widgets import text
from jlink.widgets.base import View, row
from jlink.widgets.charts import Chart
from jlink.widgets.fsfit import charts, pages
from jlink.widgets.fsfit.pair import Pair
from jlink.widgets.fsfit.pins import Pins
from jlink.widgets.lines import MagicLine, as_words

OWN = "as fitted"
REFITTED = "Out of date: the linkage has been fitted again since. Run this cell again to see its model."
METHODS = {"default": "default", "textbook": "textbook", "log-linear": "loglinear"}  # of the menu's models
LIVE_PAIRS, LIVE_PATTERNS = 200_000, 15_000  # with more, a pin waits for the slider's release


class ModelView(View):
    """`linkage` is that of the result that was shown. Only "Link again" changes it."""

    result: PairModel

    def __init__(self, result: PairModel) -> None:
        super().__init__(result)
        source, linked = result.source, result.linkage is not None
        self.is_large = len(source.patterns.counts) > LIVE_PATTERNS or (
            linked and len(source.fit.pairs) > LIVE_PAIRS
        )
        self._first, self.linkage, self._relinked = result, result.linkage, False
        self._chosen, self._fitted = OWN, self.linkage and self.linkage.base_fit
        self.model = ipywidgets.Dropdown(
            options=[OWN, *STANDARD[not linked :]], description="Model", layout={"width": "190px"}
        )
        self.verdict, self.figures, self.pins = ipywidgets.HTML(), ipywidgets.HTML(), Pins(self)
        self.caution = ipywidgets.HTML()
        self.pins.refresh()
        self._show_summary()
        kinds = [
            pages.Weights,
            pages.Likelihood,
            pages.Fit,
            pages.Errors,
            *[Pair, pages.Blocking] * linked,
            pages.Compare,
        ]
        self.pages: dict[str, pages.Page] = {}
        self._drawn: dict[str, object] = {}
        self.book = self.tabs({kind.__name__: partial(self._open, kind) for kind in kinds})
        self.book.observe(lambda _: self.guard(self._draw_open_page, slow=True)(), "selected_index")
        if self.linkage:
            self.on_close(self.linkage.observe(self.guard(self._check_linkage)))
        self.watch(self.model, self._change_model, slow=True)
        self.body(self.caution, self.verdict, row(self.model, self.figures), self.pins.widget, self.book)

    def adopt(self, result: PairModel) -> None:
        self.result = result
        self.refresh()

    def refit(self) -> None:
        assert self.linkage is not None
        source = self.result.source
        m, u = source.named(self.result.pins)
        self.linkage.refit(m=m or None, u=u or None)
        self._first = DefaultModel(source.on(self.linkage))
        self._relinked, self._chosen, self._fitted = True, OWN, self.linkage.base_fit
        self._check_linkage()
        with self.quietly():
            self.model.value = OWN
        self.adopt(self._first)

    def _check_linkage(self) -> None:
        refitted = self.linkage and self.linkage.base_fit is not self._fitted
        self.caution.value = text.note(REFITTED, warning=True) if refitted else ""

    @property
    def is_pending(self) -> bool:
        """Whether the default model on screen has other pins than the linkage."""
        result = self.result
        return isinstance(result, DefaultModel) and (result.is_preview or result.linkage is not self.linkage)

    def line_now(self, typed: MagicLine) -> MagicLine:
        if self._relinked:
            m, u = map(as_words, self._first.source.named(self._first.pins))
            typed = typed.with_options(m=m, u=u)
        if self._relinked or self._chosen in METHODS:
            typed = typed.with_options(
                method=METHODS.get(self._chosen), interactions=None, within=None, classes=None
            )
        return typed

    def calls(self) -> str:
        result, first, switched = self.result, self._first, self._chosen != OWN
        pins = result.source.named(result.pins)
        named = ", ".join(f"{name}={given!r}" for name, given in zip("mu", pins, strict=True) if given)
        chosen = f".models[{result.name!r}]" * (switched and not (self.line and self._chosen in METHODS))
        return chosen + f".pinned({named})" * (
            pins != first.source.named(first.pins) or (switched and any(pins))
        )

    def refresh(self) -> None:
        self.pins.refresh()
        if self.book.selected_index and not self.is_large:  # only the weights keep up with a dragged pin
            self.later(self._draw_open_page)
        else:
            self._draw_open_page()
        self._show_summary()

    def _change_model(self) -> None:
        """The pins go along. If the model cannot be fitted, the last one stays."""
        first, name, pins = self._first, self.model.value, self.result.source.named(self.result.pins)
        try:
            model = first if name == OWN else standard_model(first.source, name, first.pins)
            self.result = model if model.source.named(model.pins) == pins else model.pinned(*pins)
            self._chosen = name
        finally:
            with self.quietly():
                self.model.value = self._chosen
        self.refresh()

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
