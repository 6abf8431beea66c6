"""What features.py times, and the inputs that it makes in the kernel."""

import time
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

import jlink

MILLION = 1_000_000
LISTS, LINKED, SURVEY = "a, b = lists(n)", "people = linkage(n)", "table = survey(n)"
FORMULA = "x1 + x2 + x3 + x4 + x5"


class Case(NamedTuple):
    """`setup` makes the inputs of size `n`. `cell` is a magic's line, or else shows a result."""

    name: str  # its first word selects it on the command line
    setup: str
    call: str
    cell: str = ""
    sizes: tuple[int, int] = (1000, MILLION)
    unit: str = "rows"
    every_tab: bool = False  # whether a control that stays in sight is moved again on each tab


def _link(method, large):
    call, cell = f"jlink.link(a, b, id='id', method={method!r})", f"%link a b --id id --method {method}"
    return Case(f"link {method}", LISTS, call, cell, (1000, large), "rows a list", method == "em")


def _regress(name, formula, *, setup=SURVEY, family="gaussian", **sizes):
    call, cell = (
        f"jlink.regress({formula!r}, table, {family!r})",
        f'%regress "{formula}" table --family {family}',
    )
    return Case(f"regress {name}", setup, call, cell, **sizes)


def _on_linkage(name, call, cell="", setup=LINKED):
    return Case(name, setup, call, cell, unit="rows a list")


