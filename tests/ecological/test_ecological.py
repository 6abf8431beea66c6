import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from playwright.sync_api import expect
from pytest import approx
from support.strategies import tables, tidy_tables

import jlink
from jlink import JlinkError, ecological


@pytest.mark.parametrize("name", ["ecological_9", "ecological_unbalanced"])
def test_reference_cases(reference, name):
    case = reference(name)
    result = ecological(reference.table(case["inputs"]["data"]), "x", "y", "z")
    r, slope, groups = result.table().correlation, result.table().slope, result.groups
    found = {
        "r_total": r["total"],
        "r_between_size_weighted": r["between"],
        "r_between_unweighted": r["between, unweighted"],
        "r_within_pooled": r["within"],
        "r_by_group": groups.correlation.to_dict(),
        "size_weighted_mean_of_group_r": np.average(groups.correlation, weights=groups.n),
        "eta2_x": result.ratios.eta_squared["x"],
        "eta2_y": result.ratios.eta_squared["y"],
        "identity_rhs": (result.identity.weight * result.identity.correlation).iloc[:2].sum(),
    } | {f"slope_{level}": slope[level] for level in ("total", "between", "within")}
    for key, expected in case["expected"].items():
        assert found[key] == approx(expected, rel=1e-8), key
    assert result.reverses and "the sign reverses" in result.reading


def test_planted_slopes_are_found_far_from_the_origin():
    rng = np.random.default_rng(0)
    group = rng.integers(0, 50, 20_000)
    centre, own = rng.normal(0, 5, 50)[group], rng.normal(size=20_000)
    table = pd.DataFrame(
        {"x": 1e9 + centre + own, "y": 2 * centre + own / 2 + rng.normal(size=20_000), "g": group}
    )
    result = ecological(table, "x", "y", "g")
    assert list(result.table().slope[["between", "within"]]) == approx([2, 0.5], abs=0.02)
    assert not result.reverses and "reverses" not in result.reading


def test_a_variable_of_the_groups_has_no_correlation_within_them():
    table = pd.DataFrame(
        {"x": np.repeat([0.1, 0.7, 0.3], 3), "y": [1, 2, 4, 3, 5, 9, 2, 2, None], "g": list("aaabbbccc")}
    )
    result = ecological(table, "x", "y", "g")
    assert "undefined within" in result.reading and "x does not vary within groups" in result.notes[1]
    assert result.identity.term["within"] == 0 and result.dropped == 1


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"z": "A"}, "fewer than two groups"),
        ({"z": range(9)}, "its own group"),
        ({"z": list("AAaBBBCCC")}, "spell them alike"),
        ({"x": 0.1}, "does not vary"),
        ({"y": "high"}, "'high'"),
    ],
)
def test_bad_input_is_named(changes, message):
    with pytest.raises(JlinkError, match=message):
        ecological(jlink.datasets.table("ecological_9").assign(**changes), "x", "y", "z")


@given(tables(columns=["x", "y", "z"]) | tidy_tables(["x", "y", "z"]))
def test_any_table_gives_a_result_or_a_clear_error(table):
    try:
        result = ecological(table, "x", "y", "z")
    except JlinkError:
        assert not table.attrs.get("tidy")
        return
    between, within, total = result.identity.term
    assert between + within == approx(total) and abs(total) <= 1 + 1e-12
    assert result.table().correlation.notna().all() or "does not vary" in repr(result)


def test_the_magic_switches_between_the_three_plots(shell):
    shell.push(nine=jlink.datasets.table("ecological_9"))
    shell.run("%ecological nine --x x --y y --by z")
    for showing, label in {
        "Group means": "between slope 1",
        "Within groups": "within slope -1",
        "Individuals": "total slope 0.6",
    }.items():
        shell.view.showing.value = showing
        assert shell.view.plot.chart.marks[-1].label == label


def test_switching_the_plot_in_the_browser(lab):
    setup = "%load_ext jlink\nimport jlink\nnine = jlink.datasets.table('ecological_9')"
    lab.open(setup, "%ecological nine --x x --y y --by z").run()
    expect(lab.reading()).to_contain_text("the sign reverses")
    lab.view().get_by_role("button", name="Within groups").click()
    expect(lab.chart("Within groups")).to_contain_text("within slope -1")
    assert not lab.errors


def test_blank_text_is_no_group_and_many_groups_have_a_legend():
    table = pd.DataFrame(np.random.default_rng(0).random((250, 2)), columns=["x", "y"])
    table["z"] = np.repeat([*(f"town {at}" for at in range(23)), "", " "], 10)
    for towns, keys in ((12, 12), (23, 19)):
        result = ecological(pd.concat([table[: 10 * towns], table[-20:]]), "x", "y", "z")
        assert (len(result.groups), result.dropped) == (towns, 20)
        view = jlink.show(result)
        view.showing.value = "Within groups"
        assert len({key.colour for key in view.plot.drawing.legend[:-1]}) == keys
        view.close()
