"""Files as format 1 wrote them, from simulated lists, with what they gave then. Never write them again."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import jlink

FOLDER = Path(__file__).parent / "format_1"
TABLES = {"em": ["a", "b"], "rules": ["a", "b"], "bayes": ["a", "b"], "duplicates": ["c"]}


@pytest.mark.parametrize("name", TABLES)
def test_it_opens_whole(name):
    tables = [pd.read_parquet(FOLDER / f"{table}.parquet") for table in TABLES[name]]
    linkage = jlink.load(FOLDER / f"{name}.jlink", tables)
    for part in ("pairs", "entities", "verdicts", "weights"):
        expected = pd.read_parquet(FOLDER / f"{name}.{part}.parquet")
        texts = dict.fromkeys(expected.columns[expected.dtypes == "object"], object)  # as pandas 2 reads them
        assert_frame_equal(getattr(linkage, part)[expected.columns].astype(texts), expected, atol=1e-3)
    fit = linkage.base_fit
    assert np.abs(np.log2(fit.model.ratios(fit.pairs) / fit.ratios)).mean() < 0.1
    assert len(linkage.merged()) > 20


def test_its_choices_and_draws():
    linkage = jlink.load(FOLDER / "rules.jlink")
    assert linkage.options["points"]["birth_date"] == {"equal": 5, "within 3": 2}
    assert (linkage.cutoffs.lower, linkage.cutoffs.upper) == (5, 7.5)
    assert jlink.load(FOLDER / "bayes.jlink").fit.posterior.traces.shape[1:] == (2, 40)


def test_its_model_links_new_records():
    new = jlink.datasets.people(100, seed=5)
    links = jlink.link(*new, id="id", model=FOLDER / "em.jlink").links
    assert len(links.merge(new.true_pairs())) > 0.9 * max(len(links), len(new.true_pairs()))


def test_levels_that_it_lacked_weigh_as_the_next_lower_one():
    new = jlink.datasets.people(100, seed=5)
    weights = jlink.link(*new, id="id", model=FOLDER / "em.jlink").weights["weight"]["birth_date"]
    assert (
        weights["a generation apart, lower"] == pytest.approx(weights["different"])
        and weights["different"] < -3
    )


def test_any_of_its_pairs_can_be_explained():
    a, b = (pd.read_parquet(FOLDER / f"{table}.parquet") for table in "ab")
    linkage, years = (
        jlink.load(FOLDER / "em.jlink", [a, b]),
        [pd.to_datetime(t["birth_date"]).dt.year for t in (a, b)],
    )
    left, right = a["id"][years[0].idxmin()], b["id"][(years[1] - years[0].min() - 30).abs().idxmin()]
    assert linkage.explain(left, right).loc["birth_date", "weight"] < -3
