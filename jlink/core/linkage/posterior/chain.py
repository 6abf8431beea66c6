"""What the two samplers share: the links, drawn given the odds, and the matches outside them."""

from abc import ABC, abstractmethod
from copy import copy
from typing import Self

import numpy as np
from scipy.special import pdtrik

from jlink.core.linkage.model.fit import Fit
from jlink.core.linkage.posterior.doubt import Doubt
from jlink.core.linkage.posterior.draws import LinkDraws
from jlink.core.linkage.posterior.matching import Matching
from jlink.core.linkage.posterior.misfit import Misfit


class Chain(ABC):
    """Built once and then `started` for each run. `step` draws the parameters, which set the odds."""

    quantities: tuple[str, ...]
    rng: np.random.Generator
    drawn: Matching

    def __init__(self, fit: Fit, doubt: Doubt, misfit: Misfit | None = None) -> None:
        self.fit, self.doubt, self.matching = fit, doubt, Matching(doubt.ends)
        self.misfit, self.lost_odds = misfit or Misfit(fit), 1 / fit.seen_share - 1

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

    def count(self, linked: np.ndarray, lost: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
        """The links of one draw or of several, and a draw of their lost matches."""
        links = len(self.doubt.certain) + np.count_nonzero(linked, axis=-1)
        drawn = _poisson(lost, self.rng)
        return links, np.minimum(
            drawn, self.fit.scope.sizes.min() - links
        ) if self.fit.scope.one_to_one else drawn

    def draw(self) -> tuple[np.ndarray, float]:
        """Links for later analyses, and the matches expected outside them. The chain's own learn no misfit."""
        factor = self.misfit.factor(self.rng)
        self.drawn.sweep(self.odds() * factor, self.rng, 2)
        return self.drawn.linked.copy(), factor * self.lost()

    def gathered(self, draws: list[tuple[np.ndarray, float]]) -> LinkDraws:
        chosen, lost = (np.array(part) for part in zip(*draws, strict=True))
        lost = self.count(chosen, lost + self.rng.permutation(self.misfit.hidden(len(draws))))[1]
        always, ever = chosen.all(axis=0), chosen.any(axis=0)
        varies = ever & ~always
        certain = np.sort(np.append(self.doubt.certain, self.doubt.doubtful[always]))
        return LinkDraws(certain, self.doubt.doubtful[varies], chosen.compress(varies, axis=1), lost)


# These two use as many random numbers whatever their parameters. Runs with one seed then stay in step, and differ
# by what a verdict changes rather than by noise (common random numbers).


def _poisson(mean: np.ndarray | float, rng: np.random.Generator) -> np.ndarray:
    return np.ceil(pdtrik(rng.random(np.shape(mean)), np.maximum(mean, 1e-12)) - 1e-9).astype(np.int64)


def gamma(shapes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Never zero, so that its log can be taken. Large shapes go by Wilson and Hilferty's cube of a normal."""
    own, small = np.random.default_rng(rng.integers(2**63)), shapes < 10
    ninth = 1 / (9 * np.maximum(shapes, 10))
    drawn = shapes * np.maximum(1 - ninth + np.sqrt(ninth) * own.standard_normal(shapes.shape), 0) ** 3
    drawn[small] = own.standard_gamma(np.maximum(shapes[small], 1e-12))
    return drawn + 1e-12
