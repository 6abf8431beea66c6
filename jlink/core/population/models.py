"""Models of capture histories: their names and design matrices."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np

from jlink.core.errors import JlinkError, require_choice
from jlink.core.population.histories import Histories

# The fewest lists that identify each. In the first two, a person's log odds are shifted alike on every list.
MIXTURES = {"Mth-continuous": 4, "Mth-mixture2": 4, "Mth-latent2": 4, "Mth-latent3": 5}
BASES = ["M0", "Mt", "Mh", "Mth", "Mh-Darroch", "Mth-Darroch", "Mth-Poisson2", "Mth-normal", *MIXTURES]
Term = tuple[int, ...]


@dataclass(frozen=True)
class Model:
    """`terms` are the interactions, as positions of lists. Each comes with all that it contains."""

    base: str = "Mt"
    terms: frozenset[Term] = frozenset()

    @property
    def highest_terms(self) -> list[Term]:
        return sorted(term for term in self.terms if not any(set(term) < set(other) for other in self.terms))

    def name(self, lists: tuple[str, ...]) -> str:
        return " + ".join([self.base, *(term_name(term, lists) for term in self.highest_terms)])

    def design(self, histories: Histories) -> tuple[np.ndarray, int]:
        """A row for each history, the unseen first; and how many last columns must not be negative."""
        member = histories.membership
        times = member.sum(axis=1)
        heterogeneity = []
        if self.base in ("Mh", "Mth"):
            heterogeneity = [np.maximum(times - least + 1, 0) for least in range(3, member.shape[1] + 1)]
        elif "-" in self.base:
            heterogeneity = [2.0**times - 1 if self.base.endswith("Poisson2") else times**2 / 2]
        interactions = [interaction(term, len(times)) for term in sorted(self.terms)]
        main = member if self.base.startswith("Mt") else times
        bounded = len(heterogeneity) if self.base in ("Mh", "Mth", "Mth-normal") else 0
        return np.column_stack([np.ones(len(times)), main, *interactions, *heterogeneity]), bounded

    def neighbours(self, lists: int) -> Iterator["Model"]:
        """The models with one interaction more or less, or with heterogeneity switched on or off."""
        yield replace(self, base="Mth-normal" if self.base == "Mt" else "Mt")
        for term in self.highest_terms:
            yield replace(self, terms=self.terms - {term})
        for size in range(2, min(lists, 4)):
            for term in combinations(range(lists), size):
                if term not in self.terms and _within(term) - {term} <= self.terms:
                    yield replace(self, terms=self.terms | {term})


def interaction(term: Term, histories: int) -> np.ndarray:
    mask = sum(1 << position for position in term)
    return np.arange(histories) & mask == mask


def takes_interactions(base: str) -> bool:
    return base.startswith("Mt") and base not in MIXTURES


def term_name(term: Term, lists: tuple[str, ...]) -> str:
    return ":".join(lists[position] for position in term)


def _within(term: Term) -> set[Term]:
    return {part for size in range(2, len(term) + 1) for part in combinations(term, size)}


def parse_model(text: str, interactions: Iterable[Any], lists: tuple[str, ...]) -> Model:
    """From a name such as "Mt + A:B", and further interactions as "A:C" or ("A", "C")."""
    base, *written = (part.strip() for part in str(text).split("+"))
    base = {name.casefold(): name for name in BASES}.get(base.casefold(), base)
    require_choice("model", base, BASES)
    terms: set[Term] = set()
    for term in [*written, *([interactions] if isinstance(interactions, str) else interactions)]:
        names = [name.strip() for name in term.split(":")] if isinstance(term, str) else list(map(str, term))
        for name in names:
            require_choice("list", name, lists)
        if not 2 <= len(set(names)) < len(lists):
            raise JlinkError(
                f"an interaction joins two lists or more, but never all of them, as in "
                f"'{lists[0]}:{lists[1]}'; got {term!r}"
            )
        terms |= _within(tuple(sorted(map(lists.index, set(names)))))
    if terms and not takes_interactions(base):
        raise JlinkError(f"{base} takes no interactions; use Mt or Mth")
    if base in MIXTURES and len(lists) < (least := MIXTURES[base]):
        raise JlinkError(f"{base} needs at least {least} lists; use Mth or Mth-normal")
    return Model(base, frozenset(terms))
