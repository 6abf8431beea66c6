"""What every result's widget shares: its look, its guarded callbacks, and its tie to the notebook."""

import asyncio
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import ipywidgets
from IPython.display import display
from ipywidgets import HTML, Widget

from jlink.core.errors import JlinkError
from jlink.widgets.batching import together
from jlink.widgets.binding import Binding
from jlink.widgets.cells import in_notebook
from jlink.widgets.charts import Chart
from jlink.widgets.closing import close_widgets
from jlink.widgets.lines import MagicLine, typed_line
from jlink.widgets.live import LiveChart, save
from jlink.widgets.private import Alert
from jlink.widgets.snapshot import Snapshot
from jlink.widgets.text import as_html, note
from jlink.widgets.typed import Number, throw
from jlink.widgets.working import Working

STYLE = (files("jlink.widgets") / "view.css").read_text("utf-8")
GL_WARNING = (
    "The package bqplot-gl is installed, and it stops charts from answering clicks and drags. "
    "Uninstall it and restart Jupyter."
)
MOST_PICTURES = 4
MOST_CONTROLS = 20
PATIENCE = 0.15  # seconds after which even a callback that is usually quick shows "Working…"
PAUSE = 0.15  # seconds without a move that end a drag
REST = 0.7  # seconds without a change before the snapshot is drawn again


def row(*children: Widget) -> ipywidgets.HBox:
    """Side by side, wrapping on a narrow page. Charts and columns share the width."""
    return ipywidgets.HBox(children, _dom_classes=["jl-row"])


def column(*children: Widget) -> ipywidgets.VBox:
    return ipywidgets.VBox(children)


