"""The tab of what an update changed."""

import ipywidgets

from jlink.core.linkage.register.numbering import CHANGES
from jlink.widgets import text
from jlink.widgets.base import column, row
from jlink.widgets.linkage.following import Following, Page
from jlink.widgets.private import PrivateHTML

LISTED = 15
EVERY, LAST, ALL = "all but new", "the last", "all"


class ChangesPage(Page):
    visits_every_pair = True

    def __init__(self, view: Following) -> None:
        super().__init__(view)
        self.kind = ipywidgets.Dropdown(options=[EVERY, *CHANGES], description="Change")
        self.updates = ipywidgets.Dropdown(options=[LAST, ALL], description="Updates")
        self.reading, self.table = ipywidgets.HTML(), PrivateHTML()
        view.watch([self.kind, self.updates], self.refresh)
        self.widget = column(self.reading, row(self.kind, self.updates), self.table)

    def refresh(self) -> None:
        linkage, kind = self.linkage, self.kind.value
        if (register := linkage.register) is None:
            return
        changes = linkage.changes
        self.reading.value = text.note(register.reading(changes))
        table = changes if self.updates.value == LAST else register.history(changes)
        table = table[table["change"] != "new" if kind == EVERY else table["change"] == kind]
        table = table.dropna(axis=1, how="all").astype(object)
        for name in {"source", "other_source"} & set(table):
            table[name] = table[name].map(dict(enumerate(linkage.inputs.labels)))
        shown = (
            table.head(LISTED)
            .map(str, na_action="ignore")
            .rename(columns=lambda name: name.replace("_", " "))
        )
        more = text.note(f"The first {LISTED} of {len(table):,}. All are in .changes and .history.")
        self.table.value = (
            text.table(shown, index=False) + more * (len(table) > LISTED)
            if len(table)
            else text.note("None.")
        )
