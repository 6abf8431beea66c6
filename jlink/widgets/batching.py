"""Send what one move changes in one burst. A browser draws a frame for each straggler, and falls behind."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import bqplot
import numpy as np
from ipywidgets import HTML, Widget


@contextmanager
def together(root: Widget) -> Iterator[None]:
    """Hold back changes to texts, marks and axes. Changes of layout go at once, for they open and close widgets."""
    with ExitStack() as stack:
        for widget in _shown(root):
            stack.enter_context(widget.hold_sync())
        yield


def _shown(widget: Widget) -> Iterator[Widget]:
    if isinstance(widget, HTML):
        yield widget
    elif isinstance(widget, bqplot.Figure):
        yield from (*widget.marks, *widget.axes, *(axis.scale for axis in widget.axes))
    for child in getattr(widget, "children", ()):
        yield from _shown(child)


def assign(widget: Widget, **traits: Any) -> None:
    """Send what changed, in one message. Traitlets alone takes every array for a change."""
    with widget.hold_sync():
        for name, value in traits.items():
            old = getattr(widget, name)
            if isinstance(value, np.ndarray):
                same = old is not None and np.array_equal(old, value, equal_nan=True)
            else:
                same = old == value
            if not same:
                setattr(widget, name, value)
