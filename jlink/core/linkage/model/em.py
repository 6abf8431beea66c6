"""Fit the model by EM, with rivals in the E step and the unseen matches in the M step."""

from dataclasses import dataclass, replace

import numpy as np

from jlink.core.linkage.blocking.candidates import Rule
from jlink.core.linkage.blocking.coverage import Coverage
from jlink.core.linkage.blocking.keys import Keys
from jlink.core.linkage.blocking.rules import Counter
from jlink.core.linkage.blocking.scope import IMPLAUSIBLE, Scope
from jlink.core.linkage.comparators import levels as lv
from jlink.core.linkage.comparators.compare import Compared
from jlink.core.linkage.model.estimate import Estimator, Fixed, Tally
from jlink.core.linkage.model.known import settled
from jlink.core.linkage.model.lookalikes import RELATIVES, SISTERS, look_alikes, relatives, sister_firms
from jlink.core.linkage.model.marginals import Graph
from jlink.core.linkage.model.model import Factor, Model
from jlink.core.linkage.model.sample import Sample, patterns_of
from jlink.core.linkage.model.term_frequencies import TermFrequencies
from jlink.core.linkage.schema.roles import is_personal, like_relatives

SIMULATED = 10_000
MOVED = 0.1  # the share of matches that are taken to have moved, until the data can speak
ITERATIONS = (8, 40)  # the dependences are chosen anew before each stage
FADE = 0.5  # simulating only this share of the matches that look like relatives lets them go, if nothing upholds them
TOLERANCE = 5e-4  # the total change in the probabilities, per match


@dataclass(frozen=True)
class Trained:
    """The model, and what its sample shows."""

    counter: Counter
    scope: Scope
    rules: list[Rule]
    coverage: Coverage
    seeds: Compared
    model: Model
    pairs: Compared  # the sample's plausible candidates
    probability: np.ndarray
    matches: np.ndarray  # (tables, tables) among those
    seen_share: float  # of all matches
    most_taught: float  # the matches that m was allowed to learn from
    trace: list[float]
    converged: bool
    patterns: Tally
    pattern_matches: np.ndarray

    @property
    def keys(self) -> Keys:
        return self.counter.keys


