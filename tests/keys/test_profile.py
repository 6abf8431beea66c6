import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from support.strategies import tables

import jlink


def test_figures_worked_by_hand():
    a = pd.DataFrame({"surname": ["Rossi", "ROSSI ", "Neri", "unknown"]})
    b = pd.DataFrame({"Surname": ["Róssi", "Verdi"]})
    row = jlink.profile(a, b).loc["surname"]
    expected = {"complete": 5 / 6, "complete in a": 0.75, "complete in b": 1, "distinct": 3}
    expected |= {"commonest": 0.6, "shared": 0.6, "chance": 11 / 25, "power": np.log2(25 / 11)}
    assert row[list(expected)].to_dict() == pytest.approx(expected)


def test_kinds_and_order_are_those_of_link():
    a, b = jlink.datasets.people(300)
    profile = jlink.profile(a, b, id="id")
    assert profile["kind"].to_dict() == jlink.link(a, b, id="id").fields["kind"].to_dict()
    assert profile["power"].is_monotonic_decreasing
    assert profile.index[-1] == "sex"
    assert profile.loc["sex", "power"] == pytest.approx(1, abs=0.02)


def test_useless_columns_come_last_with_the_reason():
    table = jlink.datasets.people(50).lists[0][["surname"]]
    table = table.assign(twin=table["surname"], number=range(50), nothing=None, country="IT")
    notes = jlink.profile(table)["notes"]
    kept, copy = sorted(["surname", "twin"], key=notes.get)
    assert notes.index[0] == kept
    assert notes.drop(kept).to_dict() == {
        "number": "left out: is a row number",
        copy: f"left out: repeats {kept!r}",
        "country": "left out: is constant",
        "nothing": "left out: is empty",
    }


def test_a_table_that_cannot_be_linked_still_has_a_profile():
    row = jlink.profile(pd.DataFrame({"country": ["IT"] * 20})).loc["country"]
    assert (row["distinct"], row["power"]) == (1, 0)
    assert row["notes"].startswith("left out")


def test_codings_with_nothing_in_common_are_pointed_out():
    a, b = pd.DataFrame({"x": ["north", "south"] * 9}), pd.DataFrame({"y": ["N", "S"] * 9})
    row = jlink.profile(a, b, on="x=y").loc["x"]
    assert (row["shared"], row["notes"]) == (0, "no value is in two tables")


@given(tables(), tables())
def test_arbitrary_tables(a, b):
    for given_tables in ([a], [a, b]):
        try:
            profile = jlink.profile(*given_tables)
        except jlink.JlinkError:
            continue
        assert profile.notna().all(axis=None)
        assert profile["complete"].between(0, 1).all()
        assert (profile["power"] >= 0).all()
