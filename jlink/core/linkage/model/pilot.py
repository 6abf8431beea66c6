"""Fit the model on a generously blocked sample, having found out which tables hold duplicates."""

from dataclasses import replace

import numpy as np

from jlink.core.linkage.blocking.candidates import block
from jlink.core.linkage.blocking.coverage import guessed_agreement
from jlink.core.linkage.blocking.keys import Keys
from jlink.core.linkage.blocking.rules import Budget, Counter, choose_rules
from jlink.core.linkage.blocking.scope import Scope
from jlink.core.linkage.comparators.compare import Compared
from jlink.core.linkage.comparators.levels import DIFFERENT
from jlink.core.linkage.model.em import EM, Trained
from jlink.core.linkage.model.estimate import Fixed
from jlink.core.linkage.model.sample import draw_sample
from jlink.core.linkage.schema.roles import like_relatives
from jlink.core.linkage.store.pairs import pack, unpack
from jlink.core.linkage.store.records import Records

ANCHORS = 10_000
FEW_MATCHES = 500  # with fewer in the sample, a larger one is drawn
BUDGET = Budget(pairs=200_000, rules=24, block=2_000, least_gain=0.001)
WELL_SEEN = 0.9  # if the sample is thought to hold a smaller share of its matches, it is blocked anew
DUPLICATED = 0.005  # duplicate pairs per record, from which a table counts as holding duplicates


def pilot(records: Records, unique: np.ndarray | None, seeds: np.ndarray, fixed: Fixed, seed: int) -> Trained:
    """`seeds` are likely matches, as the user's rows."""
    ends = np.sort(records.positions[seeds], axis=1).T

    def start(unique: np.ndarray, scale: int = 1, earlier: Trained | None = None) -> EM:
        keys = Keys(records if unique.all() or fixed.factors else replace(records, signed=False))
        counter, scope = Counter(keys), Scope.of(records.sizes, unique).sampled(scale * ANCHORS)
        most = BUDGET.rules if len(records) < 500_000 else 16  # each is a pass over the records
        budget = BUDGET._replace(pairs=BUDGET.pairs * scale**0.5, rules=most)
        learned = [] if earlier is None else [earlier.coverage.agreement(earlier.model.simulate(5_000, 1)[0])]
        rules = choose_rules(counter, scope, [*learned, guessed_agreement(keys)], budget)
        sample = draw_sample(keys, scope, rules, BUDGET.block, fixed.known.pairs, seed)
        return EM(counter, sample, keys.records.compare(*ends), fixed)

    assumed = np.full(len(records.sizes), len(records.sizes) > 1) if unique is None else unique
    em = start(assumed)
    found = free_of_duplicates(em) if unique is None and assumed.all() else assumed
    too_few = (
        em.probability.sum() < FEW_MATCHES and Scope.of(records.sizes, found).anchors.sum() > 2 * ANCHORS
    )
    scale = 10 if too_few else 1
    trained = (start(found, scale) if too_few or (found != assumed).any() else em).run()
    if trained.seen_share < WELL_SEEN and () not in trained.rules:  # the errors were not as guessed
        trained = start(found, scale, trained).run()
    return trained


def free_of_duplicates(em: EM) -> np.ndarray:
    """For each table, going by the pairs within it that agree far beyond what chance or kinship could explain."""
    scope, model = em.scope.within_tables(2_000), em.model
    decisive = 2_000 * np.maximum(scope.sizes, 5_000)

    def decisive_among(pairs: Compared) -> Compared:
        relatives = like_relatives(
            model.states_of(pairs.levels), [field.spec.role for field in em.keys.records.fields]
        )
        return pairs[(model.ratios(pairs) > decisive[scope.table(pairs.right)]) & ~relatives]

    candidates = block(em.keys, scope, em.sample.rules[:5], BUDGET.block).pairs
    within = decisive_among(em.keys.records.compare(*unpack(candidates)))
    # Two editions of a book agree decisively, but differ where the matches across tables never do.
    reliable = [factor.overall_m[DIFFERENT] < 0.005 for factor in model.factors]
    within = within[~(within.levels[:, reliable] == DIFFERENT).any(axis=1)]
    count = np.bincount(scope.table(within.left), minlength=len(scope.sizes))
    detectable = np.maximum((model.simulate(2_000, 0)[1] > decisive[:, None]).mean(axis=1), 0.5)
    per_pair = (count - np.sqrt(count)) / np.maximum(scope.pairs.diagonal(), 1) / detectable

    # A few records that repeat in the other table too are distinct things that look alike, such as editorials.
    across = decisive_among(em.pairs)
    across = across[np.isin(across.left, within.left)]
    repeats = np.unique(pack(across.left, scope.table(across.right)), return_counts=True)[1] > 1
    mirrored = repeats.sum() >= max(3, len(repeats) / 4)
    # Weak keys lean on the one-to-one rule, which a few duplicates are no reason to give up.
    tolerated = DUPLICATED * np.where(mirrored | (detectable <= 0.5), 8, 1)
    return per_pair * (scope.sizes - 1) / 2 < tolerated
