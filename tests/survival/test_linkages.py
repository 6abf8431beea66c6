"""A cohort linked to a death register, in which the migrants' deaths are missed more often."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import jlink
from jlink import JlinkError

TIMES = {"entry": "enrolled", "event": "died", "end": "2024-12-31"}
KEYS = ["first_name", "surname", "sex", "birth_date", "town"]
FORMULA = "migrant + smoker + age"


@pytest.fixture(scope="module")
def study():
    return jlink.datasets.cohort(6000, error=2, seed=1)


@pytest.fixture(scope="module")
def linkage(study):
    return jlink.link(*study, id="id", on=KEYS, unique=True)


@pytest.fixture(scope="module")
def fit(linkage):
    return jlink.survival(FORMULA, linkage, **TIMES)


def test_most_of_the_bias_goes(study, fit):
    true = jlink.survival(FORMULA, study.members.assign(died=study.truth.died), **TIMES)
    bias = true.params["migrant"] - fit.naive.params["migrant"]
    assert bias > 0.15
    assert abs(true.params["migrant"] - fit.params["migrant"]) < bias / 2
    assert fit.bse["migrant"] > true.bse["migrant"]
    rate = fit.rates("migrant").loc[1]
    assert fit.naive.rates("migrant").rate[1] < rate.low < true.rates("migrant").rate[1] < rate.high


def test_the_naive_fit_is_that_of_the_merged_table(linkage, fit):
    merged = jlink.survival(FORMULA, linkage.merged("left"), **TIMES)
    assert_allclose(fit.naive.table(), merged.table())
    assert_allclose(fit.by_cutoff([linkage.cutoffs.upper]).estimate, merged.params)


def test_clean_keys_change_nothing_and_the_register_may_come_first():
    study = jlink.datasets.cohort(1500, error=0)
    linkage = jlink.link(study.deaths, study.members, id="id", on=KEYS, unique=True)
    fit = jlink.survival(FORMULA, linkage, **TIMES)
    true = jlink.survival(FORMULA, study.members.assign(died=study.truth.died), **TIMES)
    assert (abs(fit.params - true.params) < 0.2 * true.bse).all()
    assert_allclose(fit.bse, true.bse, rtol=0.05)
    assert jlink.survival("1", linkage, **TIMES).events == pytest.approx(true.events, rel=0.02)


def test_being_linked_is_corrected_too(study, linkage):
    fit = jlink.regress(f"linked ~ {FORMULA}", linkage, "binomial")
    true = jlink.regress(f"dead ~ {FORMULA}", study.members.assign(dead=study.truth.died.notna()), "binomial")
    assert fit.nobs == 6000
    errors = [abs(each.params["migrant"] - true.params["migrant"]) for each in (fit, fit.naive)]
    assert errors[0] < errors[1] / 2
    assert len(fit.diagnostics()) == 6000
    assert jlink.show(fit).error == ""


def test_link_rates_find_the_group_that_is_missed(study, linkage):
    rates, links = linkage.link_rates("migrant"), linkage.links.set_index("left").right
    truth = study.truth.assign(migrant=study.members.migrant).dropna()
    missed = (truth.id.map(links) != truth.certificate).groupby(truth.migrant).mean()
    assert rates.share_missed[1] > 2 * rates.share_missed[0]
    assert_allclose(rates.share_missed, missed, atol=0.08)
    assert rates.linked.sum() == len(links) and rates.records.sum() == 6000
    assert len(linkage.link_rates(["age", "smoker"])) == 8
    assert linkage.differences().difference["age", "(mean)"] > 1
    with pytest.raises(JlinkError, match="over 60 different"):
        linkage.link_rates("surname")


def test_the_report_names_groups_only_if_asked(tmp_path, study):
    members = study.members.assign(origin=np.where(study.members.migrant, "Ruritania", "Freedonia"))
    linkage = jlink.link(members[:1500], study.deaths, id="id", on=KEYS)
    linkage.report(path := tmp_path / "report.html")
    assert "matches missed" in path.read_text("utf-8") and "Ruritania" not in path.read_text("utf-8")
    linkage.report(path, by="origin")
    assert "Ruritania" in path.read_text("utf-8")


def test_the_widget_s_naive_answer_follows_the_cutoff(shell, study):
    shell.push(linkage=jlink.link(study.members[:2000], study.deaths, id="id", on=KEYS))
    shell.run('fit = %survival "migrant + age" linkage --entry enrolled --event died --end 2024-12-31')
    view, before = shell.view, shell.variables["fit"]
    naive = before.naive.events
    shell.variables["linkage"].set_cutoffs(0.999, 0.999)
    assert view.result.naive.events < naive
    pd.testing.assert_series_equal(view.result.params, before.params)
    view.tab.selected_index, view.by.value = 1, "sex"
    assert view.error == "" and "All terms" in view.tests.value


def test_variables_from_the_wrong_table_are_refused(study, linkage):
    three = jlink.link(
        study.members[:200], study.deaths[:900], study.deaths[900:1800][["id", *KEYS]], id="id", on=KEYS
    )
    with pytest.raises(JlinkError, match="register alone"):
        jlink.survival("smoker", three, **TIMES)
    with pytest.raises(JlinkError, match="must all come from one table"):
        jlink.survival("smoker + sex_right", linkage, **TIMES)
    with pytest.raises(JlinkError, match="holds only the linked"):
        jlink.survival("smoker", jlink.impute(linkage, m=2, columns=["smoker", "age"]), **TIMES)
