"""Fellegi and Sunter's model: fit it in several forms, check it, and read off its error rates."""

from collections.abc import Sequence
from typing import Any

from jlink.core.errors import JlinkError, require_choice, require_count, require_level, require_seed
from jlink.core.fsfit.calibration import read_training
from jlink.core.fsfit.classes import LatentModel
from jlink.core.fsfit.comparison import standard_models
from jlink.core.fsfit.counts import read_patterns
from jlink.core.fsfit.default import DefaultModel, relinked
from jlink.core.fsfit.latent import Classes
from jlink.core.fsfit.result import PairModel
from jlink.core.fsfit.source import Source, joined
from jlink.core.fsfit.terms import WITHIN, Interactions, named_terms, with_found_terms
from jlink.core.linkage import Linkage, link
from jlink.core.linkage.engine import Block
from jlink.core.linkage.options import Pin
from jlink.core.linkage.schema.columns import On
from jlink.core.tables import as_table

__all__ = ["DefaultModel", "LatentModel", "PairModel", "fsfit"]

METHODS = ("auto", "default", "textbook", "loglinear")
MOST_CLASSES = 4


def fsfit(
    data: object,
    *more: object,
    method: str = "auto",
    interactions: Interactions | None = None,
    within: str = "both",
    classes: int = 2,
    m: Pin = None,
    u: Pin = None,
    count: str | None = None,
    training: object = None,
    level: float = 0.95,
    seed: int = 0,
    id: str | Sequence[str] | None = None,
    on: On = None,
    block: Block = None,
    unique: bool | Sequence[bool] | None = None,
) -> PairModel:
    """Model a Linkage, tables to link, or a table of comparison patterns.

    data, more: a Linkage; tables to link; or one table with a column for each field and one of counts.
    method: "default" (the model of `link`), "textbook" (fields independent in two classes) or "loglinear".
    interactions: for "loglinear", terms such as "street:town"; by default they are searched for.
    within: the classes that have them: "both", "matches" or "non-matches".
    classes: the number of latent classes, of which one holds the matches.
    m, u: by field, a pinned probability of agreement among matches, and among other pairs.
    count: the column of counts, if it has an unusual name.
    training: judged links for the calibration, as a table with weight and match.
    level, seed: of the intervals, and of starting values and resampling.
    id, on, block, unique: for tables to link, as in `link`.

    >>> jlink.fsfit(people).verdict
    >>> jlink.fsfit("patterns.csv", interactions=["street:town"]).table()
    """
    _check(method, within, classes, level, seed)
    extended = interactions is not None or classes != 2 or within != "both"
    if extended and method in ("default", "textbook"):
        raise JlinkError("`interactions`, `within` and `classes` belong to method='loglinear'; use that")
    method = "loglinear" if extended else method
    taught = None if training is None else read_training(training)
    linking = {"id": id, "on": on, "block": block, "unique": unique}
    linking = {name: value for name, value in linking.items() if value is not None}

    if not (more or linking or isinstance(data, Linkage)):
        patterns = read_patterns(as_table(data, "the table"), count)
    elif count is not None:
        raise JlinkError("`count` belongs to a single table of comparison patterns; leave it out")
    else:
        patterns = None
    if patterns is not None:
        if method == "default":
            raise JlinkError(
                "the default model needs the records; for patterns use 'textbook' or 'loglinear'"
            )
        source = Source(patterns, level, seed, taught, standard_models)
    else:
        is_default = method in ("auto", "default")
        linkage = _linkage(data, more, linking, {"m": m, "u": u} if is_default else {}, seed)
        source = Source.of(linkage, level, seed, taught, standard_models)
        if is_default:
            return DefaultModel(source)

    terms = [] if interactions is None else named_terms(source.patterns, interactions, within, classes)
    form = Classes(source.patterns, classes, terms, source.possible)
    model = LatentModel.fit(source, form, source.pins(m, u))
    return with_found_terms(model, within) if method == "loglinear" and interactions is None else model


def _check(method: str, within: str, classes: int, level: float, seed: int) -> None:
    require_choice("method", method, METHODS)
    require_choice("`within` choice", within, WITHIN)
    require_count("classes", classes, 2, MOST_CLASSES)
    require_level(level)
    require_seed(seed)


def _linkage(
    data: object, more: Sequence[object], linking: dict[str, Any], pins: dict[str, Pin], seed: int
) -> Linkage:
    """One with the default model. The user's is never changed."""
    if not isinstance(data, Linkage):
        options: dict[str, Any] = {name: joined(None, given) for name, given in pins.items() if given}
        options.update(linking, seed=seed)
        return link(*(data, *more), **options)
    if more or linking:
        raise JlinkError("a Linkage has its tables and their options already; give it alone")
    options = {name: joined(data.options.get(name), given) for name, given in pins.items() if given}
    if data.options.get("method", "em") != "em":
        options |= {"method": "em", "sweeps": None, "chains": None, "agree": None, "points": None}
    return relinked(data, **options) if options else data
