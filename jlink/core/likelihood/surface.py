"""The log-likelihood of several parameters: its maxima, profiles and contours."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, partial

import numpy as np

from jlink.core.errors import JlinkError
from jlink.core.likelihood.calculus import Surface, climb, interpolated, slope_and_information, width
from jlink.core.likelihood.curve import NEGLIGIBLE, Curve, drop_for
from jlink.core.work import progress


@dataclass
class Landscape:
    """`peaks` has a row for each local maximum, the highest first. `covariance` scales the searches."""

    function: Surface
    peaks: np.ndarray
    covariance: np.ndarray
    bounds: Sequence[tuple[float, float]]
    regular: bool = True  # whether `covariance` is the inverse of the observed information
    costly: bool = False
    _grids: dict[tuple[int, int], tuple[np.ndarray, ...]] = field(default_factory=dict)

    def profile(self, fixed: list[int]) -> Callable[..., float]:
        """The highest log-likelihood, as a function of the parameters at the positions `fixed`."""
        order = fixed + [position for position in range(len(self.bounds)) if position not in fixed]
        root = np.linalg.cholesky(self.covariance[np.ix_(order, order)])[np.argsort(order)]
        held, axes = root[:, : len(fixed)], root[:, len(fixed) :]
        ridge = held @ np.linalg.inv(held[fixed])  # how the others follow, were the surface quadratic

        def from_peak(peak: np.ndarray, values: np.ndarray) -> float:
            start = peak + ridge @ (values - peak[fixed])
            start[fixed] = values
            if not axes.size:
                return self.function(start)
            if self.function(start) == -np.inf:
                start = peak.copy()
                start[fixed] = values
            return climb(self.function, start, axes, 1e-2 if self.costly else 1e-5)[1]

        @cache
        def highest(*values: float) -> float:
            return max(from_peak(peak, np.array(values)) for peak in self.peaks[: None if axes.size else 1])

        return highest

    def curve(self, position: int) -> Curve:
        profile, variance = self.profile([position]), self.covariance[position, position]
        values = self.peaks[:, position]
        # A lower peak is a peak of this profile only if no other stands behind it.
        peaks = [values[0]]
        for peak, value in zip(self.peaks[1:], values[1:], strict=True):
            apart = np.abs(np.array(peaks) - value).min() > 1e-3 * np.sqrt(variance)
            if apart and profile(value) <= self.function(peak) + 1e-6:
                peaks.append(value)
        known = 1 / variance if self.regular else np.nan
        effort = (21, 1e-5) if self.costly else (61, 1e-10)
        if self.costly and self.regular:
            profile = interpolated(profile, values[0], np.sqrt(variance))
        return Curve(profile, sorted(peaks), *self.bounds[position], known, *effort)

    @cached_property
    def height(self) -> float:
        return self.function(self.peaks[0])

    def contour(self, first: int, second: int, level: float) -> list[np.ndarray]:
        """The edge of the joint likelihood region of two parameters: an array of points for each line."""
        from contourpy import contour_generator

        drop_for(level)
        if (first, second) not in self._grids:
            self._grids[first, second] = self._grid([first, second])
        radius = np.sqrt(-2 * np.log1p(-level))  # chi-squared with two degrees of freedom
        return [np.asarray(line) for line in contour_generator(*self._grids[first, second]).lines(radius)]

    def _grid(self, pair: list[int]) -> tuple[np.ndarray, ...]:
        """Likelihood-ratio radii on a grid that is sheared to lie along the ridge."""
        profile, centre = self.profile(pair), self.peaks[0, pair]
        root = np.linalg.cholesky(self.covariance[np.ix_(pair, pair)])

        def radius(steps: Sequence[float]) -> float:
            return float(np.sqrt(2 * np.clip(self.height - profile(*(centre + root @ steps)), 0, 50)))

        peaks = np.linalg.solve(root, (self.peaks[:, pair] - centre).T)
        box = np.column_stack([peaks.min(axis=1) - 4, peaks.max(axis=1) + 4])
        for axis, end in [(0, 0), (0, 1), (1, 0), (1, 1)] * 5:
            edge = np.linspace(box[:, 0], box[:, 1], 9)
            edge[:, axis] = box[axis, end]
            if min(map(radius, edge)) < 3.75:  # the 99.9% region reaches this side
                box[axis, end] *= 1.5
        size = 15 if self.costly else 61 if len(self.bounds) == 2 else 25
        across, up = (3 * np.sinh(np.linspace(low, high, size)) for low, high in np.arcsinh(box / 3))
        radii = np.array([[radius([x, y]) for x in across] for y in progress(up, "Contours")])
        x, y = np.tensordot(root, np.array(np.meshgrid(across, up)), axes=1)
        return centre[0] + x, centre[1] + y, radii


def _in_units(function: Surface, unit: float, at: np.ndarray) -> float:
    return function(at) / unit


def _axes_at(function: Surface, at: np.ndarray) -> np.ndarray:
    def along(unit: np.ndarray) -> float:
        return width(lambda distance: function(at + distance * unit), 0.0)

    return np.diag([along(unit) for unit in np.eye(len(at))])


def _newton(function: Surface, at: np.ndarray, axes: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
    """The maximum to full precision and its inverse information, which an edge or a ridge lacks."""
    for _ in range(8):
        slope, information = slope_and_information(function, at, axes)
        if not np.isfinite(information).all() or (sizes := np.linalg.eigvalsh(information))[0] < 1e-7:
            return at, None
        inverse = np.linalg.inv(information)
        step = inverse @ slope
        covariance = axes @ inverse @ axes.T
        if function(at + axes @ step) >= function(at) - 1e-9:
            at = at + axes @ step
        if slope @ step < 1e-14 * (1 + abs(function(at))) and 0.25 < sizes[0] <= sizes[-1] < 4:
            return at, covariance
        axes = axes @ np.linalg.cholesky(inverse)
    return at, None


def around_fit(
    function: Surface, best: np.ndarray, covariance: np.ndarray, costly: bool, classical: bool
) -> Landscape:
    """The landscape of a model whose one maximum is known.

    A `classical` covariance is the inverse information up to a factor, so a costly Hessian can be spared.
    """
    if (
        not np.isfinite(covariance).all()
        or (np.diag(covariance) <= 0).any()
        or not np.isfinite(function(best))
    ):
        raise JlinkError(
            "the fit has no finite standard errors, so its likelihood has no single peak to draw"
        )
    try:
        axes = np.linalg.cholesky(covariance)
    except np.linalg.LinAlgError:  # a clustered covariance may be singular
        axes, classical = _axes_at(function, best), False
    observed: np.ndarray | None
    if costly and classical:
        observed = covariance / slope_and_information(function, best, axes[:, :1])[1][0, 0]
    else:
        best, observed = _newton(function, best, axes)
    if observed is None or not (np.diag(observed) > 0).all():
        raise JlinkError("the fit's likelihood has no single peak; look for collinear terms or separation")
    return Landscape(function, best[None], observed, [(-np.inf, np.inf)] * len(best), costly=costly)


def explore(
    function: Surface, starts: np.ndarray, bounds: Sequence[tuple[float, float]], costly: bool = False
) -> Landscape:
    """The landscape of the maxima that can be reached from the rows of `starts`."""
    found = []
    for start in progress([start for start in starts if function(start) > -np.inf], "Looking for maxima"):
        height = function(start)
        for _ in range(40):  # the scale at the start may be far from that at the top
            unit = 1 + 1e-4 * abs(height)  # far down, a change of a half would be lost in rounding
            coarse = partial(_in_units, function, unit)
            before, start = height, climb(coarse, start, _axes_at(coarse, start))[0]
            height = function(start)
            if not height > before + 1e-3:
                break
        found.append((height, start))
    if not found:
        raise JlinkError("the log-likelihood is not finite at the start; give start= values at which it is")
    found.sort(key=lambda peak: -peak[0])
    axes = _axes_at(function, found[0][1])
    best, covariance = _newton(function, found[0][1], axes)
    if covariance is None and np.isfinite(slope_and_information(function, best, axes)[1]).all():
        raise JlinkError(
            "the log-likelihood has no smooth peak: it is flat, rises for ever or has a corner; "
            "fix a parameter, or give bounds="
        )
    peaks = [best]
    for height, peak in found[1:]:
        midway = (function((peak + other) / 2) for other in peaks)
        if height > found[0][0] - NEGLIGIBLE and all(value < height - 1e-4 for value in midway):
            peak, curved = _newton(function, peak, _axes_at(function, peak))
            peaks += [] if curved is None else [peak]
    regular = covariance is not None
    return Landscape(
        function, np.array(peaks), axes**2 if covariance is None else covariance, bounds, regular, costly
    )
