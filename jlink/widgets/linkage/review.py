"""Clerical review: one pair at a time, with its evidence, the pairs that compete with it and its clusters."""

import ipywidgets
import numpy as np

from jlink.core.linkage.review import evidence
from jlink.core.linkage.verdicts.verdicts import Pair
from jlink.core.wording import counted
from jlink.widgets import text
from jlink.widgets.base import column, row
from jlink.widgets.charts import Chart
from jlink.widgets.linkage import records
from jlink.widgets.linkage.desk import JUDGING, UNDO, VERDICT_KEYS, Desk, Press
from jlink.widgets.linkage.following import Following, Page, table_typed
from jlink.widgets.private import PrivateHTML

DOUBTFUL, BETWEEN, DECIDED = QUEUES = "most doubtful first", "between the cutoffs", "already judged"
STEPS = {"arrowleft": -1, "arrowright": 1}
STANDING = "a non-link", "in review", "a link"


class ReviewPage(Page):
    def __init__(self, view: Following) -> None:
        super().__init__(view)
        self.pair: Pair | None = None
        self._at = 0
        self._explained: object = None  # what the competing pairs and the waterfall were drawn for
        self._queued: object = None  # the state of the linkage that `_places` was made for
        self._wanted: Pair | None = None  # to be shown next, if the queue has it
        self.desk, self.plot = Desk(view, self._key), view.chart()
        self.extras, self.status = PrivateHTML(), ipywidgets.HTML()
        self.queue = ipywidgets.Dropdown(options=QUEUES, description="Pairs", layout={"width": "220px"})
        self.refit = ipywidgets.Button(description="Refit", tooltip="Fit the model again, with the decisions")
        self.labels = ipywidgets.Text(placeholder="variable or file: left, right, match")
        self.load = ipywidgets.Button(description="Import labels")
        view.watch(self.queue, lambda: self._go(0))
        view.watch(self.refit, self.linkage.refit, slow=True)
        view.watch(self.load, lambda: self.linkage.decide(table_typed(self.labels.value)), slow=True)
        self.widget = column(
            row(self.desk, self.plot),
            self.extras,
            row(self.queue, self.refit, self.labels, self.load),
            self.status,
        )

    @property
    def visits_every_pair(self) -> bool:
        return self.queue.value == BETWEEN

    def _go(self, at: int, wanted: Pair | None = None) -> None:
        self._at, self._wanted = at, wanted
        self.refresh()

    def _key(self, press: Press) -> None:
        linkage, pair, key = self.linkage, self.pair, press.key
        if key in UNDO:
            self._go(0, next(iter(linkage.undo()), pair))
        elif key in STEPS:
            self._go(self._at + STEPS[key])
        elif pair and key == "s":
            linkage.judge(evidence.splitting(linkage, press.ticked))
        elif pair:
            linkage.judge(evidence.joining(linkage, pair) if key == "j" else {pair: VERDICT_KEYS[key]})

    def _choose(self) -> int:
        """Set the pair to show, and say how many there are."""
        linkage, wanted = self.linkage, self._wanted
        if self.queue.value == DECIDED:
            judged = list(linkage.judged)[::-1]
            self._at = judged.index(wanted) if wanted in judged else max(min(self._at, len(judged) - 1), 0)
            self.pair, count = judged[self._at] if judged else None, len(judged)
        else:
            between = self.queue.value == BETWEEN
            if self._queued != (state := (linkage.ranking(), between and linkage.cutoffs)):
                self._queued, self._places = state, evidence.doubtful(linkage, between)
            queue = self._places
            found = np.flatnonzero(np.isin(queue, evidence.places_of(linkage, [wanted] if wanted else [])))
            self._at = int(found[0]) if len(found) else max(min(self._at, len(queue) - 1), 0)
            self.pair, count = next(iter(evidence.pairs_at(linkage, queue[self._at :][:1])), None), len(queue)
        self._wanted = None
        return count

    def refresh(self) -> None:
        linkage, count = self.linkage, self._choose()
        journal = linkage.journal
        where = f" Each is written at once to {journal.name}." if journal else ""
        self.status.value = text.note(f"{counted(len(linkage.judged), 'decision')} so far.{where}")
        self.plot.layout.display = "none" if self.pair is None else None
        if (pair := self.pair) is None:
            self.desk.show("", UNDO, text.note("There is no such pair to review."))
            self._explained, self.extras.value = None, ""
            return
        keys = JUDGING | UNDO | {"arrowleft": "Back", "arrowright": "Skip"}
        heading, found, chart = f"Pair {self._at + 1:,} of {count:,}", None, Chart()
        for place in evidence.places_of(linkage, [pair]).tolist():
            found = evidence.terms(linkage, place)
            decision = STANDING[linkage.decisions[place]]
            heading += f": probability {records.chance(linkage.fit.probability[place])}, now {decision}"
            chart = records.waterfall(
                evidence.waterfall(linkage, place), "Odds of a match (bits)", "even odds"
            )
        if pair in linkage.judged:
            heading += f" (judged {linkage.judged[pair]})"
        elif pair in linkage.outdated:
            heading += f" (judged {linkage.outdated[pair]} before a record changed)"
        card = f"<b>{heading}</b>{records.side_by_side(self.view.values, pair, found)}"
        clusters = [] if linkage.fit.scope.one_to_one else evidence.clusters(linkage, pair)
        if sum(map(len, clusters)) > 2:
            card += records.members(self.view.values, clusters, pair[0])
            keys |= {"s": "Split off the ticked"} | ({"j": "Join the clusters"} if len(clusters) > 1 else {})
        self.desk.show(pair, keys, card)
        if self._explained != (state := (linkage.ranking(), pair)):
            self._explained, self.extras.value = state, self._competing(pair)
            self.plot.draw(chart)

    def _competing(self, pair: Pair) -> str:
        linkage, values = self.linkage, self.view.values
        if not len(places := evidence.competing(linkage, pair)):
            return text.note("Neither record has another plausible partner.")
        rows = []
        for place, competing in zip(places, values.fetch(evidence.pairs_at(linkage, places)), strict=True):
            shared, other = competing if competing[0] in pair else competing[::-1]
            before = [records.chance(linkage.fit.probability[place]), records.name_of(values, shared)]
            rows.append(records.beside(values, other, shared, before))
        table = records.grid(["probability", "with", "candidate", *records.field_names(values)], rows)
        return records.heading("Other candidates") + table
