"""The magic and the live view."""

import numpy as np
import pytest
from playwright.sync_api import expect

import jlink
from jlink.widgets.charts import Cutoff, Line, Points
from jlink.widgets.linked.exercise import FalseLinks


def marks(live, kind):
    return [mark for mark in live.chart.marks if isinstance(mark, kind)]


def test_the_view_follows_the_cutoff_until_it_is_closed(small):
    view = jlink.show(jlink.regress("y ~ x", small))
    before = view.reading
    small.set_cutoffs(upper=0.9)
    assert not view.error and view.reading != before
    assert marks(view.sensitivity, Cutoff)[0].x == 0.9
    assert marks(view.sensitivity, Points)[0].y[0] == pytest.approx(
        jlink.regress("y ~ x", small.merged()).params["x"]
    )
    small.set_cutoffs(upper=1)
    assert not view.error and "as true" not in view.reading
    view.close()
    assert not small._observers


def test_the_method_can_be_changed_and_doubtful_links_are_marked(small):
    view = jlink.show(jlink.regress("y ~ x", small))
    view.method.value = "draws"
    assert "attenuated" in view.notes.value and view.result.method == "draws"
    view.tab.selected_index = 1
    view.against.label = "x"
    sure, doubtful = marks(view.residuals[0], Points)
    assert not view.error and len(doubtful.x) == (small.links.probability < 0.9).sum() > 0
    assert len(sure.x) + len(doubtful.x) == len(small.links)


def test_the_magics_take_a_linkage_and_a_linked_file(shell, small):
    shell.push(people=small, file=jlink.datasets.table("linked_ele"))
    assert shell.run('%regress "y ~ x" people --method lahiri-larsen').method == "lahiri-larsen"
    assert shell.run('%regress "y ~ x" file --correct p_correct --by block').method == "chambers"
    shell.view.tab.selected_index = 1
    assert not shell.view.error
    assert shell.run('%regress "y ~ x" file --correct 0.85 --audited 50').params["x"] > 1.9
    assert shell.run('%regress "y ~ z" people').nobs == 400
    shell.run("filled = %impute people --m 3 --columns x y")
    assert "draw of the links" in repr(shell.run('%regress "y ~ x" filled')) and not shell.view.error


def test_dragging_a_cutoff_in_the_link_view_moves_the_regression(lab):
    lab.open(
        "%load_ext jlink\nimport jlink\na, b = jlink.datasets.people(500, error=4)",
        "people = %link a b --id id --on first_name sex town surname",
        'fit = %regress "income ~ age" people',
        "people.decide(people.doubtful().head(60)[['left', 'right']].assign(match=False));",
    )
    for cell in range(3):
        lab.run(cell)
    reading = lab.reading()
    expect(reading).to_contain_text("taking the links as true")
    before = reading.inner_text()
    lab.drag(lab.handles(lab.chart("Match weights", view=0)).last, 150)
    expect(reading).not_to_have_text(before)
    interval = reading.inner_text().split(";")[0]
    lab.run(3)
    expect(reading).not_to_contain_text(interval)
    assert not lab.errors


def test_false_links_flatten_the_line_of_the_exercise():
    view = FalseLinks()
    rises = []
    for wrong in (0, 30):
        view.wrong.value = wrong
        rises.append([np.diff(line.y)[0] for line in marks(view.plot, Line)[1:]])
    assert not view.error and rises[0][0] == rises[0][1] and rises[1][1] < rises[1][0] / 2
