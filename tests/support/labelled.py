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
}


def from_bench(shared, name):
    """A module of ../shared/bench."""
    if str(shared / "bench") not in sys.path:
        sys.path.append(str(shared / "bench"))
    return import_module(name)


def scores(shared, folder, **options):
    import jlink

    score = from_bench(shared, "score")
    tables = [table for name in "ab" if (table := score.read_table(folder, name)) is not None]
    entities = jlink.link(*tables, id="rec_id", **options).entities
    return score.pairwise_scores(entities.set_index("id")["entity"], score.read_table(folder, "truth"))
