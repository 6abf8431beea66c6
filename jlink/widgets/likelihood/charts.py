"""Likelihood curves and contours, as charts."""

import numpy as np

from jlink.charts.palette import GREY, ORANGE, series
from jlink.core.likelihood import Likelihood
from jlink.core.likelihood.curve import drop_for, normal_quantile
from jlink.widgets.charts import Axis, Band, Chart, Line, Mark, Points, Rule

SCALES = {"Relative": "Relative likelihood", "Log": "Relative log-likelihood", "Likelihood": "Likelihood"}
DEEPEST = -10.0  # the floor of the log scale


def sample_name(result: Likelihood, label: str) -> str:
    totals = ", ".join(f"{name} {value:,.10g}" for name, value in result.samples[label].summary.items())
    return f"{label}: {totals}" if totals else label


def curves_chart(result: Likelihood, parameter: str, level: float, scale: str, quadratic: bool) -> Chart:
    curves = {label: result.curve_of(parameter, label) for label in result.samples}
    alone, drop, percent = len(curves) == 1, drop_for(level), f"{100 * level:g}%"
    highest = max(curve.height for curve in curves.values())
    # Past the range of a float, the likelihood is drawn in units of a power of ten.
    power = int(highest // np.log(10)) if abs(highest) > 200 else 0

    def scaled(log_relative: np.ndarray | float, height: float) -> np.ndarray:
        shift = height - power * np.log(10) if scale == "Likelihood" else 0
        return np.maximum(log_relative, 10 * DEEPEST) if scale == "Log" else np.exp(log_relative + shift)

    marks: list[Mark] = []
    peaks: list[tuple[float, float, str]] = []
    for number, (label, curve) in enumerate(curves.items()):
        frame, colour = result.curve(parameter, sample=label), series(number)
        at, pieces = frame.index.to_numpy(), np.clip(curve.pieces(drop), curve.grid[0], curve.grid[-1])
        cut = float(scaled(-drop, curve.height))
        if alone:
            names = [f"{percent} likelihood interval", *[""] * len(pieces)]
            marks += [
                Band(piece, -np.inf, np.inf, label=name, opacity=0.13)
                for piece, name in zip(pieces, names, strict=False)
            ]
            marks.append(Rule(y=cut))
        else:
            ends = np.column_stack([pieces, np.full(len(pieces), np.nan)]).ravel()
            marks.append(Line(ends, np.full(len(ends), cut), colour=colour, width=4, opacity=0.45))
        if quadratic and np.isfinite(curve.information):
            heights = scaled(frame.quadratic.to_numpy(), curve.height)
            shade, name = (ORANGE, "quadratic approximation") if alone else (colour, "")
            marks.append(Line(at, heights, colour=shade, dashed=True, width=1.5, label=name))
            if alone:
                wald = curve.estimate + np.array([-1, 1]) * normal_quantile(level) / np.sqrt(
                    curve.information
                )
                marks.append(Line(wald, [cut, cut], colour=ORANGE, width=3, label="Wald interval"))
        heights = scaled(frame.log_relative.to_numpy(), curve.height)
        marks.append(Line(at, heights, colour=colour, label="" if alone else sample_name(result, label)))
        tops = scaled(np.array(curve.heights) - curve.height, curve.height)
        peaks += [(float(peak), top, colour) for peak, top in zip(curve.peaks, tops, strict=True)]
    marks.append(_points(peaks))
    units = f" (in units of 1e{power})" if power and scale == "Likelihood" else ""
    y = Axis(SCALES[scale] + units, limits=(DEEPEST, 0.5) if scale == "Log" else (0, None))
    title = f"{'Profile likelihood' if len(result.parameters) > 1 else 'Likelihood'} of {parameter}"
    return Chart(marks, x=parameter, y=y, title=title, height=300)


def contour_chart(result: Likelihood, x: str, y: str, level: float) -> Chart:
    def outline(label: str, level: float) -> np.ndarray:
        lines = result.contour(x, y, level, label).groupby("line")
        gap = np.full((1, 2), np.nan)
        return np.vstack([gap, *(part for _, line in lines for part in (line.to_numpy(), gap))]).T

    alone = len(result.samples) == 1
    marks: list[Mark] = []
    for number, label in enumerate(result.samples):
        if alone:
            across, up = np.hstack([outline(label, other) for other in (0.5, 0.8, 0.99)])
            marks.append(Line(across, up, colour=GREY, width=1, label="50, 80 and 99%"))
        across, up = outline(label, level)
        marks.append(Line(across, up, colour=series(number), label=f"{100 * level:g}%" if alone else label))
    peaks = [
        (result.curve_of(x, label).estimate, result.curve_of(y, label).estimate, series(number))
        for number, label in enumerate(result.samples)
    ]
    return Chart([*marks, _points(peaks)], x=x, y=y, title="Joint likelihood region", height=300)


def _points(peaks: list[tuple[float, float, str]]) -> Points:
    across, up, colours = zip(*peaks, strict=True)
    return Points(across, up, colour=colours)
