"""Simulated patterns and lists whose m, u and interactions are known."""

from dataclasses import dataclass, field
from itertools import product

import numpy as np
import pandas as pd

FIELDS = ["name", "born", "sex", "street", "town", "job"]
M = [0.92, 0.9, 0.97, 0.8, 0.88, 0.7]
U = [0.01, 0.02, 0.5, 0.03, 0.15, 0.1]
CELLS = np.array(list(product([1, 0], repeat=len(FIELDS))))


@dataclass(frozen=True)
class Design:
    pairs: int = 50_000
    share: float = 0.03
    among_matches: dict = field(default_factory=dict)  # log odds ratios, by fields
    among_others: dict = field(default_factory=dict)
    missing: float = 0

    def tables(self):
        """The chance of each cell among matches, and among non-matches."""
        for chances, terms, unusual in ((M, self.among_matches, 1 - CELLS), (U, self.among_others, CELLS)):
            logs = CELLS @ np.log(np.divide(chances, np.subtract(1, chances)))
            for names, effect in terms.items():
                logs += effect * unusual[:, [FIELDS.index(name) for name in names.split(":")]].all(axis=1)
            yield np.exp(logs) / np.exp(logs).sum()

    def truth(self):
        return [table @ CELLS for table in self.tables()]

    def chances(self):
        m, u = self.tables()
        return self.share * m + (1 - self.share) * u

    def expected(self):
        return pd.DataFrame(CELLS, columns=FIELDS).assign(count=self.pairs * self.chances())

    def draw(self, seed):
        rng = np.random.default_rng(seed)
        counts = rng.multinomial(self.pairs, self.chances())
        if not self.missing:
            return pd.DataFrame(CELLS, columns=FIELDS).assign(count=counts)
        pairs = pd.DataFrame(np.repeat(CELLS, counts, axis=0), columns=FIELDS)
        return pairs.mask(rng.random(pairs.shape) < self.missing).value_counts(dropna=False).reset_index()


INDEPENDENT = Design()
NEIGHBOURS = Design(among_others={"street:town": 1.5})
MOVERS = Design(among_matches={"street:town": 1.5})
BOTH = Design(among_matches={"street:town": 2}, among_others={"name:street": 1.5}, missing=0.05)
TRIVIAL = Design(pairs=20_000_000, among_others={"sex:job": 0.1})

KEYS = {
    "k1": (400, 0.1),
    "k2": (100, 0.15),
    "k3": (50, 0.1),
    "k4": (30, 0.2),
    "k5": (20, 0.1),
    "k6": (8, 0.05),
}


def lists(seed, rows=600, keys=KEYS):
    """Two lists whose keys, numbers too far apart to be near, are each redrawn in the second at some rate.

    Returns them with the true m and u of exact agreement. A person's number is the index.
    """
    rng, size = np.random.default_rng(seed), int(rows / 0.7)
    a, b = pd.DataFrame(index=range(size)), pd.DataFrame(index=range(size))
    for name, (values, rate) in keys.items():
        codes = rng.integers(values, size=size)
        redrawn = np.where(rng.random(size) < rate, rng.integers(values, size=size), codes)
        a[name], b[name] = (pd.Categorical([f"v{code}" for code in one]) for one in (codes, redrawn))
    values, rates = np.array(list(keys.values())).T
    return (
        a.sample(rows, random_state=rng),
        b.sample(rows, random_state=rng),
        1 - rates + rates / values,
        1 / values,
    )


def covered(table, name, truth):
    equal = table.xs("equal", level="level")
    return ((equal[f"{name}_low"] <= truth) & (truth <= equal[f"{name}_high"])).to_numpy()
