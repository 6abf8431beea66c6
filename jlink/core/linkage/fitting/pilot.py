"""Fit the model on a generously blocked sample, having found out how the tables relate."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from jlink.core.linkage.blocking.candidates import block, unpack
from jlink.core.linkage.blocking.coverage import guessed_agreement
from jlink.core.linkage.blocking.keys import Keys
from jlink.core.linkage.blocking.rules import Budget, Counter, choose_rules
from jlink.core.linkage.blocking.scope import Scope
from jlink.core.linkage.comparing.compare import compare_all
from jlink.core.linkage.encoding.records import Records
from jlink.core.linkage.fitting.align import align
from jlink.core.linkage.fitting.em import EM
from jlink.core.linkage.fitting.estimate import Pins
from jlink.core.linkage.fitting.known import Known
from jlink.core.linkage.fitting.sample import draw_sample

ANCHORS = 10_000
FEW_MATCHES = 500  # with fewer in the sample, a larger one is drawn
BUDGET = Budget(pairs=200_000, rules=24, block=2_000, least_gain=0.001)
DUPLICATED = 0.02  # duplicate pairs per record, from which a table counts as holding duplicates


def pilot(
    records: Records, unique: np.ndarray | None, labels: Sequence[str], pins: Pins, known: Known, seed: int
) -> tuple[EM, Counter]:
    def start(records: Records, unique: np.ndarray, anchors: int) -> tuple[EM, Counter]:
        counter = Counter(
            Keys(replace(records, signed=False) if records.signed and not unique.all() else records)
        )
        scope = Scope.of(records.sizes, unique).sampled(anchors)
        rules = choose_rules(counter, scope, [guessed_agreement(counter.keys)], BUDGET)
        sample = draw_sample(counter.keys, scope, rules, BUDGET.block, known.pairs, seed)
        return EM(counter.keys, sample, pins, known), counter

    assumed = np.full(len(records.sizes), len(records.sizes) > 1) if unique is None else unique
    em, counter = start(records, assumed, ANCHORS)
    if (aligned := align(records, em.pairs, em.model, labels)) is not records:
        em, counter = start(aligned, assumed, ANCHORS)
    found = duplicate_rates(em) < DUPLICATED if unique is None and assumed.all() else assumed
    too_few = (
        em.probability.sum() < FEW_MATCHES
        and em.scope.anchors.sum() < Scope.of(records.sizes, found).anchors.sum()
    )
    if too_few or (found != assumed).any():
        em, counter = start(aligned, found, ANCHORS * (10 if too_few else 1))
    em.run()
    return em, counter


def duplicate_rates(em: EM) -> np.ndarray:
    """For each table, going by the pairs within it that agree far beyond what chance or kinship could explain."""
    scope = em.scope.within_tables(2_000)
    pairs = compare_all(em.keys.records, *unpack(block(em.keys, scope, em.sample.rules[:5], BUDGET.block)[0]))
    decisive = 2_000 * np.maximum(scope.sizes, 500)
    tables = scope.table(pairs.left)
    sure = (em.model.ratios(pairs) > decisive[tables]) & ~em.estimator.traits.like_relatives(
        em.model.states_of(pairs.levels)
    )
    imagined = em.model.simulate(2_000, 0)[1]
    detectable = np.maximum((imagined > decisive[:, None]).mean(axis=1), 0.5)
    per_pair = np.bincount(tables[sure], minlength=len(scope.sizes)) / np.maximum(scope.pairs.diagonal(), 1)
    return per_pair * (scope.sizes - 1) / 2 / detectable
