import numpy as np
import pandas as pd
from playwright.sync_api import expect
from population.designs import MANY_LISTS

import jlink


def test_two_list_controls_give_what_the_function_gives(shell):
    result = shell.run("%capture_recapture --n1 25 --n2 60 --m 5")
    view = shell.view
    for name, value in {"n1": 34, "n2": 45, "m": 25}.items():
        view.counts.by_name[name].value = value
    view.method.value = "bayes"
    assert "about 62 (95% interval 56 to 74)" in view.reading
    view.missed.value = 0.1
    assert view.reading == jlink.capture_recapture(n1=34, n2=45, m=25, missed_link_rate=0.1).reading
    view.counts.by_name["m"].value = 0
    assert "at least" in view.reading and not view.error and result.m == 5


def test_ticks_keep_the_model_hierarchical(shell):
    table = MANY_LISTS["4 lists, three interactions"](np.random.default_rng(0))[1].cells
    shell.push(table=table.set_axis([*"ABCD", "count"], axis=1))
    across = shell.run("%capture_recapture table")
    view = shell.view
    view.choice.ticks[0, 1, 2].value = True
    assert view.choice.ticks[0, 2].value and view.reading == across.with_model("Mt + A:B:C").reading
    view.choice.ticks[0, 1].value = False
    assert not view.choice.ticks[0, 1, 2].value and "under Mt + A:C + B:C," in view.reading
    view.choice.base.value = "all models"
    view.level.value = 0.8
    assert view.reading == jlink.capture_recapture(across.cells, level=0.8).reading and not view.error


def test_strata_from_a_file(shell):
    pd.DataFrame({"area": ["<b>north", "south"], "n1": [25, 99], "n2": [60, 90], "m": [5, 0]}).to_csv(
        "areas.csv", index=False
    )
    shell.run("%capture_recapture areas.csv")
    shell.view.level.value = 0.9
    assert "90% interval" in shell.view.reading and "&lt;b&gt;north" in shell.view.table.value


def test_sliders_and_ticks_in_the_browser(lab):
    MANY_LISTS["3 independent lists"](np.random.default_rng(0))[1].cells.set_axis(
        [*"ABC", "count"], axis=1
    ).to_csv(lab.folder / "three.csv", index=False)
    lab.open(
        "%load_ext jlink", "%capture_recapture --n1 25 --n2 60 --m 5", "%capture_recapture three.csv"
    ).run()
    expect(lab.reading(0)).to_contain_text("about 300 (95% interval 163 to 760)")
    lab.slide("Overlap", 0.4, view=0)
    expect(lab.reading(0)).to_contain_text("10 in common, the population is about 150")
    lab.view().get_by_label("A:B").click()
    expect(lab.reading()).to_contain_text("under Mt + A:B")
    assert not lab.errors
