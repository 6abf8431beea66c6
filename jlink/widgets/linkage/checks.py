"""Measuring the links: by a blind audit, or against the whole truth."""

from dataclasses import replace

import ipywidgets
import numpy as np

from jlink.charts.palette import GREY, ORANGE
from jlink.core.linkage.review.audit import LEAST, Audit, current_audit
from jlink.core.linkage.review.truth import Evaluation
from jlink.core.linkage.verdicts.verdicts import Pair
from jlink.widgets import text
from jlink.widgets.base import column, row
from jlink.widgets.charts import Axis, Chart, Intervals, Line, Mark, Points
from jlink.widgets.linkage import records
from jlink.widgets.linkage.desk import JUDGING, UNDO, VERDICT_KEYS, Desk, Press
from jlink.widgets.linkage.following import Following, Page, table_typed
from jlink.widgets.typed import Number

CURVE_STEP = 0.0005
BLIND = (
    "These pairs were drawn at random from the links and the near misses, and their scores are hidden. "
    "Your verdicts here measure the links and change none. Recall takes from the model the matches that are "
    "too unlike to be sampled."
)


class AuditPage(Page):
    visits_every_pair = True

    def __init__(self, view: Following, audit: Audit | None = None) -> None:
        super().__init__(view)
        self.audit = (audit or current_audit(self.linkage)).take_up()
        self.pair: Pair | None = None
        self.desk, self.figures = Desk(view, self._key), ipywidgets.HTML()
        self.size = Number(self.audit.size, "Sample size", least=LEAST, whole=True)
        view.watch(self.size, self._resize)
        self.widget = row(self.desk, column(self.figures, self.size, ipywidgets.HTML(text.note(BLIND))))

    def _resize(self) -> None:
        self.audit = replace(self.audit, size=self.size.value).take_up()
        self.view.refresh()

    def _key(self, press: Press) -> None:
        if press.key in UNDO:
            self.linkage.undo(audit=True)
        elif self.pair:
            self.linkage.judge({self.pair: VERDICT_KEYS[press.key]}, audit=True)

    def refresh(self) -> None:
        if self.linkage.audit_design != (self.audit.size, self.audit.level, self.audit.seed):
            self.audit = current_audit(self.linkage)
            with self.view.quietly():
                self.size.value = self.audit.size
        sample = self.audit.sample()
        waiting = [pair for pair in sample if pair not in self.linkage.audited]
        self.pair = next(iter(waiting), None)
        if self.pair:
            heading = f"<b>Pair {len(sample) - len(waiting) + 1:,} of {len(sample):,}</b>"
            card = heading + records.side_by_side(self.view.values, self.pair)
            self.desk.show(self.pair, JUDGING | UNDO, card)
            # A running estimate would give away whether the last pair was a link.
            self.figures.value = text.note("The estimates appear when the whole sample is judged.")
        else:
            self.desk.show("", UNDO, text.note(f"All {len(sample):,} sampled pairs are judged."))
            tiles = {
                f"{name} ({self.audit.level:.0%} interval {low:.1%} to {high:.1%})": f"{estimate:.1%}"
                for name, estimate, low, high, _ in self.audit.table().dropna().itertuples()
            }
            self.figures.value = text.figures(tiles)


class AuditView(Following):
    def __init__(self, audit: Audit) -> None:
        super().__init__(audit, audit.linkage)
        self.page = AuditPage(self, audit)
        self.body(self.page.widget)
        self.refresh()

    def refresh(self) -> None:
        self.page.refresh()
        self.result = self.page.audit
        self.reading = (
            "Judge each pair: are the two records of one entity?" if self.page.pair else self.result.reading
        )


class CurvesPage(Page):
    def __init__(self, view: Following, evaluation: Evaluation) -> None:
        super().__init__(view)
        self.evaluation, self._ranking = evaluation, object()
        self.curve, self.calibration = view.chart(), view.chart()
        self.widget = row(self.curve, self.calibration)

    def refresh(self) -> None:
        if self._ranking is not self.linkage.ranking():
            self._ranking = self.linkage.ranking()
            self._line = _precision_recall(self.evaluation)
            self.calibration.draw(_calibration(self.evaluation))
        now = self.evaluation.table()
        here = Points(now.recall, now.precision, colour=ORANGE, size=11, label="the present cutoff")
        x = Axis("Recall", limits=(max(0, min(1 - 4 * (1 - now.recall[0]), 0.895)), 1.002))
        y = Axis("Precision", limits=(max(0, min(1 - 4 * (1 - now.precision[0]), 0.895)), 1.005))
        self.curve.draw(Chart([self._line, here], x=x, y=y, title="Precision and recall"))


def _precision_recall(evaluation: Evaluation) -> Line:
    curve = evaluation.curve
    points = np.vstack([[0, curve.precision.get(0, 1)], curve[["recall", "precision"]]])
    travelled = np.cumsum(np.abs(np.diff(points, axis=0, prepend=0)).sum(axis=1))
    kept = np.unique(travelled // CURVE_STEP, return_index=True)[1]
    return Line(*points[np.append(kept, -1)].T)


def _calibration(evaluation: Evaluation) -> Chart:
    bands, whole = evaluation.calibration, (-0.03, 1.03)
    marks: list[Mark] = [
        Line([0, 1], [0, 1], colour=GREY, dashed=True, width=1),
        Intervals(
            bands.observed, bands.low, bands.high, at=bands.predicted, horizontal=False, label="95% interval"
        ),
    ]
    x, y = Axis("Probability given", limits=whole), Axis("Share that are matches", limits=whole)
    return Chart(marks, x=x, y=y, title="Calibration")


class EvaluationView(Following):
    def __init__(self, evaluation: Evaluation) -> None:
        super().__init__(evaluation, evaluation.linkage)
        self.page = CurvesPage(self, evaluation)
        self.body(self.page.widget)
        self.refresh()

    def refresh(self) -> None:
        self.page.refresh()
        self.reading = self.result.reading


class TruthPage(Page):
    def __init__(self, view: Following) -> None:
        super().__init__(view)
        self.curves: CurvesPage | None = None
        self.truth = ipywidgets.Text(placeholder="variable or file", description="Truth")
        self.compare = ipywidgets.Button(description="Compare")
        self.reading = ipywidgets.HTML(
            text.note("A table of all the true pairs (left, right), or of the records (source, id, entity).")
        )
        view.watch(self.compare, self._compare, slow=True)
        self._charts = column()
        self.widget = column(row(self.truth, self.compare), self.reading, self._charts)

    @property
    def visits_every_pair(self) -> bool:
        return self.curves is not None

    def _compare(self) -> None:
        self.curves = CurvesPage(self.view, self.linkage.evaluate(table_typed(self.truth.value)))
        self.refresh()
        self.view.replace(self._charts, self.curves.widget)

    def refresh(self) -> None:
        if self.curves:
            self.curves.refresh()
            self.reading.value = text.as_html(self.curves.evaluation.reading)
