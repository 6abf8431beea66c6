"""What a view builds its charts from."""

from jlink.charts.marks import (
    Axis,
    Band,
    Bars,
    Chart,
    Cutoff,
    HeatMap,
    Intervals,
    Line,
    Mark,
    Points,
    Rule,
    contours,
    histogram,
)

__all__ = [
    "Axis",
    "Band",
    "Bars",
    "Chart",
    "Cutoff",
    "HeatMap",
    "Intervals",
    "Line",
    "Mark",
    "Points",
    "Rule",
    "contours",
    "histogram",
]
