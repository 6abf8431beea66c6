"""Maximum likelihood for latent classes, by EM with extrapolation that never lowers the likelihood."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import log_softmax

from jlink.core.fsfit.latent import TINY, Classes, Point, softmax
from jlink.core.stats.newton import maximise

FLOOR = 1e-9  # pairs added to every count, which keeps logarithms finite
ROUNDS = 400
STARTS = (0.01, 0.1, 0.5, 0.0005)  # shares of matches


class Solution(NamedTuple):
    point: Point
    posterior: np.ndarray  # (classes, patterns)
    trace: list[float]  # log-likelihoods
    converged: bool


@dataclass(frozen=True, eq=False)
class EM:
    classes: Classes
    pins: np.ndarray  # (2, levels) for m and u; 0 where free
    share: float | None = None  # of matches, if that is pinned
    prior: float = FLOOR  # pairs added to each level in each class

    def search(self, seed: int) -> Solution:
        """The best of several starts, among those that end with the most agreeable class as the matches."""
        patterns, count, rng = self.classes.patterns, self.classes.count, np.random.default_rng(seed)
        overall = np.maximum(patterns.level_totals(patterns.counts), FLOOR)
        overall /= patterns.field_totals(overall)
        agreeable = np.where(patterns.is_agreement, 9.0, 1.0)
        solutions = []
        for share in STARTS * (count - 1):
            tables = np.array([agreeable, *(overall * agreeable ** rng.random() for _ in range(count - 2))])
            tables[1:] *= rng.lognormal(size=tables[1:].shape)
            tables = np.log([row / patterns.field_totals(row) for row in [*tables, overall]])
            logs = patterns.shows @ tables.T + np.log([*[share] * (count - 1), 1 - share])
            solutions.append(self.from_posterior(softmax(logs).T, rounds=15))
        best = max(solutions, key=lambda found: (is_ordered(self.classes, found.point), found.trace[-1]))
        rest = self.run(best.point)
        return rest._replace(trace=best.trace[:-1] + rest.trace)

    def from_posterior(self, posterior: np.ndarray, rounds: int = ROUNDS) -> Solution:
        return self.run(self.maximise(posterior, np.zeros(self.classes.used.shape)), rounds)

    def run(self, point: Point, rounds: int = ROUNDS) -> Solution:
        """Each round takes two steps, leaps along them (SQUAREM), and keeps the leap only if it gains."""
        classes, reach = self.classes, 4.0
        posterior, height = self._expect(point)
        trace, enough = [height], (1e-2 if classes.patterns.sampled else 1e-7) + 1e-14 * abs(height)
        for _ in range(rounds):
            first = self.maximise(posterior, point.effects)
            second = self.maximise(classes.expect(first)[0], first.effects)
            leap, length = self._leap(point, first, second, reach)
            leap = self.maximise(classes.expect(leap)[0], leap.effects)
            point, (posterior, height) = second, self._expect(second)
            if (landed := self._expect(leap))[1] > height:
                point, (posterior, height), reach = leap, landed, max(reach, 4 * length)
            else:
                reach = max(length / 4, 2)
            trace.append(height)
            if len(trace) > 3 and trace[-1] - trace[-3] < enough:
                return Solution(point, posterior, trace, True)
        return Solution(point, posterior, trace, False)

    def _expect(self, point: Point) -> tuple[np.ndarray, float]:
        posterior, height = self.classes.expect(point)
        if self.prior > FLOOR:
            tables = point.shares, point.levels
            height += self.prior * sum(np.log(table + TINY).sum() for table in tables)
            height += 2 * self.prior * np.log(self.classes.joint(point.effects) + TINY).mean(axis=1).sum()
        return posterior, height

    def _leap(self, start: Point, first: Point, second: Point, reach: float) -> tuple[Point, float]:
        zero, one, two = map(self.classes.vector, (start, first, second))
        step, bend = one - zero, two - 2 * one + zero
        # Parameters on their way to a boundary move fast on the log scale, and must not set the length.
        matter = np.concatenate([np.ones(len(start.shares)), start.levels.ravel()])
        matter = np.append(matter, 0.05 * np.exp(-np.abs(start.effects.ravel()) / 3))
        length = float(np.clip(np.sqrt(matter @ step**2 / (matter @ bend**2 + 1e-30)), 1, reach))
        beyond = zero + 2 * length * step + length**2 * bend - two
        return self.classes.point(two + np.clip(beyond, -1.5, 1.5)), length

    def maximise(self, posterior: np.ndarray, effects: np.ndarray) -> Point:
        """The M step. The present `effects` fill in missing values of the tied fields."""
        classes, patterns = self.classes, self.classes.patterns
        pairs, effects = posterior * patterns.counts, effects.copy()
        shares = pairs.sum(axis=1) + self.prior
        if self.share is not None:
            shares = np.append(self.share, (1 - self.share) * shares[1:] / shares[1:].sum())
        levels = np.array([patterns.level_totals(row) for row in pairs]) + self.prior
        levels /= levels @ classes.together
        for kind, joint in enumerate(classes.joint(effects) if classes.tied else ()):
            states = np.bincount(classes.state, pairs[kind])
            cells = joint * (classes.allowed_by @ (states / (classes.allows @ joint + TINY)))
            cells += 2 * max(self.prior, 1e-7) / len(cells)
            used = classes.used[kind]
            effects[kind, used] = _log_linear(classes.features[:, used], cells, effects[kind, used])
        point = Point(shares / shares.sum(), levels, effects)
        return self._pinned(point) if self.pins.any() else point

    def _pinned(self, point: Point) -> Point:
        """Changing one field's margin leaves the others' distribution given it, which is still the best."""
        classes, patterns = self.classes, self.classes.patterns
        pins = self.pins[np.minimum(np.arange(classes.count), 1)]
        free = (classes.margins(point) + TINY) * (pins == 0)
        for row, pinned in zip(free, pins, strict=True):
            row *= (1 - patterns.field_totals(pinned)) / patterns.field_totals(row)
        wanted, effects = free + pins, point.effects.copy()
        ties = sorted(set(zip(*np.nonzero(pins * classes.is_tied), strict=True)))
        for kind, level in ties * (30 if len(ties) > 1 else 1):
            own, place = patterns.field_of == patterns.field_of[level], classes.tie[level]
            now = np.bincount(classes.features[:, place] > 0, classes.joint(effects)[kind]) + TINY
            then = np.bincount(patterns.is_agreement[own], wanted[kind, own])
            effects[kind, place] += np.diff(np.log(then) - np.log(now))[0]
        return Point(point.shares, wanted / (wanted @ classes.together), effects)


def is_ordered(classes: Classes, point: Point) -> bool:
    return bool((classes.margins(point) @ classes.patterns.is_agreement).argmax() == 0)


def _log_linear(features: np.ndarray, cells: np.ndarray, effects: np.ndarray) -> np.ndarray:
    """The effects that fit a table of counts best."""
    total = cells.sum()

    def derivatives(logs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        joint = softmax(logs)
        centred = features - joint @ features
        information = (centred.T * joint) @ centred
        return information + np.diag(1e-10 * information.diagonal() + 1e-25), cells / total @ centred

    def loglike(logs: np.ndarray) -> float:
        return cells / total @ log_softmax(logs)

    return maximise(features.dot, loglike, derivatives, effects, least_gain=1e-8 / total + 1e-20, longest=4)[
        0
    ]
