"""The M step: each field's m and u from weighted patterns, and the fields that it depends on."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from jlink.core.kernels import inner_kernel, tight_kernel
from jlink.core.linkage.comparators import levels as lv
from jlink.core.linkage.comparators.compare import Compared
from jlink.core.linkage.comparators.title import Title
from jlink.core.linkage.model.known import Known
from jlink.core.linkage.model.model import Factor
from jlink.core.linkage.model.sample import Sample
from jlink.core.linkage.model.titles import title_bounds
from jlink.core.linkage.schema.roles import is_personal
from jlink.core.linkage.store.records import Records

PRIOR_MATCHES = 8.0  # the weight of the prior for m, in pairs
DOUBT = 2.0  # a cell leaves its coarser estimate once its squared z-score passes this
MISFIT = (
    0.25  # up to this share of a cell's matches may pass for non-matches merely because m fits them badly
)
SEEDS, SEEDED = 30.0, 0.8  # so many likely matches have half their full say in the prior for m, which is this

MAX_PARENTS = 4
WORTH = 0.01  # bits per pair that a parent must add

Pins = Mapping[
    str, tuple[Mapping[int, float], Mapping[int, float]]
]  # by field: the levels fixed in m, and in u


class Fixed(NamedTuple):
    """What the user has settled of the model."""

    pins: Pins
    factors: Sequence[Factor] | None = None  # all of it, from an earlier linkage
    known: Known = Known()
    barred: Callable[[np.ndarray, np.ndarray], np.ndarray] | None = None  # the pairs that break a requirement

    def allowed(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """A person's verdict outranks a requirement."""
        if self.barred is None:
            return np.ones(len(left), bool)
        return ~self.barred(left, right) | (self.known.verdicts(left, right) > 0)


class Tally(NamedTuple):
    """Patterns of levels, with the pairs that each stands for."""

    levels: np.ndarray  # (patterns, fields)
    states: np.ndarray  # (patterns, fields)
    counts: np.ndarray  # (patterns, 3): estimated pairs, the variance of that, and the pairs actually counted

    def cells(self, field: int, parents: Sequence[int]) -> np.ndarray:
        """Shape (contexts, levels, 3)."""
        cells = np.zeros((lv.STATES ** len(parents), lv.MAX_LEVELS, 3))
        _add_up(self.levels, self.states, self.counts, field, np.array(parents, np.int64), cells)
        return cells

    def thinned(self, size: int) -> "Tally":
        """About so many patterns that stand for all of these. The commonest are all kept."""
        if len(self.levels) <= size:
            return self
        chance = np.clip(
            size * self.counts[:, 0] / (self.counts[:, 0].sum() + 1e-9), size / len(self.levels), 1
        )
        kept = np.random.default_rng(0).random(len(chance)) < chance
        return Tally(
            self.levels[kept], self.states[kept], self.counts[kept] / chance[kept, None] ** [1, 2, 0]
        )


