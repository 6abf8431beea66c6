"""Accuracy with no configuration, on the labelled sets and the simulated lists of ../shared.

python tests/benchmarks/accuracy.py
"""

import sys
from pathlib import Path

import numpy as np

import jlink

sys.path.insert(0, str(Path(__file__).parents[1]))
from support.labelled import SETS, from_bench, scores

SHARED = Path(__file__).resolve().parents[3] / "shared"


def labelled_sets():
    print("set              F1      target  best peer  errors against the peer's")
    for name, (peer, target) in SETS.items():
        f1 = scores(SHARED, SHARED / "linkage" / name)["f1"]
        errors = f"{(1 - f1) / (1 - peer):.2f}" if peer < 1 else "-"
        print(
            f"{name:16} {f1:.4f}  {target:<7} {peer:<10} {errors}{'' if f1 >= target else '  BELOW TARGET'}"
        )


def calibration(two_lists):
    print("\nerror coverage  expected/true matches  largest gap in a tenth with 200 pairs")
    for seed, (error, coverage) in enumerate([(1, 0.7), (2, 0.4), (0.5, 0.95)], 101):
        lists = two_lists(50_000, seed, error, coverage)
        linkage, entity = jlink.link(lists.a, lists.b, id="rec_id"), lists.truth.set_index("rec_id")["entity"]
        pairs = linkage.pairs
        gap = (pairs["left"].map(entity) == pairs["right"].map(entity)) - pairs["probability"]
        tenths = gap.groupby(np.minimum(pairs["probability"] * 10 // 1, 9))
        largest = tenths.mean()[tenths.size() >= 200].abs().max()
        print(
            f"{error:<5} {coverage:<9} {linkage.expected_matches / entity.duplicated().sum():<22.4f} {largest:.3f}"
        )


def no_overlap(two_lists):
    made = {"make_people": [], "jlink.datasets": []}
    for seed in range(101, 121):
        lists = two_lists(3_000, seed)
        both = lists.truth.loc[lists.truth["entity"].duplicated(), "rec_id"]
        made["make_people"].append(
            len(jlink.link(lists.a, lists.b[~lists.b["rec_id"].isin(both)], id="rec_id").links)
        )
        a, b = ours = jlink.datasets.people(3_000, seed=seed)
        made["jlink.datasets"].append(
            len(jlink.link(a, b[~b["id"].isin(ours.true_pairs()["right"])], id="id").links)
        )
    print()
    for name, links in made.items():
        print(f"links with the true matches removed, {name}: mean {np.mean(links):.1f}, at most {max(links)}")


def three_lists():
    for duplicates in (0.05, 0.3):
        lists = jlink.datasets.people(20_000, lists=3, duplicates=duplicates, seed=101)
        share = len(jlink.link(*lists, id="id").histories) / lists.truth["entity"].nunique()
        print(f"three lists with {duplicates:.0%} duplicates: found/true entities {share:.4f}")


if __name__ == "__main__":
    if not SHARED.is_dir():
        sys.exit("skipped: the labelled sets (../shared) are not here")
    labelled_sets()
    two_lists = from_bench(SHARED, "make_people").two_lists
    calibration(two_lists)
    no_overlap(two_lists)
    three_lists()
