import runpy
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jlink import JlinkError
from jlink.charts.drawing import draw
from jlink.charts.scales import CANVAS
from jlink.charts.static import picture
from jlink.charts.thinning import thin
from jlink.widgets import text
from jlink.widgets.charts import (
    Axis,
    Band,
    Bars,
    Chart,
    Cutoff,
    HeatMap,
    Intervals,
    Line,
    Points,
    Rule,
    contours,
)
from jlink.widgets.closing import close_widgets
from jlink.widgets.live import LiveChart, save


@pytest.fixture
def live():
    events = []
    chart = LiveChart(on_brush=events.append, on_drag=lambda *event: events.append(event))
    chart.events = events
    yield chart
    close_widgets([chart])


@pytest.mark.parametrize(
    ("values", "axis", "labels"),
    [
        ([0, 1], Axis(), ["0.0", "0.2", "0.4", "0.6", "0.8", "1.0"]),
        ([0, 2], Axis(integer=True), ["0", "1", "2"]),
        ([1990, 2020], Axis(), ["1990", "2000", "2010", "2020"]),
        ([0, 4e-9], Axis(), ["0", "1e-9", "2e-9", "3e-9", "4e-9"]),
        ([0, 1, 1000], Axis(log=True), ["1", "10", "100", "1,000"]),
        ([0, 1], Axis(categories=["a", 2]), ["a", "2"]),
    ],
)
def test_ticks(values, axis, labels):
    assert list(draw(Chart([Points(values, values)], x=axis)).x.ticks().values()) == labels


def test_ticks_stand_where_their_values_are_drawn():
    drawing = draw(Chart([Points([1, 10, 1000], [0, 1, 2])], x=Axis(log=True), y=Axis(categories="abc")))
    dots = drawing.shapes[0]
    assert [drawing.x.ticks()[round(x)] for x in dots.x] == ["1", "10", "1,000"]
    assert [drawing.y.ticks()[round(y)] for y in dots.y] == ["a", "b", "c"]
    assert dots.y[0] > dots.y[2]


def test_an_open_interval_runs_to_the_edge():
    whisker = draw(Chart([Intervals([2], [1], [np.inf])])).shapes[0]
    assert 0 < whisker.x[0] < CANVAS < whisker.x[1] < np.inf


def test_a_count_of_one_shows_on_a_log_axis_and_zero_does_not():
    tops = draw(Chart([Bars([0, 1, 2], [0, 1, 1000])], y=Axis(log=True))).shapes[0].y.max(axis=1)
    assert tops[0] < 0 and 0.05 * CANVAS < tops[1] < tops[2] < CANVAS


def test_contours_follow_their_level():
    grid = np.linspace(-3, 3, 81)
    line = contours(grid, grid, grid**2 + 4 * grid[:, None] ** 2, [4])
    levels = line.x**2 + 4 * line.y**2
    assert [np.nanmin(levels), np.nanmax(levels)] == pytest.approx([4, 4], abs=0.02)


@given(st.lists(st.tuples(*[st.floats(width=32)] * 2), max_size=5), st.booleans())
def test_any_numbers_can_be_drawn(pairs, log):
    x, y = np.array(pairs).reshape(-1, 2).T
    marks = [Line(x, y), Points(x, y, selected=x > 0), Band(x, y, x), Bars(x, y), Intervals(x, y, x)]
    marks += [HeatMap(np.c_[x, y], label="z"), Rule(x=x.max(initial=0)), Cutoff("c", 1)]
    chart = LiveChart(Chart(marks, x=Axis(log=log), y=Axis(limits=(0, None))))
    close_widgets([chart])
    assert chart.drawing.x.start < chart.drawing.x.end and chart.drawing.y.start < chart.drawing.y.end


