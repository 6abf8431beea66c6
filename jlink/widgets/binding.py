"""What ties a shown view to the notebook: the variable that follows it, and the results that it was made from."""

from typing import TYPE_CHECKING, Any

from jlink.widgets.cells import open_views
from jlink.widgets.text import code, note
from jlink.widgets.variables import Variable, results_named

if TYPE_CHECKING:
    from jlink.widgets.base import View

OUTDATED = "Out of date: {} now holds another result. Run this cell again to work on that."


class Binding:
    """Call it under the view's lock."""

    def __init__(self, view: "View", shown: Any) -> None:
        self.view, self.variable = view, Variable(shown)
        self.first_options = view.options()
        self._inputs = results_named(view.line.arguments if view.line else ())
        if (linkage := getattr(shown, "linkage", None)) is not None:
            self._inputs.append(Variable(linkage))

    def find_names(self, cell: str) -> None:
        for variable in (self.variable, *self._inputs):
            variable.find(cell)

    def publish(self) -> None:
        """Give the variable the view's result, which may put other views out of date."""
        self.variable.assign(self.view.result)
        self.view.code.value = code(lines) if (lines := self.view.reproduction()) else ""
        for view in open_views():
            view.binding.warn_if_outdated()

    def warn_if_outdated(self) -> None:
        inputs = [one for one in self._inputs if one.name != self.variable.name]
        names = [one.name for one in (self.variable, *inputs) if one.is_replaced]
        self.view.outdated.value = note(OUTDATED.format(names[0]), warning=True) if names else ""
