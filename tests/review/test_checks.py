import numpy as np
import pytest
from support.reviewing import true_verdicts

from jlink import JlinkError


def test_evaluation_counts_as_sets_of_pairs_would(linked):
    people, linkage = linked()
    true, links = (set(zip(t.left, t.right, strict=True)) for t in (people.true_pairs(), linkage.links))
    for truth in (people.truth, people.true_pairs(), people.true_pairs().assign(match=1)):
        row = linkage.evaluate(truth).table().iloc[0]
        assert (row.false_links, row.missed_links) == (len(links - true), len(true - links))
        assert row.f1 == pytest.approx(2 * len(links & true) / (len(links) + len(true)))
    with pytest.raises(JlinkError, match="truth needs the columns"):
        linkage.evaluate(people.lists[0])


@pytest.mark.parametrize("scale", ["probability", "weight"])
def test_the_curve_passes_through_what_each_cutoff_gives(linked, scale):
    people, linkage = linked()
    linkage.decide(true_verdicts(linkage.doubtful().head(5), people.truth)).set_cutoffs(scale=scale)
    evaluation = linkage.evaluate(people.truth)
    for _, point in evaluation.curve.query(f"{scale} > 0").iloc[150::40].iterrows():
        linkage.set_cutoffs(upper=np.nextafter(point[scale], -np.inf))
        row = evaluation.table().iloc[0]
        assert (row.precision, row.recall) == pytest.approx((point.precision, point.recall))


def test_calibration_bands_hold_every_pair_and_wilsons_interval(linked):
    from statsmodels.stats.proportion import proportion_confint

    people, linkage = linked()
    bands, pairs = linkage.evaluate(people.truth).calibration, true_verdicts(linkage.pairs, people.truth)
    matches = (bands.observed * bands.pairs).round()
    assert (bands.pairs.sum(), matches.sum()) == (len(pairs), pairs.match.sum())
    expected = proportion_confint(matches, bands.pairs, method="wilson")
    np.testing.assert_allclose([bands.low, bands.high], expected, atol=1e-4)


def test_audit_intervals_cover_the_truth_and_the_estimates_centre_on_it(linked):
    people, linkage = linked(error=5)
    truth, tables = linkage.evaluate(people.truth).table().iloc[0], []
    for seed in range(20):
        audit = linked(error=5)[1].audit(seed=seed)
        tables.append(audit.decide(true_verdicts(audit.pairs, people.truth)).table())
    for name in ("precision", "recall"):
        estimate, low, high = np.array([table.loc[name].iloc[:3] for table in tables]).T
        assert ((low <= truth[name]) & (truth[name] <= high)).sum() >= 17
        assert estimate.mean() == pytest.approx(truth[name], abs=0.035)
        assert (high - low).mean() < 0.25


def test_an_audit_is_blind_changes_no_link_and_grows_without_waste(linked):
    _, linkage = linked()
    before, audit = linkage.pairs, linkage.audit(50)
    assert list(audit.pairs) == ["left", "right", "left_source", "right_source", "match"]
    assert "no estimate yet" in audit.reading
    audit.decide(audit.pairs.assign(match=False))
    assert linkage.pairs.equals(before)
    assert audit.table().estimate["precision"] == 0
    assert linkage.audit(120).pairs.match.notna().sum() == 50


def test_unsure_pairs_widen_the_interval(linked):
    people, linkage = linked()
    audit = linkage.audit()
    labels = true_verdicts(audit.pairs, people.truth)
    sure = audit.decide(labels).table()
    unsure = audit.decide(labels.head(20).assign(match=None)).table()
    assert (unsure.low < sure.low).all()
    assert (unsure.high >= sure.high - 0.005).all()


@pytest.mark.parametrize("options", [{"size": 3}, {"size": "many"}, {"level": 95}, {"seed": -1}])
def test_bad_audit_options_are_refused(linked, options):
    with pytest.raises(JlinkError, match=next(iter(options))):
        linked()[1].audit(**options)
