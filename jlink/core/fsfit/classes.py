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
from jlink.core.wording import counted
from jlink.core.work import progress

NO_PAIR = 1e-3  # a level that is expected in fewer pairs of a class has probability 0 there
FEW_CELLS = 100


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
        extras = [f"{count} classes"] * (count > 2) + [counted(terms, "interaction")] * (terms > 0)
        self.name = f"log-linear model with {' and '.join(extras)}" if extras else "textbook model"

    @classmethod
    def fit(cls, source: Source, classes: Classes, pins: np.ndarray) -> "LatentModel":
        if (lacking := undetermined(classes, pins)) > 0:
            raise JlinkError(
                "the patterns of so few fields cannot determine this model, "
                f"which has {counted(lacking, 'parameter')} too many; "
                "add fields, pin some of `m` and `u`, or use fewer `classes` or `interactions`"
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
        if undetermined(self.classes, pins) > 0:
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
    def _precision(self) -> uncertainty.Precision:
        return uncertainty.precision(self.em, self.solution.point)

    @cached_property
    def sizes(self) -> np.ndarray:
        return self._precision.sizes[1:].reshape(2, -1)

    @cached_property
    def matches_interval(self) -> tuple[float, float]:  # type: ignore[override]
        low, high = uncertainty.interval(np.array(self.share), self._precision.sizes[0], self.level)
        return float(low * self._pairs * self.source.scale), float(high * self._pairs * self.source.scale)

    @property
    def interactions(self) -> pd.DataFrame:
        fields, terms = self.source.patterns.fields, self.classes.terms
        names = [
            [self.class_names[t.kind] for t in terms],
            [":".join(fields[f] for f in t.fields) for t in terms],
        ]
        effects, errors = uncertainty.term_effects(self.classes, self.solution.point), self._precision.errors
        reach = ndtri(0.5 + self.level / 2) * errors
        columns = {"log_odds_ratio": effects, "se": errors, "low": effects - reach, "high": effects + reach}
        return pd.DataFrame(columns, pd.MultiIndex.from_arrays(names, names=["among", "term"]))

    @cached_property
    def scored(self) -> tuple[Scored, float]:
        pairs = self.solution.posterior * self.source.patterns.counts * self.source.scale
        return Scored(self.pattern_weights, pairs[0], pairs[1:].sum(axis=0)), float(pairs[1:].sum())

    @cached_property
    def candidate_links(self) -> Scored:
        codes, ones = self.source.fit.pairs.levels[self.source.assigned], np.ones(len(self.source.assigned))
        links = Classes(
            Patterns(self.source.patterns.comparisons, codes, ones, ones),
            self.classes.count,
            self.classes.terms,
        )
        weights = checks.weights(links.log_densities(self.solution.point), self.solution.point.shares)
        true = expit((weights - self.even) * np.log(2))
        # A level that one class never shows has a boundless weight, which no normal curve can fit.
        return Scored(weights.clip(self.even - 25, self.even + 60), true, 1 - true)

    def is_profiled(self, parameter: str) -> bool:
        """The u of several classes is their mixture's, and no one parameter."""
        return parameter != "u" or self.classes.count == 2

    def _heights(self, place: tuple[int, int], grid: np.ndarray) -> np.ndarray:
        if not self.is_profiled("mu"[place[0]]):
            return super()._heights(place, grid)
        field_of = self.source.patterns.field_of
        pinned = self.pins[place[0], field_of == field_of[place[1]]]
        if (pinned == 0).sum() < 2:
            raise JlinkError("the pins of this field leave that level no freedom; release one")
        pins = np.repeat(self.pins[None], len(grid), axis=0)
        pins[:, *place] = np.minimum(grid, 1 - pinned.sum() - 1e-12)
        sharpness = self._precision.sharpness[1:].reshape(2, -1)[place]
        return sharpness * self._tops([EM(self.classes, one) for one in pins])

    def _matches_profile(self) -> tuple[np.ndarray, np.ndarray]:
        grid = self._grid(self.share, self._precision.sizes[0])
        heights = self._tops([EM(self.classes, self.pins, share) for share in grid])
        return grid * self._pairs * self.source.scale, self._precision.sharpness[0] * heights

    def _tops(self, fits: list[EM]) -> np.ndarray:
        starts = ((em, em.maximise(self._loosened, self.solution.point.effects)) for em in fits)
        return np.array(
            [em.run(start, 60).trace[-1] for em, start in progress(starts, "Profiling", len(fits))]
        )

    def figures(self) -> dict[str, object]:
        parameters, (low, high) = self.classes.parameters - np.count_nonzero(self.pins), self.matches_interval
        figures = super().figures() | {"low": low, "high": high, "parameters": parameters}
        if not self.source.patterns.sampled:  # a weighted sample's likelihood compares nothing
            bic = parameters * np.log(self._pairs) - 2 * self.log_likelihood
            figures |= {"log_likelihood": self.log_likelihood, "bic": bic}
        return figures

    def limits(self) -> list[str]:
        said = []
        if freedom(self.classes, self.pins) == 0:
            said.append(
                "With as many parameters as patterns, the model fits any counts: the checks prove nothing."
            )
        if self.linkage is None and self.share > 0.5:
            said.append(
                "Most pairs are taken for matches; check that a higher number means closer agreement."
            )
        return said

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
                    f"The default model, which also weighs competing pairs and rare values, finds {default:,.0f} "
                    "matches. A class of patterns easily takes in relatives or neighbours."
                )
        return said


def freedom(classes: Classes, pins: np.ndarray) -> int:
    """The degrees of freedom that the model leaves in the full table of patterns."""
    cells = np.bincount(classes.patterns.field_of).astype(object).prod()
    return int(cells) - 1 - classes.parameters + int(np.count_nonzero(pins))


def undetermined(classes: Classes, pins: np.ndarray) -> int:
    """The parameters that no counts could settle. Three classes of four binary fields have one, though they
    leave a degree of freedom; so where every pattern is listed, the rank of the scores decides."""
    spare = freedom(classes, pins)
    if classes.possible is not None or not 0 <= spare < FEW_CELLS:
        return max(-spare, 0)
    size = classes.count * (1 + len(classes.patterns.field_of)) + classes.used.size
    point = classes.point(np.random.default_rng(0).normal(size=size))
    rank = np.linalg.matrix_rank(classes.scores(point, classes.expect(point)[0], slice(None)), rtol=1e-11)
    return max(classes.parameters - int(np.count_nonzero(pins) + rank), 0)
