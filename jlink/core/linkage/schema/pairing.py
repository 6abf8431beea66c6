"""Pair the columns of different tables by what they hold in likely matches (Bilke and Naumann 2005)."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
from scipy import sparse

from jlink.core.linkage.schema.distributions import (
    ALIKE,
    HEADER,
    RELATED,
    Edge,
    best_first,
    holds_all,
    without_matches,
)
from jlink.core.linkage.schema.relations import Cut, best_relation
from jlink.core.linkage.schema.roles import given_share
from jlink.core.linkage.schema.sampled import SampledField, Tokens
from jlink.core.linkage.values.texts import number_hashes

FEW_SEEDS = 5
MOST_SEEDS = 800  # more add nothing
BRIEF = 6  # words

_DATE = re.compile(r"(^| )\d+([-/.])\d\d?\2\d\d+($| )")


@dataclass(frozen=True)
class Overlap:
    """How much of each column's information the other record of a pair holds, in each of its columns."""

    sides: tuple[Sequence[SampledField], Sequence[SampledField]]
    pairs: np.ndarray

    @cached_property
    def _entries(self) -> list[list[sparse.csc_array]]:
        """For the pairs and then for chance pairs, on each side: (pair and token, column), weighted by rarity."""
        tokens = [[column.pieces for column in side] for side in self.sides]
        every = Tokens.join([one for side in tokens for one in side])
        token = number_hashes(every.hashes, np.ones(len(every.hashes), bool))[0]
        counts, records = np.bincount(token), len(self.sides[0][0].codes)
        wanted = np.flatnonzero(np.isin(every.rows, self.pairs, kind="table"))
        by_record = sparse.csr_array(
            (np.ones(len(wanted)), (every.rows[wanted], wanted)), (records, len(token))
        )
        column = np.concatenate(
            [np.full(len(one.rows), at) for side in tokens for at, one in enumerate(side)]
        )
        roots = np.sqrt(np.log(1 + records / counts))

        def entries(pairs: np.ndarray) -> list[sparse.csc_array]:
            found = [by_record[side].tocoo().coords for side in pairs.T]
            keys, places = np.unique(
                np.concatenate([pair.astype(np.int64) * len(counts) + token[entry] for pair, entry in found]),
                return_inverse=True,
            )
            made = []
            for (_, entry), own, side in zip(
                found, np.split(places, [len(found[0][0])]), self.sides, strict=True
            ):
                held = sparse.csc_array(
                    (np.ones(len(own)), (own, column[entry])), (len(keys), len(side))
                ).sign()
                made.append(sparse.csc_array(held.multiply(roots[keys % len(counts), None])))
            return [
                *made,
                sparse.csc_array(
                    (np.ones(len(keys)), (np.arange(len(keys)), keys // len(counts))), (len(keys), len(pairs))
                ),
            ]

        rolled = np.column_stack([self.pairs[:, 0], np.roll(self.pairs[:, 1], len(self.pairs) // 2)])
        return [entries(self.pairs), entries(rolled)]

    @cached_property
    def shares(self) -> np.ndarray:
        """Shape (2, first's columns, second's): of the one found in the other, beyond chance, and the converse."""
        found = []
        for first, second, pair in self._entries:
            one, other = ((pair.T @ side.power(2)).toarray() for side in (first, second))  # (pairs, columns)
            totals = np.array([one.T @ (other > 0), (one > 0).T @ other])
            found.append((first.T @ second).toarray() / (totals + 1e-9))
        both = (one > 0).T @ (other > 0).astype(float) + 1e-9
        error = 2 * np.sqrt((found[1] + 0.02) * (1.02 - found[1]) / both)
        return ((found[0] - found[1] - error) / (1.001 - found[1])).clip(0)

    def gain(self, side: int, whole: int, parts: Sequence[int], further: int) -> float:
        """The share of a column that one further column of the other side holds, and these parts do not."""
        shares = []
        for entries in self._entries:
            own, held = (
                entries[side][:, [whole]].toarray()[:, 0] ** 2,
                entries[1 - side][:, [*parts, further]].toarray() > 0,
            )
            shares.append(own[held[:, -1] & ~held[:, :-1].any(axis=1)].sum() / (own.sum() + 1e-9))
        return shares[0] - shares[1]


def pair_columns(
    first: Sequence[SampledField],
    second: Sequence[SampledField],
    pairs: np.ndarray,
    headers: Collection[Edge],
    derived: Collection[SampledField],
) -> list[Edge]:
    """A column is in several edges if it holds several others, or any one of them. `pairs` are likely matches."""
    if len(pairs) < FEW_SEEDS or not first or not second:
        return without_matches(first, second, headers)
    pairs = pairs[:: 1 + len(pairs) // MOST_SEEDS]
    overlap = Overlap((first, second), pairs)
    same = np.array([[(one, other) in headers for other in second] for one in first])
    copy = np.add.outer(*([column in derived for column in side] for side in (first, second)), dtype=int)
    scores = (2 * np.sqrt((overlap.shares + 0.01).prod(axis=0)) + HEADER * same) * (
        same | (overlap.shares.max(axis=0) > ALIKE)
    )
    edges = list(best_first(scores * 0.1**copy))  # a derived column takes only what is left
    edges += _further(overlap, edges, copy)
    edges += _embedded_dates(overlap, edges)
    related = np.zeros(same.shape)
    for at in product(
        *(set(range(size)) - set(taken) for size, taken in zip(same.shape, _ends(edges), strict=True))
    ):
        if not copy[at] and (relation := best_relation(first[at[0]], second[at[1]], pairs)):
            related[at] = relation.agreement * (relation.agreement > RELATED)
    edges += best_first(related)
    edges += _other_ends(overlap, edges)
    return [(first[one], second[other]) for one, other in edges]


def _ends(edges: Sequence[tuple[int, int]]) -> list[list[int]]:
    return [[edge[side] for edge in edges] for side in (0, 1)]


def _embedded_dates(overlap: Overlap, edges: Sequence[tuple[int, int]]) -> list[tuple[int, int]]:
    """A paired text that holds a date goes with the other table's one unpaired date, though the two be only close."""
    found = []
    for side, own in enumerate(overlap.sides):
        others, paired = overlap.sides[1 - side], _ends(edges)
        dates = [
            at for at, column in enumerate(others) if column.kind == "date" and at not in paired[1 - side]
        ]
        for at in set(paired[side]) if len(dates) == 1 else ():
            texts = own[at].raw_texts(overlap.pairs[:50, side])
            if own[at].kind != "date" and np.mean([bool(_DATE.search(text)) for text in texts]) > 0.7:
                found.append((at, dates[0]) if side == 0 else (dates[0], at))
    return found[:1]


def _other_ends(overlap: Overlap, edges: Sequence[tuple[int, int]]) -> list[tuple[int, int]]:
    """Unpaired columns with which a paired code starts or ends. Its words are too common to show that."""
    (first, second), ends, found = overlap.sides, _ends(edges), []
    for at in product(range(len(first)), range(len(second))):
        for side, whole in enumerate((first[at[0]], second[at[1]])):
            free = at[side] in ends[side] and at[1 - side] not in ends[1 - side]
            if free and whole.kind == "code" and whole.words > 1.5:
                cut = best_relation(first[at[0]], second[at[1]], overlap.pairs)
                if cut and isinstance(cut.step, Cut) and cut.column is whole and cut.agreement > ALIKE / 2:
                    found.append((at[0], at[1]))
                    ends = _ends([*edges, *found])
    return found


def _further(overlap: Overlap, edges: Sequence[tuple[int, int]], copy: np.ndarray) -> list[tuple[int, int]]:
    """Unpaired columns that a paired one holds too, and that explain more of it."""
    every = list(edges)
    for side in (0, 1):  # that of the column which holds the others
        shares = overlap.shares[1 - side] * (copy == 0)
        for at in sorted(
            map(tuple, np.argwhere(shares > ALIKE / 3).tolist()), key=shares.__getitem__, reverse=True
        ):
            ends = _ends(every)
            parts = [edge[1 - side] for edge in every if edge[side] == at[side]]
            alone = parts and at[1 - side] not in ends[1 - side] and ends[1 - side].count(parts[0]) == 1
            whole, own = (
                overlap.sides[side][at[side]],
                [overlap.sides[1 - side][one] for one in (*parts, at[1 - side])],
            )
            if alone and _may_share(whole, own) and overlap.gain(side, at[side], parts, at[1 - side]) > 0.02:
                every.append((at[0], at[1]))
    return every[len(edges) :]


def _may_share(whole: SampledField, parts: Sequence[SampledField]) -> bool:
    """Whether they can be its parts, or else alternatives, of which it holds any one."""
    if whole.kind == "date":
        return all(part.kind != "date" for part in parts)
    # Prose mentions what a title says, and a row's further given names are those of a spouse or a child.
    brief = all(part.words <= BRIEF for part in parts)
    return holds_all(whole, parts) or (brief and whole.chance < 0.05 and given_share(whole) <= 0.25)
