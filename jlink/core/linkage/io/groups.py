"""The report's account of who was linked, and of what the GUILD and RECORD guidelines ask."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from jlink.core.errors import JlinkError, require_column
from jlink.core.linkage.io.page import heading, listing, paragraph, table
from jlink.core.linkage.results.link_rates import (
    LinkRates,
    asked_groups,
    differences,
    offered_groups,
    table_of,
)
from jlink.core.linkage.results.state import LinkageState
from jlink.core.tables.frames import TEXT
from jlink.core.tables.names import as_names

FEWEST = 10  # records in a group that is shown, or links in one whose errors are compared
UNNAMED = (
    "For each column: the largest standardised difference between linked and unlinked records (over 0.1 is "
    "notable), and the lowest and highest rates among its groups. Groups are named only for the columns that "
    "report(by=) asks for. Where the share missed differs, comparisons of those groups need correcting."
)
GUIDELINES = {
    "The tables, and how many records were linked (GUILD; RECORD 6.3, 13.1)": "At the top",
    "The identifiers, and how they were prepared and compared (GUILD; RECORD 12.2)": "Method; Levels of agreement",
    "The method, blocking and cutoffs (GUILD; RECORD 12.3)": "Decisions and errors; Method; Blocking; Options",
    "Rates of false and missed links, and how they were found (GUILD; RECORD 12.3)": "Decisions and errors",
    "Linked against unlinked records, and rates by group (GUILD)": "Who was linked",
    "How the tables were collected, and who may see them (GUILD; RECORD 12.1, 22.1)": "For the authors to add",
    "How the analysis allows for linkage error (GUILD; RECORD 19.1)": "For the authors to add, from each fit's notes",
}


def who_was_linked(linkage: LinkageState, by: Any) -> Iterator[str]:
    yield heading("Who was linked")
    names = as_names(by)
    try:
        if not linkage.inputs.in_memory and not names:
            raise JlinkError("the tables are on a cluster; name the columns with report(by=)")
        columns = [list(table_of(linkage, source).columns) for source in (0, 1)]
    except JlinkError as error:
        if names:
            raise
        yield paragraph(f"Not shown: {error}.")
        return
    for name in names:
        require_column(name, columns[0] + columns[1], "the tables")
    yield paragraph(UNNAMED)
    for source, label in enumerate(linkage.inputs.labels):
        own = [name for name in names if name in columns[source]]
        groups = offered_groups(linkage, source) | (asked_groups(linkage, source, own) if own else {})
        rates = LinkRates(linkage, source, groups) if groups else None
        found = {name: rates.table([name], linkage.cutoffs) for name in groups} if rates else {}
        largest = differences(linkage, source)["difference"].abs().groupby(level=0, sort=False).max()
        rows = [
            {str(label): str(name), "standardised difference": size, **_ranges(found.get(name))}
            for name, size in largest.items()
        ]
        if rows:
            yield table(pd.DataFrame(rows).round(3).fillna({"records linked": "", "matches missed": ""}))
        for name in own:
            shown = found[name][found[name]["records"] >= FEWEST].round(3)
            yield table(shown.set_axis(shown.index.astype(TEXT).rename(f"{name} ({label})")).reset_index())
    if names:
        yield paragraph(f"Groups of under {FEWEST} records are left out.")


def _ranges(rates: pd.DataFrame | None) -> dict[str, str]:
    if rates is None:
        return {}
    shares = {"records linked": rates["share_linked"][rates["records"] >= FEWEST]}
    shares["matches missed"] = rates["share_missed"][rates["linked"] >= FEWEST]
    return {name: f"{each.min():.1%} to {each.max():.1%}" for name, each in shares.items() if len(each)}


def guidelines(linkage: LinkageState) -> Iterator[str]:
    yield heading("Reporting guidelines")
    yield paragraph(
        "What GUILD (Gilbert and others 2018) and RECORD (Benchimol and others 2015) ask of a linkage."
    )
    yield listing(GUIDELINES, "Item", "Where")
