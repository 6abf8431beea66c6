"""Precision and recall, from verdicts on a stratified random sample of pairs."""

from dataclasses import dataclass
from numbers import Integral
from operator import le
from typing import Generic, NamedTuple

import numpy as np
import pandas as pd

from jlink.core.errors import JlinkError, require_level, require_seed
from jlink.core.linkage.results.cutoffs import LINK
from jlink.core.linkage.results.state import LinkageState, State
from jlink.core.linkage.review.evidence import pairs_at
from jlink.core.linkage.review.judging import judge
from jlink.core.linkage.store.pairs import pack
from jlink.core.linkage.verdicts import verdicts as vd

NEAR, FAR = 0.1, 0.01  # the least probabilities of the two strata of pairs that are not links
SHARES = (0.6, 0.25, 0.15)
UNSAMPLED_SD = 0.7  # in logs: the matches outside the strata may be four times the model's count
DRAWS = 20_000
LEAST = 10


class Stratum(NamedTuple):
    pairs: int
    sample: list[vd.Pair]  # in random order


@dataclass(frozen=True, eq=False)
class Audit(Generic[State]):
    """A random sample of `size` pairs, drawn by `seed`, and intervals at `level` from the verdicts on it.

    It follows its `linkage`: the sample is that of the present links.
    """

    linkage: State
    size: int = 100
    level: float = 0.95
    seed: int = 0

    def __post_init__(self) -> None:
        if not isinstance(self.size, Integral) or self.size < LEAST:
            raise JlinkError(f"the audit's `size` is {self.size!r}; it must be a whole number, 10 or more")
        require_level(self.level)
        require_seed(self.seed)

    def _lots(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """A pair keeps its lot, so other cutoffs keep most of the sample, and a larger size all of it."""
        records = np.sort(self.linkage.positions[np.column_stack([left, right])], axis=1)
        salt = np.random.default_rng(self.seed).integers(2**63)
        return pd.util.hash_array(pack(*records.T) ^ salt)

    def _strata(self) -> tuple[list[Stratum], float]:
        """And the matches that the model expects outside them."""
        linkage = self.linkage
        listed, probability = linkage.ranking().listed, linkage.fit.probability
        linked = linkage.decisions == LINK
        rest = listed & ~linked
        masks = (
            listed & linked,
            rest & (probability >= NEAR),
            rest & (probability < NEAR) & (probability >= FAR),
        )
        members = [np.flatnonzero(mask) for mask in masks]
        sizes = _allocation(list(map(len, members)), self.size)
        strata = []
        for some, size in zip(members, sizes, strict=True):
            drawn = some[np.argsort(self._lots(*linkage.rows(some)))[:size]]
            strata.append(Stratum(len(some), pairs_at(linkage, drawn)))
        return strata, max(linkage.expected_matches - probability[np.concatenate(members)].sum(), 0)

    def sample(self) -> list[vd.Pair]:
        """The strata shuffled together, each in its own order, so that whatever has been judged is random."""
        samples = [stratum.sample for stratum in self._strata()[0]]
        turns = np.random.default_rng(self.seed).permutation(np.repeat(range(3), list(map(len, samples))))
        waiting = list(map(iter, samples))
        return [next(waiting[turn]) for turn in turns]

    @property
    def pairs(self) -> pd.DataFrame:
        """The sample, without scores. `match` is missing where a pair is still to be judged."""
        audited = self.linkage.audited
        return vd.verdict_table({p: audited.get(p, vd.UNSURE) for p in self.sample()}, self.linkage.inputs)

    def decide(self, labels: object) -> "Audit":
        """Take verdicts on `.pairs`. They measure the links, and so change none."""
        verdicts = vd.read_verdicts(labels, self.linkage.inputs)
        judge(self.take_up().linkage, verdicts, audit=True)
        return self

    def take_up(self) -> "Audit":
        """Make this the audit that the linkage's widget and report show."""
        self.linkage.audit_design = self.size, self.level, self.seed
        return self

    def _tally(self, stratum: Stratum) -> tuple[int, int, int]:
        """The matches, non-matches and unsure, up to the first pair that is not judged."""
        words = [*(self.linkage.audited.get(pair) for pair in stratum.sample), None]
        words = words[: words.index(None)]
        return words.count(vd.MATCH), words.count(vd.NON_MATCH), words.count(vd.UNSURE)

    def table(self) -> pd.DataFrame:
        """The estimates are missing until each stratum that they need has a verdict."""
        strata, unsampled = self._strata()
        rng, tail = np.random.default_rng(self.seed), (1 - self.level) / 2
        tallies = [self._tally(stratum) for stratum in strata]
        matches = [_matches(s.pairs, *tally, rng) for s, tally in zip(strata, tallies, strict=True)]
        # Each end of an interval takes the unsure pairs, and the unsampled ones, in the way that widens it.
        (least, true, most), (fewest, missed, worst) = matches[0], map(sum, zip(*matches[1:], strict=True))
        outside = rng.poisson(unsampled * rng.lognormal(0, UNSAMPLED_SD, DRAWS))
        with np.errstate(invalid="ignore", divide="ignore"):
            rows = {
                "precision": [part / np.float64(strata[0].pairs) for part in (true, least, most)],
                "recall": [
                    true / np.float64(true + missed + unsampled),
                    np.nan_to_num(least / (least + worst + outside), nan=0),
                    np.nan_to_num(most / (most + fewest), nan=1),
                ],
            }
        figures = [
            (mid, np.minimum(mid, np.quantile(low, tail)), np.maximum(mid, np.quantile(high, 1 - tail)))
            for mid, low, high in rows.values()
        ]
        judged = [sum(tallies[0]), sum(map(sum, tallies))]
        return pd.DataFrame(figures, list(rows), ["estimate", "low", "high"]).assign(judged=judged)

    @property
    def reading(self) -> str:
        table = self.table()
        said = [
            f"{name} is {row.estimate:.1%} ({self.level:.0%} interval {row.low:.1%} to {row.high:.1%})"
            for name, row in table.dropna().iterrows()
        ]
        judged = f"{table.judged.iloc[-1]:,} of {len(self.sample()):,} sampled pairs judged"
        return f"With {judged}, {' and '.join(said) or 'there is no estimate yet'}."

    def __repr__(self) -> str:
        return self.reading


def current_audit(linkage: LinkageState) -> Audit:
    """The audit last used. Files keep only its verdicts, so after a restart its size is told from those."""
    if linkage.audit_design:
        return Audit(linkage, *linkage.audit_design)
    usual, judged = Audit(linkage), linkage.audited.keys()
    if not judged:
        return usual
    widest = Audit(linkage, LEAST * len(judged))
    strata = widest._strata()[0]
    pairs, done = [stratum.pairs for stratum in strata], [sum(widest._tally(stratum)) for stratum in strata]
    needs = {size: _allocation(pairs, size) for size in range(LEAST, widest.size + 1)}
    finished = {size: sum(need) for size, need in needs.items() if all(map(le, need, done))}
    size = max(finished, key=finished.__getitem__, default=usual.size)
    half_done = finished.get(size) != len(judged) and set(usual.sample()[: len(judged)]) == judged
    return usual if half_done else Audit(linkage, size)


def _allocation(pairs: list[int], size: int) -> list[int]:
    """How many to draw from strata of so many pairs. The links take what the others cannot fill."""
    others = [min(count, int(share * size)) for count, share in zip(pairs[1:], SHARES[1:], strict=True)]
    return [min(pairs[0], size - sum(others)), *others]


def _matches(pairs: int, yes: int, no: int, unsure: int, rng: np.random.Generator) -> list[np.ndarray]:
    """A stratum's matches: draws for a lower bound, the estimate, and draws for an upper bound.

    The rest of the stratum is beta-binomial under Jeffreys's prior.
    """
    rest = pairs - yes - no - unsure
    least, most = (
        hits + rng.binomial(rest, rng.beta(hits + 0.5, yes + no + unsure - hits + 0.5, DRAWS))
        for hits in (yes, yes + unsure)
    )
    estimate = pairs * (yes + unsure / 2) / (yes + no + unsure) if rest < pairs else np.nan if pairs else 0
    return [least, np.asarray(estimate, float), most]
