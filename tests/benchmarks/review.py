"""What 100 decisions gain, and how often an audit's intervals cover the truth. Needs ../shared/bench.

python tests/benchmarks/review.py
"""

import sys
from pathlib import Path

import pandas as pd

import jlink

TESTS = Path(__file__).resolve().parents[1]
sys.path += [str(TESTS), str(TESTS.parents[1] / "shared" / "bench")]


def weak_keys(seed):
    import scenarios

    lists = scenarios.weak_keys(seed)
    return jlink.link(lists.a, lists.b, id="rec_id"), lists.truth.rename(columns={"rec_id": "id"})


def simulated(seed, **options):
    people = jlink.datasets.people(1000, seed=seed, **options)
    return jlink.link(*people, id="id"), people.truth


def audits(linkage, truth, seeds):
    from support.reviewing import true_verdicts

    actual = linkage.evaluate(truth).table().iloc[0]
    for seed in seeds:
        audit = linkage.audit(seed=seed)
        for name, row in audit.decide(true_verdicts(audit.pairs, truth)).table().iterrows():
            covered = row.low <= actual[name] <= row.high
            yield name, actual[name], row.estimate, row.high - row.low, covered


def main():
    from support.reviewing import errors_removed

    gains = [errors_removed(*weak_keys(seed), seed=seed) for seed in range(5)]
    print(pd.DataFrame(gains, columns=["errors", "removed in the offered order", "removed at random"]))
    cases = {
        "weak keys": weak_keys,
        "clean": lambda seed: simulated(seed, error=1),
        "dirty": lambda seed: simulated(seed, error=5),
        "duplicates": lambda seed: simulated(seed, lists=1, error=4, duplicates=0.5),
    }
    rows = [
        (case, *row)
        for case, make in cases.items()
        for seed in range(20)
        for row in audits(*make(seed), range(10 * seed, 10 * seed + 10))
    ]
    table = pd.DataFrame(rows, columns=["case", "rate", "truth", "estimate", "width", "coverage"])
    print(table.groupby(["case", "rate"], sort=False).mean().round(3))


if __name__ == "__main__":
    main()
