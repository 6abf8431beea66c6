"""The weight of any pair of records, term by term."""

from dataclasses import replace

import numpy as np
import pandas as pd

from jlink.core.errors import JlinkError, require_choice
from jlink.core.linkage.relinking.passes import linked_again
from jlink.core.linkage.results.state import LinkageState
from jlink.core.linkage.reuse import with_new_levels
from jlink.core.linkage.review import evidence
from jlink.core.linkage.verdicts import verdicts as vd

OTHER_METHODS = ("m", "u", "method", "sweeps", "chains", "agree", "points")


def pair_of(linkage: LinkageState, ids: tuple[object, object], sources: tuple[int, int]) -> vd.Pair:
    """The stacked rows of two ids, each in its table."""
    for source in sources:
        require_choice("table number", source, range(len(linkage.unique)))
    one, other = (int(linkage.inputs.rows_of([id], at)[0]) for id, at in zip(ids, sources, strict=True))
    if one == other:
        raise JlinkError(f"{vd.describe(linkage.inputs, one)} is given twice; name two records")
    if sources[0] == sources[1] and linkage.unique[sources[0]]:
        raise JlinkError(
            f"{linkage.inputs.labels[sources[0]]} is taken to be free of duplicates, so its records are "
            "not compared with each other; link with unique=False"
        )
    return one, other


def weight_terms(linkage: LinkageState, pair: vd.Pair) -> dict[str, evidence.Contribution]:
    """A pair that was never compared, or not kept, is compared now under the same model."""
    pair = min(pair), max(pair)
    held = evidence.places_of(linkage, [pair])
    if not len(held) or linkage.fit.ratios[held[0]] == 1:  # a verdict adds a pair with no evidence
        linkage.require_tables("explaining a pair that is not among the plausible ones")
        alone = vd.verdict_table({pair: vd.MATCH}, linkage.inputs)  # a label keeps it, however unlikely
        changes = dict.fromkeys(OTHER_METHODS) | {"method": "em", "unique": linkage.unique}
        before = linkage.fit  # linking again would rescale its term frequencies
        linkage = linked_again(linkage, passes=False, model=linkage, block=alone, labels=alone, **changes)
        levels = [field.comparison for field in linkage.fit.fields]
        factors = list(map(with_new_levels, before.model.factors, before.fields, levels))
        model = replace(before.model, factors=factors, states=linkage.fit.model.states)
        linkage.fit = replace(linkage.fit, model=model, ratios=model.ratios(linkage.fit.pairs))
        held = evidence.places_of(linkage, [pair])
    return evidence.terms(linkage, int(held[0]))


def explanation(linkage: LinkageState, pair: vd.Pair) -> pd.DataFrame:
    """As `Linkage.explain` describes it."""
    terms, values = weight_terms(linkage, pair), evidence.Values(linkage)
    values.fetch([pair])
    names = [column.name for column in values.compared]
    sides = {
        side: pd.Series(values.of(row, values.compared), names)
        for side, row in zip(("left", "right"), pair, strict=True)
    }
    table = pd.DataFrame(sides, pd.Index(list(terms), name="term")).fillna("")
    levels, bits = zip(*terms.values(), strict=True)
    return table.assign(level=levels, weight=np.array(bits))
