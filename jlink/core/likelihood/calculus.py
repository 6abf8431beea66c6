"""Derivatives, maxima and roots of a log-likelihood that is known only through its values.

Every function here accepts minus infinity as the value outside the parameter space.
"""

from collections.abc import Callable
from functools import cache
from itertools import combinations

import numpy as np

Function = Callable[[float], float]
Surface = Callable[[np.ndarray], float]

# Seven-point differences: exact to about nine digits with a step of 1/50 standard error.
OFFSETS = np.arange(-3, 4)
SLOPE = np.array([-1, 9, -45, 0, 45, -9, 1]) / 60
BEND = np.array([2, -27, 270, -490, 270, -27, 2]) / 180
STEP = 0.02
GOLDEN = (3 - 5**0.5) / 2
REACH = 6.0  # standard errors around a peak that hold every interval


def derivatives(function: Function, at: float, step: float) -> tuple[float, float]:
    """The first two derivatives, or NaN where the steps leave the parameter space."""
    values = np.array([function(at + step * offset) for offset in OFFSETS])
    if not np.isfinite(values).all():
        return np.nan, np.nan
    values -= values[3]
    return float(SLOPE @ values / step), float(BEND @ values / step / step)


def width(function: Function, at: float, guess: float = 1.0) -> float:
    """Roughly how far one can move from a turning point before the value changes by a half."""
    height = function(at)
    for _ in range(40):
        changes = [abs(function(at + side * guess) - height) for side in (-1, 1)]
        change = max((change for change in changes if change < np.inf), default=np.inf)
        if 0.2 < change < 1:
            break
        guess *= float(np.clip(np.sqrt(0.5 / max(change, 1e-9)), 0.2, 5))
    return guess


def information(function: Function, at: float, spread: float) -> float:
    """Minus the second derivative; NaN at an edge or a corner, where it depends on the step."""
    coarse, fine = (derivatives(function, at, spread * step)[1] for step in (STEP, STEP / 2))
    return -fine if abs(coarse - fine) < 0.01 * abs(fine) else np.nan


def summit(function: Function, left: float, best: float, right: float) -> float:
    """The maximum between `left` and `right`, given a point `best` at least as high as both."""
    height = function(best)
    for _ in range(200):
        far = left if best - left > right - best else right
        trial = best + GOLDEN * (far - best)
        if trial in (best, far):
            break
        value = function(trial)
        if 0 < abs(value - height) < 1e-12 * (1 + abs(height)) and _level_with(function, far, height):
            break
        if value > height:
            left, right = sorted((best, far))
            best, height = trial, value
        elif far == left:
            left = trial
        else:
            right = trial
    # Heights alone give half the digits; a Newton step on the slope gives the rest.
    spread = width(function, best)
    slope, bend = derivatives(function, best, STEP * spread / 2)
    polished = best - slope / bend if bend < 0 else best
    return polished if function(polished) >= height - 1e-13 * (1 + abs(height)) else best


def _level_with(function: Function, at: float, height: float) -> bool:
    return abs(function(at) - height) < 1e-10 * (1 + abs(height))


def crossing(
    function: Function, start: float, limit: float, step: float, drop: float, precision: float = 1e-10
) -> float:
    """Where the function has fallen by `drop`, going from a maximum towards `limit`; else `limit`."""
    from scipy.optimize import brentq

    height = function(start)

    def excess(at: float) -> float:  # nearly linear in `at`, so the root takes few steps
        return float(np.sqrt(np.clip(height - function(at), 0, 1e3 * drop)) - np.sqrt(drop))

    inner, distance = start, 1.2 * step * np.sqrt(2 * drop)
    for attempt in range(16):
        outer = limit if distance >= abs(limit - start) else start + np.copysign(distance, limit - start)
        if excess(outer) >= 0:
            return float(brentq(excess, inner, outer, xtol=precision * step, maxiter=500))
        if outer == limit:
            break
        inner, distance = outer, distance * (2 + attempt)
    return limit


def interpolated(function: Function, peak: float, spread: float) -> Function:
    """A costly function, made from a few of its values near a peak whose standard error is `spread`.

    The signed root of its fall is nearly straight there. Chebyshev nodes are doubled until the old ones
    foretell the new to a thousandth of a standard error; if they never do, the function itself answers.
    """
    exact = cache(function)

    def root(place: float) -> float:
        fall = exact(peak) - exact(peak + REACH * spread * place)
        return float(np.copysign(np.sqrt(2 * max(fall, 0)), place))

    @cache
    def polynomial() -> np.polynomial.Chebyshev | None:
        coarse = None
        for degree in (2, 4, 8, 16):
            nodes = np.sin(np.pi * (np.arange(degree + 1) / degree - 0.5))
            if not np.isfinite(roots := np.array([root(node) for node in nodes])).all():
                break
            fine = np.polynomial.Chebyshev.fit(nodes, roots, degree)
            if coarse is not None and np.abs(coarse(nodes) - roots).max() < 1e-3:
                return fine
            coarse = fine
        return None

    def value(at: float) -> float:
        place = (at - peak) / (REACH * spread)
        if 0 < abs(place) <= 1 and (found := polynomial()) is not None:
            return exact(peak) - float(found(place)) ** 2 / 2
        return exact(at)

    return value


def slope_and_information(
    surface: Surface, at: np.ndarray, axes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The gradient and minus the Hessian, in units of the columns of `axes`."""

    def along(direction: np.ndarray) -> tuple[float, float]:
        return derivatives(lambda distance: surface(at + distance * direction), 0.0, STEP)

    slopes, bends = np.array([along(axis) for axis in axes.T]).T
    hessian = np.diag(bends)
    for i, j in combinations(range(len(bends)), 2):
        hessian[i, j] = hessian[j, i] = (along(axes[:, i] + axes[:, j])[1] - bends[i] - bends[j]) / 2
    return slopes, -hessian


def climb(
    surface: Surface, start: np.ndarray, axes: np.ndarray, flat: float = 1e-5
) -> tuple[np.ndarray, float]:
    """The maximum reached from `start` along the columns of `axes`, each about a standard error long.

    The climb ends where the slope is under `flat`, which leaves the height short by about its square.
    """
    from scipy.optimize import minimize

    def depth(steps: np.ndarray) -> float:
        return min(-surface(start + axes @ steps), 1e100)

    size = axes.shape[1]
    with np.errstate(all="ignore"):
        noise = np.sqrt(1e-16 * (1 + min(abs(depth(np.zeros(size))), 1e10)))
        found = minimize(
            depth, np.zeros(size), method="BFGS", options={"gtol": flat + 20 * noise, "eps": noise}
        )
        if not found.success or found.fun >= 1e100:  # an edge or a corner: go on without slopes
            corners = np.nan_to_num(found.x) + np.vstack([np.zeros(size), np.eye(size)])
            options = {"initial_simplex": corners, "xatol": 1e-6, "fatol": 1e-9}
            found = minimize(depth, corners[0], method="Nelder-Mead", options=options)
    best = start + axes @ found.x
    return best, surface(best)
