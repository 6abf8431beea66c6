"""Repeat a design many times, to see each method's sampling distribution beside that of the true links."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import pandas as pd

from jlink.core.errors import JlinkError, require_choice, require_count, require_level
from jlink.core.regression.methods import LINKAGE_METHODS
from jlink.core.simulation.result import Simulation
from jlink.core.simulation.running import Plan, run_once
from jlink.core.work import require_executor, shared_out
from jlink.datasets import People, people

__all__ = ["Simulation", "simulate"]


def simulate(
    design: Callable[..., People] | None = None,
    formula: str | None = "income ~ age",
    runs: int = 50,
    *,
    family: str = "gaussian",
    methods: Sequence[str] = LINKAGE_METHODS,
    population: bool = True,
    link: Mapping[str, Any] | None = None,
    level: float = 0.95,
    executor: Any = None,
    seed: int = 0,
) -> Simulation:
    """Make lists, link them and analyse them, again and again.

    design: called with `seed=`, it returns lists with their truth, as `jlink.datasets.people` does.
    formula: whose first term has the design's `slope`; None for no regression.
    runs: how many times.
    family, level: as in `regress`.
    methods: those of `regress` to try.
    population: whether to estimate the population size too.
    link: options for `jlink.link`.
    executor: a dask.distributed client that shares out the runs.
    seed: of the first run; the others follow it.
    """
    design = partial(people, 500, error=4) if design is None else design
    methods = [methods] if isinstance(methods, str) else list(methods)
    if not callable(design):
        raise JlinkError("the design is a function of `seed`, such as lambda seed: people(500, seed=seed)")
    if formula is None and not population:
        raise JlinkError("there is nothing to estimate; give a formula, or population=True")
    require_executor(executor)
    if not methods:
        raise JlinkError("name at least one of the methods of `regress`")
    for method in methods:
        require_choice("method", method, LINKAGE_METHODS)
    require_count("runs", runs, 2, 100_000)
    require_count("seed", seed, 0, 2**62)
    require_level(level)
    plan = Plan(design, formula, family, tuple(dict.fromkeys(methods)), population, dict(link or {}), level)
    rows = shared_out(executor, partial(run_once, plan), range(seed, seed + runs), "Simulating")
    return Simulation(pd.DataFrame([row for run in rows for row in run]), level)