class Estimator:
    def __init__(self, records: Records, pairs: Tally, sample: Sample, seeds: Compared, fixed: Fixed) -> None:
        """`pairs` holds the patterns of the `sample`."""
        self.comparisons, self.resolution = records.levels, sample.resolution
        self.pins = [fixed.pins.get(field.name, ({}, {})) for field in records.fields]
        self.reused = fixed.factors
        # Rivals show how often two firms share an address. Without rivals they must be taken to.
        checked = "organisation" * bool(sample.scope.unique.all())
        self.roles = [role if (role := field.spec.role) != checked else "other" for field in records.fields]
        self.records, self.scope = records, sample.scope
        self.personal = is_personal(self.roles)
        self.chains = [[] if field.spec.likeness else field.comparator.chains() for field in records.fields]
        self.parents: list[tuple[int, ...]] = [()] * len(self.comparisons)
        self.priors = np.array([comparison.column("prior", float) for comparison in self.comparisons])
        for field, prior in enumerate(self.priors):
            shown = np.bincount(seeds.levels[:, field], minlength=lv.MAX_LEVELS) * (prior > 0)
            counts = pairs.cells(field, ())[0, :, 0] * (prior > 0)
            prior[counts == 0] /= 100
            prior /= prior.sum()
            # Until seeds show otherwise, a field with no role may well identify nobody.
            if records.fields[field].spec.role == "other" and self.personal.any():
                prior += SEEDS / (shown.sum() + SEEDS) * (counts / (counts.sum() + 1e-9) - prior) / 2
            prior += SEEDED * (shown - shown.sum() * prior) / (shown.sum() + SEEDS)

    def factor(
        self, field: int, matches: Tally, others: Tally, term_frequency: np.ndarray, odds: float
    ) -> Factor:
        if self.reused:  # how common a value is depends on the tables at hand
            return replace(self.reused[field], term_frequency=term_frequency).pinned(*self.pins[field])
        parents = self.parents[field]
        matched, unmatched = matches.cells(field, parents), others.cells(field, parents)
        counts = matched[:, :, 0].sum(axis=0) * (self.priors[field] > 0) + PRIOR_MATCHES * self.priors[field]
        m, u = counts / counts.sum(), _overall_u(unmatched, self.comparisons[field], self.resolution)
        if self.roles[field] == "birth" and "address" in self.roles:
            m = _without_namesakes(m, u, self.comparisons[field].method)
        lacking, total = matched[:, lv.MISSING, 0], matched[:, :, 0].sum(axis=1)
        missing = (lacking + lacking.sum() / (total.sum() + 1)) / (total + 1)
        factor = Factor(
            parents,
            self._m(field, parents, matched, m),
            _in_context(unmatched, u, matched),
            m,
            u,
            missing,
            term_frequency,
            self._absence(lacking.sum(), total.sum(), unmatched[:, :, 0].sum(axis=0)),
        )
        if self.roles[field] == "birth" and "address" in self.roles:
            factor = replace(
                factor,
                m=np.array([_without_namesakes(row, u, self.comparisons[field].method) for row in factor.m]),
            )
        if self.comparisons[field].method == Title.kind:
            factor = factor.bounded(*title_bounds(self.records, field, self.scope, u, odds))
        return factor.monotone(self.chains[field]).pinned(*self.pins[field])

    def _absence(self, lacking: float, matches: float, others: np.ndarray) -> float:
        """A missing value says nothing, unless the records that lack it are plainly of a kind that seldom match."""
        ratio = (
            (lacking + 2 * np.sqrt(lacking) + 5)
            / (matches + 1e-9)
            / (others[lv.MISSING] / (others.sum() + 1e-9) + 1e-9)
        )
        return float(min(2 * ratio, 1)) if self.scope.one_to_one else 1.0

    def choose_parents(
        self, factors: Sequence[Factor], matches: Tally, others: Tally, plausible: Tally
    ) -> None:
        size = max(2_000, 2_000_000 // len(factors) ** 2)  # every two fields are tried
        matches, others, plausible = (tally.thinned(size) for tally in (matches, others, plausible))
        self.parents = [
            self._parents(field, factor, matches, others, plausible) for field, factor in enumerate(factors)
        ]

    def _parents(
        self, field: int, factor: Factor, matches: Tally, others: Tally, plausible: Tally
    ) -> tuple[int, ...]:
        """Add earlier fields while they explain the matches, or the chance of the plausible patterns, much better."""

        def bits(parents: tuple[int, ...]) -> float:
            matched = matches.cells(field, parents)
            m = self._m(field, parents, matched, factor.overall_m)
            u = _in_context(others.cells(field, parents), factor.overall_u, matched)
            return round(_mean_log(matched, m) + _mean_log(plausible.cells(field, parents), u), 9)

        # Relatives show only where a personal field differs and another agrees, so those are tried together.
        personal = np.flatnonzero(self.personal[:field])[:1].tolist()
        options: list[tuple[int, ...]] = [(option,) for option in range(field)]
        options += [(option, trait) for trait in personal for option in range(field) if option != trait]
        parents: tuple[int, ...] = ()
        best = bits(parents)
        while options := [
            o for o in options if not set(o) & set(parents) and len(o + parents) <= MAX_PARENTS
        ]:
            scores = {option: bits(parents + option) - WORTH * len(parents + option) for option in options}
            options = sorted(options, key=scores.__getitem__, reverse=True)[:6]
            if scores[options[0]] <= best:
                break
            best, parents = scores[options[0]], parents + options[0]
        return parents

    def _m(
        self, field: int, parents: tuple[int, ...], matched: np.ndarray, overall: np.ndarray
    ) -> np.ndarray:
        """Errors in personal fields stand alone. If they could go together, relatives would pass for matches."""
        alone = self.personal | (np.array(self.roles) == "sex")
        ignored = tuple(axis for axis, parent in enumerate(parents) if alone[field] or alone[parent])
        shape = (*[lv.STATES] * len(parents), lv.MAX_LEVELS)
        cells = matched.reshape(*shape, 3).sum(axis=ignored, keepdims=True)
        table = _in_context(cells.reshape(-1, lv.MAX_LEVELS, 3), overall).reshape(cells.shape[:-1])
        table = (table + np.zeros(shape)).reshape(-1, lv.MAX_LEVELS)
        if ignored:  # they may still exclude one another, as where a record seldom has two
            table = np.minimum(table, _in_context(matched, overall))
            table[:, lv.EXACT] += 1 - table.sum(axis=1)
        return table


def _without_namesakes(m: np.ndarray, u: np.ndarray, method: str) -> np.ndarray:
    """A wrong date of birth is no likelier than a stranger's to be a generation off, and Jr is never Sr."""
    most, wrong = m.copy(), m[lv.DIFFERENT] / u[lv.DIFFERENT]
    if method in ("category", "name"):
        most[lv.DIFFERENT] = 1e-3
    else:
        most[lv.GENERATION : lv.GENERATION + 2] = wrong * u[lv.GENERATION : lv.GENERATION + 2]
    return (m := np.minimum(m, most)) / m.sum()


def _mean_log(cells: np.ndarray, table: np.ndarray) -> float:
    seen = (cells[:, :, 0] > 0) & (table > 0)
    return float((cells[:, :, 0][seen] * np.log2(table[seen])).sum() / (cells[:, :, 0].sum() + 20))


def _overall_u(cells: np.ndarray, comparison: lv.ComparisonLevels, resolution: float) -> np.ndarray:
    possible = comparison.column("prior", float) > 0
    counts = cells[:, :, 0].sum(axis=0) * possible
    exact = (counts[lv.EXACT] + 0.5) / (counts.sum() + 0.5 / comparison.chance)
    # Near agreement that the random pairs were too few to show is taken to be a few times likelier than exact.
    u = np.maximum(counts / (counts.sum() + 10), min(4 * exact, resolution / 2, comparison.chance)) * possible
    u[lv.EXACT], u[lv.DIFFERENT] = exact, 0
    u[lv.DIFFERENT] = max(1 - u.sum(), 1e-3)
    return u / u.sum()


def _in_context(cells: np.ndarray, overall: np.ndarray, matched: np.ndarray | None = None) -> np.ndarray:
    """Level probabilities in each context, each parent changing the estimate only as far as the counts demand."""
    table = overall[None, :]
    misfit = np.zeros(cells.shape[:2]) if matched is None else MISFIT * matched[:, :, 0]
    totals, unseen = (overall > 0) @ cells[:, :, :2], np.zeros(1)
    while len(table) < len(cells):
        finer = np.zeros((len(table) * lv.STATES, lv.MAX_LEVELS))
        unseen = np.zeros(len(finer)) if matched is None else _unseen(totals, unseen)
        _refine(cells, misfit, unseen, table, np.empty((lv.MAX_LEVELS, 4)), finer)
        table = finer
    return table


def _unseen(totals: np.ndarray, coarse: np.ndarray) -> np.ndarray:
    """With one more parent, the pairs that each context is likely to hold though none of them was sampled.

    A rare context would otherwise be judged by its candidates alone, which blocking chose for agreeing.
    `totals` has each context's pairs and their variance, and `coarse` is this function's previous answer.
    """
    seen, variance = totals.reshape(len(coarse), lv.STATES, -1, 2).sum(axis=2).transpose(2, 0, 1)
    shares = seen.sum(axis=0) / (seen.sum() + 1e-9)
    shortfall = np.maximum(seen.sum(axis=1)[:, None] * shares - seen, 1e-9)
    by_chance = np.minimum(shortfall, DOUBT * variance.sum(axis=1)[:, None] * shares / shortfall)
    return (by_chance + coarse[:, None] * shares).ravel()


@tight_kernel
def _add_up(
    levels: np.ndarray,
    states: np.ndarray,
    counts: np.ndarray,
    field: int,
    parents: np.ndarray,
    cells: np.ndarray,
) -> None:
    for pattern in range(len(levels)):
        context = 0
        for parent in parents:
            context = context * lv.STATES + states[pattern, parent]
        for part in range(3):
            cells[context, levels[pattern, field], part] += counts[pattern, part]


@inner_kernel
def _believed(excess: float, variance: float) -> float:
    """James and Stein's estimate of an excess: none, unless it is well above its standard error."""
    return excess * max(0.0, 1 - DOUBT * variance / (excess * excess)) if excess > 1e-9 else 0.0


@tight_kernel
def _refine(
    cells: np.ndarray,
    misfit: np.ndarray,
    unseen: np.ndarray,
    coarse: np.ndarray,
    sums: np.ndarray,
    fine: np.ndarray,
) -> None:
    """Raise the levels that are in excess, as far as that is believed, at the cost of those that fall short."""
    merged = len(cells) // len(fine)  # the later parents are summed over
    for context in range(len(fine)):
        shares, total, claimed, believed = coarse[context // lv.STATES], 1e-9, 1e-9, 0.0
        for level in range(lv.MAX_LEVELS):
            seen = variance = counted = slack = 0.0
            for cell in range(context * merged, (context + 1) * merged if shares[level] > 0 else 0):
                seen, variance = seen + cells[cell, level, 0], variance + cells[cell, level, 1]
                counted, slack = counted + cells[cell, level, 2], slack + misfit[cell, level]
            sums[level, 0], sums[level, 1], sums[level, 2], sums[level, 3] = seen, variance, counted, slack**2
            total += seen
        for level in range(lv.MAX_LEVELS):
            seen, variance, counted, slack = sums[level, 0], sums[level, 1], sums[level, 2], sums[level, 3]
            expected = total * shares[level]
            # The pairs that were counted are a floor, however noisy the sampled ones.
            excess = max(
                _believed(seen - expected, variance + slack),
                _believed(counted - expected, (counted + expected) / 2 + slack),
            )
            claimed, believed = claimed + max(seen - expected, 0.0), believed + excess
            fine[context, level] = excess
        for level in range(lv.MAX_LEVELS):
            cost = max(total * shares[level] - sums[level, 0], 0.0) * min(believed / claimed, 0.9999)
            fine[context, level] = shares[level] + (fine[context, level] - cost) / (total + unseen[context])
