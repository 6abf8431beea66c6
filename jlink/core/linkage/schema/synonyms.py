"""Words that likely matches show to stand for one another: abbreviations, nicknames, rival romanisations."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from jlink.core.linkage.schema.sampled import SampledField
from jlink.core.linkage.values.distinct import Distinct
from jlink.core.linkage.values.texts import clean
from jlink.core.linkage.values.vocabulary import ORDINALS

LEAST = 4  # pairs that must show it


@dataclass(frozen=True)
class Respell:
    words: Mapping[str, str]

    def __call__(self, values: Distinct, rows: pd.DataFrame) -> Distinct:
        lists = pc.split_pattern(clean(values.texts).arrow(), " ")
        words, (old, new) = (
            lists.flatten(),
            (pa.array(side, pa.large_string()) for side in zip(*self.words.items(), strict=True)),
        )
        lists = pa.ListArray.from_arrays(lists.offsets, pc.coalesce(new.take(pc.index_in(words, old)), words))
        return values.respelt(pc.binary_join(lists, pa.scalar(" ", words.type)))


def with_synonyms(field: SampledField, seeds: np.ndarray) -> SampledField:
    """With each set of such words spelt one way, if that makes a difference to a hundredth of the matches."""
    if field.kind not in ("name", "text") or field.spec.likeness:
        return field
    seeds = seeds[(field.codes[seeds] >= 0).all(axis=1)]
    seeds = (
        seeds[np.unique(np.sort(field.codes[seeds], axis=1) @ [len(field.codes), 1], return_index=True)[1]]
        if field.kind == "text"
        else seeds
    )
    agreeing, differing, swapped = Counter[str](), Counter[str](), Counter[tuple[str, str]]()
    for one, other in zip(*(map(set, map(str.split, field.texts(side))) for side in seeds.T), strict=True):
        agreeing.update(one & other)
        first, second = (
            [word for word in rest if word.isalpha() and len(word) > 1 and word not in ORDINALS]
            for rest in (one - other, other - one)
        )
        if 0 < len(first) * len(second) <= 9:
            differing.update(first + second)
            swapped.update((min(x, y), max(x, y)) for x in first for y in second)
    words: dict[str, str] = {}
    gain, total = 0, max(swapped.total(), 1)
    for pair, count in sorted(swapped.items(), key=lambda item: (-item[1], item[0])):
        rare, common = sorted(pair, key=lambda word: (agreeing[word] + differing[word], len(word), word))
        by_chance = differing[rare] * differing[common] / total
        # Two words that mostly agree with themselves, as black and white do, are not one.
        usual = count >= 0.4 * differing[rare] and count >= 0.3 * agreeing[rare]
        if count >= max(LEAST, 2 * by_chance) and usual and rare not in words and words.get(common) != rare:
            common, gain = words.get(common, common), gain + count
            words = {old: common if new == rare else new for old, new in words.items()} | {rare: common}
    if gain <= 0.01 * len(seeds):
        return field
    sources = tuple(source and source.then(Respell(words)) for source in field.spec.sources)
    notes = (*field.spec.notes, f"{len(words)} other spellings learned")
    return field.sample.field(replace(field.spec, sources=sources, notes=notes))
