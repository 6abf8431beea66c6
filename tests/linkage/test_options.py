"""Every automatic choice can be overridden, and tables that differ in form give the same links."""

import numpy as np
import pandas as pd
import pytest
from support.scoring import f1, link_set

import jlink
from jlink import JlinkError
from jlink.datasets import people

LISTS = people(1_200, seed=21)
A, B = (table.astype({"birth_date": "str"}) for table in LISTS)
BORN = pd.to_datetime(B["birth_date"])


@pytest.fixture(scope="module")
def plain():
    return jlink.link(A, B, id="id")


@pytest.mark.parametrize(
    "other",
    [
        B.rename(columns=lambda name: name.upper().replace("_", " ")),
        B.assign(surname=B["surname"].str.upper(), street=" " + B["street"].str.replace(" ", ",  ")),
        B.assign(postcode=pd.to_numeric(B["postcode"], errors="coerce")),
        B.assign(birth_date=BORN),
        B.assign(birth_date=BORN.dt.strftime("%d/%m/%Y")),
        B.assign(birth_date=BORN.dt.strftime("%m/%d/%Y")),
        B.assign(birth_date=BORN.dt.strftime("%d %B %Y")),
        B.assign(year=BORN.dt.year, month=BORN.dt.month, day=BORN.dt.day).drop(columns="birth_date"),
        B.assign(sex=B["sex"].map({"M": "Male", "F": "Female"})),
        B.assign(sex=B["sex"].map({"M": 1, "F": 2})),
        B.fillna({"first_name": "UNKNOWN", "birth_date": "1900-01-01", "street": "n/a"}),
        B.astype({"town": "category", "surname": object}),
    ],
)
def test_the_form_of_a_table_does_not_matter(plain, other):
    linkage = jlink.link(A, other, id="id")
    assert link_set(linkage) == link_set(plain)
    assert sorted(linkage.fields["agree"]) == pytest.approx(sorted(plain.fields["agree"]), abs=0.3)


def test_useless_columns_are_left_out_and_named(plain):
    def padded(table):
        name = table["first_name"] + " " + table["surname"]
        return table.assign(empty=None, land="IT", row=range(len(table)), town2=table["town"], full=name)

    linkage = jlink.link(padded(A), padded(B), id="id")
    assert set(linkage.left_out) >= {"empty", "land", "row", "town2", "full"}
    assert link_set(linkage) == link_set(plain)


def test_age_ten_years_on_is_found_and_reported():
    def census(table, year):
        return table.assign(age=year - pd.to_datetime(table["birth_date"]).dt.year)[
            ["id", "first_name", "surname", "age"]
        ]

    now, later = (jlink.link(census(A, 2030), census(B, year), id="id") for year in (2030, 2040))
    assert "shifted by" in later.fields.loc["age", "notes"]
    assert len(link_set(later) ^ link_set(now)) <= 3


def test_pairing_recoding_and_derived_fields():
    italian = B.rename(columns={"surname": "cognome"}).assign(sex=B["sex"].map({"M": "u", "F": "d"}))
    on = {
        "surname": ("surname", "cognome"),
        "sex": "sex",
        "born": "birth_date",
        "initial": lambda table: table["first_name"].str[0],
    }
    linkage = jlink.link(A, italian, id="id", on=on, recode={"sex": {"u": "M", "d": "F"}})
    assert set(linkage.fields.index) == set(on)
    assert linkage.fields.loc["sex", "notes"] == ""
    assert f1(linkage, LISTS.truth) > 0.95
    assert set(jlink.link(A, italian, on="surname=cognome, birth_date").fields.index) == {
        "surname",
        "birth_date",
    }


def test_a_comparison_of_one_s_own_sees_the_original_values():
    seen = set()

    def same_length(first, second):
        seen.update([first, second])
        return len(first) == len(second)

    linkage = jlink.link(A, B, id="id", compare={"town": same_length, "postcode": "category"})
    assert seen <= {*A["town"], *B["town"]}
    assert linkage.fields.loc[["town", "postcode"], "kind"].tolist() == ["custom", "category"]
    assert 0.5 < linkage.fields.loc["town", "agree"] < 3.5


