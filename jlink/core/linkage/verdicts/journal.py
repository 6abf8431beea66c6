"""Verdicts on disk: one file in a folder, only ever added to, that holds ids and digests but no other values."""

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from jlink.core.errors import JlinkError
from jlink.core.linkage.register.digests import Digests
from jlink.core.linkage.verdicts import journal_1
from jlink.core.linkage.verdicts.following import Followed, Line, follow, line_of, parsed
from jlink.core.linkage.verdicts.verdicts import WITHDRAWN, Pair, Verdicts
from jlink.core.wording import counted

FOLDER, FILE = "jlink-review", "verdicts.jsonl"
FORMAT = 2


class Entry(NamedTuple):
    verdicts: Verdicts
    audit: bool = False
    undo: bool = False


def without_pairs_of(later: Entry, steps: list[Entry]) -> list[Entry]:
    """The steps, less the pairs that a later one has decided again."""
    taken = later.verdicts.keys()
    left = (
        step._replace(verdicts={pair: word for pair, word in step.verdicts.items() if pair not in taken})
        if step.audit == later.audit
        else step
        for step in steps
    )
    return [step for step in left if step.verdicts]


class Journal:
    """All the linkages of a folder share it. Each reads only the verdicts on its own records."""

    def __init__(self, digests: Digests, folder: str | os.PathLike[str] = FOLDER) -> None:
        self.digests, self.folder = digests, Path(folder).expanduser().absolute()
        self.path = self.folder / FILE
        self.outdated: dict[Pair, str] = {}  # verdicts of review on records that have changed since
        self.damaged = 0  # the lines that could not be read
        self._gone: dict[object, str] = {}  # those on records that are no longer there
        self._foreign = False  # whether any are on other tables
        self._seen: int | None = None  # bytes
        self._own: list[bytes] = []  # the lines written since then

    def write(self, entry: Entry) -> None:
        try:
            self._append([self._line(entry)])
        except OSError as error:
            raise JlinkError(
                f"the decision was not made, as it could not be written to {self.folder} ({error.strerror}); "
                "choose another folder with `.resume(folder)`"
            ) from None

    def _line(self, entry: Entry) -> dict:
        return {"format": FORMAT, "audit": entry.audit, "undo": entry.undo} | line_of(
            entry.verdicts, self.digests
        )

    def _append(self, lines: Iterable[dict]) -> None:
        texts = [json.dumps(line).encode() for line in lines]
        self.folder.mkdir(parents=True, exist_ok=True)
        with open(self.path, "ab", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            file.write(
                b"".join(b"\n" + text for text in texts)
            )  # a line that a crash cut short does not spoil the next
            file.flush()
            os.fsync(file.fileno())
        self._own += texts

    def read(self) -> list[Entry]:
        """The steps that were not yet read or written here: all at first, and then those of other kernels."""
        first, lines = self._seen is None, self._new_lines()
        if first:  # what came from format 1 is older than the rest, wherever it stands
            lines = sorted([*lines, *self._migrated(lines)], key=lambda line: line.origin is None)
        entries = []
        for line, found in zip(lines, follow(lines, self.digests), strict=True):
            self._take_note(line, found)
            if found.kept:
                entries.append(Entry(found.kept, line.audit, line.undo))
        return entries

    def _take_note(self, line: Line, found: Followed) -> None:
        self._foreign |= not any(found)
        if not line.audit:
            self._gone |= found.gone
            notes = self.outdated | found.changed | dict.fromkeys(found.kept, WITHDRAWN)
            if found.changed or self.outdated:
                self.outdated = {pair: word for pair, word in notes.items() if word != WITHDRAWN}

    def _new_lines(self) -> list[Line]:
        texts, self._seen = [], self._seen or 0
        try:
            if self.path.exists():
                with open(self.path, "rb") as file:
                    file.seek(self._seen)
                    texts, self._seen = file.read().splitlines(), file.tell()
        except OSError as error:
            raise JlinkError(f"cannot read {self.path} ({error.strerror}); mend or move it") from None
        lines = []
        for text in filter(bytes.strip, texts):
            if self._own and text == self._own[0]:
                del self._own[0]
                continue
            try:
                content = json.loads(text)
                if content["format"] > FORMAT:
                    raise JlinkError(f"{self.path} was written by a newer jlink; upgrade, or move the file")
                lines.append(parsed(content))
            except JlinkError:
                raise
            except (ValueError, LookupError, TypeError):
                self.damaged += 1
        return lines

    def _migrated(self, lines: list[Line]) -> list[Line]:
        """The steps in these tables' journal of format 1 that are not here yet. That file stays as it is."""
        steps, damaged = journal_1.read(self.folder, self.digests.inputs)
        self.damaged += damaged
        self._foreign |= not steps and journal_1.any_in(self.folder)
        done = {line.origin for line in lines}
        new = [
            self._line(Entry(*step)) | {"from": origin}
            for origin, step in steps.items()
            if origin not in done
        ]
        if new:
            with suppress(OSError):  # in a folder that cannot be written to, they are read anew each time
                self._append(new)
        return list(map(parsed, new))

    def notice(self, restored: int, clashing: int) -> str:
        """What to tell the user after reading."""
        gone = sum(word != WITHDRAWN for word in self._gone.values())
        said = {
            f"Restored {counted(restored, 'decision')} from {self.name}.": restored,
            f"Left out {clashing:,} that would give a record two partners or contradict others.": clashing,
            f"Left out {counted(gone, 'decision')} on records that are no longer in the tables.": gone,
            f"Skipped {counted(self.damaged, 'damaged line')} of the journal.": self.damaged,
            f"The decisions in {self.folder.name}/ are about other records, and were not applied.": (
                self._foreign and not (restored or gone or self.outdated)
            ),
        }
        return " ".join(sentence for sentence, count in said.items() if count)

    @property
    def name(self) -> str:
        return f"{self.folder.name}/{self.path.name}"
