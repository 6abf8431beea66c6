"""The tab that shows how the model weighs any one pair."""

from html import escape
from typing import TYPE_CHECKING

import pandas as pd

from jlink.core.linkage.relinking import explaining
from jlink.core.linkage.review import evidence
from jlink.widgets import text
from jlink.widgets.base import row
from jlink.widgets.fsfit.pages import Page
from jlink.widgets.linkage import records
from jlink.widgets.linkage.desk import Desk, Press, button, menu, text_box

if TYPE_CHECKING:
    from jlink.widgets.fsfit import ModelView


class Pair(Page):
    """It opens on the most doubtful pair."""

    def __init__(self, view: "ModelView") -> None:
        super().__init__(view)
        assert view.linkage is not None
        self.linkage = linkage = view.linkage
        self.pair = next(
            iter(evidence.pairs_at(linkage, abs(linkage.fit.probability - 0.5).argsort()[:1])), None
        )
        self.desk, self.plot = Desk(view, self._choose), view.chart()
        self.widget = row(self.desk, self.plot)
        self._explained: object = None

    def _choose(self, press: Press) -> None:
        one, left, other, right = press.typed
        self.pair = explaining.pair_of(self.linkage, (left.strip(), right.strip()), (int(one), int(other)))
        self.refresh()

    def refresh(self) -> None:
        model, pair, inputs = self.view.result, self.pair, self.linkage.inputs
        linkage = model.linkage or self.linkage
        values = evidence.Values(linkage)
        names = [values.name(at) for at in pair] if pair else [(inputs.labels[at], "") for at in (0, -1)]
        boxes = (menu(inputs.labels, inputs.labels.index(table)) + text_box(id, "id") for table, id in names)
        card = f'<div class="jl-keys">{"".join(boxes)}{button("enter", "Explain")}</div>'
        if pair:
            if self._explained != (state := (linkage.ranking(), pair)):
                self._explained, self._terms = state, explaining.weight_terms(linkage, pair)
            steps, whose = [(name, term.bits) for name, term in self._terms.items()], "The linkage's"
            if model.by_likelihood or getattr(model, "is_preview", False):
                weights, whose = model.table()["weight"], f"By its levels alone, the {model.name}'s"
                steps = [
                    (name, weights.get((name, term.level), 0.0))
                    for name, term in self._terms.items()
                    if term.level
                ]
            total = text.number(round(pd.Series(dict(steps)).sum(), 1))
            card += f"<b>{escape(whose)} weight is {total} bits.</b>" + records.side_by_side(
                values, pair, self._terms
            )
            self.plot.draw(records.waterfall(steps, "Match weight (bits)"))
        self.desk.show("", {}, card)
