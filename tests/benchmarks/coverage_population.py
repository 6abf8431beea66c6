"""How often intervals from a linkage cover the population size, with the naive ones beside them.

    python tests/benchmarks/coverage_population.py [RUNS] [DESIGN ...]

The designs named casualties, weak_keys and small_area come from ../shared/bench, and are skipped without it. So is
labelled, which sets the interval for the number of matches beside the truth on the sets of ../shared/linkage.
"""

import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import jlink

BENCH = Path(__file__).resolve().parents[3] / "shared" / "bench"
FIRST_SEED = 1000  # the methods were developed on lower ones
ADDRESS = ["street", "postcode", "town"]
SHORT_HIERARCHICAL = {"method": "hierarchical", "sweeps": 500, "chains": 2}  # a quarter of the default


def simulated(seed, rows=2000, weak=True, spoil=None, block=None, method="em", **design):
    """With weak keys, the lists keep a first name, an initial, sex, year of birth and town."""
    made = jlink.datasets.people(rows, **{"error": 2} | design, seed=seed)
    tables = list(made)
    if spoil:
        tables[1] = spoil(tables[1].copy(), np.random.default_rng([seed, 1]))
    if weak:
        tables = [
            table[["id", "first_name", "sex", "town"]].assign(
                initial=table.surname.str[0], born=table.birth_date.astype("str").str[:4]
            )
            for table in tables
        ]
    return jlink.link(*tables, id="id", block=block, method=method), made.population


def borrow(table, rng, rows, *columns):
    """Give these rows the values of other people."""
    others = rng.integers(len(table), size=rows.sum())
    for column in columns:
        table.loc[rows, column] = table[column].to_numpy()[others]
    return table


def garbled(table, rng):
    """In 4% of records, each field is as likely as not to be someone else's."""
    rows = rng.random(len(table)) < 0.04
    for columns in (["first_name"], ["surname"], ["sex"], ["birth_date"], ADDRESS):
        borrow(table, rng, rows & (rng.random(len(table)) < 0.5), *columns)
    return table


def married(table, rng):
    """8% of people change their surname and move, and a quarter of those go by another first name."""
    rows = rng.random(len(table)) < 0.08
    borrow(borrow(table, rng, rows, "surname"), rng, rows, *ADDRESS)
    return borrow(table, rng, rows & (rng.random(len(table)) < 0.25), "first_name")


def hearsay(table, rng):
    """A neighbour answers for 5% of people: the birth date is a guess, and half the first names are wrong."""
    rows = (rng.random(len(table)) < 0.05) & table.birth_date.notna().to_numpy()
    off = pd.to_timedelta(rng.normal(0, 5 * 365, rows.sum()).round(), "D")
    table.loc[rows, "birth_date"] = (pd.to_datetime(table.birth_date[rows]) + off).dt.strftime("%Y-%m-%d")
    return borrow(table, rng, rows & (rng.random(len(table)) < 0.5), "first_name")


def misaligned(table, rng):
    """In 2% of rows, the birth date and address have slipped from another row."""
    return borrow(table, rng, rng.random(len(table)) < 0.02, "birth_date", *ADDRESS)


def aliases(table, rng):
    """2% of people give a false first name and surname, and half of those a false address too."""
    rows = rng.random(len(table)) < 0.02
    borrow(table, rng, rows, "first_name", "surname")
    return borrow(table, rng, rows & (rng.random(len(table)) < 0.5), *ADDRESS)


def categorical(seed, size, listed, error, categories=(40, 12, 6)):
    """Keys with uneven frequencies, each redrawn evenly with the chance `error`."""
    rng = np.random.default_rng(seed)
    keys = np.column_stack([rng.choice(k, size, p=rng.dirichlet(np.full(k, 3))) for k in categories])
    tables = []
    for _ in range(2):
        true = keys[rng.choice(size, listed, replace=False)]
        codes = np.where(rng.random(true.shape) < error, rng.integers(categories, size=true.shape), true)
        tables.append(pd.DataFrame(codes).map("c{}".format).astype("category").add_prefix("key"))
    return jlink.link(*tables, unique=True, **SHORT_HIERARCHICAL), size


