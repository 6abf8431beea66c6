"""What a linkage method finds: plain numbers, with no record values."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from jlink.core.linkage.blocking.scope import Scope
from jlink.core.linkage.comparators.compare import Compared
from jlink.core.linkage.comparators.levels import ComparisonLevels
from jlink.core.linkage.model.estimate import Tally
from jlink.core.linkage.model.marginals import Graph
from jlink.core.linkage.model.model import Model


class FieldFacts(NamedTuple):
    name: str
    kind: str
    comparison: ComparisonLevels
    notes: tuple[str, ...]
    role: str = "other"
    columns: tuple[tuple[Any, ...], ...] = ()  # by table of the user's; unknown in a file of format 1
    swap: str | None = None  # the field in whose column its values sometimes stand


class RuleFacts(NamedTuple):
    rule: str
    pairs: int
    recall: float  # estimated, of this rule alone


@dataclass(frozen=True)
class Fit:
    """Tables and records are numbered as in Records; `sources` and `rows` lead back to the user's."""

    fields: list[FieldFacts]
    sources: np.ndarray
    rows: np.ndarray
    scope: Scope
    model: Model
    pairs: Compared  # the plausible ones, in order of left and right
    ratios: np.ndarray  # (pairs,) likelihood ratios
    probability: np.ndarray  # (pairs,)
    seen_share: float  # of all matches, the share estimated to be among `pairs`
    blocking_recall: float  # and among the candidates
    rules: list[RuleFacts]
    candidates: int
    fitted_on: float  # the matches that the model was learned from
    trace: list[float]  # the matches estimated in the sample at each iteration
    converged: bool
    patterns: Tally  # of all the pairs that the sample stands for
    pattern_matches: np.ndarray  # (patterns,) the matches expected in each
    # The likely matches that were found before there was a model, and the share of them that it links.
    seeds: tuple[int, float] = field(default=(0, 1.0), kw_only=True)

    @cached_property
    def graph(self) -> Graph:
        return Graph.of(self.pairs.left, self.pairs.right, self.scope)

    @cached_property
    def blocks(self) -> np.ndarray:
        return self.scope.blocks(self.pairs.left, self.pairs.right)

    @property
    def weights(self) -> np.ndarray:
        return np.log2(self.ratios)

    @property
    def odds(self) -> np.ndarray:
        """Of each pair, before its competitors are weighed."""
        return self.ratios * self.model.odds.take(self.blocks)

    def rescored(self, model: Model) -> "Fit":
        """The same pairs under another model, each weighed against its one-to-one rivals."""
        ratios = model.ratios(self.pairs)
        probability = self.graph.probabilities(ratios * model.odds.take(self.blocks))
        return replace(self, model=model, ratios=ratios, probability=probability)
