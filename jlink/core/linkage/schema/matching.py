"""From the tables' columns to fields: find likely matches, pair the columns by them, and bring them into line."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from operator import itemgetter

import numpy as np

from jlink.core.linkage.schema import compound
from jlink.core.linkage.schema.columns import On, named_fields, plain
from jlink.core.linkage.schema.derived import batteries, by_fineness, copies, correlates, dependants
from jlink.core.linkage.schema.distributions import Edge, by_distribution
from jlink.core.linkage.schema.pairing import FEW_SEEDS, pair_columns
from jlink.core.linkage.schema.sampled import Sample, SampledField
from jlink.core.linkage.schema.seeds import bags_of, find_seeds
from jlink.core.linkage.schema.spec import Source

ENOUGH_SEEDS = 100

Group = list[SampledField]  # columns that hold one variable, or parts of it

# Headers only nominate the parts of a place or a date; the values must bear them out.
_COORDINATES = r"lat|^y$|north|bredd", r"lon|lng|^x$|east"
_DATE_PARTS = (
    r"year|yr$|yyyy|anno|jahr|annee|^ano|ar$|^.?y$",
    r"month|mon$|mm$|mes|monat|mois|manad|^.?m$",
    r"day|dd$|giorno|gg$|tag$|jour|^dia|dag$|^.?d$",
)


@dataclass(frozen=True)
class Columns:
    """The columns of a sample, each as a field of its own."""

    sample: Sample
    every: list[SampledField]
    named: dict[str, Group]  # by `on`, or by a header in common
    parts: Collection[SampledField] = ()  # of places and dates, which stand among the columns as wholes too

    @classmethod
    def of(cls, sample: Sample, on: On, by_values: bool) -> "Columns":
        named = {
            spec.name: [
                sample.column(at, spec.name, source) for at, source in enumerate(spec.sources) if source
            ]
            for spec in named_fields(sample.tables, sample.labels, on)
        }
        every = [column for group in named.values() for column in group]
        if not by_values:
            return cls(sample, every, named)
        taken = {(column.table, *column.source.columns) for column in every}
        every += [
            sample.column(at, str(name), Source.of(name))
            for at, table in enumerate(sample.tables)
            for name in table.columns
            if (at, name) not in taken
        ]
        tables = [[column for column in every if column.table == at] for at in sample.order]
        found = [parts for columns in tables if (parts := _coordinates(columns))]
        wholes = sorted((joined_column(_like(found[0], parts)) for parts in found), key=lambda one: one.table)
        if len(wholes) >= min(2, len(tables)):
            named[wholes[0].name] = list(wholes)
        alone = [
            [one for one in columns if (one.table, *one.source.columns) not in taken] for columns in tables
        ]
        dates = [one for columns in alone for one in columns if one.kind == "date"]
        if len(dates) == 1 and (split := [parts for columns in alone if (parts := _date_parts(columns))]):
            found, wholes = found + split, wholes + (joined := list(map(joined_column, split)))
            named[dates[0].name] = dates + joined
        return cls(sample, every + wholes, named, [part for parts in found for part in parts])

    def of_table(self, table: int) -> list[SampledField]:
        return by_fineness([column for column in self.every if column.table == table])

    @cached_property
    def copies(self) -> dict[SampledField, SampledField]:
        tables = (self.of_table(table) for table in self.sample.order)
        return {
            copy: original
            for columns in tables
            for copy, original in copies([c for c in columns if len(c.source.columns) < 2]).items()
        }

    @cached_property
    def headers(self) -> set[Edge]:
        pairs = [pair for group in self.named.values() for pair in combinations(group, 2)]
        return {*pairs, *((other, one) for one, other in pairs)}

    @cached_property
    def seeds(self) -> np.ndarray:
        """Of the finest structure in the tables; of a coarse one only if nothing shows a finer."""
        tables = [
            [
                column
                for column in self.of_table(table)
                if column not in self.copies and column not in self.parts
            ]
            for table in self.sample.order
        ]
        tags = {column: tag for tag, column in enumerate(tables[0], 1) if len(tables) == 1}
        for others in tables[1:]:
            for one, other in by_distribution(tables[0], others, self.headers, 0.8):
                tags[one] = tags[other] = tables[0].index(one) + 1

        def search(columns: Sequence[SampledField], discounted: bool) -> np.ndarray:
            if not any(len(column.counts) for column in columns):
                return np.zeros((0, 2), np.int64)
            bags = bags_of(self.sample, columns, [tags.get(column, 0) for column in columns], discounted)
            found = [find_seeds(self.sample, bags, columns, thorough=False)]
            if len(found[0][0]) < ENOUGH_SEEDS and self.sample.whole:  # the keys may have no rare values
                found.append(find_seeds(self.sample, bags, columns, thorough=True))
            return max(found, key=itemgetter(1))[0]

        following = {
            column
            for columns in tables
            for find in (dependants, correlates, batteries)
            for column in find(columns)
        }
        usable = [column for columns in tables for column in columns]
        seeds = search([column for column in usable if column not in following], True)
        if len(seeds) >= FEW_SEEDS or not self.sample.whole:
            return seeds
        # Where every entity has many rows, as in a panel, it looks like a group. But it has a name of its own.
        coarse = search(usable, False)
        names = [column for column in tables[0] if column.worded][:1]
        agree = len(tables) == 1 and names and len(coarse) and names[0].differs(coarse).mean() < 0.3
        return coarse if agree else seeds

    def seeds_between(self, one: int, other: int) -> np.ndarray:
        """With the record of table `one` first."""
        pairs = np.concatenate([self.seeds, self.seeds[:, ::-1]])
        return pairs[(self.sample.table[pairs] == [one, other]).all(axis=1)]

    def paired(self) -> list[Group]:
        """By their values. Each table is paired with the widest, and its other columns go by their headers."""
        order = self.sample.order
        widest = max(order, key=lambda table: len(self.sample.tables[table].columns))
        groups = {column: [column] for column in self.every}

        def join(one: SampledField, other: SampledField) -> None:
            merged = list(dict.fromkeys(groups[one] + groups[other]))
            groups.update(dict.fromkeys(merged, merged))

        derived = {*self.copies, *self.parts}
        for table in (table for table in order if table != widest):
            columns, seeds = (self.of_table(widest), self.of_table(table)), self.seeds_between(widest, table)
            for edge in pair_columns(*columns, seeds, self.headers, derived):
                join(*edge)
        for group in self.named.values():
            for one, other in combinations(group, 2):
                apart = not {column.table for column in groups[one]} & {
                    column.table for column in groups[other]
                }
                if apart and widest not in (one.table, other.table):
                    join(one, other)
        return [sorted(group, key=self.every.index) for column, group in groups.items() if group[0] is column]


def _finer_than_hundredths(numbers: np.ndarray) -> np.ndarray:
    return np.abs((numbers * 100 + 0.5) % 1 - 0.5) > 1e-6


def _coordinates(columns: Sequence[SampledField]) -> Group:
    """A latitude and a longitude: by their headers, or as the only two columns of finely measured degrees."""
    degrees = [one for one in columns if one.kind == "number" and compound.are_degrees(one.numbers)]
    copied = copies(degrees) if len(degrees) > 2 else {}
    degrees = [one for one in by_fineness(degrees) if one not in copied]
    hinted = [[one for one in degrees if re.search(hint, plain(one.name))] for hint in _COORDINATES]
    if all(len(some) == 1 for some in hinted) and hinted[0] != hinted[1]:
        return hinted[0] + hinted[1]
    fine = [one for one in degrees if _finer_than_hundredths(np.unique(one.numbers)).mean() > 0.3]
    if len(fine) != 2:
        return []
    fine.sort(key=lambda one: (not compound.within(one.numbers, -66, 72), -np.nanmedian(one.numbers)))
    return fine if compound.within(fine[0].numbers, -90, 90) else []


def _date_parts(columns: Sequence[SampledField]) -> Group:
    """Likely matches show these too, whatever their headers, but the tables may hold too few."""
    parts = [
        [one for one in columns if re.search(hint, plain(one.name)) and compound.within(one.numbers, *ends)]
        for hint, ends in zip(_DATE_PARTS, compound.DATE_RANGES, strict=True)
    ]
    found = [some[0] for some in parts if len(some) == 1]
    return found if len(set(found)) == 3 else []


def _like(first: Group, parts: Group) -> Group:
    """In the order that puts them nearest to the first table's."""
    wanted, own = (
        np.array([np.nanmedian(one.numbers[one.numbers != 0]) for one in some]) for some in (first, parts)
    )
    return parts if np.abs(own - wanted).sum() <= np.abs(own[::-1] - wanted).sum() + 1 else parts[::-1]


def joined_column(parts: Group) -> SampledField:
    sample, table = parts[0].sample, parts[0].table
    source = compound.joined([part.source.columns[0] for part in parts], sample.tables[table])
    return sample.column(table, ", ".join(part.name for part in parts), source)
