"""Which pairs to put before a person, and what to show beside them. A pair is its place in the fit."""

from collections.abc import Sequence
from operator import itemgetter
from typing import NamedTuple

import numpy as np
import pandas as pd

from jlink.core.errors import JlinkError
from jlink.core.linkage.comparators import levels as lv
from jlink.core.linkage.results.cutoffs import REVIEW
from jlink.core.linkage.results.histogram import as_weight
from jlink.core.linkage.results.state import LinkageState
from jlink.core.linkage.schema.columns import Column, Reader, choose_columns, plain
from jlink.core.linkage.verdicts import verdicts as vd
from jlink.core.linkage.verdicts.overrides import places

SETTLED = 1e-4  # a pair nearer than this to certainty is not worth a look
MOST_COLUMNS = 40
ROUNDING, FELT = 1e-4, 0.05  # bits: less is no term at all, and too little to draw


class Values:
    """The records' original values: the fields that were compared, and then the other columns."""

    def __init__(self, linkage: LinkageState) -> None:
        self.inputs = inputs = linkage.inputs
        tables = inputs.without_ids(sampled=True)
        try:
            columns = {c.name: c for c in choose_columns(tables, inputs.labels, linkage.pairing)}
        except JlinkError:  # a linkage that was loaded without its tables
            columns = {}
        self.compared = [columns[field.name] for field in linkage.fit.fields if field.name in columns]
        used = {(at, s.name) for c in self.compared for at, s in enumerate(c.series) if s is not None}
        others: dict[str, tuple[str, list[Reader | None]]] = {}
        for at, table in enumerate(tables):
            for name in table.columns:
                if (at, name) not in used:
                    others.setdefault(plain(name), (str(name), [None] * len(tables)))[1][at] = itemgetter(
                        name
                    )
        self.others = [
            Column.read(name, readers, tables) for name, readers in list(others.values())[:MOST_COLUMNS]
        ]

    def _locate(self, row: int) -> tuple[int, int]:
        source = int(self.inputs.starts.searchsorted(row, "right")) - 1
        return source, row - self.inputs.starts[source]

    def name(self, row: int) -> tuple[str, str]:
        """Its table and its id."""
        source, at = self._locate(row)
        return self.inputs.labels[source], str(self.inputs.ids[source][at])

    def fetch(self, pairs: Sequence[vd.Pair]) -> Sequence[vd.Pair]:
        """The pairs, whose records are now at hand. From a cluster, they come far faster together."""
        self.inputs.fetch([row for pair in pairs for row in pair])
        return pairs

    def of(self, row: int, columns: list[Column]) -> list[str]:
        source, at = self._locate(row)
        return ["" if c.series[source] is None else _text(self.inputs.value(c, source, at)) for c in columns]


def _text(value: object) -> str:
    if pd.isna(value) is True:
        return ""
    if isinstance(value, pd.Timestamp):
        return str(value).removesuffix(" 00:00:00")
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def pairs_at(linkage: LinkageState, chosen: np.ndarray) -> list[vd.Pair]:
    return list(zip(*(side.tolist() for side in linkage.rows(chosen)), strict=True))


def places_of(linkage: LinkageState, pairs: np.ndarray | list[vd.Pair]) -> np.ndarray:
    """Of those that the fit holds."""
    rows = np.array(pairs, np.int64).reshape(-1, 2)
    return places(linkage.fit, vd.packed(rows, linkage.positions)) if len(rows) else np.zeros(0, np.int64)


def doubtful(linkage: LinkageState, between_cutoffs: bool = False) -> np.ndarray:
    """The pairs that nobody has judged, those whose records changed since a verdict, then the nearest to even odds."""
    probability = linkage.fit.probability
    doubt = np.minimum(probability, 1 - probability)
    wanted = linkage.decisions == REVIEW if between_cutoffs else doubt > SETTLED
    again = places_of(linkage, linkage.to_judge_again)
    wanted[again], doubt[again] = True, 1
    wanted[places_of(linkage, list(linkage.judged))] = False
    chosen = np.flatnonzero(wanted)
    return chosen[np.argsort(-doubt[chosen], kind="stable")]


def to_review(linkage: LinkageState) -> np.ndarray:
    """Shape (pairs, 2): the rows of the unjudged pairs between the cutoffs, and of those to judge again."""
    return np.column_stack(linkage.rows(doubtful(linkage, between_cutoffs=True))).astype(np.int64)


