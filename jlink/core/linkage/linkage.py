"""The result of linking, as users see it."""

from os import PathLike
from typing import Any, Self

import numpy as np
import pandas as pd

from jlink.core.errors import require_choice
from jlink.core.linkage import io
from jlink.core.linkage.posterior import LinkDraws
from jlink.core.linkage.register.digests import IdsOnly
from jlink.core.linkage.relinking import explaining, passes, updating
from jlink.core.linkage.results import link_rates, merging, parts, summaries, tables
from jlink.core.linkage.results.clusters import cluster_table
from jlink.core.linkage.results.cutoffs import LINK
from jlink.core.linkage.results.state import LinkageState
from jlink.core.linkage.review import evidence, judging
from jlink.core.linkage.review.audit import Audit
from jlink.core.linkage.review.truth import Evaluation
from jlink.core.linkage.schema.columns import On
from jlink.core.linkage.verdicts import verdicts as vd
from jlink.core.linkage.verdicts.journal import FOLDER
from jlink.core.wording import counted


class Linkage(LinkageState):
    """Scored pairs, two cutoffs and any verdicts. Its tables are made when asked for, and so follow them.

    `.links`, `.entities` and `.merged()` give the result, `.errors` how far to trust it, and `.fields` and `.weights`
    the model. `.set_cutoffs()` and `.decide()` change it; `.save()`, `.export()` and `.report()` write it.
    """

    @property
    def pairs(self) -> pd.DataFrame:
        """The plausible pairs: between the tables or, if there is only one, within it."""
        return tables.pairs_where(self, self.listed)

    @property
    def links(self) -> pd.DataFrame:
        return tables.pairs_where(self, self.listed & (self.decisions == LINK))

    @property
    def duplicates(self) -> pd.DataFrame:
        """The plausible pairs within a table."""
        return tables.pairs_where(self, ~self.across)

    def table(self) -> pd.DataFrame:
        return self.pairs

    @property
    def entities(self) -> pd.DataFrame:
        """One row for each input record."""
        return tables.entities(self)

    @property
    def histories(self) -> pd.DataFrame:
        """For each entity, 1 or 0 for whether each table holds it."""
        return tables.histories(self)

    def merged(self, how: str | None = None, *, lazy: bool = False) -> pd.DataFrame:
        """Two tables side by side ("inner", "left", "right", "outer"), or one row for each "entity".

        lazy: for tables on a cluster, give a Dask DataFrame that the workers compute.
        """
        return parts.merged_lazily(self, how) if lazy else merging.merged(self, how)

    def side_by_side(self, rows: np.ndarray) -> pd.DataFrame:
        """As `merged`, for any (pairs, 2) rows of two tables, in order of the first and with no probability."""
        second = rows[:, 1] + self.inputs.starts[1]
        return merging.side_by_side(self.inputs, rows[:, 0], second, np.zeros(len(rows)), "inner").iloc[
            :, :-1
        ]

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
        return link_rates.link_counts(self, source)

    def doubtful(self) -> pd.DataFrame:
        """The pairs that nobody has judged, in the order that review offers them."""
        return tables.pair_table(self, evidence.doubtful(self))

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
        pair = explaining.pair_of(self, (left, right), sources or (0, len(self.unique) - 1))
        return explaining.explanation(self, pair)

    def decide(self, labels: object) -> Self:
        """Take verdicts from a table or file shaped like `.verdicts`. They override the cutoffs."""
        self.judge(vd.read_verdicts(labels, self.inputs))
        return self

    def judge(self, verdicts: vd.Verdicts, audit: bool = False) -> None:
        """Give verdicts on pairs of stacked rows, as one step that `undo` takes back."""
        judging.judge(self, verdicts, audit)

    def undo(self, audit: bool = False) -> list[vd.Pair]:
        """Take back the last step of review, or of the `audit`, and say which pairs it concerned."""
        return judging.undo(self, audit)

    def resume(self, folder: str | PathLike[str] = FOLDER) -> Self:
        """Restore the verdicts that this folder holds on these very records, and write new ones there."""
        judging.resume(self, folder)
        return self

    def refit(self, **options: Any) -> Self:
        """Fit the model again, with the verdicts as labels. The cutoffs stay; later passes are repeated.

        `options` replace those that were given to `link`, and None takes one away.
        """
        passes.refit(self, options)
        return self

    def update(self, *tables: object, **options: Any) -> Self:
        """A linkage of the `tables` as they are now, with the same entity numbers, verdicts and cutoffs.

        Give every table whole: rows may have been added, corrected, withdrawn or reordered. `options` replace
        those that were given to `link`. The model is kept unless it no longer fits. See `.changes`.
        """
        return updating.update(self, tables, options)

    @property
    def changes(self) -> pd.DataFrame:
        """What the last update changed: a row for each record that is new, merged, split or gone.

        The columns are the `update`'s number, the `change`, the record's `source` and `id`, its `entity` and its
        `earlier_entity`. A pair that newly needs "review" has a row too, with `other_source` and `other_id`.
        """
        return updating.changes(self)

    @property
    def history(self) -> pd.DataFrame:
        """The `changes` of every update."""
        return updating.history(self)

    @property
    def again_note(self) -> str:
        again = len(self.to_judge_again)
        return (
            f"Review offers {counted(again, 'earlier decision')} again first, since a record has changed."
            * (again > 0)
        )

    def second_pass(self, on: On, **options: Any) -> Self:
        """Link the records that are in no link on other columns, and add what that finds."""
        passes.add_second_pass(self, {"on": on, **options})
        return self

    def audit(self, size: int = 100, level: float = 0.95, seed: int = 0) -> Audit:
        """A random sample of pairs to judge blind, and the precision and recall that follow."""
        return Audit(self, size, level, seed)

    def evaluate(self, truth: object) -> Evaluation:
        """Against all the true pairs (left, right), or each record's true entity (source, id, entity)."""
        return Evaluation(self, truth)

    def save(self, path: str | PathLike[str]) -> None:
        """Write one file, which `jlink.load` opens."""
        io.save(self, path)

    def export(self, path: str | PathLike[str], how: str | None = None) -> None:
        """Write a table to a .csv, .xlsx, .parquet, .dta (Stata) or .sav (SPSS) file, or to a "folder/" of Parquet.

        `how` is a way of `merged`, "records" for every record with its entity, or "unlinked" for those in no link.
        """
        io.export(self, path, how)

    def report(self, path: str | PathLike[str], by: Any = None) -> None:
        """Write an HTML report, which holds no record values but the groups of the columns `by`."""
        io.report(self, path, by)

    def draws(self, count: int = 200, seed: int = 0) -> LinkDraws:
        """Whole sets of links, each as likely to be drawn as it is to be the true one."""
        return self.link_posterior.draws(count, seed)

    @property
    def versions(self) -> dict[str, str]:
        """Of the software that made the linkage."""
        return io.versions(self)

    @property
    def fields(self) -> pd.DataFrame:
        return summaries.field_table(self.fit)

    @property
    def weights(self) -> pd.DataFrame:
        return summaries.level_table(self.fit)

    @property
    def rules(self) -> pd.DataFrame:
        return summaries.rule_table(self.fit)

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
        if isinstance(self.inputs, IdsOnly):
            lines.append("It holds ids only; for the other columns, give the tables to `jlink.load`.")
        return "\n".join(lines)
