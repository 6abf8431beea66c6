"""Records that agree on much that a match does: relatives or neighbours, twins, and a parent and child of one name.

Each kind is a class among the non-matches. It compares as matches do but for its `own` fields, which compare as
strangers' do. How common twins and namesakes are, EM learns from the pairs that lose to a rival, and from those of
two sexes. The class of relatives holds whatever agreement among non-matches the dependences in u leave unexplained.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jlink.core.linkage.comparators import levels as lv

TWINS, RELATIVES = "twins", "relatives"
NAMESAKES, JUNIORS = "namesakes", "juniors"  # told apart by their birth dates, and by Jr and Sr
PRIOR = {TWINS: 0.025, NAMESAKES: 0.005, JUNIORS: 0.005}  # for each person
MOST = 0.05
PRIOR_PAIRS = 2.0  # the weight of that
MOST_RELATIVES = 20  # of a record


class LookAlike(NamedTuple):
    kind: str
    share: float  # of all pairs
    own: tuple[int, ...]
    # A look-alike differs in the first of these fields, if it is a namesake. Twins of two sexes differ in it, and
    # their given names, the others, are often made to resemble.
    telling: tuple[int, ...] = ()

    def odds(
        self, ratios: np.ndarray, by_field: dict[int, np.ndarray], states: dict[int, np.ndarray]
    ) -> np.ndarray:
        """That a non-match is of this kind rather than two strangers."""
        own = math.prod(by_field[field] for field in self.own)
        if self.kind == RELATIVES:
            return self.share * ratios / own
        if self.kind in (NAMESAKES, JUNIORS):
            apart = states[self.telling[0]] == (lv.REMOTE if self.kind == NAMESAKES else lv.APART)
            return 2 * self.share * ratios / own * apart * (own < 4)  # as about half of all strangers are
        for given in self.telling[1:]:
            alike = (states[self.telling[0]] == lv.APART) & (states[given] != lv.SAME)
            own = own / np.where(alike, np.maximum(by_field[given], 1), 1)
        return self.share * ratios / own * (own < 4)

    def refitted(self, found: float, pairs: float, people: float) -> "LookAlike":
        """Given the pairs `found` to be such. Past a bound, the class would be taking in garbled matches."""
        if self.kind == RELATIVES:
            return self
        found = min(found, MOST * pairs / people)
        return self._replace(share=(found + PRIOR_PAIRS) / (pairs + PRIOR_PAIRS * people / PRIOR[self.kind]))


def look_alikes(roles: Sequence[str], kinds: Sequence[str], people: float) -> tuple[LookAlike, ...]:
    """Those that could pass for matches: it takes a birth date or an address to make their agreement overwhelming."""

    def having(*wanted: str) -> tuple[int, ...]:
        return tuple(field for field, role in enumerate(roles) if role in wanted)

    given, births, found = having("given"), having("birth"), []
    if given and (having("address") or any(kinds[field] == "date" for field in births)):
        telling = (having("sex")[0], *given) if having("sex") else ()
        found.append(LookAlike(TWINS, PRIOR[TWINS] / people, having("given", "sex", "identifier"), telling))
    for birth in births if having("given", "full_name") and having("address") else ():
        kind = NAMESAKES if kinds[birth] in ("date", "number") else JUNIORS
        found.append(LookAlike(kind, PRIOR[kind] / people, having("birth", "identifier"), (birth,)))
    return tuple(found)


def relatives(own: tuple[int, ...], shared: np.ndarray, weights: np.ndarray, people: float) -> LookAlike:
    """By EM, on pairs that differ in their `own` fields: the others' likelihood ratios, and the pairs' shares."""
    shared, weights, share = shared[shared > 1], weights[shared > 1], 1 / people
    for _ in range(30):
        share = min(weights @ (1 - 1 / (1 + share * shared)), MOST_RELATIVES / people, 0.01)
    return LookAlike(RELATIVES, float(share), own)
