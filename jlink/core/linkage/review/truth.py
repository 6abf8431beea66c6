"""How good the links and their probabilities are, where the whole truth is known."""

from typing import Generic

import numpy as np
import pandas as pd

from jlink.core.errors import JlinkError
from jlink.core.linkage.results.cutoffs import LINK
from jlink.core.linkage.results.state import State
from jlink.core.linkage.store.inputs import Inputs
from jlink.core.linkage.store.pairs import is_among, pack, union, unpack
from jlink.core.linkage.verdicts import verdicts as vd
from jlink.core.tables import as_table
from jlink.core.tables.frames import TEXT
from jlink.core.wording import counted

BANDS = (0, 0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99, 1)
MOST_PAIRS = 50_000_000


class Evaluation(Generic[State]):
    """The errors of a `linkage` against the `truth`, which follow its cutoffs and verdicts.

    `truth` is a table or file of all the true pairs (left, right), or of the records (source, id, entity).
    """

    def __init__(self, linkage: State, truth: object) -> None:
        self.linkage, self._true = linkage, _true_pairs(truth, linkage.inputs)
        self._fit: object = None

    @property
    def _correct(self) -> np.ndarray:
        """For each pair of the fit."""
        if self._fit is not self.linkage.fit:
            self._fit, every = self.linkage.fit, np.arange(len(self.linkage.fit.pairs))
            self._found = is_among(pack(*self.linkage.rows(every)), self._true)
        return self._found

    def table(self) -> pd.DataFrame:
        linked = self.linkage.ranking().listed & (self.linkage.decisions == LINK)
        links, right, true = int(linked.sum()), int(self._correct[linked].sum()), len(self._true)
        counts = {"links": links, "false_links": links - right, "missed_links": true - right}
        rates = {
            "precision": _share(right, links),
            "recall": _share(right, true),
            "f1": _share(2 * right, links + true),
        }
        return pd.DataFrame([counts | rates])

    @property
    def curve(self) -> pd.DataFrame:
        """Precision and recall, were the upper cutoff just under each score."""
        ranking = self.linkage.ranking()
        tail = ranking.correct(self._correct)
        scores, places = (part[::-1] for part in np.unique(tail.scores, return_index=True))
        links, right = tail.pairs[places], tail.matches[places]
        columns = {"links": links, "precision": right / links, "recall": right / max(len(self._true), 1)}
        return pd.DataFrame({ranking.scale: scores, **columns})

    @property
    def calibration(self) -> pd.DataFrame:
        """In bands of probability: the mean probability, and the share of matches with Wilson's interval."""
        ranking = self.linkage.ranking()
        wanted = ranking.listed & (ranking.verdicts == 0)
        pairs = pd.DataFrame(
            {"predicted": ranking.fit.probability[wanted], "observed": self._correct[wanted]}
        )
        bands = pairs.groupby(pd.cut(pairs.predicted.clip(0, 1), BANDS, include_lowest=True), observed=True)
        table = bands.mean().assign(pairs=bands.size()).reset_index(drop=True)
        share, slack = table.observed, 1.96**2 / table.pairs
        half = np.sqrt(slack * share * (1 - share) + slack**2 / 4)
        return table.assign(
            low=(share + slack / 2 - half) / (1 + slack), high=(share + slack / 2 + half) / (1 + slack)
        )

    @property
    def reading(self) -> str:
        row, expected = next(self.table().itertuples()), self.linkage.errors["estimate"]
        missed = counted(row.missed_links, "match was", "matches were")
        return (
            f"Of {row.links:,} links, {row.false_links:,} proved false, and {missed} missed "
            f"(F1 {row.f1:.4f}); the estimates were {expected['false']:,.0f} and {expected['missed']:,.0f}."
        )

    def __repr__(self) -> str:
        return self.reading


def _share(part: int, whole: int) -> float:
    """Of nothing, nothing is wrong."""
    return part / whole if whole else 1.0


def _true_pairs(truth: object, inputs: Inputs) -> np.ndarray:
    """Packed rows, in order, of the pairs that `.pairs` could list."""
    if isinstance(truth, pd.DataFrame) and not len(truth):
        return np.zeros(0, np.int64)
    table = as_table(truth, "truth").rename(columns=lambda column: str(column).strip().lower())
    if "entity" in table.columns:
        one, other = _within_entities(table, inputs)
    elif "match" in table.columns:
        one, other = vd.with_verdict(vd.read_verdicts(table, inputs, "truth"), vd.MATCH).T
    elif {"left", "right"} <= set(table.columns):
        one, other = inputs.rows_of_pairs(table, "truth")
    else:
        raise JlinkError("truth needs the columns left and right (the true pairs), or source, id and entity")
    pairs = union([pack(np.minimum(one, other), np.maximum(one, other))])
    one, other = unpack(pairs)
    return pairs[one != other if len(inputs.tables) == 1 else inputs.source(one) != inputs.source(other)]


def _within_entities(table: pd.DataFrame, inputs: Inputs) -> tuple[np.ndarray, np.ndarray]:
    sources = table.get("source", pd.Series(0 if len(inputs.tables) == 1 else -1, table.index))
    sources = sources.astype(TEXT).map(
        {str(name): at for at, label in enumerate(inputs.labels) for name in (label, at)}
    )
    if "id" not in table.columns or sources.isna().any():
        raise JlinkError("truth by entity needs the columns id and source, which numbers the tables from 0")
    rows = np.zeros(len(table), np.int64)
    for source in sources.unique():
        rows[sources == source] = inputs.rows_of(table["id"][sources == source], int(source))
    records = pd.DataFrame({"row": rows, "entity": table["entity"].array}).dropna()
    if (records.entity.value_counts() ** 2).sum() > MOST_PAIRS:
        raise JlinkError(
            f"the entities of truth make over {MOST_PAIRS:,} pairs; is 'entity' the right column?"
        )
    pairs = records.merge(records, on="entity")
    return pairs.row_x.to_numpy(), pairs.row_y.to_numpy()
