"""Titles: the name of a firm, place, product or work, which may have to identify it alone.

Two titles score by the information that they share, less half of what each shares with its next best. So the
same likeness counts for more where nothing else comes near. Candidates are each title's nearest neighbours.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from jlink.core.kernels import inner_kernel, tight_kernel
from jlink.core.linkage.comparators import levels as lv
from jlink.core.linkage.comparators.alignment import Side, align
from jlink.core.linkage.comparators.base import ALL, Examples, Grading
from jlink.core.linkage.comparators.text import Text
from jlink.core.linkage.values.neighbours import Index
from jlink.core.linkage.values.texts import SPACE, mix
from jlink.core.linkage.values.vocabulary import (
    BIT,
    FIRST_WORD,
    HASH,
    LENGTH,
    START,
    WORDS,
    Coded,
    Vocabulary,
)
from jlink.core.work import in_threads, spans

NEIGHBOURS = 8
VISITS = 100_000_000  # in all, in the search for neighbours
CHARACTERS = 200  # of a title that the search reads
SCORES = (
    0.7,
    0.6,
    0.53,
    0.47,
    0.42,
    0.37,
    0.31,
    0.24,
    0.15,
    0.05,
    -0.1,
    -0.3,
)  # the lower bounds of the levels
HIGH = 7  # so many of them have a level for each kind of conflict
CONFLICTS = ("", ", a word differs", ", a number differs")
FIRST, LOW = (
    3,
    3 + len(CONFLICTS) * HIGH,
)  # the levels of the highest score, and of the first that is not high
EVEN, BITS_PER_UNIT = (
    0.45,
    20.0,
)  # the score at which a pair is as likely as not, and the slope of its log odds
USUAL_RIVAL = (
    0.6  # where tables hold duplicates, a likeness above this may be another record of the same entity
)

_STEPS = [
    (FIRST + place, *step)
    for place, step in enumerate(
        [(score, conflict) for conflict in CONFLICTS for score in SCORES[:HIGH]]
        + [(low, "") for low in SCORES[HIGH:]]
    )
]


class Title(Text):
    kind = "title"
    screen = ALL

    @staticmethod
    def recognises(examples: Examples) -> bool:
        return False  # it takes the other fields to tell which text is the title

    def levels(self, signed: bool) -> lv.ComparisonLevels:
        levels = {
            code: (
                f"score {score:.2f}{conflict}",
                lv.APART
                if score < 0.1
                else lv.REMOTE
                if score < 0.35 or conflict == CONFLICTS[2]
                else lv.FAR
                if conflict or score < EVEN
                else lv.CLOSE,
                (0.06 if score > 0.4 else 0.01) / (3 if conflict else 1),
            )
            for code, score, conflict in _STEPS
        }
        return lv.ComparisonLevels.between(self.kind, 0.002, levels)

    def chains(self) -> list[list[int]]:
        low = [code for code, _, _ in _STEPS if code >= LOW]
        by_conflict = [[*range(first, LOW, HIGH)] for first in range(FIRST, FIRST + HIGH)]
        return (
            by_conflict
            + [[*range(first, first + HIGH)] for first in range(FIRST, LOW, HIGH)]
            + [[*low, lv.DIFFERENT]]
        )

    @staticmethod
    def prior_odds() -> np.ndarray:
        """By level, of a match, when nothing else is known of a pair."""
        odds, above = np.zeros(lv.MAX_LEVELS), dict(zip(SCORES, (SCORES[0] + 0.1, *SCORES), strict=False))
        for code, score, _ in _STEPS:
            odds[code] = 2 ** (BITS_PER_UNIT * ((score + above[score]) / 2 - EVEN))
        odds[lv.EXACT] = odds.max()
        return odds

    def vocabulary(self, coded: Coded, by_table: Sequence[np.ndarray]) -> Vocabulary:
        vocabulary = super().vocabulary(coded, by_table)
        held = np.array(by_table) > 0
        shared = held.sum(axis=0) > 1
        tables = np.where(shared | (len(by_table) == 1), -1, held.argmax(axis=0)).astype(np.int8)
        neighbours = _nearest(vocabulary, tables)
        likeness = np.zeros(neighbours.shape, np.float32)

        def measure(rows: slice) -> None:
            _measure(
                *self._arrays(vocabulary),
                rows.start,
                rows.stop,
                neighbours,
                np.zeros(512, np.int64),
                likeness,
            )

        in_threads(measure, spans(len(neighbours), 20_000), "Comparing neighbours")
        # A title that another table has too is its own best neighbour.
        neighbours = np.column_stack([np.where(shared, np.arange(len(shared)), -1), neighbours]).astype(
            np.int32
        )
        likeness = np.column_stack([shared, likeness]).astype(np.float32)
        order = np.argsort(-likeness, axis=1, kind="stable")
        neighbours, likeness = (np.take_along_axis(part, order, axis=1) for part in (neighbours, likeness))
        return replace(vocabulary, neighbours=neighbours, likeness=likeness, tables=tables)

    def grade(self, vocabulary: Vocabulary, pairs: Grading) -> None:
        _grade(
            *pairs, *self._arrays(vocabulary), vocabulary.neighbours, vocabulary.likeness, vocabulary.tables
        )

    def _arrays(self, vocabulary: Vocabulary) -> tuple:
        unique = BIT * np.log2(
            vocabulary.frequencies.counted + 2
        )  # the information in a word that occurs once
        return vocabulary.data, vocabulary.values, vocabulary.words, self.nicknames, unique


def _nearest(vocabulary: Vocabulary, tables: np.ndarray) -> np.ndarray:
    """By the cosine of TF-IDF vectors of character trigrams, words and the acronym."""
    values, order = (
        vocabulary.values,
        np.argsort(vocabulary.values[:, HASH]),
    )  # ties go by content, not by row
    size = int((np.minimum(values[:, LENGTH], CHARACTERS) + values[:, WORDS] + 1).sum())
    items, features = np.empty(size, np.int32), np.empty(size, np.int64)
    count = _features(vocabulary.data, values[order], vocabulary.words, items, features)
    index = Index.of(items[:count], features[:count], len(values))
    weights = np.log((len(values) + 1) / index.counts) ** 2
    norms = np.sqrt(np.bincount(index.items, weights, len(values))) + 1e-9
    visits = int(np.clip(VISITS / (len(values) + 1), 500, 20_000))
    found = np.append(order, -1)[index.nearest(weights, norms, tables[order], NEIGHBOURS, visits)]
    return found[np.argsort(order)].astype(np.int32)


@tight_kernel
def _features(
    data: np.ndarray, values: np.ndarray, words: np.ndarray, items: np.ndarray, features: np.ndarray
) -> int:
    count = 0
    for value in range(len(values)):
        first, start, trigram, letters = count, values[value, START], 0, 0
        for position in range(start, start + min(values[value, LENGTH], CHARACTERS)):
            if data[position] != SPACE:
                trigram = (trigram << 8 | data[position]) & 0xFFFFFF
                features[count], count = mix(trigram), count + (trigram > 0xFF)
        for word in range(values[value, FIRST_WORD], values[value, FIRST_WORD] + values[value, WORDS]):
            features[count], count = mix(np.int64(words[word, HASH]) << 24), count + 1
            if words[word, LENGTH] > 3:
                letters = (letters << 8 | data[words[word, START]]) & 0xFFFFFF
        features[count], count = mix(letters), count + (letters > 0xFFFF)
        for entry in range(first, count):
            items[entry] = value
    return count


@inner_kernel
def _likeness(one: Side, other: Side, unique: float) -> float:
    """What one title adds matters less than what each has in place of the other's, and codes matter most."""
    first, second = one.shared / one.total, other.shared / other.total
    conflict = 0.1 * min(one.spare_word, other.spare_word) + 0.15 * min(
        one.spare_numeral, other.spare_numeral
    )
    return (2 * max(first, second) + min(first, second)) / 3 + (
        0.2 * max(one.code, other.code) - conflict
    ) / unique


