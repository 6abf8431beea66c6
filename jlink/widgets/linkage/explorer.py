"""The view of a linkage: its cutoffs above, and tabs for the rest of the work."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import ipywidgets

from jlink.core.linkage import Linkage
from jlink.widgets import text
from jlink.widgets.base import column
from jlink.widgets.charts import Chart
from jlink.widgets.lines import MagicLine, as_words
from jlink.widgets.linkage.changes import ChangesPage
from jlink.widgets.linkage.checks import AuditPage, TruthPage
from jlink.widgets.linkage.clusters import ClustersPage
from jlink.widgets.linkage.cutoffs import CutoffsPage, ThresholdPage
from jlink.widgets.linkage.fields import FieldsPage
from jlink.widgets.linkage.following import Following, Page
from jlink.widgets.linkage.link_rates import LinkRatesPage
from jlink.widgets.linkage.pages import ChoicesPage, KeepPage, NearestPage, SecondPassPage
from jlink.widgets.linkage.review import ReviewPage
from jlink.widgets.posterior import panel

LIVE_PAIRS = 50_000  # with more, a page that visits them all waits for a drag to pause


class PosteriorPage(Page):
    def __init__(self, view: Following) -> None:
        super().__init__(view)
        self.widget, self._fit = column(), object()

    def refresh(self) -> None:
        if self._fit is not self.linkage.base_fit:  # a refit runs new chains
            self._fit = self.linkage.base_fit
            self.view.replace(self.widget, self.view.embed(panel(self.linkage)))


class LinkageView(Following):
    def __init__(self, linkage: Linkage) -> None:
        super().__init__(linkage, linkage)
        by_rule, sampled = hasattr(linkage.fit, "scores"), hasattr(linkage.fit, "posterior")
        self.cutoffs = ThresholdPage(self) if by_rule else CutoffsPage(self)
        self.notes, self.counts = ipywidgets.HTML(), ipywidgets.HTML()
        self.pages: dict[str, Page] = {}
        self._noted: object = None
        self._cut, self._given = linkage.cutoffs, dict(linkage.options)
        kinds: dict[str, Callable[[Following], Page]] = {
            **({"Changes": ChangesPage} if linkage.register else {}),
            "Near the cutoffs": NearestPage,
            "Fields": FieldsPage,
            "Choices": ChoicesPage,
            **({"Posterior": PosteriorPage} if sampled else {}),
            "Review": ReviewPage,
            "Clusters": ClustersPage,
            "Audit": AuditPage,
            "Truth": TruthPage,
            **({} if by_rule or sampled else {"Second pass": SecondPassPage}),
            **({"Link rates": LinkRatesPage} if len(linkage.inputs.sizes) == 2 else {}),
            "Keep": KeepPage,
        }
        self.tab = self.tabs({title: partial(self._build, title, kind) for title, kind in kinds.items()})
        show = self.guard(self._refresh_page)
        self.tab.observe(lambda _: show(), "selected_index")
        self.body(self.notes, self.counts, self.cutoffs.widget, self.tab)
        self.refresh()

    def _build(self, title: str, kind: Callable[[Following], Page]) -> ipywidgets.Widget:
        self.pages[title] = kind(self)
        return self.pages[title].widget

    @property
    def _page(self) -> Page | None:
        return self.pages.get(self.tab.titles[self.tab.selected_index or 0])

    def _refresh_page(self) -> None:
        if page := self._page:
            page.refresh()

    def refresh(self) -> None:
        linkage, counts = self.linkage, self.linkage.counts
        self.reading, (false, missed) = linkage.reading, linkage.errors["estimate"]
        if self._noted != (state := (id(linkage.base_fit), len(linkage.to_judge_again))):
            self._noted, self.notes.value = state, self._notes()
        self.counts.value = text.figures(
            {
                "links": counts.links,
                "to review": counts.review,
                "non-links": counts.non_links,
                "expected false links": f"{false:,.1f}",
                "expected missed links": f"{missed:,.1f}",
            }
        )
        self.cutoffs.refresh()
        moved, self._cut = self._cut != linkage.cutoffs, linkage.cutoffs
        thorough = self._page and self._page.visits_every_pair and len(linkage.fit.pairs) > LIVE_PAIRS
        if moved and (
            thorough or not linkage.inputs.in_memory
        ):  # records from a cluster are slow to come too
            self.later(self._refresh_page)
        else:
            self._refresh_page()

    def _notes(self) -> str:
        linkage = self.linkage
        fields = ", ".join(f"{name} ({kind})" for name, kind in linkage.fields["kind"].items())
        warnings = [
            text.note(one, warning=True)
            for one in [linkage.notice, linkage.again_note, *linkage.cautions]
            if one
        ]
        return "".join([text.note(f"{linkage.described}. Compared: {fields}."), *warnings])

    def line_now(self, typed: MagicLine) -> MagicLine:
        changed = {name: as_words(value) for name, value in self._changed().items() if not self._needs_call}
        return typed.with_options(**changed, false_rate=None, missed_rate=None, **self.cutoffs.options)

    def calls(self) -> str:
        linkage, now = self.linkage, self.linkage.cutoffs
        cutoffs = "" if self.line else f".set_cutoffs({now.lower}, {now.upper}, scale={now.scale!r})"
        passes = "".join(f".second_pass({options['on']!r})" for options in linkage.passes)
        changed = [f"{name}={self._source(name, value)}" for name, value in self._changed().items()]
        arguments = ", ".join(changed * self._needs_call)
        return cutoffs + passes + f".refit({arguments})" * bool(linkage.refitted or arguments)

    def _changed(self) -> dict[str, Any]:
        """The options that a refit has replaced."""
        now = self.linkage.options
        return {
            name: now.get(name) for name in self._given | now if now.get(name) is not self._given.get(name)
        }

    @property
    def _needs_call(self) -> bool:
        """No line can hold a function of the user's."""
        return self.line is None or any(map(_holds_function, self._changed().values()))

    def _source(self, option: str, value: Any) -> str:
        """A function is taken from the options that it was first given in."""
        if not _holds_function(value) or not isinstance(value, Mapping):
            return repr(value)
        given = f"{self.name}.options[{option!r}]"
        parts = (
            f"{key!r}: {f'{given}[{key!r}]' if _holds_function(part) else repr(part)}"
            for key, part in value.items()
        )
        return f"{{{', '.join(parts)}}}"

    def pictures(self) -> list[Chart]:
        return [self.cutoffs.plot.chart]


def _holds_function(value: object) -> bool:
    parts = value.values() if isinstance(value, Mapping) else value if isinstance(value, list | tuple) else ()
    return callable(value) or any(map(_holds_function, parts))
