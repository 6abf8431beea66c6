"""A model's checks, in plain words and with what to try."""

import math
from typing import TYPE_CHECKING, NamedTuple

import pandas as pd

from jlink.core.linkage.model.fit import Fit
from jlink.core.linkage.results.errors import Decoys
from jlink.core.wording import counted

if TYPE_CHECKING:
    from jlink.core.fsfit.result import PairModel

HARMLESS = 0.01  # of the matches: the default model leaves alone dependence that moves fewer pairs
FEW_PAIRS = 5


class Findings(NamedTuple):
    problems: list[str]
    remarks: list[str]


def judge(model: "PairModel") -> Findings:
    problems, remarks = [], []
    flagged = model.dependence[model.dependence["flagged"]]
    if not model.by_likelihood:
        matters = flagged["moves"] > max(HARMLESS * model.source.fit.pattern_matches.sum(), FEW_PAIRS)
        if len(flagged) and not matters.any():
            moved = counted(math.ceil(flagged["moves"].max() * model.source.scale), "pair")
            remarks.append(f"{_described(flagged)} That is harmless: correcting it would move about {moved}.")
        flagged = flagged[matters]
    if len(flagged):
        _, first, second = flagged.index[0]
        term = f"{first}:{second}"
        if not model.by_likelihood:
            advice = f"Check a sample of the doubtful pairs, and try linking without {first} or {second}."
        elif model.name == "textbook model":
            advice = f"Try the log-linear model, which finds such interactions, or give it {term}."
        else:
            advice = f"Try adding the interaction {term}, or another class."
        problems.append(f"{_described(flagged)} The weights and the count of matches may be off. {advice}")
    odd = model.residuals[model.residuals["flagged"]]
    share = odd["matches"].sum() / (model.matches / model.source.scale + 1)
    misfit = (
        f"The model misses the count of {len(odd):,} of the {len(model.residuals):,} common patterns, "
        f"holding {share:.1%} of the matches."
    )
    # Pairs that share records vary more than independent ones, so there a few odd counts are to be expected.
    alarming = len(odd) and model.by_likelihood and (model.linkage is None or share > HARMLESS)
    if alarming and not problems:
        problems.append(f"{misfit} No two fields account for that; try another class, or a three-way term.")
    problems += model.cautions()
    if not problems and not remarks:
        remarks.append("The checks find no dependence between fields that matters.")
    if len(odd) and not problems:
        remarks.append(misfit)
    return Findings(
        problems, remarks + model.limits() + ([] if model.by_likelihood else _outside(model.source.fit))
    )


def _outside(fit: Fit) -> list[str]:
    """The checks against evidence from outside the model."""
    said, (seeds, linked) = [], fit.seeds
    if seeds:
        said.append(f"Of {seeds:,} likely matches found without the model, it links or doubts {linked:.0%}.")
    if (decoys := Decoys.of(fit)) is not None:
        own = decoys.free @ (1 - fit.probability[decoys.pairs])
        said.append(
            f"Decoys put the non-matches that could pass for links at about {decoys.others:,.0f}, "
            f"and the model at {own:,.0f}."
        )
    return said


def _described(flagged: pd.DataFrame) -> str:
    (among, first, second), ratio = flagged.index[0], flagged["odds_ratio"].iloc[0]
    others = len({names[1:] for names in flagged.index}) - 1
    size = "over 1,000" if ratio > 1000 else f"{ratio:.3g}"
    return (
        f"Among {among}, {first} and {second} agree together {'more' if ratio > 1 else 'less'} often than "
        f"the model allows (odds ratio {size})"
        + (f", and it misfits {counted(others, 'other pair')} of fields too." if others else ".")
    )
