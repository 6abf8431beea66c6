"""Repeating a design."""

from functools import partial

import pandas as pd
import pytest
from linked.designs import weak

import jlink
from jlink import JlinkError
from jlink.core.simulation import Simulation, simulate


@pytest.fixture(scope="module")
def study():
    return simulate(partial(weak, rows=700), "y ~ x", 6, methods=["joint", "draws", "naive"])


def test_the_default_follows_the_true_links_and_the_others_do_not(study):
    slope, size = study.table().loc["slope"], study.table().loc["population"]
    assert slope["mean"]["joint"] == pytest.approx(slope["mean"]["true links"], abs=0.03)
    assert slope.coverage["joint"] >= 5 / 6 and slope.bias["draws"] < slope.bias["naive"] < -0.04
    assert size["mean"]["true links"] == pytest.approx(1000, rel=0.02)
    assert abs(size.bias["corrected"]) < size.bias["naive"]


def test_a_run_without_an_answer_counts_against_coverage():
    runs = {
        "estimate": [1, 3, None],
        "low": [0, 2.5, None],
        "high": [2.5, 4, None],
        "failure": ["", "", "few"],
    }
    table = pd.DataFrame(runs).assign(seed=range(3), quantity="slope", method="true links", truth=2)
    result = Simulation(table, 0.95)
    assert result.table().iloc[0][["bias", "coverage", "runs"]].tolist() == [0, 1 / 3, 2] and "few" in repr(
        result
    )


def test_the_view_follows_its_picker(study):
    view = jlink.show(study)
    before = view.charts[1].chart
    view.pickers["slope"].value = "draws"
    assert not view.error and view.charts[1].chart is not before and len(view.pictures()) == 4
    assert "misses it" in [mark.label for mark in view.charts[1].chart.marks]


def test_a_cluster_gives_the_same_runs():
    distributed = pytest.importorskip("distributed")
    run = partial(simulate, partial(jlink.datasets.people, 100), runs=2, methods="naive", population=False)
    with distributed.Client(processes=False, n_workers=1, dashboard_address=None) as client:
        assert run(executor=client).estimates.equals(run().estimates)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"design": 5}, "function of `seed`"),
        ({"design": lambda seed: seed}, "People"),
        ({"runs": 1}, "runs"),
        ({"methods": ["jont"]}, "joint"),
        ({"methods": []}, "at least one"),
        ({"formula": "income ~ sex"}, "one list"),
        ({"formula": None, "population": False}, "nothing"),
        ({"executor": "dask"}, "Client"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(JlinkError, match=message):
        simulate(**options)


def test_the_first_term_is_scored_and_named():
    result = simulate(
        partial(jlink.datasets.people, 300), "income ~ age*sex", 2, methods=["naive"], population=False
    )
    true_links = result.table().loc["slope", "true links"]
    assert true_links["mean"] == pytest.approx(true_links["truth"], rel=0.2)
    assert "the slope of age in" in result.reading
