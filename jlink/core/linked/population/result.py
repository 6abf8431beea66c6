"""The population size from a linkage, with the doubt in its links."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from jlink.core.errors import JlinkError
from jlink.core.linkage import Cutoffs, Linkage
from jlink.core.linkage.posterior import LinkPosterior
from jlink.core.linked.population.histories import LinkedHistories
from jlink.core.population import ManyLists, Options, PopulationSize, TwoLists, search
from jlink.core.population.estimators import Estimate
from jlink.core.population.histories import Histories, Regrouping
from jlink.core.population.loglinear import LogLinearFit
from jlink.core.population.posterior import SizePosterior, posterior
from jlink.core.population.result import headcount
from jlink.core.population.sensitivity import sensitivity_table, under_dependence
from jlink.core.work import progress


def widened(central: Estimate, seen: np.ndarray, unseen: np.ndarray, level: float) -> tuple[Estimate, float]:
    """The answer for the average draw, given each draw's counts; and the variance of their log sizes.

    On the log scale, the distance to each limit and to that quantile of the draws are added in squares.
    """
    estimate, low, high, se = central
    logs, tail = np.log(np.clip(seen + unseen, 1, 1e300)), (1 - level) / 2
    if estimate == np.inf or not (bounded := np.isfinite(unseen)).any():
        return central, 0.0
    least, middle, most = np.quantile(logs[bounded], [tail, 0.5, 1 - tail])
    reach = np.hypot(np.log([estimate / low, high / estimate]), [middle - least, most - middle])
    estimate, variance = estimate * np.exp(middle - logs[bounded].mean()), float(logs[bounded].var())
    low = min(max(estimate * np.exp(-reach[0]), seen.min()), estimate)
    high = np.inf if 1 - bounded.mean() > tail else estimate * np.exp(reach[1])
    return Estimate(estimate, low, high, np.hypot(se, estimate * variance**0.5)), variance


@dataclass(frozen=True, repr=False, eq=False)
class LinkedLists(PopulationSize):
    """A population size from a linkage as it stood; `updated` catches up with its cutoffs and verdicts."""

    histories: LinkedHistories
    chosen: Regrouping  # the lists in use, from the linkage's tables
    options: Options
    seed: int
    links: LinkPosterior
    stratum: int
    drawn: np.ndarray  # (draws, histories) counts, with every table as a list
    accepted: np.ndarray  # (histories,) the same at the cutoffs

    @property
    def linkage(self) -> Linkage:
        return self.histories.linkage

    @property
    def level(self) -> float:  # type: ignore[override]
        return self.options.level

    def updated(self) -> Self:
        """After the linkage's later cutoffs and verdicts."""
        accepted, links = self.histories.at(self.linkage.cutoffs)[self.stratum], self.linkage.link_posterior
        if links is self.links:
            return self.accepting(accepted)
        drawn = self.histories.drawn(links.draws(seed=self.seed), self.seed)[:, self.stratum]
        return replace(self, links=links, drawn=drawn, accepted=accepted)

    def accepting(self, accepted: np.ndarray) -> Self:
        changed = replace(self, accepted=accepted)
        kept = ("central", "unseen_by_draw", "_solved")  # no cutoff affects them
        vars(changed).update({name: vars(self)[name] for name in kept if name in vars(self)})
        return changed

    def at_level(self, level: float) -> Self:
        return replace(self, options=replace(self.options, level=level))

    def with_model(self, model: str | None = "Mt", interactions: Iterable[Any] = ()) -> Self:
        """The answer from one model, named as in `models()`; or with None, across them all."""
        return replace(
            self, options=replace(self.options, model=model, interactions=list(interactions) or None)
        )

    def with_lists(self, lists: Sequence[Any], dependence: float = 1) -> Self:
        """The default answer from some of the lists, of which "A+B" merges two.

        `dependence` is the odds ratio between the lists, if two are left.
        """
        change = Regrouping.of(self.chosen.lists, lists)
        prior = self.options.prior if len(change.lists) == 2 else None
        options = Options(prior=prior, level=self.level, dependence=None if dependence == 1 else dependence)
        return replace(
            self, chosen=change._replace(history=change.history[self.chosen.history]), options=options
        )

    def models(self) -> pd.DataFrame:
        """The best and the classical models of the average draw. Their intervals leave out the doubt in the links."""
        return self.central.table()

    def sensitivity(self) -> pd.DataFrame:
        """The answer without each list, and with each two merged."""
        return sensitivity_table(self, self.average, self.with_lists)

    def _as_histories(self, counts: np.ndarray) -> Histories:
        return Histories(self.chosen.lists, self.chosen.counts(counts))

    def _taken_as_true(self, counts: np.ndarray) -> TwoLists | ManyLists:
        return self.options.estimate(self._as_histories(counts))

    @property
    def average(self) -> Histories:
        """The counts of the average draw."""
        return self._as_histories(np.rint(self.drawn.mean(axis=0)))

    @cached_property
    def naive(self) -> TwoLists | ManyLists:
        """The answer that takes the accepted links as true."""
        return self._taken_as_true(self.accepted)

    @cached_property
    def central(self) -> TwoLists | ManyLists:
        """The answer if the average draw were known to be true."""
        return self.options.estimate(self.average)

    @cached_property
    def posterior(self) -> SizePosterior:
        """Of N, if the two lists are independent."""
        if not isinstance(self.central, TwoLists):
            raise JlinkError("only two lists give a posterior; see `models()` for more lists")
        _, first, second, both = self.chosen.counts(self.drawn).T
        return posterior(first + both, second + both, both, self.central.prior)

    @property
    def seen_by_draw(self) -> np.ndarray:
        return self.chosen.counts(self.drawn).sum(axis=1)

    @cached_property
    def unseen_by_draw(self) -> np.ndarray:
        """By Chapman's estimator or, with more lists, by the best of the log-linear models that have an estimate."""
        drawn, central = self.chosen.counts(self.drawn), self.central
        if isinstance(central, TwoLists):
            return central.dependence * drawn[:, 1] * drawn[:, 2] / (drawn[:, 3] + 1)
        usable = [fit for fit in central.fits if fit.exists]
        usable = [fit for fit in usable if isinstance(fit, LogLinearFit)] or usable
        if not usable:
            return np.full(len(drawn), np.inf)
        model = usable[search.weights(usable).argmax()].model
        with search.one_thread():
            fits = (
                search.fit_one(Histories(self.chosen.lists, row), model)
                for row in progress(drawn, "Fitting draws")
            )
            return np.array([fit.estimate - fit.histories.seen for fit in fits])

    @property
    def answer(self) -> Estimate:
        return self._solved[0]

    @property
    def linkage_share(self) -> float:
        """The share of the variance (of log N) that comes from doubt about the links."""
        return self._solved[1]

    @cached_property
    def _solved(self) -> tuple[Estimate, float]:
        if isinstance(central := self.central, ManyLists):
            answer, between = widened(central.answer, self.seen_by_draw, self.unseen_by_draw, self.level)
            within = (central.answer.se / central.estimate) ** 2 if between else 1
        else:
            answer, between, within = self._averaged(central)
        return answer, float(between / (between + within)) if between > 1e-18 else 0.0

    def _averaged(self, central: TwoLists) -> tuple[Estimate, float, float]:
        """The posterior of N averaged over the draws, and the variances between and within them."""
        belief, (_, first, second, both) = self.posterior, self.chosen.counts(self.drawn).T
        low, high = belief.interval(self.level)
        may_be_none = (both == 0).mean() > (1 - self.level) / 2  # only the prior would close the interval
        answer = Estimate(belief.quantile(0.5), low, np.inf if may_be_none else high, belief.sd)
        if central.dependence != 1:
            sure = under_dependence(
                replace(central, dependence=1).by("bayes"), central.seen, central.dependence, self.level
            )
            answer = widened(sure, self.seen_by_draw, self.unseen_by_draw, self.level)[0]
        product = (first + both + 1) * (second + both + 1)
        return answer, np.log(product / (both + 1)).var(), np.mean(first * second / product / (both + 2))

    @property
    def seen(self) -> float:
        return min(self.central.seen, self.estimate)

    @property
    def cells(self) -> pd.DataFrame:
        """The counts of the average draw."""
        cells = self.central.cells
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
        counts = [
            self.histories.at(Cutoffs(at, at, scale))[self.stratum] for at in progress(places, "Cutoffs")
        ]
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
    def hidden_note(self) -> str:
        return (
            f"The interval allows for up to about {np.quantile(self.links.hidden_matches, 0.975):,.0f} matches that "
            "errors in several fields may hide. Records that are wrong in nearly every field leave no trace in the "
            "data; if there are more of those, the population is smaller."
        )

    @property
    def notes(self) -> list[str]:
        share = (
            f"Doubt about the links makes up {self.linkage_share:.0%} of the variance. The corrected answer "
            "does not depend on the cutoffs, but reviewing doubtful pairs narrows it."
        )
        central = self.central.notes[:1] if isinstance(self.central, TwoLists) else self.central.notes
        return [share, self.hidden_note, *central, *self.linkage.cautions]
