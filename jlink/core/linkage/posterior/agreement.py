"""The sampler for Fellegi and Sunter's model: the links, m, u and the prior odds, each given the rest.

Each parameter belongs to a cell, such as one level of one field. Given the links it is a gamma variable
whose shape counts the links (for m) or the other pairs (for u) in that cell. It is drawn as a factor on
its fitted value, so the dependences and the weights of rare values that the fit found carry over.
"""

from typing import Any, Self

import numpy as np

from jlink.core.linkage.comparators import levels as lv
from jlink.core.linkage.model.fit import Fit
from jlink.core.linkage.model.model import Model
from jlink.core.linkage.model.sample import patterns_of
from jlink.core.linkage.posterior.chain import Chain, gamma
from jlink.core.linkage.posterior.doubt import Doubt, odds_behind
from jlink.core.linkage.posterior.matching import Matching
from jlink.core.linkage.posterior.misfit import Misfit

PRIOR_MATCHES = 8.0  # the weight of the prior for m, in pairs
PRIOR_OTHERS = 4.0  # and for u: before any is counted, a cell is known to within a half
SIMULATED = 20_000
LOST_PATTERNS = 500


class Cells:
    """A cell is a level of a field in all the contexts that share their m, or their u."""

    def __init__(self, model: Model, part: str) -> None:
        self.model, self.rows, tables = model, [], [np.zeros((0, lv.MAX_LEVELS))]
        for factor in model.factors:
            table, row = np.unique(getattr(factor, part), axis=0, return_inverse=True)
            self.rows.append(sum(map(len, tables)) + row.ravel())
            tables.append(table)
        self.fitted = np.concatenate(tables).ravel()
        self.field = np.repeat(np.arange(len(self.rows)), [table.size for table in tables[1:]])

    def of(self, levels: np.ndarray) -> Any:
        """A sparse (patterns, cells) matrix of ones. A missing value is in no cell."""
        from scipy.sparse import csr_array

        states, cells = self.model.states_of(levels), levels.astype(np.int64)
        for field, (factor, rows) in enumerate(zip(self.model.factors, self.rows, strict=True)):
            digits = lv.STATES ** np.arange(len(factor.parents))[::-1]
            cells[:, field] += lv.MAX_LEVELS * rows[states[:, list(factor.parents)] @ digits]
        present = levels != lv.MISSING
        starts = np.append(0, np.cumsum(present.sum(axis=1)))
        return csr_array((np.ones(starts[-1]), cells[present], starts), (len(levels), len(self.fitted)))


