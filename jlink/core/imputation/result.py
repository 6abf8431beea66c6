"""The completed tables that `impute` returns."""

from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from jlink.core.errors import JlinkError, require_column
from jlink.core.imputation import notes, pooling
from jlink.core.imputation.chain import Draw, draw
from jlink.core.imputation.columns import LARGEST, is_missing, is_number, with_numbers
from jlink.core.imputation.comparison import Comparison, compare
from jlink.core.imputation.design import Incomplete
from jlink.core.imputation.distributions import distributions
from jlink.core.imputation.locf import find_visits, locf_long, locf_wide
from jlink.core.imputation.patterns import Missingness
from jlink.core.imputation.settings import METHODS, Settings
from jlink.core.imputation.skips import skipped
from jlink.core.imputation.survey import with_design
from jlink.core.stats.survey import SurveyDesign
from jlink.core.tables import as_table
from jlink.core.tables.frames import TEXT
from jlink.core.wording import counted
from jlink.core.work import in_threads, progress

_THREADED = 50_000  # cells; on fewer, threads only queue for the interpreter
_WIDE = 100  # features; on more, a chain is too long for an interrupt to wait for


def impute_table(
    table: object, settings: Settings, chosen: Sequence[Hashable] | None, coded: Sequence[Hashable]
) -> "Imputation":
    frame = as_table(table, "the table")
    order = [name for name in (settings.id, settings.time) if name is not None]
    for name in [*(chosen or ()), *coded, *settings.visits, *order]:
        require_column(name, frame.columns, "the table")
    source = Incomplete.of(frame, chosen, settings.id, coded, settings.missing, settings.fill_skipped)
    source = with_design(source, settings.survey)
    return Imputation(lambda _: source, settings)


