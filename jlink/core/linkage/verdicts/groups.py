"""Groups of records that may be joined, unless they are known to be different entities."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from jlink.core.linkage.blocking.scope import Scope


def table_bits(scope: Scope, records: np.ndarray) -> np.ndarray:
    """A bit for each record's table, if that is free of duplicates."""
    return (scope.unique << np.arange(len(scope.unique)))[scope.table(records)]


class Groups:
    """Union-find, in which no group takes two records that are `apart`, or that share one of their `bits`."""

    def __init__(self, nodes: np.ndarray, bits: np.ndarray, apart: Iterable[Iterable[int]] = ()) -> None:
        self._bits = dict(zip(nodes.tolist(), bits.tolist(), strict=True))
        self._parent: dict[int, int] = {}
        self._apart: dict[int, set[int]] = defaultdict(set)
        for one, other in apart:
            self._apart[one].add(other)
            self._apart[other].add(one)

    def find(self, node: int) -> int:
        path = []
        while node in self._parent:
            path.append(node)
            node = self._parent[node]
        self._parent.update(dict.fromkeys(path, node))
        return node

    def together(self, one: int, other: int) -> bool:
        return self.find(one) == self.find(other)

    def parted(self, one: int, other: int) -> bool:
        return self.find(other) in self._apart.get(self.find(one), ())

    def barred(self, one: int, other: int) -> bool:
        one, other = self.find(one), self.find(other)
        return one != other and (self.parted(one, other) or bool(self._bits[one] & self._bits[other]))

    def join(self, one: int, other: int) -> bool:
        """Whether the two are now one group, which goes by its lowest node."""
        if self.barred(one, other):
            return False
        one, other = sorted((self.find(one), self.find(other)))
        if one != other:
            self._parent[other] = one
            self._bits[one] |= self._bits[other]
            for excluded in self._apart.pop(other, ()):
                self._apart[excluded].add(one)
                self._apart[excluded].discard(other)
                self._apart[one].add(excluded)
        return True
