"""Make records of tables that are in memory."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from jlink.core.kernels import tight_kernel
from jlink.core.linkage.comparators.custom import Custom
from jlink.core.linkage.comparators.kinds import kind_of
from jlink.core.linkage.schema.spec import FieldSpec
from jlink.core.linkage.store import arrange
from jlink.core.linkage.store.arrange import Arrangement, Keep
from jlink.core.linkage.store.records import Field, LocalRecords
from jlink.core.linkage.values.texts import number_hashes
from jlink.core.linkage.values.vocabulary import Coded, Vocabulary
from jlink.core.memory import require_memory
from jlink.core.work import in_threads


def records_in_memory(
    tables: Sequence[pd.DataFrame], labels: Sequence[str], specs: Sequence[FieldSpec], keep: Keep, seed: int
) -> tuple[LocalRecords, dict[str, str]]:
    sizes = list(map(len, tables))
    arrange.require_numberable(sizes)
    require_memory(
        sum(sizes) * (130 + 20 * len(specs)),
        f"linking {sum(sizes):,} records on {len(specs)} columns",
        "choose columns with `on`, or give folders of Parquet files and a Dask cluster as `executor`",
    )

    def code(spec: FieldSpec) -> tuple[FieldSpec, Coded | None]:
        parts = [spec.read(at, table) for at, table in enumerate(tables)]
        spec = replace(spec, kind=spec.kind or kind_of(parts))
        if keep is Keep.USEFUL and arrange.numbers_rows(spec.kind, parts):
            return spec, None
        return spec, spec.comparator.code(parts, spec.name, labels)

    def hashes(fields: Sequence[tuple[FieldSpec, Coded]], table: int) -> np.ndarray:
        return arrange.hash_records([(one.codes[table], one.hashes) for _, one in fields], sizes[table], seed)

    def count(field: tuple[FieldSpec, Coded]) -> Vocabulary:
        (spec, coded), wanted = field, arrangement.firsts
        sites = [field, *(one for one in fields if one[0].role == "address")]
        if spec.kind == "title" and len(sites) > 1:  # a firm's name is as common as its addresses are many
            wanted = [
                number_hashes(hashes(sites, at), np.ones(size, bool))[1] for at, size in enumerate(sizes)
            ]
        return spec.comparator.vocabulary(coded, coded.counts(wanted))

    found = in_threads(code, specs, "Reading columns")
    pa.default_memory_pool().release_unused()
    left_out = {spec.name: "is a row number" for spec, coded in found if coded is None}
    fields = [(spec, coded) for spec, coded in found if coded is not None]
    by_table = in_threads(lambda table: hashes(fields, table), range(len(tables)), "Arranging")
    arrangement = Arrangement.of(by_table, [spec for spec, _ in fields])
    vocabularies = in_threads(count, fields, "Counting values")
    for (spec, _), vocabulary in zip(fields, vocabularies, strict=True):
        left_out |= {spec.name: why} if (why := arrange.why_useless(vocabulary.frequencies, keep)) else {}
    kept = [
        (*field, one)
        for field, one in zip(fields, vocabularies, strict=True)
        if field[0].name not in left_out
    ]
    arrange.require_some(kept, left_out)

    def codes_of(table: int) -> np.ndarray:
        codes = np.empty((sizes[table], len(kept)), np.int32)
        for index, (_, coded, _) in enumerate(kept):
            _put_column(coded.codes[table], index, codes)
        return codes.take(arrangement.orders[table], axis=0)

    records = LocalRecords(
        fields=[Field(spec, vocabulary.frequencies) for spec, _, vocabulary in kept],
        sources=arrangement.sources,
        starts=arrangement.starts,
        rows=arrangement.rows,
        signed=True,
        vocabularies=[vocabulary for _, _, vocabulary in kept],
        codes=np.concatenate(in_threads(codes_of, arrangement.sources, "Arranging")),
        custom={spec.name: _custom(spec, tables) for spec, _, _ in kept if spec.likeness},
    )
    return records, left_out


def _custom(spec: FieldSpec, tables: Sequence[pd.DataFrame]) -> Custom:
    stacked = [
        source.originals(table).to_numpy(object) if source else np.full(len(table), None)
        for source, table in zip(spec.sources, tables, strict=True)
    ]
    assert spec.likeness
    return Custom(spec.name, spec.likeness, *pd.factorize(np.concatenate(stacked)))


@tight_kernel
def _put_column(column: np.ndarray, index: int, codes: np.ndarray) -> None:
    for row in range(len(column)):
        codes[row, index] = column[row]
