"""The models of a linkage, and Belin and Rubin's calibration."""

import numpy as np
import pandas as pd
import pytest
from fsfit.designs import covered, lists
from pytest import approx
from scipy.stats import norm

import jlink
from jlink import JlinkError, fsfit
from jlink.core.fsfit.calibration import Calibration, Scored


@pytest.fixture(scope="module")
def people():
    return jlink.link(*jlink.datasets.people(1000), id="id")


def test_independent_keys_are_recovered_and_pass():
    hits = []
    for seed in range(4):
        a, b, m, u = lists(seed)
        linkage = jlink.link(a, b)
        for method in ("default", "textbook"):
            model = fsfit(linkage, method=method)
            assert model.adequate, model.verdict
            assert model.matches == approx(len(a.index.intersection(b.index)), rel=0.04)
            hits += [*covered(model.table(), "m", m), *covered(model.table(), "u", u)]
    assert np.mean(hits) > 0.85


def test_the_textbook_model_is_flagged_where_addresses_go_together(people):
    default, textbook = fsfit(people), fsfit(people, method="textbook")
    assert default.adequate
    assert default.matches == people.expected_matches
    assert not textbook.adequate
    flagged = textbook.dependence.query("flagged and among == 'non-matches'")
    assert {"postcode", "town"} in [set(names[1:]) for names in flagged.index]
    assert textbook.residuals["flagged"].mean() > 3 * default.residuals["flagged"].mean()


def test_a_sampled_profile_is_as_wide_as_the_interval():
    model = fsfit(*lists(0, rows=1500)[:2], method="textbook")
    assert model.source.patterns.sampled
    curve, row = model.profile("u", "k6"), model.table().loc[("k6", "equal")]
    heights = np.interp([row["u_low"], row["u_high"]], curve.index, curve)
    assert heights == approx(model.supported, abs=0.05)


def test_the_default_models_numbers_are_the_linkages(people):
    model = fsfit(people)
    shared = people.weights.index.intersection(model.table().index)
    assert model.table().loc[shared, "weight"].to_numpy() == approx(people.weights.loc[shared, "weight"])
    pairs = people.pairs.query("weight > 12")
    rates = model.error_rates(12).iloc[0]
    assert [rates["links"], rates["false_links"]] == approx([len(pairs), (1 - pairs["probability"]).sum()])
    assert model.rules["recall"].between(0, 1).all()


def test_a_pin_links_again_and_leaves_the_users_linkage(people):
    before = people.pairs
    model = fsfit(people, m={"surname": 0.5})
    row = model.table().loc[("surname", "equal")]
    assert [row["m"], row["m_low"], row["m_high"]] == approx([0.5] * 3)
    assert model.linkage is not people
    pd.testing.assert_frame_equal(people.pairs, before)


@pytest.mark.parametrize("method", ["default", "textbook"])
def test_duplicates_and_tables_that_do_not_overlap(method):
    (table,) = lists_with_twins = jlink.datasets.people(400, lists=1, duplicates=0.3)
    assert fsfit(table, id="id", method=method).matches == approx(
        len(lists_with_twins.true_pairs(0, 0)), rel=0.3
    )
    strangers = [jlink.datasets.people(150, seed=seed).lists[0].drop(columns="age") for seed in (1, 2)]
    model = fsfit(*strangers, id="id", method=method)
    assert model.matches < 5 or not model.adequate
    assert not model.table().isna().any(axis=None)


def test_records_that_form_no_plausible_pair():
    with pytest.raises(JlinkError):
        fsfit(pd.DataFrame({"name": ["Anna"], "town": ["Rome"]}))
    model = fsfit(*(table.iloc[:2] for table in jlink.datasets.people(500)), id="id")
    assert not model.adequate
    assert not model.table().isna().any(axis=None)
    jlink.show(model).close()


def test_another_method_is_described_by_its_default_model():
    a, b, _, _ = lists(0, rows=200)
    assert fsfit(jlink.link(a, b, method="rules")).matches == approx(jlink.link(a, b).expected_matches)


def mixture(seed, true, false):
    rng = np.random.default_rng(seed)
    labels = np.repeat([1.0, 0.0], [true, false])
    return Scored(
        np.where(labels, rng.normal(20, 4, len(labels)), rng.normal(8, 3, len(labels))), labels, 1 - labels
    )


def test_calibration_recovers_a_normal_mixture_from_unlabelled_weights():
    false, true = 1000 * norm.sf(12, 8, 3), 4000 * norm.sf(12, 20, 4)
    hits = 0
    for seed in range(5):
        weights = mixture(seed, 4000, 1000).weights
        rough = Scored(weights, 1.0 * (weights > 16), 1.0 * (weights <= 16))
        rate, low, high = Calibration(rough, mixture(9 + seed, 1500, 1500), 0).false_rates(
            np.array([12.0]), 0.95
        )
        assert rate == approx(false / (false + true), rel=0.5)
        assert high < 0.05
        hits += low[0] <= false / (false + true) <= high[0]
    assert hits >= 4


def test_calibration_says_when_it_cannot_be_had(people):
    few = pd.DataFrame({"weight": range(12), "match": [0, 1] * 6})
    with pytest.raises(JlinkError, match="at least 10 true and 10 false"):
        fsfit(people, training=few).calibration()
    with pytest.raises(JlinkError, match="True or False"):
        fsfit(people, training=few.assign(match="maybe"))
