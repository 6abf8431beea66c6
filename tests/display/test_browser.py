import shutil
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

import jlink


def test_charts_answer_the_mouse(lab):
    shutil.copy(Path(__file__).with_name("gallery.py"), lab.folder)
    lab.open("import gallery; gallery.Gallery()").run()
    expect(lab.page.locator(".jp-OutputArea img")).to_be_hidden()
    assert '"image/png"' in lab.saved()

    weights, scatter = lab.chart("Weights"), lab.chart("Scatter")
    width = weights.locator(".plotarea_background").bounding_box()["width"]
    lab.drag(lab.handles(weights).first, width * 7 / 22)  # the axis runs from -1 to 21
    expect(lab.reading()).to_have_text("Cutoff at 12.")
    lab.slide("Upper cutoff", 1)
    expect(lab.view().locator(".jl-error")).to_have_text("ZeroDivisionError: too far")
    lab.slide("Upper cutoff", 0.25)
    expect(lab.reading()).to_have_text("Cutoff at 5.")
    expect(lab.view().locator(".jl-error")).to_have_count(0)

    lab.click(lab.points(scatter).nth(3))
    expect(lab.reading()).to_have_text("Chose d.")
    expect(scatter.locator(".tick text").last).to_have_text("400")
    lab.brush(scatter, (0.02, 0.98), (0.6, 0.4))
    expect(lab.reading()).to_have_text("Chose abc.")

    for button, start in (("PNG", b"\x89PNG"), ("SVG", b"<?xml")):
        with lab.page.expect_download() as download:
            weights.get_by_role("button", name=button).click()
        assert download.value.suggested_filename == f"weights.{button.lower()}"
        assert download.value.path().read_bytes().startswith(start)

    lab.tab("Later")
    expect(lab.view().locator(".jl-table")).to_contain_text("<script>")
    assert lab.page.evaluate("window.hacked") is None
    assert lab.errors == []


def test_cells_run_again_and_after_a_restart(lab):
    shutil.copytree(Path(__file__).with_name("toy"), lab.folder / "toy")
    setup = (
        "import jlink.core, jlink.magics, jlink.widgets, ipywidgets\n"
        "for layer in ('core', 'widgets', 'magics'): getattr(jlink, layer)"
        ".__path__.append('toy/' + layer)\n%load_ext jlink\na = 1"
    )
    lab.open(setup, "%toy a", "len(ipywidgets.widgets.widget._instances)").run()
    count = lab.page.locator(".jp-OutputArea-executeResult pre")
    first = count.inner_text()
    lab.run(1).run(2)
    expect(count).to_have_text(first)
    expect(lab.page.locator(".jl-view")).to_have_count(1)
    assert lab.errors == []
    lab.restart_kernel()
    lab.run()
    expect(lab.reading()).to_have_text("A <b>toy</b> result.")


# The traits of one message reach the browser in the order of their hashes, which differs between kernels.
IN_ORDER = """%load_ext jlink
import ipywidgets, time
from jlink.core.work import progress
backwards, state = False, ipywidgets.Widget.get_state
ipywidgets.Widget.get_state = lambda *a, **k: dict(sorted(state(*a, **k).items(), reverse=backwards))
for _ in progress(range(3), "Waiting"): time.sleep(0.6)"""


def test_what_is_shown_is_true_and_is_kept(lab):
    lab.open(IN_ORDER, "size = %capture_recapture --n1 25 --n2 60 --m 5", "backwards = not backwards").run()
    support, methods = lab.chart("Support for N"), lab.chart("Methods compared")
    for share, m in (
        (0.04, 1),
        (0.4, 10),
        (0.04, 1),
        (0.8, 20),
        (0.4, 10),
    ):  # log axes and plain, in both orders
        lab.slide("Overlap", share)
        expect(lab.view().locator(".jl-code")).to_contain_text(
            f"size = %capture_recapture --n1 25 --n2 60 --m {m}"
        )
        result, (x, y) = jlink.capture_recapture(n1=25, n2=60, m=m), lab.ticks(support)
        assert list(y.values()) == ["0", "0.2", "0.4", "0.6", "0.8", "1"]
        sizes = np.array([float(text.replace(",", "")) for text in x.values()])
        straight = np.log if m == 1 else np.asarray
        rule, plot = (
            support.locator(one).first.bounding_box() for one in (".curve >> nth=1", ".plotarea_background")
        )
        place = np.polyval(np.polyfit(straight(sizes), list(x), 1), straight(result.estimate))
        assert rule["x"] + rule["width"] / 2 - plot["x"] == pytest.approx(place, abs=2)
        assert list(lab.ticks(methods)[1].values()) == list(result.table().index[::-1])
        lab.run(2)

    lab.type("Overlap", "500")
    error, box = lab.view().locator(".jl-error"), lab.view().locator(".jl-typed").last
    expect(error).to_contain_text("up to 25, not '500'")
    assert 0 < error.bounding_box()["y"] - box.bounding_box()["y"] < 80
    lab.type("Overlap", "7")
    snapshot = lab.page.locator(".jl-snapshot")
    expect(snapshot).to_contain_text("--m 7")
    expect(snapshot).to_be_hidden()
    assert lab.errors == []

    lab.reopen()
    expect(snapshot.locator("img")).to_be_visible()
    shown = lab.page.locator(".jp-OutputArea").all_inner_texts()
    assert "".join(shown).strip() == snapshot.inner_text().strip()
    assert jlink.capture_recapture(n1=25, n2=60, m=7).reading in snapshot.inner_text()
