"""HTML that stays out of the widget state, which nbconvert and some front ends store in the notebook."""

from importlib.resources import files
from typing import Any

import anywidget
import traitlets

FOLLOW = (files("jlink.widgets") / "private.js").read_text("utf-8")
RENDER = """
export default {
  render({ model, el }) {
    el.classList.add("jl-private");
    return follow(model, (html) => (el.innerHTML = html));
  },
};
"""


class PrivateHTML(anywidget.AnyWidget):
    """Use it in place of `ipywidgets.HTML` for whatever may hold the values of records."""

    _esm = FOLLOW + RENDER
    value = traitlets.Unicode()  # not synchronised: it travels in messages

    def __init__(self) -> None:
        super().__init__()
        self.on_msg(lambda _widget, message, _buffers: self.receive(message))
        self.observe(lambda _: self.send({"html": self.value}), "value")

    def receive(self, message: dict[str, Any]) -> None:
        if message.get("ready"):
            self.send({"html": self.value})


class Alert(PrivateHTML):
    """An error, which the browser places beside the control that caused it."""

    _esm = FOLLOW + (files("jlink.widgets") / "alert.js").read_text("utf-8")
