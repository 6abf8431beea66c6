"""The population size from a linkage, with the doubt in its links."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self, cast

import numpy as np
import pandas as pd

from jlink.core.errors import JlinkError
from jlink.core.likelihood.curve import normal_quantile
from jlink.core.linkage import Cutoffs, Linkage
from jlink.core.linkage.posterior import LinkPosterior
from jlink.core.linked.population.histories import counts_at, drawn_counts
from jlink.core.population import loglinear, search
from jlink.core.population.estimators import Estimate
from jlink.core.population.histories import MOST_LISTS, Histories
from jlink.core.population.many_lists import ManyLists
from jlink.core.population.options import Options, refuse
from jlink.core.population.posterior import Posterior, posterior
from jlink.core.population.result import PopulationSize, headcount
from jlink.core.population.two_lists import TwoLists
from jlink.core.work import progress

REFITS = 100  # draws to which a log-linear model is fitted


@dataclass(frozen=True, repr=False, eq=False)
class LinkedLists(PopulationSize):
    """As the linkage stood when this was made; `updated` catches up with its cutoffs and verdicts."""

    linkage: Linkage
    options: Options
    links: LinkPosterior
    drawn: np.ndarray  # (draws, histories) counts
    accepted: np.ndarray  # (histories,) counts at the cutoffs
    level: float
    seed: int

    @classmethod
    def of(cls, linkage: Linkage, options: Options, seed: int) -> Self:
        options.refuse_errors("a linkage")
        refuse("a linkage", method=None if options.method in ("auto", "bayes") else options.method)
        if not 2 <= (tables := len(linkage.inputs.tables)) <= MOST_LISTS:
            raise JlinkError(
                f"a population size needs a linkage of 2 to {MOST_LISTS} lists; this has {tables}"
            )
        drawn = drawn_counts(linkage, linkage.draws(seed=seed))
        result = cls(
            linkage,
            options,
            linkage.link_posterior,
            drawn,
            counts_at(linkage, linkage.cutoffs),
            options.level,
            seed,
        )
        result.answer  # noqa: B018 (bad options fail here, and not when the result is first read)
        return result

    def updated(self) -> Self:
        if self.linkage.link_posterior is not self.links:
            return self.of(self.linkage, replace(self.options, level=self.level), self.seed)
        changed = replace(self, accepted=counts_at(self.linkage, self.linkage.cutoffs))
        vars(changed).update(central=self.central, _solved=self._solved)  # no cutoff affects them
        return changed

    def at_level(self, level: float) -> Self:
        return replace(self, level=level)

    def _taken_as_true(self, counts: np.ndarray) -> PopulationSize:
        return self.options.estimate(Histories(tuple(self.linkage.inputs.labels), counts)).at_level(
            self.level
        )

    @cached_property
    def naive(self) -> PopulationSize:
        """The answer that takes the accepted links as true."""
        return self._taken_as_true(self.accepted)

    @cached_property
    def central(self) -> PopulationSize:
        """The answer if the average draw were known to be true."""
        return self._taken_as_true(np.rint(self.drawn.mean(axis=0)))

    @cached_property
    def posterior(self) -> Posterior:
        if not isinstance(self.central, TwoLists):
            raise JlinkError("only two lists give a posterior; see `central` for the log-linear models")
        _, first, second, both = self.drawn.T
        return posterior(first + both, second + both, both, self.central.prior)

    @property
    def answer(self) -> Estimate:
        return self._solved[0]

    @property
    def linkage_share(self) -> float:
        """The share of the variance (of log N) that comes from doubt about the links."""
        return self._solved[1]

    @cached_property
    def _solved(self) -> tuple[Estimate, float]:
        answer, between, within = (
            self._widened(self.central) if isinstance(self.central, ManyLists) else self._averaged()
        )
        return answer, float(between / (between + within)) if between > 1e-18 else 0.0

    def _averaged(self) -> tuple[Estimate, float, float]:
        """The posterior of N averaged over the draws, and the variances between and within them."""
        belief, (_, first, second, both) = self.posterior, self.drawn.T
        low, high = belief.interval(self.level)
        may_be_none = (both == 0).mean() > (1 - self.level) / 2  # only the prior would close the interval
        answer = Estimate(belief.quantile(0.5), low, np.inf if may_be_none else high, belief.sd)
        product = (first + both + 1) * (second + both + 1)
        return answer, np.log(product / (both + 1)).var(), np.mean(first * second / product / (both + 2))

    def _widened(self, central: ManyLists) -> tuple[Estimate, float, float]:
        """The interval for the average draw, with the spread of the draws' estimates added in squares."""
        estimate, low, high, se = central.answer
        usable = [fit for fit in central.fits if fit.exists]
        if estimate == np.inf or not usable:
            return central.answer, 0.0, 1.0
        model = usable[search.weights(usable).argmax()].model
        draws = progress(self.drawn[:: max(len(self.drawn) // REFITS, 1)], "Fitting draws")
        logs = np.log(
            [loglinear.Fit(replace(central.histories, counts=row), model).estimate for row in draws]
        )
        bounded = np.isfinite(logs)
        spread = float(logs[bounded].std()) if bounded.any() else 0.0
        reach = np.hypot(np.log([estimate / low, high / estimate]), normal_quantile(self.level) * spread)
        low = max(estimate * np.exp(-reach[0]), self.drawn.sum(axis=1).min())
        high = np.inf if 1 - bounded.mean() > (1 - self.level) / 2 else estimate * np.exp(reach[1])
        return Estimate(estimate, low, high, np.hypot(se, estimate * spread)), spread**2, (se / estimate) ** 2

    @property
    def seen(self) -> float:
        return min(self.central.seen, self.estimate)

    @property
    def cells(self) -> pd.DataFrame:
        """The counts of the average draw."""
        cells = cast(TwoLists | ManyLists, self.central).cells
        if isinstance(self.central, TwoLists):
            cells.iloc[1, 1] = self.unseen
        return cells

    def table(self) -> pd.DataFrame:
        rows = {"corrected": (*self.answer, self.seen), "naive": (*self.naive.answer, self.naive.seen)}
        table = pd.DataFrame.from_dict(rows, "index", float, [*Estimate._fields, "seen"])
        return table.rename_axis("method").assign(linkage_share=[self.linkage_share, 0])

    def by_cutoff(self, cutoffs: np.ndarray | None = None) -> pd.DataFrame:
        """The naive answer at each upper cutoff, on the linkage's present scale."""
        scale = self.linkage.cutoffs.scale
        places = np.atleast_1d(self._cutoffs() if cutoffs is None else cutoffs).tolist()
        counts = [counts_at(self.linkage, Cutoffs(at, at, scale)) for at in progress(places, "Cutoffs")]
        answers = [self._taken_as_true(row).answer for row in progress(counts, "Cutoffs")]
        return pd.DataFrame(answers, pd.Index(places, name="cutoff"), dtype=float)

    def _cutoffs(self) -> np.ndarray:
        count, now = 25 if isinstance(self.central, TwoLists) else 9, self.linkage.cutoffs
        if now.scale == "probability":
            return np.linspace(0.02, 0.98, count)
        chance = self.linkage.link_posterior.probability
        scores = np.append(self.linkage.ranking().scores[(chance > 0.05) & (chance < 0.995)], now.upper)
        scores = scores[np.isfinite(scores)]
        low, high = np.quantile(scores, [0.01, 0.99]) if len(scores) else (0, 0)
        return np.linspace(low - 1, high + 1, count)

    @property
    def basis(self) -> str:
        return "Allowing for false and missed links"

    @property
    def reading(self) -> str:
        naive = self.naive.estimate
        given = "no estimate" if naive == np.inf else headcount(naive)
        return f"{super().reading.removesuffix('.')}; taking the links as true would give {given}."

    @property
    def notes(self) -> list[str]:
        share = (
            f"Doubt about the links makes up {self.linkage_share:.0%} of the variance. The corrected answer "
            "does not depend on the cutoffs, but reviewing doubtful pairs narrows it."
        )
        central = self.central.notes[:1] if isinstance(self.central, TwoLists) else self.central.notes
        return [share, *central, *self.linkage.cautions]
