"""Draws of the links that heed the variables under study, and not the keys alone.

Links drawn from the keys alone pair values that do not belong together, and so weaken every association.
"""

from collections.abc import Iterator, Sequence
from typing import Protocol

import numpy as np

from jlink.core.linkage.posterior import Matching, PossibleLinks
from jlink.core.work import progress

WARM_UP = 40
ADAPTATIONS = (0, 10, 20, 30)  # the steps of the warm-up at which the evidence is set up anew
STRONGEST = 12.0  # the most that the variables may add to a pair's log odds, or take from them


class Evidence(Protocol):
    """A model of the values in matches, and one of the values in pairs that only look like matches."""

    def learn(self, share: np.ndarray) -> None:
        """Fit whatever is not drawn, given the share of recent steps that linked each doubtful pair."""

    def log_ratios(self, linked: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Draw the parameters given these links; then how far each doubtful pair's values favour a match."""


def link_draws(
    candidates: PossibleLinks, evidence: Sequence[Evidence], count: int, seed: int, spacing: int = 1
) -> Iterator[np.ndarray]:
    """Masks of the doubtful pairs. When one is given, `evidence` has just seen it."""
    rng, share = np.random.default_rng(seed), candidates.probability[: candidates.doubtful]
    if not candidates.doubtful:
        for part in evidence:
            part.learn(share)
            part.log_ratios(share > 0, rng)
        yield from np.zeros((count, 0), bool)
        return
    matching, drawn_odds, recent = Matching(candidates.ends), candidates.odds(rng), [share]
    odds = drawn_odds(np.ones(len(share)))
    matching.sweep(odds, rng, 5)
    for step in progress(range(WARM_UP + count * spacing), "Drawing links"):
        if step in ADAPTATIONS:
            share, recent = np.mean(recent, axis=0), []
            for part in evidence:
                part.learn(share)
        logs = sum((part.log_ratios(matching.linked, rng) for part in evidence), np.zeros(len(odds)))
        if step < WARM_UP:
            recent.append(matching.linked.copy())
        elif (step - WARM_UP) % spacing == 0:
            yield matching.linked.copy()
        ratios = np.exp(logs.clip(-STRONGEST, STRONGEST))
        if step % 2 == 0:  # the links need two sweeps to catch up with new odds
            odds = drawn_odds(ratios)
        matching.sweep(odds * ratios, rng)


def shrinkage_factor(statistic: float, df: int) -> float:
    """The share of an estimated effect to keep, given its chi-square: none of one that chance explains."""
    return max(1 - (df + 2) / statistic, 0) if statistic > 0 else 0
