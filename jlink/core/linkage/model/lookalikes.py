"""Records that agree on much that a match does: relatives or neighbours, twins, namesakes, and sister firms.

Each kind is a class among the non-matches. It compares as matches do but for its `own` fields, which compare as
strangers' do. How common twins and namesakes are, EM learns from the pairs that lose to a rival, and from those of
two sexes. The class of relatives holds whatever agreement among non-matches the dependences in u leave unexplained.
"""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from jlink.core.linkage.comparators import levels as lv

TWINS, RELATIVES, SISTERS = "twins", "relatives", "sister firms"
NAMESAKES, JUNIORS = "namesakes", "juniors"  # told apart by their birth dates, and by Jr and Sr
PRIOR = {TWINS: 0.025, NAMESAKES: 0.005, JUNIORS: 0.005}  # for each person
MOST = 0.05
PRIOR_PAIRS = 2.0  # the weight of that
MOST_RELATIVES = 20  # of a record
PARTLY_ALIKE = lv.FAR, lv.REMOTE


class LookAlike(NamedTuple):
    kind: str
    share: float  # of all pairs; for sister firms, over the share of matches whose titles are as little alike
    own: tuple[int, ...]
    # A namesake differs in the first of these fields. Twins of two sexes differ in it, and their given names, the
    # others, are often made to resemble. Sister firms are partly alike in it, and share the others.
    telling: tuple[int, ...] = ()

    def odds(
        self, ratios: np.ndarray, by_field: Mapping[int, np.ndarray], states: Mapping[int, np.ndarray]
    ) -> np.ndarray:
        """That a non-match is of this kind rather than two strangers."""
        if self.kind == SISTERS:
            return self.share * ratios * _like_sisters([states[field] for field in self.telling])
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
        if self.kind not in PRIOR:
            return self
        found = min(found, MOST * pairs / people)
        return self._replace(share=(found + PRIOR_PAIRS) / (pairs + PRIOR_PAIRS * people / PRIOR[self.kind]))


def look_alikes(roles: Sequence[str], kinds: Sequence[str], people: float) -> tuple[LookAlike, ...]:
    """Those that could pass for matches: it takes a birth date or an address to make their agreement overwhelming."""
    given, births, homes, sexes = (_having(roles, role) for role in ("given", "birth", "address", "sex"))
    found = []
    if given and (homes or any(kinds[field] == "date" for field in births)):
        own, telling = _having(roles, "given", "sex", "identifier"), (sexes[0], *given) if sexes else ()
        found.append(LookAlike(TWINS, PRIOR[TWINS] / people, own, telling))
    for birth in births if _having(roles, "given", "full_name") and homes else ():
        kind = NAMESAKES if kinds[birth] in ("date", "number") else JUNIORS
        found.append(LookAlike(kind, PRIOR[kind] / people, _having(roles, "birth", "identifier"), (birth,)))
    return tuple(found)


def relatives(own: tuple[int, ...], shared: np.ndarray, weights: np.ndarray, people: float) -> LookAlike:
    """By EM, on pairs that differ in their `own` fields: the others' likelihood ratios, and the pairs' shares."""
    shared, weights, share = shared[shared > 1], weights[shared > 1], 1 / people
    for _ in range(30):
        share = min(weights @ (1 - 1 / (1 + share * shared)), MOST_RELATIVES / people, 0.01)
    return LookAlike(RELATIVES, float(share), own)


def sister_firms(
    roles: Sequence[str], states: np.ndarray, shares: np.ndarray, m: np.ndarray
) -> list[LookAlike]:
    """From the (pairs, fields) `states` of non-matches with their `shares` of all pairs, and m by field and state.

    A title scores lower where it has a better partner. So the sisters that lose to a rival fall in other levels than
    those that pass for matches, and u learns nothing from them.
    """
    titles, homes = _having(roles, "organisation"), _having(roles, "address")
    if len(titles) != 1 or not homes:
        return []
    share = shares @ _like_sisters(states[:, titles + homes].T)
    return [
        LookAlike(SISTERS, float(share / (m[titles[0], PARTLY_ALIKE].sum() + 1e-9)), titles, titles + homes)
    ]


def _like_sisters(states: Sequence[np.ndarray] | np.ndarray) -> np.ndarray:
    """From those of the title, and of each part of the address."""
    homes = np.array(states[1:])
    return (
        np.isin(states[0], PARTLY_ALIKE) & (homes <= lv.CLOSE).all(axis=0) & (homes != lv.ABSENT).any(axis=0)
    )


def _having(roles: Sequence[str], *wanted: str) -> tuple[int, ...]:
    return tuple(field for field, role in enumerate(roles) if role in wanted)
