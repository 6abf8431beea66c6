"""The models of pattern counts."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from fsfit import designs
from fsfit.designs import BOTH, CELLS, FIELDS, INDEPENDENT, MOVERS, NEIGHBOURS, TRIVIAL, covered
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.optimize import minimize
from scipy.special import expit, logit
from support.strategies import tables

from jlink import JlinkError, fsfit
from jlink.core.fsfit.em import EM


def equal(model, name):
    return model.table().xs("equal", level="level")[name].to_numpy()


def textbook_log_likelihood(logits, counts):
    share, (m, u) = expit(logits[0]), expit(logits[1:]).reshape(2, -1)
    chances = [np.where(CELLS, one, 1 - one).prod(axis=1) for one in (m, u)]
    return counts @ np.log(share * chances[0] + (1 - share) * chances[1])


def test_expected_counts_give_back_the_truth():
    design = replace(BOTH, missing=0, pairs=10**6)
    model = fsfit(design.expected(), method="loglinear")
    m, u = design.truth()
    assert equal(model, "m") == approx(m, rel=1e-4)
    assert equal(model, "u") == approx(u, rel=1e-4)
    assert model.matches == approx(30_000, rel=1e-4)
    found = model.interactions["log_odds_ratio"].to_dict()
    assert found == approx({("matches", "street:town"): 2, ("non-matches", "name:street"): 1.5}, abs=1e-3)


def test_maximum_and_profile_agree_with_a_general_optimiser():
    table = INDEPENDENT.draw(1)
    counts, model = table["count"].to_numpy(), fsfit(table)
    start = logit([0.03, *designs.M, *designs.U])
    best = minimize(lambda x: -textbook_log_likelihood(x, counts), start)
    assert model.log_likelihood == approx(-best.fun, abs=1e-3)
    assert [*equal(model, "m"), *equal(model, "u")] == approx(expit(best.x[1:]), rel=1e-3)

    curve = model.profile("m", "name")
    value = logit(curve.index[3])
    held = minimize(lambda x: -textbook_log_likelihood(np.insert(x, 1, value), counts), np.delete(best.x, 1))
    assert np.log(curve.iloc[3]) == approx(best.fun - held.fun, abs=5e-3)

    curve = model.profile("matches")
    value = logit(curve.index[-4] / counts.sum())
    held = minimize(lambda x: -textbook_log_likelihood(np.append(value, x), counts), best.x[1:])
    assert np.log(curve.iloc[-4]) == approx(best.fun - held.fun, abs=5e-3)


def test_intervals_cover():
    hits = []
    for seed in range(30):
        model = fsfit(NEIGHBOURS.draw(seed), interactions="street:town", within="non-matches")
        (m, u), table, term = NEIGHBOURS.truth(), model.table(), model.interactions.iloc[0]
        hits += [*covered(table, "m", m), *covered(table, "u", u), *covered(table, "weight", np.log2(m / u))]
        hits += [
            term["low"] < 1.5 < term["high"],
            model.matches_interval[0] < 1500 < model.matches_interval[1],
        ]
    assert 0.91 < np.mean(hits) < 0.985


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"classes": 3, "interactions": []},
        {"interactions": ["street:town:job", "name:street"]},
        {"interactions": "street:town", "m": {"street": 0.6}, "u": {"sex": 0.4}},
    ],
)
def test_the_likelihood_never_falls(options):
    model = fsfit(BOTH.draw(2), **options)
    assert np.diff(model.trace).min() > -1e-6

    em, effects = EM(model.classes, model.pins), np.zeros(model.classes.used.shape)
    posterior = np.random.default_rng(0).dirichlet(np.ones(model.classes.count), len(model.patterns)).T
    heights = []
    for _ in range(40):  # plain steps from a poor start, without the leaps
        point = em.maximise(posterior, effects)
        (posterior, height), effects = model.classes.expect(point), point.effects
        heights.append(height)
    assert np.diff(heights).min() > -1e-6
    assert heights[-1] > heights[0] + 100


@pytest.mark.parametrize(
    ("design", "among"), [(NEIGHBOURS, "Among non-matches"), (MOVERS, "Among matches")], ids=["u", "m"]
)
def test_the_verdict_names_planted_dependence(design, among):
    table = design.draw(0)
    model = fsfit(table)
    assert not model.adequate
    assert model.verdict.startswith(f"{among}, street and town agree together more often")
    assert fsfit(table, interactions=["street:town"]).adequate
    assert model.compare()["bic"].idxmin() == "log-linear model with 1 interaction"


@pytest.mark.parametrize("design", [INDEPENDENT, replace(INDEPENDENT, pairs=2000, missing=0.1), TRIVIAL])
def test_the_verdict_passes_independent_data_and_trivial_dependence(design):
    models = [fsfit(design.draw(seed)) for seed in range(5)]
    assert all(model.adequate for model in models)
    assert (models[0].dependence["z"].max() > 10) == (design is TRIVIAL)


def test_a_third_class_finds_the_relatives():
    relatives = np.where(CELLS, chances := np.array([0.05, 0.02, 0.5, 0.9, 0.95, 0.1]), 1 - chances).prod(
        axis=1
    )
    table = INDEPENDENT.expected()
    table["count"] += 2000 * relatives
    assert fsfit(table).matches > 1600
    assert fsfit(table, classes=3).matches == approx(1500, rel=0.01)


def test_three_classes_of_four_binary_fields_are_refused():
    with pytest.raises(JlinkError, match="1 parameter too many"):
        fsfit(INDEPENDENT.draw(0).drop(columns=["sex", "job"]), classes=3)


def test_one_class_is_not_taken_for_two():
    assert "nothing here tells matches" in fsfit(replace(INDEPENDENT, share=0).draw(0)).verdict


def test_error_rates_are_fellegi_and_sunters():
    m, u = INDEPENDENT.tables()
    rates = fsfit(INDEPENDENT.expected()).error_rates([6, 0])
    for cutoff, row in rates.iterrows():
        above = np.log2(m / u) > cutoff
        assert [row["mu"], row["lambda"]] == approx([u[above].sum(), m[~above].sum()], rel=1e-3)


def test_pins_hold_and_make_two_fields_enough():
    table = INDEPENDENT.expected().groupby(["name", "born"], as_index=False)["count"].sum()
    with pytest.raises(JlinkError, match="2 parameters too many"):
        fsfit(table)
    model = fsfit(table, u={"name": 0.01, "born": 0.02})
    assert equal(model, "m") == approx([0.92, 0.9], abs=2e-3)
    assert equal(model, "u_low") == approx([0.01, 0.02])
    assert "prove nothing" in model.verdict


def test_a_level_that_no_match_shows_keeps_a_finite_bound():
    table = INDEPENDENT.draw(0)
    m, _ = INDEPENDENT.tables()
    table["count"] = np.where(
        table["sex"] == 0, 0.97 * 50_000 * list(INDEPENDENT.tables())[1], table["count"]
    )
    row = fsfit(table.assign(count=table["count"] // 1)).table().loc[("sex", "different")]
    assert (row["m"], row["weight"], row["weight_low"]) == (0, -np.inf, -np.inf)
    assert 0 < row["m_high"] < 1 - m[CELLS[:, 2] == 1].sum()


def test_other_spellings_of_a_table_give_the_same_fit(tmp_path):
    table = replace(INDEPENDENT, pairs=3000, missing=0.05).draw(0)
    worded = table.replace(dict.fromkeys(FIELDS, {1: "Agree", 0: "disagree "}))  # noqa: RUF024
    worded.rename(columns={"count": "Freq"}).to_csv(tmp_path / "p.csv", sep=";", index=False)
    flags = table.astype(dict.fromkeys(FIELDS, "boolean"))
    one_row_each = table.loc[table.index.repeat(table["count"]), FIELDS]
    wanted = fsfit(table).table()
    for other in (
        tmp_path / "p.csv",
        flags,
        one_row_each,
        pd.concat([table, table]).eval("count = count / 2"),
    ):
        pd.testing.assert_frame_equal(fsfit(other).table(), wanted, rtol=1e-3)


def test_fields_may_have_several_levels():
    rng = np.random.default_rng(0)
    is_match = rng.random(40_000) < 0.1
    m, u = [0.1, 0.2, 0.7], [0.85, 0.1, 0.05]
    pairs = {name: np.where(is_match, *(rng.choice(3, 40_000, p=p) for p in (m, u))) for name in "abcde"}
    table = fsfit(pd.DataFrame(pairs), interactions="a:b").table().loc["a"]
    assert list(table.index) == ["equal", "level 1", "different"]
    assert approx(np.array([m[::-1], u[::-1]]), abs=0.02) == table[["m", "u"]].to_numpy().T


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"count": -1}, {}, "counts of pairs"),
        ({"sex": 1}, {}, "'sex' .* never varies"),
        ({"sex": -1}, {}, "'sex' .* no levels of agreement"),
        ({"n": 1}, {}, "name one as `count`"),
        ({}, {"interactions": "street:twon"}, "did you mean 'town'"),
        ({}, {"interactions": "street"}, "two different fields"),
        ({}, {"method": "default"}, "needs the records"),
        ({}, {"method": "textbook", "classes": 3}, "belong to method='loglinear'"),
        ({}, {"m": {"sex": 1}}, "strictly between"),
        ({}, {"m": 0.9}, "map fields to probabilities"),
        ({}, {"m": {"sex": {"equal": 0.5, "different": 0.4}}}, "leave some"),
        ({}, {"level": 95}, "between 0 and 1"),
    ],
)
def test_bad_input_is_named(change, options, message):
    with pytest.raises(JlinkError, match=message):
        fsfit(INDEPENDENT.draw(0).assign(**change), **options)


def test_counts_under_another_name_are_not_taken_for_records():
    table = INDEPENDENT.draw(0).rename(columns={"count": "antal"})
    with pytest.raises(JlinkError, match="count='antal'"):
        fsfit(table)
    with pytest.raises(JlinkError, match="has no counts"):
        fsfit(table[FIELDS])
    assert fsfit(table, count="antal").matches == approx(1500, rel=0.1)


ROWS = st.tuples(*[st.sampled_from([0, 1, 1, 0, 2, None])] * 4, st.sampled_from([0, 1, 3, 50, 0.5, 10**9]))
PATTERNS = st.lists(ROWS, min_size=4, max_size=14).map(
    lambda rows: pd.DataFrame(rows, columns=[*"abcd", "count"])
)
OPTIONS = [
    {},
    {"method": "loglinear"},
    {"interactions": "a:b", "m": {"a": 0.9}},
    {"classes": 3, "interactions": []},
]


@pytest.mark.filterwarnings("error::RuntimeWarning:jlink.core.fsfit")
@given(PATTERNS | tables(), st.sampled_from(OPTIONS))
def test_any_table_gives_a_model_or_a_clear_error(table, options):
    try:
        model = fsfit(table, **options)
    except JlinkError:
        return
    for numbers in (model.table(), model.dependence, model.residuals, model.error_rates(), model.patterns):
        assert not numbers.isna().any(axis=None)
    assert np.isfinite(model.matches)
    assert "nan" not in repr(model)
