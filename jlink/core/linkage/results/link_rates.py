"""Who was linked and who was missed: rates by group, and how the linked records differ from the rest."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from jlink.core.errors import JlinkError, require_choice, require_column, require_level, require_seed
from jlink.core.linkage.posterior import HasMatch, MatchSampler, Sides, evenly, whitened
from jlink.core.linkage.posterior.sides import packed
from jlink.core.linkage.results.cutoffs import Cutoffs
from jlink.core.linkage.results.state import LinkageState
from jlink.core.linkage.store.pairs import is_among
from jlink.core.tables.frames import TEXT
from jlink.core.tables.names import as_names

DRAWS = 40
MOST_RECORDS = 50_000  # of which the errors are estimated
MOST_GROUPS, FEW_GROUPS = 60, 12  # of a column that is asked for, and of one that is offered


def table_of(linkage: LinkageState, source: int) -> pd.DataFrame:
    linkage.require_tables("link rates")
    if len(linkage.inputs.sizes) != 2:
        raise JlinkError("link rates compare two tables; for others, see .histories")
    require_choice("table number", source, (0, 1))
    return linkage.inputs.without_ids()[source]


def groups_of(column: pd.Series, most: int = MOST_GROUPS) -> pd.Categorical | None:
    """Its values or, of many numbers or dates, its quartiles; None if it has too many texts."""
    if column.dtype.kind in "iufM" and _has_over(column, FEW_GROUPS):
        groups = pd.qcut(column, 4, duplicates="drop").array
        ends = column.groupby(groups, observed=False).agg(["min", "max"]).to_numpy()
        form = "{:%Y-%m-%d}" if column.dtype.kind == "M" else "{:.10g}"
        cast = pd.Timestamp if column.dtype.kind == "M" else float
        groups = groups.rename_categories(
            [" to ".join(form.format(cast(end)) for end in pair) for pair in ends]
        )
    elif _has_over(column, most):
        return None
    else:
        groups = pd.Categorical(column.astype(TEXT) if column.dtype == object else column.convert_dtypes())
    if groups.isna().any():
        groups = groups.set_categories(
            groups.categories.astype(object).union(["(missing)"], sort=False)
        ).fillna("(missing)")
    return groups.remove_unused_categories()


def _has_over(column: pd.Series, values: int) -> bool:
    """Its first rows mostly settle that."""
    return column.head(1_000).nunique() > values or column.nunique() > values


def offered_groups(linkage: LinkageState, source: int) -> dict[Hashable, pd.Categorical]:
    """The columns of a table that part it into a few groups."""
    found = {name: groups_of(column, FEW_GROUPS) for name, column in table_of(linkage, source).items()}
    return {
        name: groups for name, groups in found.items() if groups is not None and len(groups.categories) > 1
    }


def asked_groups(linkage: LinkageState, source: int, by: Any) -> dict[Hashable, pd.Categorical]:
    table, groups = table_of(linkage, source), {}
    for name in as_names(by):
        require_column(name, table.columns, str(linkage.inputs.labels[source]))
        if (found := groups_of(table[name])) is None:
            raise JlinkError(
                f"column {name!r} has over {MOST_GROUPS} different texts; choose one of fewer groups"
            )
        groups[name] = found
    if not groups:
        raise JlinkError("give by=, a column of the table or several")
    return groups


class LinkRates:
    """Draws of the matches under error rates that depend on some groups. They serve any cutoffs."""

    def __init__(
        self, linkage: LinkageState, source: int, groups: Mapping[Hashable, pd.Categorical], seed: int = 0
    ) -> None:
        require_seed(seed)
        self.groups, self.source = groups, source
        self.sides = Sides(linkage, (0, 1), np.zeros(linkage.inputs.starts[-1]), many=source)
        self.people = self.sides.people(source)
        rows = evenly(self.people, MOST_RECORDS)
        dummies = [pd.get_dummies(each[rows]).to_numpy(float) for each in groups.values()]
        self.sampler = MatchSampler(self.sides, source, rows, whitened(np.hstack(dummies)))
        draws = self.sampler.draws(HasMatch(self.sampler), DRAWS, seed)
        self._draws = [(draw.pairs, np.flatnonzero(draw.lost >= 0)) for draw in draws]

    def table(self, by: list[Hashable], cutoffs: Cutoffs, level: float = 0.95) -> pd.DataFrame:
        """A row for each combination of the columns `by` that has a record."""
        require_level(level)
        sampler, links = self.sampler, self.sides.links(cutoffs)[1]
        grouped = pd.DataFrame({at: self.groups[name] for at, name in enumerate(by)}).groupby(
            list(range(len(by))), observed=True
        )
        group, index = grouped.ngroup().to_numpy(), grouped.size().index.set_names(by)

        def counted(rows: np.ndarray) -> np.ndarray:
            return np.bincount(group[rows], minlength=len(index))

        is_linked = np.bincount(links[:, self.source], minlength=len(group)) > 0
        records, linked = counted(self.people), counted(is_linked)
        accepted = is_among(packed(sampler.links.rows), np.sort(packed(links)))
        own, found = sampler.links.rows[:, self.source], []
        for pairs, lost in self._draws:
            matches = counted(own[pairs]) + counted(sampler.rows[lost])
            found.append([matches, counted(own[pairs[accepted[pairs]]])])
        matches, right = np.array(found, float).transpose(1, 0, 2)
        with np.errstate(all="ignore"):
            missed = np.where(matches.any(axis=0), np.nan_to_num(1 - right / matches), np.nan)
            false = 1 - right.mean(axis=0) / counted(sampler.rows[is_linked[sampler.rows]])
            root = np.sqrt(missed)  # on which scale a count's error is even
            margin = ndtri((1 + level) / 2) * root.std(axis=0, ddof=1)
            columns = {"records": records, "linked": linked, "share_linked": linked / records}
            columns |= {"share_false": false, "share_missed": missed.mean(axis=0)}
        columns["missed_low"] = np.minimum((root.mean(axis=0) - margin).clip(0) ** 2, columns["share_missed"])
        columns["missed_high"] = (root.mean(axis=0) + margin).clip(max=1) ** 2
        return pd.DataFrame(columns, index)


def link_counts(linkage: LinkageState, source: int) -> pd.Series:
    """As `Linkage.link_counts` describes it."""
    table = table_of(linkage, source)
    sides = Sides(linkage, (0, 1), np.zeros(linkage.inputs.starts[-1]), many=1 - source)
    counts = np.bincount(sides.links(linkage.cutoffs)[1][:, source], minlength=len(table))
    return pd.Series(counts[sides.stand_ins(source)], linkage.inputs.ids[source], name="n_links")


def differences(linkage: LinkageState, source: int) -> pd.DataFrame:
    """Standardised differences (Austin 2009; Harron and others 2017), of each number, group and share missing."""
    table, rows = table_of(linkage, source), {}
    linked = ~linkage.alone[slice(*linkage.inputs.starts[source : source + 2])]
    for name, column in table.items():
        features = {"(missing)": column.isna()} if column.isna().any() else {}
        if column.dtype.kind in "iuf" and _has_over(column, 2):
            features["(mean)"] = column
        elif column.dtype.kind == "M":
            features["(mean year)"] = column.dt.year
        elif (groups := groups_of(column, FEW_GROUPS)) is not None:
            features |= {str(level): pd.Series(groups == level) for level in groups.categories}
        for level, feature in features.items():
            values = pd.Series(feature.to_numpy(float, na_value=np.nan))
            one, other = values[linked], values[~linked]
            scale = np.sqrt((one.var(ddof=0) + other.var(ddof=0)) / 2)
            gap = one.mean() - other.mean()
            rows[name, level] = one.mean(), other.mean(), gap / scale if scale else gap and gap * np.inf
    index = pd.MultiIndex.from_arrays(list(zip(*rows, strict=True)) or [[], []], names=["column", "value"])
    return pd.DataFrame(list(rows.values()), index, ["linked", "unlinked", "difference"], float)
