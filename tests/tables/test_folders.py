"""A folder of Parquet files is one table."""

import pandas as pd
import pytest

import jlink
from jlink import JlinkError
from jlink.core.tables.folders import row_groups

TABLE = pd.DataFrame({"name": list("abcdefghijkl"), "code": [f"{n:03}" for n in range(12)], "age": range(12)})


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
