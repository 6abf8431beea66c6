"""A text that holds the words of other fields, as a full name does the surname's, is compared without them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from jlink.core.kernels import inner_kernel, tight_kernel
from jlink.core.linkage.schema.sampled import SampledField
from jlink.core.linkage.schema.spec import Source
from jlink.core.linkage.values.distinct import Distinct, encoded
from jlink.core.linkage.values.texts import SPACE, Texts, clean, hash_bytes

ROWS = 200


@dataclass(frozen=True)
class WithoutWords:
    others: Sequence[Source]

    def __call__(self, values: Distinct, rows: pd.DataFrame) -> Distinct:
        rests = _by_row(values)
        for other in self.others:
            _blank_words(*_by_row(other.read(rows)), *rests)
        return encoded(rests.arrow())


def without_repeats(fields: Sequence[SampledField]) -> tuple[list[SampledField], dict[str, str]]:
    """The fields that remain, and those that repeat others entirely, each with the reason."""
    if not fields:
        return [], {}
    sample = fields[0].sample
    rows = np.concatenate([np.arange(*sample.starts[at : at + 2])[:ROWS] for at in range(len(sample.tables))])

    def words_of(field: SampledField) -> list[set[str]]:
        return [set(text.split()) for text in field.texts(rows)]

    kept = {field.name: field for field in fields if not field.spec.likeness}
    words, dropped = {name: words_of(field) for name, field in kept.items()}, {}
    # The shortest texts first, and of two copies the one with the longer name.
    for name in sorted(kept, key=lambda name: (sum(map(len, words[name])), -len(name), name)):
        rest = field = kept.pop(name)
        copied = [other for other in kept if words[other] == words[name] and _equal(field, kept[other])]
        held = [other for other in kept if field.kind == "text" and _within(words[other], words[name])]
        others = " and ".join(map(repr, copied[:1] or sorted(held)))
        if held and not copied:
            rest = _without(field, [kept[other] for other in held], f"without the words of {others}")
        if copied or rest.counts.sum() < 0.02 * field.counts.sum():
            dropped[name] = f"repeats {others}"
        else:
            kept[name], words[name] = rest, words[name] if rest is field else words_of(rest)
    return [kept.get(field.name, field) for field in fields if field.name not in dropped], dropped


def _without(field: SampledField, others: Sequence[SampledField], note: str) -> SampledField:
    sources = tuple(
        source and source.then(WithoutWords([one for other in others if (one := other.spec.sources[at])]))
        for at, source in enumerate(field.spec.sources)
    )
    return field.sample.field(replace(field.spec, sources=sources, kind="", notes=(*field.spec.notes, note)))


def _equal(field: SampledField, other: SampledField) -> bool:
    first, second = (np.append(one.coded.hashes, 0)[one.codes] for one in (field, other))
    return len(first) > 8 and bool(first.any()) and np.array_equal(first, second)


def _within(parts: list[set[str]], wholes: list[set[str]]) -> bool:
    inside = [part <= whole for part, whole in zip(parts, wholes, strict=True) if part and whole]
    return len(inside) >= 5 and sum(inside) > 0.8 * len(inside)


def _by_row(values: Distinct) -> Texts:
    """Cleaned, and free to be written to."""
    texts = Texts.of(Distinct(clean(values.texts).arrow(), values.rows).by_row().fill_null(""))
    return Texts(texts.data.copy(), texts.offsets.copy())


@inner_kernel
def _word_end(data: np.ndarray, start: int, stop: int) -> int:
    while start < stop and data[start] != SPACE:
        start += 1
    return start


@tight_kernel
def _blank_words(data: np.ndarray, bounds: np.ndarray, texts: np.ndarray, offsets: np.ndarray) -> None:
    """Overwrite with spaces the words of each row's text that its value in another field holds."""
    for row in range(len(offsets) - 1):
        word = bounds[row]
        while word < bounds[row + 1]:
            end, start = _word_end(data, word, bounds[row + 1]), offsets[row]
            while start < offsets[row + 1]:
                finish = _word_end(texts, start, offsets[row + 1])
                if finish - start == end - word and hash_bytes(texts, start, finish) == hash_bytes(
                    data, word, end
                ):
                    for position in range(start, finish):
                        texts[position] = SPACE
                start = finish + 1
            word = end + 1
