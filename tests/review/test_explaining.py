"""`Linkage.clusters` and `Linkage.explain`."""

import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components

import jlink
from jlink import JlinkError


@pytest.mark.parametrize(("lists", "options"), [(1, {"duplicates": 0.6}), (2, {}), (3, {})])
def test_clusters_agree_with_the_entities_and_the_links(linked, lists, options):
    _, linkage = linked(200, lists, **options)
    clusters, records = linkage.clusters, linkage.entities.set_index("id").entity
    sizes = records.value_counts()
    assert clusters["size"].to_dict() == sizes[sizes > 1].to_dict()
    assert clusters.weakest_link.round(3).is_monotonic_increasing and clusters.weakest_link.iloc[0] < 0.9999
    for entity, cluster in clusters.head(15).iterrows():
        ids = records.index[records == entity]
        links = linkage.links.query("left in @ids and right in @ids")
        chances = np.zeros((len(ids), len(ids)))
        chances[ids.get_indexer(links.left), ids.get_indexer(links.right)] = links.probability
        assert cluster.density == pytest.approx(2 * len(links) / len(ids) / (len(ids) - 1))
        parts = [connected_components(chances > cluster.weakest_link + slack)[0] for slack in (-1e-6, 1e-6)]
        assert parts[0] == 1 < parts[1]


def test_a_linkage_without_links_has_no_clusters(linked):
    _, linkage = linked(200)
    assert linkage.set_cutoffs(upper=1).clusters.empty


def test_the_terms_add_up_to_the_weight(linked):
    (a, _), linkage = linked(200)
    for pair in linkage.pairs.sample(10, random_state=0).itertuples():
        terms = linkage.explain(pair.left, pair.right)
        assert terms.weight.sum() == pytest.approx(pair.weight, abs=1e-3)
        assert terms.left["surname"] == a.set_index("id").surname.fillna("")[pair.left]


def test_a_pair_that_was_never_compared_weighs_what_it_would_have(linked):
    (a, b), everything = linked(200)
    narrow = jlink.link(a, b, id="id", model=everything, block=["birth_date"])
    unseen = everything.pairs.merge(narrow.pairs[["left", "right"]], how="left_anti").sample(
        3, random_state=0
    )
    for pair in unseen.itertuples():
        terms, known = (one.explain(pair.left, pair.right) for one in (narrow, everything))
        assert terms.level.equals(known.level)
        assert terms.weight.sum() == pytest.approx(pair.weight, abs=0.01)
    assert narrow.explain(a.id[0], b.id[0]).weight.sum() < 0 and not narrow.judged


def test_what_cannot_be_explained_is_named(linked):
    (a, b), linkage = linked(200)
    with pytest.raises(JlinkError, match="no row with id 'x'"):
        linkage.explain("x", b.id[0])
    with pytest.raises(JlinkError, match="free of duplicates"):
        linkage.explain(a.id[0], a.id[1], sources=(0, 0))
