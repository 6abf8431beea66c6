"""Regression on a linkage."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from linked.designs import confusable, weak
from pytest import approx
from support.strategies import tables, tidy_tables

import jlink
from jlink import JlinkError
from jlink.core.linkage.posterior import PossibleLinks
from jlink.core.linkage.store.inputs import Inputs
from jlink.core.linked import adjusting, joint
from jlink.core.linked.paired import PairRegression
from jlink.core.linked.variables import LinkedVariables
from jlink.core.regression.result import Options
from jlink.core.stats.families import GAUSSIAN


def truly_linked(made):
    pairs = made.true_pairs()
    sides = [
        table.set_index("id").loc[ids] for table, ids in zip(made, (pairs.left, pairs.right), strict=False)
    ]
    return sides[1].assign(x=sides[0].x.to_numpy())


def test_confusable_couples_give_the_reference_means():
    """Another implementation found 1.362 by refitting, 2.002 by Lahiri-Larsen and 1.997 jointly."""
    own = np.arange(200)
    rows, right = np.column_stack([np.tile(own, 2), np.append(own, own ^ 1)]), np.repeat([0.8, 0.2], 200)
    candidates = PossibleLinks(
        np.arange(400),
        rows,
        2 * rows + [0, 1],
        right,
        right,
        400,
        0,
        lambda _: lambda _: 1e6 * np.sqrt(right),
    )
    slopes, options = [], Options(GAUSSIAN)
    for seed in range(12):
        x, y = confusable(seed)
        placed = LinkedVariables.of(
            "y ~ x", Inputs.of([pd.DataFrame({"x": x}), pd.DataFrame({"y": y})], None)
        )
        paired = PairRegression(placed, candidates, GAUSSIAN)
        fits = (
            joint.refitted(paired, options, 0),
            adjusting.lahiri_larsen(paired),
            joint.joint(paired, options, 0),
        )
        slopes.append([fit.coefficients[1] for fit in fits])
    errors = np.std(slopes, axis=0) / np.sqrt(12)
    assert (np.abs(np.mean(slopes, axis=0) - [1.3619, 2.0019, 1.9968]) < 3 * errors).all()


def test_the_default_comes_near_the_true_links_with_covariates_from_both_tables(made, linkage):
    fit, true = jlink.regress("y ~ x + z", linkage), jlink.regress("y ~ x + z", truly_linked(made))
    assert fit.method == "joint" and (abs(fit.params - true.params) < 1.5 * true.bse).all()
    assert (fit.bse > 0.95 * true.bse).all() and (fit.bse < 1.5 * true.bse).all()
    assert fit.naive.params["x"] < true.params["x"] - 3 * true.bse["x"]
    assert list(fit.naive.params) == approx(list(jlink.regress("y ~ x + z", linkage.merged()).params))
    assert fit.predict({"x": 1, "z": 0}).item() == approx(fit.params.iloc[:2].sum())


def test_the_methods_rank_as_theory_says(made, linkage):
    slopes = jlink.regress("y ~ x", linkage).compare().xs("x", level="term").estimate
    true = jlink.regress("y ~ x", truly_linked(made)).params["x"]
    assert slopes["draws"] < slopes["naive"] < slopes["scheuren-winkler"] < slopes["scheuren-winkler-1997"]
    assert slopes[["joint", "lahiri-larsen"]].tolist() == approx([true] * 2, rel=0.025)


@pytest.mark.parametrize(
    ("formula", "family"),
    [
        ("x ~ y + sex", "gaussian"),
        ("I(y > 0) ~ x", "binomial"),
        ("I(y - x) ~ z", "gaussian"),
        ("y ~ x * sex", "gaussian"),
    ],
)
def test_any_side_and_family_comes_near_the_true_links(made, linkage, formula, family):
    fit, true = jlink.regress(formula, linkage, family), jlink.regress(formula, truly_linked(made), family)
    assert (abs(fit.params - true.params) < 1.5 * true.bse).all()


def test_unequal_spread_widens_the_default_errors_as_it_does_for_true_links():
    made = weak(3, shape="uneven")
    linkage, true = jlink.link(*made, id="id"), jlink.regress("y ~ x", truly_linked(made))
    assert true.errors == "robust"
    assert jlink.regress("y ~ x", linkage).bse["x"] > 0.9 * true.bse["x"]
    assert jlink.regress("y ~ x", linkage, errors="classical").bse["x"] < 0.9 * true.bse["x"]


def test_sure_links_give_the_ordinary_fit():
    linkage = jlink.link(*jlink.datasets.people(300, error=0), id="id")
    fit, plain = (jlink.regress("income ~ age", data) for data in (linkage, linkage.merged()))
    assert fit.conf_int().to_numpy() == approx(plain.conf_int().to_numpy(), rel=2e-3)
    robust, plain = (
        jlink.regress("income ~ age", d, cluster="town_left") for d in (linkage, linkage.merged())
    )
    assert list(robust.bse) == approx(list(plain.bse), rel=0.02)


def test_people_listed_twice_in_both_tables():
    made = jlink.datasets.people(500, lists=3, duplicates=0.5, seed=2)
    linkage = jlink.link(*made, id="id")
    people = made.truth.groupby("source").entity.agg(set)
    fit = jlink.regress("income ~ age", linkage)
    both = len(people[0] & people[1])
    assert fit.using("lahiri-larsen").nobs == approx(both, rel=0.03)
    assert len(fit.naive.uncertainty.units.stratum) == approx(both, rel=0.03)
    assert both < fit.nobs < 1.5 * both and "counts once, by the fullest" in repr(fit)
    assert abs(fit.params["age"] - made.slope) < 3 * fit.bse["age"]
    alone = jlink.regress("income ~ sex", linkage)
    assert alone.nobs == approx(500, rel=0.03) and "no link is needed" in repr(alone)
    with pytest.raises(JlinkError, match="3 tables"):
        jlink.regress("income ~ age + sex_2", linkage)


def test_cutoffs_move_the_naive_answer_alone_and_verdicts_narrow_the_interval(small):
    fit = jlink.regress("y ~ x", small)
    curve = fit.by_cutoff([0.2, 0.9]).xs("x", level="term")
    small.set_cutoffs(upper=0.9)
    moved = fit.updated()
    assert moved.params.equals(fit.params) and moved.naive.params["x"] == approx(curve.estimate[0.9])
    assert curve.n[0.2] > fit.naive.nobs > curve.n[0.9]
    true = set(weak(1, rows=400).true_pairs().itertuples(index=False, name=None))
    pairs = small.pairs.query("probability > 0.01")[["left", "right"]]
    small.decide(pairs.assign(match=[pair in true for pair in pairs.itertuples(index=False, name=None)]))
    assert fit.updated().table().linkage_share["x"] < fit.table().linkage_share["x"] / 2


def test_the_seed_fixes_the_answer_and_units_do_not_matter(small):
    first, again, other = (jlink.regress("y ~ x", small, seed=seed) for seed in (0, 0, 1))
    assert first.params.equals(again.params) and not first.params.equals(other.params)
    assert abs(first.params["x"] - other.params["x"]) < 0.2 * first.bse["x"]
    scaled = jlink.regress("I(y * 1e6 + 1e9) ~ I(x / 1e3 + 5)", small)
    assert abs(scaled.params.iloc[1] / 1e9 - first.params["x"]) < 0.2 * first.bse["x"]


@pytest.mark.parametrize("options", [{"method": "bayes", "sweeps": 50}, {"method": "rules", "agree": 4}])
def test_other_linkages_serve_too(options):
    fit = jlink.regress("y ~ x", jlink.link(*weak(1, rows=400), id="id", **options))
    assert abs(fit.params["x"] - 2) < 3 * fit.bse["x"] and len(fit.by_cutoff()) > 10


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("born ~ x", {}, "born_left"),
        ("y ~ xx", {}, "did you mean 'x'"),
        ("y ~ x", {"method": "mixture"}, "method for a linkage"),
        ("y ~ x", {"correct": 0.9}, "its own error rates"),
        ("y ~ x", {"seed": -1}, "seed"),
        ("y ~ x + I(2 * x)", {}, "collinear"),
        ("I(y - x) ~ z", {"method": "lahiri-larsen"}, "one table"),
    ],
)
def test_bad_input_is_named(linkage, formula, options, message):
    with pytest.raises(JlinkError, match=message):
        jlink.regress(formula, linkage, **options)


@pytest.fixture(scope="module")
def tiny():
    return jlink.link(*weak(0, rows=40, error=6), id="id", unique=True)


@settings(max_examples=20)
@given(
    tables(columns=["x", "y", "z"], min_rows=1) | tidy_tables(["x", "y", "z"]),
    st.sampled_from(["gaussian", "binomial", "poisson"]),
)
def test_any_columns_give_numbers_or_a_message(tiny, table, family):
    table, (first, second) = table.iloc[np.arange(40) % len(table)].reset_index(drop=True), tiny.inputs.tables
    tiny.inputs = replace(tiny.inputs, tables=[first.assign(x=table.x), second.assign(y=table.y, z=table.z)])
    for attempt in (
        lambda: jlink.regress("y ~ x", tiny, family).compare(),
        lambda: jlink.regress("y ~ x + z", tiny, family).table(),
        lambda: jlink.impute(tiny, m=2, iterations=1, columns=["x", "y"]).mean("x").table(),
    ):
        try:
            found = attempt()
        except JlinkError:
            assert not (table.attrs.get("tidy") and family == "gaussian")
            continue
        assert np.isfinite(found[["estimate", "se", "low", "high"]]).all(axis=None)
