"""However a file was saved, the analyses of it agree."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest

import jlink


def people():
    rng = np.random.default_rng(0)

    def words():
        return [
            "".join(parts).title()
            for parts in rng.choice(["an", "ber", "cò", "då", "el", "fi", "ma"], (80, 3))
        ]

    age = rng.integers(20, 80, 80)
    return pd.DataFrame(
        {
            "name": words(),
            "surname": words(),
            "born": pd.to_datetime(rng.integers(-9000, 9000, 80), unit="D"),
            "postcode": [f"{code:05}" for code in rng.integers(0, 20_000, 80)],
            "age": age,
            "income": np.where(rng.random(80) < 0.1, np.nan, (age * 40 + rng.normal(0, 99, 80)).round(2)),
        }
    )


WAYS = {
    "italian.csv": lambda table, path: table.to_csv(
        path, index=False, sep=";", decimal=",", encoding="cp1252", date_format="%d/%m/%Y", na_rep="n.d."
    ),
    "unicode.txt": lambda table, path: table.to_csv(
        path, index=False, sep="\t", encoding="utf-16", date_format="%d-%b-%y", na_rep="NA"
    ),
    "book.xlsx": lambda table, path: table.to_excel(path, index=False, startrow=2),
    "spss.sav": pyreadstat.write_sav,
}


@pytest.fixture(params=WAYS)
def files(request, tmp_path):
    clean, saved = tmp_path / "clean.csv", tmp_path / request.param
    people()[:60].to_csv(clean, index=False)
    WAYS[request.param](people()[:60], saved)
    return clean, saved


def test_same_links(files):
    for path in files:
        links = jlink.link(path, people()[40:], on=["name", "surname", "born", "postcode"]).links
        assert sorted(zip(links.left, links.right, strict=True)) == [(row, row) for row in range(40, 60)]


def test_same_regression(files):
    pd.testing.assert_series_equal(*(jlink.regress("income ~ age", path).params for path in files))


def test_same_imputation(files):
    tables = (jlink.read(path)[["age", "income"]] for path in files)
    pd.testing.assert_frame_equal(*(jlink.impute(table, m=2, iterations=2).datasets[0] for table in tables))
