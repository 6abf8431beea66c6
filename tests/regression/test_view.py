"""The magic and its view, without a browser."""

import numpy as np
import pandas as pd
import pytest
from IPython.core.error import UsageError
from numpy.testing import assert_allclose

from jlink import datasets, impute, regress, show
from jlink.charts.drawing import Dots
from jlink.widgets.charts import Points


def open_tab(view, title):
    view.tab.selected_index = view.tab.titles.index(title)
    assert not view.error
    return view.pages[title]


def html_of(widget):
    return str(getattr(widget, "value", "")) + "".join(map(html_of, getattr(widget, "children", ())))


@pytest.fixture
def fat():
    return datasets.table("blood_fat")


def test_the_magic_passes_its_options(shell, fat):
    fat.rename(columns={"fat": "blood fat"}).to_csv("fat.csv", index=False, sep=";")
    fit = shell.run('%regress "`blood fat` ~ age" fat.csv --exclude 0 10 --errors robust --level 0.9')
    assert_allclose(fit.table(), regress("fat ~ age", fat.drop([0, 10]), errors="robust", level=0.9).table())
    assert shell.view.reading == fit.reading
    curve = shell.run('%regress "`blood fat` ~ age" fat.csv --curve polynomial --degree 3')
    assert shell.view.reading == curve.reading
    with pytest.raises(UsageError, match="did you mean 'poisson'"):
        shell.run('%regress "weight ~ age" fat.csv --family poison')


def test_the_magic_pools_an_imputation(shell):
    shell.push(filled=impute(datasets.table("nhanes"), m=5))
    pooled = shell.run('%regress "chl ~ bmi" filled')
    each = [regress("chl ~ bmi", table).params for table in shell.variables["filled"].datasets]
    assert_allclose(pooled.params, np.mean(each, axis=0))


def test_excluding_and_ticking_off_refit_beside_the_original(fat):
    view = show(fit := regress("fat ~ weight + age", fat))
    view.click(10)
    view.brush(np.array([0, 1]))
    view.click(0)
    view.terms["weight"].value = False
    assert_allclose(view.fit.params, regress("fat ~ age", fat.drop([1, 10])).params)
    assert view.reading == view.fit.reading
    page = html_of(view.widget)
    for words in (
        "2 rows excluded: 1, 10.",
        "On the same 23 rows",
        "on all 25 complete rows",
        "5.217",
        "exclude=[1, 10]",
    ):
        assert words in page
    view.restore.click()
    assert view.fit is fit
    assert view.terms["weight"].value


def test_an_impossible_refit_keeps_the_last_fit(fat):
    view = show(fit := regress("fat ~ weight + age", fat))
    view.charts[0].on_brush(np.arange(23))
    assert "too few rows" in view.error
    assert view.fit is fit


def test_a_selection_shows_in_every_plot(fat):
    view = show(regress("fat ~ weight + age", fat))
    view.mode.value = "select"
    view.brush(np.array([3, 7]))
    for title in ("Residuals", "Covariates", "Scatter matrix"):
        open_tab(view, title)
    marks = [next(mark for mark in live.chart.marks if isinstance(mark, Points)) for live in view.charts]
    assert len(marks) == 11
    assert all(list(np.flatnonzero(mark.selected)) == [3, 7] for mark in marks)
    view.exclude_selected.click()
    assert list(view.fit.excluded) == [3, 7]


def test_sliders_set_the_prediction(fat):
    page = open_tab(show(regress("fat ~ weight + age", fat)), "Fit")
    page.sliders["weight"].value, page.sliders["age"].value = 70, 40
    assert all(figure in page.figures.value for figure in ("315.9", "297.4 to 334.3", "222.5 to 409.2"))


def test_switching_curves():
    view = show(regress("income ~ age", datasets.table("age_income")))
    page = open_tab(view, "Curves")
    page.degree.value = 3
    assert "age^3" in view.reading
    page.shape.value, page.direct.value = "exponential", True
    assert "0.1505·exp(0.09593·age)" in view.reading
    page.shape.value = "logistic"
    assert "Not fitted" in page.figures.value
    page.ceiling.value = 12
    view.click(0)
    assert "12 / (1 + exp(" in view.reading
    names = {"result": view.given}
    exec(view.reproduction(), names)
    assert names["result"].reading == view.result.reading == view.reading
    assert not view.error


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("y ~ 1", {}),
        ("log(x) ~ `<b>g</b>`", {"exclude": [0]}),
        ("y > 0 ~ log(x) * `<b>g</b>`", {"family": "binomial", "exclude": [0]}),
        ("k ~ `<b>g</b>` + offset(x)", {"family": "poisson", "cluster": "y"}),
    ],
)
def test_every_tab_draws_and_text_stays_text(formula, options):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": np.linspace(0, 1, 80), "y": rng.normal(size=80), "k": rng.poisson(3, 80)})
    view = show(regress(formula, table.assign(**{"<b>g</b>": ["<i>", "<script>"] * 40}), **options))
    view.guard(view.click)(5)
    for title in view.tab.titles:
        open_tab(view, title)
    assert 5 in view.fit.excluded
    assert view.pictures()
    assert "<script>" not in html_of(view.widget)


