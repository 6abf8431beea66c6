"""What happened during an imputation, in sentences."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence

import numpy as np
from scipy.special import stdtrit

from jlink.core.imputation.chain import Draw
from jlink.core.imputation.design import Incomplete
from jlink.core.imputation.settings import Settings
from jlink.core.tables.frames import TEXT
from jlink.core.wording import listed

_EVENTS = {
    "collinear": "Left out of the model for {columns}, as collinear or constant in its rows: {others}.",
    "crowded": "With so few rows for so many predictors, slopes were shrunk in the model for {columns}.",
    "separated": "Some categories of {columns} are perfectly predicted; a weak prior keeps the model finite.",
    "discriminant": "With so many categories, a discriminant model replaced the logistic one for {columns}.",
}
_CAUTIONS = {
    "complete": "Complete cases are biased unless the dropped rows are like the rest.",
    "locf": "Carried values are treated as measured, so estimates may be biased and intervals too narrow.",
    "propensity": "Propensity scores keep means but weaken associations: slopes are biased towards zero.",
}


def names(columns: Iterable[Hashable]) -> str:
    return listed(columns, 8)


def cautions(source: Incomplete, settings: Settings) -> list[str]:
    """Why estimates from this method may be wrong."""
    found = [_CAUTIONS[settings.method]] if settings.method in _CAUTIONS else []
    found += _sentinels(source) + _skips(source)
    if settings.is_single:
        return found
    if constant := [column.name for column in source.design.constants if len(column.missing_rows)]:
        found.append(
            f"Only one value is observed in {names(constant)}, so it fills every missing value; "
            "if a blank there means no, recode it first."
        )
    if settings.in_order(source.design) and not source.design.is_monotone:
        found.append(
            "The two-step scheme ignores later columns when it fills earlier ones, which weakens slopes."
        )
    if settings.id is not None and source.frame[settings.id].dropna().astype(TEXT).duplicated().any():
        found.append(
            f"Rows with the same {settings.id} were taken as independent; one row a person is sounder."
        )
    return found


def _sentinels(source: Incomplete) -> list[str]:
    found = [f"{code:.12g} in {column.name}" for column in source.columns for code in column.sentinels]
    return [f"Taken for codes of a missing value: {names(found)}; missing=[] keeps them."] if found else []


def _skips(source: Incomplete) -> list[str]:
    known, skipping = {column.name: column for column in source.columns}, defaultdict(list)
    for column in source.columns:
        for skip in (skip for skip in column.skips if skip.question in known):
            question = known[skip.question]
            rows = question.level_rows[np.isin(question.levels, skip.answers)]
            answers = " or ".join(map(str, source.frame[question.name].iloc[rows]))
            skipping[f"{question.name} is {answers}"].append(column.name)
    return [
        f"Where {condition}, {names(columns)} {'stay' if columns[1:] else 'stays'} empty, as a question that was "
        "not asked; estimates leave those rows out. fill_skipped=True fills them."
        for condition, columns in skipping.items()
    ]


def spellings(source: Incomplete) -> list[str]:
    found = [f"{' and '.join(map(repr, c.spellings))} in {c.name}" for c in source.columns if c.spellings]
    return [f"Spellings were taken for one category, such as {names(found)}."] if found else []


def passed_through(source: Incomplete) -> list[str]:
    reasons = [f"{name} ({why})" for name, why in source.passed.items()]
    return [f"Passed through unchanged: {listed(reasons, 20)}."] if reasons else []


def events(draws: Sequence[Draw]) -> list[str]:
    """Those that most chains met, in the order of the columns."""
    counts = Counter(event for draw in draws for event in draw.events)
    columns = defaultdict(list)
    for event, count in counts.items():
        if 2 * count >= len(draws):
            columns[event.what, event.predictors].append(event.column)
    return [
        _EVENTS[what].format(columns=names(affected), others=names(others))
        for (what, others), affected in columns.items()
    ]


def drift(draws: Sequence[Draw]) -> list[str]:
    """Columns whose fills were still moving one way, in all chains, over the second half of the run."""
    moving = []
    for name, first in draws[0].traces.items():
        traces = np.array(
            [draw.traces[name] for draw in draws if len(draw.traces.get(name, ())) == len(first)]
        )
        if len(first) > 1 and len(traces) > 2:
            moves = traces[:, -1] - traces[:, len(first) // 2 - 1]
            limit = stdtrit(len(moves) - 1, 1 - 0.001 / len(draws[0].traces)) / np.sqrt(len(moves))
            if abs(moves.mean()) > max(limit * moves.std(ddof=1), 1e-6 * np.abs(traces).max()):
                moving.append(name)
    return [f"The chains of {names(moving)} were still drifting; raise iterations."] if moving else []