CASES = [
    Case("read CSV", "path = csv(n)", "jlink.read(path)"),
    Case("profile", LISTS, "jlink.profile(a, b, id='id')", unit="rows a list"),
    _link("em", MILLION),
    _link("rules", MILLION),
    _link("bayes", 100_000),
    Case(
        "link hierarchical, 3 keys",
        LISTS,
        "jlink.link(a, b, id='id', on=['first_name', 'sex', 'town'], method='hierarchical')",
        "%link a b --id id --on first_name sex town --method hierarchical",
        (50, 200),
        "rows a list",
    ),
    Case(
        "link with roles and require",
        LISTS,
        "jlink.link(a, b, id='id', roles={'surname': 'surname'}, require='sex_left == sex_right')",
        '%link a b --id id --roles surname=surname --require "sex_left == sex_right"',
        (1000, 100_000),
        "rows a list",
    ),
    Case(
        "link duplicates",
        "a = duplicated(n)",
        "jlink.link(a, id='id')",
        "%link a --id id",
        (1000, 100_000),
    ),
    Case(
        "update with 1% new",
        "a, b = lists(n); people = earlier(n)",
        "people.update(a, b)",
        "%link a b --update people",
        (1000, 100_000),
        "rows a list",
    ),
    _on_linkage("errors", "people.errors"),
    _on_linkage("explain", "people.explain(a.id[0], b.id[0])", setup=f"{LISTS}; {LINKED}"),
    _on_linkage("clusters", "people.clusters"),
    _on_linkage("link_rates", "people.link_rates('sex')"),
    _on_linkage("save", "people.save('saved.jlink')"),
    _on_linkage("load", "jlink.load(path)", setup="path = saved(n)"),
    _on_linkage("export CSV", "people.export('linked.csv')"),
    Case("export xlsx", LINKED, "people.export('linked.xlsx', 'left')", sizes=(1000, 100_000)),
    _on_linkage("report", "people.report('report.html')"),
    _on_linkage("fsfit", "jlink.fsfit(people)", "%fsfit people"),
    Case("fsfit patterns", "table = patterns(n)", "jlink.fsfit(table)", "%fsfit table", unit="pairs"),
    Case(
        "capture_recapture counts",
        "m = n // 2",
        "jlink.capture_recapture(n1=n, n2=n, m=m)",
        "%capture_recapture --n1 {n} --n2 {n} --m {half}",
        unit="a list",
    ),
    Case(
        "capture_recapture 4 lists",
        "table = histories(n)",
        "jlink.capture_recapture(table)",
        "%capture_recapture table",
        unit="people",
    ),
    Case(
        "capture_recapture strata",
        "table = strata(n)",
        "jlink.capture_recapture(table)",
        "%capture_recapture table",
        (10, 1000),
        "strata",
    ),
    _on_linkage("capture_recapture linkage", "jlink.capture_recapture(people)", "%capture_recapture people"),
    Case(
        "capture_recapture linkage, by",
        LINKED,
        "jlink.capture_recapture(people, by='sex')",
        "%capture_recapture people --by sex",
        (1000, 100_000),
        "rows a list",
    ),
    _regress("linear, 5 terms", f"y ~ {FORMULA}"),
    _regress("logistic, 5 terms", f"ill ~ {FORMULA}", family="binomial"),
    _regress("one term, with curves", "y ~ x1"),
    _regress("linkage", "income ~ age", setup="table = linkage(n)", unit="rows a list"),
    _regress(
        "900 levels",
        "y ~ x1 + C(g)",
        setup="table = survey(n).assign(g=lambda t: t.index % 900)",
        sizes=(50_000, 500_000),
    ),
    Case(
        "regress survey",
        "table = survey(n).assign(w=lambda t: 1 + t.index % 7, stratum=lambda t: t.area // 10)",
        f"jlink.regress('y ~ {FORMULA}', table, weights='w', strata='stratum', cluster='area')",
        f'%regress "y ~ {FORMULA}" table --weights w --strata stratum --cluster area',
    ),
    _regress("imputation, m = 5", f"y ~ {FORMULA}", setup="table = imputation(n)", sizes=(1000, 100_000)),
    Case(
        "survival of one table",
        "table = followed(n)",
        f"jlink.survival('{FORMULA}', table, event='died', end='left')",
        f'%survival "{FORMULA}" table --event died --end left',
    ),
    Case(
        "survival on a linkage",
        "table = anew(cohort(n))",
        "jlink.survival('smoker + age', table, 'enrolled', 'died', '2024-12-31')",
        '%survival "smoker + age" table --entry enrolled --event died --end 2024-12-31',
        sizes=(1000, 100_000),
    ),
    Case(
        "likelihood binomial",
        "k = n // 2",
        "jlink.likelihood('binomial', successes=k, n=n)",
        "%likelihood binomial --successes {half} --n {n}",
        unit="trials",
    ),
    Case("likelihood normal", "y = survey(n).y", "jlink.likelihood('normal', y)", "%likelihood normal y"),
    Case("likelihood Cauchy", "y = cauchy(n)", "jlink.likelihood('cauchy', y)", "%likelihood cauchy y"),
    Case(
        "likelihood logistic, 5 terms",
        f"fit = jlink.regress('ill ~ {FORMULA}', survey(n), 'binomial')",
        "jlink.likelihood(fit)",
        "%likelihood fit",
    ),
    Case(
        "ecological",
        SURVEY,
        "jlink.ecological(table, 'x1', 'y', 'area')",
        "%ecological table --x x1 --y y --by area",
    ),
    Case(
        "impute 6 columns, m = 5",
        "table = holed(n)",
        "jlink.impute(table, m=5)",
        "%impute table --m 5",
        (1000, 100_000),
    ),
    Case(
        "impute 10,000 rows, m = 2",
        "table = wide(n)",
        "jlink.impute(table, m=2)",
        "%impute table --m 2",
        (10, 100),
        "columns",
    ),
    Case(
        "impute 10,000 rows, m = 2",
        "table = holed(10_000).assign(g=categories(10_000, n))",
        "jlink.impute(table, m=2)",
        "%impute table --m 2",
        (9, 90),
        "categories",
    ),
    Case("simulate", "", "jlink.simulate(runs=n)", "jlink.show(result)", (2, 10), "runs"),
]
_FIRSTS = (
    "read CSV",
    "link bayes",
    "fsfit",
    "regress linear, 5 terms",
    "regress linkage",
    "likelihood binomial",
)
_STARTS = [[case.name for case in CASES].index(name) for name in _FIRSTS]
PARTS = {str(number): CASES[slice(*ends)] for number, ends in enumerate(pairwise([*_STARTS, None]), 1)}


