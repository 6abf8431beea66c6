"""The model that `jlink.link` fitted, as a result."""

from dataclasses import asdict, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from jlink.core.fsfit import checks
from jlink.core.fsfit.calibration import Scored
from jlink.core.fsfit.patterns import Patterns
from jlink.core.fsfit.result import PairModel
from jlink.core.fsfit.source import Source
from jlink.core.linkage import Linkage
from jlink.core.linkage.comparators import levels as lv
from jlink.core.linkage.model.fit import Fit
from jlink.core.linkage.options import pins_by_level
from jlink.core.linkage.relinking.passes import linked_again
from jlink.core.linkage.results import summaries
from jlink.core.linkage.results.cutoffs import Ranking


class DefaultModel(PairModel):
    by_likelihood = False
    name = "default model"

    def __init__(self, source: Source, preview: tuple[Ranking, np.ndarray] | None = None) -> None:
        """A preview holds the source's pairs weighed with other pins, and those pins."""
        super().__init__(source)
        ranking, self.pins = preview or (source.ranking, self._given_pins())
        self.fit, self.matches, self.is_preview = ranking.fit, ranking.expected_matches, preview is not None
        self.trace = pd.Series(self.fit.trace, name="matches in the sample").rename_axis("iteration")
        self.even = -float(np.log2(self.fit.scope.mean(self.fit.model.odds)))
        tables = np.array([[factor.overall_m, factor.overall_u] for factor in self.fit.model.factors])
        self.values = tables[source.patterns.field_of, :, source.patterns.code_of].T

    def _given_pins(self) -> np.ndarray:
        given = map(pins_by_level, self.source.given)
        levels = self.source.patterns.index
        return np.array([[pins.get(field, {}).get(level, 0.0) for field, level in levels] for pins in given])

    def with_pins(self, pins: np.ndarray) -> PairModel:
        """The same pairs weighed anew, with the other parameters left as they were fitted."""
        fit, patterns = self.source.fit, self.source.patterns
        if (pins == self._given_pins()).all():
            return DefaultModel(self.source)
        if ((given := self._given_pins()) * (pins == 0)).any():  # only a new fit can estimate what was pinned
            fresh = self.refitted(given * (pins > 0))
            return fresh.pinned(*self.source.named(pins))
        factors = list(fit.model.factors)
        for field in range(len(factors)):
            places = [np.flatnonzero(row * (patterns.field_of == field)) for row in pins]
            both = (
                dict(zip(patterns.code_of[at], row[at], strict=True))
                for row, at in zip(pins, places, strict=True)
            )
            factors[field] = factors[field].pinned(*both)
        changed = fit.rescored(replace(fit.model, factors=factors))
        return DefaultModel(self.source, (Ranking(changed, "probability", self.source.ranking.listed), pins))

    def refitted(self, pins: np.ndarray | None = None) -> "DefaultModel":
        """From a new linkage with these pins, or with this model's."""
        assert self.linkage is not None
        m, u = self.source.named(self.pins if pins is None else pins)
        return DefaultModel(self.source.on(relinked(self.linkage, m=m, u=u)))

    @cached_property
    def explanation(self) -> checks.Explanation:
        patterns, model = self.source.patterns, self.fit.model
        logs, chances = np.zeros((2, len(patterns.counts))), np.zeros((2, *patterns.codes.shape))
        states = model.states_of(patterns.codes).astype(np.intp)
        for field, factor in enumerate(model.factors):
            context = states[:, list(factor.parents)] @ lv.STATES ** np.arange(len(factor.parents))[::-1]
            agreeing = patterns.code_of[(patterns.field_of == field) & patterns.is_agreement]
            for kind, table in enumerate((factor.m, factor.u)):
                chance = table[context, patterns.codes[:, field]]
                logs[kind] += np.log(np.maximum(chance, 1e-18)) * patterns.present[:, field]
                chances[kind, :, field] = table[:, agreeing].sum(axis=1).clip(0, 1)[context]
        return checks.Explanation(self.source.posterior, logs, chances)

    @cached_property
    def sizes(self) -> np.ndarray:
        """From each level's own information, to which a doubtful pair adds less than a sure one."""
        patterns, (matches, others) = self.source.patterns, self.source.posterior
        m = _size(patterns, self.values[0], matches, patterns.counts)  # matches are counted, never sampled
        u = _size(patterns, self.values[1], others, patterns.squares)
        lesser = np.minimum(self.values[1], 1 - self.values[1])
        u = 1 / (1 / u + self._record_variance * lesser / (1 - lesser))
        return np.where(self.pins > 0, np.inf, [m, u])

    @property
    def _record_variance(self) -> np.ndarray:
        """The relative variance of u that comes from which records the tables hold, common values or rare."""
        fit, some = self.fit, slice(None, None, 1 + len(self.fit.pairs) // 50_000)
        weights = fit.probability[some, None] * (fit.pairs.levels[some] == lv.EXACT)
        shares = weights / (weights.sum(axis=0) + 1e-300)
        first, second = ((shares * fit.pairs.term_frequency[some] ** k).sum(axis=0) for k in (1, 2))
        sampled = fit.scope.anchors.sum() * self.source.patterns.counts.sum() / fit.scope.pairs.sum()
        variances = np.maximum(second / (first**2 + 1e-300) - 1, 0) * (
            1 / sampled + 1 / fit.scope.sizes.max()
        )
        return variances[self.source.patterns.field_of]

    @cached_property
    def scored(self) -> tuple[Scored, float]:
        pairs = self.fit.scope.pairs
        return _scored(self.fit, self.source.ranking.listed), float(
            (np.triu(pairs, 1).sum() or pairs.sum()) - self.matches
        )

    @cached_property
    def candidate_links(self) -> Scored:
        return _scored(self.fit, self.source.assigned)

    def cautions(self) -> list[str]:
        return summaries.cautions(self.fit)


def _size(patterns: Patterns, value: np.ndarray, posterior: np.ndarray, squares: np.ndarray) -> np.ndarray:
    def squared_scores(pairs: np.ndarray) -> np.ndarray:
        at_level = patterns.level_totals(pairs * posterior**2)
        return (at_level + 0.5) * (1 - value) ** 2 + (patterns.field_totals(at_level) - at_level) * value**2

    size = squared_scores(patterns.counts) ** 2 / squared_scores(squares) / (value * (1 - value) + 1e-300)
    return np.minimum(size, patterns.field_totals(patterns.level_totals(patterns.counts * posterior)) + 1)


def _scored(fit: Fit, chosen: np.ndarray) -> Scored:
    return Scored(fit.weights[chosen], fit.probability[chosen], 1 - fit.probability[chosen])


def relinked(linkage: Linkage, **options: Any) -> Linkage:
    """A new linkage of the same tables and verdicts, with some options changed."""
    cutoffs = {} if "method" in options else asdict(linkage.cutoffs)
    return linked_again(linkage, **options, **cutoffs)
