"""Okabe and Ito's colours, which colour-blind readers can tell apart on light and dark pages."""

import numpy as np
from numpy.typing import ArrayLike

BLUE = "#1f83c3"  # lighter than theirs, to show on a dark page
ORANGE = "#e69f00"
GREEN = "#009e73"
RED = "#d55e00"
PURPLE = "#cc79a7"
SKY = "#56b4e9"
GREY = "#8c8c8c"
INK = "#222222"  # live charts swap this for the theme's text colour

SERIES = (BLUE, ORANGE, GREEN, RED, PURPLE, SKY, INK)
SEQUENTIAL = ("#eef4fa", SKY, "#08457e")
DIVERGING = ("#0b62a4", "#f2f2f2", "#c24e00")


def series(index: int) -> str:
    """The colour of the index-th series; they repeat after seven."""
    return SERIES[index % len(SERIES)]


def blend(ramp: tuple[str, ...], shares: ArrayLike) -> list[str]:
    """The colours at these shares (0 to 1) of the way along a ramp."""
    stops = np.linspace(0, 1, len(ramp))
    channels = np.array([list(bytes.fromhex(colour[1:])) for colour in ramp]).T
    mixed = np.column_stack([np.interp(np.asarray(shares, float), stops, channel) for channel in channels])
    return ["#" + bytes(rgb).hex() for rgb in mixed.round().astype(np.uint8)]
