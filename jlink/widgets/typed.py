"""Numbers that users type. Each is taken as typed, or refused.

The readout of an ipywidgets slider would read "12,500" as 12, and move what is out of range into it.
"""

import math
import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any

import ipywidgets
import traitlets

from jlink.core.errors import JlinkError

GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([,\s']\d{3})+(\.\d*)?")
PLAIN = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d{1,3})?")


def parse(text: str) -> float | None:
    """A comma groups thousands where it can, and is otherwise a decimal mark. 5% is 0.05."""
    text = text.strip().lower().replace("−", "-")
    digits = text.removesuffix("%").strip()
    digits = re.sub(r"[,\s']", "", digits) if GROUPED.fullmatch(digits) else digits.replace(",", ".")
    if not PLAIN.fullmatch(digits):
        return None
    value = float(Decimal(digits) / (100 if text.endswith("%") else 1))
    return value if math.isfinite(value) else None


class Number(ipywidgets.HBox):
    """A box for a number between `least` and `most`. It always shows `value` in full."""

    value = traitlets.Any()

    def __init__(
        self,
        value: float,
        description: str,
        *,
        least: float = -math.inf,
        most: float = math.inf,
        whole: bool = False,
        percent: bool = False,
    ) -> None:
        self.description, self.least, self.most = description, least, most
        self.whole, self.percent = whole, percent
        self.refuse: Callable[[JlinkError], object] = throw  # a view that watches this shows the error
        self.box = ipywidgets.Text(continuous_update=False, tooltip=description)
        super().__init__([self._lead(), self.box], _dom_classes=["jl-typed"])
        self.box.observe(self._typed, "value")
        self.value = value

    def _lead(self) -> ipywidgets.Widget:
        return ipywidgets.Label(self.description)

    def spelt(self, value: float) -> str:
        if self.percent:
            return f"{100 * value:.12g}%"
        return f"{value:,.15g}" if abs(value) >= 10_000 else f"{value:.15g}"

    @traitlets.observe("value")
    def _show(self, _change: Any = None) -> None:
        self.box.value = self.spelt(self.value)

    def _typed(self, change: Any) -> None:
        if change.new == self.spelt(self.value):
            return
        value = parse(change.new)
        if value is not None and self.least <= value <= self.most and not (self.whole and value % 1):
            self.value = int(value) if self.whole else value
        else:
            self.refuse(JlinkError(f"{self.description} takes {self._wanted()}, not {change.new!r}"))
        self._show()

    def _wanted(self) -> str:
        kind = "a whole number" if self.whole else "a share" if self.percent else "a number"
        least = f" from {self.spelt(self.least)}" if self.least > -math.inf else ""
        return kind + least + (f" up to {self.spelt(self.most)}" if self.most < math.inf else "")


class Slider(Number):
    """A `Number` with a track from `low` to `high`. A value may lie between its steps, or beyond its ends."""

    continuous_update = traitlets.Bool(True)
    disabled = traitlets.Bool(False)

    def __init__(
        self, value: float, description: str, low: float, high: float, step: float = 1, **rules: Any
    ) -> None:
        # The track counts steps, since the browser sends back each fraction that it is given, a hair off.
        self.track = ipywidgets.IntSlider(description=description, readout=False)
        self.low, self.high, self.step, self._placing = low, high, step, False
        super().__init__(value, description, **rules)
        self.track.observe(self._slid, "value")
        for trait, part in (
            ("continuous_update", self.track),
            ("disabled", self.track),
            ("disabled", self.box),
        ):
            traitlets.dlink((self, trait), (part, trait))

    def _lead(self) -> ipywidgets.Widget:
        return self.track

    def span(self, low: float, high: float, step: float | None = None) -> None:
        """Give the track other ends."""
        self.low, self.high, self.step = low, high, step or self.step
        self._place()

    @traitlets.observe("value")
    def _place(self, _change: Any = None) -> None:
        self._first = math.floor(round(self.low / self.step, 6))
        steps = max(math.ceil(round(self.high / self.step, 6)) - self._first, 0)
        self._placing = True
        try:
            with self.track.hold_sync():
                self.track.max = steps
                self.track.value = round(min(max(self.value / self.step - self._first, 0), steps))
        finally:
            self._placing = False

    def _slid(self, change: Any) -> None:
        if not self._placing:
            value = float(f"{(self._first + change.new) * self.step:.14g}")
            self.value = round(value) if self.whole else value


def throw(error: Exception) -> None:
    raise error
