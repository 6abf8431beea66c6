"""Review as someone who knows the truth would do it."""

import numpy as np


def true_verdicts(pairs, truth):
    """`truth` has the columns id and entity, and its ids differ between tables."""
    entity = truth.set_index("id").entity
    return pairs.assign(match=entity[pairs.left].to_numpy() == entity[pairs.right].to_numpy())


def errors(linkage, truth):
    table = linkage.evaluate(truth).table()
    return int(table.false_links[0] + table.missed_links[0])


def errors_removed(linkage, truth, count=100, seed=0):
    """By that many correct decisions in the offered order, and by as many on random plausible pairs."""
    before, pairs = errors(linkage, truth), linkage.pairs
    linkage.decide(true_verdicts(pairs.sample(count, random_state=np.random.default_rng(seed)), truth))
    at_random = before - errors(linkage, truth)
    linkage.undo()
    for _ in range(count):
        linkage.decide(true_verdicts(linkage.doubtful().head(1), truth))
    return before, before - errors(linkage, truth), at_random
