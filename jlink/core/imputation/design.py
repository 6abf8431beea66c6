"""An incomplete table as one standardised matrix, which every chain starts from."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
import pandas as pd

from jlink.core.errors import JlinkError
from jlink.core.imputation import sentinels
from jlink.core.imputation.columns import Variable, as_categories, read_column
from jlink.core.imputation.normal import Patterns
from jlink.core.imputation.skips import skipped, with_skips
from jlink.core.tables.frames import own_copy

MOST_FEATURES = 1000
MOST_CELLS = 200_000_000


class ModelMatrix:
    """`matrix` has a column of ones, then the features of each column, centred and scaled, NaN in missing values."""

    def __init__(self, columns: Sequence[Variable]) -> None:
        self.columns = [column for column in columns if len(column.levels) > 1]
        self.constants = [column for column in columns if len(column.levels) == 1]
        self.rows = len(columns[0].values) if columns else 0
        widths = [column.features(column.levels[:1]).shape[1] for column in self.columns]
        if sum(widths) > MOST_FEATURES or sum(widths) * self.rows > MOST_CELLS:
            raise JlinkError(
                f"the table gives {sum(widths):,} predictors (one for each category) on {self.rows:,} rows; "
                f"the limits are {MOST_FEATURES:,} and {MOST_CELLS:,} cells, so choose fewer with columns="
            )
        ends = np.cumsum([1, *widths])
        self.spans = {column: slice(ends[i], ends[i + 1]) for i, column in enumerate(self.columns)}
        self.owners = np.repeat(np.arange(-1, len(widths)), [1, *widths])
        self.centre, self.scale = np.zeros(ends[-1]), np.ones(ends[-1])
        self.matrix = np.ones((self.rows, ends[-1]))
        for column, span in self.spans.items():
            observed = column.features(column.observed)
            self.centre[span], self.scale[span] = observed.mean(axis=0), observed.std(axis=0)
            self.matrix[:, span] = self.encode(column, column.values)
        self.targets = sorted(
            (c for c in self.columns if len(c.missing_rows)), key=lambda c: len(c.missing_rows)
        )
        self._patterns: dict[tuple[Variable, ...], Patterns] = {}

    def encode(self, column: Variable, values: np.ndarray) -> np.ndarray:
        span = self.spans[column]
        return (column.features(values) - self.centre[span]) / self.scale[span]

    def decode(self, column: Variable, standardised: np.ndarray) -> np.ndarray:
        """The inverse of `encode`, for a column with one feature."""
        feature = self.spans[column].start
        return standardised * self.scale[feature] + self.centre[feature]

    def features_beside(self, columns: Sequence[Variable]) -> np.ndarray:
        wanted = self.owners >= 0
        for column in columns:
            wanted[self.spans[column]] = False
        return np.flatnonzero(wanted)

    def patterns(self, columns: Sequence[Variable]) -> Patterns:
        """The patterns of these columns' missing values, over all features but the ones."""
        if (key := tuple(columns)) not in self._patterns:
            missing = np.isnan(self.matrix)
            missing[:, self.features_beside(columns)] = False
            self._patterns[key] = Patterns.of(missing[:, 1:])
        return self._patterns[key]

    def labels(self, features: np.ndarray) -> list[Hashable]:
        """The name of each feature's column, which the indicators of one column share."""
        return [self.columns[owner].name for owner in self.owners[features]]

    @cached_property
    def is_monotone(self) -> bool:
        return is_monotone([np.isnan(column.values) for column in self.targets])

    @property
    def _shortfall(self) -> int:
        return rows_needed(len(self.owners) - 2) - min(len(column.observed_rows) for column in self.columns)

    @property
    def is_crowded(self) -> bool:
        return self._shortfall > 0

    @property
    def prior(self) -> float:
        """Uncorrelated pseudo-observations for the normal model: next to none, unless real rows are few."""
        return min(self._shortfall, len(self.owners) + 1.0) if self.is_crowded else 1e-9 * self.rows


