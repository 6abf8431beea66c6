"""Words that likely matches show to stand for one another: abbreviations, nicknames, rival romanisations."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from jlink.core.linkage.comparators import levels as lv
from jlink.core.linkage.schema.sampled import SampledField
from jlink.core.linkage.values.distinct import Distinct
from jlink.core.linkage.values.texts import clean
from jlink.core.linkage.values.vocabulary import ORDINALS
from jlink.core.wording import counted

MOST_PAIRS = 8_000
SPELT_OUT = re.compile(r"\b(\w) (?=\w\b)")  # L.L.C. is LLC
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


def with_synonyms(
    fields: Sequence[SampledField], roles: Mapping[str, str], seeds: np.ndarray
) -> list[SampledField]:
    """With each set of such words spelt one way."""
    # Likely matches are those that agree. Names that do not are found by what else their records share.
    names = [field for field in fields if roles.get(field.name) in ("given", "surname", "full_name")]
    alike = _alike([field for field in fields if field not in names]) if names else seeds
    respelt = {field.name: field if field in names else _respelt(field, seeds) for field in fields}
    for _ in range(2):  # what one name has taught may bring the pairs that teach another
        before = [respelt[name.name] for name in names]
        for name in names:
            others = [respelt[one.name] for one in names if one is not name] or [name]
            pairs = np.concatenate([seeds, _sharing_a_name(others, alike)])
            # A person's many rows are one piece of evidence.
            spelt = np.column_stack([one.codes[pairs] for one in names])
            respelt[name.name] = _respelt(name, pairs[np.unique(spelt, axis=0, return_index=True)[1]])
        if all(respelt[name.name] is one for name, one in zip(names, before, strict=True)):
            break
    return list(respelt.values())


def _sharing_a_name(names: Sequence[SampledField], pairs: np.ndarray) -> np.ndarray:
    """Two families of one village, or of one event, are alike in all but their names."""
    states = np.array([name.states(pairs) for name in names])
    return pairs[((states > lv.ABSENT) & (states < lv.APART)).any(axis=0)]


def _alike(fields: Sequence[SampledField]) -> np.ndarray:
    """Pairs that agree on the first few of these fields, as few as leave a record about two others."""
    fields = sorted(
        (field for field in fields if field.counts.sum() > len(field.codes) / 2), key=lambda one: one.chance
    )
    if not fields:
        return np.zeros((0, 2), np.int64)
    sample, keys = fields[0].sample, np.zeros(len(fields[0].codes), np.int64)
    expected = float(len(keys))
    records = sample.in_order
    for field in fields:
        if expected > 4:
            keys, expected = (
                keys * 1_000_003 + np.append(field.coded.hashes, 0)[field.codes],
                expected * field.chance,
            )
            records = records[field.codes[records] >= 0]
    records = records[np.argsort(keys[records], kind="stable")]
    pairs = np.concatenate([np.column_stack([records[:-gap], records[gap:]]) for gap in range(1, 5)])
    apart = np.not_equal(*sample.table[pairs.T]) | (len(sample.tables) == 1)
    return pairs[np.equal(*keys[pairs.T]) & apart & (expected < 20)][:MOST_PAIRS]


def _respelt(field: SampledField, pairs: np.ndarray) -> SampledField:
    if field.kind not in ("name", "text") or field.spec.likeness:
        return field
    words, gain, agreeing = _synonyms(field, pairs[(field.codes[pairs] >= 0).all(axis=1)])
    if gain <= 0.02 * agreeing:
        return field
    sources = tuple(source and source.then(Respell(words)) for source in field.spec.sources)
    notes = (*field.spec.notes, f"{counted(len(words), 'other spelling')} learned")
    return field.sample.field(replace(field.spec, sources=sources, notes=notes))


def _synonyms(field: SampledField, pairs: np.ndarray) -> tuple[dict[str, str], float, int]:
    """Each word's usual spelling; and the pairs that this brings into agreement, and that agree as they stand."""
    codes = np.sort(field.codes[pairs], axis=1)
    firsts, times = np.unique(codes @ [len(field.codes), 1], return_index=True, return_counts=True)[1:]
    times = (
        times if field.kind == "name" else np.ones_like(times)
    )  # the rows of one firm are one piece of evidence
    agreeing, differing, crossed, equal = Counter[str](), Counter[str](), Counter[tuple[str, str]](), 0
    same = np.equal(*codes[firsts].T)
    for *texts, count in zip(*map(field.texts, pairs[firsts[~same]].T), times[~same].tolist(), strict=True):
        one, other = map(_words, texts)
        if field.kind == "name" and len(one) != len(other):
            one, other = _split_like(one, other), _split_like(other, one)
        equal += count * bool(one & other)
        agreeing.update(dict.fromkeys(one & other, count))
        first, second = (list(filter(_may_vary, rest)) for rest in (one - other, other - one))
        for x, y in product(first, second) if len(first) * len(second) <= 9 else ():
            crossed[min(x, y), max(x, y)] += count
            differing[x] += count
            differing[y] += count
    total = 2 * crossed.total()
    excess = {
        pair: count - differing[pair[0]] * differing[pair[1]] / total
        for pair, count in crossed.items()
        if count >= LEAST
    }
    words: dict[str, str] = {}
    gain, equal = 0.0, equal + times[same].sum()
    if excess:
        for text, count in zip(field.texts(pairs[firsts[same], 0]), times[same].tolist(), strict=True):
            agreeing.update(dict.fromkeys(_words(text), count))
    for pair in sorted(excess, key=lambda pair: (-excess[pair], pair)):
        rare, common = sorted(pair, key=lambda word: (agreeing[word], len(word), word))
        beyond_chance = (
            excess[pair] > 4 * np.sqrt(crossed[pair] - excess[pair]) + 2 or crossed[pair] > total / 4
        )
        # Two words that mostly agree with themselves, as black and white do, are not one.
        usual = crossed[pair] >= max(0.1 * differing[rare], 0.3 * agreeing[rare])
        # A name has many spellings. A word that has its counterpart takes no second, which would be a sister firm's.
        taken = (
            rare in words or words.get(common) == rare or (field.kind != "name" and rare in words.values())
        )
        if beyond_chance and usual and not taken:
            common, gain = words.get(common, common), gain + crossed[pair]
            words = {old: common if new == rare else new for old, new in words.items()} | {rare: common}
    return words, gain, equal


def _words(text: str) -> set[str]:
    return set(SPELT_OUT.sub(r"\1", text).split()) if " " in text else {text}


def _split_like(words: set[str], others: set[str]) -> set[str]:
    """Minji against Min Jee is Min Ji. If it cannot be split so, it stands for no one of the others."""
    if len(words) > 1:
        return words
    (word,) = words
    for other in sorted(others):
        if word.startswith(other) or word.endswith(other):
            return {other, word.removeprefix(other) if word.startswith(other) else word.removesuffix(other)}
    return set()


def _may_vary(word: str) -> bool:
    return len(word) > 1 and word.isalpha() and word not in ORDINALS