def test_the_outlier_of_a_large_table_stays_clickable():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(30_000, 2)), columns=["x", "y"])
    table.loc[12_345] = 3.5, 3.5
    for live in show(regress("y ~ x", table)).charts:
        dots = next(shape for shape in live.drawing.shapes if isinstance(shape, Dots))
        assert len(dots.ids) < 2000
        assert 12_345 in dots.ids


def test_sliders_leave_the_points_still_until_the_mean_would_leave_the_chart():
    rng = np.random.default_rng(0)
    a = rng.normal(size=200)
    b = a + rng.normal(0, 0.1, 200)
    page = show(regress("y ~ a + b", pd.DataFrame({"a": a, "b": b, "y": a + b + rng.normal(size=200)})))
    page = page.pages["Fit"]
    before = page.chart.chart.y.limits
    page.sliders["b"].value += 0.2
    assert page.chart.chart.y.limits == before
    page.sliders["b"].value = 8
    mean = next(mark for mark in page.chart.chart.marks if mark.label == "fit").y
    assert before[1] < mean.max() < page.chart.chart.y.limits[1]


def test_the_controls_of_a_wide_model_come_on_request():
    names = [f"x{at}" for at in range(23)]
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 24)), columns=[*names, "y"])
    view = show(regress("y ~ " + " + ".join(names), table))
    page = view.pages["Fit"]
    page.along.value = "x22"
    predicted = page.figures.value
    assert len(view.terms) == len(page.sliders) == 20 and not view.error
    for button in [one for one in widgets_in(view.widget) if getattr(one, "description", "") == "3 more"]:
        button.click()
    page.predict()
    assert list(view.terms) == list(page.sliders) == names and page.figures.value == predicted
    view.terms["x22"].value = False
    assert "x22" not in view.fit.params


def widgets_in(widget):
    return [widget, *(one for child in getattr(widget, "children", ()) for one in widgets_in(child))]


def test_the_prediction_is_made_at_the_value_shown():
    table = pd.DataFrame({"x": [20.5, 20.5, 20.5, 21.5, 120.5], "y": [1, 2, 3, 4, 50]})
    fit = regress("y ~ x", table)
    page = show(fit).pages["Fit"]
    for typed in (page.sliders["x"].box.value, "20.25", "1,500"):
        page.sliders["x"].box.value = typed
        mean = fit.params @ [1, float(typed.replace(",", ""))]
        assert f"<b>{mean:.4g}</b>" in page.figures.value


def test_an_excluded_outlier_sets_neither_the_axes_nor_the_slider_and_stays_in_reach(fat):
    fat.loc[3, ["age", "fat"]] = 99_999
    view = show(regress("fat ~ age", fat))
    view.click(3)
    page, clean = view.pages["Fit"], show(regress("fat ~ age", fat.drop(3))).pages["Fit"]
    assert page.figures.value == clean.figures.value and page.sliders["age"].step == 1
    for chart, expected in ((page.chart, clean.chart), (page.residuals, clean.residuals)):
        for side in "xy":
            assert getattr(chart.drawing, side).ticks() == getattr(expected.drawing, side).ticks()
        assert any(3 in shape.ids for shape in chart.drawing.shapes if isinstance(shape, Dots))


def test_the_original_has_the_same_kind_of_errors_as_the_fit():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": np.arange(100.0)})
    table["y"] = table.x + rng.normal(size=100) * np.where(table.x < 90, 1, 30)
    view = show(fit := regress("y ~ x", table))
    view.brush(np.arange(90, 100))
    assert (fit.errors, view.fit.errors) == ("robust", "classical")
    assert f">{regress('y ~ x', table, errors='classical').bse['x']:.4g}<" in view._table.value


def test_coefficients_are_not_compared_across_baselines():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"g": np.repeat(list("abc"), 10), "x": rng.random(30), "y": rng.random(30)})
    view = show(fit := regress("y ~ g + x", table))
    view.brush(np.arange(10))
    shown = [name for name, value in fit.params.items() if f">{value:.4g}<" in view._table.value]
    assert shown == ["x"] and "reference level" in view._table.value


def test_a_printed_polynomial_in_calendar_years_gives_the_fit():
    year = np.arange(1990.0, 2021)
    table = pd.DataFrame({"year": year, "y": 212 + 0.031 * (year - 2003) ** 3 + np.sin(year)})
    curve = regress("y ~ year", table, curve="polynomial", degree=3)
    printed = curve.equation.removeprefix("y = ").replace("·", "*").replace("^", "**").replace(",", "")
    assert_allclose(eval(printed, {"year": year}), curve.fittedvalues, atol=0.05)


def test_a_notebook_with_an_excluded_row_keeps_its_picture(shell, fat):
    shell.push(fat=fat)
    shell.run('%regress "fat ~ age" fat --exclude 0 1')
    assert "image/png" in shell.outputs[-1]
