"""Two cutoffs, and the decisions and expected errors that follow from them."""

from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import NamedTuple

import numpy as np

from jlink.core.errors import JlinkError, require_choice
from jlink.core.linkage.fitting.fit import Fit
from jlink.core.linkage.results.assignment import EVEN, assign

NON_LINK, REVIEW, LINK = range(3)
DECISIONS = ("non-link", "review", "link")
CONTENDER = 0.1  # on the weight scale, a pair that lost to a rival is still reviewed at this probability


@dataclass(frozen=True)
class Cutoffs:
    """Above `upper` a pair is a link, below `lower` it is none, and between them it goes to review."""

    lower: float = 0.1
    upper: float = 0.5
    scale: str = "probability"

    def __post_init__(self) -> None:
        require_choice("scale", self.scale, ("probability", "weight"))
        for cutoff in (self.lower, self.upper):
            if not isinstance(cutoff, Real) or np.isnan(float(cutoff)):
                raise JlinkError(f"a cutoff must be a number, not {cutoff!r}")
            if self.scale == "probability" and not 0 <= float(cutoff) <= 1:
                raise JlinkError(f"the cutoff {cutoff} is no probability; for a weight, set scale='weight'")
        if self.lower > self.upper:
            raise JlinkError(
                f"the lower cutoff, {self.lower}, is above the upper one, {self.upper}; swap them"
            )


class Counts(NamedTuple):
    links: int
    review: int
    non_links: int
    false_links: float  # expected
    missed_links: float  # expected, with those in review and those never compared


class Ranking:
    """Some pairs of a fit on one scale. Once they are sorted, cutoffs are counted without visiting them."""

    def __init__(self, fit: Fit, scale: str, listed: np.ndarray, verdicts: np.ndarray | None = None) -> None:
        """`verdicts`, 1 or -1, put a pair beyond the cutoffs' reach."""
        self.fit, self.scale, self.listed = fit, scale, listed
        self.verdicts = np.zeros(len(listed), np.int8) if verdicts is None else verdicts
        self._judged = np.flatnonzero(self.verdicts)
        self._confirmed = int((self.verdicts[self._judged][listed[self._judged]] > 0).sum())
        self._pairs = int(listed.sum())
        self.scores = fit.probability if scale == "probability" else fit.weights
        self.expected_matches = float(fit.probability[listed].sum() / fit.seen_share)

    @cached_property
    def _assigned(self) -> tuple[np.ndarray, np.ndarray]:
        """The pairs that may be links, and those that may be reviewed."""
        if self.scale == "weight" and (by_rule := getattr(self.fit, "assigned", None)):
            linkable, tied = by_rule(self.verdicts)  # a rule's scores settle rivalry, not the model
            return linkable, linkable | tied
        linkable, tied = assign(self.fit.graph, self.fit.probability)
        return linkable, linkable | tied | (self.fit.probability >= CONTENDER) | (self.scale == "probability")

    def decisions(self, cutoffs: Cutoffs) -> np.ndarray:
        """For every pair of the fit."""
        link, review = self.scores > cutoffs.upper, self.scores >= cutoffs.lower
        if self.scale == "probability" and cutoffs.upper >= 0.5:
            link &= self.scores > EVEN  # no two such pairs are rivals
        else:
            link, review = link & self._assigned[0], review & self._assigned[1]
        decisions = link.astype(np.int8) + review
        decisions[self._judged] = np.where(self.verdicts[self._judged] > 0, LINK, NON_LINK)
        return decisions

    @cached_property
    def order(self) -> np.ndarray:
        """The listed pairs that are neither judged nor beaten outright, by rising score."""
        open_pairs = np.flatnonzero(self.listed & self._assigned[1] & (self.verdicts == 0))
        return open_pairs[np.argsort(self.scores[open_pairs], kind="stable")]

    @cached_property
    def _sums(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """The sorted scores; and from each place up, the links, the true ones, and the matches."""
        linkable, probability = self._assigned[0][self.order], self.fit.probability[self.order]
        links, true, matches = (
            _from_each_up(part) + self._confirmed for part in (linkable, linkable * probability, probability)
        )
        return self.scores[self.order], links, true, matches

    def places(self, cutoffs: Cutoffs) -> tuple[int, int]:
        """Where the two cutoffs fall in `order`."""
        scores = self._sums[0]
        upper = (
            max(cutoffs.upper, EVEN)
            if self.scale == "probability" and cutoffs.upper >= 0.5
            else cutoffs.upper
        )
        return int(np.searchsorted(scores, cutoffs.lower)), int(np.searchsorted(scores, upper, side="right"))

    def counts(self, cutoffs: Cutoffs) -> Counts:
        (low, high), (_, links, true, _) = self.places(cutoffs), self._sums
        kept, made = len(self.order) - low + self._confirmed, int(links[high])
        missed = max(self.expected_matches - true[high], 0)
        return Counts(made, kept - made, self._pairs - kept, float(made - true[high]), float(missed))

    def links_from(self, scores: np.ndarray, true: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """The links if each score sufficed, and the true ones: as expected, or by a mask of the fit's pairs."""
        sorted_scores, links, right, _ = self._sums
        if true is not None:
            confirmed = (true & self.listed & (self.verdicts > 0)).sum()
            right = _from_each_up((self._assigned[0] & true)[self.order]) + confirmed
        places = np.searchsorted(sorted_scores, scores)
        return links[places], right[places]

    def for_false_rate(self, rate: float) -> float:
        """The lowest upper cutoff at which no more than this share of the links is expected to be false."""
        scores, links, true, _ = self._sums
        too_many = np.flatnonzero((links - true > _rate(rate) * links)[:-1])
        if len(too_many):
            return float(scores[too_many[-1]])
        return float(np.nextafter(scores.min(initial=0.5), -np.inf).clip(self._least))

    def for_missed_rate(self, rate: float) -> float:
        """The highest lower cutoff that is expected to make non-links of at most this share of matches."""
        scores, _, _, matches = self._sums
        enough = np.flatnonzero(matches[:-1] >= (1 - _rate(rate)) * self.expected_matches - 1e-9)
        if not len(enough) and len(scores):
            lost = 1 - matches[0] / self.expected_matches
            raise JlinkError(
                f"a missed-link rate of {rate:g} is out of reach: {lost:.2g} of the "
                "matches are thought to be outside the plausible pairs; raise the rate or the `budget`"
            )
        return float(scores[enough[-1]]) if len(enough) else 0.0

    @property
    def _least(self) -> float:
        return 0.0 if self.scale == "probability" else -np.inf


def _from_each_up(values: np.ndarray) -> np.ndarray:
    return np.append(np.cumsum(values[::-1])[::-1], 0)


def _rate(rate: float) -> float:
    if not isinstance(rate, Real) or not 0 <= float(rate) <= 1:
        raise JlinkError(f"an error rate lies between 0 and 1, and {rate!r} does not")
    return float(rate)
