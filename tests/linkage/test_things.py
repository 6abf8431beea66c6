"""Firms, places and relatives; and the conditions that links must meet."""

import numpy as np
import pandas as pd
import pytest
from support.scoring import link_set

import jlink
from jlink import JlinkError
from jlink.datasets import people

TRADES = {
    "Manufacturing": "Mfg",
    "Services": "Svcs",
    "Holdings": "Hldgs",
    "Engineering": "Eng",
    "Foods": "Foods",
}


def firms(count=900):
    """Every third has a sister at its address. The second table abbreviates, and the two overlap by half."""
    rng, homes = (
        np.random.default_rng(0),
        people(4 * count, seed=41).lists[0].dropna().drop_duplicates("street"),
    )
    homes = homes.drop_duplicates("surname")[:count].iloc[np.r_[:count:3, :count]]
    trade = np.r_[[0] * (count // 3), rng.integers(1, 5, count)]
    long, short = (np.array(list(side))[trade] for side in (TRADES, TRADES.values()))
    a = pd.DataFrame({"v1": homes["surname"] + " " + long + " LLC", "v2": homes["street"]}).reset_index(
        drop=True
    )
    b = a.assign(v1=(homes["surname"].to_numpy() + " " + short + " L.L.C.")).map(str.upper)
    return a.sample(frac=0.7, random_state=1), b.sample(frac=0.7, random_state=2)


def right_and_wrong(linkage):
    right = sum(left == other for left, other in link_set(linkage))
    return right, len(linkage.links) - right


@pytest.mark.parametrize(("columns", "false"), [(["v1", "v2"], 0.01), (["v1"], 0.08)])
def test_firms_are_linked_and_no_sister_takes_their_place(columns, false):
    a, b = firms()
    linkage = jlink.link(a[columns], b[columns])
    assert linkage.fields.loc["v1", ["kind", "role"]].tolist() == ["title", "organisation"]
    right, wrong = right_and_wrong(linkage)
    assert right == len(a.index.intersection(b.index)) and wrong < false * right


def test_a_closer_level_never_weighs_less():
    weights = jlink.link(*firms()).weights["weight"]
    high = weights["v1"][weights["v1"].index.str.fullmatch(r"score 0\.[3-7]\d")]
    assert len(high) > 1 and (np.diff(high) <= 1e-9).all()
    order = [
        "one typo",
        "two typos",
        "80% alike",
        "60% alike",
        "alike but for a word",
        "40% alike",
        "different",
    ]
    street = (
        jlink.link(*people(3_000, error=2, seed=42), id="id")
        .weights["weight"]["street"]
        .reindex(order)
        .dropna()
    )
    assert len(street) > 4 and (np.diff(street) <= 1e-9).all()


def test_a_firm_with_hundreds_of_rows_holds_together():
    rng, (a, _) = np.random.default_rng(1), firms(300)
    spellings = ["Quarrendon Electric NV", "QUARRENDON ELECTRIC", "Quarendon Electric", "Quarrendon Elec. NV"]
    a = a.drop_duplicates("v2")  # by name alone, sisters may well be one firm
    table = pd.DataFrame({"name": [*rng.choice(spellings, 400), *a["v1"]]})
    entity = jlink.link(table).entities["entity"]
    assert entity[:400].nunique() == 1 and entity[400:].nunique() > 0.95 * len(a)


def test_one_column_of_titles_is_enough_where_duplicates_are_few():
    a, _ = firms()
    names = (a["v1"] + ", " + a["v2"]).drop_duplicates()[a["v2"].duplicated(keep=False).eq(False)]
    table = pd.DataFrame({"firm": [*names, *names[:20].str.upper(), *names[20:40].str.replace(" LLC", "")]})
    entity = jlink.link(table).entities["entity"].to_numpy()
    assert (entity[:40] == entity[-40:]).all() and len(set(entity)) > 0.995 * len(names)


def victims(events=40, families=4, size=5):
    """Whole families die in one village on one day. Each list holds most of the dead, with guessed ages."""
    rng, count = np.random.default_rng(3), events * families * size
    names = people(4 * count, seed=47).lists[0].dropna()
    event, family = np.arange(count) // (families * size), np.arange(count) // size
    dead = pd.DataFrame({
        "first_name": names["first_name"].to_numpy()[:count],
        "surname": names["surname"].unique()[family],
        "died": (np.datetime64("1999-01-01") + rng.integers(700, size=events))[event],
        "village": names["street"].str.split().str[1].unique()[event],
        "age": rng.integers(1, 80, count),
    })  # fmt: skip
    return [
        dead.assign(age=dead["age"] + rng.integers(-2, 3, count)).sample(frac=0.6, random_state=at)
        for at in (1, 2)
    ]


def test_families_of_one_event_teach_no_spellings_and_stay_apart():
    a, b = victims()
    linkage = jlink.link(a, b, unique=False)
    right, wrong = right_and_wrong(linkage)
    assert "spelling" not in linkage.fields.loc["surname", "notes"]
    assert right > 0.98 * len(a.index.intersection(b.index)) and wrong < 0.02 * right


def test_a_wrong_birth_date_is_no_namesake_unless_a_generation_off():
    a, b = (table.astype({"birth_date": "str"}) for table in people(4_000, error=0.5, seed=48))
    copies = a.dropna().head(40)
    shifted = pd.to_datetime(copies["birth_date"]) + pd.to_timedelta(np.arange(40) * 97 + 1_300, "D")
    lists = people(4_000, error=0.5, seed=48)
    b = b[~b["id"].isin(lists.true_pairs().query("left in @copies.id")["right"])]
    b = pd.concat([b, copies.assign(id="again" + copies["id"], birth_date=shifted.astype(str))])
    assert jlink.link(a, b, id="id").links["right"].str.startswith("again").sum() >= 38


@pytest.mark.parametrize("joined", [False, True])
def test_places_are_linked_by_distance(joined):
    rng = np.random.default_rng(2)
    where, kind = (
        rng.uniform([45, 9], [45.3, 9.4], (900, 2)),
        rng.choice(["cafe", "bank", "fuel", "food"], 900),
    )

    def seen(columns):
        table = pd.DataFrame((where + rng.normal(0, 2e-4, where.shape)).round(6), columns=["x1", "x2"])
        table = table.astype(str).agg(", ".join, axis=1).to_frame("at") if joined else table[columns]
        return table.assign(kind=kind)

    linkage = jlink.link(seen(["x1", "x2"])[:600], seen(["x2", "x1"])[300:])
    right, wrong = right_and_wrong(linkage)
    assert "place" in linkage.fields["kind"].tolist() and right >= 290 and wrong <= 15


def test_fathers_and_namesake_sons_stay_apart_and_nicknames_do_not():
    lists = people(3_000, error=0.5, seed=43)
    a, b = (
        table.drop(columns="age", errors="ignore").dropna().astype({"birth_date": "str"}) for table in lists
    )
    fathers = a[a["sex"] == "M"].head(120)
    born = pd.to_datetime(fathers["birth_date"]) + pd.to_timedelta(np.arange(120) * 37 + 8_000, "D")
    sons = fathers.assign(id="son" + fathers["id"], birth_date=born.astype(str))
    a, b = (pd.concat([one, sons.sample(frac=0.6, random_state=at)]) for at, one in enumerate((a, b)))
    home = {"surname": "Quarrendon", "birth_date": "1951-03-04", "postcode": "70913", "sex": "M"}
    a = pd.concat([a, pd.DataFrame([home | {"id": "dick", "first_name": "Dick"}])])
    b = pd.concat([b, pd.DataFrame([home | {"id": "richard", "first_name": "Richard"}])])
    links = jlink.link(a, b, id="id").links.set_index("right")
    assert (links.index.str.startswith("son") != links["left"].str.startswith("son")).sum() <= 2
    assert links.loc["richard", "probability"] > 0.9


def test_the_birth_date_stays_where_only_relatives_are_alike():
    a, b = lists = people(3_000, seed=112)
    sons = a.head(30).assign(id="son" + a["id"], birth_date=a["birth_date"].tail(30).to_numpy())
    linkage = jlink.link(
        a, pd.concat([b[~b["id"].isin(lists.true_pairs()["right"])], sons[a.columns.drop("age")]]), id="id"
    )
    assert linkage.fields.loc["birth_date", "role"] == "birth"


def test_one_stranger_with_many_rows_teaches_no_spelling():
    a, b = (table.astype({"birth_date": "str"}) for table in people(1_000, seed=46))
    home = {"birth_date": "1951-03-04", "sex": "F", "postcode": "70913", "street": "1 Mill Lane"}
    a = pd.concat([a, pd.DataFrame([home | {"first_name": "Ottoline", "surname": "Quarrendon"}])])
    b = pd.concat([b, pd.DataFrame([home | {"first_name": "Perpetua", "surname": "Vexley"}] * 40)])
    fields = jlink.link(*(table.drop(columns="id").reset_index(drop=True) for table in (a, b))).fields
    assert "spelling" not in fields.loc["surname", "notes"]


def cohort_and_deaths():
    """Ada's best match died before she was last seen. Her second best, at another address, did not."""
    a, b = (table.astype({"birth_date": "str"}) for table in people(500, seed=44))
    ada = {
        "first_name": "Ada",
        "surname": "Quarrendon",
        "birth_date": "1951-03-04",
        "sex": "F",
        "postcode": "70913",
        "town": "Ashby",
    }
    a = pd.concat([a, pd.DataFrame([ada | {"id": "ada", "seen": pd.Timestamp("2015-06-01")}])])
    deaths = [
        ada | {"id": "early", "Date of death": "13/01/2010"},
        ada | {"id": "late", "postcode": "20544", "town": None, "Date of death": "25/12/2019"},
    ]
    return a, pd.concat([b, pd.DataFrame(deaths)])


def test_a_requirement_gives_the_record_to_a_rival_and_missing_values_break_none():
    tables = cohort_and_deaths()
    free, bound = (
        link_set(jlink.link(*tables, id="id", unique=True, require=condition))
        for condition in (None, "seen <= `Date of death`")
    )
    assert free - bound == {("ada", "early")} and bound - free == {("ada", "late")}


def test_a_requirement_holds_within_clusters(shell):
    (table,) = people(600, lists=1, duplicates=0.5, seed=45)
    shell.push(table=table.assign(age=np.arange(len(table)) % 2))
    linkage = shell.run('%link table --id id --require "age_left == age_right"')
    parity = pd.Series(np.arange(len(table)) % 2).groupby(linkage.entities["entity"])
    assert parity.nunique().max() == 1 and parity.size().max() > 1


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ("sean <= `Date of death`", "no column 'sean'.*did you mean 'seen'"),
        ("sex == 'F'", "write sex_left or sex_right"),
        ("seen.__class__", "may only compare"),
        ("print(seen)", "may only compare"),
        ("seen <= Date of death", "backticks"),
        ("age + 1", "not true or false"),
        (3, "takes a condition"),
    ],
)
def test_a_bad_requirement_is_named(condition, message):
    with pytest.raises(JlinkError, match=message):
        jlink.link(*cohort_and_deaths(), id="id", require=condition)


