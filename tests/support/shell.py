"""A real IPython shell whose cells raise their errors."""

import sys
from contextlib import contextmanager

from IPython.core.interactiveshell import InteractiveShell
from IPython.terminal.interactiveshell import TerminalInteractiveShell
from IPython.utils.capture import capture_output
from traitlets.config import Config

from jlink.widgets.cells import cells_of


class Shell:
    """After `run`, `printed` is the cell's text and `outputs` its displayed bundles, by MIME type."""

    def __init__(self, ipython):
        self.ipython = ipython
        self.variables = ipython.user_ns
        self.printed, self.outputs = "", []

    def run(self, cell, cell_id=None):
        """The value of the cell's last line. A magic's JlinkError arrives as IPython's UsageError."""
        hook = sys.displayhook
        with capture_output() as captured:
            sys.displayhook = hook
            outcome = self.ipython.run_cell(cell, store_history=True, cell_id=cell_id)
        self.printed, self.outputs = captured.stdout + captured.stderr, [out.data for out in captured.outputs]
        outcome.raise_error()
        return outcome.result

    def push(self, **variables):
        self.ipython.push(variables)

    @property
    def views(self):
        return cells_of(self.ipython).views()

    @property
    def view(self):
        """The newest open view."""
        return self.views[-1]

    def complete(self, line):
        """What Tab offers at the end of the line, or at a `|` in it."""
        from IPython.core.completer import provisionalcompleter

        before, _, after = line.partition("|")
        with provisionalcompleter():
            return [found.text for found in self.ipython.Completer.completions(before + after, len(before))]


@contextmanager
def open_shell(terminal=False):
    kind = TerminalInteractiveShell if terminal else InteractiveShell
    config = Config(
        {"HistoryManager": {"enabled": False}, "TerminalInteractiveShell": {"simple_prompt": True}}
    )
    main = sys.modules["__main__"]
    shell = Shell(kind.instance(config=config, colors="nocolor"))
    try:
        shell.run("%load_ext jlink")
        yield shell
    finally:
        for view in shell.views:
            view.close()
        shell.ipython.reset(new_session=False)
        shell.ipython.cleanup()
        kind.clear_instance()
        sys.modules["__main__"] = main
