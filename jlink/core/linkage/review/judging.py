"""Give verdicts, take them back, and keep them in step with the journal."""

from os import PathLike

from jlink.core.linkage.results.state import LinkageState
from jlink.core.linkage.verdicts import verdicts as vd
from jlink.core.linkage.verdicts.journal import Entry, Journal, without_pairs_of


def take_over(
    linkage: LinkageState, judged: vd.Verdicts, audited: vd.Verdicts, outdated: vd.Verdicts
) -> None:
    """The verdicts of an earlier linkage. Those that today's tables contradict are offered again."""
    linkage.judged, linkage.audited = judged, audited
    linkage.outdated = {**outdated, **_withdraw_contradictions(linkage)}
    linkage.apply()


def judge(linkage: LinkageState, verdicts: vd.Verdicts, audit: bool = False) -> None:
    """One step, which `undo` takes back."""
    _catch_up(linkage)
    book = linkage.audited if audit else linkage.judged
    if changes := {pair: word for pair, word in verdicts.items() if book.get(pair, vd.WITHDRAWN) != word}:
        _commit(linkage, Entry(changes, audit))


def undo(linkage: LinkageState, audit: bool = False) -> list[vd.Pair]:
    """Take back the last step, and say which pairs it concerned."""
    _catch_up(linkage)
    steps = [step for step in linkage.undoing if step.audit == audit]
    if steps:
        _commit(linkage, steps[-1])
    return list(steps[-1].verdicts) if steps else []


def _catch_up(linkage: LinkageState) -> None:
    """Take in what other kernels have written to the journal. No undo here reverses it."""
    entries = linkage.journal.read() if linkage.journal else []
    for entry in entries:
        name = "audited" if entry.audit else "judged"
        setattr(linkage, name, vd.updated(getattr(linkage, name), entry.verdicts))
        linkage.undoing = without_pairs_of(entry, linkage.undoing)
    if entries:
        _withdraw_contradictions(linkage)
        linkage.apply()
        linkage.notify()


def _commit(linkage: LinkageState, entry: Entry) -> None:
    if not entry.audit:
        linkage.require_consistent(vd.updated(linkage.judged, entry.verdicts))
    if linkage.journal:
        linkage.journal.write(entry)
    _enter(linkage, entry)
    if not entry.audit:
        linkage.apply()
    linkage.notify()


def _enter(linkage: LinkageState, entry: Entry) -> None:
    book = linkage.audited if entry.audit else linkage.judged
    if not entry.undo:
        before = {pair: book.get(pair, vd.WITHDRAWN) for pair in entry.verdicts}
        linkage.undoing.append(Entry(before, entry.audit, undo=True))
    elif undone := [at for at, step in enumerate(linkage.undoing) if step == entry]:
        del linkage.undoing[undone[-1]]
    linkage.forget_posterior()
    setattr(linkage, "audited" if entry.audit else "judged", vd.updated(book, entry.verdicts))


def resume(linkage: LinkageState, folder: str | PathLike[str]) -> None:
    """As `Linkage.resume` describes it."""
    journal = Journal(linkage.digests, folder)
    if linkage.journal and linkage.journal.folder == journal.folder:
        return
    entries, linkage.journal = journal.read(), journal
    for entry in entries:
        _enter(linkage, entry)
    clashing = _withdraw_contradictions(linkage) if entries else {}
    written = {pair for entry in entries for pair in entry.verdicts}
    restored = len(written & linkage.judged.keys()) + len(written & linkage.audited.keys())
    linkage.notice = journal.notice(restored, len(clashing)) or linkage.notice
    linkage.outdated = {**linkage.outdated, **journal.outdated}
    if entries or journal.outdated:
        linkage.apply()
        linkage.notify()


def _withdraw_contradictions(linkage: LinkageState) -> vd.Verdicts:
    """Gives the verdicts that were withdrawn."""
    judged = linkage.judged
    clashing = {pair: judged[pair] for pair in vd.contradictions(judged, linkage.base_fit, linkage.positions)}
    linkage.judged = vd.updated(judged, dict.fromkeys(clashing, vd.WITHDRAWN))
    return clashing
