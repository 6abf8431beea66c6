"""The population size from a linkage, by strata."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, cast

import numpy as np

from jlink.core.errors import JlinkError
from jlink.core.linkage import Linkage
from jlink.core.linked.population.histories import LinkedHistories
from jlink.core.linked.population.result import LinkedLists, widened
from jlink.core.population import Options, PopulationSize, Stratified
from jlink.core.population.entry import each_stratum
from jlink.core.population.estimators import Estimate
from jlink.core.population.histories import MOST_LISTS, Regrouping
from jlink.core.population.options import refuse
from jlink.core.population.reading import as_names
from jlink.core.population.result import headcount


def linked_population_size(
    linkage: Linkage, options: Options, seed: int, lists: Any = None, by: Any = None
) -> "LinkedLists | LinkedStrata":
    options.refuse_errors("a linkage")
    refuse("a linkage", method=None if options.method in ("auto", "bayes") else options.method)
    names = tuple(linkage.inputs.labels)
    if not 2 <= len(names) <= MOST_LISTS:
        raise JlinkError(
            f"a population size needs a linkage of 2 to {MOST_LISTS} lists; this has {len(names)}"
        )
    chosen = Regrouping.of(names, names if lists is None else lists)
    return _by_strata(LinkedHistories.of(linkage, as_names(by)), chosen, options, seed)


def _by_strata(
    histories: LinkedHistories, chosen: Regrouping, options: Options, seed: int
) -> "LinkedLists | LinkedStrata":
    linkage = histories.linkage
    drawn, accepted = histories.drawn(linkage.draws(seed=seed), seed), histories.at(linkage.cutoffs)
    make = partial(LinkedLists, histories, chosen, options, seed, linkage.link_posterior)
    makers: dict[str, Callable[[], PopulationSize]] = {
        label: partial(make, at, drawn[:, at], accepted[at]) for at, label in enumerate(histories.labels)
    }
    strata = each_stratum(makers)
    return cast(LinkedLists, strata[""]) if histories.stratum is None else LinkedStrata(strata, options.level)


@dataclass(frozen=True, repr=False)
class LinkedStrata(Stratified):
    """The sum of the `strata` of a linkage, each a `LinkedLists`, with an interval at `level`."""

    @property
    def _each(self) -> list[LinkedLists]:
        return cast(list[LinkedLists], list(self.strata.values()))

    @property
    def linkage(self) -> Linkage:
        return self._each[0].linkage

    @cached_property
    def answer(self) -> Estimate:
        """A fault of the linkage strikes all strata alike, so they are added draw by draw."""
        central = Stratified(
            dict(zip(self.strata, (one.central for one in self._each), strict=True)), self.level
        )
        unseen = sum(one.unseen_by_draw for one in self._each)
        seen = sum(one.seen_by_draw for one in self._each)
        return widened(central.answer, np.asarray(seen), np.asarray(unseen), self.level)[0]

    @property
    def seen(self) -> float:
        return min(super().seen, self.estimate)

    @cached_property
    def naive(self) -> Stratified:
        """The answer that takes the accepted links as true."""
        return Stratified(dict(zip(self.strata, (one.naive for one in self._each), strict=True)), self.level)

    def updated(self) -> "LinkedStrata":
        """After the linkage's later cutoffs and verdicts."""
        first = self._each[0]
        if first.links is not self.linkage.link_posterior:
            return cast(LinkedStrata, _by_strata(first.histories, first.chosen, first.options, first.seed))
        accepted = first.histories.at(self.linkage.cutoffs)
        strata = {
            label: one.accepting(accepted[one.stratum])
            for label, one in zip(self.strata, self._each, strict=True)
        }
        return replace(self, strata=dict(strata))

    @property
    def basis(self) -> str:
        return f"{super().basis}, and allowing for false and missed links"

    @property
    def notes(self) -> list[str]:
        notes = [f"Taking the links as true would give {headcount(self.naive.estimate)}.", *super().notes]
        if unplaced := self._each[0].histories.unplaced:
            notes.append(
                f"{unplaced:,} entities have no stratum. Each draw shares them out like others on the same lists or, "
                "where none of those has one, like those who are on further lists too."
            )
        return [*notes, self._each[0].hidden_note, *self.linkage.cautions]
