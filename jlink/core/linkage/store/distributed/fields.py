"""Columns that are read and cleaned part by part, each part in the light of a sample of them all."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dask import delayed

from jlink.core.errors import JlinkError
from jlink.core.linkage.comparators.kinds import kind_of
from jlink.core.linkage.schema.spec import FieldSpec
from jlink.core.linkage.store import arrange
from jlink.core.linkage.store.arrange import Arrangement, Keep
from jlink.core.linkage.store.distributed.cluster import Cluster
from jlink.core.linkage.store.distributed.pieces import Layout, counted
from jlink.core.linkage.store.distributed.records import DistributedRecords
from jlink.core.linkage.store.distributed.tables import Parted
from jlink.core.linkage.values.distinct import Distinct, distinct
from jlink.core.linkage.values.texts import Texts, hashes_of
from jlink.core.linkage.values.vocabulary import Coded
from jlink.core.memory import require_memory
from jlink.core.work import spans

CONTEXT = 10_000  # distinct texts of each table, which show every part how dates and numbers are written


def records_on_cluster(
    tables: Sequence[Parted], specs: Sequence[FieldSpec], keep: Keep, seed: int
) -> tuple[DistributedRecords, dict[str, str]]:
    sizes = list(map(len, tables))
    arrange.require_numberable(sizes)
    what = f"the result of linking {sum(sizes):,} records on {len(specs)} columns"
    require_memory(sum(sizes) * (50 + 6 * len(specs)), what, "link region by region")
    for spec in specs:
        _require_row_wise(spec, tables)
    cluster = Cluster.of(
        tables[0].client, sum(sizes), max(table.sizes.sum() / len(table) for table in tables)
    )
    parts = [
        (at, rows)
        for at, size in enumerate(sizes)
        for rows in spans(size, -(-size // -(-size // cluster.part)))
    ]
    starts = np.cumsum([0, *(rows.stop - rows.start for _, rows in parts)])
    layout = Layout(cluster, np.array([source for source, _ in parts]), starts)
    # In one graph, so that each part of a table is read once, and let go.
    frames = [(source, tables[source].part(rows)) for source, rows in parts]
    readers = [cluster.sent("read", spec.read) for spec in specs]
    raw = cluster.started([read(source, frame) for source, frame in frames for read in readers])
    by_field = [raw[index :: len(specs)] for index in range(len(specs))]
    del raw
    found = [_cleaned_field(spec, by_field.pop(0), layout, tables, keep) for spec in specs]
    left_out = {spec.name: "is a row number" for spec, values in found if not values}
    found = [(spec, values) for spec, values in found if values]

    tasks = [
        delayed(_hashes)([values[part] for _, values in found], int(size), seed)
        for part, size in enumerate(np.diff(starts))
    ]
    hashes = np.split(np.concatenate(cluster.results(tasks, "Arranging")), np.cumsum(sizes)[:-1])
    arrangement = Arrangement.of(hashes, [spec for spec, _ in found])
    wanted = [
        first if isinstance(first := arrangement.firsts[at], slice) else first[rows] for at, rows in parts
    ]
    order, placed = layout.placed(arranged := arrangement.rows)
    fields = [counted(spec, layout, values, wanted, order) for spec, values in found]
    left_out |= {
        field.name: why for field, _ in fields if (why := arrange.why_useless(field.frequencies, keep))
    }
    fields = [field for field in fields if field[0].name not in left_out]
    arrange.require_some(fields, left_out)
    return DistributedRecords.of(fields, layout, arrangement, arranged, placed), left_out


def _require_row_wise(spec: FieldSpec, tables: Sequence[Parted]) -> None:
    if spec.likeness or spec.kind == "title":
        raise JlinkError(
            f"{spec.name!r} is compared {'by a function' if spec.likeness else 'as a title'}, which needs the tables "
            "in memory; name another comparison, or leave `executor` out"
        )
    for source, table in zip(spec.sources, tables, strict=True):
        rest = slice(max(1, len(table.sample) // 2), None)
        if source and not source.columns and len(table.sample) > 1:
            alone, among = (
                source.originals(table.sample.iloc[rest]),
                source.originals(table.sample).iloc[rest],
            )
            if distinct(alone).spelt() != distinct(among).spelt():
                raise JlinkError(
                    f"field {spec.name!r} depends on other rows of {table.label} than its own, and a "
                    "worker sees only some; add it to the table as a column first"
                )


def _cleaned_field(
    spec: FieldSpec, raw: list[Any], layout: Layout, tables: Sequence[Parted], keep: Keep
) -> tuple[FieldSpec, list[Any]]:
    """With the futures of each part's cleaned values, or with none if the field only numbers the rows."""
    cluster, label = layout.cluster, f"Reading {spec.name}"
    by_table = [[raw[part] for part in np.flatnonzero(layout.sources == at)] for at in range(len(tables))]
    tasks = [
        delayed(_merged)([delayed(Distinct.lowest)(part, CONTEXT) for part in table]) for table in by_table
    ]
    found = zip(cluster.results(tasks, label), tables, strict=True)
    samples = [Distinct(texts, np.broadcast_to(0, len(table))) for texts, table in found]
    spec = replace(spec, kind=spec.kind or kind_of(samples))
    numbering = (
        arrange.are_row_numbers(
            cluster.results([delayed(arrange.whole_range)(part) for part in own], label), len(table)
        )
        for own, table in zip(by_table, tables, strict=True)
    )
    if keep is Keep.USEFUL and spec.kind in ("number", "code") and all(numbering):
        return spec, []
    contexts = [pc.unique(sample.texts[: CONTEXT * spec.comparator.contextual]) for sample in samples]
    clean = cluster.sent(
        "clean", partial(_cleaned, replace(spec, sources=()), contexts, [one.label for one in tables])
    )
    return spec, cluster.started([clean(int(at), part) for at, part in zip(layout.sources, raw, strict=True)])


def _merged(samples: list[pa.Array]) -> pa.Array:
    return Distinct(pc.unique(pa.concat_arrays(samples)), np.zeros(0)).lowest(CONTEXT)


def _cleaned(
    spec: FieldSpec, contexts: list[pa.Array], labels: Sequence[str], source: int, part: Distinct
) -> Distinct:
    """Without the cleaned texts that repeat or say nothing."""
    texts = list(contexts)
    if len(contexts[source]):
        texts[source] = pc.unique(pa.concat_arrays([contexts[source], part.texts]))
        places = pc.index_in(part.texts, texts[source]).to_numpy()
    else:
        texts[source], places = part.texts, np.arange(len(part.texts))
    own = (
        spec.comparator.cleaned(texts, spec.name, labels).arrow().take(sum(map(len, texts[:source])) + places)
    )
    coded = Coded.of(Texts.of(own), [len(own)], [part.rows], hashes_of(spec.comparator.fillers))
    return Distinct(coded.arrow(), coded.codes[0])


def _hashes(parts: Sequence[Distinct], rows: int, seed: int) -> np.ndarray:
    return arrange.hash_records([(part.rows, Texts.of(part.texts).hashes()) for part in parts], rows, seed)
