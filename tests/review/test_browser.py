import re

from playwright.sync_api import expect

LISTS = "%load_ext jlink\nimport jlink\na, b = jlink.datasets.people(600, error=3)"
SCRIPT = "<script>window.hit=1</script><img src=x onerror='window.hit=1'>"


def test_dragging_a_cutoff_changes_the_counts_and_the_result(lab):
    lab.open(LISTS, "people = %link a b --id id", "print('now', len(people.links))").run()
    links = lab.view().locator(".jl-figures b").first
    before = int(links.inner_text())
    lab.drag(lab.handles(lab.chart("Match weights")).last, 260)
    expect(links).not_to_have_text(str(before))
    after = int(links.inner_text())
    assert after < before
    expect(lab.view().locator(".jl-code")).to_have_text(re.compile(r"%link a b --id id .*--upper 0\.999\d"))
    lab.run(2)
    expect(lab.page.locator(".jp-OutputArea-output").last).to_have_text(f"now {after}")
    lab.view().locator("select").first.select_option("weight")
    lab.wait()
    expect(lab.view().locator(".jl-code")).to_have_text(
        re.compile(r"--lower \d\.\d+ --upper [12]\d\.\d+ --scale w")
    )
    lab.slide("Lower cutoff", 0.95)
    expect(lab.view().locator(".jl-figures b").nth(1)).to_have_text("0")
    lab.tab("Fields")
    lab.view().get_by_label("town", exact=True).uncheck()
    lab.view().locator("tr", has=lab.page.get_by_label("sex", exact=True)).locator(
        "select"
    ).last.select_option("other")
    lab.view().get_by_role("button", name="Link again").click()
    expect(lab.view().locator(".jl-code")).to_have_text(re.compile(r"--roles sex=other --on (?!.*town)"))
    saved = lab.saved()
    shown = lab.view().locator(".jl-records td").all_inner_texts()
    assert "image/png" in saved
    assert not [value for value in shown if re.fullmatch(r"\d{4}-\d\d-\d\d", value) and value in saved]
    assert lab.errors == []


def test_keyboard_decisions_outlive_the_kernel_and_markup_stays_text(lab):
    hostile = f"""
text = {SCRIPT!r}
a, b = (t.assign(street=t.street + text).rename(columns={{"surname": text}}) for t in (a, b))
"""
    lab.open(LISTS + hostile, "people = %link a b --id id", "print(people.verdicts.match.tolist())").run()
    expect(lab.view().locator(".jl-records").first).to_contain_text(SCRIPT)
    for title in ("Fields", "Audit", "Review"):
        lab.tab(title)
        expect(lab.view().locator(".widget-tab-contents")).to_contain_text(SCRIPT, use_inner_text=True)
    lab.view().locator(".jl-desk:visible b").first.click()
    for key, count in zip("mnumzn", (1, 2, 3, 4, 3, 4), strict=True):
        lab.page.keyboard.press(key)
        expect(lab.view()).to_contain_text(re.compile(f"{count} decisions? so far"))
        lab.wait()
    lab.view().locator("button:visible", has_text="Unsure").dblclick(delay=150)
    lab.wait()
    expect(lab.view()).to_contain_text("5 decisions so far")
    lab.page.keyboard.press("z")
    lab.tab("Clusters")
    lab.view().get_by_placeholder("An id, or values").press_sequentially("mz\n")
    expect(lab.view()).to_contain_text("No record holds that")
    assert lab.page.locator(".jp-MarkdownCell").count() == 0

    lab.restart_kernel()
    lab.run()
    expect(lab.view()).to_contain_text("Restored 4 decisions")
    expect(lab.page.locator(".jp-OutputArea-output").last).to_have_text("[True, False, <NA>, False]")
    assert lab.page.evaluate("window.hit") is None
    assert lab.errors == []