@tight_kernel
def _measure(
    data: np.ndarray, values: np.ndarray, words: np.ndarray, nicknames: np.ndarray, unique: float,
    first: int, last: int, neighbours: np.ndarray, masks: np.ndarray, likeness: np.ndarray,
) -> None:  # fmt: skip
    for x in range(first, last):
        for rank in range(neighbours.shape[1]):
            if neighbours[x, rank] >= 0:
                one, other = align(data, values, words, nicknames, x, np.int64(neighbours[x, rank]), masks)
                likeness[x, rank] = _likeness(one, other, unique)


@tight_kernel
def _grade(
    left: np.ndarray, right: np.ndarray, todo: np.ndarray, signed: bool, smoothing: float, masks: np.ndarray,
    levels: np.ndarray, term_frequency: np.ndarray, data: np.ndarray, values: np.ndarray, words: np.ndarray,
    nicknames: np.ndarray, unique: float, neighbours: np.ndarray, likeness: np.ndarray, tables: np.ndarray,
) -> None:  # fmt: skip
    for pair in todo:
        x, y = np.int64(left[pair]), np.int64(right[pair])
        one, other = align(data, values, words, nicknames, x, y, masks)
        rival = (likeness[x, int(neighbours[x, 0] == y)] + likeness[y, int(neighbours[y, 0] == x)]) / 2
        alike = _likeness(one, other, unique)
        score = alike - min(rival, 1.0 if signed else USUAL_RIVAL) / 2
        numbers = one.spare_ordinal or other.spare_ordinal or min(one.spare_numeral, other.spare_numeral) > 0
        conflict = 2 if numbers else min(one.spare, other.spare, 1)
        if (
            not signed and max(tables[x], tables[y]) >= 0
        ):  # another record of the best partner would be as alike
            score -= max(min(likeness[x, 0], likeness[y, 0]) - alike, 0.0)
        if conflict and tables[x] == tables[y] >= 0:  # one source does not call one thing by two such names
            score = min(score, SCORES[HIGH])
        for step in range(len(SCORES) * (alike > 0.15)):
            if score >= SCORES[step]:
                levels[pair] = FIRST + conflict * HIGH + step if step < HIGH else LOW + step - HIGH
                term_frequency[pair] = 2.0 ** (BITS_PER_UNIT * max(SCORES[step] - score, -0.1))
                break
