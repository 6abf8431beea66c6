"""Do the stated errors hold the real ones? Over the labelled sets, their reshapings and the simulated studies.

Run `python tests/benchmarks/errors.py [seed] [plain]`; it needs ../shared. Each line also gives the real F1.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

sys.path.insert(0, str(Path(__file__).parents[1]))
from support import labelled

import jlink

SHARED = Path(__file__).resolve().parents[3] / "shared"
score, reshape, trials = (labelled.from_bench(SHARED, name) for name in ("score", "reshape", "trials"))


def cases(seed, reshapings):
    for name in labelled.SETS:
        tables, truth = labelled.read(SHARED, SHARED / "linkage" / name)
        entity = truth.set_index("rec_id")["entity"]
        for how in reshapings:
            if how is not reshape.one_cell or (len(tables) > 1 and tables[-1].shape[1] > 2):
                yield name, how.__name__, how(tables, entity, np.random.default_rng(seed)), truth
    for name, make in trials.CASES.items():
        yield name, "plain", *make(seed)


def measured(tables, truth):
    linkage = jlink.link(*tables, id="rec_id")
    entity, links, errors = truth.set_index("rec_id")["entity"], linkage.links, linkage.errors
    found = linkage.entities.set_index("id")["entity"]
    scores = score.pairwise_scores(found, truth)
    false = (entity[links["left"]].to_numpy() != entity[links["right"]].to_numpy()).sum()
    # Two records of one entity are not missed, though a large cluster does not list their pair.
    missed = scores["true_pairs"] * (1 - scores["recall"])
    right = 2 * (len(links) - errors.loc["false", "estimate"])
    row = {"f1": scores["f1"], "implied": right / max(right + errors["estimate"].sum(), 1e-9)}
    for kind, real in (("false", false), ("missed", round(missed))):
        row |= {kind: real, f"{kind}_low": errors.loc[kind, "low"], f"{kind}_high": errors.loc[kind, "high"]}
    return row


def main(seed=0, plain=False):
    rows = {}
    for name, how, tables, truth in cases(int(seed), reshape.RESHAPINGS[:1] if plain else reshape.RESHAPINGS):
        rows[name, how] = row = measured(tables, truth)
        print(f"{name:20}{how:18}", *(f"{key} {value:.5g}" for key, value in row.items()), flush=True)
    table = pd.DataFrame(rows).T
    near = (table["implied"] - table["f1"]).abs() <= np.where(table["f1"] < 0.9, 0.1, 0.03)
    print(f"{len(table)} cases; the implied F1 is near the real one in {near.mean():.0%}")
    for kind in ("false", "missed"):
        low, high = table[f"{kind}_low"], table[f"{kind}_high"]
        ratio = (high.clip(lower=1) / low.clip(lower=1)).median()
        print(
            f"{kind}: the range holds {table[kind].between(low, high).mean():.0%}; median high / low {ratio:.1f}"
        )
    change = table["f1"] - table["f1"].xs("plain", level=1).reindex(table.index, level=0)
    print("The greatest losses to reshaping:", change.nsmallest(5).round(3).to_dict())


if __name__ == "__main__":
    main(*sys.argv[1:])
