"""Live views of the core's results. docs/architecture.md says how to add one."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

from jlink.core.errors import JlinkError

if TYPE_CHECKING:
    from jlink.widgets.base import View


def show(result: object) -> "View":
    """The widget of `result`, which is what any function of jlink returned.

    It appears when it is a cell's last line, or is passed to `display`. The variable that holds the
    result follows the widget's controls.
    """
    from IPython import get_ipython

    from jlink.widgets.binding import Binding
    from jlink.widgets.cells import cells_of

    if (home := home_of(result)) is None:
        raise JlinkError(f"cannot show a {type(result).__name__}; pass the result of a jlink function")
    view: View = import_module(home).view(result)
    view.binding = Binding(view, result)
    if shell := get_ipython():
        cells_of(shell).running.append(view)
    return view


def home_of(result: object) -> str | None:
    """The package that shows this result: `jlink.widgets.<topic>` for a class of `jlink.core.<topic>`."""
    for kind in type(result).__mro__:
        if kind.__module__.startswith("jlink.core."):
            home = f"jlink.widgets.{kind.__module__.split('.')[2]}"
            return home if find_spec(home) else None
    return None
