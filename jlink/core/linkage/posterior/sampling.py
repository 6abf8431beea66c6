"""Run the chains."""

from dataclasses import replace

import numpy as np

from jlink.core.errors import JlinkError, require_count
from jlink.core.linkage.model.fit import Fit
from jlink.core.linkage.model.known import Known
from jlink.core.linkage.posterior.agreement import AgreementChain
from jlink.core.linkage.posterior.chain import Chain
from jlink.core.linkage.posterior.doubt import closed, doubt_of
from jlink.core.linkage.posterior.draws import LinkDraws
from jlink.core.linkage.posterior.hierarchical import HierarchicalChain
from jlink.core.linkage.posterior.misfit import Misfit
from jlink.core.linkage.posterior.posterior import Posterior, SampledFit
from jlink.core.linkage.store.records import Records
from jlink.core.work import progress

SWEEPS, CHAINS = 1000, 4
KEPT = 400  # draws of the links, from all the chains together
WARM_UP, SPACING = 40, 3  # the steps before the first draw from an EM linkage, and between its draws
MOST_HIERARCHICAL = 1_000_000  # pairs
MOST_CELLS = 2_000_000_000  # draws times doubtful pairs


def draw_links(fit: Fit, known: Known, misfit: Misfit, count: int, seed: int) -> LinkDraws:
    """Sets of links from a fit that kept none of its own."""
    doubt = doubt_of(fit, known)
    if count * len(doubt.doubtful) > MOST_CELLS:
        raise JlinkError(
            f"{count:,} draws of {len(doubt.doubtful):,} doubtful pairs would take too much memory; "
            f"ask for at most {MOST_CELLS // len(doubt.doubtful):,}"
        )
    chain, drawn = AgreementChain(fit, doubt, misfit).started(np.random.default_rng(seed)), []
    for draw in progress(range(count), "Drawing links"):
        for _ in range(SPACING if draw else WARM_UP):
            chain.step()
        drawn.append(chain.draw())
    draws = chain.gathered(drawn)
    return draws if fit.scope.one_to_one else closed(fit, known, draws)


def sample_posterior(
    method: str, records: Records, fit: Fit, known: Known, sweeps: int | None, chains: int | None, seed: int
) -> SampledFit:
    """The fit with posterior probabilities. Each chain makes `sweeps` sweeps after its warm-up."""
    sweeps, chains = SWEEPS if sweeps is None else sweeps, CHAINS if chains is None else chains
    require_count("sweeps", sweeps, 20, 100_000)
    require_count("chains", chains, 1, 32)
    if not fit.scope.one_to_one:
        raise JlinkError(
            f"method {method!r} links two tables that are free of duplicates; pass unique=True if they are, "
            "or else leave `method` out, since the default linkage gives draws too"
        )
    if method == "bayes":
        return _sampled(AgreementChain(fit, doubt_of(fit, known)), sweeps, chains, seed)[0]
    if (pairs := int(fit.scope.sizes.prod())) > MOST_HIERARCHICAL:
        raise JlinkError(
            f"method 'hierarchical' weighs every pair, up to {MOST_HIERARCHICAL:,}, and these tables make "
            f"{pairs:,}; link one area at a time, or use method='bayes'"
        )
    fit = _with_every_pair(records, fit)
    chain = HierarchicalChain(fit, doubt_of(fit, known, rounding=False), records.among(records.rows))
    sampled, (last, *_) = _sampled(chain, sweeps, chains, seed)
    return _plausible(_with_own_weights(sampled, last), known)


def _with_every_pair(records: Records, fit: Fit) -> Fit:
    """What the first fit found implausible may be a match under another model."""
    first, second = fit.scope.sizes
    left, right = np.divmod(np.arange(first * second), second)
    whole = replace(fit, pairs=records.compare(left, first + right), seen_share=1.0, blocking_recall=1.0)
    return whole.rescored(fit.model)


def _plausible(fit: SampledFit, known: Known) -> SampledFit:
    """Without the pairs that no sweep linked."""
    draws, kept = fit.posterior.draws, fit.probability > 0
    kept[draws.certain] = kept[draws.doubtful] = True
    kept |= known.verdicts(fit.pairs.left, fit.pairs.right) != 0
    place = np.cumsum(kept) - 1
    draws = replace(draws, certain=place[draws.certain], doubtful=place[draws.doubtful])
    parts = {name: getattr(fit, name)[kept] for name in ("pairs", "ratios", "probability")}
    return replace(fit, posterior=replace(fit.posterior, draws=draws), **parts)


def _sampled(chain: Chain, sweeps: int, chains: int, seed: int) -> tuple[SampledFit, list]:
    fit, doubt, leans = chain.fit, chain.doubt, np.linspace(-2, 2, chains) * (chains > 1)
    runs = list(map(chain.started, np.random.default_rng(seed).spawn(chains), leans))
    traces, links = np.empty((len(chain.quantities), chains, sweeps)), np.zeros(len(doubt.doubtful), np.int32)
    drawn, spacing = [], max(sweeps * chains // KEPT, 1)
    for sweep in progress(range(-max(sweeps // 5, WARM_UP), sweeps), "Sampling"):
        for index, run in enumerate(runs):
            if sweep < 0:
                run.step()
                continue
            traces[:, index, sweep] = run.sweep()
            links += run.matching.linked
            if sweep % spacing == 0:
                drawn.append(run.draw())

    probability = np.zeros(len(fit.pairs))
    probability[doubt.certain], probability[doubt.doubtful] = 1, links / (chains * sweeps)
    seen_share = min((probability.sum() + 1e-9) / (traces[0].mean() + 1e-9), 1)
    fit = replace(fit, probability=probability, seen_share=max(seen_share, 0.01))
    return SampledFit.of(fit, Posterior(runs[0].gathered(drawn), chain.quantities, traces)), runs


def _with_own_weights(fit: SampledFit, chain: HierarchicalChain) -> SampledFit:
    """The mean log ratio of each pair over some more sweeps, in place of the one from agreement levels."""
    logs, odds, more = np.zeros(len(fit.pairs)), 0.0, 100
    for _ in range(more):
        chain.step()
        logs += np.log(chain.ratios(chain.pairs)) / more
        odds += chain.prior_odds / more
    return replace(fit, ratios=np.exp(logs), model=replace(fit.model, odds=np.full((2, 2), odds)))
