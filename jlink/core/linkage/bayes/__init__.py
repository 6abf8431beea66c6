"""Draws of the links, which carry their doubt into later analyses. docs/bayes.md gives the methods."""

from numbers import Integral
from typing import TYPE_CHECKING

import numpy as np

from jlink.core.errors import JlinkError
from jlink.core.linkage.bayes.doubt import closed, doubt_of
from jlink.core.linkage.bayes.draws import LinkDraws
from jlink.core.linkage.bayes.matching import Matching
from jlink.core.linkage.bayes.parameters import Parameters
from jlink.core.linkage.bayes.posterior import Posterior, SampledFit
from jlink.core.linkage.fitting.known import Known

if TYPE_CHECKING:
    from jlink.core.linkage.results.linkage import Linkage

__all__ = ["LinkDraws", "Posterior", "SampledFit", "draw_links"]


def draw_links(linkage: "Linkage", count: int = 200, seed: int = 0) -> LinkDraws:
    """Sets of links that the data allow, whatever the cutoffs. Reviewed pairs are the same in all."""
    if not isinstance(count, Integral) or count < 1:
        raise JlinkError(f"`count` is {count!r}; it must be a whole number, 1 or more")
    fit, known = linkage.fit, getattr(linkage, "known", Known())
    doubt, rng = doubt_of(fit, known), np.random.default_rng(seed)
    parameters, matching = Parameters(fit, doubt), Matching(doubt.ends, rng)
    odds, lost, chosen, totals = doubt.odds, parameters.lost, [], []
    for _ in range(10):
        matching.sweep(odds)
    for step in range(-50, 4 * count):
        factors, more = parameters.draw(matching.linked, lost, rng)
        matching.sweep(odds * factors[parameters.pattern])
        if step >= 0 and step % 4 == 0:
            chosen.append(matching.linked.copy())
            totals.append(rng.poisson(more.mean() * parameters.lost_odds * fit.probability.sum()))
    draws = LinkDraws(doubt.certain, doubt.doubtful, np.array(chosen), np.array(totals))
    return draws if fit.scope.one_to_one else closed(fit, known, draws)