def test_thinning_keeps_outliers_and_counts_every_point():
    x, y = np.random.default_rng(0).normal(size=(2, 200_000))
    x[:4], y[:4] = [9, -9, 6, np.nan], [0, 9, -6, 0]
    kept, counts = thin(x, y, 500)
    assert 200 < len(kept) <= 500 and len(set(kept)) == len(kept)
    assert {0, 1, 2} <= set(kept) and 3 not in kept
    assert 199_999 <= counts.sum() <= 199_999 + 4


def test_marks_are_updated_in_place_and_closed_when_dropped(live):
    live.draw(Chart([Line([0, 1], [0, 1]), Points([0], [0])]))
    line, dots = live.figure.marks
    live.draw(Chart([Line([0, 1], [1, 0])]))
    assert live.figure.marks == [line] and line.y[0] > line.y[1]
    assert dots.comm is None and line.scales["x"].comm is not None


def test_a_drag_reports_data_units_and_a_redraw_reports_nothing(live):
    for place in (10, 20):
        live.draw(Chart([Cutoff("upper", place)], x=Axis(log=True, limits=(1, 10_000))))
    live.figure.marks[-1].x = [CANVAS / 2]
    assert live.events == [("upper", pytest.approx(100))]


def test_a_brush_finds_points_that_thinning_hid(live):
    values = np.arange(50_000)
    live.draw(Chart([Points(values, values, ids=values + 7)]))
    brush = live.figure.interaction
    brush.brushing, brush.selected = True, [[0, 0], [CANVAS / 2, CANVAS]]
    brush.brushing = False
    assert len(live.figure.marks[0].x) <= 1500
    assert live.events[0].tolist() == list(range(7, 25_007))


def test_pictures(tmp_path):
    gallery = runpy.run_path(str(Path(__file__).with_name("gallery.py")))
    words = list(ElementTree.fromstring(picture(gallery["charts"](), "svg")).itertext())
    assert {"Waterfall", "Lahiri-Larsen", gallery["HOSTILE"][:20]} <= set(words)
    save([Chart(title="$_$ 王")], tmp_path / "empty.PNG")
    assert (tmp_path / "empty.PNG").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(JlinkError, match="picture format"):
        save([Chart()], tmp_path / "chart.doc")


def test_numbers():
    values = [12345, 12345.6, 0.123456, 1.5e-9, -0.0, np.inf, np.nan, pd.NA]
    assert list(map(text.number, values)) == ["12,345", "12,346", "0.1235", "1.5e-09", "0", "∞", "–", "–"]


def test_text_stays_text():
    frame = pd.DataFrame(
        {"<a>": ["<b>", text.Markup("<mark>x</mark>"), "z"]}, pd.Index(["<i>"] * 3, name="<u>"), dtype=object
    )
    html = text.table(frame, rows=2) + text.figures({"<a>": "<b>"}) + text.note("<i>") + text.code("<u>")
    assert not any(tag in html for tag in ("<a>", "<b><", "<td><b>", "<i>", "<u>"))
    assert html.count("&lt;") == 9 and "<mark>x</mark>" in html and "first 2 of 3 rows" in html


def test_a_crowd_of_lines_is_joined_by_style():
    lines = [Line([0, 1], [at, at], dashed=bool(at % 2)) for at in range(40)]
    solid, dashed = draw(Chart(lines, y=Axis(limits=(0, 100)))).shapes
    assert not solid.dashed and dashed.dashed
    assert dashed.y.reshape(20, 3)[:, 0] == pytest.approx(np.arange(1, 40, 2) * CANVAS / 100)
    assert np.isnan(dashed.y[2::3]).all()


def test_the_same_points_follow_a_new_frame():
    points = Points([1], [1])
    charts = (Chart([points], x=Axis(limits=(0, end))) for end in (2, 2, 4))
    assert [draw(chart).shapes[0].x[0] / CANVAS for chart in charts] == [0.5, 0.5, 0.25]


def test_ringed_points_can_be_saved():
    dots = Points([1, 2, 3], [1, 2, 3], selected=[True, True, False])
    assert picture([Chart([dots, Points([4, 5], [4, 5], hollow=True)])]).startswith(b"\x89PNG")
