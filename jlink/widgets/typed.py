"""Numbers that users type. Each is taken as typed, or refused.

The readout of an ipywidgets slider would read "12,500" as 12, and move what is out of range into it.
"""

import math
import re
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Any

import ipywidgets
import traitlets

from jlink.core.errors import JlinkError
from jlink.core.wording import listed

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
        if value is not None and self._takes(value):
            self.value = int(value) if self.whole else value
        else:
            self.refuse(JlinkError(f"{self.description} takes {self._wanted()}, not {change.new!r}"))
        self._show()

    def _takes(self, value: float) -> bool:
        return self.least <= value <= self.most and not (self.whole and value % 1)

    def _wanted(self) -> str:
        kind = "a whole number" if self.whole else "a share" if self.percent else "a number"
        least = f" from {self.spelt(self.least)}" if self.least > -math.inf else ""
        return kind + least + (f" up to {self.spelt(self.most)}" if self.most < math.inf else "")


class _Tracked(Number):
    """A `Number` with a track. That counts steps, since the browser sends back a fraction a hair off."""

    continuous_update = traitlets.Bool(True)
    disabled = traitlets.Bool(False)

    def __init__(self, value: float, description: str, **rules: Any) -> None:
        self.track, self._placing = ipywidgets.IntSlider(description=description, readout=False), False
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

    def _steps(self) -> tuple[int, int]:
        """The last step of the track, and the one nearest to `value`."""
        raise NotImplementedError

    def _value_at(self, step: int) -> float:
        raise NotImplementedError

    @traitlets.observe("value")
    def _place(self, _change: Any = None) -> None:
        self._placing = True
        try:
            with self.track.hold_sync():
                self.track.max, self.track.value = self._steps()
        finally:
            self._placing = False

    def _slid(self, change: Any) -> None:
        if not self._placing:
            value = self._value_at(change.new)
            self.value = round(value) if self.whole else value


class Slider(_Tracked):
    """Even steps from `low` to `high`. A value may lie between them, or beyond the ends."""

    def __init__(
        self, value: float, description: str, low: float, high: float, step: float = 1, **rules: Any
    ) -> None:
        self.low, self.high, self.step = low, high, step
        super().__init__(value, description, **rules)

    def span(self, low: float, high: float, step: float | None = None) -> None:
        """Give the track other ends."""
        self.low, self.high, self.step = low, high, step or self.step
        self._place()

    @property
    def _first(self) -> int:
        return math.floor(round(self.low / self.step, 6))

    def _steps(self) -> tuple[int, int]:
        last = max(math.ceil(round(self.high / self.step, 6)) - self._first, 0)
        return last, round(min(max(self.value / self.step - self._first, 0), last))

    def _value_at(self, step: int) -> float:
        return float(f"{(self._first + step) * self.step:.14g}")


class ListSlider(_Tracked):
    """Its steps are the rising values of `stops`. If `strict`, no other can be typed."""

    def __init__(
        self, value: float, description: str, stops: Sequence[float], strict: bool = False, **rules: Any
    ) -> None:
        self.stops, self.strict = stops, strict
        super().__init__(value, description, **rules)

    def offer(self, stops: Sequence[float]) -> None:
        self.stops = stops
        self._place()

    def _steps(self) -> tuple[int, int]:
        return len(self.stops) - 1, min(
            range(len(self.stops)), key=lambda at: abs(self.stops[at] - self.value)
        )

    def _value_at(self, step: int) -> float:
        return self.stops[step]

    def _takes(self, value: float) -> bool:
        return any(math.isclose(value, stop) for stop in self.stops) if self.strict else super()._takes(value)

    def _wanted(self) -> str:
        return f"one of {listed(map(self.spelt, self.stops), 12)}" if self.strict else super()._wanted()


def throw(error: Exception) -> None:
    raise error
