"""A column of any type as its distinct texts."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from jlink.core.linkage.values.texts import Texts, number_hashes
from jlink.core.tables.frames import TEXT, as_arrow_text

SAMPLE = 300


class Distinct(NamedTuple):
    texts: pa.Array
    rows: np.ndarray  # each row's place in `texts`, or -1 where it is missing

    @classmethod
    def missing(cls, rows: int) -> "Distinct":
        return cls(pa.array([], pa.large_string()), np.full(rows, -1))

    def lowest(self, count: int) -> pa.Array:
        """The texts with the lowest hashes: a sample that is the same in any row order, and that can be merged."""
        hashes = Texts.of(self.texts).hashes()
        chosen = np.argpartition(hashes, count)[:count] if len(hashes) > count else np.arange(len(hashes))
        return self.texts.take(chosen[np.argsort(hashes[chosen])])

    def sample(self) -> pa.Array:
        """A few of the texts that are not blank."""
        texts = pc.utf8_trim_whitespace(self.lowest(SAMPLE))
        return texts.filter(pc.not_equal(texts, ""))

    def recoded(self, classes: Mapping[Any, Any]) -> "Distinct":
        olds, news = (
            distinct(pd.Series(list(side), dtype=object)).spelt() for side in (classes, classes.values())
        )
        new = {str(old).strip().casefold(): text for old, text in zip(olds, news, strict=True)}
        texts = [new.get(text.strip().casefold(), text) or "" for text in self.texts.to_pylist()]
        return Distinct(pa.array(texts, pa.large_string()), self.rows)

    def used(self) -> "Distinct":
        """Without repeated texts, and without those that no row holds."""
        return encoded(self.by_row())

    def respelt(self, texts: pa.Array) -> "Distinct":
        """With another text in the place of each."""
        return Distinct(texts.cast(pa.large_string()).fill_null(""), self.rows)

    def by_row(self) -> pa.Array:
        return self.texts.take(pa.array(self.rows, mask=self.rows < 0))

    def spelt(self) -> list[str | None]:
        return self.by_row().to_pylist()


def distinct(series: pd.Series) -> Distinct:
    series = as_arrow_text(series)
    if isinstance(series.dtype, pd.CategoricalDtype) or series.dtype == object:
        series = pd.Series(series.to_numpy(object), dtype=object).map(_spell, na_action="ignore").astype(TEXT)
    elif isinstance(series.dtype, pd.DatetimeTZDtype):  # pyarrow 18 cannot spell a time with a fixed offset
        series = series.dt.tz_localize(None)
    elif series.dtype.kind not in "iufbM" and not pd.api.types.is_string_dtype(series):
        series = series.astype(TEXT)
    return encoded(pa.array(series, from_pandas=True))


def encoded(array: pa.Array) -> Distinct:
    array = array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
    if pa.types.is_string(array.type) or pa.types.is_large_string(array.type):
        # Several times faster than Arrow's own dictionary encoding.
        rows, firsts = number_hashes(
            Texts.of(array).hashes(), array.is_valid().to_numpy(zero_copy_only=False)
        )
        return Distinct(array.take(firsts).cast(pa.large_string()), rows)
    coded = pc.dictionary_encode(array)
    values = coded.dictionary
    if pa.types.is_floating(values.type) and pc.all(pc.less(pc.abs(values), 2.0**53)).as_py():
        whole = pc.all(pc.equal(pc.floor(values), values)).as_py()
        values = values.cast(pa.int64()) if whole else values  # or a long code would gain an exponent
    return Distinct(values.cast(pa.large_string()), coded.indices.fill_null(-1).to_numpy())


def _spell(value: object) -> str:
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)
