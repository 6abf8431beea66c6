"""A simulation study of the methods, on tables like the user's."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from jlink.core.errors import JlinkError, require_choice, require_count, require_level
from jlink.core.imputation.chain import draw
from jlink.core.imputation.design import ModelMatrix
from jlink.core.imputation.locf import locf_wide
from jlink.core.imputation.settings import METHODS, Settings
from jlink.core.imputation.simulation import MECHANISMS, Estimand, Population, Values
from jlink.core.stats import rubin
from jlink.core.stats.coefficients import critical_value, figure
from jlink.core.work import require_executor, shared_out

if TYPE_CHECKING:
    from jlink.core.imputation.result import Imputation

FULL = "full data"  # the benchmark: the same tables before any value was deleted
_USUAL_ROWS = 1000


@dataclass(frozen=True, repr=False)
class Comparison:
    """`runs` has a row for each replicate, estimand, method and m."""

    runs: pd.DataFrame
    mechanism: str
    level: float
    notes: list[str]

    def table(self) -> pd.DataFrame:
        """Each criterion is a mean over the replicates, with its Monte Carlo error beside it."""
        runs = self.runs
        error, se_error = runs["estimate"] - runs["truth"], runs["se"] - runs["full_se"]
        criteria = {"bias": error, "mse": error**2, "se_bias": se_error, "se_mse": se_error**2}
        criteria["coverage"] = (error.abs() <= runs["margin"]).astype(float)
        groups = pd.DataFrame(criteria).groupby(
            [runs[key] for key in ("estimand", "method", "m")], sort=False
        )
        table = groups.agg(["mean", "sem"])
        return table.set_axis(
            [name + ("_mc" if what == "sem" else "") for name, what in table.columns], axis=1
        )

    def ranking(self) -> pd.DataFrame:
        """Each method at its largest m: its squared error relative to full data, and its worst coverage."""
        table = self.table().groupby(["estimand", "method"], sort=False).last()
        ratio = table["mse"].div(table["mse"].xs(FULL, level="method"), level="estimand").fillna(1)
        columns = {"relative_mse": ratio.groupby("method").mean()}
        columns["worst_coverage"] = table["coverage"].groupby("method").min()
        return pd.DataFrame(columns).sort_values("relative_mse")

    @property
    def reading(self) -> str:
        ranking, replicates = self.ranking().drop(FULL), self.runs["replicate"].nunique()
        start = f"In {replicates:,} simulated tables with values missing {MECHANISMS[self.mechanism]}"
        # Three Monte Carlo errors, since the worst of several estimands is taken.
        least = self.level - 3 * np.sqrt(self.level * (1 - self.level) / replicates)
        sound = ranking.index[ranking["worst_coverage"] >= least]
        if sound.empty:
            return f"{start}, no method's {self.level * 100:g}% intervals held the truth often enough."
        failed = ", ".join(ranking.index.difference(sound, sort=False))
        end = f"; those of {failed} did not" if failed else ""
        held = f"the intervals of {', '.join(sound)} (least error first) held the truth often enough"
        return f"{start}, {held}{end}."

    def __repr__(self) -> str:
        return "\n".join([self.reading, "", self.ranking().to_string(float_format=figure), *self.notes])


def compare(
    imputation: "Imputation",
    mechanism: str,
    *,
    methods: Sequence[str] | None = None,
    m: int | Sequence[int] = (3, 5, 10, 15, 20),
    replicates: int = 100,
    iterations: int = 5,
    rows: int | None = None,
    slopes: Sequence[str] | None = None,
    level: float = 0.95,
    executor: Any = None,
    seed: int = 0,
) -> Comparison:
    """Simulate complete tables, delete values at the table's rates, and see how each method recovers.

    mechanism: "mcar", "mar" or "mnar".
    methods: by default all, with "locf" only where the table has visits as columns.
    rows: of each simulated table; by default the table's own, up to 1,000.
    slopes: such as ["y ~ x"]; by default each incomplete column on the one most correlated with it.
    executor: a dask.distributed client that shares out the replicates.
    """
    source, settings = imputation.source, replace(imputation.settings, iterations=iterations, seed=seed)
    require_choice("mechanism", mechanism, MECHANISMS)
    require_level(level)
    require_executor(executor)
    require_count("replicates", replicates, 2, 100_000)
    rows = min(len(source.frame), _USUAL_ROWS) if rows is None else rows
    require_count("the number of rows in a study", rows, 20, 1_000_000)
    sizes = _listed(m, "m")
    for size in sizes:
        require_count("m", size, 2, 1000)
    numeric = {column.name for column in source.design.columns if column.kind == "numeric"}
    visits = [run for run in imputation.visits if numeric.issuperset(run)]
    methods = (
        [name for name in METHODS if visits or name != "locf"]
        if methods is None
        else _listed(methods, "methods")
    )
    plans = [replace(settings, method=method) for method in methods]
    if "locf" in methods and not visits:
        raise JlinkError("to study locf, impute a wide table and name its numeric visits with visits=")
    if all(column.kind == "date" for column in source.design.targets):
        raise JlinkError("there is nothing to compare: no column of numbers or categories has missing values")

    population = Population(source, rows, seed)
    estimands = population.estimands(None if slopes is None else _listed(slopes, "slopes"))
    risks, drivers = population.risks(mechanism)
    truth = _estimates(estimands, population.values)[0, 0]
    labels = [estimand.label for estimand in estimands]

    def run_once(replicate: int) -> list[tuple]:
        rng, records = np.random.default_rng([seed, replicate]), []
        full, incomplete = _sample(population, risks, rows, rng)
        seeded = [replace(plan, seed=int(rng.integers(2**62))) for plan in plans]
        benchmark = _estimates(estimands, full)
        for method, size, (estimates, variances, df) in [
            (FULL, 1, benchmark),
            *_trials(incomplete, estimands, seeded, sorted(sizes), visits),
        ]:
            rules = rubin.combine(estimates, variances, df[0])
            figures = rules.estimate, rules.total**0.5, rules.df, truth, benchmark[1, 0] ** 0.5
            records += [
                (replicate, label, method, size, *rest) for label, *rest in zip(labels, *figures, strict=True)
            ]
        return records

    found = shared_out(executor, run_once, range(replicates), "Simulating")
    columns = ["replicate", "estimand", "method", "m", "estimate", "se", "df", "truth", "full_se"]
    runs = pd.DataFrame([record for records in found for record in records], columns=columns)
    runs["margin"] = runs["se"] * critical_value(level, runs["df"].clip(lower=0.1))
    runs = runs.sort_values(
        "estimand", key=lambda names: names.map(labels.index), kind="stable", ignore_index=True
    )
    causes = ", ".join(f"in {column.name} with {driver.name}" for column, driver in drivers.items())
    notes = [
        f"Each table has {rows:,} rows."
        + (f" The chance of a missing value rises {causes}." if causes else "")
    ]
    return Comparison(runs, mechanism, level, notes)


def _listed(values: object, option: str) -> list:
    found = list(dict.fromkeys(values if isinstance(values, list | tuple | range | np.ndarray) else [values]))
    if not found:
        raise JlinkError(f"{option} is empty; give one or more, or leave it out")
    return found


def _sample(
    population: Population, risks: Values, rows: int, rng: np.random.Generator
) -> tuple[Values, Values]:
    """A complete table, and the same with missing values."""
    chosen = rng.integers(len(next(iter(risks.values()))), size=rows)
    full = {column: values[chosen] for column, values in population.values.items()}
    incomplete = dict(full)
    for column, risk in risks.items():
        lost = rng.random(rows) < risk[chosen]
        lost[:3] &= lost[3:].sum() < rows - 6  # something must be left to estimate from
        incomplete[column] = np.where(lost, np.nan, full[column])
    return full, incomplete


def _estimates(estimands: Sequence[Estimand], values: Values) -> np.ndarray:
    """Estimates, variances and degrees of freedom, shape (3, tables, estimands)."""
    return np.stack(np.broadcast_arrays(*(estimand.estimate(values) for estimand in estimands)), axis=-1)


def _trials(
    incomplete: Values,
    estimands: Sequence[Estimand],
    plans: Sequence[Settings],
    sizes: Sequence[int],
    visits: Sequence[Sequence[Hashable]],
) -> Iterator[tuple[str, int, np.ndarray]]:
    """Each method's estimates for each m. A smaller m takes the first imputations of the largest."""
    copies = {column: replace(column, values=values, skips=()) for column, values in incomplete.items()}
    design = ModelMatrix(list(copies.values()))
    for plan in plans:
        if plan.method == "complete":
            yield plan.method, 1, _estimates(estimands, incomplete)
        elif plan.method == "locf":
            carried = locf_wide(pd.DataFrame({c.name: values for c, values in incomplete.items()}), visits)
            yield plan.method, 1, _estimates(estimands, {c: carried[c.name].to_numpy() for c in incomplete})
        else:
            fills = [draw(design, plan, number).fills for number in range(sizes[-1])]
            filled = {
                c: np.array([copy.filled(each.get(copy, [])) for each in fills]) for c, copy in copies.items()
            }
            found = _estimates(estimands, filled)
            yield from ((plan.method, size, found[:, :size]) for size in sizes)
