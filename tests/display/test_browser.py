import shutil
from pathlib import Path

from playwright.sync_api import expect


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