def test_pins_hold():
    linkage = jlink.link(A, B, id="id", m={"surname": 0.5, "sex": {"different": 0.2}}, u={"surname": 0.125})
    assert linkage.weights.loc[("surname", "equal"), ["m", "u", "weight"]].tolist() == pytest.approx(
        [0.5, 0.125, 2]
    )
    assert linkage.weights.loc[("sex", "equal"), "m"] == pytest.approx(0.8)


def test_own_rules_are_used_and_their_loss_is_estimated(plain):
    linkage = jlink.link(A, B, id="id", block="surname+year(birth_date)")
    assert linkage.rules.index.tolist() in (["surname+year(birth_date)"], ["year(birth_date)+surname"])
    assert len(linkage.links) < 0.85 * len(plain.links)
    assert linkage.expected_matches == pytest.approx(len(LISTS.true_pairs()), rel=0.04)
    assert link_set(jlink.link(A, B, id="id", block=plain.rules.index)) == link_set(plain)


def test_own_candidate_pairs():
    offered = LISTS.true_pairs().head(300)
    linkage = jlink.link(A, B, id="id", block=offered)
    assert link_set(linkage) <= set(offered.itertuples(index=False, name=None))
    assert len(linkage.links) > 290
    assert linkage.expected_matches == pytest.approx(len(LISTS.true_pairs()), rel=0.02)


def test_blocking_that_makes_no_pairs_gives_an_empty_result(plain):
    linkage = jlink.link(A.assign(card="x" + A["id"]), B.assign(card="y" + B["id"]), id="id", block="card")
    assert linkage.pairs.empty
    assert linkage.pairs.columns.equals(plain.pairs.columns)
    assert linkage.rules["pairs"].tolist() == [0]


def test_labels_decide_their_pairs(plain):
    (left, right), other = min(link_set(plain)), plain.unlinked(1)["id"].iloc[0]
    labels = pd.DataFrame({"left": [left, left], "right": [right, other], "match": [False, True]})
    assert link_set(jlink.link(A, B, id="id", labels=labels)) ^ link_set(plain) == {
        (left, right),
        (left, other),
    }


@pytest.mark.parametrize("rows", [1, 400, 1_200])
def test_an_earlier_model_links_new_records_unchanged(plain, rows):
    lists = people(1_200, seed=22)
    a, b = lists
    b = b.sort_values("id", key=lambda ids: ~ids.isin(lists.true_pairs()["right"])).head(rows)
    linkage = jlink.link(a, b, id="id", model=plain)
    np.testing.assert_allclose(linkage.fields[["agree", "differ"]], plain.fields[["agree", "differ"]])
    assert f1(linkage, lists.truth) > 0.98
    with pytest.raises(JlinkError, match="the model compares 'surname'"):
        jlink.link(a.drop(columns="surname"), b, id="id", model=plain)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"on": ["surnme"]}, "no column 'surnme' in a; did you mean 'surname'"),
        ({"id": "town"}, "id column 'town' of a repeats"),
        ({"id": "street"}, "id column 'street' of a is empty in"),
        ({"block": "surnme+sex"}, "no blocking key 'surnme'; did you mean 'surname'"),
        ({"method": "baies"}, "did you mean 'bayes'"),
        ({"agree": 3}, "use method='rules'"),
        ({"unique": [True]}, "one of them for each of the 2 tables"),
        ({"compare": {"town": "nam"}}, "did you mean 'name'"),
        ({"compare": {"town": lambda x, y: 7}}, "between 0 and 1"),
        ({"recode": {"M": "male"}}, "give it by field"),
        ({"m": {"surname": 1}}, "strictly between 0 and 1"),
        ({"budget": 1e12}, "at most 500,000,000"),
        ({"seed": -1}, "whole number"),
        ({"executor": "cluster"}, "dask.distributed Client"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(JlinkError, match=message):
        jlink.link(A, B, **options)
