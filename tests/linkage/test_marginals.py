"""Probabilities given one-to-one rivals, against enumeration; and blocking, against brute force."""

from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.records import records_of

from jlink.core.linkage.blocking.candidates import block
from jlink.core.linkage.blocking.coverage import guessed_agreement
from jlink.core.linkage.blocking.keys import Keys
from jlink.core.linkage.blocking.rules import Budget, Counter, choose_rules, parse_rules
from jlink.core.linkage.blocking.scope import Scope
from jlink.core.linkage.model.marginals import Graph
from jlink.core.linkage.store.pairs import unpack


def probabilities(pairs, odds, size, unique=(True, True)):
    left, right = np.array(pairs, np.int32).T.copy()
    scope = Scope.of(np.array([size, size]), np.array(unique))
    return Graph.of(left, right + size, scope).probabilities(np.array(odds, float))


@given(
    st.dictionaries(
        st.tuples(st.integers(0, 3), st.integers(0, 3)), st.floats(-4, 12), min_size=1, max_size=9
    )
)
def test_small_components_are_exact(edges):
    pairs, odds = list(edges), 2.0 ** np.array(list(edges.values()))
    total, held = 0, np.zeros(len(pairs))
    for count in range(5):
        for chosen in map(list, combinations(range(len(pairs)), count)):
            if all(len({pairs[edge][end] for edge in chosen}) == count for end in (0, 1)):
                total += odds[chosen].prod()
                held[chosen] += odds[chosen].prod()
    assert probabilities(pairs, odds, 4) == pytest.approx(held / total, abs=2e-3)


def test_twins_on_both_lists_stay_in_doubt_however_strong_the_agreement():
    found = probabilities(list(product(range(2), repeat=2)), [3e40, 1e40, 1e40, 1e40], 2)
    assert found == pytest.approx([0.75, 0.25, 0.25, 0.75])


def test_no_record_is_linked_more_than_once_in_a_large_component():
    pairs = list(product(range(12), repeat=2))
    found = probabilities(pairs, np.random.default_rng(0).lognormal(5, 3, len(pairs)), 12).reshape(12, 12)
    assert max(found.sum(axis=0).max(), found.sum(axis=1).max()) < 1.001
    assert found.sum() > 11


def test_a_table_with_duplicates_may_give_a_record_two_partners():
    assert probabilities([(0, 0), (0, 1)], [99, 99], 2, unique=(True, False)) == pytest.approx([0.99, 0.99])


def keys_of(*tables):
    return Keys(records_of(tables))


@pytest.mark.parametrize(
    ("unique", "anchors"), [([True, True], 99), ([True, True], 7), ([False, True], 30), ([False], 9)]
)
def test_blocking_makes_each_agreeing_pair_once_and_no_block_of_blanks(unique, anchors):
    rng = np.random.default_rng(1)
    choices = {"p": ["x", "y", "z", None], "q": ["k", "l", None], "r": list("abcdefg")}
    keys = keys_of(
        *(pd.DataFrame({name: rng.choice(values, 40) for name, values in choices.items()}) for _ in unique)
    )
    scope, rules = (
        Scope.of(keys.records.sizes, np.array(unique)).sampled(anchors),
        parse_rules(keys, "p+q, r"),
    )
    left, right = np.triu_indices(len(keys.records), 1)
    same = (keys.records.codes[left] == keys.records.codes[right]) & (keys.records.codes[left] >= 0)
    by_rule = [same[:, keys.fields[list(rule)]].all(axis=1) & scope.holds(left, right) for rule in rules]
    found = block(keys, scope, rules, 100)
    assert found.counts == [holds.sum() for holds in by_rule]
    assert np.array_equal(unpack(found.pairs), [side[np.any(by_rule, axis=0)] for side in (left, right)])


def test_an_oversized_block_keeps_the_neighbours():
    numbers = np.random.default_rng(2).permutation(600) * 10.5
    a = pd.DataFrame({"town": ["Rome", "Oslo"] * 300, "amount": numbers})
    keys = keys_of(a, a.assign(amount=numbers + 0.1))
    pairs = block(
        keys, Scope.of(keys.records.sizes, np.array([True, True])), parse_rules(keys, "town"), 50
    ).pairs
    left, right = (keys.records.rows[side] % 600 for side in unpack(pairs))
    assert (left == right).sum() == 600
    assert len(pairs) <= 4 * 600


def test_the_search_for_rules_is_not_used_up_on_fields_that_go_together():
    rng = np.random.default_rng(3)

    def names(count):
        return np.array(["".join(letters) for letters in rng.choice(list("abdegilmnoprstu"), (count, 7))])

    # Both tables have someone in each home. Taken as independent, its fields together would make hardly a pair.
    homes = pd.DataFrame({name: rng.choice(names(300), 3_000) for name in ("street", "code", "town")})
    pools = {name: names(40) for name in "pqrs"}
    keys = keys_of(
        *(homes.assign(**{name: rng.choice(pool, 3_000) for name, pool in pools.items()}) for _ in "ab")
    )
    scope, counter, tried = Scope.of(keys.records.sizes, np.array([True, True])), Counter(keys), []
    share, counter.share = counter.share, lambda rule, limit: tried.append(rule) or share(rule, limit)
    rules = choose_rules(counter, scope, [guessed_agreement(keys)], Budget(1_500, 6, 200, matches=0))
    assert len(tried) <= len(rules) + 2