class EM:
    """A fit to a sample. `probability` belongs to `pairs`, the sample's plausible candidates.

    m learns only from the trusted pairs: candidates that could not be relatives and, where no one-to-one
    rule keeps the matches in check, that are strong enough to single out a record. The matches outside that
    region are truncated data, and enter as the model simulates them.
    """

    model: Model
    probability: np.ndarray
    seen_share: float  # of all matches, those among `pairs`

    def __init__(self, counter: Counter, sample: Sample, seeds: Compared, fixed: Fixed) -> None:
        self.counter, self.sample, self.scope, self.known = counter, sample, sample.scope, fixed.known
        self.keys = keys = counter.keys
        self.seeds, self.roles = seeds, [field.spec.role for field in keys.records.fields]
        self.allowed = fixed.allowed(
            sample.pairs.left[: sample.candidates], sample.pairs.right[: sample.candidates]
        )
        self.states = keys.records.states
        self.pattern, levels = patterns_of(sample.pairs.levels)
        weights = sample.stands_for
        parts = weights, weights**2, np.arange(len(weights)) < sample.candidates
        counts = np.column_stack([np.bincount(self.pattern, part, len(levels)) for part in parts])
        self.everything = self._tally(levels, counts)
        self.estimator = Estimator(keys.records, self.everything, sample, seeds, fixed)
        self.term_frequencies = TermFrequencies.of(sample, [field.kind for field in keys.records.fields])
        self.like_relatives = self._like_relatives(self.everything.states)
        self.unseen = self._tally(levels[:0], counts[:0])
        self.trusted_share, self.most_taught = 1.0, 0.0
        self.trace: list[float] = []  # the matches estimated at each iteration
        self.converged = False
        self._start()

    def run(self) -> Trained:
        if self.scope.unique.all() and not self.estimator.reused:
            # The start learned from sure pairs only, and EM is slow to revive an error that it thinks impossible.
            # Without rivals to check them, revived errors would draw in look-alikes.
            factors = zip(self.model.factors, self.estimator.priors, strict=True)
            self.model = replace(
                self.model, factors=[replace(f, m=0.8 * f.m + 0.2 * prior) for f, prior in factors]
            )
        for stage, iterations in enumerate(ITERATIONS):
            self._fit_relatives()
            self._select(self.scope.least_ratio(self.model.odds))
            self._expect(sweeps=20)
            if stage == 0:
                self.coverage = Coverage(self.keys, self.pairs, self.probability)
            self._simulate_unseen(self._trusted().sum())
            self._choose_parents(self.probability, self._trusted())
            for iteration in range(iterations):
                before, trusted = self.probability, self._trusted()
                if iteration % 3 == 2:
                    self._simulate_unseen(trusted.sum())
                counted, share = (
                    (before, self.seen_share) if self.scope.unique.any() else (trusted, self.trusted_share)
                )
                odds = self.scope.prior_odds(self.scope.total(self.blocks, self.credited(counted)), share)
                self.model = replace(self.model, factors=self._maximise(before, trusted, odds), odds=odds)
                self._expect(sweeps=5)
                self._refit_look_alikes()
                self.trace.append(float(self.probability.sum() / self.seen_share))
                still = np.abs(self.probability - before).sum() < TOLERANCE * (before.sum() + 20)
                # Pairs may flicker in and out of trust for ever while the estimate goes nowhere.
                level = (
                    iteration >= 6 and abs(self.trace[-1] - self.trace[-7]) < 4 * TOLERANCE * self.trace[-1]
                )
                self.converged = bool(still or level)
                if self.converged:
                    break
        return Trained(
            counter=self.counter,
            scope=self.scope,
            rules=self.sample.rules,
            coverage=self.coverage,
            seeds=self.seeds,
            model=self.model,
            pairs=self.pairs,
            probability=self.probability,
            matches=self.scope.total(self.blocks, self.credited(self.probability)),
            seen_share=self.seen_share,
            most_taught=self.most_taught,
            trace=self.trace,
            converged=self.converged,
            patterns=self.everything,
            pattern_matches=np.bincount(
                self.own_patterns[self.own_pattern], self.probability, len(self.like_relatives)
            ),
        )

    def _like_relatives(self, states: np.ndarray) -> np.ndarray:
        return like_relatives(states, self.estimator.roles, len(self.scope.sizes))

    def _start(self) -> None:
        """A first model, without rivals: it must serve to find out whether the tables hold duplicates."""
        free = replace(self.scope, unique=np.zeros_like(self.scope.unique))
        self._keep(np.arange(0, self.sample.candidates, 1 + self.sample.candidates // 30_000))
        none = np.zeros(len(self.pairs))
        kinds = [field.kind for field in self.keys.records.fields]
        alike = look_alikes(self.estimator.roles, kinds, free.sizes.max())
        factors = self._maximise(none, none, 0.5 / self.scope.competitors)
        if len(factors) < 3 and not self.estimator.reused:  # no other fields will lift the matches out of u
            factors = list(map(self._less_matches, factors, self.states))
        self.model = Model(factors, self.states, 0.5 / self.scope.competitors, alike)
        self._select(IMPLAUSIBLE / 10 / self.model.odds)
        self.most_taught = self._count_clean() ** 2
        for step in range(3):
            odds = settled(self._odds() * ~self.relatives, self.verdicts)
            self.probability = odds / (
                0.1 + odds
            )  # generous, since matches that u takes in are slow to leave it
            likely = self.graph.probabilities(odds, sweeps=3) * (odds > 1)
            self.unseen = self._movers(likely.sum())
            if step != 1:
                self._choose_parents(self.probability, likely)
            odds = free.prior_odds(free.total(self.blocks, likely))
            self.model = replace(
                self.model, factors=self._maximise(self.probability, likely, odds), odds=odds
            )

    def _less_matches(self, factor: Factor, states: np.ndarray) -> Factor:
        """An agreement rare enough to be all the matches' doing starts as if it nearly were."""
        most = self.scope.anchors.sum() / max(self.scope.pairs.sum(), 1)
        close = ((states == lv.SAME) | (states == lv.CLOSE)) & (factor.overall_u > most / 20)
        u = np.where(close, np.maximum(factor.overall_u - most, most / 20), factor.overall_u)
        return replace(factor, u=u[None, :], overall_u=u)

    def _count_clean(self) -> int:
        """Pairs that agree as well as the prior expects of a match.

        True matches always include such pairs. Where there are none, m may not leave its prior, or it would
        mould itself to a handful of look-alikes.
        """
        fair, good = np.quantile(self.model.simulate(2_000, 0)[1], [0.2, 0.7])
        ratios, states = self.model.ratios(self.pairs), self.model.states_of(self.pairs.levels)
        unlike = ~np.isin(states[:, self.estimator.personal], [lv.SAME, lv.CLOSE]).all(axis=1)
        return int(((ratios >= np.where(unlike, good, fair)) | (self.verdicts > 0)).sum())

    def credited(self, matches: np.ndarray) -> np.ndarray:
        return matches * min(1, self.most_taught / (matches.sum() + 1e-9))

    def _select(self, least: np.ndarray) -> None:
        candidates = self.sample.pairs[: self.sample.candidates]
        plausible = self.model.ratios(candidates) > least.take(
            self.scope.blocks(candidates.left, candidates.right)
        )
        self._keep(
            np.flatnonzero(
                plausible & self.allowed | (self.known.verdicts(candidates.left, candidates.right) > 0)
            )
        )

    def _keep(self, rows: np.ndarray) -> None:
        self.pairs = pairs = self.sample.pairs[rows]
        self.blocks = self.scope.blocks(pairs.left, pairs.right)
        self.verdicts = self.known.verdicts(pairs.left, pairs.right)
        self.graph, self.messages = Graph.of(pairs.left, pairs.right, self.scope), np.ones((len(rows), 2))
        self.relatives = self.like_relatives[self.pattern[rows]]
        self.own_patterns, self.own_pattern = np.unique(self.pattern[rows], return_inverse=True)

    def _odds(self) -> np.ndarray:
        self.ratios, self.alike = self.model.weighed(self.pairs)
        return self.ratios * self.model.odds.take(self.blocks)

    def _expect(self, sweeps: int) -> None:
        self.probability = self.graph.probabilities(
            settled(self._odds(), self.verdicts), self.messages, sweeps
        )

    def _fit_relatives(self) -> None:
        """How common they are shows in the pairs that can be nothing else, and that agree on a field they may share."""
        if not (personal := is_personal(self.roles)).any():
            return
        own, states = personal | np.isin(self.roles, ["sex", "identifier"]), self.everything.states
        unlike = like_relatives(states, self.roles)
        sharing = np.isin(states[:, ~own], [lv.SAME, lv.CLOSE]).any(axis=1)
        rows = np.flatnonzero((unlike & sharing)[self.pattern])
        kind = relatives(
            tuple(np.flatnonzero(own).tolist()),
            self.model.ratios(self.sample.pairs[rows], np.flatnonzero(~own).tolist()),
            self.sample.stands_for[rows] / (self.everything.counts[unlike, 0].sum() + 1e-9),
            self.scope.sizes.max(),
        )
        others = [one for one in self.model.look_alikes if one.kind != RELATIVES]
        self.model = replace(self.model, look_alikes=(*others, kind))

    def _refit_look_alikes(self) -> None:
        found, pairs = self.alike @ (1 - self.probability), self.scope.pairs.sum()
        kinds = zip(self.model.look_alikes, found.tolist(), strict=True)
        alike = [kind.refitted(count, pairs, self.scope.sizes.max()) for kind, count in kinds]
        if self.scope.one_to_one and "organisation" in self.roles:
            levels = zip(self.model.factors, self.states, strict=True)
            m = np.array([np.bincount(states, factor.overall_m, lv.STATES) for factor, states in levels])
            others = self._by_pattern((1 - self.probability) / pairs)
            alike = [kind for kind in alike if kind.kind != SISTERS]
            alike += sister_firms(self.roles, others.states, others.counts[:, 0], m)
        self.model = replace(self.model, look_alikes=tuple(alike))

    def _movers(self, matches: float) -> Tally:
        """Simulated matches whose addresses differ altogether. Seeds include few, and EM would find no more."""
        roles = np.array(self.estimator.roles)
        levels = self.model.simulate(1_000 * ("address" in roles and "organisation" not in roles), 2)[0]
        rng = np.random.default_rng(0)
        for field in np.flatnonzero(roles == "address"):
            u = self.model.factors[field].overall_u
            strangers = rng.choice(lv.MAX_LEVELS, len(levels), p=u / u.sum())
            levels[:, field] = strangers * (levels[:, field] != lv.MISSING)
        return self._tally(levels, np.full(len(levels), MOVED * min(matches, self.most_taught) / 1_000))

    def _least_trusted(self) -> np.ndarray:
        checked = np.logical_or.outer(self.scope.unique, self.scope.unique)
        return np.where(
            checked, self.scope.least_ratio(self.model.odds), np.maximum(self.scope.competitors, 3_000)
        )

    def _excused(self, levels: np.ndarray) -> np.ndarray:
        """A pair's worst field is not held against it, or an error that m makes rare could only grow rarer."""
        return np.ones(len(levels)) if self.scope.unique.any() else self.model.worst(levels)

    def _trusted(self) -> np.ndarray:
        least = (
            self._least_trusted().take(self.blocks)
            * self._excused(self.everything.levels[self.own_patterns])[self.own_pattern]
        )
        trusted = (self.ratios > least) & ~self.relatives
        # A doubtful twin must not teach m the very error that would link it.
        sure = 1 - self.alike.sum(axis=0) * (1 - self.probability)
        return self.probability * sure * (trusted | (self.verdicts > 0))

    def _simulate_unseen(self, trusted: float) -> None:
        levels, ratios = self.model.simulate(SIMULATED, 0)
        found = self.coverage.found(levels, self.sample.rules).any(axis=0) | self.coverage.near(levels)
        self.seen_share = max(
            (found & (ratios > self.scope.mean(self.scope.least_ratio(self.model.odds)))).mean(), 0.5
        )
        unseen = ~found | (ratios <= self.scope.mean(self._least_trusted()) * self._excused(levels))
        weights = np.where(self._like_relatives(self.model.states_of(levels)), FADE, unseen)
        self.trusted_share = max((weights == 0).sum() / ((weights == 0).sum() + weights.sum()), 0.5)
        weights *= min(trusted, self.most_taught) * (1 / self.trusted_share - 1) / max(weights.sum(), 1)
        self.unseen = self._tally(levels[weights > 0], weights[weights > 0])

    def _tally(self, levels: np.ndarray, counts: np.ndarray) -> Tally:
        counts = counts if counts.ndim == 2 else np.repeat(counts[:, None], 3, axis=1)
        return Tally(levels, self.states[np.arange(levels.shape[1]), levels], counts.astype(float))

    def _by_pattern(self, weights: np.ndarray) -> Tally:
        counts = np.bincount(self.own_pattern, weights, len(self.own_patterns)).astype(float)
        levels, states, _ = (part.take(self.own_patterns, axis=0) for part in self.everything)
        return Tally(levels, states, np.repeat(counts[:, None], 3, axis=1))

    def _taken(self, probability: np.ndarray) -> np.ndarray:
        """Of the pairs that could be relatives, no more count as matches than the model gives reason to expect."""
        doubted = self.relatives & (self.verdicts == 0)
        expected = self.unseen.counts[self._like_relatives(self.unseen.states), 0].sum() / FADE
        return probability * np.where(doubted, min(1, expected / (probability[doubted].sum() + 1e-9)), 1)

    def _tallies(self, probability: np.ndarray, trusted: np.ndarray) -> tuple[Tally, Tally]:
        """Of the matches and of the non-matches."""
        counts = self.everything.counts.copy()
        counts[self.own_patterns] -= self._by_pattern(self._taken(probability)).counts
        matches = Tally(
            *map(np.concatenate, zip(self._by_pattern(self.credited(trusted)), self.unseen, strict=True))
        )
        return matches, self.everything._replace(counts=np.maximum(counts, 0))

    def _choose_parents(self, probability: np.ndarray, trusted: np.ndarray) -> None:
        if self.estimator.reused:
            return
        plausible = self._by_pattern(np.minimum(10 * self._odds(), 1))
        self.estimator.choose_parents(self.model.factors, *self._tallies(probability, trusted), plausible)

    def _maximise(self, probability: np.ndarray, trusted: np.ndarray, odds: np.ndarray) -> list[Factor]:
        matches, others = self._tallies(probability, trusted)
        usual = self.term_frequencies.usual(self.pairs, trusted, probability)
        return [
            self.estimator.factor(field, matches, others, usual[field], self.scope.mean(odds))
            for field in range(len(self.states))
        ]
