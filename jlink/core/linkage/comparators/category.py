"""Categories: a few labels, which agree or do not."""

import re
from collections.abc import Sequence

import pyarrow as pa

from jlink.core.linkage.comparators import levels as lv
from jlink.core.linkage.comparators.base import FILLERS, NONE, Comparator, Examples
from jlink.core.linkage.values.texts import Texts, romanised

MAX_CATEGORIES = 24
SEXES = dict.fromkeys(["m", "man", "maschio", "uomo", "masculino", "homme", "mann"], "male")
SEXES |= dict.fromkeys(
    ["f", "w", "k", "woman", "femmina", "donna", "femenino", "femme", "frau", "kvinna"], "female"
)


class Category(Comparator):
    kind = "category"
    screen, contextual = NONE, True

    @staticmethod
    def recognises(examples: Examples) -> bool:
        return examples.distinct <= MAX_CATEGORIES and examples.repeated and not len(examples.numbers)

    def clean(self, texts: Sequence[pa.Array], name: str, labels: Sequence[str]) -> Texts:
        """Signs are kept, for they are all that tells A+ from A- and <5 from >5."""
        spelt = (romanised(text).lower() for text in pa.concat_arrays(texts).to_pylist())
        signed = (" ".join(re.findall(r"[a-z0-9]+|[+<>=]|-$|^-", text)) for text in spelt)
        whole = [re.sub(r"^0*(\d+)( 0)?$", r"\1", label) for label in signed]
        known = [SEXES.get(label, label) for label in whole]
        sexes = {"male", "female"} <= set(known) and len(set(known) - set(FILLERS)) <= 4
        return Texts.of(pa.array(known if sexes else whole, pa.string()))

    def levels(self, signed: bool) -> lv.ComparisonLevels:
        return lv.ComparisonLevels.between(self.kind, 0.3, {})
