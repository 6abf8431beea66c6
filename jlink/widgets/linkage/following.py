"""What the views of a linkage share."""

from abc import ABC, abstractmethod
from typing import Any

from IPython import get_ipython
from ipywidgets import Widget

from jlink.core.errors import JlinkError
from jlink.core.linkage import Linkage
from jlink.core.linkage.review.evidence import Values
from jlink.widgets.base import View


class Following(View, ABC):
    """A view that is refreshed whenever its linkage changes, from wherever."""

    def __init__(self, result: Any, linkage: Linkage) -> None:
        if linkage.journal is None:
            linkage.resume()
        super().__init__(result)
        self.linkage = linkage
        self._values: tuple[object, Values] | None = None
        self.on_close(linkage.observe(self.guard(self.refresh)))

    @property
    def values(self) -> Values:
        if self._values is None or self._values[0] is not self.linkage.base_fit:  # a refit may compare others
            self._values = self.linkage.base_fit, Values(self.linkage)
        return self._values[1]

    @abstractmethod
    def refresh(self) -> None: ...


class Page:
    """A part of a view."""

    widget: Widget

    def __init__(self, view: Following) -> None:
        self.view, self.linkage = view, view.linkage

    @property
    def visits_every_pair(self) -> bool:
        """Whether `refresh` does so after a cutoff has moved."""
        return False

    def refresh(self) -> None:
        """Called when the page is in sight and the linkage may have changed."""


def table_typed(text: str) -> object:
    """The notebook's variable of that name, or else a path."""
    if not (text := text.strip()):
        raise JlinkError("type the name of a table, or the path of a file")
    shell = get_ipython()
    return shell.user_ns.get(text, text) if shell else text
