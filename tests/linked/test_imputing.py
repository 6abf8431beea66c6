"""Imputation of a linkage."""

import numpy as np
import pandas as pd
import pytest
from linked.designs import weak

import jlink
from jlink import JlinkError

COLUMNS = ["x", "y", "z"]


@pytest.fixture(scope="module")
def holed():
    return jlink.link(*weak(0, rows=500, holes=0.25), id="id")


def test_link_doubt_and_holes_reach_one_unbiased_interval():
    slopes = []
    for seed in range(4):
        linkage = jlink.link(*weak(seed, holes=0.25), id="id")
        fits = [
            jlink.regress("y ~ x", jlink.impute(t, m=6, iterations=5, columns=COLUMNS))
            for t in (linkage, linkage.merged())
        ]
        slopes.append([*(fit.params["x"] for fit in fits), fits[0].bse["x"]])
    linked, naive, error = np.mean(slopes, axis=0)
    assert abs(linked - 2) < 3 * error / np.sqrt(4) and naive < linked - 0.05


def test_each_table_is_a_one_to_one_linkage_with_its_own_values(holed):
    before = [table.copy() for table in holed.inputs.tables]
    filled = jlink.impute(holed, m=4, iterations=2)
    assert len({tuple(table.index) for table in filled.datasets}) == 4
    for table in filled.datasets:
        assert list(table.columns) == list(holed.merged().columns[:-1])
        assert table.id_left.is_unique and table.id_right.is_unique
        assert table[[*COLUMNS, "sex_left"]].notna().all(axis=None)
        given = before[0].set_index("id").x[table.id_left].to_numpy()
        assert (np.isnan(given) | (given == table.x)).all()
        assert list(table.index) == list(zip(table.id_left, table.id_right, strict=True))
    assert filled.imputed("x").shape[1] == 4 and filled.distributions("x")[1].sum() == pytest.approx(1)
    assert all(map(pd.DataFrame.equals, before, holed.inputs.tables))


def test_more_imputations_extend_the_same_ones(holed):
    more, direct = (
        jlink.impute(holed, m=2, columns=COLUMNS).redo(m=5),
        jlink.impute(holed, m=5, columns=COLUMNS),
    )
    assert all(map(pd.DataFrame.equals, more.datasets, direct.datasets)) and more.reading == direct.reading


def test_bad_options_are_named(holed):
    with pytest.raises(JlinkError, match="one table"):
        jlink.impute(holed, method="complete")
    with pytest.raises(JlinkError, match="sex_"):
        jlink.impute(holed, columns=["sex"])
    with pytest.raises(JlinkError, match="two tables"):
        jlink.impute(jlink.link(holed.inputs.tables[0], id="id"))