def rows_needed(predictors: int) -> int:
    """For a regression to be stable without shrinkage."""
    return 2 * predictors + 4


def is_monotone(missing: Sequence[np.ndarray]) -> bool:
    """Whether the columns can be ordered so that a row missing in one is missing in all later ones."""
    ordered = sorted(missing, key=np.sum)
    return not any((earlier & ~later).any() for earlier, later in pairwise(ordered))


def independent(products: np.ndarray, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Which features add to those before them, and the Cholesky factor of their centred cross-products."""
    size = np.maximum(products.diagonal(), rows)
    root = np.linalg.cholesky(products + np.diag(1e-11 * size))
    kept = root.diagonal() ** 2 > 1e-8 * size
    if not kept.all():
        root = np.linalg.cholesky(products[kept][:, kept])
    return kept, root


def _by_content(column: Variable) -> tuple[int, int, list[int]]:
    """An order under which neither the names of the columns nor their places change a draw."""
    return len(column.missing_rows), len(column.levels), column.codes[:100].tolist()


@dataclass(frozen=True, eq=False)
class Incomplete:
    """A user's table, the columns of it that take part, and why the others do not."""

    frame: pd.DataFrame
    columns: list[Variable]
    passed: dict[Hashable, str]
    auxiliary: Sequence[Variable] = ()  # complete predictors that are not in the table

    @classmethod
    def of(
        cls,
        frame: pd.DataFrame,
        chosen: Sequence[Hashable] | None = None,
        id: Hashable | None = None,
        categorical: Sequence[Hashable] = (),
        missing: Sequence[object] | None = None,
        fill_skipped: bool = False,
    ) -> "Incomplete":
        """The arguments are those of `jlink.impute`. Codes for a missing value become missing values in the frame."""
        frame = own_copy(frame)

        def read_without_codes(name: Hashable) -> Variable | str:
            column, series = read(name), frame[name]
            if isinstance(column, str) and (missing is None or column == "not chosen" or name == id):
                return column
            codes: list[float] = []
            if missing is not None:
                coded = sentinels.stated(series, missing)
            elif isinstance(column, Variable):
                coded = np.isin(column.values, codes := sentinels.sentinels(column))
            if not coded.any():
                return column
            frame[name] = sentinels.blanked(series, coded)
            return (
                column if isinstance(column := read(name), str) else replace(column, sentinels=tuple(codes))
            )

        def read(name: Hashable) -> Variable | str:
            if id is not None and name == id:
                return "identifier"
            if chosen is not None and name not in chosen:
                return "not chosen"
            if name in categorical:
                return as_categories(frame[name])
            return read_column(frame[name], chosen is not None)

        found = {name: read_without_codes(name) for name in frame.columns}
        columns = [column for column in found.values() if isinstance(column, Variable)]
        columns = columns if fill_skipped else with_skips(columns)
        return cls(frame, columns, {name: why for name, why in found.items() if isinstance(why, str)})

    @cached_property
    def design(self) -> ModelMatrix:
        return ModelMatrix([*sorted(self.columns, key=_by_content), *self.auxiliary])

    def completed(self, fills: dict[Variable, np.ndarray]) -> pd.DataFrame:
        frame = own_copy(self.frame)
        for column, values in fills.items():
            frame[column.name] = column.written(self.frame[column.name], values)
        return self.without_skipped(frame, fills)

    def without_skipped(self, frame: pd.DataFrame, fills: Mapping[Variable, np.ndarray]) -> pd.DataFrame:
        """A completed table, with the cells that do not apply empty again."""
        for column in (column for column in self.columns if column.skips):
            empty = np.zeros(len(frame), bool)
            empty[column.missing_rows[skipped(column, self.columns, fills)]] = True
            frame[column.name] = frame[column.name].mask(empty, self.frame[column.name].array)
        return frame