def competing(linkage: LinkageState, pair: vd.Pair, most: int = 4) -> np.ndarray:
    """The likeliest other pairs of its two records."""
    fit, (one, other) = linkage.fit, linkage.positions[list(pair)]
    ends = (
        (fit.pairs.left == one) | (fit.pairs.left == other),
        (fit.pairs.right == one) | (fit.pairs.right == other),
    )
    found = np.flatnonzero(ends[0] ^ ends[1])
    return found[np.lexsort((-fit.ratios[found], -fit.probability[found].round(3)))][:most]


class Contribution(NamedTuple):
    level: str
    bits: float


def terms(linkage: LinkageState, place: int) -> dict[str, Contribution]:
    """The terms of the pair's weight: for each field how its values compare, and then any that span fields."""
    fit, pair = linkage.fit, linkage.fit.pairs[place : place + 1]
    fields = {
        field.name: Contribution(
            "missing" if level == lv.MISSING else field.comparison.levels[level].label,
            float(np.log2(fit.model.ratios(pair, [index])[0])),
        )
        for index, (field, level) in enumerate(zip(fit.fields, pair.levels[0].tolist(), strict=True))
    }
    modelled, weight = np.log2([fit.model.ratios(pair)[0], fit.ratios[place]])
    rest = {
        "might be relatives": modelled - sum(term.bits for term in fields.values()),
        "second pass" if linkage.passes else "posterior": weight - modelled,
    }
    return fields | {
        name: Contribution("", float(bits)) for name, bits in rest.items() if abs(bits) > ROUNDING
    }


def waterfall(linkage: LinkageState, place: int) -> list[tuple[str, float]]:
    """The steps, in bits, from even odds to the pair's odds of being a match."""
    fit = linkage.fit
    prior = float(np.log2(fit.model.odds.take(fit.blocks[place])))
    steps = [
        (name, term.bits)
        for name, term in terms(linkage, place).items()
        if term.level or abs(term.bits) >= FELT
    ]
    if 0 < fit.probability[place] < 1:
        rest = float(as_weight(fit.probability[place], 0) - prior - np.log2(fit.ratios[place]))
        steps += [("competing pairs" if fit.scope.one_to_one else "other pairs", rest)] * (abs(rest) >= FELT)
    return [("prior odds", prior), *steps]


def clusters(linkage: LinkageState, rows: Sequence[int]) -> list[list[int]]:
    """The rows of each entity that these belong to."""
    entity = linkage.entity
    return [np.flatnonzero(entity == one).tolist() for one in dict.fromkeys(entity[list(rows)].tolist())]


def joining(linkage: LinkageState, rows: Sequence[int]) -> dict[vd.Pair, str]:
    """The verdicts that make one entity of those of these rows."""
    members = [row for cluster in clusters(linkage, rows) for row in cluster]
    others = {linkage.entity[row]: row for row in rows[1:] if linkage.entity[row] != linkage.entity[rows[0]]}
    bridges = [(min(rows[0], row), max(rows[0], row)) for row in others.values()]
    return dict.fromkeys([*bridges, *_held_between(linkage, members, members)], vd.MATCH)


def splitting(linkage: LinkageState, ticked: Sequence[int]) -> dict[vd.Pair, str]:
    """The verdicts that part these rows from the rest of their entities."""
    rows = list(ticked)
    rest = np.setdiff1d(np.flatnonzero(np.isin(linkage.entity, linkage.entity[rows])), rows).tolist()
    if not rest:
        raise JlinkError("nothing was split; tick some of a cluster's records, but not all")
    between = _held_between(linkage, rows, rest)
    return {pair: vd.NON_MATCH for pair in between if linkage.entity[pair[0]] == linkage.entity[pair[1]]}


def _held_between(linkage: LinkageState, some: list[int], others: list[int]) -> list[vd.Pair]:
    side = np.zeros(len(linkage.positions), np.int8)
    side[linkage.positions[some]] |= 1
    side[linkage.positions[others]] |= 2
    left, right = side[linkage.fit.pairs.left], side[linkage.fit.pairs.right]
    return pairs_at(linkage, np.flatnonzero((left > 0) & (right > 0) & (left | right == 3)))
