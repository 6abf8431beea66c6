"""Fields that repeat others, and would count the same evidence twice."""

from collections.abc import Sequence

import numpy as np

from jlink.core.kernels import inner_kernel, tight_kernel
from jlink.core.linkage.schema.distinct import Distinct
from jlink.core.linkage.schema.fields import Field
from jlink.core.linkage.schema.records import Records
from jlink.core.linkage.schema.text import HASH, LENGTH, SPACE, START, Texts, hash_bytes


def without_repeats(records: Records, labels: Sequence[str]) -> tuple[dict[str, Field], dict[str, str]]:
    """Take out of a text (a full name) the words that other fields hold (the surname), and drop mere copies.

    Gives the fields that were changed and those that were dropped, each with the reason.
    """
    rows = records.rows[:: max(1, len(records) // 200)]

    def words_of(field: Field) -> list[set[str]]:
        return [set(text.split()) for text in field.texts_at(rows)]

    fields = {field.name: field for field in records.fields if field.name not in records.custom}
    words = {name: words_of(field) for name, field in fields.items()}
    changed, dropped = {}, {}
    # The shortest texts first, and of two copies the one that comes later.
    for name in reversed(sorted(fields, key=lambda name: -sum(map(len, words[name])))):  # noqa: C413
        field = fields.pop(name)
        alike = [other for other in fields if words[other] == words[name] and len(records) > 8]
        copied = [other for other in alike if _equal(field, fields[other])]
        held = [other for other in fields if field.kind == "text" and _within(words[other], words[name])]
        others = " and ".join(map(repr, copied[:1] or held))
        rest = (
            field.rewritten(_without_words, [fields[other] for other in held], labels)
            if held and not copied
            else field
        )
        if copied or rest.present < 0.02 * field.present:
            dropped[name] = f"repeats {others}"
            continue
        fields[name] = rest
        if held:
            rest.notes.append(f"without the words of {others}")
            changed[name], words[name] = rest, words_of(rest)
    return changed, dropped


def _equal(field: Field, other: Field) -> bool:
    if field.remote:
        return all(field.remote.each(_equal, [field, other]))
    first, second = (np.append(one.values[:, HASH], 0)[one.codes] for one in (field, other))
    return np.array_equal(first, second)


def _within(parts: list[set[str]], wholes: list[set[str]]) -> bool:
    inside = [part <= whole for part, whole in zip(parts, wholes, strict=True) if part and whole]
    return len(inside) >= 5 and sum(inside) > 0.8 * len(inside)


def _without_words(field: Field, *others: Field) -> list[Distinct]:
    offsets = np.append(0, np.cumsum(np.append(field.values[:, LENGTH], 0)[field.codes]))
    rests = Texts(np.empty(offsets[-1], np.uint8), offsets)
    _spell_out(field.data, field.values, field.codes, *rests)
    for other in others:
        _blank_words(other.data, other.values, other.codes, *rests)
    rows = np.split(np.arange(len(field.codes)), field.splits)
    return [Distinct(rests.arrow(), table).used() for table in rows]


@tight_kernel
def _spell_out(
    data: np.ndarray, values: np.ndarray, codes: np.ndarray, texts: np.ndarray, offsets: np.ndarray
) -> None:
    for row in range(len(codes)):
        for offset in range(offsets[row + 1] - offsets[row]):
            texts[offsets[row] + offset] = data[values[codes[row], START] + offset]


@inner_kernel
def _word_end(data: np.ndarray, start: int, stop: int) -> int:
    while start < stop and data[start] != SPACE:
        start += 1
    return start


@tight_kernel
def _blank_words(
    data: np.ndarray, values: np.ndarray, codes: np.ndarray, texts: np.ndarray, offsets: np.ndarray
) -> None:
    """Overwrite with spaces the words of each row's text that its value in another field holds."""
    for row in range(len(codes)):
        word = np.int64(values[codes[row], START])
        stop = word + values[codes[row], LENGTH] * (codes[row] >= 0)
        while word < stop:
            end, start = _word_end(data, word, stop), offsets[row]
            while start < offsets[row + 1]:
                finish = _word_end(texts, start, offsets[row + 1])
                if finish - start == end - word and hash_bytes(texts, start, finish) == hash_bytes(
                    data, word, end
                ):
                    for position in range(start, finish):
                        texts[position] = SPACE
                start = finish + 1
            word = end + 1
