"""The smaller tabs of a linkage's view."""

from collections.abc import Callable
from functools import partial
from os.path import splitext
from pathlib import Path

import ipywidgets
import numpy as np
import pandas as pd

from jlink.core.errors import JlinkError
from jlink.core.linkage.io.exporting import exportable
from jlink.core.linkage.review.evidence import pairs_at
from jlink.core.wording import counted
from jlink.widgets import text
from jlink.widgets.base import column, row
from jlink.widgets.linkage import records
from jlink.widgets.linkage.following import Following, Page
from jlink.widgets.linkage.records import heading
from jlink.widgets.private import PrivateHTML

NEAREST = 2  # pairs on each side of a cutoff
FORMATS = {"CSV": ".csv", "Excel": ".xlsx", "Parquet": ".parquet", "Stata": ".dta", "SPSS": ".sav"}
ROWS = {
    "inner": "the linked pairs",
    "left": "all of the first table",
    "right": "all of the second table",
    "outer": "all of both tables",
    "entity": "one for each entity",
    "records": "every record, with its entity",
    "unlinked": "the records in no link",
}


class NearestPage(Page):
    """The pairs on either side of each cutoff, from the highest score down."""

    def __init__(self, view: Following) -> None:
        super().__init__(view)
        self.widget = PrivateHTML()

    def refresh(self) -> None:
        linkage, values = self.linkage, self.view.values
        ranking, cutoffs = linkage.ranking(), linkage.cutoffs
        low, high = ranking.places(cutoffs)
        near = np.union1d(np.arange(-NEAREST, NEAREST) + low, np.arange(-NEAREST, NEAREST) + high)
        ranks = near[(near >= 0) & (near < len(ranking.order))]
        places, weights = ranking.order[ranks], linkage.ranking("weight").scores
        head = ["probability", "score" if hasattr(linkage.fit, "scores") else "weight", "record"]
        head += records.field_names(values)
        bodies = []
        for rank, place, pair in zip(ranks, places, values.fetch(pairs_at(linkage, places)), strict=True):
            scores = records.chance(linkage.fit.probability[place]), f"{weights[place]:z.1f}"
            bodies.append((rank + 0.5, records.stacked(values, pair, scores)))
        lines = [(low, f"Lower cutoff, {cutoffs.lower:.12g}"), (high, f"Upper cutoff, {cutoffs.upper:.12g}")]
        for rank, line in [(high, f"Cutoff, {cutoffs.upper:g}")] if cutoffs.lower == cutoffs.upper else lines:
            bodies.append((rank, f'<tr><td class="jl-cut" colspan="{len(head)}">{line}</td></tr>'))
        bodies.sort(key=lambda body: body[0])
        table = records.grid(head, [body for _, body in reversed(bodies)])
        self.widget.value = table if len(ranks) else text.note("There is no plausible pair to show.")


class ChoicesPage(Page):
    """What was decided of the tables and the blocking, each with the option that overrides it."""

    def __init__(self, view: Following) -> None:
        super().__init__(view)
        self.widget, self._fit = ipywidgets.HTML(), object()

    def refresh(self) -> None:
        linkage, inputs = self.linkage, self.linkage.inputs
        if self._fit is linkage.base_fit:
            return
        self._fit = fit = linkage.base_fit
        tables = {
            "rows": inputs.sizes,
            "rows go by": ["index" if name is None else str(name) for name in inputs.id_columns],
            "free of duplicates": ["yes" if unique else "no" for unique in linkage.unique],
        }
        blocking = (
            f"{fit.candidates:,} pairs were compared, which are thought to hold "
            f"{fit.blocking_recall:.2%} of the matches, and {len(fit.pairs):,} were plausible."
        )
        parts = [
            heading("Tables <code>--id --unique</code>"),
            text.table(pd.DataFrame(tables, inputs.labels)),
            heading("Blocking <code>--block --budget</code>"),
            text.note(blocking),
            text.table(linkage.rules.rename(columns={"recall": "share of matches found"}), digits=3),
        ]
        self.widget.value = "".join(parts)


class SecondPassPage(Page):
    visits_every_pair = True

    def __init__(self, view: Following) -> None:
        super().__init__(view)
        self.columns = ipywidgets.Text(
            placeholder="phone, surname=maiden_name", description="Add the columns"
        )
        self.columns.layout.width = "450px"
        self.start, self.status = ipywidgets.Button(description="Link the leftovers"), ipywidgets.HTML()
        self._gained = ""
        view.watch(self.start, self._run, slow=True)
        self.widget = column(self.status, row(self.columns, self.start))

    def _run(self) -> None:
        if not (typed := self.columns.value.strip()):
            raise JlinkError("type the columns to compare, with commas between them")
        before = self.linkage.counts.links
        self.linkage.second_pass(typed)
        self._gained = f" The last pass added {counted(self.linkage.counts.links - before, 'link')}."
        self.refresh()

    def refresh(self) -> None:
        inputs = self.linkage.inputs
        left = np.add.reduceat(self.linkage.alone, inputs.starts[:-1], dtype=np.int64)
        counts = ", ".join(f"{count:,} of {label}" for count, label in zip(left, inputs.labels, strict=True))
        unused = ", ".join(column.name for column in self.view.values.others) or "none"
        self.status.value = text.as_html(f"Records in no link: {counts}.{self._gained}") + text.note(
            "A second pass links them with more evidence: other columns, or new pairings of columns. "
            f"Columns that the first pass did not compare: {unused}."
        )


class KeepPage(Page):
    def __init__(self, view: Following) -> None:
        super().__init__(view)
        linkage = self.linkage
        ways = [(f"{how}: {ROWS[how]}", how) for how in exportable(linkage)]
        self.how = ipywidgets.Dropdown(options=ways, description="Rows")
        self.format = ipywidgets.Dropdown(options=FORMATS, description="Format", layout={"width": "170px"})
        self.replacing = ipywidgets.Checkbox(description="Replace a file that exists", indent=False)
        self.status, self.paths, self.buttons = ipywidgets.HTML(), {}, {}
        actions: dict[str, tuple[str, Callable[[Path], object], ipywidgets.Widget]] = {
            "Export": (
                "linked.csv",
                lambda path: linkage.export(path, self.how.value),
                row(self.format, self.how),
            ),
            "Save": ("linkage.jlink", linkage.save, _remark("The linkage, for jlink.load.")),
            "Report": (
                "report.html",
                linkage.report,
                _remark("The method and its errors, with no record values."),
            ),
        }
        rows = []
        for name, (path, write, beside) in actions.items():
            self.paths[name] = ipywidgets.Text(path)
            self.buttons[name] = ipywidgets.Button(description=name, layout={"min_width": "80px"})
            view.watch(self.buttons[name], partial(self._write, name, write), slow=True)
            rows.append(row(self.paths[name], self.buttons[name], beside))
        view.watch(self.format, self._rename)
        self.widget = column(*rows, self.replacing, self.status)

    def _rename(self) -> None:
        box = self.paths["Export"]
        box.value = (splitext(box.value.strip())[0] or "linked") + self.format.value

    def _write(self, name: str, write: Callable[[Path], object]) -> None:
        path, self.status.value = Path(self.paths[name].value.strip()).expanduser(), ""
        if path.exists() and not self.replacing.value:
            raise JlinkError(f"{path} exists; choose another name, or tick the box to replace it")
        write(path)
        self.status.value = text.as_html(f"Wrote {path}.")


def _remark(sentence: str) -> ipywidgets.HTML:
    return ipywidgets.HTML(text.note(sentence))
