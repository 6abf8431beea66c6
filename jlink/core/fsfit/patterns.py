"""Comparison patterns, with the number of pairs that show each."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from jlink.core.errors import require_choice
from jlink.core.linkage.comparators import levels as lv
from jlink.core.linkage.model.fit import Fit


@dataclass(frozen=True, eq=False)
class Patterns:
    """The levels of all the fields stand in one row, field by field and from best agreement to worst."""

    comparisons: dict[str, lv.ComparisonLevels]
    codes: np.ndarray  # (patterns, fields) keys of each comparison's levels, or MISSING
    counts: np.ndarray  # (patterns,)
    squares: np.ndarray  # (patterns,) the sum of squared sampling weights; `counts`, if all were counted

    @classmethod
    def of(cls, fit: Fit) -> "Patterns":
        codes, counts = fit.patterns.levels, fit.patterns.counts
        comparisons = {}
        for field, column in zip(fit.fields, codes.T, strict=True):
            shown = {lv.EXACT, lv.DIFFERENT, *np.unique(column).tolist()}
            levels = {code: level for code, level in field.comparison.levels.items() if code in shown}
            comparisons[field.name] = replace(field.comparison, levels=levels)
        return cls(comparisons, codes, counts[:, 0], counts[:, 1])

    @property
    def fields(self) -> list[str]:
        return list(self.comparisons)

    @cached_property
    def sampled(self) -> bool:
        return not np.allclose(self.squares, self.counts)

    @cached_property
    def _levels(self) -> list[tuple[int, int, lv.Level]]:
        comparisons = enumerate(self.comparisons.values())
        return [
            (field, code, level)
            for field, comparison in comparisons
            for code, level in comparison.levels.items()
        ]

    @cached_property
    def index(self) -> pd.MultiIndex:
        names = [(self.fields[field], level.label) for field, _, level in self._levels]
        return pd.MultiIndex.from_tuples(names, names=["field", "level"])

    @cached_property
    def field_of(self) -> np.ndarray:
        return np.array([field for field, _, _ in self._levels])

    @cached_property
    def code_of(self) -> np.ndarray:
        return np.array([code for _, code, _ in self._levels])

    @cached_property
    def is_agreement(self) -> np.ndarray:
        """For each level. Dependence is measured, and modelled, between agreements."""
        return np.array([level.state in (lv.SAME, lv.CLOSE) for _, _, level in self._levels])

    @cached_property
    def places(self) -> np.ndarray:
        """(fields, MAX_LEVELS): each code's place in the row of levels, or -1."""
        places = np.full((len(self.comparisons), lv.MAX_LEVELS), -1)
        places[self.field_of, self.code_of] = np.arange(len(self.field_of))
        return places

    @cached_property
    def _place(self) -> np.ndarray:
        return self.places[np.arange(len(self.comparisons)), self.codes]

    @cached_property
    def present(self) -> np.ndarray:
        return self._place >= 0

    @cached_property
    def agree(self) -> np.ndarray:
        return self.is_agreement[self._place] & self.present

    @cached_property
    def shows(self) -> sparse.csr_array:
        """(patterns, levels): 1 where the pattern has the level."""
        ends = np.append(0, np.cumsum(self.present.sum(axis=1)))
        shape = len(self.counts), len(self.field_of)
        return sparse.csr_array((np.ones(ends[-1]), self._place[self.present], ends), shape)

    @cached_property
    def _shown_by(self) -> sparse.csr_array:
        return self.shows.T.tocsr()

    def level_totals(self, by_pattern: np.ndarray) -> np.ndarray:
        """For each level, the sum over the patterns that show it."""
        return self._shown_by @ by_pattern

    def levels_of(self, field: str) -> list[str]:
        require_choice("field", field, self.fields)
        return [level.label for level in self.comparisons[field].levels.values()]

    def place_of(self, field: str, level: str) -> int:
        require_choice(f"level of {field!r} called", level, self.levels_of(field))
        return list(self.index).index((field, level))

    def field_totals(self, by_level: np.ndarray) -> np.ndarray:
        """For each level, the sum over its field's levels."""
        return np.bincount(self.field_of, by_level)[self.field_of]

    @cached_property
    def labels(self) -> pd.MultiIndex:
        labels = np.array([*self.index.get_level_values("level"), None], object)
        return pd.MultiIndex.from_frame(pd.DataFrame(labels[self._place], columns=self.fields))


def alike(flags: np.ndarray) -> np.ndarray:
    """A number for each row of a matrix, the same for equal rows."""
    number = np.zeros(len(flags), np.int64)
    for column in flags.T:
        number = pd.factorize(number * (lv.MAX_LEVELS + 1) + column)[0]
    return number
