"""Two lists whose overlap was found by a linkage with known error rates."""

from dataclasses import dataclass
from numbers import Real

import numpy as np

from jlink.core.errors import JlinkError, require_choice
from jlink.core.likelihood.curve import drop_for
from jlink.core.population.estimators import Estimate
from jlink.core.population.posterior import SizePosterior, is_proper, posterior

MOST_OVERLAPS = 201


@dataclass(frozen=True)
class LinkErrors:
    """The chances that a true match is not linked, and that a record with no partner is linked."""

    missed_link_rate: float = 0.0
    false_link_rate: float = 0.0
    false_links_from: str = "both"

    def __post_init__(self) -> None:
        require_choice("false_links_from", self.false_links_from, ["both", "first"])
        for name in ("missed_link_rate", "false_link_rate"):
            if not isinstance(rate := getattr(self, name), Real) or not 0 <= float(rate) < 1:
                raise JlinkError(f"{name} must be a proportion below 1, such as 0.05; got {rate!r}")
        if self.links_per_match < 0.01:
            raise JlinkError("at these error rates the links say nothing about the overlap; check the rates")

    @property
    def links_per_match(self) -> float:
        """The links that one more true match adds, net of the false links its records might have made."""
        return (
            1 - self.missed_link_rate - self.false_link_rate * (2 if self.false_links_from == "both" else 1)
        )

    def _alone(self, n1: int, n2: int, overlap: np.ndarray | float) -> np.ndarray | float:
        return n1 - overlap + (n2 - overlap if self.false_links_from == "both" else 0)

    def _solved(self, n1: int, n2: int, links: int) -> float:
        return float(links - self.false_link_rate * self._alone(n1, n2, 0)) / self.links_per_match

    def _variance(self, n1: int, n2: int, overlap: np.ndarray | float) -> np.ndarray | float:
        """Of the solved overlap, given the true one. The twelfth is that of rounding to whole links."""
        missed, false = self.missed_link_rate, self.false_link_rate
        links = overlap * missed * (1 - missed) + self._alone(n1, n2, overlap) * false * (1 - false)
        return (links + 1 / 12) / self.links_per_match**2

    def overlap(self, n1: int, n2: int, links: int) -> float:
        """The overlap that would give this many links on average, if chance can explain the links at all."""
        solved = self._solved(n1, n2, links)
        possible = min(max(solved, 0), n1, n2)
        if abs(solved - possible) > 4 * np.sqrt(self._variance(n1, n2, possible)) + 1:
            raise JlinkError(
                f"{links:,} links at these error rates imply an overlap of {solved:,.0f}, outside 0 to "
                f"{min(n1, n2):,}; the false link rate is per record with no partner, not per link"
            )
        return possible

    def _misfit(self, n1: int, n2: int, links: int, overlap: np.ndarray | float) -> np.ndarray | float:
        """Minus the log-likelihood of a true overlap, by the normal approximation."""
        variance = self._variance(n1, n2, overlap)
        return ((overlap - self._solved(n1, n2, links)) ** 2 / variance + np.log(variance)) / 2

    def posterior(self, n1: int, n2: int, links: int, prior: str) -> SizePosterior:
        """The posterior of N, averaged over the overlaps that could have given these links."""
        best = self.overlap(n1, n2, links)
        reach = 5 * np.sqrt(self._variance(n1, n2, best)) + 5 / self.links_per_match
        least = 1 if is_proper(1, prior) else 2
        low, high = np.clip([best - reach, best + reach], least, min(n1, n2))
        overlaps = np.unique(np.linspace(low, high, MOST_OVERLAPS).round())
        misfit = np.asarray(self._misfit(n1, n2, links, overlaps))
        widths = np.gradient(overlaps) if len(overlaps) > 1 else 1
        weights = np.exp(misfit.min() - misfit) * widths
        return posterior(n1, n2, overlaps[weights > 1e-9], prior, weights[weights > 1e-9])

    def estimate(self, n1: int, n2: int, links: int, level: float, prior: str) -> Estimate:
        overlap, belief = self.overlap(n1, n2, links), self.posterior(n1, n2, links, prior)
        size = n1 * n2 / overlap if overlap else np.inf
        low, high = belief.interval(level)
        may_be_none = self._misfit(n1, n2, links, 0) - self._misfit(n1, n2, links, overlap) < drop_for(level)
        return Estimate(size, min(low, size), np.inf if may_be_none else max(high, size), belief.sd)
