"""The ranges for false and missed links, against simulated truth."""

import pytest

import jlink
from jlink.core.linkage.results.errors import Decoys
from jlink.datasets import people

WEAK = ["first_name", "sex", "town", "born"]


def weakly_linked(seed, **options):
    lists = people(4_000, seed=seed)
    tables = [table.assign(born=table["birth_date"].astype(str).str[:4]) for table in lists]
    linkage = jlink.link(*tables, id="id", on=WEAK, **options)
    right = len(linkage.links.merge(lists.true_pairs()))
    return lists, linkage, [len(linkage.links) - right, len(lists.true_pairs()) - right]


@pytest.mark.parametrize("seed", [51, 52, 53])
def test_the_ranges_hold_the_real_errors_and_are_in_the_first_sentence(seed):
    _, linkage, real = weakly_linked(seed)
    errors = linkage.errors
    assert errors.index.tolist() == ["false", "missed"] and errors.columns.tolist() == [
        "estimate",
        "low",
        "high",
    ]
    assert (errors["low"] <= real).all() and (real <= errors["high"]).all()
    assert (errors["high"] < 6 * errors["low"]).all()
    assert (
        f"false ({errors.loc['false', 'low']:,.0f} to {errors.loc['false', 'high']:,.0f})" in linkage.reading
    )
    assert (
        real[0] < Decoys.of(linkage.fit).others < 2.5 * real[0]
    )  # rivals keep some decoys from being linked
    assert linkage.set_cutoffs(upper=0.95).errors.loc["false", "estimate"] < errors.loc["false", "low"] / 2


def test_an_audit_narrows_the_range():
    lists, linkage, real = weakly_linked(54)
    before, audit = linkage.errors.loc["false"], linkage.audit(600)
    true = set(map(tuple, lists.true_pairs().to_numpy()))
    audit.decide(
        audit.pairs.assign(
            match=[pair in true for pair in map(tuple, audit.pairs[["left", "right"]].to_numpy())]
        )
    )
    after = linkage.errors.loc["false"]
    assert after.high - after.low < 0.7 * (before.high - before.low) and after.low <= real[0] <= after.high


def test_a_collapsed_fit_and_an_impossible_u_fail_their_checks():
    lists = people(1_000, seed=55)
    sound = jlink.link(*lists, id="id")
    assert "passes its checks" in jlink.fsfit(sound).reading and sound.fit.seeds[1] > 0.9
    pinned = jlink.link(*lists, id="id", u={"birth_date": 0.7})
    assert "passes" not in jlink.fsfit(pinned).reading and "birth_date" in pinned.cautions[0]
    collapsed = jlink.link(
        *lists, id="id", m=dict.fromkeys(("street", "surname", "birth_date", "first_name"), 1e-06)
    )
    assert "passes" not in jlink.fsfit(collapsed).reading
    assert collapsed.errors.loc["missed", "high"] >= len(lists.true_pairs()) - len(collapsed.links)