def seconds(call, variables):
    """Results compute on demand, so the summary that a user would see is part of the call."""
    start = time.perf_counter()
    variables["result"] = eval(call, variables)
    repr(variables["result"])
    return time.perf_counter() - start


kept = lru_cache(maxsize=2)


@kept
def lists(rows):
    return jlink.datasets.people(rows, seed=9).lists


@kept
def _linkage(rows):
    return jlink.link(*lists(rows), id="id")


def linkage(rows):
    return anew(_linkage(rows))


def anew(first):
    """So that no timing gains from what an earlier one left in the linkage."""
    return jlink.Linkage(first.inputs, replace(first.base_fit), first.left_out, first.options)


@kept
def earlier(rows):
    a, b = lists(rows)
    return jlink.link(a, b[: -rows // 100], id="id")


@kept
def duplicated(rows):
    return jlink.datasets.people(rows, lists=1, duplicates=0.2, seed=9).lists[0]


@kept
def cohort(rows):
    return jlink.link(*jlink.datasets.cohort(rows), id="id")


@kept
def saved(rows):
    linkage(rows).save(path := f"{rows}.jlink")
    return path


@kept
def csv(rows):
    lists(rows)[0].to_csv(path := f"{rows}.csv", index=False)
    return path


@kept
def survey(rows):
    rng = np.random.default_rng(9)
    x = rng.normal(10, 1, (rows, 5)) + rng.normal(0, 0.5, (rows, 1))
    signal = (x - 10) @ [0.5, -0.4, 0.3, 0.2, 0]
    table = pd.DataFrame(x, columns=FORMULA.split(" + "))
    ill = (rng.logistic(1, 1, rows) < signal).astype(int)
    return table.assign(y=20 + signal + rng.normal(size=rows), ill=ill, area=rng.integers(0, 200, rows))


def holed(rows):
    table = survey(rows).drop(columns=["ill", "area"])
    return table.mask(np.random.default_rng(9).random(table.shape) < 0.1)


def wide(columns):
    rng = np.random.default_rng(9)
    table = pd.DataFrame(rng.normal(size=(10_000, columns)) + rng.normal(size=(10_000, 1))).add_prefix("x")
    return table.mask(rng.random(table.shape) < 0.1)


def categories(rows, count):
    rng = np.random.default_rng(9)
    return pd.Series(rng.integers(count, size=rows)).map("c{}".format).mask(rng.random(rows) < 0.1)


def followed(rows):
    table, rng = survey(rows), np.random.default_rng(9)
    died, left = rng.exponential(np.exp(12 - table.x1)), rng.uniform(1, 15, rows)
    return table.assign(died=np.where(died < left, died, np.nan), left=left)


def imputation(rows):
    return jlink.impute(holed(rows), m=5)


def cauchy(rows):
    return np.random.default_rng(9).standard_cauchy(rows)


def histories(people):
    seen = np.random.default_rng(9).random((people, 4)) < 0.4
    return pd.DataFrame(seen[seen.any(axis=1)].astype(int), columns=list("ABCD"))


def strata(count):
    return pd.DataFrame({"n1": 900, "n2": 800, "m": np.random.default_rng(9).integers(300, 700, count)})


def patterns(pairs):
    rng = np.random.default_rng(9)
    chances = np.where(rng.random((pairs, 1)) < 0.1, 0.9, np.linspace(0.02, 0.3, 6))
    agree = pd.DataFrame((rng.random(chances.shape) < chances).astype(int), columns=list("abcdef"))
    return agree.value_counts().reset_index()
