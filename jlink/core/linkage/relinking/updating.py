"""`Linkage.update`."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from jlink.core.errors import JlinkError
from jlink.core.linkage.io.identities import with_tables
from jlink.core.linkage.io.values import Omitted
from jlink.core.linkage.linking import linked
from jlink.core.linkage.options import CUTOFFS, open_tables
from jlink.core.linkage.register.digests import Digests, IdsOnly
from jlink.core.linkage.register.drift import reason_to_refit
from jlink.core.linkage.register.matching import Found, find_again
from jlink.core.linkage.register.numbering import GONE, Register, change_rows, lasting_numbers, stacked
from jlink.core.linkage.relinking.incremental import Increment, incremented
from jlink.core.linkage.relinking.passes import add_second_pass
from jlink.core.linkage.results.state import LinkageState, State
from jlink.core.linkage.review import evidence, judging
from jlink.core.linkage.store.inputs import Inputs
from jlink.core.linkage.store.pairs import pack
from jlink.core.linkage.verdicts import verdicts as vd
from jlink.core.tables.frames import as_arrow_text
from jlink.core.wording import counted
from jlink.core.work import in_threads

FIXED = ("model", "names", "labels")  # options of `link` that an update supplies itself


def update(old: State, tables: Sequence[object], given: Mapping[str, Any]) -> State:
    """As `Linkage.update` describes it. Nothing is written, and `old` is left as it is."""
    options, labels = _options(old, len(tables), given), old.inputs.labels
    inputs = open_tables(tables, options.get("id"), labels, options.get("executor"))
    read = _with_arrow_text(inputs, old)
    found = _found(old, read)
    fresh = np.ones(inputs.starts[-1], bool)
    fresh[found.rows[found.unchanged]] = False
    judged, again = _carried(old.judged, found)

    learned_from = old.register.learned_from if old.register else float(old.base_fit.probability.sum())
    # Tables that were read from files are not read again, and those on a cluster stay there.
    sources = inputs.tables if inputs.in_memory else tables
    changed = _changed(old.options, given)
    increment = None if changed else _increment(old, read, found)
    new, reason = (
        (type(old)(inputs, increment.fit, old.left_out, old.options), None)
        if increment
        else _with_old_model(old, sources, options, changed)
    )
    reason = reason or reason_to_refit(new.base_fit, fresh, learned_from) if new else reason
    if reason or new is None:
        known = vd.verdict_table(judged, inputs).dropna(subset="match")
        taught = {"labels": known} if old.refitted and len(known) else {}
        new = linked(type(old), sources, options | taught | {"names": labels})
        learned_from = float(new.base_fit.probability.sum())
    new.inputs, new.refitted = inputs, old.refitted
    new.options = {
        name: value for name, value in (new.options | options).items() if name in old.options | new.options
    }
    for later in old.passes:
        add_second_pass(new, later)
    cutoffs = {name: given[name] for name in CUTOFFS if name in given} or asdict(old.cutoffs)
    new.set_cutoffs(**cutoffs)

    outdated = {
        pair: word
        for part in _carried({pair: old.outdated[pair] for pair in old.to_judge_again}, found)
        for pair, word in part.items()
    }
    judging.take_over(new, judged, _carried(old.audited, found)[0], outdated | again)
    if gone := len(old.judged) - len(judged) - len(again):
        new.notice = f"Left out {counted(gone, 'decision')} on records that are no longer in the tables."
    if old.journal:
        judging.resume(new, old.journal.folder)
    note = f"The model was fitted again, since {reason}." if reason else "The model was kept."
    staleness = increment.staleness if increment and not reason else 0
    new.register = _register(old, new, found, learned_from, note, staleness)
    return new


def changes(linkage: LinkageState) -> pd.DataFrame:
    """As `Linkage.changes` describes it."""
    if linkage.register is None:
        none = np.zeros(0, np.int64)
        return change_rows(0, None, none, pd.Index([]), none, none)
    return linkage.register.changes(linkage.inputs, linkage.entity, evidence.to_review(linkage))


def history(linkage: LinkageState) -> pd.DataFrame:
    return linkage.register.history(changes(linkage)) if linkage.register else changes(linkage)


def _options(old: LinkageState, tables: int, given: Mapping[str, Any]) -> dict[str, Any]:
    if tables != len(old.inputs.labels):
        raise JlinkError(
            f"{tables} tables were given, and {len(old.inputs.labels)} were linked; give all of "
            f"{', '.join(old.inputs.labels)} as they are now, each with its old rows and its new"
        )
    for name in set(FIXED) & set(given):
        raise JlinkError(f"`{name}` does not apply to an update; leave it out")
    if "block" not in given and not isinstance(old.options.get("block", ""), str | list | tuple):
        raise JlinkError(
            "the linkage was blocked by a table of pairs; give today's as `block`, or block=None"
        )
    merged = (old.options | dict(given)).items()
    for name, value in merged:
        if isinstance(value, Mapping) and any(isinstance(one, Omitted) for one in value.values()):
            raise JlinkError(
                f"a saved linkage does not hold the code or values in `{name}`; give that option again"
            )
    return {name: value for name, value in merged if value is not None and name not in CUTOFFS}


def _with_arrow_text(inputs: Inputs, old: LinkageState) -> Inputs:
    """The compared columns are read twice, and so converted once. A user's function gets them as they are."""
    on = old.options.get("on")
    if not inputs.in_memory or (isinstance(on, Mapping) and any(map(callable, on.values()))):
        return inputs
    tables = [table.copy(deep=False) for table in inputs.tables]
    for table, compared in zip(tables, old.digests.columns, strict=True):
        for name in table.columns:
            if str(name) in compared and table[name].dtype == object:
                table[name] = as_arrow_text(table[name])
    return replace(inputs, tables=tables)


