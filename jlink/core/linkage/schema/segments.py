"""Split a column such as "SMITH, John A" into the parts that another table holds apart.

A hidden Markov model labels each word with its part, as in Churches and others (2002). The other table's columns
give the words of each part, and likely matches give the order.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from jlink.core.kernels import tight_kernel
from jlink.core.linkage.schema.sampled import SampledField
from jlink.core.linkage.values.distinct import Distinct
from jlink.core.linkage.values.texts import clean

SHAPES = 24  # a word's length up to 8, for letters, digits and both


class Words(NamedTuple):
    """Of some texts, as they were written."""

    offsets: np.ndarray  # (texts + 1,)
    spelt: pa.Array
    hashes: np.ndarray  # once cleaned
    shapes: np.ndarray
    after_comma: np.ndarray

    @classmethod
    def of(cls, texts: pa.Array) -> "Words":
        spaced = pc.replace_substring_regex(texts.fill_null(""), r",(\D)", r", \1")
        lists = pc.utf8_split_whitespace(pc.utf8_trim_whitespace(spaced))
        spelt = lists.flatten()
        cleaned = clean(spelt, spaces=False)
        letters, digits = (
            np.array(is_so(cleaned.arrow())) for is_so in (pc.ascii_is_alpha, pc.ascii_is_decimal)
        )
        shapes = np.clip(np.diff(cleaned.offsets), 1, 8) - 1 + 8 * np.where(letters, 0, 2 - digits)
        commas = np.roll(np.array(pc.ends_with(spelt, ",")), 1).astype(np.int64)
        return cls(np.array(lists.offsets, np.int64), spelt, cleaned.hashes(), shapes, commas)

    @property
    def owners(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.offsets) - 1), np.diff(self.offsets))


@dataclass(frozen=True)
class Segmenter:
    """The states are the parts, and then one for the words of none. A last one starts and ends a text."""

    known: pd.Index  # hashes of words
    by_word: np.ndarray  # (known + 1, states) the chance of each, with none for a word that is not known
    by_shape: np.ndarray  # (shapes, states) the chance of one new word of that shape
    transitions: np.ndarray  # (2, states + 1, states + 1) log chances, without and with a comma

    @classmethod
    def of(cls, whole: SampledField, parts: Sequence[SampledField], pairs: np.ndarray) -> "Segmenter":
        """The first record of each pair has the `whole`, and the second the `parts`."""
        words = Words.of(pa.array(whole.raw_texts(pairs[:, 0]), pa.string()))
        labels, clear = _labelled(
            words, [Words.of(pa.array(part.raw_texts(pairs[:, 1]), pa.string())) for part in parts]
        )
        states, used = len(parts) + 1, clear[words.owners]
        first = np.isin(np.arange(len(labels)), words.offsets)
        counts = np.zeros((2, states + 1, states + 1))
        np.add.at(
            counts, (words.after_comma * ~first, np.where(first, states, np.roll(labels, 1)), labels), used
        )
        np.add.at(counts, (0 * labels, labels, 0 * labels + states), used & np.roll(first, -1))
        counts += 0.3

        seen = [Words.of(part.originals.by_row().drop_null()) for part in parts]
        spare = used & (labels == len(parts))
        examples = [*((one.hashes, one.shapes) for one in seen), (words.hashes[spare], words.shapes[spare])]
        known = pd.Index(np.unique(np.concatenate([hashes for hashes, _ in examples])))
        times = np.column_stack(
            [np.bincount(known.get_indexer(one), minlength=len(known) + 1) for one, _ in examples]
        )
        shapes = np.column_stack([np.bincount(one, minlength=SHAPES) for _, one in examples]) + 0.05
        new = ((times == 1).sum(axis=0) + 1) / (times.sum(axis=0) + 1)  # Good and Turing
        by_shape = shapes / shapes.sum(axis=0) * new / (len(known) + 1)
        by_word = times / (times.sum(axis=0) + 1)
        return cls(known, by_word, by_shape, np.log(counts / counts.sum(axis=(0, 2), keepdims=True)))

    def part(self, texts: pa.Array, state: int) -> pa.Array:
        words = Words.of(texts)
        emissions = np.log(self.by_word[self.known.get_indexer(words.hashes)] + self.by_shape[words.shapes])
        labels = np.empty(len(emissions), np.int64)
        _viterbi(
            words.offsets,
            words.after_comma,
            self.transitions,
            emissions,
            np.empty(emissions.shape, np.int8),
            labels,
        )
        offsets = np.append(0, np.cumsum(labels == state))[words.offsets]
        lists = pa.LargeListArray.from_arrays(offsets, words.spelt.filter(labels == state))
        return pc.utf8_trim(pc.binary_join(lists, pa.scalar(" ", words.spelt.type)), ", ")


@dataclass(frozen=True)
class Segment:
    segmenter: Segmenter
    state: int

    def __call__(self, values: Distinct, rows: pd.DataFrame) -> Distinct:
        return values.respelt(self.segmenter.part(values.texts, self.state)).used()


def _labelled(words: Words, parts: Sequence[Words]) -> tuple[np.ndarray, np.ndarray]:
    """The part that each word is found in; and the pairs that leave no doubt, all their parts being found."""
    keys, texts = words.hashes + words.owners, len(words.offsets) - 1
    found = np.array([np.isin(keys, part.hashes + part.owners) for part in parts])
    spare, lost = ~found.any(axis=0), np.zeros(texts)
    for own, part in zip(
        found, parts, strict=True
    ):  # a word of the same shape is taken for a missing one, misspelt
        absent = ~np.isin(part.hashes + part.owners, keys)
        own |= spare & np.isin(
            words.owners * SHAPES + words.shapes, (part.owners * SHAPES + part.shapes)[absent]
        )
        lost += np.bincount(part.owners, absent, texts)
    doubt = lost + np.bincount(words.owners, found.sum(axis=0) > 1, texts)
    return np.where(found.any(axis=0), found.argmax(axis=0), len(parts)), doubt <= np.quantile(doubt, 0.2)


@tight_kernel
def _viterbi(
    offsets: np.ndarray, commas: np.ndarray, transitions: np.ndarray, scores: np.ndarray, back: np.ndarray,
    labels: np.ndarray,
) -> None:  # fmt: skip
    """`scores` come in as the emissions."""
    states = scores.shape[1]
    for text in range(len(offsets) - 1):
        first, last = offsets[text], offsets[text + 1] - 1
        for word in range(first, last + 1):
            for state in range(states):
                best = transitions[0, states, state] if word == first else -np.inf
                for before in range(states * (word > first)):
                    score = scores[word - 1, before] + transitions[commas[word], before, state]
                    if score > best:
                        best, back[word, state] = score, before
                scores[word, state] += best + transitions[0, state, states] * (word == last)
        for word in range(last, first - 1, -1):
            labels[word] = back[word + 1, labels[word + 1]] if word < last else 0
            for state in range(states * (word == last)):
                labels[word] = state if scores[word, state] > scores[word, labels[word]] else labels[word]
