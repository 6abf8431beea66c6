"""Which table each of a formula's variables comes from, and their values on pairs of records."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from jlink.core.errors import JlinkError
from jlink.core.linkage import Inputs, Linkage
from jlink.core.stats.design import formula_variables
from jlink.core.stats.formula import Formula, parse_formula
from jlink.core.stats.survey import SurveyDesign
from jlink.core.stats.variables import Variables, column_names
from jlink.core.wording import listed

Home = tuple[int, str]  # a table, and the column's name in it


def suffixes(inputs: Inputs) -> list[str]:
    """As in `Linkage.merged`."""
    count = len(inputs.tables)
    return ["_left", "_right"] if count == 2 else [f"_{source}" for source in range(count)]


def homes_of(inputs: Inputs) -> dict[str, list[Home]]:
    """Every name that a formula may use. One that several tables share can be told apart by a suffix."""
    homes: dict[str, list[Home]] = {}
    for source, table in enumerate(inputs.samples):
        for name in column_names(table):
            homes.setdefault(name, []).append((source, name))
    shared = [home for found in homes.values() if len(found) > 1 for home in found]
    return {name + suffixes(inputs)[source]: [(source, name)] for source, name in shared} | homes


def named_table(inputs: Inputs, source: int, names: Iterable[str] | None = None) -> pd.DataFrame:
    """One table by its ids, with these or all of its columns, under every name that `homes_of` gives them."""
    own = {name: column for name, found in homes_of(inputs).items() for at, column in found if at == source}
    own, sample = own if names is None else {name: own[name] for name in names}, inputs.samples[source]
    labels = [sample.columns[column_names(sample).index(column)] for column in own.values()]
    table = inputs.columns(source, list(dict.fromkeys(labels)))[labels]
    return table.set_axis(list(own), axis=1).set_axis(inputs.ids[source])


def gaps(inputs: Inputs, tables: dict[int, Variables]) -> np.ndarray:
    """How many of the variables each stacked row lacks."""
    found = np.zeros(inputs.starts[-1])
    for source, variables in tables.items():
        found[slice(*inputs.starts[source : source + 2])] = sum(variables.missing().values())
    return found


def most_repeated(linkage: Linkage, sources: tuple[int, int]) -> int | None:
    """The side with more records for each person, if either has repeats."""
    if all(linkage.unique[source] for source in sources):
        return None
    starts = linkage.inputs.starts
    entity = linkage.link_posterior.entities(np.flatnonzero(linkage.link_posterior.probability > 0.5))
    people = [len(np.unique(entity[starts[source] : starts[source + 1]])) for source in sources]
    repeats = ~np.take(linkage.unique, sources) * np.diff(starts)[list(sources)] / people
    return int(np.argmax(repeats))


@dataclass(frozen=True)
class LinkedVariables:
    """A formula, and its variables on all the rows of the tables that hold them."""

    formula: Formula
    tables: dict[int, Variables]  # by the table's number, rising
    home: int  # the table of the response, or of its first column
    notes: list[str]

    @classmethod
    def of(cls, text: str, inputs: Inputs, survey: SurveyDesign | None = None) -> "LinkedVariables":
        homes = homes_of(inputs)
        formula = parse_formula(text, tuple(homes))
        if not formula.response.columns:
            raise JlinkError(f"the response {formula.response.label} names no column")
        chosen, notes = _choose(formula, survey.columns if survey else (), homes, inputs)
        tables = {}
        for source in sorted({source for source, _ in chosen.values()}):
            own = [name for name, (at, _) in chosen.items() if at == source]
            frame = named_table(inputs, source, own).reindex(columns=list(chosen))
            columns = formula_variables(formula, frame, survey=survey).columns
            tables[source] = Variables({name: columns[name] for name in own}, inputs.ids[source])
        return cls(formula, tables, chosen[formula.response.columns[0]][0], notes)

    def with_people(self, side: int) -> tuple["LinkedVariables", str]:
        """With a variable that tells the records of one side apart, and its name."""
        source, name = list(self.tables)[side], "person"
        while any(name in variables.columns for variables in self.tables.values()):
            name += "_"
        own = self.tables[source]
        own = replace(own, columns=own.columns | {name: np.arange(float(len(own.index)))})
        return replace(self, tables=self.tables | {source: own}), name

    @property
    def side(self) -> int:
        """Whether the response is in the first of the two tables or in the second."""
        return list(self.tables).index(self.home)

    def is_own(self, columns: Iterable[str]) -> bool:
        """Whether all these are in the table of the response."""
        return set(columns) <= self.tables[self.home].columns.keys()

    def is_other(self, columns: Iterable[str]) -> bool:
        return self.tables[self.home].columns.keys().isdisjoint(columns)

    def on(self, rows: np.ndarray, labelled: bool = True) -> Variables:
        """On (pairs, 2) rows. A pair goes by the id of its record in the table of the response."""
        columns = {
            name: values[rows[:, side]]
            for side, variables in enumerate(self.tables.values())
            for name, values in variables.columns.items()
        }
        ids = self.tables[self.home].index
        return Variables(columns, ids.take(rows[:, self.side]) if labelled else pd.RangeIndex(len(rows)))


def _choose(
    formula: Formula, labels: tuple[str, ...], homes: dict[str, list[Home]], inputs: Inputs
) -> tuple[dict[str, Home], list[str]]:
    """A covariate that several tables have is taken from that of the response, where no link can err."""
    for name in formula.response.columns:
        if len(homes[name]) > 1:
            raise _ambiguous(name, homes, inputs)
    home = homes[formula.response.columns[0]][0][0]
    chosen, notes = {}, []
    for name in dict.fromkeys([*formula.columns, *labels]):
        found = [each for each in homes[name] if each[0] == home] or homes[name]
        if len(found) > 1:
            raise _ambiguous(name, homes, inputs)
        if len(homes[name]) > 1:
            notes.append(f"{name} is taken from {inputs.labels[home]}, as the response is.")
        chosen[name] = found[0]
    if len(used := dict.fromkeys(inputs.labels[source] for source, _ in chosen.values())) > 2:
        raise JlinkError(
            f"the formula takes variables from {len(used)} tables ({listed(used)}), and false links can be "
            "allowed for between two; fit it to linkage.merged() to take the links as true"
        )
    return chosen, notes


def _ambiguous(name: str, homes: dict[str, list[Home]], inputs: Inputs) -> JlinkError:
    choices = (f"{name}{suffixes(inputs)[at]} (in {inputs.labels[at]})" for at, _ in homes[name])
    return JlinkError(f"column {name!r} is in more than one table; write {' or '.join(choices)}")
