"""Coverage and speed: python tests/benchmarks/fsfit.py [patterns|lists|calibration|speed] [runs]"""

import runpy
import sys
import time
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd

import jlink

designs = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[1] / "fsfit" / "designs.py")))


def report(name, rows):
    means = pd.DataFrame(rows).mean()
    print(f"{name}, {len(rows)} runs:", ", ".join(f"{k} {v:.1%}" for k, v in means.items()), flush=True)


def coverage(model, m, u):
    table, truths = model.table(), {"m": m, "u": u, "weight": np.log2(m / u)}
    return {name: designs.covered(table, name, truth).mean() for name, truth in truths.items()}


def patterns(runs=200):
    cases = {
        "independent": designs.INDEPENDENT,
        "independent, 2,000 pairs": replace(designs.INDEPENDENT, pairs=2000),
        "trivial dependence, 20 million pairs": designs.TRIVIAL,
        "dependence among non-matches": designs.NEIGHBOURS,
        "dependence among matches": designs.MOVERS,
        "both, 5% missing": designs.BOTH,
    }
    for name, design in cases.items():
        planted = {("matches", term): effect for term, effect in design.among_matches.items()}
        planted |= {("non-matches", term): effect for term, effect in design.among_others.items()}
        rows = []
        for seed in range(runs):
            table = design.draw(seed)
            model = jlink.fsfit(table, method="loglinear")
            (low, high), terms = model.matches_interval, model.interactions
            row = coverage(model, *design.truth()) | {"matches": low <= design.share * design.pairs <= high}
            row["exactly the planted terms"] = set(terms.index) == set(planted)
            if planted:
                limits = terms.reindex(list(planted))
                row["terms"] = pd.Series(planted).between(limits["low"], limits["high"]).mean()
            row["textbook model flagged"] = not jlink.fsfit(table).adequate
            row["likelihood fell"] = model.trace.diff().min() < -1e-12 * abs(model.log_likelihood)
            rows.append(row)
        report(name, rows)


def lists(runs=60):
    weak = dict(list(designs.KEYS.items())[1:])
    for name, keys in {"six keys": designs.KEYS, "five weaker keys": weak}.items():
        rows = {"default": [], "textbook": []}
        for seed in range(runs):
            a, b, m, u = designs.lists(seed, keys=keys)
            linkage = jlink.link(a, b)
            for method, found in rows.items():
                model = jlink.fsfit(linkage, method=method)
                error = model.matches / len(a.index.intersection(b.index)) - 1
                found.append(
                    coverage(model, m, u) | {"error in matches": error, "flagged": not model.adequate}
                )
        for method, found in rows.items():
            report(f"{name}, {method}", found)


def calibration(runs=20):
    """Each linkage is calibrated from its own probabilities, and from the true links of the one before."""
    rows, training = [], None
    for seed in range(runs + 1):
        lists = jlink.datasets.people(2000, error=2, seed=seed)
        keys = ["first_name", "sex", "birth_date", "town"]
        linkage = jlink.link(*lists, id="id", on=keys).set_cutoffs(0, 0)
        truth = lists.true_pairs().assign(match=True)
        links = linkage.links.merge(truth, how="left").assign(match=lambda table: table["match"].notna())
        if training is not None:
            row = {}
            for name, given in {"untrained": None, "trained": training}.items():
                model = jlink.fsfit(linkage, training=given)
                found = model.calibration(model.even).iloc[0]
                true = 1 - links.loc[links["weight"] > model.even, "match"].mean()
                row |= {"true rate": true, "model's rate": found["model_rate"], name: found["false_rate"]}
                row[f"{name} covers"] = found["low"] <= true <= found["high"]
            rows.append(row)
        training = links
    report("false-match rate", rows)


def timed(name, work):
    start = time.perf_counter()
    result = work()
    print(f"{name}: {time.perf_counter() - start:.2f} s", flush=True)
    return result


def speed(rows=100_000):
    table = designs.BOTH.draw(0)
    jlink.show(jlink.fsfit(*jlink.datasets.people(200), id="id")).close()  # imports and compiling
    linkage = timed(f"link, {rows:,} rows a list", lambda: jlink.link(*jlink.datasets.people(rows), id="id"))
    for name, data in {"pattern counts": table, "linkage": linkage}.items():
        for method in ["default"] * (data is linkage) + ["textbook", "loglinear"]:
            model = timed(f"{name}, {method}: fit", lambda d=data, m=method: jlink.fsfit(d, method=m))
            view = timed("  intervals, checks and widget", lambda m=model: jlink.show(m))
            timed("  a pin", lambda v=view: v.pins.pin(0.8))
            view.close()
        timed(f"{name}: compare", jlink.fsfit(data).compare)


if __name__ == "__main__":
    parts = {"patterns": patterns, "lists": lists, "calibration": calibration, "speed": speed}
    for part in sys.argv[1:2] or parts:
        parts[part](*map(int, sys.argv[2:]))
