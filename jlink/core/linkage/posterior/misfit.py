"""How far a linkage model may be wrong, however many records it has seen."""

import numpy as np

from jlink.core.linkage.model.fit import Fit
from jlink.core.linkage.model.sample import patterns_of
from jlink.core.linkage.posterior.freedom import Unlinked
from jlink.core.linkage.posterior.hidden import hidden_matches

LEAST_OFF = 0.15  # the standard deviation of the log odds' error, where no misfit shows
PRIOR_FREE = 10  # the weight, in free records, of the belief that look-alikes are as often free as any record
IMAGINED = 20_000
FEWEST, AMPLE = 5, 100  # matches in a pattern: for it to be judged, and for it to count in full


class Misfit:
    """All the odds are off by a log-normal factor, and some matches are `hidden`."""

    def __init__(self, fit: Fit, unlinked: Unlinked | None = None) -> None:
        self.fit, self.unlinked = fit, unlinked
        self.shift = 0.0 if unlinked is None else _fewer_rivals(fit, unlinked)
        self.spread = float(np.linalg.norm([LEAST_OFF, self.shift, _stray(fit)]))

    def factor(self, rng: np.random.Generator) -> float:
        return rng.lognormal(self.shift, self.spread)

    def hidden(self, draws: int, rng: np.random.Generator) -> np.ndarray:
        return rng.permutation(hidden_matches(self.fit, self.unlinked, draws))


def _fewer_rivals(fit: Fit, unlinked: Unlinked) -> float:
    """The log of how much rarer it is for both records of a look-alike to be free than the model supposes.

    That happens where part of a list resembles nobody on the other, and two free look-alikes then mean more.
    """
    found = fit.probability.sum()
    # Records whose matches were lost may be among the look-alikes, or be kept from them by the same blocking.
    bounds = np.maximum(1 - np.outer([found / fit.seen_share, found], 1 / fit.scope.sizes), 0)
    free = unlinked.records * [np.clip(unlinked.usual, *bounds), unlinked.usual] + PRIOR_FREE
    return float(np.log(free[0] / free[1]).sum())


def _stray(fit: Fit) -> float:
    """By what share the matches found in a pattern stray from the model's count, beyond chance."""
    if not fit.fields:
        return 0.0
    found, per_imagined = fit.pattern_matches, fit.pattern_matches.sum() / IMAGINED
    imagined = fit.model.states_of(fit.model.simulate(IMAGINED, 0)[0])
    pattern, distinct = patterns_of(np.concatenate([imagined, fit.patterns.states[found > 0]]))
    expected = per_imagined * np.bincount(pattern[:IMAGINED], minlength=len(distinct))
    judged = expected >= FEWEST * (1 + per_imagined)
    expected, found = (
        expected[judged],
        np.bincount(pattern[IMAGINED:], found[found > 0], len(distinct))[judged],
    )
    mean = (found + expected) / 2
    squares = ((found - expected) ** 2 - (1 + per_imagined) * expected) / mean**2
    weights = np.minimum(expected, AMPLE)
    return float(np.sqrt(max(squares @ weights / (weights.sum() + AMPLE), 0)))