def scenario(name, seed, **options):
    sys.path.insert(0, str(BENCH))
    lists = getattr(__import__("scenarios"), name)(seed)
    return jlink.link(lists.a, lists.b, id="rec_id", **options), lists.population


def casualties(seed):
    """Four lists with duplicates, heterogeneous people, and victims of one event who look alike."""
    sys.path.insert(0, str(BENCH / "studies"))
    lists, people = __import__("casualties").make(seed=seed)
    return jlink.link(*(table.drop(columns="true") for table in lists), id="id"), len(people)


DESIGNS = {
    "casualties": partial(casualties),
    "weak_keys": partial(scenario, "weak_keys"),
    "small_area": partial(scenario, "small_area", **SHORT_HIERARCHICAL),
    "weak": partial(simulated),
    "bayes": partial(simulated, rows=500, method="bayes"),
    "few_errors": partial(simulated, error=0.5),
    "many_errors": partial(simulated, error=4),
    "low_overlap": partial(simulated, coverage=0.3),
    "high_overlap": partial(simulated, coverage=0.95),
    "garbled": partial(simulated, error=1, spoil=garbled),
    "garbled_high": partial(simulated, error=1, coverage=0.95, spoil=garbled),
    "garbled_strong": partial(simulated, error=1, coverage=0.95, spoil=garbled, weak=False),
    "married_high": partial(simulated, error=1, coverage=0.95, spoil=married),
    "hearsay_high": partial(simulated, error=1, coverage=0.95, spoil=hearsay),
    "misaligned": partial(simulated, error=1, coverage=0.9, spoil=misaligned),
    "aliases": partial(simulated, error=1, coverage=0.9, spoil=aliases),
    "small": partial(simulated, rows=200),
    "large": partial(simulated, rows=20_000, weak=False),
    "strong": partial(simulated, weak=False),
    "blocked": partial(simulated, weak=False, block="postcode"),
    "duplicates": partial(simulated, rows=1000, weak=False, error=3, duplicates=0.15),
    "three_lists": partial(simulated, rows=1000, lists=3, coverage=0.5),
    "categorical": partial(categorical, size=150, listed=90, error=0.1),
}


def study(design, runs):
    """Bias is that of the mean estimate, and width the median one over 3.92 standard deviations."""
    answers = {"corrected": [], "naive": []}
    for seed in range(FIRST_SEED, FIRST_SEED + runs):
        linkage, size = DESIGNS[design](seed)
        result = jlink.capture_recapture(linkage)
        answers["corrected"].append(np.divide(result.answer[:3], size))
        answers["naive"].append(np.divide(result.naive.answer[:3], size))
    figures = []
    for name, rows in answers.items():
        estimate, low, high = np.transpose(rows)
        covered, width = (
            np.mean((low <= 1) & (high >= 1)),
            np.median(high - low) / 3.92 / estimate.std(ddof=1),
        )
        figures.append(f"{name}: covers {covered:.1%}, bias {estimate.mean() - 1:+.2%}, width {width:.2f}")
    return f"{design:13}{runs:4} runs  " + "; ".join(figures)


def labelled():
    sys.path.insert(0, str(BENCH))
    read = __import__("score").read_table
    for folder in sorted(path.parent for path in BENCH.parent.glob("linkage/*/b.*")):
        linkage = jlink.link(read(folder, "a"), read(folder, "b"), id="rec_id")
        low, middle, high = np.quantile(linkage.draws().matches, [0.025, 0.5, 0.975])
        print(
            f"{folder.name:13} true matches {read(folder, 'truth').entity.duplicated().sum():,}, expected "
            f"{linkage.expected_matches:,.0f}, drawn {middle:,.0f} ({low:,.0f} to {high:,.0f})"
        )


if __name__ == "__main__":
    for design in sys.argv[2:] or [*DESIGNS, "labelled"]:
        if design == "labelled":
            if BENCH.exists():
                labelled()
        elif BENCH.exists() or DESIGNS[design].func not in (scenario, casualties):
            print(study(design, int(sys.argv[1]) if sys.argv[1:] else 200), flush=True)
