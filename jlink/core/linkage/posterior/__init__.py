"""The posterior of the links, which carries their doubt into later analyses. docs/bayes.md gives the methods.

Analyses reach a linkage through `LinkPosterior`. The functions beside it work on any set of weighted pairs.
"""

from jlink.core.linkage.model.marginals import components
from jlink.core.linkage.posterior.diagnostics import effective_size
from jlink.core.linkage.posterior.doubt import marginals, odds_behind
from jlink.core.linkage.posterior.draws import LinkDraws
from jlink.core.linkage.posterior.links import LinkPosterior, OddsSampler
from jlink.core.linkage.posterior.matching import Matching
from jlink.core.linkage.posterior.misfit import Misfit
from jlink.core.linkage.posterior.missed import Draw, HasMatch, MatchCount, MatchSampler, whitened
from jlink.core.linkage.posterior.posterior import Posterior, SampledFit
from jlink.core.linkage.posterior.sampling import sample_posterior
from jlink.core.linkage.posterior.sides import PossibleLinks, Sides, evenly

__all__ = [
    "Draw",
    "HasMatch",
    "LinkDraws",
    "LinkPosterior",
    "MatchCount",
    "MatchSampler",
    "Matching",
    "Misfit",
    "OddsSampler",
    "PossibleLinks",
    "Posterior",
    "SampledFit",
    "Sides",
    "components",
    "effective_size",
    "evenly",
    "marginals",
    "odds_behind",
    "sample_posterior",
    "whitened",
]
