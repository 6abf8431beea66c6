"""Draws of the links, which carry their doubt into later analyses. docs/bayes.md gives the methods."""

from jlink.core.linkage.posterior.draws import LinkDraws
from jlink.core.linkage.posterior.posterior import Posterior, SampledFit
from jlink.core.linkage.posterior.sampling import draw_links, sample_posterior

__all__ = ["LinkDraws", "Posterior", "SampledFit", "draw_links", "sample_posterior"]
