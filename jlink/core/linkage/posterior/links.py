"""What an analysis may know of a linkage's links."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from jlink.core.errors import require_count, require_seed
from jlink.core.linkage.model.fit import Fit
from jlink.core.linkage.model.known import Known
from jlink.core.linkage.model.marginals import components
from jlink.core.linkage.posterior.agreement import AgreementChain
from jlink.core.linkage.posterior.doubt import doubt_of
from jlink.core.linkage.posterior.draws import LinkDraws
from jlink.core.linkage.posterior.misfit import Misfit
from jlink.core.linkage.posterior.posterior import SampledFit
from jlink.core.linkage.posterior.sampling import draw_links

# Started with a generator, it draws the odds of some pairs again and again, given a factor on each pair's
# odds from variables other than the keys.
OddsSampler = Callable[[np.random.Generator], Callable[[np.ndarray], np.ndarray]]


@dataclass(frozen=True, eq=False)
class LinkPosterior:
    """The links given the data and the verdicts, whatever the cutoffs. A verdict makes a new one.

    A pair is a position among the plausible pairs, and a row is one of the user's tables stacked.
    """

    _fit: Fit  # given the verdicts
    _base: Fit  # as the method found it
    _known: Known
    _audited: Known

    @cached_property
    def _misfit(self) -> Misfit:
        """Of the method's own fit, so that a reviewed pair changes the draws near it and no others."""
        return Misfit(self._base, self._audited.verdicts(self._base.pairs.left, self._base.pairs.right))

    @cached_property
    def hidden_matches(self) -> np.ndarray:
        """200 evenly spaced quantiles of the number of matches that errors in several fields hide from the model."""
        return self._misfit.hidden()

    @property
    def probability(self) -> np.ndarray:
        """That each pair is a match."""
        return self._fit.probability

    @property
    def weights(self) -> np.ndarray:
        """Each pair's log likelihood ratio, in bits."""
        return self._fit.weights

    @property
    def pairwise_probability(self) -> np.ndarray:
        """What that would be if no other pair competed for the two records."""
        return 1 - 1 / (1 + self._fit.odds)

    @property
    def one_to_one(self) -> bool:
        """Whether there are two tables, both free of duplicates."""
        return bool(self._fit.scope.one_to_one)

    @property
    def duplicate_free(self) -> bool:
        return bool(self._fit.scope.unique.all())

    def rows(self, pairs: np.ndarray) -> np.ndarray:
        """Shape (pairs, 2), the earlier row first."""
        fit = self._fit
        one, other = fit.rows[fit.pairs.left[pairs]], fit.rows[fit.pairs.right[pairs]]
        return np.column_stack([np.minimum(one, other), np.maximum(one, other)]).astype(np.int32)

    def entities(self, pairs: np.ndarray) -> np.ndarray:
        """A label for each row, below the number of rows, if these pairs are the matches."""
        return components(self.rows(pairs), len(self._fit.rows))

    def draws(self, count: int = 200, seed: int = 0) -> LinkDraws:
        """Whole sets of links. Reviewed pairs are the same in all."""
        require_count("count", count, 1, 100_000)
        require_seed(seed)
        unjudged = not len(self._audited.pairs) and np.array_equal(self.probability, self._base.probability)
        if isinstance(self._base, SampledFit) and unjudged:
            return self._base.posterior.draws.thinned(count)
        return draw_links(self._fit, self._known, self._misfit, count, seed)

    def gibbs(self) -> tuple[np.ndarray, np.ndarray, OddsSampler]:
        """Of a one-to-one linkage: the doubtful pairs, the certain ones, and a sampler of the former's odds."""
        doubt = doubt_of(self._fit, self._known)

        def started(rng: np.random.Generator) -> Callable[[np.ndarray], np.ndarray]:
            chain = AgreementChain(self._fit, doubt, self._misfit).started(rng)

            def drawn(evidence: np.ndarray) -> np.ndarray:
                chain.step(evidence)
                return chain.odds() * chain.misfit.factor(rng)

            return drawn

        return doubt.doubtful, doubt.certain, started

    def perturbed(self, odds: np.ndarray) -> OddsSampler:
        """A sampler that leaves these odds as they are, but for the error of the model as a whole."""
        return lambda rng: lambda evidence: odds * self._misfit.factor(rng)
