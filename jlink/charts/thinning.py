"""Large scatters cut down to what a browser draws quickly."""

import numpy as np
from numpy.typing import ArrayLike

MOST_POINTS = 1500


def thin(x: ArrayLike, y: ArrayLike, limit: int = MOST_POINTS) -> tuple[np.ndarray, np.ndarray]:
    """Positions of at most `limit` finite points, and how many points each stands for.

    One point stands for each occupied cell of the finest grid that fits the limit, so a point far from
    the others is always kept, as are the least and greatest in x and in y.
    """
    xs, ys = np.asarray(x, float), np.asarray(y, float)
    finite = np.flatnonzero(np.isfinite(xs) & np.isfinite(ys))
    if len(finite) <= limit:
        return finite, np.ones(len(finite), int)
    if len(finite) < len(xs):
        xs, ys = xs[finite], ys[finite]
    extremes = np.array([xs.argmin(), xs.argmax(), ys.argmin(), ys.argmax()])
    kept, counts, side = np.arange(len(xs)), None, 256
    while counts is None or len(kept) > max(limit - len(extremes), 1):
        cells = _strips(xs, side) * side + _strips(ys, side)
        totals = np.bincount(cells, counts)
        chosen = np.empty(len(totals), int)
        chosen[cells] = np.arange(len(cells))
        occupied = totals > 0
        survivors, counts = chosen[occupied], totals[occupied]
        kept, xs, ys, side = kept[survivors], xs[survivors], ys[survivors], max(side * 2 // 3, 1)
    extremes = np.setdiff1d(extremes, kept)
    return finite[np.r_[kept, extremes]], np.r_[counts, np.ones(len(extremes))].astype(int)


def _strips(values: np.ndarray, count: int) -> np.ndarray:
    low = values.min()
    return ((values - low) * ((count - 1e-6) / (values.max() - low or 1))).astype(np.intp)
