"""People linked to any number of episodes."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import jlink

KEYS = ["first_name", "surname", "sex", "birth_date", "street"]


@pytest.fixture(scope="module")
def tables():
    rng, people = np.random.default_rng(0), jlink.datasets.people(500, 1, error=0).lists[0]
    people["exposed"] = rng.integers(0, 2, 500)
    stays = people.loc[people.index.repeat(rng.poisson(2 + people.exposed))].reset_index(names="who")
    stays["cost"] = 500 * stays.exposed + rng.normal(0, 300, 500)[stays.who] + rng.normal(0, 300, len(stays))
    stays["day"], stays["id"] = rng.uniform(0, 100, len(stays)), [f"S{row}" for row in stays.index]
    return people[["id", *KEYS, "exposed"]].assign(start=20), stays


def linked(people, stays):
    return jlink.link(people, stays[["id", *KEYS, "cost", "day"]], id="id", on=KEYS, unique=[True, False])


def test_every_episode_counts_in_any_order_and_exact_duplicates_once(tables):
    people, stays = tables
    true = jlink.regress("cost ~ exposed", stays, cluster="who")
    again = pd.concat([stays, stays[:200].assign(id=stays.id[:200] + "b")]).sample(frac=1, random_state=0)
    for table in (stays, again):
        fit = jlink.regress("cost ~ exposed", linked(people, table))
        assert fit.nobs == fit.naive.nobs == len(stays)
        assert_allclose(fit.naive.table(), true.table())
        assert_allclose(fit.params, true.params, atol=1)
        assert_allclose(fit.bse, true.bse, rtol=0.01)
    assert fit.using("lahiri-larsen").nobs == stays.who.nunique()


def test_an_imputed_linkage_is_clustered_too(tables):
    people, stays = tables
    filled = jlink.impute(linked(people, stays), m=2, columns=["cost", "exposed"])
    true = jlink.regress("cost ~ exposed", stays, cluster="who")
    assert_allclose(jlink.regress("cost ~ exposed", filled).bse, true.bse, rtol=0.01)


def test_counts_include_those_with_none(tables):
    people, stays = tables
    linkage, counts = linked(people, stays), np.bincount(stays.who, minlength=500)
    assert (counts == 0).any()
    assert_allclose(linkage.link_counts(), counts)
    fit, true = (
        jlink.regress("n_links ~ exposed", linkage, "poisson"),
        jlink.regress("n ~ exposed", people.assign(n=counts), "poisson"),
    )
    assert_allclose(fit.naive.params, true.params)
    assert_allclose(fit.params, true.params, atol=0.01)


def test_the_event_is_the_first_episode_after_entry(tables):
    people, stays = tables
    first = stays[stays.day >= 20].groupby("who").day.min()
    earlier = people.index.isin(stays.who) & ~people.index.isin(first.index)
    true = jlink.survival("exposed", people.assign(day=first), "start", "day", 100)
    fit = jlink.survival("exposed", linked(people, stays), "start", "day", 100)
    assert earlier.any() and fit.nobs == 500
    assert_allclose(fit.naive.params, true.params)
    assert_allclose(fit.params, true.params, atol=0.02)
