"""A verdict follows its two records, through the journal and through an update alike."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import jlink

STORED = Path(__file__).parents[1] / "io"


@pytest.fixture(params=["journal", "update", "saved"])
def again(request):
    def linked(old, *tables):
        if request.param == "journal":
            return jlink.link(*tables, id=old.options.get("id")).resume()
        shutil.rmtree("jlink-review", ignore_errors=True)
        if request.param == "saved":
            old.save("old.jlink")
            old = jlink.load("old.jlink")
        return old.update(*tables)

    return linked


def test_other_rows_and_columns_may_change(reviewed, again):
    a, b, old = reviewed
    others = a.index[~a.id.isin(old.verdicts.left)]
    a = a.drop(others[:3]).assign(note="seen")
    a.loc[others[3], "surname"] = "Corrected"
    b = pd.concat([b, b[:2].assign(id=["N1", "N2"], first_name="Zed", birth_date="1901-01-01")])[::-1]
    b.to_csv("b.csv", index=False)
    new = again(old, a, "b.csv")
    assert new.verdicts.equals(old.verdicts) and not new.to_judge_again


def test_a_corrected_record_is_offered_again_first(reviewed, again):
    a, b, old = reviewed
    first = old.verdicts.iloc[0]
    a.loc[a.id == first.left, ["first_name", "surname", "birth_date", "street"]] = (
        "Quy",
        "Xu",
        "1911-11-11",
        "9 Far Way",
    )
    new = again(old, a, b)
    assert new.verdicts.equals(old.verdicts[old.verdicts.left != first.left].reset_index(drop=True))
    assert new.doubtful().iloc[0][["left", "right"]].tolist() == [first.left, first.right]
    assert "earlier decision" in repr(new) and "earlier decision" in jlink.show(new).notes.value
    new.save("new.jlink")
    assert jlink.load("new.jlink").doubtful().equals(new.doubtful())
    new.decide(old.verdicts)
    assert not new.to_judge_again and not jlink.link(a, b, id="id").resume().to_judge_again


def test_a_withdrawn_record_is_reported(reviewed, again):
    a, b, old = reviewed
    kept = old.verdicts[old.verdicts.left != old.verdicts.left[0]].reset_index(drop=True)
    new = again(old, a[a.id != old.verdicts.left[0]], b)
    assert new.verdicts.equals(kept) and "no longer in the tables" in new.notice


def test_rows_without_ids_are_followed_by_their_values(again):
    a, b = (table.drop(columns="id") for table in jlink.datasets.people(300, error=4))
    old = jlink.link(a, b).resume()
    old.decide(old.doubtful().query("left > 0").head(4).assign(match=False))
    new = again(old, a[1:].reset_index(drop=True), b[::-1].reset_index(drop=True))
    assert new.verdicts.left.tolist() == (old.verdicts.left - 1).tolist()
    assert new.verdicts.right.tolist() == (299 - old.verdicts.right).tolist()


@pytest.mark.parametrize("id", ["id", None])
def test_other_people_with_the_same_ids_get_no_verdicts(id):
    first, second = (
        [t if id else t.drop(columns="id") for t in jlink.datasets.people(200, error=4, seed=s)]
        for s in (0, 1)
    )
    old = jlink.link(*first, id=id).resume()
    old.decide(old.doubtful().head(5).assign(match=False))
    new = jlink.link(*second, id=id).resume()
    assert new.verdicts.empty and not new.to_judge_again and "were not applied" in new.notice


def test_strangers_with_the_same_coarse_values_get_no_verdicts():
    def area(seed):
        rng = np.random.default_rng(seed)
        return [
            pd.DataFrame(rng.integers([2, 8, 6], size=(300, 3)), columns=["sex", "age", "zone"]) for _ in "ab"
        ]

    old = jlink.link(*area(0), unique=True).resume()
    old.decide(pd.DataFrame({"left": range(5), "right": range(5), "match": True}))
    assert jlink.link(*area(1), unique=True).resume().verdicts.empty
    assert len(jlink.link(*area(0), unique=True).resume().verdicts) == 5


def test_a_journal_of_format_1_is_taken_over_once_and_then_follows():
    a, b = (pd.read_parquet(STORED / "format_1" / f"{name}.parquet") for name in "ab")
    shutil.copytree(STORED / "format_1" / "journal", "jlink-review")
    (file,) = Path("jlink-review").iterdir()
    before, expected = file.read_bytes(), pd.read_parquet(STORED / "format_1" / "journal.verdicts.parquet")
    first = jlink.link(a, b, id="id").resume()
    assert first.verdicts.values.tolist() == expected.values.tolist() and len(first.audited) == 1
    first.decide(expected[:1].assign(match=None))
    later = jlink.link(a, b, id="id").resume().verdicts
    assert later.equals(first.verdicts) and file.read_bytes() == before
    spare = b.index[~b.id.isin(expected.right)][0]
    assert jlink.link(a, b.drop(spare), id="id").resume().verdicts.equals(later)


def test_a_linkage_of_format_1_is_updated():
    a, b = (pd.read_parquet(STORED / "format_1" / f"{name}.parquet") for name in "ab")
    old = jlink.load(STORED / "format_1" / "em.jlink")
    more = pd.concat([b, b[:1].assign(id="N1", first_name="Zed", surname="Quill", birth_date=None)])
    assert old.update(a, more).verdicts.values.tolist() == old.verdicts.values.tolist()
    # It has no digests of single records, so once one has changed, none can be vouched for.
    a.loc[0, "surname"] = "Corrected"
    new = old.update(a, more)
    assert new.verdicts.empty and len(new.to_judge_again) == len(old.verdicts) > 0
