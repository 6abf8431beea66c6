"""Draws of the links, which carry their doubt into later analyses. docs/bayes.md gives the methods."""

from jlink.core.linkage.bayes.draws import LinkDraws
from jlink.core.linkage.bayes.posterior import Posterior, SampledFit
from jlink.core.linkage.bayes.sampling import draw_links, sample_posterior

__all__ = ["LinkDraws", "Posterior", "SampledFit", "draw_links", "sample_posterior"]
