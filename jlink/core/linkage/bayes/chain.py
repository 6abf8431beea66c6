"""What the two samplers share: the links, drawn given the odds, and the matches outside them."""

from abc import ABC, abstractmethod
from copy import copy
from typing import Self

import numpy as np

from jlink.core.linkage.bayes.doubt import Doubt
from jlink.core.linkage.bayes.draws import LinkDraws
from jlink.core.linkage.bayes.matching import Matching
from jlink.core.linkage.bayes.misfit import Misfit
from jlink.core.linkage.fitting.fit import Fit


class Chain(ABC):
    """Built once and then `started` for each run. `step` draws the parameters, which set the odds."""

    quantities: tuple[str, ...]
    rng: np.random.Generator
    drawn: Matching

    def __init__(self, fit: Fit, doubt: Doubt) -> None:
        self.fit, self.doubt, self.matching = fit, doubt, Matching(doubt.ends)
        self.misfit, self.lost_odds = Misfit(fit), 1 / fit.seen_share - 1

    def started(self, rng: np.random.Generator, lean: float = 0) -> Self:
        """`lean` starts the chain with too many links, or too few."""
        chain = copy(self)
        chain.rng, chain.matching = rng, self.matching.copy()
        chain.matching.sweep(self.doubt.odds * np.exp(lean), rng, 5)
        chain.drawn = chain.matching.copy()
        return chain

    @abstractmethod
    def step(self) -> None: ...

    @abstractmethod
    def odds(self) -> np.ndarray:
        """Of the doubtful pairs, under the present parameters."""

    @abstractmethod
    def sweep(self) -> np.ndarray:
        """Step, with every link in `matching` drawn anew, and give the `quantities`."""

    @abstractmethod
    def lost(self) -> float:
        """The matches expected outside the fit's pairs, under the present parameters."""

    def count(self, matching: Matching, lost: float) -> tuple[int, int]:
        """The links, and a draw of the lost matches."""
        links = len(self.doubt.certain) + np.count_nonzero(matching.linked)
        room = self.fit.scope.sizes.min() - links if self.fit.scope.one_to_one else np.inf
        return int(links), int(min(self.rng.poisson(lost), room))

    def draw(self) -> tuple[np.ndarray, int]:
        """Links for later analyses. They are kept apart from the chain's own, which learn no misfit."""
        factor, hidden = self.misfit.draw(self.rng)
        self.drawn.sweep(self.odds() * factor, self.rng, 2)
        return self.drawn.linked.copy(), self.count(self.drawn, factor * self.lost() + hidden)[1]


def gathered(doubt: Doubt, draws: list[tuple[np.ndarray, int]]) -> LinkDraws:
    chosen, lost = (np.array(part) for part in zip(*draws, strict=True))
    always, ever = chosen.all(axis=0), chosen.any(axis=0)
    varies = ever & ~always
    certain = np.sort(np.append(doubt.certain, doubt.doubtful[always]))
    return LinkDraws(certain, doubt.doubtful[varies], chosen.compress(varies, axis=1), lost)


def gamma(shapes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Never zero, so that its log can be taken."""
    return rng.standard_gamma(np.maximum(shapes, 1e-12)) + 1e-12
