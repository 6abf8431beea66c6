"""The result of linking."""

from collections.abc import Mapping
from dataclasses import asdict
from importlib import import_module
from os import PathLike
from typing import Any, Self

import numpy as np
import pandas as pd

from jlink.core.errors import require_choice
from jlink.core.linkage.model.fit import Fit
from jlink.core.linkage.posterior import LinkDraws, Sides
from jlink.core.linkage.register.digests import Digests
from jlink.core.linkage.register.numbering import Register, change_rows
from jlink.core.linkage.results import link_rates, merging, summaries
from jlink.core.linkage.results.clusters import cluster_table
from jlink.core.linkage.results.cutoffs import DECISIONS, LINK, Cutoffs
from jlink.core.linkage.results.deciding import Deciding
from jlink.core.linkage.results.entities import entities_of
from jlink.core.linkage.reuse import pairing_of
from jlink.core.linkage.review import evidence
from jlink.core.linkage.review.audit import Audit
from jlink.core.linkage.review.truth import Evaluation
from jlink.core.linkage.schema.columns import On, named_fields
from jlink.core.linkage.store.inputs import Inputs
from jlink.core.wording import counted


class Linkage(Deciding):
    """Scored pairs, two cutoffs and any verdicts. Its tables are made when asked for, and so follow them."""

    def __init__(
        self, inputs: Inputs, fit: Fit, left_out: Mapping[str, str], options: Mapping[str, Any]
    ) -> None:
        self.left_out = dict(left_out)  # the columns that were not compared, each with the reason
        self.options = dict(options)  # those given to `link`, but for cutoffs and labels
        self.passes: list[dict[str, Any]] = []  # the options of each later pass
        self.refitted = False
        self.register: Register | None = None  # from the first update on
        self._entity_of: tuple[object, np.ndarray] = None, np.zeros(0, np.int64)
        super().__init__(inputs, fit, self.options.pop("labels", None))

    @property
    def expected_matches(self) -> float:
        """The estimated number of true pairs, those that blocking missed included."""
        return self.ranking().expected_matches

    def rows(self, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The records of some pairs of `fit`, as rows of the user's tables stacked, the earlier first."""
        one, other = self.fit.rows[self.fit.pairs.left[chosen]], self.fit.rows[self.fit.pairs.right[chosen]]
        return np.minimum(one, other), np.maximum(one, other)

    @property
    def pairs(self) -> pd.DataFrame:
        """The plausible pairs: between the tables or, if there is only one, within it."""
        return self._table(self._listed)

    @property
    def links(self) -> pd.DataFrame:
        return self._table(self._listed & (self.decisions == LINK))

    @property
    def duplicates(self) -> pd.DataFrame:
        """The plausible pairs within a table."""
        return self._table(~self._across)

    def table(self) -> pd.DataFrame:
        return self.pairs

    def _table(self, wanted: np.ndarray) -> pd.DataFrame:
        chosen = np.flatnonzero(wanted)
        chosen = np.sort(self.rows(chosen)[0].astype(np.int64) << 32 | chosen) & 0xFFFFFFFF  # by left row
        return self._in_order(chosen)

    def _in_order(self, chosen: np.ndarray) -> pd.DataFrame:
        left, right = self.rows(chosen)
        columns = {
            "left": self.inputs.ids_of(left),
            "right": self.inputs.ids_of(right),
            "weight": self.fit.weights[chosen],
            "probability": self.fit.probability[chosen],
            "decision": pd.Categorical.from_codes(self.decisions[chosen], DECISIONS),
            "left_source": self.inputs.source(left),
            "right_source": self.inputs.source(right),
        }
        return pd.DataFrame(columns, copy=False)

    @property
    def entity(self) -> np.ndarray:
        """A number for each of the stacked rows."""
        if self._entity_of[0] != (state := (self.ranking(), self.cutoffs, self.register)):
            cluster = self.entity_at(self.cutoffs)
            self._entity_of = state, self.register.numbers(cluster) if self.register else cluster
        return self._entity_of[1]

    def accepted(self, cutoffs: Cutoffs) -> np.ndarray:
        """Whether each pair of `fit` would be a link at these cutoffs."""
        return self.ranking(cutoffs.scale).decisions(cutoffs) == LINK

    def entity_at(self, cutoffs: Cutoffs) -> np.ndarray:
        return entities_of(self.fit, self.accepted(cutoffs), self.known)

    @property
    def alone(self) -> np.ndarray:
        """Whether each of the stacked rows is in no link."""
        alone = np.ones(self.inputs.starts[-1], bool)
        alone[np.concatenate(self.rows(self._listed & (self.decisions == LINK)))] = False
        return alone

    @property
    def entities(self) -> pd.DataFrame:
        """One row for each input record."""
        rows = np.arange(self.inputs.starts[-1])
        return pd.DataFrame(
            {"source": self.inputs.source(rows), "id": self.inputs.ids_of(rows), "entity": self.entity}
        )

    @property
    def histories(self) -> pd.DataFrame:
        """For each entity, 1 or 0 for whether each table holds it."""
        entity, numbers = pd.factorize(self.entity, sort=True)
        seen = np.zeros((len(numbers), len(self.inputs.tables)), np.int8)
        seen[entity, self.inputs.source(np.arange(len(entity)))] = 1
        return pd.DataFrame(seen, numbers, columns=self.inputs.labels).rename_axis("entity")

    def merged(self, how: str | None = None) -> pd.DataFrame:
        """Two tables side by side ("inner", "left", "right", "outer"), or one row for each "entity"."""
        two = len(self.inputs.tables) == 2
        how = how or ("inner" if two else "entity")
        require_choice(
            "way to merge" if two else "way to merge other than two tables",
            how,
            ["entity", *two * ["inner", "left", "right", "outer"]],
        )
        linked = np.flatnonzero((self.decisions == LINK) & (self._across | (how == "entity")))
        if how != "entity":
            return merging.side_by_side(self.inputs, *self.rows(linked), self.fit.probability[linked], how)
        entity, numbers = pd.factorize(self.entity, sort=True)
        weakest = pd.Series(self.fit.probability[linked]).groupby(entity[self.rows(linked)[0]]).min()
        table = merging.one_row_each(self.inputs, entity, weakest.reindex(range(len(numbers))).to_numpy())
        return table.set_axis(pd.Index(numbers, name=table.index.name))

    def side_by_side(self, rows: np.ndarray) -> pd.DataFrame:
        """As `merged`, for any (pairs, 2) rows of two tables, in order of the first and with no probability."""
        second = rows[:, 1] + self.inputs.starts[1]
        return merging.side_by_side(self.inputs, rows[:, 0], second, np.zeros(len(rows)), "inner").iloc[
            :, :-1
        ]

    def compared_columns(self, source: int) -> set[Any]:
        """The columns of one table that the linkage weighed."""
        specs = named_fields(self.inputs.without_ids(sampled=True), self.inputs.labels, self.pairing)
        return {column for spec in specs for column in spec.columns[source]}

    @property
    def pairing(self) -> dict[str, Any]:
        """The fields that were compared, as `on` would name them: for each, a column or several of each table."""
        return pairing_of(self.fit.fields, self.options.get("on"), self.inputs.samples)

    def unlinked(self, source: int = 0) -> pd.DataFrame:
        """The rows of one table that are in no link."""
        require_choice("table number", source, range(len(self.inputs.tables)))
        return self.inputs.tables[source][self.alone[slice(*self.inputs.starts[source : source + 2])]]

    def link_rates(self, by: Any, source: int = 0, *, level: float = 0.95, seed: int = 0) -> pd.DataFrame:
        """By group, the share of records linked, of links that are false, and of matches that were missed.

        by: a column of the table, or a list of them. Numbers and dates with many values are cut at their quartiles.
        source: 0 for the first table, 1 for the second.
        level, seed: of the interval for the share missed, and of the draws behind it.
        """
        groups = link_rates.asked_groups(self, source, by)
        return link_rates.LinkRates(self, source, groups, seed).table(list(groups), self.cutoffs, level)

    def differences(self, source: int = 0) -> pd.DataFrame:
        """Means and shares among one table's linked and unlinked records, and their standardised differences."""
        return link_rates.differences(self, source)

    def link_counts(self, source: int = 0) -> pd.Series:
        """For each record of one of two tables, its links in the other, where exact duplicates count once."""
        table = link_rates.table_of(self, source)
        sides = Sides(self, (0, 1), np.zeros(self.inputs.starts[-1]), many=1 - source)
        counts = np.bincount(sides.links(self.cutoffs)[1][:, source], minlength=len(table))
        return pd.Series(counts[sides.stand_ins(source)], self.inputs.ids[source], name="n_links")

    def doubtful(self) -> pd.DataFrame:
        """The pairs that nobody has judged, in the order that review offers them."""
        return self._in_order(evidence.doubtful(self))

    @property
    def clusters(self) -> pd.DataFrame:
        """One row for each entity of more than one record, the most doubtful first.

        The columns are its `size`, the `links` within it, their share of its pairs (`density`), and the
        probability of the `weakest_link` that is needed to hold it together.
        """
        return cluster_table(self)

    def explain(self, left: object, right: object, sources: tuple[int, int] | None = None) -> pd.DataFrame:
        """Any pair's weight, term by term: the two values, how they compare, and the bits that this adds.

        `left` and `right` are ids, in the first and the last table unless `sources` numbers two others.
        """
        explaining = _module("review.explaining")
        pair = explaining.pair_of(self, (left, right), sources or (0, len(self.unique) - 1))
        return explaining.explanation(self, pair)

    def require_tables(self, task: str) -> None:
        """Refuse a task that needs the records' values, if the linkage was loaded without them."""

    def refit(self, **options: Any) -> Self:
        """Fit the model again, with the verdicts as labels. The cutoffs stay; later passes are repeated.

        `options` replace those that were given to `link`, and None takes one away.
        """
        changes = asdict(self.cutoffs) | (options or {"unique": self.unique})
        fresh = _module("review.passes").linked_again(self, **changes)
        self.options = {name: value for name, value in (self.options | options).items() if value is not None}
        self.left_out, self.refitted = fresh.left_out, bool(self.judged)
        self._adopt(fresh.base_fit)
        self._notify()
        return self

    def update(self, *tables: object, **options: Any) -> "Linkage":
        """A linkage of the `tables` as they are now, with the same entity numbers, verdicts and cutoffs.

        Give every table whole: rows may have been added, corrected, withdrawn or reordered. `options` replace
        those that were given to `link`. The model is kept unless it no longer fits. See `.changes`.
        """
        return _module("register.updating").update(self, tables, options)

    @property
    def to_review(self) -> np.ndarray:
        """Shape (pairs, 2): the rows of the unjudged pairs between the cutoffs, and of those to judge again."""
        return np.column_stack(self.rows(evidence.doubtful(self, between_cutoffs=True))).astype(np.int64)

    @property
    def changes(self) -> pd.DataFrame:
        """What the last update changed: a row for each record that is new, merged, split or gone.

        The columns are the `update`'s number, the `change`, the record's `source` and `id`, its `entity` and its
        `earlier_entity`. A pair that newly needs "review" has a row too, with `other_source` and `other_id`.
        """
        if self.register is None:
            none = np.zeros(0, np.int64)
            return change_rows(0, None, none, pd.Index([]), none, none)
        return self.register.changes(self.inputs, self.entity, self.to_review)

    @property
    def history(self) -> pd.DataFrame:
        """The `changes` of every update."""
        return self.register.history(self.changes) if self.register else self.changes

    @property
    def again_note(self) -> str:
        again = len(self.to_judge_again)
        return (
            f"Review offers {counted(again, 'earlier decision')} again first, since a record has changed."
            * (again > 0)
        )

    def _digests(self) -> Digests:
        """Of the compared columns or, where code or another machine decides which those are, of all."""
        on, everything = self.options.get("on"), super()._digests()
        if (
            self.passes
            or not self.inputs.in_memory
            or (isinstance(on, Mapping) and any(map(callable, on.values())))
        ):
            return everything
        compared = [
            {str(name) for name in self.compared_columns(at) if name is not None}
            for at in range(len(self.unique))
        ]
        columns = zip(compared, everything.columns, strict=True)
        return Digests(
            self.inputs, [sorted(some) if some and some <= set(all) else all for some, all in columns]
        )

    def second_pass(self, on: On, **options: Any) -> Self:
        """Link the records that are in no link on other columns, and add what that finds."""
        options = {"on": on, **options}
        self._adopt(_module("review.passes").with_second_pass(self, options), self._learned)
        self.passes.append(options)
        self._notify()
        return self

    def audit(self, size: int = 100, level: float = 0.95, seed: int = 0) -> Audit:
        """A random sample of pairs to judge blind, and the precision and recall that follow."""
        return Audit(self, size, level, seed)

    def evaluate(self, truth: object) -> Evaluation:
        """Against all the true pairs (left, right), or each record's true entity (source, id, entity)."""
        return Evaluation(self, truth)

    def save(self, path: str | PathLike[str]) -> Any:
        """Write one file, which `jlink.load` opens."""
        return _module("io").save(self, path)

    def export(self, path: str | PathLike[str], how: str | None = None) -> Any:
        """Write a table to a .csv, .xlsx, .parquet, .dta (Stata) or .sav (SPSS) file.

        `how` is a way of `merged`, "records" for every record with its entity, or "unlinked" for those in no link.
        """
        return _module("io").export(self, path, how)

    def report(self, path: str | PathLike[str], by: Any = None) -> Any:
        """Write an HTML report, which holds no record values but the groups of the columns `by`."""
        return _module("io").report(self, path, by)

    def draws(self, count: int = 200, seed: int = 0) -> LinkDraws:
        """Whole sets of links, each as likely to be drawn as it is to be the true one."""
        return self.link_posterior.draws(count, seed)

    @property
    def unique(self) -> list[bool]:
        """Whether each table was taken to be free of duplicates."""
        return self.fit.scope.unique[np.argsort(self.fit.sources)].tolist()

    @property
    def fields(self) -> pd.DataFrame:
        return summaries.field_table(self.fit)

    @property
    def weights(self) -> pd.DataFrame:
        return summaries.level_table(self.fit)

    @property
    def rules(self) -> pd.DataFrame:
        return pd.DataFrame(self.fit.rules).set_index("rule")

    @property
    def prior_driven(self) -> bool:
        return summaries.is_prior_driven(self.fit)

    @property
    def cautions(self) -> list[str]:
        return summaries.cautions(self.fit)

    @property
    def reading(self) -> str:
        return summaries.reading(self.fit, self.counts, self.errors)

    @property
    def described(self) -> str:
        tables = zip(self.inputs.labels, self.inputs.sizes, self.unique, strict=True)
        said = (f"{label} ({size:,} rows, {'no ' * unique}duplicates)" for label, size, unique in tables)
        return f"Linkage of {', '.join(said)}"

    def __repr__(self) -> str:
        lines = [
            self.described,
            self.reading,
            "Compared: " + ", ".join(f"{name} ({kind})" for name, kind in self.fields["kind"].items()),
            *(f"{field.name}: {note}" for field in self.fit.fields for note in field.notes),
            *(f"Left out: {name} {why}" for name, why in self.left_out.items()),
            *self.cautions,
            *([self.register.reading(self.changes)] if self.register else []),
            *filter(None, [self.notice, self.again_note]),
        ]
        return "\n".join(lines)


def _module(name: str) -> Any:
    """These build on `Linkage`, and so cannot be imported before it."""
    return import_module(f"jlink.core.linkage.{name}")
