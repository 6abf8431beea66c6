"""The tab of clusters: their sizes, the most doubtful, a search, and each one's members to split or join."""

from html import escape

import numpy as np
import pandas as pd

from jlink.core.linkage.results.clusters import rows_matching
from jlink.core.linkage.review import evidence
from jlink.core.wording import counted
from jlink.widgets import text
from jlink.widgets.linkage import records
from jlink.widgets.linkage.desk import UNDO, Desk, Press, button, text_box
from jlink.widgets.linkage.following import Following, Page

LISTED = 8
SIZES = {2: "2", 3: "3", 4: "4", 5: "5 to 9", 10: "10 to 99", 100: "100 or more"}  # by the least of each
TURNS = {"arrowleft": -LISTED, "arrowright": LISTED}


class ClustersPage(Page):
    visits_every_pair = True

    def __init__(self, view: Following) -> None:
        super().__init__(view)
        self.widget = self.desk = Desk(view, self._key)
        self.opened: list[int] = []  # a row of each cluster that is open, for entities are numbered anew
        self._sought, self._found, self._first = "", np.zeros(0, np.int64), 0
        self._entity: object = None

    def _key(self, press: Press) -> None:
        linkage, (key, _, row) = self.linkage, press.key.partition(":")
        if key == "enter":
            self._sought, self._first = press.typed[0].strip(), 0
            self._found = rows_matching(linkage, self._sought) if self._sought else self._found[:0]
        elif key in TURNS:
            self._first += TURNS[key]
        elif row:
            self.opened = [*self.opened * (key == "add"), int(row)]
        elif key == "s":
            shown = [row for cluster in evidence.clusters(linkage, self.opened) for row in cluster]
            linkage.judge(evidence.splitting(linkage, press.ticked))
            self.opened = shown  # all the parts stay in sight
        elif key == "j":
            linkage.judge(evidence.joining(linkage, self.opened))
        else:
            self.opened = [row for pair in linkage.undo() for row in pair] or self.opened
        self.refresh()

    def refresh(self) -> None:
        linkage, values = self.linkage, self.view.values
        if self._entity is not (entity := linkage.entity):
            self._entity, self._table = entity, linkage.clusters
            self._numbers, self._leaders = np.unique(entity, return_index=True)
        rows = self._leaders[self._numbers.searchsorted(self._table.index)]
        if self._sought:
            rows = self._found[np.sort(np.unique(entity[self._found], return_index=True)[1])]
        self._first = max(min(self._first, (len(rows) - 1) // LISTED * LISTED), 0)
        keys = {"arrowleft": "Back", "arrowright": "More"} if len(rows) > LISTED else {}
        clusters = evidence.clusters(linkage, self.opened)
        actions = [("s", "Split off the ticked")] * any(len(cluster) > 1 for cluster in clusters)
        actions += [("j", "Join these clusters")] * (len(clusters) > 1)
        search = text_box(self._sought, "An id, or values") + button("enter", "Search")
        parts = [_sizes(self._table["size"]), f'<div class="jl-keys">{search}</div>', self._list(rows)]
        if clusters:
            parts.append(records.members(values, clusters, self.opened[0]))
            parts.append(f'<div class="jl-keys">{"".join(button(*action) for action in actions)}</div>')
        self.desk.show([(cluster[0], len(cluster)) for cluster in clusters], keys | UNDO, "".join(parts))

    def _list(self, rows: np.ndarray) -> str:
        if not len(rows):
            return text.note(
                "No record holds that." if self._sought else "No entity has more than one record."
            )
        values, shown, bodies = self.view.values, rows[self._first :][:LISTED].tolist(), []
        values.inputs.fetch(shown)
        for row in shown:
            entity, figures = self.linkage.entity[row], ["1", "", ""]
            if entity in self._table.index:
                size, density, weakest = self._table.loc[entity, ["size", "density", "weakest_link"]]
                figures = [f"{size:,.0f}", records.chance(weakest), f"{density:.0%}"]
            buttons = button(f"open:{row}", "Open") + button(f"add:{row}", "Add") * bool(self.opened)
            sample = escape(", ".join(filter(None, values.of(row, values.compared)))[: records.LONGEST])
            cells = records.cells([buttons, str(entity), *figures, records.name_of(values, row), sample])
            bodies.append(f"<tr>{cells}</tr>")
        order = "found" if self._sought else "the most doubtful first"
        title = f"{self._first + 1:,} to {self._first + len(shown):,} of {len(rows):,}, {order}"
        head = ["", "entity", "size", "weakest link", "density", "a member", ""]
        return records.heading(title) + records.grid(head, ["".join(bodies)])


def _sizes(sizes: pd.Series) -> str:
    counts = np.histogram(sizes, [*SIZES, np.inf])[0]
    tiles = {
        f"of size {name}": int(count) for name, count in zip(SIZES.values(), counts, strict=True) if count
    }
    total = {f"clusters, with {counted(sizes.sum(), 'record')}": len(sizes)}
    return text.figures(total | tiles | ({"in the largest": int(sizes.max())} if len(tiles) > 1 else {}))
