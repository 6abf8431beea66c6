"""Files as format 2 wrote them, from the tables of format 1, with what they gave then. Never write them again."""

import shutil
from pathlib import Path

import pandas as pd

import jlink

FOLDER = Path(__file__).parent / "format_2"


def tables():
    return [pd.read_parquet(FOLDER.with_name("format_1") / f"{name}.parquet") for name in "ab"]


def values(table):
    return table.astype(object).where(table.notna(), None).values.tolist()


def test_a_register_opens_whole_and_knows_its_records():
    linkage = jlink.load(FOLDER / "register.jlink")
    for part in ("entities", "verdicts", "history"):
        assert values(getattr(linkage, part)) == values(pd.read_parquet(FOLDER / f"register.{part}.parquet"))
    assert len(linkage.to_judge_again) == 1
    updated = linkage.update(*tables())
    assert updated.register.corrected == 1 and values(updated.verdicts) == values(linkage.verdicts)


def test_a_journal_follows_its_records(tmp_path):
    shutil.copytree(FOLDER / "journal", tmp_path / "journal")
    linkage = jlink.link(*tables(), id="id").resume(tmp_path / "journal")
    assert values(linkage.verdicts) == values(pd.read_parquet(FOLDER / "journal.verdicts.parquet"))
