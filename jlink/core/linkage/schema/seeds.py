"""Likely matches, found before it is known which columns matter or which go together.

A record is a bag of tokens. Its partner, if it has one, holds each token as a copy, with a probability that
depends on the column, or else by chance: the hit-miss model of Copas and Hilton (1990). EM fits those
probabilities on each record's nearest neighbours. A token that another predicts, as an office's name does its
manager's, counts only for what it adds, so a group of many records explains nothing.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from jlink.core.kernels import tight_kernel
from jlink.core.linkage.schema.sampled import Sample, SampledField
from jlink.core.linkage.values.neighbours import Index

NEIGHBOURS = 3
VISITS = 6_000_000  # in all, in a search for neighbours
THOROUGH = 100_000_000
COPYING = (0.002, 0.95)  # the bounds on the probability of a copy
COARSE = 0.15  # the chance of agreement
SURE = 0.9
GROUP, LOOKED_AT = (
    6,
    64,
)  # records that must share two tokens before one is held to predict the other; of so many


@dataclass(frozen=True)
class Bags:
    """The tokens of a sample's records, `in_order`. The arrays go by the entries of the index."""

    index: Index
    columns: np.ndarray
    chance: np.ndarray  # that a record which may be the partner has the token
    weights: np.ndarray  # the share of its information that the record's other tokens do not give
    groups: np.ndarray  # (records,) a partner is in another, unless this is -1


class Mixture(NamedTuple):
    copying: np.ndarray  # (columns,)
    matched: float  # the share of records that have a partner


