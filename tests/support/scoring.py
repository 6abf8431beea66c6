"""Scores against the simulator's truth."""


def f1(linkage, truth):
    """Pairwise, over the entities."""
    records = linkage.entities.merge(truth, on=["source", "id"], suffixes=("", "_true"))
    made, true, right = (
        (records.groupby(by).size().pipe(lambda size: size * (size - 1) // 2)).sum()
        for by in ("entity", "entity_true", ["entity", "entity_true"])
    )
    return 2 * right / (made + true)


def link_set(linkage):
    links = linkage.links
    return set(zip(links["left"], links["right"], strict=True))
