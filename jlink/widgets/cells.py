"""Which cell made which view, so that running a cell again closes what it showed before."""

from functools import cache
from typing import Any

from IPython import get_ipython


def in_notebook() -> bool:
    shell = get_ipython()
    return shell is not None and not type(shell).__module__.startswith("IPython.terminal")


class Cells:
    def __init__(self, shell: Any) -> None:
        self.shell = shell
        self.running: list[Any] = []  # the views made by the cell that is running
        self.finished: dict[str, tuple[int | None, list[Any]]] = {}  # execution count and views, by cell
        self.shown: list[Any] = []  # results that a magic of the running cell has dealt with
        shell.events.register("pre_run_cell", self._started)
        shell.events.register("post_run_cell", self._ended)

    def views(self) -> list[Any]:
        """The open views, oldest first."""
        return [view for _, views in self.finished.values() for view in views] + self.running

    def mute(self, result: Any) -> None:
        """Keep IPython from printing, under its widget, the result that a magic returns."""
        self.shown.append(result)
        self.shell.display_formatter.ipython_display_formatter.for_type(
            type(result), self._print_unless_shown
        )

    def print_last(self, result: Any) -> None:
        """Print a summary when the cell ends, unless IPython does so as the cell's value."""
        self.shown.append(result)

    def _print_unless_shown(self, result: Any) -> None:
        if not any(result is shown for shown in self.shown):
            print(repr(result))

    def _started(self, _info: Any) -> None:
        self.running = []

    def _ended(self, outcome: Any) -> None:
        if outcome is None:  # the kernel cancelled the cell
            return
        for result in self.shown:
            if in_notebook():
                self.shell.display_formatter.ipython_display_formatter.pop(type(result), None)
            elif result is not outcome.result:
                print(repr(result))
        self.shown = []
        cell = outcome.info.cell_id or outcome.info.raw_cell
        if cell in self.finished:
            self._forget(*self.finished.pop(cell))
        if self.running:
            self.finished[cell], self.running = (outcome.execution_count, self.running), []
        for view in self.views():
            view.cell_ended(outcome.info.raw_cell or "")

    def _forget(self, count: int | None, views: list[Any]) -> None:
        """Close the views, and drop the copies in IPython's history, which may be large."""
        for view in views:
            view.close()
        getattr(self.shell.history_manager, "outputs", {}).pop(count, None)
        outputs = self.shell.user_ns.get("_oh", {})
        if type(outputs.get(count)).__module__.startswith("jlink."):
            del outputs[count]
            self.shell.user_ns.pop(f"_{count}", None)
            self.shell.user_ns_hidden.pop(f"_{count}", None)


def open_views() -> list[Any]:
    return [view for view in cells_of(shell).views() if not view.closed] if (shell := get_ipython()) else []


@cache
def cells_of(shell: Any) -> Cells:
    return Cells(shell)