class AgreementChain(Chain):
    """Only the records that the model was fitted on teach it, so that the draws are no surer than the fit."""

    def __init__(self, fit: Fit, doubt: Doubt, misfit: Misfit | None = None) -> None:
        super().__init__(fit, doubt, misfit)
        self.quantities = ("matches", *(f"m {field.name}" for field in fit.fields))
        share, teaches = _fitted_on(fit)
        self.taught = taught = teaches[doubt.doubtful]
        self.pattern, levels = patterns_of(fit.pairs.levels[doubt.doubtful])
        known, own_pattern = np.unique(self.pattern[taught], return_inverse=True)
        self.whole, self.own_pattern, ends = share == 1, own_pattern, doubt.ends[taught]
        self.teachers = self.matching if self.whole else Matching(ends)
        self.own_odds = doubt.odds if self.whole else odds_behind(ends, doubt.probability[taught])
        self.expected = np.bincount(own_pattern, doubt.probability[taught], len(known)).astype(float)
        certain = fit.pairs.levels[doubt.certain[teaches[doubt.certain]]]
        links = len(certain) + self.expected.sum()

        self.fitted_lost = float(fit.probability.sum() * self.lost_odds)
        self.free, self.base = np.zeros(0), 1.0
        if fit.scope.one_to_one:
            self.free = np.maximum(share * fit.scope.sizes - links, 0) + 1
            found = len(doubt.certain) + doubt.probability.sum()
            odds = (1 + found / fit.seen_share) / np.prod(fit.scope.sizes - found + 1)
            self.base = odds / fit.model.odds[0, 1]

        m, u, lost = Cells(fit.model, "m"), Cells(fit.model, "u"), _lost_levels(fit)
        in_m, in_u, lost_in_m = m.of(levels), u.of(levels), m.of(lost)
        m_shapes = PRIOR_MATCHES * m.fitted + m.of(certain).sum(axis=0) + self.expected @ in_m[known]
        m_shapes += links * self.lost_odds * lost_in_m.sum(axis=0) / len(lost)
        others = np.maximum(fit.patterns.counts[:, 0] - fit.pattern_matches, 0) @ u.of(fit.patterns.levels)
        others = u.fitted * np.repeat(others.reshape(-1, lv.MAX_LEVELS).sum(axis=1), lv.MAX_LEVELS)
        unlinked = (np.bincount(own_pattern, minlength=len(known)) - self.expected) @ in_u[known]
        u_shapes = PRIOR_OTHERS + np.maximum(others, unlinked)

        used_m, used_u = np.flatnonzero(m_shapes > 0), np.union1d(in_u.indices, np.flatnonzero(u.fitted))
        self._lay_out(in_m[:, used_m], in_u[:, used_u], known, self._like_relatives(levels[known], share))
        self.lost_in_m = lost_in_m[:, used_m]
        self.shapes = np.concatenate(
            [m_shapes[used_m], u_shapes[used_u], [1 + links / fit.seen_share], self.free]
        )
        self.row, self.field = used_m // lv.MAX_LEVELS, m.field[used_m]
        self.exact = used_m % lv.MAX_LEVELS == lv.EXACT
        self.row_shapes = np.bincount(self.row, m_shapes[used_m])[self.row]

    def _like_relatives(self, levels: np.ndarray, share: float) -> np.ndarray:
        """Patterns that differ as relatives do, are mostly no matches, and yet are too common for chance.

        They teach m and u nothing, or the chain would end by taking them for matches.
        """
        model, half = self.fit.model, np.bincount(self.own_pattern, minlength=len(levels)) / 2
        differs = model.states_of(levels) > lv.CLOSE
        by_chance = np.full(len(levels), share * self.fit.scope.pairs.sum())
        for factor, level in zip(model.factors, levels.T, strict=True):
            by_chance *= np.where(level == lv.MISSING, 1, factor.overall_u[level])
        apart = (differs.sum(axis=1) > 1) | differs[:, list(model.own)].any(axis=1)
        return apart & (np.maximum(self.expected, by_chance) < half)

    def _lay_out(self, in_m: Any, in_u: Any, known: np.ndarray, kin: np.ndarray) -> None:
        """A link adds one to the cells that multiply its odds, and takes one from those that divide them."""
        from scipy.sparse import csr_array, hstack

        prior = csr_array(np.tile([1.0, *-np.ones(len(self.free))], (in_m.shape[0], 1)))
        self.powers = csr_array(hstack([in_m, -in_u, prior], format="csr"))
        self.own_powers = self.powers[known]
        taught = [in_m[known].multiply(~kin[:, None]), -in_u[known].multiply(~kin[:, None]), prior[known]]
        self.by_cell = csr_array(hstack(taught).T)

    def started(self, rng: np.random.Generator, lean: float = 0) -> Self:
        chain = super().started(rng, lean)
        chain.teachers = chain.matching if self.whole else self.teachers.copy()
        chain.teachers.sweep(self.own_odds * np.exp(lean), rng, 5)
        return chain

    def step(self, evidence: np.ndarray | None = None) -> None:
        """`evidence` is a factor on each doubtful pair's odds, from variables other than the keys."""
        extra = np.bincount(self.own_pattern, self.teachers.linked, len(self.expected)) - self.expected
        drawn = gamma(self.shapes + self.by_cell @ extra, self.rng)
        self.m = drawn[: len(self.row)]
        self.m *= self.row_shapes / np.bincount(self.row, self.m)[self.row]
        self.logs = np.log(drawn / self.shapes)
        factors = self.base * np.exp(self.own_powers @ self.logs)
        odds = self.own_odds * factors.take(self.own_pattern)
        self.teachers.sweep(odds if evidence is None else odds * evidence[self.taught], self.rng)

    def odds(self) -> np.ndarray:
        return self.doubt.odds * (self.base * np.exp(self.powers @ self.logs)).take(self.pattern)

    def lost(self) -> float:
        rate = self.logs[-1 - len(self.free)]
        return self.fitted_lost * np.exp(rate + self.lost_in_m @ self.logs[: len(self.row)]).mean()

    def sweep(self) -> np.ndarray:
        self.step()
        if not self.whole:
            self.matching.sweep(self.odds(), self.rng)
        agreeing = np.bincount(self.field, self.m * self.exact) / np.bincount(self.field, self.m)
        return np.append(sum(self.count(self.matching.linked, self.lost())), agreeing)


def _fitted_on(fit: Fit) -> tuple[float, np.ndarray]:
    """The share of all pairs that the fit's sample stood for, and which of the plausible ones were in it."""
    scope, left = fit.scope, fit.pairs.left
    share = fit.patterns.counts[:, 0].sum() / max(scope.pairs.sum(), 1)
    share, table = float(share) if 0 < share < 0.9 else 1.0, scope.table(left)
    return share, left - scope.starts[table] < share * scope.sizes[table]


def _lost_levels(fit: Fit) -> np.ndarray:
    """The matches outside the plausible pairs are taken to be the model's weakest."""
    levels, ratios = fit.model.simulate(SIMULATED, 0)
    weakest = np.argsort(ratios, kind="stable")[: max(round(SIMULATED * (1 - fit.seen_share)), 20)]
    return levels[weakest[:: -(-len(weakest) // LOST_PATTERNS)]]
