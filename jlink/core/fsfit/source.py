"""What every model of one set of pairs starts from."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from jlink.core.errors import JlinkError
from jlink.core.fsfit.calibration import Scored
from jlink.core.fsfit.patterns import Patterns
from jlink.core.linkage import Linkage
from jlink.core.linkage.blocking.scope import IMPLAUSIBLE
from jlink.core.linkage.comparators.compare import Compared
from jlink.core.linkage.model.fit import Fit
from jlink.core.linkage.options import Pin, pins_by_level
from jlink.core.linkage.results.assignment import assign
from jlink.core.linkage.results.cutoffs import Ranking

Fitter = Callable[["Source", np.ndarray], list[Any]]  # from pins to the models that another is compared with


@dataclass(frozen=True, eq=False)
class Source:
    patterns: Patterns
    level: float
    seed: int
    training: Scored | None
    standard_models: Fitter
    linkage: Linkage | None = None
    found: Ranking | None = None  # the linkage's pairs as they stood, since later verdicts change it
    given: tuple[Pin, Pin] = (None, None)  # and its pins for m and u

    def on(self, linkage: Linkage) -> "Source":
        """The same settings, for another linkage."""
        return self.of(linkage, self.level, self.seed, self.training, self.standard_models)

    @classmethod
    def of(
        cls, linkage: Linkage, level: float, seed: int, training: Scored | None, standard_models: Fitter
    ) -> "Source":
        if not len(linkage.fit.pattern_matches):
            raise JlinkError("there are no pairs of records to fit a model to; give more rows")
        found, given = linkage.ranking("probability"), (linkage.options.get("m"), linkage.options.get("u"))
        return cls(Patterns.of(linkage.fit), level, seed, training, standard_models, linkage, found, given)

    @property
    def ranking(self) -> Ranking:
        if self.found is None:
            raise JlinkError(
                "this needs the records, and a table of patterns has none; give the tables or their Linkage"
            )
        return self.found

    @property
    def fit(self) -> Fit:
        return self.ranking.fit

    @cached_property
    def posterior(self) -> np.ndarray:
        """(2, patterns) under the default model."""
        matches = np.clip(self.fit.pattern_matches / self.patterns.counts, 0, 1)
        return np.array([matches, 1 - matches])

    @cached_property
    def possible(self) -> np.ndarray | None:
        """The patterns that may be matches. Among all pairs of two tables, a free class would go to the
        far more numerous non-matches who share a town, so blocking's part is played by plausibility."""
        if self.linkage is None:
            return None
        fit, codes = self.fit, self.patterns.codes
        usual = np.array([factor.term_frequency for factor in fit.model.factors], np.float32)
        records = np.zeros(len(codes), np.int32)
        ratios = fit.model.ratios(Compared(records, records, codes, usual[np.arange(len(usual)), codes]))
        odds = ratios * (fit.pattern_matches.sum() + 1) / self.patterns.counts.sum()
        return np.maximum(odds, self.posterior[0] / 10) > IMPLAUSIBLE

    @cached_property
    def assigned(self) -> np.ndarray:
        """The places in `fit.pairs` of each record's best link, however weak."""
        return np.flatnonzero(self.ranking.listed & assign(self.fit.graph, self.fit.probability)[0])

    @cached_property
    def scale(self) -> float:
        """From the matches among `patterns` to those between the whole tables."""
        if self.linkage is None:
            return 1.0
        found = self.ranking.expected_matches * self.fit.seen_share
        return float((found + 1) / (self.fit.pattern_matches.sum() + 1))

    def pins(self, m: Pin, u: Pin) -> np.ndarray:
        """(2, levels), with 0 for those that are free."""
        pins, patterns = np.zeros((2, len(self.patterns.field_of))), self.patterns
        for row, given in zip(pins, (m, u), strict=True):
            for field, levels in pins_by_level(given).items():
                for level, value in levels.items():
                    row[patterns.place_of(field, level)] = value
            if (patterns.field_totals(row) >= 1).any() or not patterns.field_totals(row == 0).all():
                raise JlinkError("the probabilities pinned for a field must leave some for another level")
        return pins

    def named(self, pins: np.ndarray) -> list[dict[str, dict[str, float]]]:
        """From `pins` back to m and u."""
        named: list[dict[str, dict[str, float]]] = [{}, {}]
        for row, place in np.argwhere(pins):
            field, level = self.patterns.index[place]
            named[row].setdefault(field, {})[level] = float(pins[row, place])
        return named


def joined(pins: Pin, later: Pin) -> dict[str, dict[str, float]]:
    old, new = pins_by_level(pins), pins_by_level(later)
    return {field: old.get(field, {}) | new.get(field, {}) for field in old | new}
