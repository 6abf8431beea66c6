"""Against R 4.2.2 with survival 3.5, survey 4.1 and MASS 7.3, to six digits."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from survival.designs import cohort

import jlink

R = json.loads(Path(__file__).with_name("reference.json").read_text())
TIMES = {"entry": "entry", "event": "event", "end": "end"}
SURVEY = {"weights": "w", "strata": "stratum", "cluster": "psu"}


def agree(name, *parts):
    assert_allclose(np.hstack(parts), R[name], rtol=1e-6)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("cox", {"event": "event", "end": "end"}),
        ("cox", {"event": "died", "end": "exit"}),
        ("delayed", TIMES),
        ("survey_cox", TIMES | SURVEY),
    ],
)
def test_cox(name, options):
    fit = jlink.survival("x + g", cohort(), **options)
    agree(name, fit.params, fit.bse)


def test_proportional_hazards():
    agree("checks", jlink.survival("x + g", cohort(), **TIMES).checks().chi2)


def test_kaplan_meier():
    agree("curve", *jlink.survival("1", cohort(), **TIMES).curves(times=[3, 10, 20]).to_numpy().T)
    weighted = jlink.survival("1", cohort(), **TIMES, weights="w").curves(times=[3, 10, 20])
    agree("weighted_curve", weighted.survival, weighted.se * np.sqrt(399 / 400))  # survfit has no n/(n - 1)


def test_a_survey_s_rate():
    row = jlink.survival("1", cohort(), **TIMES, **SURVEY).rates(per=1).iloc[0]
    rate, se = R["survey_rate"]
    assert row.rate == pytest.approx(rate, rel=1e-6)
    assert row.rate - row.low == pytest.approx(2.08 * se, rel=0.05)  # t with 21 degrees of freedom


def test_a_survey_s_mean():
    mean = jlink.impute(cohort()[["cost", "holed", *SURVEY.values()]], m=2, **SURVEY).mean("cost")
    agree("survey_mean", mean.params, mean.bse)


def test_survey_regressions():
    fit = jlink.regress("cost ~ holed + g", cohort(), **SURVEY)  # one unit has no complete row
    agree("survey_linear", fit.params, fit.bse, fit.df)
    fit = jlink.regress("died ~ x + g", cohort(), "binomial", **SURVEY)
    agree("survey_logistic", fit.params, fit.bse)
    fit = jlink.regress("count ~ x", cohort(), "poisson", weights="w")
    agree("weights_alone", fit.params, fit.bse)


def test_further_families():
    fit = jlink.regress("count ~ x + g + offset(log(end))", cohort(), "negative binomial", errors="classical")
    agree("negative_binomial", fit.params, fit.bse, fit.statistics()[["alpha", "aic"]])
    fit = jlink.regress("cost ~ x + g", cohort(), "gamma", errors="classical")
    agree("gamma", fit.params, fit.bse, fit.aic)


def test_matched_pairs(reference):
    expected, table = (
        reference("purity_two_process")["expected"]["paired"],
        jlink.datasets.table("purity_long"),
    )
    fit = jlink.regress("defect ~ modified", table, "binomial", matched="batch")
    assert fit.params["modified"] == pytest.approx(expected["conditional_logit"], rel=1e-7)
    assert fit.bse["modified"] == pytest.approx(expected["conditional_se"], rel=1e-6)
    names = ["neither", "standard_only", "modified_only", "both", "mcnemar_exact_p"]
    assert_allclose(fit.mcnemar(), [expected[name] for name in names])
    with pytest.raises(jlink.JlinkError, match="purity is the same within each set"):
        jlink.regress("defect ~ modified + purity", table, "binomial", matched="batch")
