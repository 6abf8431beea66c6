"""The population size from three lists or more, or from two with covariates."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import chdtrc

from jlink.core.errors import JlinkError
from jlink.core.likelihood.curve import drop_for
from jlink.core.population import search
from jlink.core.population.estimators import Estimate
from jlink.core.population.histories import Histories
from jlink.core.population.loglinear import fixes_intercept
from jlink.core.population.models import BASES, MIXTURES, Model, parse_model
from jlink.core.population.profile import ModelFit
from jlink.core.population.result import PopulationSize
from jlink.core.population.sensitivity import sensitivity_table
from jlink.core.population.two_lists import TwoLists
from jlink.core.work import progress


@dataclass(frozen=True, repr=False)
class ManyLists(PopulationSize):
    """A population size from models of the capture histories.

    histories: the counts, with any covariates.
    model: one model; or None, for the answer across all the candidates.
    level: of the interval.
    """

    histories: Histories
    model: Model | None = None
    level: float = 0.95

    def __post_init__(self) -> None:
        for name, size in zip(self.histories.lists, self.histories.sizes, strict=True):
            if not size:
                raise JlinkError(f"nobody is on list {name!r}; leave it out with lists=")
        if (
            self.model
            and self.model.base not in MIXTURES
            and not fixes_intercept(self.model.design(self.histories)[0][1:])
        ):
            raise JlinkError(
                f"{self.model.name(self.histories.lists)} has too many terms for the unseen count "
                "to be estimated; drop an interaction, or use Mt"
            )

    def at_level(self, level: float) -> Self:
        changed = replace(self, level=level)
        vars(changed)["fits"] = self.fits  # the search does not depend on the level
        return changed

    def with_model(self, model: str = "Mt", interactions: Iterable[Any] = ()) -> "ManyLists":
        """The answer from one model, named as in `table()`."""
        return replace(self, model=parse_model(model, interactions, self.histories.lists))

    def with_lists(self, lists: Sequence[Any], dependence: float = 1) -> "ManyLists | TwoLists":
        """The default answer from some of the lists, of which "A+B" merges two.

        `dependence` is the odds ratio between the lists, if two are left.
        """
        histories = self.histories.with_lists(lists)
        if len(histories.lists) == 2 and (histories.covariates is None or dependence != 1):
            return TwoLists.of(histories, dependence=dependence, level=self.level)
        if dependence != 1:
            raise JlinkError("dependence is between two lists; choose two, or merge the others into them")
        return ManyLists(histories, level=self.level)

    def sensitivity(self) -> pd.DataFrame:
        """The answer without each list, and with each two merged. Sound models give much the same."""
        return sensitivity_table(self, self.histories, self.with_lists)

    @cached_property
    def fits(self) -> list[ModelFit]:
        """The models that the answer rests on."""
        with search.one_thread():
            return (
                [search.fit_one(self.histories, self.model)] if self.model else search.search(self.histories)
            )

    @cached_property
    def answer(self) -> Estimate:
        if self.model:
            return self._own(self.fits[0])
        with search.one_thread():
            return search.across_models(self.fits, self.level)

    def _own(self, fit: ModelFit) -> Estimate:
        with search.one_thread():
            low, high = (fit.limit(drop_for(self.level), upper) for upper in (False, True))
        return Estimate(fit.estimate, low, high, fit.se)

    @property
    def seen(self) -> float:
        return self.histories.seen

    @property
    def cells(self) -> pd.DataFrame:
        return self.histories.table()

    def table(self, best: int = 8) -> pd.DataFrame:
        """The `best` models by weight, then the classical ones, each with its own profile interval."""
        weights = search.weights(self.fits)
        order = np.argsort(-weights, kind="stable")
        classical = [] if self.model or self.histories.covariates else [Model(base) for base in BASES[:4]]
        shown = [
            (self.fits[at], weights[at])
            for rank, at in enumerate(order)
            if rank < best or self.fits[at].model in classical
        ]
        others = [model for model in classical if all(fit.model != model for fit, _ in shown)]
        shown += [(search.fit_one(self.histories, model), 0.0) for model in others]
        rows = {
            fit.model.name(self.histories.lists): self._own(fit)._asdict()
            | {"deviance": fit.deviance, "df": fit.df, "aic": fit.aic, "bic": fit.bic, "weight": weight}
            for fit, weight in progress(shown, "Profiles")
        }
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis("model")

    def curve(self, at: ArrayLike | None = None) -> pd.DataFrame:
        """The relative profile likelihood by size; across models, the highest after each one's handicap."""
        low, high = self.interval
        if at is None:
            unseen = np.array([low, min(high, 20 * low)]) - self.seen + 1
            margin = (unseen[1] / unseen[0]) ** 0.15
            at = self.seen - 1 + np.geomspace(max(unseen[0] / margin, 1), unseen[1] * margin, 71)
        sizes = np.atleast_1d(np.asarray(at, dtype=float))
        with search.one_thread():
            return pd.DataFrame({"relative": np.exp(self._heights(sizes))}, pd.Index(sizes, name="N"))

    def _heights(self, sizes: np.ndarray) -> np.ndarray:
        heights = np.full(len(sizes), -np.inf)
        handicaps = search.handicaps(self.fits)
        for position in progress(
            np.argsort(handicaps)[: (handicaps < drop_for(self.level)).sum()], "Profiles"
        ):
            fit, handicap = self.fits[position], handicaps[position]
            top = fit.profile(fit.peak)
            outward = np.argsort(np.abs(sizes - min(fit.peak, sizes.max())))
            for side in (sizes[outward] < fit.peak, sizes[outward] >= fit.peak):
                most = -handicap  # a profile only falls from its peak, so most sizes need no refit
                for index in outward[side & (sizes[outward] >= self.seen)]:
                    if heights[index] < most:
                        most = fit.profile(sizes[index]) - top - handicap
                        heights[index] = max(heights[index], most)
        return heights

    @property
    def basis(self) -> str:
        lists = self.histories.lists
        models = (
            f"across {len(self.fits):,} models"
            if self.fits[1:]
            else f"under {self.fits[0].model.name(lists)}"
        )
        if covariates := self.histories.covariates:
            models += f" with {', '.join(covariates.names)}"
        return f"From {self.seen:,} seen on {len(lists)} lists ({', '.join(lists)}), {models}"

    @property
    def notes(self) -> list[str]:
        notes = []
        best = min(self.fits, key=lambda fit: fit.aic)
        if self.model:
            notes.append(
                "This interval takes the model as right; the default allows for the choice of model."
            )
            if self.model.base in ("Mh", "Mth"):
                notes.append(
                    "Chao's models estimate a lower bound when people differ in how often they are listed."
                )
            if not best.exists:
                notes.append(
                    "Empty cells leave this model without a proper estimate; only its interval is of use."
                )
        elif self.interval[1] == np.inf and self.fits[0].exists:
            notes.append(
                "A model that fits these sparse counts sets no upper limit; see each model's interval."
            )
        if not self.histories.covariates and best.df > 0 and (p := chdtrc(best.df, best.deviance)) < 0.01:
            subject = "The model" if self.model else "Even the best model"
            notes.append(f"{subject} fits badly: deviance {best.deviance:,.1f} on {best.df} df, p = {p:.1g}.")
        if len(self.histories.lists) == 2:
            notes.append("This assumes that the lists are independent among people with the same covariates.")
        elif not self.model:
            notes.append(
                "No data can check how all the lists interact. See Sensitivity, or .sensitivity(), for how the answer "
                "moves when a list is left out or two are merged."
            )
        return notes