def products(count=500):
    """Each comes in two sizes. One shop names them in its own words, and both list some twice."""
    rng, names = np.random.default_rng(4), people(4 * count, seed=49).lists[0]["surname"].dropna().unique()
    stems = np.repeat([f"{one} {other}" for one, other in rng.choice(names, (count, 2))], 2)
    kinds, sizes = np.repeat(rng.choice(names[:30], count), 2), np.tile(["small", "large"], count)
    codes = [
        f"{stem[:2]}{number}x"
        for stem, number in zip(stems, rng.choice(9_000, 2 * count) + 1_000, strict=True)
    ]
    about = np.repeat([" ".join(rng.choice(names, 12)) for _ in range(count)], 2)
    a = pd.DataFrame({"name": map(" ".join, zip(stems, kinds, sizes, codes, strict=True)), "about": about})
    extra = rng.choice(["retail", "boxed", "new", "sale"], 2 * count)
    b = pd.DataFrame({"name": map(" ".join, zip(stems, codes, sizes, extra, strict=True))})
    b["about"] = np.repeat([" ".join([*text.split()[:6], *rng.choice(names, 6)]) for text in about[::2]], 2)
    return [
        table.sample(frac=0.8, random_state=at).pipe(lambda some: pd.concat([some, some[:100]])).reset_index()
        for at, table in enumerate((a, b))
    ]


def test_titles_link_across_tables_that_hold_duplicates_and_variants():
    a, b = products()
    links = jlink.link(a[["name", "about"]], b[["name", "about"]], unique=False).links
    right = (a["index"][links["left"]].to_numpy() == b["index"][links["right"]].to_numpy()).sum()
    assert right > 0.95 * len(a.merge(b, on="index")) and len(links) - right < 0.05 * right
