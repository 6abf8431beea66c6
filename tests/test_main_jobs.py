"""Each main job once, through its magic and widget. `start.py lowest` runs these on the oldest libraries."""

import numpy as np
import pandas as pd
import pytest

import jlink

pytestmark = pytest.mark.filterwarnings("error::FutureWarning:jlink")


@pytest.fixture(scope="module")
def people():
    return jlink.datasets.people(400, seed=1)


@pytest.fixture
def notebook(shell, people):
    """With one list as a file, and the other as pandas 2 holds text: objects, and None for the missing."""
    census, survey = people
    census.to_csv("census.csv", index=False)
    objects = survey.drop(columns="income").astype(object)
    shell.push(survey=objects.where(objects.notna(), None).assign(income=survey["income"]))
    return shell


def test_link_review_save_and_analyse(notebook, people):
    linkage = notebook.run("%link census.csv survey --id id")
    found, true = (
        set(zip(pairs["left"], pairs["right"], strict=True)) for pairs in (linkage.links, people.true_pairs())
    )
    assert len(found & true) > 0.97 * max(len(found), len(true))
    assert not notebook.view.error
    linkage.decide(linkage.links[:1].assign(match=False))
    linkage.save("people.jlink")
    linkage.report("people.html")
    assert jlink.load("people.jlink").pairs.equals(linkage.pairs)

    notebook.push(linkage=linkage)
    assert notebook.run('%regress "income ~ age" linkage').params["age"] == pytest.approx(
        people.slope, rel=0.15
    )
    assert notebook.run("%capture_recapture linkage").estimate == pytest.approx(people.population, rel=0.1)


def test_a_missing_text_is_no_value(notebook):
    survey = notebook.variables["survey"]
    before = survey.copy()
    entities = jlink.link(survey, id="id").merged()
    assert entities["street"].isna().any()
    assert not entities.isin(["None", "nan"]).any(axis=None)
    fit = jlink.regress("income ~ sex", survey)
    assert (len(fit.params), fit.nobs) == (2, survey["sex"].count())
    filled = jlink.impute(survey, columns=["sex", "income"], m=2).datasets[0]
    assert set(filled["sex"]) == set(survey["sex"].dropna())
    pd.testing.assert_frame_equal(survey, before)


def test_duplicates_in_a_large_table():
    register, _ = simulated = jlink.datasets.people(5_000, duplicates=0.1)
    assert len(jlink.link(register, id="id").links) == pytest.approx(
        len(simulated.true_pairs(0, 0)), rel=0.05
    )


def test_impute_and_pool(shell):
    shell.push(air=jlink.datasets.table("airquality"))
    shell.run("filled = %impute air --m 5")
    fit = shell.run('%regress "Ozone ~ Wind + Temp" filled')
    assert fit.params["Temp"] == pytest.approx(1.7, abs=0.4)
    assert not shell.view.error


def test_a_function_cannot_change_the_completed_tables():
    def spoil(table):
        table.loc[:, "Wind"] = 0.0
        return 1.0, 1.0

    filled = jlink.impute(jlink.datasets.table("airquality"), m=2)
    filled.pool(spoil)
    assert np.all(filled.datasets[0]["Wind"] > 0)
