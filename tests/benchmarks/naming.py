"""The errors that naming habits add. Run `python tests/benchmarks/naming.py [seed]`."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from support.naming import TRADITIONS, lists_of

import jlink


def errors(tradition, habits, seed):
    tables, truth = lists_of(tradition, habits, seed=seed)
    links, entity = jlink.link(*tables, id="id").links, truth.set_index("id")["entity"]
    right = (entity[links["left"]].to_numpy() == entity[links["right"]].to_numpy()).sum()
    return len(links) + truth["entity"].duplicated().sum() - 2 * right


if __name__ == "__main__":
    for tradition in TRADITIONS:
        plain, varied = (errors(tradition, habits, int((sys.argv[1:] or [0])[0])) for habits in (False, True))
        print(
            f"{tradition:12} false and missed links: {plain:4} without the habits, {varied - plain:+5} with them"
        )
