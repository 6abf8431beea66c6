"""Fields that repeat others, and would count the same evidence twice."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from jlink.core.linkage.encoding.distinct import Distinct
from jlink.core.linkage.encoding.fields import Field, encode
from jlink.core.linkage.encoding.records import Records
from jlink.core.linkage.encoding.text import HASH


def without_repeats(records: Records, labels: Sequence[str]) -> tuple[dict[str, Field], dict[str, str]]:
    """Take out of a text (a full name) the words that other fields hold (the surname), and drop mere copies.

    Gives the fields that were changed and those that were dropped, each with the reason.
    """
    rows = records.rows[:: max(1, len(records) // 200)]

    def words_of(field: Field) -> list[set[str]]:
        return [set(field.text(code).split()) for code in field.codes[rows]]

    fields = {field.name: field for field in records.fields if field.name not in records.custom}
    words = {name: words_of(field) for name, field in fields.items()}
    changed, dropped = {}, {}
    for name in sorted(list(fields)[::-1], key=lambda name: sum(map(len, words[name]))):
        field = fields.pop(name)
        copied = [other for other in fields if words[other] == words[name] and _equal(field, fields[other])]
        held = [other for other in fields if field.kind == "text" and _within(words[other], words[name])]
        others = " and ".join(map(repr, copied[:1] or held))
        rest = (
            _without_words(field, [fields[other] for other in held], labels) if held and not copied else field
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
    first, second = (np.append(one.values[:, HASH], 0)[one.codes] for one in (field, other))
    return len(first) > 8 and np.array_equal(first, second)


def _within(parts: list[set[str]], wholes: list[set[str]]) -> bool:
    inside = [part <= whole for part, whole in zip(parts, wholes, strict=True) if part and whole]
    return len(inside) >= 5 and sum(inside) > 0.8 * len(inside)


def _without_words(field: Field, others: list[Field], labels: Sequence[str]) -> Field:
    codes = np.column_stack([one.codes for one in (field, *others)])
    combinations, rows = np.unique(codes, axis=0, return_inverse=True)
    texts = [[one.text(code).split() for code in range(len(one.values))] + [[]] for one in (field, *others)]
    rests = []
    for code, *other_codes in combinations.tolist():
        held = {word for text, other in zip(texts[1:], other_codes, strict=True) for word in text[other]}
        rests.append(" ".join(word for word in texts[0][code] if word not in held))
    parts = [
        Distinct(pa.array(rests, pa.large_string()), table).used() for table in np.split(rows, field.splits)
    ]
    return encode(field.name, "text", parts, labels)
