"""A linkage's pairs and entities, as tables."""

import numpy as np
import pandas as pd

from jlink.core.linkage.results.cutoffs import DECISIONS
from jlink.core.linkage.results.state import LinkageState
from jlink.core.linkage.store.pairs import pack, unpack


def pairs_where(linkage: LinkageState, wanted: np.ndarray) -> pd.DataFrame:
    """From a mask of the fit's pairs."""
    chosen = np.flatnonzero(wanted)
    chosen = unpack(np.sort(pack(linkage.rows(chosen)[0], chosen)))[1]  # by left row
    return pair_table(linkage, chosen)


def pair_table(linkage: LinkageState, chosen: np.ndarray) -> pd.DataFrame:
    left, right = linkage.rows(chosen)
    columns = {
        "left": linkage.inputs.ids_of(left),
        "right": linkage.inputs.ids_of(right),
        "weight": linkage.fit.weights[chosen],
        "probability": linkage.fit.probability[chosen],
        "decision": pd.Categorical.from_codes(linkage.decisions[chosen], DECISIONS),
        "left_source": linkage.inputs.source(left),
        "right_source": linkage.inputs.source(right),
    }
    return pd.DataFrame(columns, copy=False)


def entities(linkage: LinkageState) -> pd.DataFrame:
    rows = np.arange(linkage.inputs.starts[-1])
    return pd.DataFrame(
        {"source": linkage.inputs.source(rows), "id": linkage.inputs.ids_of(rows), "entity": linkage.entity}
    )


def histories(linkage: LinkageState) -> pd.DataFrame:
    entity, numbers = pd.factorize(linkage.entity, sort=True)
    seen = np.zeros((len(numbers), len(linkage.inputs.tables)), np.int8)
    seen[entity, linkage.inputs.source(np.arange(len(entity)))] = 1
    return pd.DataFrame(seen, numbers, columns=linkage.inputs.labels).rename_axis("entity")
