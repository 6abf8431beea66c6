"""Lists of e-mail addresses, codes or names, in which any item may agree with any."""

import html
import re
from collections.abc import Sequence
from typing import ClassVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from jlink.core.kernels import tight_kernel
from jlink.core.linkage.comparators import levels as lv
from jlink.core.linkage.comparators.base import Comparator, Examples, Grading
from jlink.core.linkage.comparators.keys import START3, WHOLE_VALUE, RareWord
from jlink.core.linkage.comparators.strings import edits
from jlink.core.linkage.values.texts import Texts, clean
from jlink.core.linkage.values.vocabulary import BIT, BITS, FIRST_WORD, HASH, LENGTH, START, WORDS, Vocabulary

CONTAINED, MOST, SOME, TYPO = range(3, 7)
SEPARATOR = r"[;|,\n]|\*\*"


class Items(Comparator):
    kind = "list"
    keys: ClassVar = {"": WHOLE_VALUE, "word": RareWord(0), "word2": RareWord(1), "start": START3}
    worded = long_tailed = True

    @staticmethod
    def recognises(examples: Examples) -> bool:
        """Lists of phrases are better compared as text, and so is "Smith, John"."""
        lists = [
            [item for item in re.split(SEPARATOR, html.unescape(text)) if item.strip()]
            for text in examples.texts
        ]
        several = [(text, items) for text, items in zip(examples.texts, lists, strict=True) if len(items) > 1]
        if len(several) < 0.1 * len(lists) or len(examples.numbers):
            return False
        phrases = [
            bool(re.search(r"[^\W\d]\.? +\w|\w +[^\W\d]", item)) for _, items in several for item in items
        ]
        # Commas part the words of names and addresses too, so only codes and quoted items count with those.
        words = [
            not re.search(r"[;|\n*']", text) and not all(re.search(r"[\d@]", item) for item in items)
            for text, items in several
        ]
        return bool(np.mean(phrases) < 0.2 and np.mean(words) < 0.5)

    def clean(self, texts: Sequence[pa.Array], name: str, labels: Sequence[str]) -> Texts:
        """Each item becomes one word."""
        parted = pc.replace_substring_regex(pa.concat_arrays(texts), SEPARATOR, ";")
        return clean(pc.replace_substring_regex(parted, r"[^\pL\pM\pN;]", ""))

    def levels(self, signed: bool) -> lv.ComparisonLevels:
        levels = {
            CONTAINED: ("all items of one in the other", lv.CLOSE, 0.25),
            MOST: ("half the items in common", lv.CLOSE, 0.15),
            SOME: ("an item in common", lv.FAR, 0.08),
            TYPO: ("an item with a typo", lv.FAR, 0.04),
        }
        return lv.ComparisonLevels.between(self.kind, 0.002, levels)

    def grade(self, vocabulary: Vocabulary, pairs: Grading) -> None:
        _grade(*pairs, vocabulary.data, vocabulary.values, vocabulary.words)


@tight_kernel
def _grade(
    left: np.ndarray, right: np.ndarray, todo: np.ndarray, signed: bool, smoothing: float, masks: np.ndarray,
    levels: np.ndarray, term_frequency: np.ndarray, data: np.ndarray, values: np.ndarray, words: np.ndarray,
) -> None:  # fmt: skip
    for pair in todo:
        x, y, shared, rarest, typo = left[pair], right[pair], 0, 0, False
        few = values[x, WORDS] * values[y, WORDS] <= 16
        for one in range(values[x, FIRST_WORD], values[x, FIRST_WORD] + values[x, WORDS]):
            for other in range(values[y, FIRST_WORD], values[y, FIRST_WORD] + values[y, WORDS]):
                if words[one, HASH] == words[other, HASH]:
                    shared, rarest = shared + 1, max(rarest, words[one, BITS])
                    break
                length_a, length_b = np.int64(words[one, LENGTH]), np.int64(words[other, LENGTH])
                if few and not typo and length_a > 4 and abs(length_a - length_b) < 2:
                    a, b = np.int64(words[one, START]), np.int64(words[other, START])
                    typo = edits(data, a, length_a, b, length_b, masks) == 1
        fewest = min(values[x, WORDS], values[y, WORDS])
        if shared:
            levels[pair] = CONTAINED if shared >= fewest else MOST if 2 * shared >= fewest else SOME
            term_frequency[pair] = 2.0 ** (-rarest / BIT)
        elif typo:
            levels[pair] = TYPO
