"""Simulated lists of people who live in households, move house and are written down with mistakes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from numbers import Integral, Real

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from jlink.core.errors import JlinkError
from jlink.core.tables.frames import from_arrow
from jlink.datasets import names

INTERCEPT, SLOPE, NOISE = 20_000, 400, 5_000  # of income on age
CENSUS_DAY = np.datetime64("2025-01-01")
MOST_PEOPLE = 50_000_000

# Shares of records at error=1.
MOVED, RENAMED, NAMES_SWAPPED, INITIAL_ONLY, DATE_SLIPPED, WRONG_SEX = 0.08, 0.015, 0.005, 0.015, 0.04, 0.004
TYPOS = {"first_name": 0.07, "surname": 0.07, "street": 0.08, "postcode": 0.02, "town": 0.03}
MISSING = {
    "first_name": 0.01,
    "surname": 0.005,
    "sex": 0.01,
    "birth_date": 0.03,
    "street": 0.04,
    "postcode": 0.05,
}

Codes = dict[str, np.ndarray]


@dataclass(frozen=True, eq=False)
class People:
    """The lists, which unpack as in `a, b = people()`, and the truth about them."""

    lists: tuple[pd.DataFrame, ...]
    truth: pd.DataFrame  # source, id and entity of each record, in the order of the lists' rows
    population: int
    slope: float = SLOPE

    def __iter__(self) -> Iterator[pd.DataFrame]:
        return iter(self.lists)

    def true_pairs(self, left: int = 0, right: int = 1) -> pd.DataFrame:
        """The ids of records of one person in two lists, or in one list if `left` equals `right`."""
        sides = [self.truth.loc[self.truth["source"] == source, ["id", "entity"]] for source in (left, right)]
        pairs = sides[0].merge(sides[1], on="entity").rename(columns={"id_x": "left", "id_y": "right"})
        pairs = pairs[pairs["left"] < pairs["right"]] if left == right else pairs
        return pairs[["left", "right"]].reset_index(drop=True)

    def __repr__(self) -> str:
        sizes, seen = ", ".join(f"{len(table):,}" for table in self.lists), self.truth["entity"].nunique()
        return f"Simulated lists of {sizes} rows, holding {seen:,} of {self.population:,} people"


def people(
    rows: int = 1000,
    lists: int = 2,
    *,
    error: float = 1,
    coverage: float = 0.7,
    duplicates: float = 0,
    seed: int = 0,
) -> People:
    """Lists that each hold `rows` people, drawn independently from a population of `rows / coverage`.

    rows: the people in each list.
    lists: how many. Only the first has `age`, and only the second `income`.
    error: scales every rate of mistakes and moves; 0 gives clean lists.
    coverage: each list's share of the population.
    duplicates: the share of a list's people who are in it twice.
    seed: the same seed gives the same lists.
    """
    _require("rows", rows, 1, MOST_PEOPLE, Integral)
    _require("lists", lists, 1, 26, Integral)
    _require("seed", seed, 0, 2**64, Integral)
    _require("error", error, 0, 10)
    _require("coverage", coverage, rows / MOST_PEOPLE, 1)
    _require("duplicates", duplicates, 0, 1)
    rng, size = np.random.default_rng(seed), round(rows / coverage)
    everyone = _population(rng, size)
    age = ((CENSUS_DAY - everyone["born"]).astype(int) / 365.25).astype(int)
    extras = [{"age": age}, {"income": np.round(INTERCEPT + SLOPE * age + rng.normal(0, NOISE, size))}]
    tables, truths = [], []
    for source in range(lists):
        caught = rng.choice(size, rows, replace=False)
        entity = rng.permutation(np.r_[caught, caught[: round(duplicates * rows)]])
        recorded = _record(rng, {name: codes[entity] for name, codes in everyone.items()}, size, error)
        ids = _join(chr(ord("A") + source), _padded(np.arange(len(entity)) + 1, len(str(len(entity)))))
        own = {name: values[entity] for name, values in (extras[source] if source < 2 else {}).items()}
        tables.append(from_arrow(pa.table({"id": ids, **recorded, **own}), "the list"))
        truths.append(pd.DataFrame({"source": source, "id": tables[-1]["id"], "entity": entity}))
    return People(tuple(tables), pd.concat(truths, ignore_index=True), size)


def _require(name: str, value: float, low: float, high: float, kind: type = Real) -> None:
    if not (isinstance(value, kind) and low <= value <= high):
        what = "a whole number" if kind is Integral else "a number"
        raise JlinkError(f"{name} must be {what} from {low:,} to {high:,}, not {value!r}")


def _skewed(rng: np.random.Generator, count: int, choices: int, flat: float, power: float = 1) -> np.ndarray:
    """Ranks under the Zipf-Mandelbrot law, which names and town sizes follow."""
    totals = np.cumsum((np.arange(choices, dtype=float) + flat) ** -power)
    return np.searchsorted(totals, rng.random(count) * totals[-1])


def _surnames(rng: np.random.Generator, count: int) -> np.ndarray:
    return _skewed(rng, count, len(names.surnames()), flat=12)


def _homes(rng: np.random.Generator, count: int, population: int) -> Codes:
    """Each street lies in one postcode, and each postcode in one town."""
    town = _skewed(rng, count, int(np.clip(population**0.5 / 2, 5, 2900)), flat=3)
    local_street = rng.integers(0, 20 + population**0.5 * 6 // (town + 3))
    return {
        "town": town,
        "postcode": 10_000 + town * 30 + local_street // 8 % 30,
        "street": (town * 977 + local_street) % len(names.streets()),
        "number": np.minimum(rng.geometric(0.025, count), 999),
    }


def _population(rng: np.random.Generator, size: int) -> Codes:
    """Adults in households of one to five: a head, a partner of about that age, and grown children."""
    household = np.repeat(np.arange(size), rng.choice(5, size, p=[0.32, 0.38, 0.17, 0.1, 0.03]) + 1)[:size]
    place, count = np.arange(size) - np.searchsorted(household, household), household[-1] + 1
    youngest_head = np.where(np.bincount(household) > 2, 46, 21)
    age = rng.triangular(youngest_head, 48, 90)[household]
    age += np.select([place == 1, place > 1], [rng.normal(0, 3, size), rng.normal(-28, 3, size)])
    born = CENSUS_DAY - ((18.01 + abs(age - 18)) * 365.25).astype(int)
    twins = np.flatnonzero((place == 3) & (rng.random(size) < 0.05))
    born[twins] = born[twins - 1]
    male = rng.random(size) < 0.5
    partners = np.flatnonzero((place == 1) & (rng.random(size) < 0.9))
    male[partners] = ~male[partners - 1]
    own_name = rng.random(size) < np.where(place == 1, 0.35, 0.05)
    surname = np.where(own_name, _surnames(rng, size), _surnames(rng, count)[household])
    given = _skewed(rng, size, len(names.given_names("men")), flat=12, power=1.4)
    homes = {name: codes[household] for name, codes in _homes(rng, count, size).items()}
    return {"given": given, "surname": surname, "male": male, "born": born, **homes}


def _record(
    rng: np.random.Generator, true: Codes, population: int, error: float | np.ndarray
) -> dict[str, pa.Array]:
    """What a clerk wrote down about these people."""
    count = len(true["given"])

    def some(share: float) -> np.ndarray:
        return rng.random(count) < share * error

    moved, renamed = some(MOVED), some(RENAMED)
    for name, codes in _homes(rng, int(moved.sum()), population).items():
        true[name][moved] = codes
    true["surname"][renamed] = _surnames(rng, int(renamed.sum()))
    women, men = names.given_names("women"), names.given_names("men")
    first = _words(women + men, true["given"] + true["male"] * len(women))
    last, swapped = _words(names.surnames(), true["surname"]), some(NAMES_SWAPPED)
    first = pc.if_else(some(INITIAL_ONLY), pc.utf8_slice_codeunits(first, 0, 1), first)
    slips = rng.choice([-3653, -365, -30, -10, -1, 1, 10, 30, 365, 3653], count) * some(DATE_SLIPPED)
    fields = {
        "first_name": pc.if_else(swapped, last, first),
        "surname": pc.if_else(swapped, first, last),
        "sex": _words(["F", "M"], (true["male"] ^ some(WRONG_SEX)).astype(int)),
        "birth_date": pa.array(true["born"] + slips).cast(pa.string()),
        "street": _join(_padded(true["number"], 1), " ", _words(names.streets(), true["street"])),
        "postcode": _padded(true["postcode"], 5),
        "town": _words(names.towns(), true["town"]),
    }
    for name, share in TYPOS.items():
        wrong = pa.array(some(share))
        mistyped = _mistype(rng, fields[name].filter(wrong).to_pylist(), digits=name == "postcode")
        fields[name] = pc.replace_with_mask(fields[name], wrong, pa.array(mistyped, pa.string()))
    for name, share in MISSING.items():
        fields[name] = pc.if_else(some(share), None, fields[name])
    return fields


def _mistype(rng: np.random.Generator, words: list[str], digits: bool) -> list[str]:
    """One slip in each word: a character replaced, swapped with the next, dropped or added."""
    width = max(map(len, words), default=0) + 2
    letters = np.array(words, f"U{width}").view(np.uint32).reshape(-1, width)
    lengths, columns = (letters > 0).sum(axis=1, keepdims=True), np.arange(width)
    slip = np.where(lengths > 2, rng.integers(0, 2 if digits else 4, lengths.shape), 3)
    spot = rng.integers(1, np.maximum(lengths - (slip == 1), 2))
    here, after = columns == spot, columns == spot + 1
    shifts = [0, here.astype(int) - after, columns >= spot, -(columns > spot).astype(int)]
    letters = np.take_along_axis(letters, np.minimum(columns + np.choose(slip, shifts), width - 1), axis=1)
    keys = np.array(list("0123456789" if digits else "aaeeiioulnrstmdhcky")).view(np.uint32)
    letters = np.where(here & (slip % 3 == 0), rng.choice(keys, lengths.shape), letters)
    return letters.view(f"U{width}").ravel().tolist()


def _words(vocabulary: Sequence[str], codes: np.ndarray) -> pa.Array:
    return pa.array(vocabulary).take(codes)


def _padded(numbers: np.ndarray, width: int) -> pa.Array:
    return pc.utf8_lpad(pa.array(numbers).cast(pa.string()), width, "0")


def _join(*parts: pa.Array | str) -> pa.Array:
    return pc.binary_join_element_wise(*parts, "")
