"""The result of linking."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from jlink.core.errors import JlinkError, require_choice
from jlink.core.linkage.encoding.inputs import Inputs
from jlink.core.linkage.fitting.fit import Fit
from jlink.core.linkage.results import merging, summaries
from jlink.core.linkage.results.cutoffs import DECISIONS, LINK, Counts, Cutoffs, Ranking
from jlink.core.linkage.results.entities import entities_of


class Linkage:
    """Scored pairs and two cutoffs. Its tables are made when asked for, so they follow the cutoffs."""

    def __init__(
        self, inputs: Inputs, fit: Fit, left_out: Mapping[str, str], options: Mapping[str, Any]
    ) -> None:
        self.inputs = inputs
        self.left_out = dict(left_out)  # the columns that were not compared, each with the reason
        self.options = dict(options)  # those given to `link`, cutoffs apart
        self._cutoffs = Cutoffs()
        self._observers: list[Callable[[], None]] = []
        self._adopt(fit)

    def _adopt(self, fit: Fit) -> None:
        self.fit = fit
        self._rankings: dict[str, Ranking] = {}
        self._across = fit.scope.table(fit.pairs.left) != fit.scope.table(fit.pairs.right)
        self._listed = self._across | (len(self.inputs.tables) == 1)

    def observe(self, changed: Callable[[], None]) -> Callable[[], None]:
        """Call `changed` whenever the decisions may have; returns the function that stops this."""
        self._observers.append(changed)
        return lambda: self._observers.remove(changed)

    def _notify(self) -> None:
        for changed in list(self._observers):
            changed()

    @property
    def cutoffs(self) -> Cutoffs:
        return self._cutoffs

    def set_cutoffs(
        self,
        lower: float | None = None,
        upper: float | None = None,
        *,
        scale: str | None = None,
        false_rate: float | None = None,
        missed_rate: float | None = None,
    ) -> "Linkage":
        """Set either cutoff directly, or from a target: `false_rate` sets the upper, `missed_rate` the lower."""
        scale = scale or self._cutoffs.scale
        if (lower is not None and missed_rate is not None) or (upper is not None and false_rate is not None):
            raise JlinkError("a cutoff was given both directly and as an error rate; give one of the two")
        current = self._cutoffs if scale == self._cutoffs.scale else self._default_cutoffs(scale)
        if false_rate is not None:
            upper = self.ranking(scale).for_false_rate(false_rate)
        if missed_rate is not None:
            lower = min(
                self.ranking(scale).for_missed_rate(missed_rate), current.upper if upper is None else upper
            )
        if upper is None:
            upper = current.upper if lower is None else max(current.upper, Cutoffs(lower, lower, scale).lower)
        if lower is None:
            lower = min(current.lower, Cutoffs(upper, upper, scale).upper)
        self._cutoffs = Cutoffs(lower, upper, scale)
        self._notify()
        return self

    def _default_cutoffs(self, scale: str) -> Cutoffs:
        """As weights, those at which a pair without rivals has the default probabilities."""
        if scale == "probability":
            return Cutoffs()
        even = -round(float(np.log2(self.fit.scope.mean(self.fit.model.odds))), 1)
        return Cutoffs(round(even - 3.2, 1), even, scale)

    def ranking(self, scale: str | None = None) -> Ranking:
        scale = scale or self._cutoffs.scale
        if scale not in self._rankings:
            self._rankings[scale] = Ranking(self.fit, scale, self._listed)
        return self._rankings[scale]

    @property
    def decisions(self) -> np.ndarray:
        """NON_LINK, REVIEW or LINK for each pair of `fit`."""
        return self.ranking().decisions(self._cutoffs)

    @property
    def counts(self) -> Counts:
        return self.ranking().counts(self._cutoffs)

    @property
    def expected_matches(self) -> float:
        """The estimated number of true pairs, those that blocking missed included."""
        return self.ranking().expected_matches

    def rows(self, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The two records of some pairs of `fit`, as rows of the user's tables stacked; the earlier is the left."""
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

    def _entity(self) -> np.ndarray:
        return entities_of(self.fit, self.decisions == LINK)

    @property
    def entities(self) -> pd.DataFrame:
        """One row for each input record."""
        rows = np.arange(self.inputs.starts[-1])
        return pd.DataFrame(
            {"source": self.inputs.source(rows), "id": self.inputs.ids_of(rows), "entity": self._entity()}
        )

    @property
    def histories(self) -> pd.DataFrame:
        """For each entity, 1 or 0 for whether each table holds it."""
        entity = self._entity()
        seen = np.zeros((entity.max() + 1, len(self.inputs.tables)), np.int8)
        seen[entity, self.inputs.source(np.arange(len(entity)))] = 1
        return pd.DataFrame(seen, columns=self.inputs.labels).rename_axis("entity")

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
        entity = self._entity()
        weakest = pd.Series(self.fit.probability[linked]).groupby(entity[self.rows(linked)[0]]).min()
        return merging.one_row_each(self.inputs, entity, weakest.reindex(range(entity.max() + 1)).to_numpy())

    def unlinked(self, source: int = 0) -> pd.DataFrame:
        """The rows of one table that are in no link."""
        require_choice("table number", source, range(len(self.inputs.tables)))
        alone = np.ones(self.inputs.starts[-1], bool)
        alone[np.concatenate(self.rows(self._listed & (self.decisions == LINK)))] = False
        return self.inputs.tables[source][alone[self.inputs.starts[source] : self.inputs.starts[source + 1]]]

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
        counts = self.counts
        if counts.links == 0 and self.expected_matches < 2:
            found = (
                "The table seems to hold no duplicates"
                if len(self.inputs.tables) == 1
                else "The tables seem not to overlap"
            )
            return f"{found}: no links were made, and {counts.review:,} pairs are left for review."
        return (
            f"{counts.links:,} links, with about {counts.false_links:,.0f} false and {counts.missed_links:,.0f} matches "
            f"missed; {counts.review:,} pairs are left for review."
        )

    def __repr__(self) -> str:
        described = zip(self.inputs.labels, self.inputs.sizes, self.unique, strict=True)
        tables = ", ".join(
            f"{label} ({size:,} rows, {'no ' * unique}duplicates)" for label, size, unique in described
        )
        lines = [
            f"Linkage of {tables}",
            self.reading,
            "Compared: " + ", ".join(f"{name} ({kind})" for name, kind in self.fields["kind"].items()),
            *(f"{field.name}: {note}" for field in self.fit.fields for note in field.notes),
            *(f"Left out: {name} {why}" for name, why in self.left_out.items()),
            *self.cautions,
        ]
        return "\n".join(lines)
