"""The entities of more than one record: how well each holds together, and which hold a given value."""

import numpy as np
import pandas as pd

from jlink.core.linkage.results.cutoffs import LINK
from jlink.core.linkage.results.state import LinkageState
from jlink.core.tables.frames import TEXT


def cluster_table(linkage: LinkageState) -> pd.DataFrame:
    """As `Linkage.clusters` describes it."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import minimum_spanning_tree

    entity, links = linkage.entity, np.flatnonzero(linkage.decisions == LINK)
    left, right = linkage.rows(links)
    inside, sizes = entity[left] == entity[right], np.bincount(entity)
    left, right, probability = left[inside], right[inside], linkage.fit.probability[links[inside]]
    # The strongest links that hold each cluster together. No cost may be zero, which stands for no edge.
    tree = minimum_spanning_tree(coo_array((2.0 - probability, (left, right)), (len(entity),) * 2)).tocoo()
    weakest = np.ones(len(sizes))
    np.minimum.at(weakest, entity[tree.row], 2 - tree.data)
    chosen = np.flatnonzero(sizes > 1)
    size, weakest, linked = (
        sizes[chosen],
        weakest[chosen],
        np.bincount(entity[left], minlength=len(sizes))[chosen],
    )
    density = linked / (size * (size - 1) / 2)
    columns = {"size": size, "links": linked, "density": density, "weakest_link": weakest}
    table = pd.DataFrame(columns, pd.Index(chosen, name="entity"))
    return table.iloc[np.lexsort((weakest, density, weakest.round(3)))]


def rows_matching(linkage: LinkageState, text: str) -> np.ndarray:
    """The stacked rows whose id is the text or, failing that, that hold each of its words in some column."""
    inputs, text = linkage.inputs, text.strip().lower()
    ids = [_lowered(pd.Series(ids)) for ids in inputs.ids]
    if len(exact := np.flatnonzero(pd.concat(ids) == text)):
        return exact
    found = []
    for own, table in zip(ids, inputs.tables, strict=True):
        holds = np.zeros((len(text.split()), len(own)), bool)
        for values in (own, *(_lowered(column) for _, column in table.items())):
            for hits, word in zip(holds, text.split(), strict=True):
                hits |= values.str.contains(word, regex=False, na=False).to_numpy(bool)
        found.append(holds.all(axis=0))
    return np.flatnonzero(np.concatenate(found))


def _lowered(values: pd.Series) -> pd.Series:
    return values.astype(TEXT).str.lower()
