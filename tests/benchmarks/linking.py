"""Time and memory of `link` on inputs of other shapes, and of its refusals. Each runs in a fresh process.

python tests/benchmarks/linking.py [CASE ...]
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import jlink
from jlink.datasets import people

sys.path.insert(0, str(Path(__file__).parents[1]))
from support.scoring import f1


def changed(lists, change):
    """Each list with the columns that `change` makes from it and its true entities."""
    entity = lists.truth.set_index("id")["entity"]
    return [table.assign(**change(table, table["id"].map(entity).to_numpy())) for table in lists], lists.truth


def plain(rows, **options):
    lists = people(rows, seed=5, **options)
    return list(lists), lists.truth


def crowded():
    def change(table, entity):
        same = {"surname": "Rossi", "birth_date": "1970-05-18"}
        return {name: table[name].astype("str").where(entity % 3 > 0, value) for name, value in same.items()}

    return changed(people(1_000_000, seed=5), change)


def lopsided():
    (a, b), truth = plain(3_000_000)
    return [a.head(2_000), b], truth


def wide():
    lists, rng = people(100_000, seed=5), np.random.default_rng(5)
    answers = rng.integers([3, 8, 50] * 11, size=(lists.population, 33))

    def change(table, entity):
        given = np.where(
            rng.random((len(table), 33)) < 0.1, rng.permutation(answers[entity]), answers[entity]
        )
        return {f"answer{column}": given[:, column] for column in range(33)}

    return changed(lists, change)


def panel(count):
    (table,), rng = people(count, lists=1, seed=5), np.random.default_rng(5)
    table = table.loc[table.index.repeat(100)].reset_index(drop=True)
    truth = pd.DataFrame({"source": 0, "id": table.index, "entity": table["id"]})
    surname = table["surname"].mask(rng.random(len(table)) < 0.1, table["surname"].str[:-1])
    return [table.assign(id=table.index, surname=surname, visit=rng.integers(10_000, size=len(table)))], truth


def long_text():
    lists, rng = people(50_000, seed=5), np.random.default_rng(5)
    words = lists.lists[0]["surname"].dropna().to_numpy(object)
    texts = rng.choice(words, (lists.population, 50))
    return changed(
        lists, lambda _, entity: {"notes": [" ".join(text[rng.random(50) < 0.8]) for text in texts[entity]]}
    )


SHAPES = {
    "1,000,000 × 1,000,000": lambda: plain(1_000_000),
    "the same, a third sharing a surname and birth date": crowded,
    "one list of 1,100,000 with duplicates": lambda: plain(1_000_000, lists=1, duplicates=0.1),
    "2,000 × 3,000,000": lopsided,
    "100,000 × 100,000 with 40 columns": wide,
    "50,000 × 50,000 with a text of 40 words": long_text,
    "five lists of 100,000": lambda: plain(100_000, lists=5),
    "200 people with 100 rows each": lambda: panel(200),
    "2,000 people with 100 rows each": lambda: panel(2_000),
}
LIMITS = {
    "columns": lambda: ([pd.DataFrame(np.eye(5_000, 2_001))] * 2, {}),
    "tables": lambda: (people(100_000).lists[:1] * 27, {}),
    "cell length": lambda: ([pd.DataFrame({"text": ["x" * 10_000_000, "y"]})] * 2, {}),
    "pairs of a rule": lambda: (people(500_000).lists, {"block": "sex"}),
    "budget": lambda: (people(500_000).lists, {"budget": 1e10}),
}


def memory(kind):
    return (
        int(
            next(line for line in Path("/proc/self/status").read_text().splitlines() if kind in line).split()[
                1
            ]
        )
        / 1e6
    )


def shape(name):
    tables, truth = SHAPES[name]()
    Path("/proc/self/clear_refs").write_text("5")  # forget the simulator's peak
    start = time.perf_counter()
    linkage = jlink.link(*tables, id="id")
    seconds, peak = time.perf_counter() - start, memory("VmHWM")
    print(f"{name}: {seconds:.1f} s, {peak:.1f} GB, F1 {f1(linkage, truth):.4f}")


def limit(name):
    tables, options = LIMITS[name]()
    resource.setrlimit(resource.RLIMIT_DATA, (int((memory("VmData") + 2) * 1e9),) * 2)
    start = time.perf_counter()
    try:
        jlink.link(*tables, **options)
    except jlink.JlinkError as error:
        print(f"limit on {name}, with 2 GB to spare: refused in {time.perf_counter() - start:.1f} s: {error}")
    else:
        sys.exit(f"the limit on {name} was not enforced")


def first_run():
    tables, link = people(1_000).lists, jlink.link
    start = time.perf_counter()
    link(*tables, id="id")
    print(f"first run after installing: {time.perf_counter() - start:.1f} s")


if __name__ == "__main__":
    if sys.argv[1:] == ["first run"]:
        first_run()
    elif sys.argv[1:]:
        for name in sys.argv[1:]:
            (shape if name in SHAPES else limit)(name)
    else:
        with tempfile.TemporaryDirectory() as cache:
            subprocess.run(
                [sys.executable, __file__, "first run"],
                env=os.environ | {"NUMBA_CACHE_DIR": cache},
                check=True,
            )
        jlink.link(*people(3_000, duplicates=0.1), id="id")  # fills the compile cache
        for name in [*SHAPES, *LIMITS]:
            subprocess.run([sys.executable, __file__, name], check=True, timeout=600)
