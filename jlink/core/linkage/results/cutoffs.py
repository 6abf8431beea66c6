"""Two cutoffs, and the decisions and expected errors that follow from them."""

from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import NamedTuple

import numpy as np

from jlink.core.errors import JlinkError, require_choice
from jlink.core.linkage.model.fit import Fit
from jlink.core.linkage.results.assignment import EVEN, assign

NON_LINK, REVIEW, LINK = range(3)
DECISIONS = ("non-link", "review", "link")
CONTENDER = 0.1  # on the weight scale, a pair that lost to a competitor is still reviewed at this probability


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


class Tail(NamedTuple):
    """Rising scores; and the pairs and the matches from each place up, confirmed ones included."""

    scores: np.ndarray
    pairs: np.ndarray
    matches: np.ndarray


class Ranking:
    """Some pairs of a fit on one scale. Once they are sorted, cutoffs are counted without visiting them."""

    def __init__(self, fit: Fit, scale: str, listed: np.ndarray, verdicts: np.ndarray | None = None) -> None:
        """`verdicts`, 1 or -1, put a pair beyond the cutoffs' reach."""
        self.fit, self.scale, self.listed = fit, scale, listed
        self.verdicts = np.zeros(len(listed), np.int8) if verdicts is None else verdicts
        self.scores = fit.probability if scale == "probability" else fit.weights
        self.expected_matches = float(fit.probability.sum(where=listed) / fit.seen_share)
        self._judged, self._pairs = np.flatnonzero(self.verdicts), np.count_nonzero(listed)

    @cached_property
    def _assigned(self) -> tuple[np.ndarray, np.ndarray]:
        """The pairs that may be links, and those that are not beaten outright."""
        if self.scale == "weight" and (by_rule := getattr(self.fit, "assigned", None)):
            linkable, tied = by_rule(self.verdicts)  # a rule's scores settle the competition, not the model
            return linkable, linkable | tied
        linkable, tied = assign(self.fit.graph, self.fit.probability)
        return linkable, linkable | tied | (self.fit.probability >= CONTENDER)

    @property
    def _reviewable(self) -> np.ndarray:
        return np.ones(len(self.scores), bool) if self.scale == "probability" else self._assigned[1]

    def _is_uncontested(self, cutoffs: Cutoffs) -> bool:
        """No two pairs that are more likely than not compete, which spares the assignment."""
        return self.scale == "probability" and cutoffs.upper >= 0.5

    def _upper(self, cutoffs: Cutoffs) -> float:
        return max(cutoffs.upper, EVEN) if self._is_uncontested(cutoffs) else cutoffs.upper

    def decisions(self, cutoffs: Cutoffs) -> np.ndarray:
        """For every pair of the fit."""
        link = self.scores > self._upper(cutoffs)
        if not self._is_uncontested(cutoffs):
            link &= self._assigned[0]
        decisions = link.astype(np.int8) + ((self.scores >= cutoffs.lower) & self._reviewable)
        decisions[self._judged] = np.where(self.verdicts[self._judged] > 0, LINK, NON_LINK)
        return decisions

    def _sorted(self, among: np.ndarray) -> np.ndarray:
        chosen = np.flatnonzero(among & self.listed & (self.verdicts == 0))
        return chosen[np.argsort(self.scores[chosen])]

    def _tail(self, among: np.ndarray, truth: np.ndarray | None = None) -> Tail:
        matches = self.fit.probability if truth is None else truth
        if matches is self.scores:  # sorting values is ten times as quick as sorting their places
            scores = counted = np.sort(self.scores[among & self.listed & (self.verdicts == 0)])
        else:
            order = self._sorted(among)
            scores, counted = self.scores[order], matches[order]
        confirmed = self._judged[(self.verdicts[self._judged] > 0) & self.listed[self._judged]]
        pairs = np.arange(len(scores) + len(confirmed), len(confirmed) - 1, -1)
        return Tail(scores, pairs, np.append(np.cumsum(counted[::-1])[::-1], 0) + matches[confirmed].sum())

    @cached_property
    def order(self) -> np.ndarray:
        """The listed pairs that the cutoffs decide, by rising score."""
        return self._sorted(self._reviewable)

    @cached_property
    def open(self) -> Tail:
        return self._tail(self._reviewable)

    @cached_property
    def linkable(self) -> Tail:
        return self._tail(self._assigned[0])

    def correct(self, truth: np.ndarray) -> Tail:
        """As `linkable`, with the matches counted from a mask of the fit's pairs."""
        return self._tail(self._assigned[0], truth)

    def places(self, cutoffs: Cutoffs) -> tuple[int, int]:
        """Where the two cutoffs fall in `order`."""
        scores = self.open.scores
        return int(scores.searchsorted(cutoffs.lower)), int(
            scores.searchsorted(self._upper(cutoffs), "right")
        )

    def counts(self, cutoffs: Cutoffs) -> Counts:
        links = self.open if self._is_uncontested(cutoffs) else self.linkable
        above = links.scores.searchsorted(self._upper(cutoffs), "right")
        made, true = int(links.pairs[above]), float(links.matches[above])
        kept = int(self.open.pairs[self.places(cutoffs)[0]])
        missed = max(self.expected_matches - true, 0.0)
        return Counts(made, kept - made, int(self._pairs) - kept, max(made - true, 0.0), missed)

    def for_false_rate(self, rate: float) -> float:
        """The lowest upper cutoff at which no more than this share of the links is expected to be false."""
        scores, links, true = self.linkable
        too_many = np.flatnonzero((links - true > _rate(rate) * links)[:-1])
        if len(too_many):
            return float(scores[too_many[-1]])
        below_all = float(np.nextafter(scores.min(initial=0.5), -np.inf))
        return max(below_all, 0.0) if self.scale == "probability" else below_all

    def for_missed_rate(self, rate: float) -> float:
        """The highest lower cutoff that is expected to make non-links of at most this share of matches."""
        scores, _, matches = self.open
        enough = np.flatnonzero(matches[:-1] >= (1 - _rate(rate)) * self.expected_matches - 1e-9)
        if not len(enough) and len(scores):
            lost = 1 - matches[0] / self.expected_matches
            raise JlinkError(
                f"a missed-link rate of {rate:g} is out of reach: {lost:.2g} "
                "of the matches are thought to be outside the plausible pairs; raise the rate or the `budget`"
            )
        return float(scores[enough[-1]]) if len(enough) else 0.0


def _rate(rate: float) -> float:
    if not isinstance(rate, Real) or not 0 <= float(rate) <= 1:
        raise JlinkError(f"an error rate lies between 0 and 1, and {rate!r} does not")
    return float(rate)
