"""Put back the names that many records hold in one another's columns, as where the surname comes first."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from jlink.core.linkage.schema.sampled import SampledField
from jlink.core.linkage.schema.spec import Source
from jlink.core.linkage.values.distinct import Distinct, encoded
from jlink.core.linkage.values.texts import Texts, clean

COMMON = 0.03  # of the likely matches; the model has a level for rarer swaps


@dataclass(frozen=True)
class Unswap:
    other: Source
    leaning: (
        pd.Series
    )  # by the hash of a word, the log of how much commoner it is in this column than in the other

    def __call__(self, values: Distinct, rows: pd.DataFrame) -> Distinct:
        others = self.other.read(rows)
        swapped = self._leaning(others) - self._leaning(values) > 1
        return encoded(pc.if_else(swapped, others.by_row(), values.by_row()))

    def _leaning(self, values: Distinct) -> np.ndarray:
        owners, words = clean(values.texts).words()
        by_word = self.leaning.reindex(Texts.of(words).hashes(), fill_value=0).to_numpy()
        return np.bincount(owners, by_word, len(values.texts) + 1)[values.rows]


def unswapped(fields: Sequence[SampledField], seeds: np.ndarray) -> list[SampledField]:
    result = {field.name: field for field in fields}
    names = [field for field in fields if field.kind in ("name", "text") and all(field.spec.sources)]
    held = {field: np.append(field.coded.hashes, 0)[field.codes[seeds.T]] for field in names}
    for one, other in combinations(names, 2):
        crossed = (held[one] == held[other][::-1]).all(axis=0) & (held[one] != held[other]).all(axis=0)
        if (
            crossed.sum() > 5 + COMMON * len(seeds)
            and result[one.name] is one
            and result[other.name] is other
        ):
            counts = pd.concat(
                [pd.Series(field.tokens.hashes).value_counts() for field in (one, other)], axis=1
            )
            leaning = np.log(counts.fillna(0) + 0.5) @ np.array([1, -1])
            result |= {
                one.name: _unswapped(one, other, leaning),
                other.name: _unswapped(other, one, -leaning),
            }
    return list(result.values())


def _unswapped(field: SampledField, other: SampledField, leaning: pd.Series) -> SampledField:
    both = zip(field.spec.sources, other.spec.sources, strict=True)
    sources = tuple(own.then(Unswap(theirs, leaning)) for own, theirs in both if own and theirs)
    notes = (*field.spec.notes, f"put back where swapped with {other.name!r}")
    return field.sample.field(replace(field.spec, sources=sources, kind="", notes=notes))
