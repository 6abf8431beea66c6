"""%fsfit and its widget."""

import re

import pytest
from fsfit.designs import NEIGHBOURS
from IPython.core.error import UsageError
from playwright.sync_api import expect
from pytest import approx

import jlink

HOSTILE = "<script>window.ran=1</script><img src=x onerror='window.ran=1'>"


def open_page(view, title):
    view.book.selected_index = view.book.titles.index(title)
    assert not view.error
    return view.pages[title]


def test_the_magic_passes_its_options(shell):
    NEIGHBOURS.draw(0).to_csv("patterns.csv", index=False)
    model = shell.run(
        "%fsfit patterns.csv --interactions street:town --within non-matches --u sex=0.5 --level 0.9"
    )
    assert list(model.interactions.index) == [("non-matches", "street:town")]
    assert model.table().loc[("sex", "equal"), "u"] == approx(0.5)
    assert "90% interval" in shell.view.reading
    with pytest.raises(UsageError, match="no field 'sx'"):
        shell.run("%fsfit patterns.csv --m sx=0.9")


def test_a_pin_refits_the_rest_and_its_release_undoes_that():
    model = jlink.fsfit(NEIGHBOURS.draw(0), interactions="street:town")
    view = jlink.show(model)
    view.pins.slider.value = 0.5
    assert view.result.table().loc[("name", "equal"), "m"] == approx(0.5)
    assert view.result.matches > model.matches + 20
    assert f"{view.result.matches:,.0f}" in view.figures.value
    assert "is pinned" in open_page(view, "Likelihood").text.value
    view.pins.release.click()
    assert view.result.matches == approx(model.matches, rel=1e-4)
    assert view.pages["Likelihood"].profile.chart.marks
    assert "needs the records" in open_page(view, "Errors").note.value
    view.close()


def test_every_page_of_a_linkage_follows_the_pins_and_the_model():
    people = jlink.link(
        *jlink.datasets.people(400, error=2), id="id", on=["surname", "sex", "birth_date", "town"]
    )
    view = jlink.show(jlink.fsfit(people))
    before = view.figures.value
    view.pins.parameter.value, view.pins.field.value = "u", "birth_date"
    view.pins.slider.value = 0.3
    assert view.figures.value != before
    assert "preview" in view.pins.note.value
    view.pins.refit.click()
    assert view.result.linkage is people and people.options["u"] == {"birth_date": {"equal": 0.3}}
    for name in ("textbook", "default"):
        view.model.value = name
        assert name in view.reading
        for title in view.book.titles:
            page = open_page(view, title)
            assert getattr(page, "desk", page.text).value
    view.close()


def test_the_variables_follow_pins_and_models_and_the_lines_reproduce_them(shell):
    def u_of(name):
        return shell.variables[name].table().loc[("sex", "equal"), "u"]

    def assert_reproduced():
        shell.run(re.sub(r"(^|= )model\b", r"\1again", view.reproduction(), flags=re.MULTILINE))
        assert not view.error and shell.variables["again"].name == shell.variables["model"].name
        assert shell.variables["again"].matches == approx(shell.variables["model"].matches, rel=1e-3)
        assert u_of("again") == approx(u_of("model"), rel=1e-3)

    shell.run("import jlink\na, b = jlink.datasets.people(300, error=2)")
    shell.run("people = %link a b --id id --on surname sex birth_date town")
    people, linking = shell.variables["people"], shell.view
    shell.run("model = %fsfit people")
    view, estimate = shell.view, u_of("model")
    view.pins.parameter.value, view.pins.field.value = "u", "sex"
    view.pins.slider.value = 0.3
    for view.model.value in ("textbook", "three classes", "default", "as fitted"):
        assert u_of("model") == approx(0.3) and "u" not in people.options
        assert_reproduced()
    view.pins.refit.click()
    assert_reproduced()
    shell.run(linking.reproduction().replace("people", "other"))
    assert people.weights.u["sex", "equal"] == approx(0.3) and shell.variables["other"].pairs.equals(
        people.pairs
    )
    view.pins.release.click()
    assert u_of("model") == approx(estimate, rel=0.01) and view.is_pending
    assert_reproduced()
    assert not view.caution.value
    people.refit()
    assert "Out of date" in view.caution.value


def test_any_pair_is_shown():
    a, b = jlink.datasets.people(300, error=2)
    people = jlink.link(a, b, id="id")
    view = jlink.show(jlink.fsfit(people))
    desk = open_page(view, "Pair").desk
    desk.press("enter", typed=["0", a.id[3], "1", b.id[4]])
    assert f"weight is {people.explain(a.id[3], b.id[4]).weight.sum():.1f} bits" in desk.value
    desk.press("enter", typed=["0", "nobody", "1", b.id[4]])
    assert "no row with id 'nobody'" in view.error
    view.close()


def test_in_a_browser(lab):
    a, b = (table.rename(columns={"surname": HOSTILE}) for table in jlink.datasets.people(600, error=2))
    a.to_csv(lab.folder / "a.csv", index=False)
    b.to_csv(lab.folder / "b.csv", index=False)
    lab.open("%load_ext jlink", "model = %fsfit a.csv b.csv --id id").run()
    view = lab.view()
    expect(lab.reading()).to_contain_text("The default model finds")
    view.get_by_label("of", exact=True).select_option(label=HOSTILE)
    expect(lab.chart("Levels of")).to_contain_text(HOSTILE)
    lab.slide("Pin at", 0.5)
    expect(view).to_contain_text(f"Pinned: m of {HOSTILE} (equal)")
    view.get_by_role("button", name="Release").click()
    expect(view).not_to_contain_text("Pinned:")

    lab.tab("Likelihood")
    expect(lab.chart("EM trace")).to_be_visible()
    lab.tab("Fit")
    expect(view.locator(".jl-note:visible", has_text=HOSTILE).last).to_be_visible()
    lab.tab("Errors")
    figures = view.locator(".jl-figures:visible", has_text="pairs between")
    before = figures.inner_text()
    lab.drag(lab.handles(lab.chart("Error rates")).last, 200)
    expect(figures).not_to_have_text(before, use_inner_text=True)
    lab.tab("Blocking")
    expect(view.locator("td:visible", has_text=HOSTILE).first).to_be_visible()
    lab.tab("Compare")
    expect(view).to_contain_text("textbook model")

    assert view.locator("script, img, .jl-error").count() == 0
    assert lab.page.evaluate("window.ran") is None
    assert not lab.errors
