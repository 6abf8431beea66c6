import asyncio
import gc
import threading
import weakref

import ipywidgets
import pytest
from ipywidgets.widgets.widget import _instances

import jlink
from jlink.widgets import base


@pytest.fixture
def view(toy):
    from jlink.core.toy import toy

    view = jlink.show(toy())
    yield view
    view.close()


def shown(view):
    return "".join(child.value for child in view.widget.children if hasattr(child, "value"))


def test_show_refuses_what_is_not_a_result():
    with pytest.raises(jlink.JlinkError, match="cannot show a list"):
        jlink.show([])


def test_the_reading_is_at_the_top_as_text(view):
    assert "A &lt;b&gt;toy&lt;/b&gt; result." in shown(view)


def test_an_error_shows_until_a_callback_succeeds(view):
    view.cutoff.value = 95
    assert view.error == "<too> high" and "&lt;too&gt; high" in shown(view)
    view.cutoff.value = 20
    assert view.error == "" and "&lt;too&gt;" not in shown(view)


def test_quiet_moves_set_off_nothing(view):
    with view.quietly():
        view.cutoff.value = 30
    assert view.plot.chart.marks[-1].x == 10


def test_slow_callbacks_show_that_they_are_working(view):
    during = []
    view.watch(view.spare, lambda: during.extend(view.widget._dom_classes), slow=True)
    view.spare.click()
    assert "jl-busy" in during and "jl-busy" not in view.widget._dom_classes


def test_any_callback_that_drags_on_shows_that_it_is_working(view):
    shown = threading.Event()
    view.widget.observe(lambda _: shown.set(), "_dom_classes")
    view.watch(view.spare, lambda: shown.wait(30))
    view.spare.click()
    assert shown.is_set() and "jl-busy" not in view.widget._dom_classes


def test_work_left_for_later_shows_at_once_and_is_done_once(view):
    async def drag():
        calls, done = [], asyncio.Event()

        def refit():
            calls.append(view.cutoff.value)
            done.set()

        view.watch(view.cutoff, lambda: view.later(refit, 0.01))
        for view.cutoff.value in (20, 30, 40):
            assert "jl-busy" in view.widget._dom_classes and not calls
        await done.wait()
        return calls

    assert asyncio.run(drag()) == [40]
    assert "jl-busy" not in view.widget._dom_classes


def test_tabs_are_built_once_when_opened(view):
    assert len(view.charts) == 1
    for index in (1, 0, 1):
        view.pages.selected_index = index
    assert len(view.charts) == 2


def test_replaced_children_are_closed_unless_the_view_still_holds_them(view):
    box, passing = base.column(), ipywidgets.HTML()
    view.body(view.cutoff, view.pages, box)
    view.replace(box, passing, view.spare)
    view.replace(box)
    assert passing.comm is None and view.spare.comm is not None


def test_bqplot_gl_is_warned_of(toy, view, monkeypatch, tmp_path):
    assert "bqplot-gl" not in shown(view)
    (tmp_path / "bqplot_gl.py").touch()
    monkeypatch.syspath_prepend(tmp_path)
    warned = jlink.show(view.result)
    assert "bqplot-gl" in shown(warned)
    warned.close()


def test_running_a_cell_again_piles_up_nothing(toy, shell, monkeypatch):
    monkeypatch.setattr(base.View, "pictures", lambda self: [])  # for speed
    shell.push(a=1)
    shell.run("%toy a", cell_id="other")
    other, results, counts = shell.view, [], set()
    for run in range(100):
        results.append(weakref.ref(shell.run(f"%toy a --level 0.{run}", cell_id="again")))
        shell.view.pages.selected_index = 1
        counts.add(len(_instances))
    gc.collect()
    assert len(counts) == 1 and len(shell.views) == 2 and not other.closed
    assert sum(result() is not None for result in results) <= 3  # IPython's _, __ and ___
