"""Verdicts on disk: a file for each set of tables, only ever added to, that holds ids and no other values."""

import hashlib
import json
import os
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from jlink.core.errors import JlinkError
from jlink.core.linkage.review.verdicts import WORDS, Verdicts
from jlink.core.linkage.schema.inputs import Inputs
from jlink.core.tables.frames import TEXT

FOLDER = "jlink-review"
FORMAT = 1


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
    def __init__(self, inputs: Inputs, folder: str | os.PathLike[str] = FOLDER) -> None:
        self.inputs, self.folder = inputs, Path(folder).expanduser().absolute()
        self.damaged = 0  # the lines that could not be read
        self._seen = 0  # bytes
        self._own: list[bytes] = []  # the lines written since then
        self._prefix = "x".join(map(str, inputs.sizes))

    @cached_property
    def path(self) -> Path:
        return self.folder / f"{self._prefix}-{fingerprint(self.inputs)}.jsonl"

    @property
    def alike(self) -> list[Path]:
        """The journals of tables of these sizes. Where there is none, the tables need not be read through."""
        return sorted(self.folder.glob(f"{self._prefix}-*.jsonl"))

    def write(self, entry: Entry) -> None:
        rows = np.array(list(entry.verdicts)).ravel()
        records = list(zip(self.inputs.source(rows).tolist(), self._ids(rows), strict=True))
        pairs = zip(records[::2], records[1::2], entry.verdicts.values(), strict=True)
        line = {"format": FORMAT, "audit": entry.audit, "undo": entry.undo}
        text = json.dumps(line | {"pairs": [[*left, *right, word] for left, right, word in pairs]})
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with open(self.path, "ab", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
                file.write(b"\n" + text.encode())  # a line that a crash cut short does not spoil the next
                file.flush()
                os.fsync(file.fileno())
            self._own.append(text.encode())
        except OSError as error:
            raise JlinkError(
                f"the decision was not made, as it could not be written to {self.folder} ({error.strerror}); "
                "choose another folder with `.resume(folder)`"
            ) from None

    def read(self) -> list[Entry]:
        """The steps that were not yet read or written here: all at first, and then those of other kernels."""
        if not self.alike or not self.path.exists():
            return []
        try:
            with open(self.path, "rb") as file:
                file.seek(self._seen)
                lines, self._seen = file.read().splitlines(), file.tell()
        except OSError as error:
            raise JlinkError(f"cannot read {self.path} ({error.strerror}); mend or move it") from None
        entries = []
        for line in filter(bytes.strip, lines):
            if self._own and line == self._own[0]:
                del self._own[0]
                continue
            try:
                content = json.loads(line)
                if content["format"] > FORMAT:
                    raise JlinkError(f"{self.path} was written by a newer jlink; upgrade, or move the file")
                entries.append(self._entry(content))
            except JlinkError:
                raise
            except (ValueError, LookupError, TypeError):
                self.damaged += 1
        return entries

    def notice(self, restored: int, clashing: int) -> str:
        """What to tell the user after reading."""
        if not self.alike:
            return ""
        if not self.path.exists():
            return f"The decisions in {self.folder.name}/ are about other tables, and were not applied."
        said = {
            f"Restored {restored:,} decision{'s' * (restored != 1)} from {self.name}.": restored,
            f"Left out {clashing:,} that would give a record two partners or contradict others.": clashing,
            f"Skipped {self.damaged:,} damaged line{'s' * (self.damaged != 1)} of the journal.": self.damaged,
        }
        return " ".join(sentence for sentence, count in said.items() if count)

    @property
    def name(self) -> str:
        return f"{self.folder.name}/{self.path.name}"

    def _entry(self, content: dict) -> Entry:
        verdicts = {
            (self._row(left_source, left), self._row(right_source, right)): WORDS[WORDS.index(word)]
            for left_source, left, right_source, right, word in content["pairs"]
        }
        return Entry(verdicts, bool(content["audit"]), bool(content["undo"]))

    @cached_property
    def _texts(self) -> list[pd.Index]:
        return _texts(self.inputs)

    def _ids(self, rows: np.ndarray) -> list[str]:
        sources = self.inputs.source(rows)
        return [
            self._texts[at][row] for at, row in zip(sources, rows - self.inputs.starts[sources], strict=True)
        ]

    def _row(self, source: int, id: str) -> int:
        return int(self._texts[source].get_loc(id) + self.inputs.starts[source])


def fingerprint(inputs: Inputs) -> str:
    """Changes with any id, column name or value, but not with the order of rows or of columns."""
    from jlink.core.linkage.io.identities import digest, digest_of

    parts = [getattr(inputs, "digests", [])]  # of the values that a loaded linkage no longer holds
    for source, (table, ids) in enumerate(zip(inputs.samples, _texts(inputs), strict=True)):
        names, order = sorted(table.columns, key=str), ids.argsort()
        parts += [
            list(map(str, names)),
            digest(ids[order].to_frame()),
            digest_of(inputs, source, names, order),
        ]
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:20]


def _texts(inputs: Inputs) -> list[pd.Index]:
    """The ids as text; in a column of mixed types as Python writes them, so that 1 is not "1"."""
    mixed = (ids.inferred_type.startswith("mixed") for ids in inputs.ids)
    texts = (ids.map(repr) if mix else ids for ids, mix in zip(inputs.ids, mixed, strict=True))
    return [text.astype(TEXT).fillna("") for text in texts]
