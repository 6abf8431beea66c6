"""Places: a latitude and a longitude, compared by distance and blocked by neighbourhood."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from jlink.core.kernels import tight_kernel
from jlink.core.linkage.comparators import levels as lv
from jlink.core.linkage.comparators.base import Comparator, Examples, Grading
from jlink.core.linkage.comparators.keys import WHOLE_VALUE
from jlink.core.linkage.values.texts import Texts
from jlink.core.linkage.values.vocabulary import Coded, Vocabulary

# A place is one number, which a float holds exactly: its steps north of the pole, and east of the date line.
STEP, EAST_BITS = 1e-5, 26  # degrees, about a metre
METRES = 111_195 * STEP
RADII = (12, 25, 50, 100, 200, 400, 800, 1_500, 3_000, 6_000, 12_000, 25_000, 50_000)  # metres
NEAREST = 3  # the level of the first radius

_DEGREES = r"[-+]?\d{1,3}(?:\.\d+)?(?:e-\d+)?"
_POINT = rf"^\s*(?P<wkt>POINT ?)?[(\[]?\s*(?P<first>{_DEGREES})\s*[,; ]\s*(?P<second>{_DEGREES})\s*[)\]]?\s*$"


@dataclass(frozen=True)
class Cell:
    """In two dimensions it takes three staggered grids for close points to share a cell in one."""

    metres: float
    offset: float = 0

    def __call__(self, vocabulary: Vocabulary, codes: np.ndarray) -> np.ndarray:
        return self.of(vocabulary.numbers.take(codes))

    def of(self, places: np.ndarray) -> np.ndarray:
        north, east = np.floor(np.array(np.divmod(places, 2**EAST_BITS)) * METRES / self.metres + self.offset)
        return (north * 1_000_003 + east) % 2**30


class Place(Comparator):
    kind = "place"
    keys: ClassVar = {"": WHOLE_VALUE} | {
        name + ("", "2", "3")[third]: Cell(metres, third / 3)
        for name, metres in (("fine", 400), ("near", 2_500), ("coarse", 15_000))
        for third in range(3)
    }
    measured = True

    @staticmethod
    def recognises(examples: Examples) -> bool:
        latitude, longitude = coordinates(pa.array(examples.texts, pa.string()))
        return bool(((latitude % 1 > 0) & (longitude % 1 > 0)).mean() > 0.7)

    def clean(self, texts: Sequence[pa.Array], name: str, labels: Sequence[str]) -> Texts:
        latitude, longitude = coordinates(pa.concat_arrays(texts))
        places = np.rint((latitude + 90) / STEP) * 2**EAST_BITS + np.rint((longitude + 180) % 360 / STEP)
        blank = np.isnan(places) | ((latitude == 0) & (longitude == 0))  # what a geocoder gives when it fails
        return Texts.of(
            pa.array(np.nan_to_num(places).astype(np.int64), mask=blank).cast(pa.string()).fill_null("")
        )

    def numbers(self, coded: Coded) -> np.ndarray:
        return np.array(coded.arrow().cast(pa.float64()))

    def levels(self, signed: bool) -> lv.ComparisonLevels:
        levels = {
            NEAREST + step: (
                f"within {metres} m" if metres < 1_000 else f"within {metres / 1_000:g} km",
                lv.CLOSE if metres <= 400 else lv.FAR if metres <= 3_000 else lv.REMOTE,
                0.1 if metres <= 400 else 0.015,
            )
            for step, metres in enumerate(RADII)
        }
        return lv.ComparisonLevels.between(self.kind, 0.001, levels)

    def chains(self) -> list[list[int]]:
        return [list(self.levels(False).levels)[1:]]

    def grade(self, vocabulary: Vocabulary, pairs: Grading) -> None:
        _grade(*pairs, vocabulary.numbers)


def coordinates(texts: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """Latitudes and longitudes, from "45.1, 9.2" or "POINT (9.2 45.1)"; NaN where a text is neither."""
    found = pc.extract_regex(texts, _POINT)
    first, second = (
        np.array(pc.struct_field(found, part).cast(pa.float64()).to_numpy(zero_copy_only=False))
        for part in ("first", "second")
    )
    wkt = pc.not_equal(pc.struct_field(found, "wkt"), "").fill_null(False).to_numpy(zero_copy_only=False)
    turned = wkt | (np.abs(first) > 90)
    latitude, longitude = np.where(turned, second, first), np.where(turned, first, second)
    return np.where((np.abs(latitude) <= 90) & (np.abs(longitude) <= 360), latitude, np.nan), longitude


@tight_kernel
def _grade(
    left: np.ndarray, right: np.ndarray, todo: np.ndarray, signed: bool, smoothing: float, masks: np.ndarray,
    levels: np.ndarray, term_frequency: np.ndarray, places: np.ndarray,
) -> None:  # fmt: skip
    for pair in todo:
        one, other = np.int64(places[left[pair]]), np.int64(places[right[pair]])
        north, east = (
            (one >> EAST_BITS) - (other >> EAST_BITS),
            abs(one % 2**EAST_BITS - other % 2**EAST_BITS),
        )
        if abs(north) * METRES <= RADII[-1]:
            latitude = ((one >> EAST_BITS) - north / 2) * STEP - 90
            distance = METRES * np.hypot(north, min(east, 360 / STEP - east) * np.cos(np.radians(latitude)))
            for step in range(len(RADII) - 1, -1, -1):
                if distance <= RADII[step]:
                    levels[pair] = NEAREST + step
