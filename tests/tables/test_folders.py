"""A folder of Parquet files is one table."""

from datetime import datetime

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support.frames import with_text

import jlink
from jlink import JlinkError
from jlink.core import memory
from jlink.core.tables.parquet import row_groups

TABLE = pd.DataFrame(
    {"name": list("abcdefghijkl"), "code": [f"{n:03}" for n in range(12)], "age": range(12)}
).pipe(with_text)


def test_files_are_read_in_the_order_of_their_numbers(tmp_path):
    for number in range(12):
        TABLE.iloc[[number]].to_parquet(tmp_path / f"part.{number}.parquet", index=False)
    (tmp_path / "_SUCCESS").touch()
    (tmp_path / "_temporary").mkdir()
    TABLE.to_parquet(tmp_path / "_temporary" / "unfinished.parquet")
    pd.testing.assert_frame_equal(jlink.read(tmp_path), TABLE)


def test_types_are_widened_and_folder_names_become_columns(tmp_path):
    for region, part in (("north", TABLE[:6]), ("south", TABLE[6:].assign(name=None, age=0.5))):
        (tmp_path / f"region={region}").mkdir()
        part.to_parquet(tmp_path / f"region={region}" / "0.parquet", index=False, row_group_size=4)
    table = jlink.read(tmp_path)
    assert table["region"].tolist() == ["north"] * 6 + ["south"] * 6
    assert table["age"].tolist() == [*range(6), *[0.5] * 6]
    assert table["name"].isna().sum() == 6
    groups = [read() for read in row_groups(tmp_path)]
    assert len(groups) == 4
    pd.testing.assert_frame_equal(pd.concat(groups, ignore_index=True), table)


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (TABLE.drop(columns="age").to_parquet, "are not parts of one table: only one has the column 'age'"),
        (TABLE.assign(age="old").to_parquet, "disagree.*age"),
        (lambda path: path.write_text("name,code"), r"b\.parquet in .* cannot be read"),
    ],
)
def test_files_that_do_not_belong_together(tmp_path, write, message):
    TABLE.to_parquet(tmp_path / "a.parquet")
    write(tmp_path / "b.parquet")
    with pytest.raises(JlinkError, match=message):
        jlink.read(tmp_path)


def test_options_for_files_are_not_ignored(tmp_path):
    TABLE.to_parquet(tmp_path / "a.parquet")
    with pytest.raises(JlinkError, match="leave out the options"):
        jlink.read(tmp_path, missing="a")


def test_a_partition_keeps_its_zeros(tmp_path):
    for folder in ("year=2020/zip=00184", "year=2021/zip=21119", "year=2021/zip=__HIVE_DEFAULT_PARTITION__"):
        (tmp_path / folder).mkdir(parents=True)
        TABLE[:1].to_parquet(tmp_path / folder / "0.parquet", index=False)
    table = jlink.read(tmp_path).fillna("")
    assert table[["year", "zip"]].values.tolist() == [[2020, "00184"], [2021, "21119"], [2021, ""]]


def test_sparks_timestamps_past_2262(tmp_path):
    ends = [datetime(9999, 12, 31), datetime(1500, 1, 2)]
    pq.write_table(
        pa.table({"end": ends}),
        tmp_path / "a.parquet",
        use_deprecated_int96_timestamps=True,
        store_schema=False,
    )
    for table in (jlink.read(tmp_path), jlink.read(tmp_path / "a.parquet"), row_groups(tmp_path)[0]()):
        assert table["end"].tolist() == ends


@pytest.mark.parametrize("read", [".", "table", "table/year=2020"])
def test_a_delta_table_is_not_read_without_its_log(tmp_path, read):
    for folder in ("_delta_log", "year=2020"):
        (tmp_path / "table" / folder).mkdir(parents=True)
    TABLE.to_parquet(tmp_path / "table" / "year=2020" / "0.parquet")
    with pytest.raises(JlinkError, match="Delta Lake table"):
        jlink.read(tmp_path / read)


@pytest.mark.parametrize("read", [".", "a.parquet"])
def test_the_size_in_memory_is_not_that_of_the_encoded_values(tmp_path, monkeypatch, read):
    pd.DataFrame({"town": ["Castiglione delle Stiviere", "San Giovanni in Persiceto"] * 10_000}).to_parquet(
        tmp_path / "a.parquet"
    )
    size = jlink.read(tmp_path / read).memory_usage(deep=True).sum()
    monkeypatch.setattr(memory, "free_memory", lambda: 3 * size)
    assert len(jlink.read(tmp_path / read)) == 20_000
    monkeypatch.setattr(memory, "free_memory", lambda: size)
    with pytest.raises(JlinkError, match="would take about"):
        jlink.read(tmp_path / read)
