"""Tables as users have them: the columns that identify are found, paired and understood from their values."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import naming, reshaping
from support.scoring import f1, link_set

import jlink
from jlink import JlinkError
from jlink.core.linkage.schema.matching import Columns
from jlink.core.linkage.schema.seeds import HitMiss, Mixture, bags_of
from jlink.core.linkage.store.inputs import Inputs
from jlink.datasets import people

LISTS = people(1_000, seed=31)
A, B = (
    table.drop(columns=["age", "income"], errors="ignore").astype({"birth_date": "str"}) for table in LISTS
)
ROLES = {
    "first_name": "given",
    "surname": "surname",
    "birth_date": "birth",
    "sex": "sex",
    "street": "address",
}


@pytest.fixture(scope="module")
def plain():
    return link_set(jlink.link(A, B, id="id"))


def measurements(tables, _, rng):
    for table in tables:
        level, day = (
            rng.normal(size=len(table)),
            np.datetime64("2020-01-01") + rng.integers(700, size=len(table)),
        )
        scores = {f"lab{k}": (10 * level + rng.normal(size=len(table))).round(1) for k in range(10)}
        yield table.assign(**scores, created=day, updated=day + rng.integers(3, size=len(table)))


def derived_keys(tables, _, rng):
    return [
        table.assign(key=table["surname"].str.upper().str[:4], year=table["birth_date"].str[:4])
        for table in tables
    ]


@settings(max_examples=12)
@given(
    st.lists(
        st.sampled_from([measurements, derived_keys, *reshaping.RESHAPINGS[:3]]), max_size=2, unique=True
    ),
    st.randoms(use_true_random=False),
)
def test_renaming_reordering_and_unrelated_columns_leave_the_links(plain, additions, random):
    tables, rng = [A, B], np.random.default_rng(random.randrange(2**32))
    for add in additions:
        tables = list(add(tables, None, rng))
    for at, table in enumerate(tables):
        order = random.sample(list(table.columns[1:]), len(table.columns) - 1)
        tables[at] = table[["id", *order]].set_axis(
            ["id", *(f"{'pq'[at]}{k}" for k in range(len(order)))], axis=1
        )
    assert len(link_set(jlink.link(*tables, id="id")) ^ plain) <= 0.01 * len(plain)


def test_what_is_left_out_is_named_with_the_reason():
    tables = derived_keys(measurements([A, B], None, np.random.default_rng(0)), None, None)
    left_out = jlink.link(*tables, id="id").left_out
    assert set(left_out) == set(tables[0].columns) - set(A.columns)
    assert left_out["lab3"].startswith("identifies nobody") and left_out["key"] == "repeats 'surname'"
    assert "lab3" in jlink.link(*tables, id="id", m={"lab3": 0.1}).fields.index


@pytest.mark.parametrize(
    ("other", "note"),
    [
        (B.rename(columns={"first_name": "surname", "surname": "first_name"}), ""),
        (
            B.assign(name=B["surname"].str.upper() + ", " + B["first_name"] + " M").drop(
                columns=["first_name", "surname"]
            ),
            "split from 'name'",
        ),
        (B.assign(yob=B["birth_date"].str[:4]).drop(columns="birth_date"), "the year of the date"),
        (B.assign(v=B["postcode"].str[-3:]).drop(columns="postcode"), "cut to its last 3"),
        (B.assign(town=B["town"].astype("category").cat.codes.map("T{}".format)), "labels recoded"),
        (B.join(B["birth_date"].str.split("-", expand=True).add_prefix("v")).drop(columns="birth_date"), ""),
    ],
)
def test_columns_are_paired_by_their_values(other, note):
    linkage = jlink.link(A, other, id="id")
    assert set(linkage.fields.index) == set(A.columns[1:])
    assert note in " ".join(linkage.fields["notes"])
    assert f1(linkage, LISTS.truth) > 0.98
    assert link_set(jlink.link(A, other, id="id", on=linkage.pairing)) == link_set(linkage)


def test_roles_come_from_the_values_and_can_be_set():
    coded = {name: f"v{at}" for at, name in enumerate(A.columns[1:])}
    tables = [table.rename(columns=coded) for table in (A, B)]
    found = jlink.link(*tables, id="id").fields["role"]
    assert {name: found[coded[name]] for name in ROLES} == ROLES
    assert jlink.link(*tables, id="id", roles={"v0": "other"}).fields.loc["v0", "role"] == "other"
    with pytest.raises(JlinkError, match="no role 'givn'; did you mean 'given'"):
        jlink.link(*tables, id="id", roles={"v0": "givn"})


def test_households_stay_apart_without_a_birth_date_or_a_known_header():
    (table,) = people(3_000, lists=1, seed=32)
    table = table.drop(columns="birth_date").rename(columns={"first_name": "imie"})
    assert jlink.link(table, id="id").entities["entity"].nunique() >= 2_990


def test_a_heaped_birth_date_merges_nobody():
    table = people(2_000, lists=1, duplicates=0.1, seed=33).lists[0].astype({"birth_date": "str"})
    table = table[["id", "first_name", "surname", "sex", "birth_date"]].assign(nation="A")
    table.loc[:99, ["birth_date", "nation"]] = "1975-01-01", "B"
    assert jlink.link(table, id="id").entities["entity"][:100].nunique() >= 97


@pytest.mark.parametrize("rows", [4, 12])
def test_a_panel_is_one_entity_for_each_person(rows):
    some = A.dropna().head(300).drop(columns="id")
    panel = pd.concat([some.assign(wave=wave) for wave in range(rows)], ignore_index=True)
    entity = jlink.link(panel).entities["entity"].to_numpy().reshape(rows, -1)
    assert (entity == entity[0]).all() and len(set(entity[0])) == len(some)


def test_a_row_copied_500_times_is_one_entity():
    table = A.dropna().drop(columns="id")
    entity = jlink.link(pd.concat([table, *[table.head(1)] * 500], ignore_index=True)).entities["entity"]
    assert (entity == entity[0]).sum() == 501 and entity.nunique() >= len(table) - 2


def test_any_of_several_columns_may_agree_with_any():
    rng, entity = np.random.default_rng(0), LISTS.truth.set_index("id")["entity"]

    def with_emails(table):
        own = np.array(
            [
                [f"u{one * 7919 % 9973}x{k}@mail.org" for k in rng.permutation(3)]
                for one in entity[table["id"]]
            ]
        )
        return table[["id", "first_name", "town"]].assign(email_1=own[:, 0], email_2=own[:, 1])

    linkage = jlink.link(with_emails(A), with_emails(B), id="id")
    assert linkage.fields.loc["email_1", ["kind", "columns"]].tolist() == ["list", "email_1 + email_2"]
    assert f1(linkage, LISTS.truth) > 0.99


def test_rival_romanisations_and_scripts_are_learned():
    tables, truth = naming.lists_of("korean", habits=True, seed=1)
    linkage = jlink.link(*tables, id="id")
    assert "spellings learned" in linkage.fields.loc["surname", "notes"]
    assert "swapped" in linkage.fields.loc["surname", "notes"]
    assert f1(linkage, truth) > 0.93


def test_weak_keys_do_not_claim_that_the_tables_are_disjoint():
    a, b = (people(2_000, seed=seed).lists[0][["id", "sex", "town"]] for seed in (1, 2))
    assert "not to overlap" not in jlink.link(a, b, id="id").reading


def test_the_likelihood_of_the_search_for_likely_matches_never_falls():
    tables = list(measurements([A, B], None, np.random.default_rng(1)))
    columns = Columns.of(Inputs.of(tables, "id").sample(1_000), None, True)
    bags, start = (
        bags_of(columns.sample, columns.every, [0] * len(columns.every), True),
        np.full(len(columns.every), 0.5),
    )
    objective = HitMiss.near(bags, Mixture(start, 0.3)).fit(Mixture(start, 0.3), 20)[2]
    assert (np.diff(objective) > -1e-9).all() and objective[-1] > objective[0] + 1


def few_and_garbled():
    """No match agrees exactly on two rare values, so none stands out before there is a model."""
    every = A[["id", "first_name", "surname", "sex"]].dropna().drop_duplicates(["first_name", "surname"])
    b = every[200:350].reset_index(drop=True)
    for turn, name in enumerate(["first_name", "surname"]):
        b.loc[turn::2, name] += "e"
    return every[:250], b.assign(id="b" + b["id"])


@pytest.mark.parametrize(
    "change",
    [
        measurements,
        reshaping.questionnaire,
        reshaping.rotated_headers,
        lambda tables, *_: [tables[0], tables[1].rename(columns={"first_name": "q1", "surname": "q2"})],
    ],
)
def test_small_tables_in_which_no_match_stands_out(change):
    tables = [table.rename(columns={"id": "rec_id"}) for table in few_and_garbled()]
    links = link_set(jlink.link(*change(tables, None, np.random.default_rng(0)), id="rec_id"))
    right = sum(other == f"b{one}" for one, other in links)
    assert right >= 45 and len(links) - right <= 5


def test_a_spouse_in_the_same_row_is_another_person():
    homes = (
        A.dropna().drop_duplicates("street")[["first_name", "surname", "street"]][:600].reset_index(drop=True)
    )
    spouses = np.roll(homes["first_name"], 7)
    census = pd.concat([homes, homes.assign(first_name=spouses)], ignore_index=True)
    linkage = jlink.link(census, homes.assign(spouse=spouses))
    assert linkage.fields.loc["first_name", "role"] == "given" and "spouse" in linkage.left_out
    assert sum(one == other for one, other in link_set(linkage)) >= 590


def test_two_codes_in_one_cell_are_both_used():
    rng = np.random.default_rng(1)
    codes = pd.DataFrame(rng.integers(1, 4, (LISTS.population, 2)), columns=["rank", "grade"])
    entity = LISTS.truth.set_index("id")["entity"]
    a, b = (one.join(codes.iloc[one["id"].map(entity)].set_axis(one.index)) for one in (A, B))
    b = b.assign(cell=b.pop("rank").astype(str) + " " + b.pop("grade").astype(str))
    assert (jlink.link(a, b, id="id").fields.loc[["rank", "grade"], "agree"] > 1.4).all()


def test_a_third_table_that_repeats_the_first_costs_the_second_no_links(plain):
    links = jlink.link(A, B, A.assign(id="again" + A["id"]), id="id").links
    first_two = links[(links["left_source"] == 0) & (links["right_source"] == 1)]
    assert len(set(zip(first_two["left"], first_two["right"], strict=True)) ^ plain) <= 0.01 * len(plain)


def test_which_of_two_surnames_is_dropped_is_learned():
    weights = jlink.link(*naming.lists_of("spanish", True)[0], id="id").weights["weight"]["surname"]
    assert weights["one starts the other"] > weights["one within the other"] + 3


def test_a_column_that_only_labels_its_table_is_not_the_sex():
    a, b = (table.drop(columns="sex") for table in (A, B))
    b = b.assign(town="City of " + b["town"])
    expected, linkage = (
        jlink.link(a.assign(**first), b.assign(**second), id="id")
        for first, second in (({}, {}), ({"sex": "F"}, {"sex": "M"}))
    )
    assert linkage.left_out["sex"] == "only tells the tables apart"
    assert link_set(linkage) == link_set(expected)
