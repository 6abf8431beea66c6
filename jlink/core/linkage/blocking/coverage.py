"""Which matches the blocking rules would find, judged on simulated ones."""

from collections.abc import Sequence

import numpy as np

from jlink.core.linkage.blocking.candidates import Rule
from jlink.core.linkage.blocking.keys import Keys
from jlink.core.linkage.blocking.rules import covered
from jlink.core.linkage.comparators import levels as lv
from jlink.core.linkage.comparators.compare import Compared

DONORS = 64


class Coverage:
    """Which keys agree in some real pairs of each field and level. Simulated matches borrow from them."""

    def __init__(self, keys: Keys, pairs: Compared, probability: np.ndarray) -> None:
        self.keys = keys
        rng = np.random.default_rng(0)
        # The unlikely pairs count a little, for the levels that no match has yet shown.
        likeliest = np.argsort(rng.exponential(size=len(pairs)) / (probability + 1e-3))[:6000]
        pairs = pairs[likeliest]
        agree = agreement(keys, pairs.left, pairs.right)
        self.donors = np.zeros((lv.MAX_LEVELS, DONORS, len(keys.all)), bool)
        for field, column in enumerate(pairs.levels.T):
            own = np.flatnonzero(keys.fields == field)
            for level in np.unique(column):
                self.donors[level, :, own] = agree[
                    np.resize(np.flatnonzero(column == level)[:DONORS], DONORS)
                ][:, own].T
        self.donors[lv.MISSING], self.donors[lv.DIFFERENT] = False, False
        plain = np.array([field.frequencies.commonplace == np.inf for field in keys.records.fields])
        self.donors[lv.EXACT] |= plain[keys.fields] & [key.part != "rare" for key in keys.all]
        self._bits = np.ascontiguousarray(self.donors.reshape(-1, len(keys.all)).T)

    def agreement(self, levels: np.ndarray, wanted: Sequence[int] | None = None) -> np.ndarray:
        """Shape (keys, matches), filled in for the keys that are wanted."""
        agree = np.zeros((len(self.keys.all), len(levels)), bool)
        turn = np.arange(len(levels))
        places: dict[int, np.ndarray] = {}
        for key in range(len(agree)) if wanted is None else wanted:
            field = self.keys.fields[key]
            if field not in places:
                own = self._levels_of(field, levels)
                places[field] = own * np.int64(DONORS) + (turn + field * (turn >> 6)) % DONORS
            agree[key] = self._bits[key].take(places[field])
        return agree

    def _levels_of(self, field: int, levels: np.ndarray) -> np.ndarray:
        """The model simulates each name's errors apart, but names that change places take the keys of both."""
        swaps = self.keys.records.swaps
        other = swaps.get(field, field)
        if other < field and swaps.get(other) == field:
            return np.where(levels[:, other] == lv.SWAPPED, lv.SWAPPED, levels[:, field])
        return levels[:, field]

    def found(self, levels: np.ndarray, rules: Sequence[Rule]) -> np.ndarray:
        """Shape (rules, matches)."""
        agree = self.agreement(levels, sorted({key for rule in rules for key in rule}))
        return covered(agree, rules)

    def near(self, levels: np.ndarray) -> np.ndarray:
        """The matches whose titles are alike enough to be nearest neighbours."""
        records = self.keys.records
        titles = [index for index, field in enumerate(records.fields) if field.kind == "title"]
        return np.any(
            [np.isin(records.states[at, levels[:, at]], [lv.CLOSE, lv.FAR]) for at in titles], axis=0
        )


def agreement(keys: Keys, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Shape (pairs, keys)."""
    first, second = np.hsplit(keys.of_records(np.append(left, right)), 2)
    return ((first == second) & (first != 0)).T


def guessed_agreement(keys: Keys, count: int = 3000) -> np.ndarray:
    """Shape (keys, matches), before anything is known of the errors: some matches are clean and some are not."""
    rng = np.random.default_rng(0)
    fields = keys.records.fields
    care = rng.uniform(0.45, 0.9, (count, 1))
    fate = rng.random((count, len(fields)))
    filled = rng.random(fate.shape) < [
        min(1, field.frequencies.present / len(keys.records) + 0.05) for field in fields
    ]
    measured = np.array(
        [field.kind in ("number", "place") and not field.frequencies.scale.whole for field in fields]
    )
    exact, close = (
        (fate < np.where(measured, care / 3, care))[:, keys.fields],
        (fate < 0.4 + 0.6 * care)[:, keys.fields],
    )
    # The chance that a key survives an error.
    partial = np.array([{"": 0, "letters": 0.1}.get(key.part, 0.6) for key in keys.all])
    usable = np.array([key.part != "rare" for key in keys.all])  # the model must learn from common names too
    return (
        usable & filled[:, keys.fields] & (exact | (close & (rng.random(exact.shape) < partial)))
    ).T.copy()
