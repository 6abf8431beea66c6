"""The interactions of a log-linear model: as the user names them, or found one by one."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from jlink.core.errors import JlinkError, require_choice
from jlink.core.fsfit import checks
from jlink.core.fsfit.classes import LatentModel, undetermined
from jlink.core.fsfit.em import EM, is_ordered
from jlink.core.fsfit.latent import Term
from jlink.core.fsfit.patterns import Patterns
from jlink.core.work import progress

WITHIN = ("both", "matches", "non-matches")
MOST_TIED = 10  # fields in interactions; their joint table doubles with each
MOST_FOUND = 15
TRIED = 3  # terms fitted at each step, since dependence in one class casts shadows on other terms

Interactions = str | Sequence[str | Sequence[str]]


def named_terms(patterns: Patterns, interactions: Interactions, within: str, classes: int) -> list[Term]:
    """Each brings in the interactions that it contains."""
    sets: set[tuple[int, ...]] = set()
    for given in interactions if isinstance(interactions, list | tuple) else [interactions]:
        names = list(given) if isinstance(given, list | tuple) else [n.strip() for n in str(given).split(":")]
        for name in names:
            require_choice("field", name, patterns.fields)
        fields = sorted({patterns.fields.index(name) for name in names})
        if len(fields) < 2:
            raise JlinkError(f"the interaction {given!r} needs two different fields, as in 'street:town'")
        if len({*fields, *(field for one in sets for field in one)}) > MOST_TIED:
            raise JlinkError(f"the interactions may involve at most {MOST_TIED} fields; name fewer")
        sets.update(part for size in range(2, len(fields) + 1) for part in combinations(fields, size))
    return [Term(kind, fields) for kind in kinds_within(within, classes) for fields in sorted(sets)]


def kinds_within(within: str, classes: int) -> range:
    return range(within == "non-matches", 1 if within == "matches" else classes)


def with_found_terms(model: LatentModel, within: str = "both") -> LatentModel:
    """Add the best term while any is significant; then drop those that later ones made needless."""
    kinds = kinds_within(within, model.classes.count)
    for _ in progress(range(MOST_FOUND), "Finding interactions"):
        found, terms = checks.dependence(model.source.patterns, model.explanation), model.classes.terms
        found = found[(found["z"].abs() > checks.critical(len(found))) & found["kind"].isin(kinds)]
        new = [
            Term(kind, (one, other))
            for kind, one, other in found[["kind", "first", "second"]].to_numpy().tolist()
        ]
        larger = [_refitted(model, [*terms, term]) for term in [t for t in new if t not in terms][:TRIED]]
        best = max(filter(None, larger), key=lambda fit: fit.log_likelihood, default=None)
        if best is None or 2 * (best.log_likelihood - model.log_likelihood) < 10:
            break
        model = best
    while model.classes.terms and not model.source.patterns.sampled:
        table, terms = model.interactions, model.classes.terms
        weakest = int(np.abs(table["log_odds_ratio"] / table["se"]).argmin())
        smaller = _refitted(model, terms[:weakest] + terms[weakest + 1 :])
        if smaller is None or 2 * (model.log_likelihood - smaller.log_likelihood) >= 10:
            break
        model = smaller
    return model


def _refitted(model: LatentModel, terms: Sequence[Term]) -> LatentModel | None:
    """None if the terms are too many, or turn the matches into some other class."""
    if len({field for term in terms for field in term.fields}) > MOST_TIED:
        return None
    em = EM(model.classes.with_terms(terms), model.pins)
    if undetermined(em.classes, em.pins) > 0:
        return None
    solution = em.from_posterior(model.solution.posterior)
    return LatentModel(model.source, em, solution) if is_ordered(em.classes, solution.point) else None