def _changed(options: Mapping[str, Any], given: Mapping[str, Any]) -> list[str]:
    """The options that were `given` another value. A table or an array always counts as another."""

    def same(new: object, earlier: object) -> bool:
        plain = str | Real | list | tuple | dict | None
        return isinstance(new, plain) and isinstance(earlier, plain) and new == earlier

    return [
        name for name, value in given.items() if name not in CUTOFFS and not same(value, options.get(name))
    ]


def _increment(old: LinkageState, inputs: Inputs, found: Found) -> Increment | None:
    """None if all the pairs must be compared."""
    try:
        return incremented(old, inputs, found)
    except JlinkError:  # as when a field is gone, which comparing them all then reports
        return None


def _with_old_model(
    old: State, sources: Sequence[object], options: dict[str, Any], changed: Sequence[str]
) -> tuple[State | None, str | None]:
    """Or else why it cannot be used."""
    if decisive := [name for name in changed if name in ("on", "m", "u", "roles")]:
        return None, f"`{decisive[0]}` was given"
    unpinned = {name: value for name, value in options.items() if name not in ("m", "u")}
    try:
        return linked(type(old), sources, unpinned | {"names": old.inputs.labels, "model": old}), None
    except JlinkError as error:  # a fault in the tables or the options comes again without the model
        return None, str(error).split(";")[0]


def _found(old: LinkageState, inputs: Inputs) -> Found:
    """In stacked rows."""
    find = partial(_found_in_table, _digests(old, inputs), Digests(inputs, []))
    parts = in_threads(find, range(len(inputs.labels)), "Finding the earlier records")
    return Found(*map(np.concatenate, zip(*parts, strict=True)))


def _found_in_table(before: Digests, now: Digests, source: int) -> Found:
    inputs, label = now.inputs, now.inputs.labels[source]
    ids, ids_now = before.ids[source], now.ids[source]
    digests, digests_now = before.own(source), now.over(source, before.columns[source])
    keyed = inputs.id_columns[source] is not None
    if digests_now is None and not keyed:
        raise JlinkError(
            f"{label} has no id column, and its earlier records cannot be told by their values; give it the "
            "columns that it had and, if the linkage was saved by jlink 0.2, load that with its tables first"
        )
    found = find_again(ids, digests, ids_now, digests_now, keyed)
    if keyed and found.unchanged.mean() < 0.5:
        by_values = find_again(ids, digests, ids_now, digests_now, keyed=False)
        if by_values.unchanged.sum() > 2 * found.unchanged.sum():  # the ids have been dealt out anew
            found, keyed = by_values, False
    if not keyed and (before.inputs.id_columns[source] is not None or _numbered(inputs.ids[source], found)):
        found = found._replace(rows=np.where(found.unchanged, found.rows, -1))
    if (found.rows < 0).all():
        raise JlinkError(
            f"none of the earlier records of {label} is in the table given for it; give each table whole, with "
            f"its old rows and its new, in the order {', '.join(inputs.labels)}"
        )
    return found.stacked(inputs.starts[source])


def _numbered(ids: pd.Index, found: Found) -> bool:
    """Whether the labels are row numbers that have shifted, and so say nothing of who a changed row is."""
    kept = np.flatnonzero(found.unchanged)
    return ids.equals(pd.RangeIndex(len(ids))) and not (len(kept) and (found.rows[kept] == kept).all())


def _digests(old: LinkageState, inputs: Inputs) -> Digests:
    """A file of format 1 has none for its records, but can tell whether they are all still there as they were."""
    if isinstance(saved := old.inputs, IdsOnly) and saved.records is None:
        with suppress(JlinkError):
            rows = [
                inputs.rows_of(ids.to_series(), at) - inputs.starts[at] for at, ids in enumerate(saved.ids)
            ]
            whole = with_tables(
                saved, [table.take(some) for table, some in zip(inputs.tables, rows, strict=True)]
            )
            return Digests(whole, [list(map(str, names)) for names in saved.names])
    return old.digests


def _carried(verdicts: vd.Verdicts, found: Found) -> tuple[dict[vd.Pair, str], dict[vd.Pair, str]]:
    """Those whose records are unchanged, and those of which one was corrected."""
    kept: dict[vd.Pair, str] = {}
    again: dict[vd.Pair, str] = {}
    for pair, word in verdicts.items():
        left, right = sorted(found.rows[list(pair)].tolist())
        if left >= 0:
            (kept if found.unchanged[list(pair)].all() else again)[left, right] = word
    return kept, again


def _register(
    old: LinkageState, new: LinkageState, found: Found, learned_from: float, note: str, staleness: float
) -> Register:
    entity, stays = old.entity, found.rows >= 0
    update = old.register.update + 1 if old.register else 1
    unused = max(old.register.unused if old.register else 0, int(entity.max()) + 1)
    earlier = np.full(new.inputs.starts[-1], -1)
    earlier[found.rows[stays]] = entity[stays]
    issued = lasting_numbers(new.entity_at(new.cutoffs), earlier, unused)
    rows = np.flatnonzero(~stays)
    gone = change_rows(
        update, GONE, old.inputs.source(rows), old.inputs.ids_of(rows), 0 * rows - 1, entity[rows]
    )
    left, right = np.sort(found.rows[evidence.to_review(old)], axis=1).T
    return Register(
        update=update,
        earlier=earlier,
        issued=issued,
        first_new=unused,
        unused=max(unused, int(issued.max()) + 1),
        awaiting=pack(left, right)[left >= 0],
        past=stacked([gone[:0], history(old), gone]),
        learned_from=learned_from,
        model_note=note,
        corrected=int((stays & ~found.unchanged).sum()),
        staleness=staleness,
    )
