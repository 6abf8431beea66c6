"""Draws for a numeric column, from its regression: normal errors, donors' values or donors' residuals."""

import numpy as np

from jlink.core.imputation.columns import Variable
from jlink.core.imputation.linear import BayesianRegression, Prediction
from jlink.core.kernels import kernel

PMM_DONORS = 5


def draw_normal(regression: BayesianRegression, column: Variable, rng: np.random.Generator) -> np.ndarray:
    _, wanted, sigma = regression.predict(column.observed, rng)
    return wanted + sigma * rng.standard_normal(len(wanted))


def draw_donors(regression: BayesianRegression, column: Variable, rng: np.random.Generator) -> np.ndarray:
    offered, wanted, _ = regression.predict(column.observed, rng)
    return column.observed[match(offered, wanted, PMM_DONORS, rng)]


def draw_residuals(regression: BayesianRegression, column: Variable, rng: np.random.Generator) -> np.ndarray:
    """The prediction plus the residual of a donor with a like prediction, on the scale that suits."""
    y = column.observed
    plain = regression.predict(y, rng)
    if (offset := column.log_offset) is not None:
        logs = np.log(y + offset)
        logged = regression.predict(logs, rng)
        likelier = np.var(logs - logged.offered) * np.exp(2 * logs.mean()) < np.var(y - plain.offered)
        evener = abs(_fanning(logs, logged)) < abs(_fanning(y, plain))
        # Only a tight fit shows its curve well enough to be extrapolated on that ground alone.
        tighter = np.var(y - np.exp(logged.offered)) < min(0.9 * np.var(y - plain.offered), 0.2 * y.var())
        if likelier and (evener or tighter):
            drawn = np.minimum(_with_residuals(regression, logs, logged, rng), logs.max() + 1)
            return column.plausible(np.exp(drawn) - offset)
    return column.plausible(_with_residuals(regression, y, plain, rng))


def _fanning(y: np.ndarray, prediction: Prediction) -> float:
    """How the size of the residuals grows with the prediction, relative to their mean size."""
    sizes, offered = np.abs(y - prediction.offered), prediction.offered - prediction.offered.mean()
    return sizes @ offered / max(sizes.mean() * offered.std(), 1e-300)


def _with_residuals(
    regression: BayesianRegression, y: np.ndarray, prediction: Prediction, rng: np.random.Generator
) -> np.ndarray:
    offered, wanted, sigma = prediction
    rows, residuals = len(y), y - offered
    residuals *= sigma / max(residuals.std(), 1e-300)
    # Resampling the donors carries the doubt in their local mean. Its linear part is taken out,
    # since the drawn slopes carry that already.
    pool = rng.integers(rows, size=rows)
    residuals -= regression.trend(residuals * np.bincount(pool, minlength=rows))
    return wanted + residuals[pool[match(offered[pool], wanted, neighbours(rows), rng)]]


def neighbours(rows: int) -> int:
    """Enough donors for a spread of residuals, and few enough to be alike."""
    return max(10, int(2 * np.sqrt(rows)))


def match(offered: np.ndarray, wanted: np.ndarray, donors: int, rng: np.random.Generator) -> np.ndarray:
    """For each wanted score, the position of a random one of the `donors` nearest offered scores."""
    centre = offered.sum() / len(offered)
    offered, wanted = offered - centre, wanted - centre
    extent = np.sqrt(offered @ offered + wanted @ wanted) or 1  # into the range of single precision
    order, offered = _ranked(offered / extent)
    recipients, wanted = _ranked(wanted / extent)
    chosen = np.empty(len(wanted), np.int64)
    chance = rng.random(2 * len(wanted) + len(offered), np.float32)
    chosen[recipients] = order[_nearest(offered, wanted, min(donors, len(offered)), chance)]
    return chosen


def _ranked(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The order and the sorted scores, in single precision.

    Sorting score and position packed in one word is several times faster than argsort, and the
    rounding makes rows with equal predictors tie exactly.
    """
    scores = scores.astype(np.float32)
    bits = scores.view(np.int32)
    packed = (bits ^ ((bits >> 31) & 0x7FFFFFFF)).astype(np.int64) << 32
    packed |= np.arange(len(scores))
    packed.sort()
    packed &= 0xFFFFFFFF
    return packed, scores[packed]


@kernel
def _nearest(offered: np.ndarray, wanted: np.ndarray, donors: int, chance: np.ndarray) -> np.ndarray:
    """Both are sorted, so the window of nearest donors only moves right."""
    chosen = np.empty(len(wanted), np.int64)
    window = first = last = 0
    for recipient, score in enumerate(wanted):
        while window + donors < len(offered) and offered[window + donors] - score <= score - offered[window]:
            window += 1
        pick = window + int(chance[2 * recipient] * donors)
        if not first <= pick < last:
            first, last = pick, pick + 1
            while first and offered[first - 1] == offered[pick]:
                first -= 1
            while last < len(offered) and offered[last] == offered[pick]:
                last += 1
        # Among equal scores, draw from a resample: their mean is uncertain too.
        slot = first + int(chance[2 * recipient + 1] * (last - first))
        chosen[recipient] = first + int(chance[2 * len(wanted) + slot] * (last - first))
    return chosen
