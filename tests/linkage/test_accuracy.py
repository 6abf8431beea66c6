"""The whole engine against simulated truth, and against the labelled public sets."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from support import labelled
from support.scoring import f1, link_set

import jlink
from jlink.datasets import people


@pytest.mark.parametrize(
    ("error", "coverage", "least"), [(1, 0.7, 0.99), (2, 0.3, 0.965), (0.5, 0.95, 0.997)]
)
def test_links_and_their_expected_number(error, coverage, least):
    lists = people(15_000, error=error, coverage=coverage, seed=11)
    linkage = jlink.link(*lists, id="id")
    assert linkage.unique == [True, True]
    assert f1(linkage, lists.truth) > least
    assert linkage.expected_matches == pytest.approx(len(lists.true_pairs()), rel=0.015)


def test_probabilities_are_calibrated_on_weak_keys():
    lists = people(6_000, error=2, seed=3)
    weak = [
        table[["id", "first_name", "sex", "town"]].assign(born=table["birth_date"].astype(str).str[:4])
        for table in lists
    ]
    pairs = jlink.link(*weak, id="id").pairs
    true = pd.MultiIndex.from_frame(pairs[["left", "right"]]).isin(
        pd.MultiIndex.from_frame(lists.true_pairs())
    )
    fifths = pairs.assign(true=true).groupby(np.minimum(pairs["probability"] * 5 // 1, 4))
    assert fifths.size().min() > 100
    assert (fifths["true"].mean() - fifths["probability"].mean()).abs().max() < 0.1


def test_relatives_are_not_taken_for_matches_when_there_are_none():
    lists = people(3_000, seed=4)
    a, b = lists
    linkage = jlink.link(a, b[~b["id"].isin(lists.true_pairs()["right"])], id="id")
    assert len(linkage.links) <= 3


def test_unrelated_lists_say_so():
    linkage = jlink.link(people(1_000, seed=1).lists[0], people(1_000, seed=2).lists[1], id="id")
    assert linkage.links.empty
    assert "not to overlap" in linkage.reading


@pytest.mark.parametrize("columns", [None, ["first_name", "surname", "sex", "street", "postcode", "town"]])
def test_duplicates_in_one_list_are_told_from_households(columns):
    lists = people(5_000, lists=1, duplicates=0.2, seed=5)
    assert f1(jlink.link(*lists, id="id", on=columns), lists.truth) > (0.9 if columns else 0.95)


def test_three_lists_with_duplicates_give_the_number_of_entities():
    lists = people(4_000, lists=3, duplicates=0.15, seed=6)
    linkage = jlink.link(*lists, id="id")
    assert linkage.unique == [False] * 3
    assert len(linkage.histories) == pytest.approx(lists.truth["entity"].nunique(), rel=0.01)


def test_one_to_many():
    lists = people(3_000, duplicates=0.3, seed=7)
    a, b = lists
    a = a[~a["id"].isin(lists.true_pairs(0, 0)["right"])]
    linkage = jlink.link(a, b, id="id")
    assert linkage.unique == [True, False]
    assert linkage.links["left"].duplicated().any()
    assert not linkage.links["right"].duplicated().any()
    assert f1(linkage, lists.truth) > 0.98


def test_a_sparse_record_does_not_join_two_people():
    table = people(1_500, lists=1, duplicates=0.3, error=0.5, seed=8).lists[0]
    home = {"surname": "Quarrendon", "street": "4 Elm Walk", "postcode": "70913", "town": "Oakby"}
    ada = home | {"first_name": "Ada", "sex": "F", "birth_date": "1951-03-04"}
    tom = home | {"first_name": "Thomas", "sex": "M", "birth_date": "1949-11-23"}
    family = pd.DataFrame([ada, ada, tom, tom, home]).assign(id=["ada", "ada2", "tom", "tom2", "either"])
    table = pd.concat([table.astype({"birth_date": "str"}), family])
    entity = jlink.link(table, id="id").entities.set_index("id")["entity"]
    assert entity["ada"] == entity["ada2"] != entity["tom"] == entity["tom2"]


def test_people_who_moved_are_found_by_a_full_name_in_either_order():
    lists = people(6_000, seed=13)
    tables = [
        pd.DataFrame({"id": table["id"], "name": table[first] + " " + table[second]}).assign(
            address=table["street"] + ", " + table["town"]
        )
        for table, (first, second) in zip(lists, permutations(["first_name", "surname"]), strict=True)
    ]
    linkage = jlink.link(*tables, id="id")
    assert f1(linkage, lists.truth) > 0.93
    assert linkage.expected_matches > 0.92 * len(lists.true_pairs())


def test_a_value_that_a_third_share_makes_no_huge_block():
    lists = people(9_000, seed=9)
    entity = lists.truth.set_index("id")["entity"]
    crowded = [
        table.assign(surname=table["surname"].where(table["id"].map(entity) % 3 > 0, "Rossi"))
        for table in lists
    ]
    linkage = jlink.link(*crowded, id="id")
    assert linkage.fit.candidates < 700_000
    assert f1(linkage, lists.truth) > 0.985


def test_the_result_does_not_depend_on_the_number_of_cores(monkeypatch):
    lists = people(12_000, seed=10)
    results = []
    for cores in (1, 5):
        monkeypatch.setattr("jlink.core.work.cores", lambda cores=cores: cores)
        results.append(jlink.link(*lists, id="id").pairs)
    pd.testing.assert_frame_equal(*results, check_exact=True)


def test_order_of_rows_columns_and_tables_does_not_matter_when_sampling():
    a, b = people(12_000, error=2, seed=12)
    shuffled = [table.sample(frac=1, random_state=1).iloc[:, ::-1] for table in (b, a)]
    assert {pair[::-1] for pair in link_set(jlink.link(*shuffled, id="id"))} == link_set(
        jlink.link(a, b, id="id")
    )


@pytest.mark.parametrize("name", labelled.SETS)
def test_public_sets_reach_their_targets(shared, name):
    assert labelled.scores(shared, shared / "linkage" / name)["f1"] >= labelled.SETS[name][1]


@pytest.mark.parametrize("sex", ["F", "M"])
def test_a_twin_is_not_linked_in_place_of_the_other(sex):
    a, b = (table.astype({"birth_date": "str"}) for table in people(2_000, error=0.5, seed=13))
    home = {"surname": "Quarrendon", "street": "4 Elm Walk", "postcode": "70913", "birth_date": "1951-03-04"}
    a = pd.concat([a, pd.DataFrame([home | {"id": "ada", "first_name": "Ada", "sex": "F"}])])
    b = pd.concat([b, pd.DataFrame([home | {"id": "robin", "first_name": "Robin", "sex": sex}])])
    assert ("ada", "robin") not in link_set(jlink.link(a, b, id="id"))


@pytest.mark.parametrize(("first_name", "surname"), [("Quarrendon", "Wilhelmena"), ("Quarrendon", "W")])
def test_names_that_change_places_may_hold_a_slip_too(first_name, surname):
    a, b = (table.astype({"birth_date": "str"}) for table in people(2_000, error=2, seed=13))
    rest = {"street": "4 Elm Walk", "postcode": "70913", "birth_date": "1951-03-04", "sex": "F"}
    a.loc[len(a)] = rest | {"id": "plain", "first_name": "Wilhelmina", "surname": "Quarrendon"}
    b.loc[len(b)] = rest | {"id": "swapped", "first_name": first_name, "surname": surname}
    for tables in ([a, b], [a, b.tail(1_900)]):  # the smaller table is compared first
        links = jlink.link(*tables, id="id").links.set_index("left")
        assert links.loc["plain", "right"] == "swapped"
        assert links.loc["plain", "probability"] > 0.99


def test_victims_of_one_event_stay_apart(shared):
    pytest.importorskip("names", reason="the simulated studies need the `bench` extra")
    trials = labelled.from_bench(shared, "trials")
    assert trials.scores(*trials.CASES["casualties"](901))[0] > 0.975
