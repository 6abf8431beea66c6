import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from pytest import approx
from scipy.stats import hypergeom

from jlink import JlinkError, capture_recapture


@pytest.fixture(scope="module")
def people():
    listed = np.random.default_rng(0).random((2000, 4)) < 0.25
    return pd.DataFrame(listed[listed.any(axis=1)], columns=list("ABCD"))


def test_lists_dropped_and_merged_are_as_if_the_table_had_been_edited(people):
    table = capture_recapture(people).sensitivity()
    merged = capture_recapture(people.assign(A=people.A | people.C).drop(columns="C"))
    assert table.loc["A+C merged"].tolist()[:3] == approx(merged.answer[:3])
    assert capture_recapture(people, lists=["A+C", "B", "D"]).answer == approx(merged.answer)
    assert table.estimate["without B"] == capture_recapture(people, lists=["A", "C", "D"]).estimate
    assert len(table) == 11


@pytest.mark.parametrize("ratio", [0.3, 3])
def test_the_true_dependence_gives_intervals_that_cover(ratio):
    cells, rng, covered = np.array([ratio * 0.3 * 0.4, 0.3, 0.4, 1]), np.random.default_rng(0), 0
    for both, first, second, _ in rng.multinomial(1000, cells / cells.sum(), 200):
        result = capture_recapture(n1=both + first, n2=both + second, m=both, dependence=ratio)
        covered += result.interval[0] <= 1000 <= result.interval[1]
    assert 184 <= covered <= 199
    assert result.unseen == approx(ratio * first * second / both, abs=3)


def test_dependence_needs_two_lists_and_a_positive_ratio(people):
    with pytest.raises(JlinkError, match="between two lists"):
        capture_recapture(people, dependence=2)
    with pytest.raises(JlinkError, match="odds ratio"):
        capture_recapture(n1=9, n2=9, m=5, dependence=0)


@pytest.mark.parametrize("common", [1, 2, 3, 4, 6])
def test_the_default_keeps_its_level_with_few_in_common(common):
    size = 2500 // common
    intervals = np.array([capture_recapture(n1=50, n2=50, m=m).interval for m in range(20)])
    covered = (intervals[:, 0] <= size) & (size <= intervals[:, 1])
    assert hypergeom.pmf(range(20), size, 50, 50) @ covered >= 0.945


def test_strata_in_two_columns_get_both_labels():
    table = pd.DataFrame(
        {"area": ["town", "town", "country"], "sex": ["f", "m", "f"], "n1": [90, 70, 50], "n2": 80, "m": 40}
    )
    labels = ["town, f", "town, m", "country, f"]
    assert (
        list(capture_recapture(table).strata)
        == list(capture_recapture(table, by=["area", "sex"]).strata)
        == labels
    )
    with pytest.raises(JlinkError, match="both 'Town' and 'town'"):
        capture_recapture(table.assign(area=["town", "Town", "country"]))


def test_the_controls(shell, people):
    shell.push(people=people)
    result, view = shell.run("%capture_recapture people"), shell.view
    view._sensitivity()
    view.sensitivity.lists.value = "only A and B"
    view.sensitivity.dependence.value = 2
    assert result.with_lists(["A", "B"], 2).reading in view.sensitivity.reading.value and not view.error
    shell.run("%capture_recapture --n1 90 --n2 80 --m 40")
    shell.view.dependence.value = 2
    assert shell.view.result.estimate == 230 and "--dependence 2" in shell.view.reproduction()


def test_the_sensitivity_tab_in_the_browser(lab, people):
    people.to_csv(lab.folder / "four.csv", index=False)
    lab.open("%load_ext jlink", "%capture_recapture four.csv").run()
    lab.tab("Sensitivity")
    lab.view().get_by_role("button", name="Compare all").click()
    expect(lab.chart("Other choices of lists")).to_contain_text("C+D merged")
    assert not lab.errors
