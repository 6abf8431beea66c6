"""Journals of format 1: a file for each set of tables, named by a digest of them all."""

import hashlib
import json
from pathlib import Path

from jlink.core.errors import JlinkError
from jlink.core.linkage.register.digests import digest, digest_of, id_texts
from jlink.core.linkage.store.inputs import Inputs
from jlink.core.linkage.verdicts.verdicts import WORDS, Verdicts


def any_in(folder: Path) -> bool:
    return any(folder.glob("[0-9]*-*.jsonl"))


def read(folder: Path, inputs: Inputs) -> tuple[dict[str, tuple[Verdicts, bool, bool]], int]:
    """Each step's verdicts, audit and undo, by its file and line; and how many lines were damaged."""
    prefix = "x".join(map(str, inputs.sizes))
    # Where no file has these sizes, the tables need not be read through.
    if not any(folder.glob(f"{prefix}-*.jsonl")):
        return {}, 0
    path, ids = folder / f"{prefix}-{_fingerprint(inputs)}.jsonl", list(map(id_texts, inputs.ids))
    try:
        lines = path.read_bytes().splitlines() if path.exists() else []
    except OSError as error:
        raise JlinkError(f"cannot read {path} ({error.strerror}); mend or move it") from None

    def row(source: int, id: str) -> int:
        return int(ids[source].get_loc(id) + inputs.starts[source])

    steps, damaged = {}, 0
    for number, line in enumerate(filter(bytes.strip, lines), 1):
        try:
            content = json.loads(line)
            verdicts = {
                (row(*pair[:2]), row(*pair[2:4])): WORDS[WORDS.index(pair[4])] for pair in content["pairs"]
            }
            steps[f"{path.name}:{number}"] = verdicts, bool(content["audit"]), bool(content["undo"])
        except (ValueError, LookupError, TypeError):
            damaged += 1
    return dict(steps), damaged


def _fingerprint(inputs: Inputs) -> str:
    """Changes with any id, column name or value, but not with the order of rows or of columns."""
    parts = [getattr(inputs, "digests", [])]  # of the values that a loaded linkage no longer holds
    for source, (table, ids) in enumerate(zip(inputs.samples, map(id_texts, inputs.ids), strict=True)):
        names, order = sorted(table.columns, key=str), ids.argsort()
        parts += [
            list(map(str, names)),
            digest(ids[order].to_frame()),
            digest_of(inputs, source, names, order),
        ]
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:20]