@dataclass(frozen=True)
class HitMiss:
    """Records with their neighbours, and the tokens that they share."""

    bags: Bags
    step: int  # every so many records have their neighbours
    pairs: np.ndarray  # (pairs, 2) a record and a neighbour
    hits: np.ndarray  # (hits, 2) a pair and an entry of its first record

    @classmethod
    def near(cls, bags: Bags, mixture: Mixture, thorough: bool = False) -> "HitMiss":
        """A `thorough` search follows even the commonest tokens, and so serves only some of the records."""
        records = len(bags.groups)
        gains = bags.weights * _log_gain(mixture.copying[bags.columns], bags.chance)
        visits, step = int(np.clip(VISITS / records, 150, 5_000)), 1
        if thorough:
            visits, step = len(gains), 1 + int(bags.index.counts.sum() // THOROUGH)
        found = bags.index.nearest(gains, np.ones(records), bags.groups, NEIGHBOURS, visits, step)
        pairs = np.column_stack([np.nonzero(found >= 0)[0], found[found >= 0]])
        hits = np.empty((np.diff(bags.index.starts)[pairs[:, 0]].sum() + 1, 2), np.int64)
        return cls(bags, step, pairs, hits[: _find_hits(*bags.index[:2], pairs, hits)])

    def fit(self, mixture: Mixture, iterations: int = 12) -> tuple[Mixture, np.ndarray, list[float]]:
        """The fitted mixture, each pair's probability, and the mean log likelihood at each iteration."""
        bags, (pair, entry), record = self.bags, self.hits.T, self.pairs[:, 0]
        records, columns = len(bags.groups), len(mixture.copying)
        held = np.bincount(bags.index.items * columns + bags.columns, bags.weights, records * columns)
        held, partners = held.reshape(records, columns), _partners(bags.groups)[record]
        column, chance, weight = bags.columns[entry], bags.chance[entry], bags.weights[entry]
        objective = []
        for _ in range(iterations):
            gain = _log_gain(mixture.copying[column], chance)
            ratio = (
                np.bincount(pair, weight * gain, len(record)) + (held @ np.log1p(-mixture.copying))[record]
            )
            odds = np.exp(np.minimum(ratio, 600)) * mixture.matched / partners
            total = 1 - mixture.matched + np.bincount(record, odds, records)
            probability = odds / total[record]
            objective.append(float(np.log(total[:: self.step]).mean()))
            matched = np.bincount(record, probability, records)
            copies = np.bincount(column, probability[pair] * weight * -np.expm1(-gain), columns)
            copying = np.clip(copies / (matched @ held + 1e-9), *COPYING)
            mixture = Mixture(copying, float(np.clip(matched[:: self.step].mean(), 1e-6, 0.9)))
        return mixture, probability, objective


def find_seeds(
    sample: Sample, bags: Bags, columns: Sequence[SampledField], thorough: bool
) -> tuple[np.ndarray, float]:
    """Pairs of records, those that share most first; and the mean log likelihood.

    A pair's first record is in the earlier table of `sample.order`.
    """
    # Many coarse columns that go together, as answers do, pass for a key. So at first they only follow the others.
    coarse = np.array([column.chance > COARSE and not thorough for column in columns])
    mixture = Mixture(np.where(coarse, COPYING[0] * 10, 0.5), 0.3)

    def sharpened(mixture: Mixture) -> Mixture:
        """Or a coarse column of no use would choose among a record's partners, and then seem to be of use."""
        return mixture._replace(copying=mixture.copying * ~(coarse & (mixture.copying < 0.2)))

    for _ in range(3):
        before, model = mixture, HitMiss.near(bags, sharpened(mixture), thorough)
        mixture, _, objective = model.fit(mixture._replace(matched=max(mixture.matched, 0.01)))
        if not ((mixture.copying < 0.2) & (before.copying > 0.2)).any():  # or the search was led astray
            break
    probability = model.fit(sharpened(mixture), 1)[1]
    record, (pair, entry) = model.pairs[:, 0], model.hits.T
    best = np.lexsort((-probability, record))
    best = best[np.diff(record[best], prepend=-1) > 0]
    best = best[np.bincount(record, probability)[record[best]] > SURE]
    shared = np.bincount(pair, -np.log(bags.chance[entry]), len(record))[best].round(6)
    in_order, ends = sample.in_order, np.sort(model.pairs[best], axis=1)
    firsts = np.unique(ends @ [len(in_order), 1], return_index=True)[1]
    return in_order[ends[firsts[np.argsort(-shared[firsts], kind="stable")]]], objective[-1]


def bags_of(sample: Sample, columns: Sequence[SampledField], tags: Sequence[int], discounted: bool) -> Bags:
    """Columns with the same tag, unless it is 0, are thought to be one variable. Only they share short tokens."""
    tokens = [column.tokens for column in columns]
    hashes = [
        one.hashes + tag * (one.short | (column.kind == "category"))
        for one, column, tag in zip(tokens, columns, tags, strict=True)
    ]
    rows, records = np.concatenate([one.rows for one in tokens]), len(sample.table)
    index = Index.of(np.argsort(sample.in_order)[rows], np.concatenate(hashes), records)
    column = np.repeat(np.arange(len(columns)), list(map(len, hashes)))[index.origins]
    groups = sample.table[sample.in_order] if len(sample.tables) > 1 else np.full(records, -1)
    items, others = index.items, index.counts - 1
    if len(sample.tables) > 1:
        cells = index.features.astype(np.int64) * len(sample.tables) + groups[items]
        others = index.counts - np.bincount(cells)[cells]
    # A token is as common as all the tables show it to be, or as the partners' do if that is more.
    chance = np.maximum(others / _partners(groups)[items], index.counts / (records + 1)).clip(max=0.999)
    given = chance.copy()
    if discounted:
        _condition(*index[:2], *index[3:], np.zeros(len(index.bounds), np.int32), given)
    return Bags(index, column, chance, np.log(given) / np.log(chance), groups)


def _partners(groups: np.ndarray) -> np.ndarray:
    """How many records may be each one's partner."""
    return np.maximum(len(groups) - np.where(groups < 0, 1, np.bincount(groups + 1)[groups + 1]), 1)


def _log_gain(copying: np.ndarray, chance: np.ndarray) -> np.ndarray:
    """Of a hit over a miss."""
    return np.log1p(copying / (1 - copying) / chance)


@tight_kernel
def _condition(
    starts: np.ndarray, features: np.ndarray, bounds: np.ndarray, postings: np.ndarray, together: np.ndarray,
    chance: np.ndarray,
) -> None:  # fmt: skip
    """Raise each token's chance to what it is given the rarer token of its record that best predicts it."""
    for feature in range(len(bounds) - 1):
        count = bounds[feature + 1] - bounds[feature]
        holders = postings[bounds[feature] : bounds[feature + 1] if count >= GROUP else 0]
        looked_at = holders[:: 1 + count // LOOKED_AT]
        for record in looked_at:
            for entry in range(starts[record], starts[record + 1]):
                together[features[entry]] += features[entry] > feature
        for record in holders:
            for entry in range(starts[record], starts[record + 1]):
                both = together[features[entry]]
                if both >= GROUP:
                    share = both / len(looked_at)
                    chance[entry] = max(
                        chance[entry], share - 2 * np.sqrt(share * (1 - share) / len(looked_at))
                    )
        for record in looked_at:
            for entry in range(starts[record], starts[record + 1]):
                together[features[entry]] = 0


@tight_kernel
def _find_hits(starts: np.ndarray, features: np.ndarray, pairs: np.ndarray, hits: np.ndarray) -> int:
    count = 0
    for pair in range(len(pairs)):
        one, other = starts[pairs[pair, 0]], starts[pairs[pair, 1]]
        while one < starts[pairs[pair, 0] + 1] and other < starts[pairs[pair, 1] + 1]:
            hits[count, 0], hits[count, 1] = pair, one
            x, y = features[one], features[other]
            count, one, other = count + (x == y), one + (x <= y), other + (y <= x)
    return count
