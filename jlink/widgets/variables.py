"""The notebook's variables, as a view sees them: the one that follows it, and those that it was made from."""

import re
from typing import Any

from IPython import get_ipython

HISTORY = re.compile(r"_{1,3}|_\d+")  # IPython's names for the outputs of cells


class Variable:
    """The variable that holds `value`. Its name is known only once the cell has assigned it."""

    def __init__(self, value: Any, name: str | None = None) -> None:
        self.value, self.name = value, name

    def find(self, cell: str) -> None:
        """Of several names for the value, take the one that a magic was assigned to, or else the first in the cell."""
        if self.name is None:
            names = [name for name in self._holders() if not HISTORY.fullmatch(name)]
            mentioned = (
                word
                for word in re.findall(r"(\w+)\s*=\s*%", cell) + re.findall(r"\w+", cell)
                if word in names
            )
            self.name = next(mentioned, names[0] if names else None)

    @property
    def is_replaced(self) -> bool:
        return self.name is not None and _namespace().get(self.name) is not self.value

    def assign(self, value: Any) -> None:
        """Other names for the old value keep it, and a variable that the user has reassigned is left alone."""
        if value is self.value or self.is_replaced:
            return
        namespace = _namespace()
        for name in self._holders():
            if name == self.name or HISTORY.fullmatch(name):
                get_ipython().push({name: value}, interactive=name == self.name)
            if name in ("_", "__", "___"):  # or IPython takes the name for the user's, and stops setting it
                setattr(get_ipython().displayhook, name, value)
        outputs = namespace.get("_oh", {})
        outputs.update({count: value for count, output in outputs.items() if output is self.value})
        self.value = value

    def _holders(self) -> list[str]:
        return [name for name, value in list(_namespace().items()) if value is self.value]


def results_named(words: tuple[object, ...]) -> list[Variable]:
    """The variables among a line's words that hold results of jlink."""
    values = {str(word): _namespace().get(str(word)) for word in words}
    return [Variable(value, name) for name, value in values.items() if is_result(value)]


def is_result(value: object) -> bool:
    return type(value).__module__.startswith("jlink.core.")


def _namespace() -> dict[str, Any]:
    return shell.user_ns if (shell := get_ipython()) else {}
