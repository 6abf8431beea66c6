"""What each field of a pair earns."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from jlink.core.errors import JlinkError, require_choice, suggest
from jlink.core.linkage.blocking.keys import Key, Keys
from jlink.core.linkage.comparators import levels as lv
from jlink.core.linkage.schema.columns import plain
from jlink.core.linkage.store.records import LocalRecords
from jlink.core.work import in_threads, spans

PARTS = ("initial", "sound", "start", "end", "year", "month", "birthday")
MOST_POINTS = 1e6
CACHED = 16_384  # pairs whose keys fit in the processor's cache
SLACK = 1e-9  # so that 0.1 + 0.2 points make 0.3, and 0.3 is within 0.1 of 0.4


@dataclass(frozen=True)
class Same:
    """Holds where two records have the same key; 0 stands for a missing one."""

    points: float
    key: np.ndarray

    @property
    def blocks(self) -> list[np.ndarray]:
        """Keys, one of which agrees wherever the condition holds."""
        return [self.key]

    def holds(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        key = self.key.take(left)
        return (key == self.key.take(right)) & (key != 0)


@dataclass(frozen=True)
class Within:
    points: float
    numbers: np.ndarray
    distance: float

    @cached_property
    def blocks(self) -> list[np.ndarray]:
        """Two staggered grids, with their lines further apart than the distance."""
        cells = self.numbers / (2.01 * self.distance)
        return [(pd.factorize(np.floor(cells + offset))[0] + 1).astype(np.int32) for offset in (0, 0.5)]

    def holds(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        return np.abs(self.numbers.take(left) - self.numbers.take(right)) <= self.distance * (1 + SLACK)


@dataclass(frozen=True)
class Graded:
    """Holds at some levels of the field's comparison, which no key can foretell."""

    points: float
    levels: list[int]


@dataclass(frozen=True)
class Term:
    field: int
    keyed: list[Same | Within]
    graded: list[Graded]
    different: float  # where both have a value and no condition holds

    @property
    def most(self) -> float:
        return max([self.unkeyed, *(condition.points for condition in self.keyed)])

    @property
    def unkeyed(self) -> float:
        """The most that a pair can earn without agreeing on a key."""
        return max([0, self.different, *(condition.points for condition in self.graded)])

    @property
    def is_plain(self) -> bool:
        """Whether one key decides what it earns."""
        return not (self.graded or self.different) and list(map(type, self.keyed)) == [Same]


