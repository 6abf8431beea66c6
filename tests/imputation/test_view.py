import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from imputation import designs
from pandas.testing import assert_frame_equal
from playwright.sync_api import expect
from support.strategies import tables

import jlink
from jlink.core.imputation import pool
from jlink.core.imputation.settings import METHODS
from jlink.widgets.charts import Line

AIR = jlink.datasets.table("airquality")


def test_the_magic_is_the_function(shell):
    AIR.to_csv("air quality.csv", sep=";", decimal=",", index=False)
    line = '%impute "air quality.csv" --method reg --m 2 --seed 3 --two-step --columns Ozone Solar.R Wind'
    expected = jlink.impute(AIR, "reg", 2, seed=3, two_step=True, columns=["Ozone", "Solar.R", "Wind"])
    assert_frame_equal(shell.run(line).datasets[1], expected.datasets[1], check_dtype=False)
    assert [name for _, name in shell.view.method.options] == [name for name in METHODS if name != "locf"]


def test_controls_give_what_the_functions_give(shell):
    shell.push(air=AIR)
    result = shell.run("%impute air --m 3")
    view = shell.view
    view.method.value, view.m.value = "pmm", 5
    view.formula.value = "Ozone ~ Wind"
    view.shift.value = 1
    expected = jlink.impute(AIR, "pmm", 5).shifted("Ozone", 32.99)
    assert_frame_equal(view.pooled.table(), jlink.regress("Ozone ~ Wind", expected).table())
    assert (
        view.reproduction()
        == "result = %impute air --m 5 --method pmm\nresult = result.shifted('Ozone', 32.99)"
    )
    assert list(view.intervals.chart.y.categories) == ["complete", "pmm", "shifted"]
    for index in range(5):
        view.pages.selected_index = index
        assert not view.error
    view.formula.value = "Ozone ~ wnd"
    assert "did you mean" in view.table.value and (result.method, result.m) == ("auto", 3)


def test_a_pooled_regression_follows_the_method(shell):
    shell.push(filled=jlink.impute(AIR, m=3))
    fit = shell.run('%regress "Ozone ~ Wind" filled --level 0.9')
    view = shell.view
    assert view.reading == fit.reading
    view.method.value = "complete"
    assert view.pooled.nobs == 116 and "90% interval" in view.reading and view.shift.disabled


def test_complete_cases_are_those_of_the_model():
    complete = jlink.impute(AIR, "complete")
    assert jlink.regress("Ozone ~ Wind", complete).nobs == AIR.Ozone.count() > len(complete.datasets[0])
    assert complete.mean().params.tolist() == pytest.approx(AIR[["Ozone", "Solar.R"]].mean().tolist())


def test_the_sensitivity_tab_follows_a_logarithm_and_a_family():
    filled = jlink.impute(AIR, m=3)
    view = jlink.show(filled)
    view.pages.selected_index = view.pages.titles.index("Sensitivity")
    chart, advice = view.pages.children[view.pages.selected_index].children[0].children
    for formula, family in [("log(Ozone) ~ Wind", "gaussian"), ("Ozone > 40 ~ Wind", "binomial")]:
        view.formula.value, view.family.value = formula, family
        line = next(mark for mark in chart.chart.marks if isinstance(mark, Line))
        unshifted = np.asarray(line.y)[np.asarray(line.x) == 0]
        assert not view.error and unshifted == pytest.approx(
            jlink.regress(formula, filled, family).params["Wind"]
        )
        assert ("no estimate" in advice.value) == (family == "gaussian")
    view.close()


def test_other_results_have_views(tmp_path):
    table = designs.visits(np.random.default_rng(0)).rename(columns={"age": "<b>age"})
    imputation = jlink.impute(table, m=2)
    study = imputation.compare(replicates=2, m=[2, 3], iterations=1, slopes="t2 ~ <b>age")
    for result in imputation.missingness, imputation.mean(), pool([1, 2], [1, 1]), study:
        view = jlink.show(result)
        assert view.reading == result.reading and view.pictures()
    view.criterion.value = "se_bias"
    assert "m = 3" in view.table.value and not view.error
    view.save(tmp_path / "study.svg")


@settings(max_examples=15)
@given(tables(min_rows=2))
def test_any_imputation_can_be_shown(table):
    try:
        imputation = jlink.impute(table, m=2, iterations=1)
    except jlink.JlinkError:
        return
    view = jlink.show(imputation)
    for index in range(len(view.pages.children)):
        view.pages.selected_index = index
        assert not view.error
    view.close()


@pytest.mark.parametrize("table", [AIR.dropna(), pd.DataFrame({"name": ["Anna", "Bo", "Carla", None]})])
def test_nothing_to_fill(table):
    view = jlink.show(jlink.impute(table, m=2))
    assert view.reading == view.result.reading and len(view.pages.children) == 2


def test_changing_the_method_in_the_browser(lab):
    AIR.to_csv(lab.folder / "air.csv", index=False)
    lab.open("%load_ext jlink", "%impute air.csv").run()
    readings = {method: jlink.impute(AIR, method).mean().reading for method in ("auto", "reg")}
    assert readings["auto"] != readings["reg"]
    expect(lab.view()).to_contain_text(readings["auto"])
    lab.view().get_by_label("Method").select_option(label="reg: Bayesian regression")
    expect(lab.view()).to_contain_text(readings["reg"])
    lab.slide("Shift", 0.9)
    expect(lab.view()).to_contain_text("The imputed values of Ozone are shifted by +")
    lab.tab("Compare")
    lab.slide("Tables", 0)
    lab.view().get_by_role("button", name="Run the study").click()
    expect(lab.view()).to_contain_text("In 10 simulated tables")
    assert not lab.errors
