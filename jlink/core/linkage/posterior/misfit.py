"""How far a linkage model may be wrong, however many records it has seen."""

import numpy as np

from jlink.core.linkage.model.fit import Fit
from jlink.core.linkage.model.sample import patterns_of
from jlink.core.linkage.posterior.hidden import hidden_matches
from jlink.core.linkage.posterior.unlinked import Unlinked

LEAST_OFF = 0.15  # the standard deviation of the log odds' error, where no misfit shows
PRIOR_FREE = 10  # the weight, in free records, of the belief that look-alikes are as often free as any record
SIMULATED = 20_000
FEWEST, AMPLE = 5, 100  # matches in a pattern: for it to be judged, and for it to count in full


class Misfit:
    """All the odds are off by a log-normal factor, and some matches are `hidden`.

    `audit` is 1, -1 or 0 for each of the fit's pairs.
    """

    def __init__(self, fit: Fit, audit: np.ndarray | None = None) -> None:
        self.fit, self.audit = fit, np.zeros(len(fit.pairs), np.int8) if audit is None else audit
        self.unlinked = Unlinked.of(fit) if fit.scope.one_to_one else None
        shift = 0.0 if self.unlinked is None else _log_odds_shift(fit, self.unlinked)
        variance = LEAST_OFF**2 + shift**2 + _overdispersion(fit) ** 2
        # One Newton step of the logistic regression of the audit's verdicts on the log odds' error.
        judged = np.flatnonzero(self.audit)
        probability = fit.probability[judged]
        precision = 1 / variance + probability @ (1 - probability)
        self.shift = float((shift / variance + ((self.audit[judged] > 0) - probability).sum()) / precision)
        self.sd = float(precision**-0.5)

    def factor(self, rng: np.random.Generator) -> float:
        return rng.lognormal(self.shift, self.sd)

    def hidden(self, count: int = 200) -> np.ndarray:
        """Evenly spaced quantiles of the number of matches that the fit neither finds nor expects to have lost."""
        return hidden_matches(self.fit, self.unlinked, self.audit, count)


def _log_odds_shift(fit: Fit, unlinked: Unlinked) -> float:
    """The log of how much rarer it is for both records of a look-alike to be free than the model supposes.

    That happens where part of a list resembles nobody on the other, and two free look-alikes then mean more.
    """
    found = fit.probability.sum()
    # Records whose matches were lost may be among the look-alikes, or be kept from them by the same blocking.
    bounds = np.maximum(1 - np.outer([found / fit.seen_share, found], 1 / fit.scope.sizes), 0)
    free = unlinked.records * [np.clip(unlinked.usual, *bounds), unlinked.usual] + PRIOR_FREE
    return float(np.log(free[0] / free[1]).sum())


def _overdispersion(fit: Fit) -> float:
    """By what share the matches found in a pattern stray from the model's count, beyond chance."""
    if not fit.fields:
        return 0.0
    found, per_simulated = fit.pattern_matches, fit.pattern_matches.sum() / SIMULATED
    simulated = fit.model.states_of(fit.model.simulate(SIMULATED, 0)[0])
    pattern, distinct = patterns_of(np.concatenate([simulated, fit.patterns.states[found > 0]]))
    expected = per_simulated * np.bincount(pattern[:SIMULATED], minlength=len(distinct))
    judged = expected >= FEWEST * (1 + per_simulated)
    expected, found = (
        expected[judged],
        np.bincount(pattern[SIMULATED:], found[found > 0], len(distinct))[judged],
    )
    mean = (found + expected) / 2
    squares = ((found - expected) ** 2 - (1 + per_simulated) * expected) / mean**2
    weights = np.minimum(expected, AMPLE)
    return float(np.sqrt(max(squares @ weights / (weights.sum() + AMPLE), 0)))