class Scheme:
    def __init__(self, keys: Keys, points: Mapping[str, Any] | None) -> None:
        self.records = keys.local
        names = [field.name for field in self.records.fields]
        points = dict.fromkeys(names, 1) if points is None else points
        if not isinstance(points, Mapping) or not points:
            raise JlinkError("`points` goes by field, as in points={'surname': 7, 'year': {'within 2': 1}}")
        given = {_field(name, names): earned for name, earned in points.items()}
        if len(given) < len(points):
            raise JlinkError("`points` names one field twice, in different spellings; keep one")
        self.terms = [_term(keys, field, given[field]) for field in sorted(given)]
        self.most = round(sum(term.most for term in self.terms), 9)
        if self.most <= 0:
            raise JlinkError("no pair can earn anything with these `points`; give some field more than 0")
        self._others = [term for term in self.terms if not term.is_plain]
        keyed = [term.keyed[0] for term in self.terms if term.is_plain]
        self._points = np.array([condition.points for condition in keyed], float)
        # A row for each record, so that its keys are fetched from memory together.
        self._keys = np.empty((len(self.records), len(keyed)), np.int32)
        for place, condition in enumerate(keyed):
            self._keys[:, place] = condition.blocks[0]

    def scores(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        parts = spans(len(left), 200_000)
        return np.concatenate(in_threads(lambda at: self._scores(left[at], right[at]), parts, "Scoring"))

    def reach(self, left: np.ndarray, right: np.ndarray, score: float) -> np.ndarray:
        """The places of the pairs that have this score or more. Text is compared only if it matters."""
        best = self._plain_scores(left, right)
        for term in self._others:
            best += np.maximum(_earned(term, left, right), term.unkeyed)
        hopeful = np.flatnonzero(best >= score - SLACK)
        return hopeful[self._scores(left[hopeful], right[hopeful]) >= score] if self._others else hopeful

    def _plain_scores(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        total = np.empty(len(left))
        for at in spans(len(left), CACHED):
            ours, theirs = self._keys.take(left[at], axis=0), self._keys.take(right[at], axis=0)
            total[at] = ((ours == theirs) & (ours != 0)) @ self._points
        return total

    def _scores(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        graded = any(term.graded for term in self.terms)
        levels = self.records.compare(left, right).levels if graded else np.zeros((0, 0))
        total = self._plain_scores(left, right)
        for term in self._others:
            earned = _earned(term, left, right)
            for condition in term.graded:
                holds = np.isin(levels[:, term.field], condition.levels)
                earned = np.maximum(earned, np.where(holds, condition.points, -1))
            codes = self.records.codes[:, term.field]
            both = (codes[left] >= 0) & (codes[right] >= 0) if term.different else False
            total += np.where(earned < 0, term.different * both, earned)
        return total.round(9) + 0.0


def _earned(term: Term, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """By the best keyed condition that holds; -1 where none does."""
    earned = np.full(len(left), -1.0)
    for condition in sorted(term.keyed, key=lambda condition: condition.points):
        earned[condition.holds(left, right)] = condition.points
    return earned


def _field(name: object, names: list[str]) -> int:
    alike = [index for index, known in enumerate(names) if plain(known) == plain(name)]
    if str(name) not in names and len(alike) != 1:
        raise JlinkError(
            f"`points` names {name!r}, which is not compared (a column that is empty, constant, a row number "
            f"or a copy is left out); {suggest(name, names)}"
        )
    return names.index(str(name)) if str(name) in names else alike[0]


def _term(keys: Keys, index: int, given: Any) -> Term:
    records, field, comparison = keys.local, keys.records.fields[index], keys.records.levels[index]
    parts = [part for part in PARTS if Key(index, part) in keys.all]
    measured = field.kind in ("number", "date")
    conditions = ["equal", "similar", "different", *parts, *measured * ["within 2"]]
    keyed: list[Same | Within] = []
    graded, different = [], 0.0
    earnings = {"equal": 0} | dict(given) if isinstance(given, Mapping) else {"equal": given}
    for wording, points in earnings.items():
        condition = " ".join(str(wording).lower().split())
        least = -MOST_POINTS if condition == "different" else 0
        if not isinstance(points, Real) or not least <= float(points) <= MOST_POINTS:
            raise JlinkError(
                f"{field.name!r} earns {points!r} for {wording!r}; give a number from {least:,.0f} to "
                f"{MOST_POINTS:,.0f}"
            )
        points = float(points)
        unit = "(?: days?)?" if field.kind == "date" else ""
        near = re.fullmatch(rf"within (\d*\.?\d+){unit}", condition)
        if measured and near and float(near[1]):
            keyed.append(Within(points, _numbers(records, index), float(near[1])))
            continue
        require_choice(f"condition on {field.name!r} called", condition, conditions)
        if condition == "different":
            different = points
        elif condition == "similar":
            close = [code for code, level in comparison.levels.items() if level.state in (lv.SAME, lv.CLOSE)]
            graded.append(Graded(points, close))
        elif condition != "equal":
            keyed.append(Same(points, keys.column(keys.all.index(Key(index, condition)))))
        elif comparison.method == lv.CUSTOM:
            graded.append(Graded(points, [lv.EXACT]))
        else:
            keyed.append(Same(points, records.codes[:, index] + 1))
    return Term(index, keyed, graded, different)


def _numbers(records: LocalRecords, index: int) -> np.ndarray:
    """Each record's value in the user's units, or in days; NaN where it is missing."""
    field, vocabulary = records.fields[index], records.vocabularies[index]
    numbers = vocabulary.numbers
    if field.kind == "number" and not field.frequencies.scale.whole:
        numbers = np.array([float(vocabulary.text(code)) for code in range(len(vocabulary))])
    return np.append(numbers, np.nan).take(records.codes[:, index])
