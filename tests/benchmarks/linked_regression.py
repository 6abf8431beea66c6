"""The time of a regression on a linkage, and of its view, beside the linkage's own.

python tests/benchmarks/linked_regression.py [ROWS ...]
"""

import sys
import time

import jlink


def timed(label, work):
    wall, cpu = time.perf_counter(), time.process_time()
    result = work()
    print(
        f"  {label:18}{time.perf_counter() - wall:7.2f} s, CPU {time.process_time() - cpu:7.2f} s", flush=True
    )
    return result


def run(rows):
    lists = jlink.datasets.people(rows)
    print(f"{rows:,} rows a list")
    linkage = timed("link", lambda: jlink.link(*lists, id="id"))
    fit = timed("regress", lambda: jlink.regress("income ~ age", linkage))
    timed("logistic", lambda: jlink.regress("I(income > 40000) ~ age + sex", linkage, "binomial"))
    view = timed("view", lambda: jlink.show(fit))
    timed("move a cutoff", lambda: linkage.set_cutoffs(upper=0.8))
    timed("impute", lambda: jlink.impute(linkage, m=5, columns=["age", "income", "sex_left"]))
    print(f"  slope {fit.params['age']:.1f} for {lists.slope} {view.error}")


if __name__ == "__main__":
    print("To load and compile:")
    for rows in [2000, *map(int, sys.argv[1:] or [2000, 100_000])]:
        run(rows)
