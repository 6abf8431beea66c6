"""Learn from likely matches how two tables write one thing differently: age ten years on, NY for New York."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from jlink.core.linkage.comparators.date import are_years
from jlink.core.linkage.schema.sampled import SampledField
from jlink.core.linkage.schema.spec import Step
from jlink.core.linkage.values.distinct import Distinct
from jlink.core.linkage.values.texts import clean
from jlink.core.tables.dates import date_parts
from jlink.core.tables.numbers import parse_numbers
from jlink.core.wording import counted

LEAST_PAIRS = 8
DATE_PARTS = ("year", "month", "day")


class Relation(NamedTuple):
    """A change to one column that brings it into line with another."""

    agreement: float  # beyond chance, among the likely matches, once it is made
    column: SampledField
    step: Step | None = None  # None if the two are close as they stand
    note: str = ""


@dataclass(frozen=True)
class DatePart:
    part: int

    def __call__(self, values: Distinct, rows: pd.DataFrame) -> Distinct:
        numbers = date_parts(values.texts)[:, self.part]
        return values.respelt(pa.array(numbers, mask=numbers == 0)).used()


@dataclass(frozen=True)
class Linear:
    sign: int
    shift: int

    def __call__(self, values: Distinct, rows: pd.DataFrame) -> Distinct:
        return values.respelt(
            pa.array(self.sign * parse_numbers(values.texts) + self.shift, from_pandas=True)
        )


@dataclass(frozen=True)
class Cut:
    """The first so many letters and digits or, if negative, the last."""

    width: int

    def __call__(self, values: Distinct, rows: pd.DataFrame) -> Distinct:
        texts = pc.replace_substring(clean(values.texts).arrow(), " ", "")
        return values.respelt(
            pc.utf8_slice_codeunits(texts, *((0, self.width) if self.width > 0 else (self.width,)))
        ).used()


@dataclass(frozen=True)
class Recode:
    labels: Mapping[str, str]
    complete: bool  # other labels are unknown to the other table, and so are as good as missing

    def __call__(self, values: Distinct, rows: pd.DataFrame) -> Distinct:
        texts = (
            self.labels.get(_label(text), "" if self.complete else text) for text in values.texts.to_pylist()
        )
        return values.respelt(pa.array(texts, pa.large_string())).used()


def best_relation(one: SampledField, other: SampledField, pairs: np.ndarray) -> Relation | None:
    """The first record of each pair has `one`. Where it makes no difference, it is `other` that changes."""
    pairs = pairs[(one.codes[pairs[:, 0]] >= 0) & (other.codes[pairs[:, 1]] >= 0)]
    if len(pairs) < LEAST_PAIRS:
        return None
    # Relatives may blur what the pairs with most in common, which come first, show clearly.
    found = [
        relation._replace(agreement=relation.agreement - doubt)
        for some, doubt in ((pairs, 0), (pairs[: len(pairs) // 4], 0.2))[: 1 + (len(pairs) > 100)]
        for find in (_by_numbers, _by_cutting, _by_labels)
        for relation in (*find(other, one, some[:, ::-1]), *find(one, other, some))
    ]
    return max(found, key=lambda relation: round(relation.agreement, 1), default=None)


def kappa(agree: Callable[..., Any], first: np.ndarray, second: np.ndarray) -> float:
    """Cohen's, less a standard error or two, so that a few pairs prove little."""
    observed, chance = agree(first, second).mean(), agree(first, np.roll(second, len(second) // 2)).mean()
    return float(
        (observed - chance - 2 * np.sqrt((chance + 0.02) * (1 - chance) / len(first))) / (1.001 - chance)
    )


def _by_numbers(column: SampledField, target: SampledField, pairs: np.ndarray) -> Iterator[Relation]:
    if not (column.spec.comparator.measured and target.spec.comparator.measured):
        return
    own, wanted = column.numbers[pairs[:, 0]], target.numbers[pairs[:, 1]]
    if column.kind == "date" and target.whole_numbers:
        parts = date_parts(pa.array(column.texts(pairs[:, 0])))
        for part, name in enumerate(DATE_PARTS):
            yield Relation(
                kappa(np.equal, parts[:, part], wanted), column, DatePart(part), f"the {name} of the date"
            )
    elif column.kind == target.kind:
        for reach in np.quantile(np.abs(own - np.roll(wanted, len(own) // 2)), [0.1, 0.3]):
            lag = np.median(wanted - own).clip(-reach, reach)
            yield Relation(kappa(partial(np.isclose, rtol=0, atol=reach), own + lag, wanted) - 0.1, column)
    if column.whole_numbers and target.whole_numbers:
        for sign in (1, -1)[: 1 + (are_years(wanted) and not are_years(own))]:  # an age gives a year of birth
            gaps = pd.Series(wanted - sign * own).value_counts().sort_index()
            shift = int(gaps.idxmax())
            if gaps[shift] >= max(LEAST_PAIRS, 2 * gaps.get(0, 0)) and len(column.counts) > 5:
                near = partial(np.isclose, rtol=0, atol=len(column.counts) > 30)  # a birthday may lie between
                agreement = kappa(near, sign * own + shift, wanted)
                note = f"shifted by {shift:+}" if sign > 0 else f"shifted to {shift} less the age"
                yield Relation(agreement, column, Linear(sign, shift), note)


def _by_cutting(column: SampledField, target: SampledField, pairs: np.ndarray) -> Iterator[Relation]:
    if column.kind not in ("code", "name") or target.kind not in ("code", "name", "number", "category"):
        return
    own, wanted = (one.texts(side) for one, side in zip((column, target), pairs[:200].T, strict=True))
    width = int(np.quantile(list(map(len, wanted)), 0.95, method="lower"))
    if np.median(list(map(len, own))) > width:
        for end, cut in (("first", slice(width)), ("last", slice(-width, None))):
            parts = np.array([text.replace(" ", "")[cut].lstrip("0") for text in own], object)
            step = Cut(width if end == "first" else -width)
            yield Relation(
                kappa(np.equal, parts, np.array(wanted, object)), column, step, f"cut to its {end} {width}"
            )


def _by_labels(column: SampledField, target: SampledField, pairs: np.ndarray) -> Iterator[Relation]:
    own, wanted = column.codes[pairs[:, 0]], target.codes[pairs[:, 1]]
    if 3 * max(len(np.unique(own)), len(np.unique(wanted))) > len(pairs) or "date" in (
        column.kind,
        target.kind,
    ):
        return
    cells, counts = np.unique(own.astype(np.int64) << 32 | wanted, return_counts=True)
    changed = column.coded.hashes[cells >> 32] != target.coded.hashes[cells & 0xFFFFFFFF]
    usual = counts > np.maximum(0.6 * np.bincount(own)[cells >> 32], 1)
    if counts[changed & usual].sum() < 0.02 * len(pairs):  # chance and common typos give that many
        return
    forth, back = _predictability(own, wanted), _predictability(wanted, own)
    if min(forth, back) < 0.4 or forth < back - 0.1:  # the finer labels take the coarser
        return
    olds, news = list(map(_label, column.raw_texts(pairs[:, 0]))), target.raw_texts(pairs[:, 1])
    spelling = dict(zip(wanted.tolist(), news, strict=True))
    native = dict(zip(target.texts(pairs[:, 1]), wanted.tolist(), strict=True))
    meant = dict(zip(olds, map(native.get, column.texts(pairs[:, 0])), strict=True))  # as the labels stand
    together, of_old, of_new = (
        Counter(zip(olds, wanted.tolist(), strict=True)),
        Counter(olds),
        Counter(wanted.tolist()),
    )
    foreign = np.mean([meant[old] is None for old in olds]) > 0.5
    labels = {
        old: spelling[new]
        for (old, new), count in together.items()
        if count >= (2 if foreign else 4) and count > 0.6 * of_old[old]
        and (meant[old] is None or (meant[old] != new and count > 0.75 * of_new[new]))
    }  # fmt: skip
    if labels:
        kept = {old: old for old in of_old if meant[old] is not None}
        yield Relation(
            np.sqrt(forth) - 0.15,
            column,
            Recode(kept | labels, bool(foreign)),
            f"{counted(len(labels), 'label')} recoded",
        )


def _predictability(given: np.ndarray, other: np.ndarray) -> float:
    """How far two pairs that share one value share the other, beyond chance."""
    order = np.argsort(given, kind="stable")
    same = np.flatnonzero(np.diff(given[order]) == 0)
    chance = ((np.bincount(other) / len(other)) ** 2).sum()
    observed = (other[order[same]] == other[order[same + 1]]).mean()
    return float((observed - chance - 2 * np.sqrt(chance * (1 - chance) / len(same))) / (1.001 - chance))


def _label(text: str) -> str:
    return re.sub(r"\.0$", "", text.strip().casefold())
