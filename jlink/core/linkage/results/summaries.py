"""A linkage's automatic choices, as tables and in words."""

import numpy as np
import pandas as pd

from jlink.core.linkage.comparators import levels as lv
from jlink.core.linkage.model.fit import Fit
from jlink.core.linkage.results.cutoffs import Counts
from jlink.core.linkage.results.errors import TRUE_SEEDS
from jlink.core.wording import counted

FEW_MATCHES = 20


def reading(fit: Fit, counts: Counts, errors: pd.DataFrame) -> str:
    review = f"{counted(counts.review, 'pair is', 'pairs are')} left for review"
    if counts.links == 0 and errors.loc["missed", "estimate"] < 2:
        if not could_tell(fit):
            return f"No links were made, but the fields are too weak to tell whether any should be; {review}."
        found = (
            "The table seems to hold no duplicates"
            if len(fit.sources) == 1
            else "The tables seem not to overlap"
        )
        return f"{found}: no links were made, and {review}."
    false, missed = (f"({row.low:,.0f} to {row.high:,.0f})" for row in errors.itertuples())
    return (
        f"{counted(counts.links, 'link')}, with about {errors.loc['false', 'estimate']:,.0f} false {false} and "
        f"{counted(errors.loc['missed', 'estimate'], 'match', 'matches')} missed {missed}; {review}."
    )


def could_tell(fit: Fit) -> bool:
    """Whether most matches would stand out from all the records, if there were any."""
    return bool(np.median(fit.model.simulate(1_000, 0)[1]) > fit.scope.sizes.max()) and not is_collapsed(fit)


def is_collapsed(fit: Fit) -> bool:
    seeds, linked = fit.seeds
    return seeds >= FEW_MATCHES and linked < TRUE_SEEDS


def field_table(fit: Fit) -> pd.DataFrame:
    rows = [
        {
            "field": field.name,
            "kind": "custom" if field.comparison.method == lv.CUSTOM else field.kind,
            "role": field.role,
            "columns": " = ".join(dict.fromkeys(" + ".join(map(str, own)) for own in field.columns if own)),
            "agree": np.log2(factor.overall_m[lv.EXACT] / factor.overall_u[lv.EXACT]),
            "differ": np.log2(factor.overall_m[lv.DIFFERENT] / factor.overall_u[lv.DIFFERENT]),
            "depends_on": ", ".join(fit.fields[parent].name for parent in factor.parents),
            "notes": "; ".join(field.notes),
        }
        for field, factor in zip(fit.fields, fit.model.factors, strict=True)
    ]
    return pd.DataFrame(rows).set_index("field")


def level_table(fit: Fit) -> pd.DataFrame:
    rows = []
    for field, factor, levels in zip(fit.fields, fit.model.factors, fit.pairs.levels.T, strict=True):
        pairs, matches = (np.bincount(levels, weights, lv.MAX_LEVELS) for weights in (None, fit.probability))
        for code, level in field.comparison.levels.items():
            m, u = factor.overall_m[code], factor.overall_u[code]
            if pairs[code] or code in (lv.EXACT, lv.DIFFERENT):
                rows.append((field.name, level.label, m, u, np.log2(m / u), pairs[code], matches[code]))
    return pd.DataFrame(rows, columns=["field", "level", "m", "u", "weight", "pairs", "matches"]).set_index(
        ["field", "level"]
    )


def rule_table(fit: Fit) -> pd.DataFrame:
    return pd.DataFrame(fit.rules).set_index("rule")


def is_prior_driven(fit: Fit) -> bool:
    return len(fit.fields) == 1 or (fit.fitted_on < FEW_MATCHES and fit.scope.sizes.min() < 10 * FEW_MATCHES)


def _u_over_agreement(fit: Fit) -> np.ndarray:
    """Allowing for agreement too rare for the sampled pairs to show."""
    pairs, levels = fit.patterns.counts[:, 0], fit.patterns.levels
    agreeing, present = pairs @ (levels == lv.EXACT) + 1, pairs @ (levels != lv.MISSING) + 1
    return np.array([factor.overall_u[lv.EXACT] for factor in fit.model.factors]) * present / agreeing


def cautions(fit: Fit) -> list[str]:
    said = []
    if len(fit.fields) == 1:
        said.append(
            "With one field the data cannot tell matches from chance agreement, so the probabilities are "
            "driven by the prior. Read the weights as a ranking, and add fields or labels."
        )
    elif is_prior_driven(fit):
        said.append("There are too few matches to learn from, so the probabilities are driven by the prior.")
    elif not fit.converged:
        said.append(
            "The fit had not settled when it stopped, which happens when the fields are weak. Check a sample."
        )
    if is_collapsed(fit):
        said.append(
            f"Of {fit.seeds[0]:,} pairs that share many rare values, the model links only {fit.seeds[1]:.0%}. "
            "Look at some in review: if they are matches, choose the columns with `on`."
        )
    said += [
        f"u is {ratio:,.0f} times the share of all pairs that agree on {field.name}, which it cannot exceed; unpin it."
        for field, ratio in zip(fit.fields, _u_over_agreement(fit), strict=True)
        if ratio > 10 and field.kind != "title"
    ]
    if fit.blocking_recall < 0.97 and fit.probability.sum() >= 1:
        said.append(
            f"Blocking is thought to have lost {1 - fit.blocking_recall:.0%} of the matches; "
            "see `budget` and `block`."
        )
    return said