class Imputation:
    """The completed copies of a table that `jlink.impute` returns.

    datasets: the m completed tables. `table()` and `notes` say how each column was filled.
    mean, pool: estimates pooled by Rubin's rules; `jlink.regress` takes an Imputation too.
    missingness: the pattern of missing values, and Little's test.
    imputed, distributions, traces: diagnostics.
    shifted, compare, redo: sensitivity to values missing not at random, a simulation study, and another method.

    Copy k starts from the incomplete table `source_of(k)`. `done` are draws already made with these `settings`.
    """

    is_linked = False  # whether the tables hold only the people whom a linkage joined

    def __init__(
        self, source_of: Callable[[int], Incomplete], settings: Settings, done: Sequence[Draw] = ()
    ) -> None:
        self.settings, self._source_of = settings, source_of
        self._sources = [source_of(number) for number in range(1 if settings.is_single else settings.m)]
        self.source = self._sources[0]
        self.shifts: Mapping[Hashable, float] = {}
        self._draws = [] if settings.is_single else self._draw(done)
        if settings.is_single:
            self.datasets = (self._locf() if settings.method == "locf" else self.complete_cases(),)

    def _draw(self, done: Sequence[Draw]) -> list[Draw]:
        def one(number: int) -> Draw:
            return draw(self._sources[number].design, self.settings, number)

        numbers = range(len(done), self.m)
        matrix = self.source.design.matrix
        if matrix.size > _THREADED and matrix.shape[1] <= _WIDE:
            return [*done[: self.m], *in_threads(one, numbers, "Imputing")]
        return [*done[: self.m], *map(one, progress(numbers, "Imputing", len(numbers)))]

    @cached_property
    def datasets(self) -> tuple[pd.DataFrame, ...]:
        """The completed tables, built when first asked for."""
        return tuple(map(self._completed, range(self.m)))

    @property
    def originals(self) -> list[pd.DataFrame]:
        """The table behind each of `datasets`, with its missing values."""
        return [source.frame for source in self._sources]

    def _completed(self, number: int) -> pd.DataFrame:
        source = self._sources[number]
        frame = source.completed(self._draws[number].fills)
        for name, by in self.shifts.items():
            rows = np.flatnonzero(is_missing(source.frame[name]) & ~is_missing(frame[name]))
            moved = frame[name].iloc[rows].to_numpy(float) + by
            if pd.api.types.is_integer_dtype(frame[name]):  # round at random, so that the mean moves by `by`
                moved = np.floor(moved + np.random.default_rng(number).random(len(rows)))
            frame[name] = with_numbers(frame[name], rows, moved)
        return frame

    @property
    def visits(self) -> list[list[Hashable]]:
        """The runs of columns that "locf" carries values across; none in a long table."""
        settings = self.settings
        if settings.visits:
            return [list(settings.visits)]
        repeats = settings.id is not None and self.source.frame[settings.id].astype(TEXT).duplicated().any()
        long = settings.time is not None or repeats
        return [] if long else find_visits([column.name for column in self.source.columns])

    def _locf(self) -> pd.DataFrame:
        if runs := self.visits:
            return self.source.without_skipped(locf_wide(self.source.frame, runs), {})
        if self.settings.id is None and self.settings.time is None:
            raise JlinkError(
                "locf needs the order of the visits: give visits (the columns of a wide table), "
                "or id and time (for a long one)"
            )
        return self.source.without_skipped(locf_long(self.source, self.settings.id, self.settings.time), {})

    def complete_cases(self, columns: Collection[str] | None = None) -> pd.DataFrame:
        """The rows with no missing value in these columns, or in any that is imputed."""
        kept = np.ones(len(self.source.frame), bool)
        for column in self.source.columns:
            if columns is None or str(column.name) in columns:
                kept[column.missing_rows[~skipped(column, self.source.columns, {})]] = False
        if not kept.any():
            raise JlinkError("no row of the table is complete; impute it, or choose fewer columns")
        return self.source.frame[kept]

    @property
    def m(self) -> int:
        return len(self._sources)

    @property
    def method(self) -> str:
        return self.settings.method

    @cached_property
    def missingness(self) -> Missingness:
        return Missingness(self.source)

    def redo(self, method: str | None = None, m: int | None = None) -> "Imputation":
        """The same table with another method or m, as `impute` would give it. Draws in hand are reused."""
        settings = replace(self.settings, method=method or self.method, m=self.settings.m if m is None else m)
        other = type(self)(self._source_of, settings, self._draws if settings.method == self.method else ())
        other.shifts = {} if settings.is_single else self.shifts
        return other

    @property
    def shiftable(self) -> list[Hashable]:
        columns = [] if self.settings.is_single else self.source.columns
        return [
            c.name
            for c in columns
            if len(c.missing_rows) and c.kind == "numeric" and is_number(self.source.frame[c.name])
        ]

    def shifted(self, column: Hashable, by: float) -> "Imputation":
        """What if the missing values of a numeric column are higher, by this much, than the rest predict?"""
        require_column(column, self.source.frame.columns, "the table")
        if column not in self.shiftable:
            raise JlinkError(f"only multiply imputed numbers can be shifted, and {column!r} has none")
        if not (isinstance(by, Real) and abs(by) < LARGEST):
            raise JlinkError(f"the shift is a number in the units of {column!r}, not {by!r}")
        other = copy(self)
        vars(other).pop("datasets", None)
        other.shifts = {**self.shifts, column: self.shifts.get(column, 0) + by}
        return other

    def pool(self, function: Callable[[pd.DataFrame], Any], level: float = 0.95) -> pooling.Pooled:
        """Pool a function of one table. It returns (estimates, variances[, df]) or a fitted model."""
        return pooling.pool_function(self, function, level)

    def mean(
        self,
        *columns: Hashable,
        weights: str | None = None,
        strata: str | None = None,
        cluster: str | None = None,
        level: float = 0.95,
    ) -> pooling.Pooled:
        """Pooled means, or shares of categories; by default of the columns that had missing values.

        weights, strata, cluster: the columns of a survey's design; by default those given to `impute`.
        """
        survey = SurveyDesign(weights, strata, cluster) or self.settings.survey
        for name in columns:
            require_column(name, self.source.frame.columns, "the table")
        usable = [column for column in self.source.columns if column.kind != "date"]
        names = columns or [c.name for c in usable if len(c.missing_rows)] or [c.name for c in usable]
        if not names:
            raise JlinkError("the table has no column of numbers or categories to average")
        coded = [column.name for column in usable if column.kind == "categorical"]
        return pooling.pool_function(
            self, lambda table: pooling.means(table, names, coded, survey), level, needs=()
        )

    def compare(self, mechanism: str = "mar", **options: Any) -> Comparison:
        """Try the methods on simulated tables like this one; see `comparison.compare` for the options."""
        return compare(self, mechanism, **options)

    def imputed(self, column: Hashable) -> pd.DataFrame:
        """A column's imputed values: a row for each that was missing, and a column for each imputation."""
        require_column(column, self.source.frame.columns, "the table")
        if self.method == "complete":
            raise JlinkError("complete cases impute nothing")
        rows = is_missing(self.source.frame[column])
        filled = {number: table[column].array[rows] for number, table in enumerate(self.datasets)}
        return pd.DataFrame(filled, self.source.frame.index[rows])

    def distributions(self, column: Hashable) -> tuple[pd.Series, pd.Series]:
        """The shares of a column's observed values, and of its imputed ones, in each bin or category."""
        known = {each.name: each for each in self.source.columns}
        require_column(column, known, "the imputation")
        filled = [] if self.method == "complete" else self._filled(column)
        return distributions(known[column], self.source.frame[column], filled)

    def _filled(self, column: Hashable) -> list[pd.Series]:
        tables = zip(self.datasets, self._sources, strict=True)
        return [table[column][is_missing(source.frame[column])] for table, source in tables]

    def traces(self) -> pd.DataFrame:
        """The mean of each column's imputed values (for categories, of their codes) as each chain ran."""
        rows = [
            (name, chain, iteration, mean)
            for chain, each in enumerate(self._draws)
            for name, trace in each.traces.items()
            for iteration, mean in enumerate(trace, 1)
        ]
        return pd.DataFrame(rows, columns=["column", "chain", "iteration", "mean"])

    def table(self) -> pd.DataFrame:
        """What each column was taken for, how it was filled, and how many of its cells are still empty."""
        source, table = self.source, self.missingness.table()
        kinds = {column.name: column.kind for column in source.columns} | source.passed
        models = {c.name: self.settings.model(c) if len(c.missing_rows) else "" for c in source.columns}
        table.insert(0, "kind", [kinds[name] for name in source.frame.columns])
        table["method"] = [models.get(name, "passed through") for name in source.frame.columns]
        if self.settings.is_single:
            table["empty"] = [is_missing(series).sum() for _, series in self.datasets[0].items()]
        else:
            table["empty"] = table["missing"].where(
                [name in source.passed for name in source.frame.columns], 0
            )
            for column in (column for column in source.columns if column.skips):
                table.loc[[column.name], "empty"] = skipped(
                    column, source.columns, self._draws[0].fills
                ).sum()
        return table

    @property
    def cautions(self) -> list[str]:
        """What a reader of pooled estimates must know."""
        shifts = [
            f"The imputed values of {name} are shifted by {by:+.4g}." for name, by in self.shifts.items()
        ]
        drift = notes.drift(self._draws) if self._draws else []
        return [*notes.cautions(self.source, self.settings), *drift, *shifts]

    @property
    def notes(self) -> list[str]:
        carried = self.visits if self.method == "locf" else []
        runs = [f"Carried forward along {' → '.join(map(str, run))}." for run in carried]
        return [
            *runs,
            *notes.passed_through(self.source),
            *notes.spellings(self.source),
            *notes.events(self._draws),
            *self.cautions,
        ]

    @property
    def summary(self) -> str:
        method = METHODS[self.method]
        return method if self.settings.is_single else f"{counted(self.m, 'imputation')} by {method}"

    @property
    def reading(self) -> str:
        table = self.table()
        if not table["missing"].any():
            return "No value is missing, so there is nothing to impute."
        empty, filled = table["empty"], table["missing"] - table["empty"]
        left = f"; {counted(empty.sum(), 'cell')} left empty in {notes.names(empty.index[empty > 0])}"
        if self.method == "complete":
            done = f"Kept the {len(self.datasets[0]):,} complete rows of {len(self.source.frame):,}"
        else:
            done = f"Filled {counted(filled.sum(), 'value')} in {counted((filled > 0).sum(), 'column')}"
            done += f" with {self.summary}" if not self.settings.is_single else f" by {self.summary}"
        return f"{done}{left if empty.any() else ''}."

    def __repr__(self) -> str:
        table = self.table().to_string(formatters={"share": "{:.1%}".format})
        return "\n".join([self.reading, "", table, *self.notes])
