"""The tab of who was linked: rates by group, and how the linked records differ from the rest."""

import ipywidgets
import numpy as np

from jlink.charts.palette import BLUE, ORANGE
from jlink.core.errors import JlinkError
from jlink.core.linkage.results.link_rates import LinkRates, offered_groups
from jlink.widgets import text
from jlink.widgets.base import column, row
from jlink.widgets.charts import Axis, Bars, Chart, Intervals
from jlink.widgets.linkage.following import Following, Page

SHARES = {
    "share_linked": "% linked",
    "share_false": "% of links false",
    "share_missed": "% of matches missed",
}
SHARES |= {"missed_low": "95% from", "missed_high": "to"}
MOST_DIFFERENCES = 10


class LinkRatesPage(Page):
    visits_every_pair = True

    def __init__(self, view: Following) -> None:
        super().__init__(view)
        self.refusal = ""
        try:
            self.groups = [offered_groups(self.linkage, source) for source in (0, 1)]
        except JlinkError as error:  # it was loaded without its tables
            self.groups, self.refusal = [{}, {}], str(error)
        options = [
            (f"{name} ({label})", (source, name))
            for source, label in enumerate(self.linkage.inputs.labels)
            for name in self.groups[source]
        ]
        self.by = ipywidgets.Dropdown(options=options, description="Groups")
        self.linked, self.missed = view.chart(), view.chart()
        self.rates, self.differences = ipywidgets.HTML(), ipywidgets.HTML()
        self._drawn: tuple[object, LinkRates] | None = None
        view.watch(self.by, self.refresh, slow=True)
        parts = [self.by, row(self.linked, self.missed), self.rates] if options else []
        self.widget = column(*parts, self.differences)

    def refresh(self) -> None:
        if self.refusal:
            self.differences.value = text.note(self.refusal)
            return
        source, name = self.by.value or (0, None)
        table = self.linkage.differences(source)
        table = table.iloc[np.argsort(-table["difference"].abs().to_numpy())[:MOST_DIFFERENCES]]
        heading = (
            "Where linked and unlinked records differ most. A standardised difference over 0.1 is notable."
        )
        self.differences.value = text.note(heading) + text.table(table)
        if self.by.value is None:
            return
        state = self.linkage.link_posterior, source, name
        if self._drawn is None or self._drawn[0] != state:
            self._drawn = state, LinkRates(self.linkage, source, {name: self.groups[source][name]})
        rates = self._drawn[1].table([name], self.linkage.cutoffs)
        rates[list(SHARES)] *= 100
        y = Axis(categories=list(map(str, rates.index)))
        bars = Bars(np.arange(len(rates)), rates["share_linked"], horizontal=True, colour=BLUE)
        self.linked.draw(
            Chart([bars], x=Axis("% of records", limits=(0, None)), y=y, title="Linked", height=240)
        )
        intervals = Intervals(
            *rates[["share_missed", "missed_low", "missed_high"]].to_numpy().T, colour=ORANGE
        )
        x = Axis("% of matches", limits=(0, None))
        self.missed.draw(Chart([intervals], x=x, y=y, title="Estimated to be missed", height=240))
        self.rates.value = text.table(rates.rename(columns=SHARES), digits=3)
