"""Two ways in which any linkage model may be wrong, however many records it has seen.

The data cannot measure either, so their sizes are priors. Their effect still follows the data: both vanish
when the fields are clean and leave no pair in doubt.
"""

import numpy as np

from jlink.core.linkage.comparing import levels as lv
from jlink.core.linkage.comparing.compare import Compared
from jlink.core.linkage.fitting.fit import Fit

ODDS_OFF = 0.15  # the standard deviation of the log of a factor by which all the odds may be off
GARBLED = 0.05  # two fields garbled at once, such as swapped names, for each error in a typical field
IMAGINED = 4_000


class Misfit:
    def __init__(self, fit: Fit) -> None:
        self.hidden = GARBLED * fit.probability.sum() * _hidden_share(fit) if fit.fields else 0.0

    def draw(self, rng: np.random.Generator) -> tuple[float, float]:
        """The factor on the odds, and how many garbled matches pass unnoticed: mostly few, at times many."""
        return rng.lognormal(0, ODDS_OFF), self.hidden * rng.chisquare(1)


def _hidden_share(fit: Fit) -> float:
    """A typical field's error rate, times the chance that a match with two garbled fields is missed."""
    model, rng = fit.model, np.random.default_rng(0)
    levels = model.simulate(IMAGINED, 0)[0]
    np.put_along_axis(levels, rng.random(levels.shape).argsort(axis=1)[:, :2], lv.DIFFERENT, axis=1)
    usual = np.array([factor.commonness for factor in model.factors], np.float32)
    nobody = np.zeros(IMAGINED, np.int32)
    ratios = model.ratios(Compared(nobody, nobody, levels, usual[np.arange(len(usual)), levels]))
    errors = np.median([1 - factor.overall_m[lv.EXACT] for factor in model.factors])
    return float(errors * np.mean(1 / (1 + ratios * fit.scope.mean(model.odds))))