class View:
    """Subclasses make controls and charts, `watch` the controls, and hand the lot to `body`.

    They keep `result` equal to what is on screen, and say in `options` and `calls` how it is reproduced.
    The user's variable, the line at the foot and the saved notebook then follow.
    """

    # Callbacks may run on another thread than cells. Views share results, so they share one lock.
    lock = threading.RLock()

    def __init__(self, result: Any) -> None:
        self.result = result
        self.line = typed_line.get()  # the magic line that made this view, if one did
        self.binding: Binding | None = None  # `show` sets it; an embedded view has none
        self.charts: list[LiveChart] = []
        self.error = ""
        self.closed = False
        self._quiet = self._is_changed = False
        self._cleanup = ExitStack()
        self._headline, self._alert, self._body = HTML(_dom_classes=["jl-reading"]), Alert(), column()
        self.outdated, self.code, self._snapshot = HTML(), HTML(), Snapshot()
        style = HTML(f"<style>{STYLE}{self._snapshot.style}</style>", _dom_classes=["jl-style"])
        warning = [HTML(note(GL_WARNING, warning=True))] if find_spec("bqplot_gl") else []
        self.widget = column(
            style, self.outdated, self._headline, *warning, self._alert, self._body, self.code
        )
        self.widget.add_class("jl-view")
        self._working = Working(self.widget)
        self._waiting: dict[object, asyncio.TimerHandle] = {}
        self.reading = getattr(result, "reading", "")

    @property
    def reading(self) -> str:
        """The sentence at the top. Set it whenever the result changes."""
        return self._reading

    @reading.setter
    def reading(self, sentence: str) -> None:
        self._reading = sentence
        self._headline.value = as_html(sentence)

    def body(self, *children: Widget) -> None:
        self.replace(self._body, *children)

    def replace(self, box: ipywidgets.Box, *children: Widget) -> None:
        """Give a box new children, and close the old ones that no attribute of the view holds."""
        old, box.children = box.children, children
        held = [value for name, value in vars(self).items() if name != "charts"]
        close_widgets(old, keep=[box, *held])
        self.charts = [chart for chart in self.charts if chart.comm is not None]

    def chart(self, chart: Chart | None = None, slow: bool = False, **callbacks: Any) -> LiveChart:
        """A live chart whose `on_click`, `on_brush` and `on_drag` are guarded."""
        guarded = {name: self.guard(call, slow) for name, call in callbacks.items()}
        live = LiveChart(chart, guard=self.guard, **guarded)
        self.charts.append(live)
        return live

    def watch(
        self, controls: Widget | Sequence[Widget], callback: Callable[[], object], slow: bool = False
    ) -> None:
        """Call `callback()` when a button is clicked or a control's value changes."""
        guarded = self.guard(callback, slow)
        for control in [controls] if isinstance(controls, Widget) else controls:
            if isinstance(control, ipywidgets.Button):
                control.on_click(lambda _: guarded())
            else:
                control.observe(lambda _: guarded(), "value")
            if isinstance(control, Number):
                control.refuse = self.guard(throw)
            if slow and control.has_trait("continuous_update"):
                control.continuous_update = False

    def guard(self, callback: Callable[..., object], slow: bool = False) -> Callable[..., None]:
        """`callback` under the lock, with its errors shown here, for Jupyter would show them nowhere."""

        def guarded(*arguments: Any) -> None:
            with self.lock:
                if self._quiet or self.closed:
                    return
                self._report("")
                try:
                    with (
                        self._working.after(0 if slow else PATIENCE),
                        together(self._body),
                        self._headline.hold_sync(),
                    ):
                        try:
                            callback(*arguments)
                        finally:
                            self._after_change()
                except KeyboardInterrupt:
                    self._report("Interrupted.")
                except Exception as error:
                    self._report(
                        str(error) if isinstance(error, JlinkError) else f"{type(error).__name__}: {error}"
                    )

        return guarded

    @contextmanager
    def quietly(self) -> Iterator[None]:
        """Move controls without setting off this view's callbacks."""
        with self.lock:
            before, self._quiet = self._quiet, True
            try:
                yield
            finally:
                self._quiet = before

    def later(self, callback: Callable[[], object], pause: float = PAUSE) -> None:
        """Show "Working…" now, and call `callback()` once it has not been asked for again within `pause`."""

        def run() -> None:
            self.guard(callback)()
            self._working.stop(callback)

        if self._postpone(callback, run, pause):
            self._working.start(callback)
        else:
            callback()

    def _postpone(self, key: object, run: Callable[[], object], pause: float) -> bool:
        """Whether it could be done: outside a notebook no loop runs."""
        try:
            loop = asyncio.get_running_loop()
        except RuntimeError:
            return False
        if waiting := self._waiting.get(key):
            waiting.cancel()
        self._waiting[key] = loop.call_later(pause, run)
        return True

    def tabs(self, pages: Mapping[str, Callable[[], Widget]]) -> ipywidgets.Tab:
        """Tabs, each built when first opened. One that fails is tried again the next time."""
        builders = list(pages.values())
        tabs = ipywidgets.Tab([column() for _ in builders], titles=list(pages))

        def build() -> None:
            index = tabs.selected_index
            if index is not None and not tabs.children[index].children:
                tabs.children[index].children = [builders[index]()]

        build()
        guarded = self.guard(build, slow=True)
        tabs.observe(lambda _: guarded(), "selected_index")
        return tabs

    def control_row(self, names: Sequence[str], make: Callable[[str], Widget]) -> ipywidgets.HBox:
        """A control for each name. Each is kilobytes to send, so those past the first few wait for a click."""
        box = row(*map(make, names[:MOST_CONTROLS]))
        if rest := names[MOST_CONTROLS:]:
            more = ipywidgets.Button(description=f"{len(rest):,} more")
            self.watch(more, lambda: self.replace(box, *box.children[:-1], *map(make, rest)), slow=True)
            box.children += (more,)
        return box

    def embed(self, other: "View") -> Widget:
        """Another view's widget, to place in this one; they close together."""
        self.on_close(other.close)
        return other.widget

    def on_close(self, callback: Callable[[], object]) -> None:
        self._cleanup.callback(callback)

    def close(self) -> None:
        with self.lock:
            self.closed = True
            close_widgets([self.widget, *vars(self).values()])
            self._cleanup.close()

    def options(self) -> Mapping[str, object]:
        """The magic's options that the controls stand for, as they are now. None or False leaves one out."""
        return {}

    def line_now(self, typed: MagicLine) -> MagicLine:
        """The typed line, with the options that have changed since."""
        now, first = self.options().items(), self.binding.first_options if self.binding else {}
        return typed.with_options(**{name: value for name, value in now if value != first.get(name)})

    def calls(self) -> str:
        """What no option can stand for, as methods to call on the line's result: ".refit()"."""
        return ""

    def reproduction(self) -> str:
        """The code that gives `result`, in the user's own names."""
        line, calls = self.line and self.line_now(self.line), self.calls()
        if not (calls or (self.binding and self.binding.variable.name)):
            return str(line or "")
        return "\n".join(f"{self.name} = {part}" for part in (line, calls and self.name + calls) if part)

    @property
    def name(self) -> str:
        """What the code that is shown calls the result."""
        return (self.binding and self.binding.variable.name) or "result"

    def cell_ended(self, cell: str) -> None:
        """Any cell may have named the result, changed it, or replaced what it was made from."""
        with self.lock:
            if self.binding and not self.closed:
                self.binding.find_names(cell)
                self.binding.publish()
            self._take_snapshot()

    def _after_change(self) -> None:
        self._is_changed = True
        if self.binding:
            self.binding.publish()
        if self._snapshot.is_shown:
            self._postpone(self._snapshot, self._take_snapshot, REST)

    def _take_snapshot(self, update: bool = True) -> None:
        with self.lock:
            if self.closed or (update and not (self._snapshot.is_shown and self._is_changed)):
                return
            self._is_changed = False
            lines = self.reproduction() if update else ""  # at first, the cell itself says it
            self._snapshot.show(f"{self!r}\n\n{lines}".strip(), self.pictures(), update)

    def pictures(self) -> list[Chart]:
        """The charts that a saved notebook keeps."""
        return [live.chart for live in self.charts if live.chart.marks][:MOST_PICTURES]

    def save(self, path: str | Path) -> None:
        """Write the main charts, as they stand, to a .png or .svg file."""
        if not (charts := self.pictures()):
            raise JlinkError("this view has no chart to save")
        save(charts, path)

    def _report(self, message: str) -> None:
        self.error = message
        self._alert.value = as_html(message)

    def __repr__(self) -> str:
        return repr(self.result)

    def _ipython_display_(self) -> None:
        if self.closed or not in_notebook():
            print(repr(self))
            return
        # Two outputs: in one bundle, a reopened notebook would show "model not found" and nothing else.
        live = {"version_major": 2, "version_minor": 0, "model_id": self.widget.model_id}
        display({"application/vnd.jupyter.widget-view+json": live, "text/plain": ""}, raw=True)
        self._take_snapshot(update=False)
