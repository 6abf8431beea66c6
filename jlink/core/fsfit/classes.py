"""The textbook model and the log-linear ones, as results."""

from functools import cached_property, partial

import numpy as np
import pandas as pd
from scipy.special import chdtri, expit, ndtri, xlogy

from jlink.core.errors import JlinkError
from jlink.core.fsfit import checks, uncertainty
from jlink.core.fsfit.calibration import Scored
from jlink.core.fsfit.em import EM, Solution, is_ordered
from jlink.core.fsfit.latent import Classes
from jlink.core.fsfit.patterns import Patterns
from jlink.core.fsfit.result import PairModel
from jlink.core.fsfit.source import Source
from jlink.core.work import progress

NO_PAIR = 1e-3  # a level that is expected in fewer pairs of a class has probability 0 there


class LatentModel(PairModel):
    by_likelihood = True

    def __init__(self, source: Source, em: EM, solution: Solution) -> None:
        super().__init__(source)
        self.em, self.classes, self.pins, self.solution = em, em.classes, em.pins, solution
        self.converged, self.log_likelihood = solution.converged, solution.trace[-1]
        self.trace = pd.Series(solution.trace, name="log-likelihood").rename_axis("round")
        self.share, self._pairs = float(solution.point.shares[0]), float(source.patterns.counts.sum())
        others = float(solution.point.shares[1:].sum())
        self.matches, self.even = self.share * self._pairs * source.scale, float(np.log2(others / self.share))
        values = np.minimum(self.classes.m_and_u(solution.point), 1)
        pairs = self._pairs * np.array([[self.share], [others]])
        self.values = np.where((values * np.maximum(pairs, 1) < NO_PAIR) & (self.pins == 0), 0, values)
        terms, count = len(self.classes.terms), self.classes.count
        extras = [f"{count} classes"] * (count > 2) + [f"{terms} interaction{'s' * (terms > 1)}"] * (
            terms > 0
        )
        self.name = f"log-linear model with {' and '.join(extras)}" if extras else "textbook model"

    @classmethod
    def fit(cls, source: Source, classes: Classes, pins: np.ndarray) -> "LatentModel":
        if (lacking := -freedom(classes, pins)) > 0:
            raise JlinkError(
                f"the patterns of {len(source.patterns.fields)} fields cannot determine this model, "
                f"which has {lacking} parameters too many; add fields, pin some of `m` and `u`, or use "
                "fewer `classes` or `interactions`"
            )
        em = EM(classes, pins)
        if source.linkage is None:
            return cls(source, em, em.search(source.seed))
        # Further classes start from the non-matches that agree most.
        matches, others = source.posterior
        likeness = np.minimum(source.patterns.agree.sum(axis=1) // 2, classes.count - 2)
        parts = 0.01 + (likeness == np.arange(classes.count - 1)[::-1, None])
        return cls(source, em, em.from_posterior(np.vstack([matches, others * parts / parts.sum(axis=0)])))

    def with_pins(self, pins: np.ndarray) -> "LatentModel":
        if freedom(self.classes, pins) < 0:
            raise JlinkError("without that pin the patterns cannot determine the model; pin another first")
        em = EM(self.classes, pins)
        return LatentModel(self.source, em, em.run(em.maximise(self._loosened, self.solution.point.effects)))

    @property
    def _loosened(self) -> np.ndarray:
        """The posterior, moved off any boundary, which EM is slow to leave."""
        shares = self.solution.point.shares[:, None]
        return 0.999 * self.solution.posterior + 0.001 * shares

    @cached_property
    def explanation(self) -> checks.Explanation:
        classes, (point, posterior, _, _) = self.classes, self.solution
        scores = partial(classes.scores, point, posterior)
        return checks.Explanation(posterior, classes.log_densities(point), classes.chances(point), scores)

    @cached_property
    def _precision(self) -> tuple[float, np.ndarray, np.ndarray]:
        return uncertainty.precision(self.em, self.solution.point)

    @cached_property
    def sizes(self) -> np.ndarray:
        return self._precision[1]

    @cached_property
    def matches_interval(self) -> tuple[float, float]:  # type: ignore[override]
        low, high = uncertainty.interval(np.array(self.share), np.array(self._precision[0]), self.level)
        return float(low * self._pairs * self.source.scale), float(high * self._pairs * self.source.scale)

    @property
    def interactions(self) -> pd.DataFrame:
        fields, terms = self.source.patterns.fields, self.classes.terms
        names = [
            [self.class_names[t.kind] for t in terms],
            [":".join(fields[f] for f in t.fields) for t in terms],
        ]
        effects, errors = uncertainty.term_effects(self.classes, self.solution.point), self._precision[2]
        reach = ndtri(0.5 + self.level / 2) * errors
        columns = {"log_odds_ratio": effects, "se": errors, "low": effects - reach, "high": effects + reach}
        return pd.DataFrame(columns, pd.MultiIndex.from_arrays(names, names=["among", "term"]))

    def scored(self) -> tuple[Scored, float]:
        pairs = self.solution.posterior * self.source.patterns.counts * self.source.scale
        return Scored(self.pattern_weights, pairs[0], pairs[1:].sum(axis=0)), float(pairs[1:].sum())

    @cached_property
    def candidate_links(self) -> Scored:
        codes, ones = self.source.fit.pairs.levels[self.source.assigned], np.ones(len(self.source.assigned))
        links = Classes(
            Patterns(self.source.patterns.ladders, codes, ones, ones), self.classes.count, self.classes.terms
        )
        weights = checks.weights(links.log_densities(self.solution.point), self.solution.point.shares)
        true = expit((weights - self.even) * np.log(2))
        # A level that one class never shows has a boundless weight, which no normal curve can fit.
        return Scored(weights.clip(self.even - 25, self.even + 60), true, 1 - true)

    def is_profiled(self, parameter: str) -> bool:
        """The u of several classes is no one parameter, and a weighted sample's likelihood is too sharp."""
        return not self.source.patterns.sampled and (parameter == "m" or self.classes.count == 2)

    def _heights(self, place: tuple[int, int], grid: np.ndarray) -> np.ndarray:
        if not self.is_profiled("mu"[place[0]]):
            return super()._heights(place, grid)
        patterns, heights = self.source.patterns, []
        others = patterns.field_of == patterns.field_of[place[1]]
        others[place[1]] = False
        pinned = self.pins[place[0], others]
        if pinned.all():
            raise JlinkError("the pins of this field leave that level no freedom; release one")
        for value in progress(grid, "Profiling"):
            pins = self.pins.copy()
            pins[place] = min(value, 1 - pinned.sum() - 1e-12)
            em = EM(self.classes, pins)
            heights.append(em.run(em.maximise(self._loosened, self.solution.point.effects), 60).trace[-1])
        return np.array(heights)

    def cautions(self) -> list[str]:
        patterns, said = self.source.patterns, []
        counts = patterns.level_totals(patterns.counts)
        one_class = xlogy(counts, counts / (patterns.field_totals(counts) + 1e-300)).sum()
        extra = self.classes.parameters - len(counts) + len(patterns.fields)
        if self.linkage is None and 2 * (self.log_likelihood - one_class) < chdtri(extra, 0.001):
            said.append(
                "One class of pairs explains the counts about as well, so nothing here tells matches from "
                "non-matches. Add fields, or block more tightly."
            )
        elif not is_ordered(self.classes, self.solution.point):
            said.append("The class taken for the matches is not the one that agrees most. Check the pins.")
        elif not self.converged:
            said.append(
                "EM had not settled when it stopped, a sign that the patterns hardly determine the model."
            )
        elif self.matches_interval[1] > 4 * self.matches_interval[0]:
            said.append(
                "The patterns say little about the number of matches. Add fields, or pin an m or a u."
            )
        if self.linkage is not None:
            default, (low, high) = self.source.ranking.expected_matches, self.matches_interval
            if not 0.98 * low <= default <= 1.02 * high:
                said.append(
                    f"The default model, which also weighs rival pairs and rare values, finds {default:,.0f} "
                    "matches. A class of patterns easily takes in relatives or neighbours."
                )
        return said


def freedom(classes: Classes, pins: np.ndarray) -> int:
    """The degrees of freedom that the model leaves in the full table of patterns."""
    cells = np.bincount(classes.patterns.field_of).astype(object).prod()
    return int(cells) - 1 - classes.parameters + int(np.count_nonzero(pins))
