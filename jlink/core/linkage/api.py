"""`jlink.link` and `jlink.load`."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from jlink.core.linkage import io
from jlink.core.linkage.engine import Block
from jlink.core.linkage.io.writing import Location
from jlink.core.linkage.linkage import Linkage
from jlink.core.linkage.linking import linked
from jlink.core.linkage.options import Pin
from jlink.core.linkage.schema.columns import On
from jlink.core.linkage.schema.infer import Comparison


def link(
    a: object,
    b: object = None,
    *more: object,
    id: str | Sequence[str] | None = None,
    on: On = None,
    block: Block | pd.DataFrame = None,
    unique: bool | Sequence[bool] | None = None,
    method: str = "em",
    executor: Any = None,
    seed: int = 0,
    compare: Mapping[str, Comparison] | None = None,
    recode: Mapping[str, Mapping[Any, Any]] | None = None,
    roles: Mapping[str, str] | None = None,
    require: str | Sequence[str] | None = None,
    m: Pin = None,
    u: Pin = None,
    labels: object = None,
    model: object = None,
    budget: float | None = None,
    lower: float | None = None,
    upper: float | None = None,
    scale: str | None = None,
    false_rate: float | None = None,
    missed_rate: float | None = None,
    sweeps: int | None = None,
    chains: int | None = None,
    agree: int | None = None,
    points: Mapping[str, Any] | None = None,
    names: Sequence[str] | None = None,
) -> Linkage:
    """Link two or more tables, or find the duplicates in one. docs/linking.md has the details.

    a, b, more: DataFrames, Dask DataFrames or paths.
    id: the column that identifies rows, or one for each table; by default the index.
    on: the columns to compare; by default they are chosen and paired by their values.
    block: rules such as "surname+year(birth_date), postcode", "all", or a table of candidate pairs.
    unique: whether the tables are free of duplicates; by default it is inferred.
    method: "em", "bayes", "hierarchical" or "rules".
    executor: a Dask client, to link on a cluster.
    seed: of the samples.
    compare: by field, a kind, or a function that gives two values' likeness from 0 to 1.
    recode: by field, the values to replace before comparing.
    roles: by field, what it stands for, such as "given", "birth" or "organisation".
    require: conditions that every link must meet, such as "last_seen <= died".
    m, u: by field, a pinned probability of agreement among matches, and among other pairs.
    labels: a table of known pairs, with left, right and match.
    model: an earlier linkage, or the path of a saved one, whose m and u are used.
    budget: the pairs that automatic blocking may make.
    lower, upper, scale: the cutoffs, as a "probability" or a "weight".
    false_rate, missed_rate: set the cutoffs for these shares of errors.
    sweeps, chains: of the Bayesian methods.
    agree, points: of the method "rules": the fields that must agree, or each field's points.
    names: what messages call the tables.

    >>> people = jlink.link("census.csv", "survey.xlsx", id="person")
    >>> people.merged(how="left")
    """
    options = {name: value for name, value in locals().items() if name not in ("a", "b", "more")}
    return linked(Linkage, [a, *([] if b is None else [b]), *more], options)


def load(path: Location, tables: Sequence[object] | object = None) -> Linkage:
    """Open what `Linkage.save` wrote. Given the `tables` that were linked, it has their values again too.

    path: of the saved linkage.
    tables: DataFrames or paths, in the order that they were linked. For tables that have changed, see `.update`.

    >>> people = jlink.load("people.jlink", ["census.csv", "survey.xlsx"])
    """
    return io.load(Linkage, path, tables)
