"""The labelled public sets in ../shared/linkage, each with the best peer's F1 and our target."""

import sys
from importlib import import_module

SETS = {
    "febrl3": (0.9999, 0.9995),
    "febrl4": (1.0, 0.9995),
    "rldata10000": (0.966, 0.98),
    "fake_1000": (0.952, 0.96),
    "historical_50k": (0.892, 0.92),
    "transactions": (0.937, 0.95),
    "union_army": (0.870, 0.88),
    "shiw": (0.628, 0.68),
    "brl_twofiles": (0.961, 0.95),
    "dblp_acm": (0.988, 0.99),
    "restaurants": (0.926, 0.95),
    "congress": (0.985, 0.99),
    "baseball": (0.924, 0.985),
    "sipp": (0.937, 0.945),
    "patstat": (0.680, 0.70),
    "agencies": (0.704, 0.70),
    "abt_buy": (0.916, 0.91),
}


def from_bench(shared, name):
    """A module of ../shared/bench."""
    if str(shared / "bench") not in sys.path:
        sys.path.append(str(shared / "bench"))
    return import_module(name)


def read(shared, folder):
    """The tables and the truth."""
    score = from_bench(shared, "score")
    tables = [table for name in "ab" if (table := score.read_table(folder, name)) is not None]
    return tables, score.read_table(folder, "truth")


def scores(shared, folder, **options):
    import jlink

    tables, truth = read(shared, folder)
    entities = jlink.link(*tables, id="rec_id", **options).entities
    return from_bench(shared, "score").pairwise_scores(entities.set_index("id")["entity"], truth)
