"""Imputation of a linkage: each completed table has its own draw of the links."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from jlink.core.errors import JlinkError, require_column
from jlink.core.imputation.columns import Variable
from jlink.core.imputation.design import Incomplete
from jlink.core.imputation.result import Imputation
from jlink.core.imputation.settings import Settings
from jlink.core.imputation.survey import with_design
from jlink.core.linkage import Linkage
from jlink.core.linkage.posterior import PossibleLinks, Sides
from jlink.core.linked.association import Association
from jlink.core.linked.sampling import link_draws
from jlink.core.linked.variables import most_repeated, suffixes
from jlink.core.wording import counted

SPACING = 4  # sweeps between the draws that are kept
FEW_LEVELS = 12
MOST_FEATURES = 40  # of each table, as evidence on the links
LEAST_LINKS = 5


class LinkedImputation(Imputation):
    """Its tables hold the linked people, and so differ a little in their rows."""

    is_linked = True

    def imputed(self, column: Hashable) -> pd.DataFrame:
        """By the ids of the two records; empty where an imputation does not link them."""
        require_column(column, self.source.frame.columns, "the table")
        return pd.concat(self._filled(column), axis=1, keys=range(self.m))

    @property
    def summary(self) -> str:
        return f"{super().summary}, each on its own draw of the links"

    @property
    def reading(self) -> str:
        sizes = [len(source.frame) for source in self._sources]
        missing = np.mean(
            [sum(len(column.missing_rows) for column in source.columns) for source in self._sources]
        )
        links = f"{min(sizes):,}" + (f" to {max(sizes):,}" if max(sizes) > min(sizes) else "")
        return (
            f"Drew the links {counted(self.m, 'time')} ({links} people), and filled about "
            f"{counted(round(missing), 'value')} in each table."
        )


def impute_linkage(
    linkage: Linkage, settings: Settings, chosen: Sequence[Hashable] | None, coded: Sequence[Hashable]
) -> LinkedImputation:
    linkage.require_tables("imputation")
    if len(linkage.inputs.tables) != 2:
        raise JlinkError(
            "the doubt in the links can be imputed for two tables; "
            "impute linkage.merged() to take the links as true"
        )
    if settings.is_single:
        raise JlinkError(
            f"method {settings.method!r} gives one table, which cannot carry the doubt in the links; "
            "use it on linkage.merged()"
        )
    drawn = DrawnTables(linkage, settings, chosen, coded)
    return LinkedImputation(drawn.source, replace(settings, survey=drawn.survey))


class DrawnTables:
    """The table of all candidate pairs is read once, so that every draw gives its columns the same kinds."""

    def __init__(
        self,
        linkage: Linkage,
        settings: Settings,
        chosen: Sequence[Hashable] | None,
        coded: Sequence[Hashable],
    ) -> None:
        inputs = linkage.inputs
        gaps = np.concatenate([table.isna().sum(axis=1) for table in inputs.tables])
        self.candidates = candidates = PossibleLinks.of(
            sides := Sides(linkage, (0, 1), gaps, most_repeated(linkage, (0, 1)))
        )
        if candidates.probability.sum() < LEAST_LINKS:
            raise JlinkError(
                f"too few links to impute: about {candidates.probability.sum():.0f}; link on more columns"
            )
        frame = _joined(linkage, candidates.rows)
        self.survey = settings.survey
        if sides.many is not None and self.survey.cluster is None:
            person = "person" + "_" * max(
                (len(str(n)) - 5 for n in frame if str(n).rstrip("_") == "person"), default=0
            )
            frame[person], self.survey = (
                candidates.rows[:, 1 - sides.many],
                replace(self.survey, cluster=person),
            )
        for name in [*(chosen or ()), *coded, *([] if settings.id is None else [settings.id])]:
            require_column(name, frame.columns, "the linked table")
        whole = Incomplete.of(frame, chosen, settings.id, coded, settings.missing, settings.fill_skipped)
        names = _names(linkage, frame)
        keys = {name for side in names for name, is_key in side.items() if is_key}
        ours = [name for name in frame.columns if name not in names[0] | names[1]]
        passed = dict.fromkeys(ours, "identifier")
        if chosen is None:
            many = (c for c in whole.columns if c.kind != "numeric" and len(c.levels) > FEW_LEVELS)
            passed |= {column.name: "linking key" for column in many if column.name in keys}
        self.whole = Incomplete(
            frame, [c for c in whole.columns if c.name not in passed], whole.passed | passed
        )
        first, second = (
            _features([c for c in self.whole.columns if side.get(c.name) is False], len(frame))
            for side in names
        )
        self._features, self._seed = (first, second), settings.seed
        self._drawn: list[np.ndarray] = []
        self._count = settings.m

    @cached_property
    def _evidence(self) -> list[Association]:
        usable = all(part.size for part in self._features) and self.candidates.doubtful
        return [Association(self.candidates, *self._features)] if usable else []

    def source(self, number: int) -> Incomplete:
        if number >= len(self._drawn):  # a longer run of the chain begins as the shorter one did
            count = max(self._count, 2 * number)
            self._drawn = list(link_draws(self.candidates, self._evidence, count, self._seed, SPACING))
        rows = np.flatnonzero(self.candidates.matched(self._drawn[number]))
        rows = rows[np.argsort(self.candidates.rows[rows, 0])]
        columns = [replace(column, values=column.values[rows]) for column in self.whole.columns]
        empty = {column.name: "empty" for column in columns if not len(column.observed_rows)}
        kept = [column for column in columns if column.name not in empty]
        return with_design(
            Incomplete(self.whole.frame.take(rows), kept, self.whole.passed | empty), self.survey
        )


def _joined(linkage: Linkage, rows: np.ndarray) -> pd.DataFrame:
    """Named as by `Linkage.merged`, with a row for each pair in this order, labelled by its two ids."""
    inputs, order = linkage.inputs, np.argsort(rows[:, 0], kind="stable")
    frame = linkage.side_by_side(rows)
    ids = [inputs.ids[side].take(rows[:, side]) for side in (0, 1)]
    return frame.iloc[np.argsort(order)].set_axis(pd.MultiIndex.from_arrays(ids, names=["left", "right"]))


def _names(linkage: Linkage, frame: pd.DataFrame) -> list[dict[Hashable, bool]]:
    """Each table's columns as the joined table names them, and whether they were compared."""
    inputs = linkage.inputs
    shared, names = set(inputs.tables[0].columns) & set(inputs.tables[1].columns), []
    for side, (table, suffix) in enumerate(zip(inputs.without_ids(), suffixes(inputs), strict=True)):
        keys = linkage.compared_columns(side)
        names.append({f"{name}{suffix}" if name in shared else name: name in keys for name in table.columns})
    return names


def _features(columns: list[Variable], rows: int) -> np.ndarray:
    """The keys are not among these, since the linkage has weighed them already."""
    few = [c for c in columns if len(c.levels) > 1 and (c.is_quantity or len(c.levels) <= FEW_LEVELS)]
    few.sort(key=lambda column: not column.is_quantity)
    return np.column_stack([np.zeros((rows, 0)), *(c.features(c.values) for c in few)])[:, :MOST_FEATURES]
