import html
import inspect
import re
from contextlib import suppress

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from IPython.core.error import UsageError
from support.strategies import tables

import jlink
from jlink import JlinkError
from jlink.magics.link import magic
from jlink.widgets.closing import _widgets_in
from jlink.widgets.linkage.records import marked

SCRIPT = "<script>alert(1)</script>"


@pytest.fixture
def shell(shell):
    people = jlink.datasets.people(150, 3, error=4)
    (register,) = jlink.datasets.people(150, 1, error=4, duplicates=0.6)
    strangers = jlink.datasets.people(40, seed=9).lists[1]
    shell.push(**dict(zip(("census", "survey", "clinic"), people, strict=True)))
    shell.push(register=register, strangers=strangers, truth=people.true_pairs())
    return shell


def page(view, title):
    view.tab.selected_index = view.tab.titles.index(title)
    assert not view.error
    return view.pages[title]


def line_of(view):
    return html.unescape(re.search(r"(%link.*?)</code>", view.code.value)[1])


def use_every_tab(view):
    for title in view.tab.titles:
        if desk := getattr(page(view, title), "desk", None):
            for key in ("n", "u", "arrowright", "m", "z"):
                desk.press(key)
                assert not view.error
    for place in (-50.0, 500.0, 4.0):
        view.cutoffs.plot.on_drag("upper", place)
        assert not view.error


def test_the_magic_has_the_functions_options():
    named = {option.keyword for option in magic.named.values()} - {"update"}  # a method of Linkage
    assert named == set(inspect.signature(jlink.link).parameters) - {"a", "b", "more", "names"}


@pytest.mark.parametrize(
    "words",
    [
        "census survey",
        "register",
        "census survey clinic",
        "census strangers",
        "census survey --scale weight --false-rate 0.01",
        "census survey --method rules --points surname=7 birth_date=5.5 sex=1",
        "census survey --method bayes --sweeps 20 --chains 2",
    ],
)
def test_every_tab_works_and_the_line_shown_reproduces_the_state(shell, words):
    linkage = shell.run(f"%link {words} --id id")
    view = shell.view
    use_every_tab(view)
    assert view.reading == linkage.reading
    again = shell.run(line_of(view))
    assert again.links[["left", "right", "weight"]].equals(linkage.links[["left", "right", "weight"]])
    assert again.verdicts.equals(linkage.verdicts)


@settings(max_examples=6)
@given(st.lists(tables(columns=["name", "born"]), min_size=1, max_size=2))
def test_any_linkage_can_be_shown(tmp_path_factory, some):
    with suppress(JlinkError):
        view = jlink.show(jlink.link(*some).resume(tmp_path_factory.mktemp("journal")))
        use_every_tab(view)
        view.close()


def test_words_become_the_functions_options(shell):
    shell.run("same = lambda x, y: float(x == y)\npins = {'sex': 0.5}")
    words = "--on surname town sex birth_date --compare town=same sex=category --m sex=0.9 --u pins"
    options = shell.run(
        f"%link census survey --id id id --unique yes no --block surname+sex, town {words}"
    ).options
    assert options["compare"] == {"town": shell.variables["same"], "sex": "category"}
    assert (options["m"], options["u"], options["unique"]) == ({"sex": 0.9}, {"sex": 0.5}, [True, False])
    assert options["block"] == ["surname+sex", "town"]
    assert shell.run("%link census survey --id id --block truth").rules.index.tolist() == ["given pairs"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--on surnme", "no column 'surnme' in census; did you mean 'surname'?"),
        ("--unique perhaps", "yes or no"),
        ("--m surname", "field=value"),
        ("--m surname=high", "strictly between 0 and 1"),
        ("--upper 12", "no probability"),
    ],
)
def test_a_mistake_is_one_line(shell, words, message):
    with pytest.raises(UsageError, match=re.escape(message)):
        shell.run(f"%link census survey {words}")


def test_names_are_completed(shell):
    assert shell.complete("%link cen") == ["census"]
    assert shell.complete("%link census survey --on sur") == ["surname"]


def test_controls_and_code_move_each_other(shell):
    linkage = shell.run("%link census survey --id id")
    view, nearest = shell.view, shell.view.pages["Near the cutoffs"].widget.value
    view.cutoffs.sliders["lower"].value = 0.7
    assert (linkage.cutoffs.lower, linkage.cutoffs.upper, view.cutoffs.sliders["upper"].value) == (0.7,) * 3
    assert view.pages["Near the cutoffs"].widget.value != nearest
    linkage.set_cutoffs(upper=0.99)
    assert view.cutoffs.sliders["upper"].value == 0.99
    assert f"<b>{len(linkage.links)}</b>links" in view.counts.value
    view.cutoffs.scale.value = "weight"
    assert linkage.cutoffs.upper == pytest.approx(linkage.even_weight + 6.63, abs=0.01)
    view.close()
    assert not linkage._observers


def test_a_cutoff_is_taken_as_typed_or_refused(shell):
    shell.run("people = %link census survey --id id")
    people, upper = shell.variables["people"], shell.view.cutoffs.sliders["upper"]
    upper.box.value = "0.9995"
    assert people.cutoffs.upper == 0.9995 and len(people.links)
    upper.box.value = "12"
    assert "up to 1" in shell.view.error and upper.box.value == "0.9995"
    assert shell.view.reproduction() == "people = %link census survey --id id --lower 0.1 --upper 0.9995"


def test_no_value_of_a_record_is_in_the_widget_state(shell):
    shell.run("people = %link census survey clinic --id id")
    view = shell.view
    use_every_tab(view)
    clusters = page(view, "Clusters").desk
    clusters.press("enter", typed=[shell.variables["census"].surname.dropna().iloc[0]])
    clusters.press(re.search(r"open:\d+", clusters.value)[0])
    shell.run("%fsfit people")
    shell.view.book.selected_index = shell.view.book.titles.index("Pair")
    widgets = _widgets_in([view.widget, shell.view.widget]).values()
    state, shown = (
        str([one.get_state() for one in widgets]),
        str([getattr(one, "value", "") for one in widgets]),
    )
    for column in ("surname", "street", "birth_date"):
        values = {str(value) for value in shell.variables["census"][column].dropna() if len(str(value)) > 6}
        assert any(value in shown for value in values) and not any(value in state for value in values)


def test_the_posterior_tab_follows_a_refit(shell):
    linkage = shell.run("%link census survey --id id --method bayes --sweeps 20 --chains 2")
    tab = page(shell.view, "Posterior").widget
    before = tab.children[0].children[2].value
    linkage.decide(linkage.links[:20].assign(match=False)).refit()
    assert before != tab.children[0].children[2].value == linkage.base_fit.posterior.reading


@pytest.mark.parametrize("size", [20, 130])
def test_the_report_gives_the_audit_tabs_figures_and_a_finished_audit_reopens_so(shell, tmp_path, size):
    def finish(audit):
        while audit.pair:
            audit.desk.press("n" if sum(audit.pair) % 7 == 0 else "m")
        linkage.report("report.html")
        assert html.escape(audit.audit.reading) in (tmp_path / "report.html").read_text()
        return audit.figures.value

    linkage = shell.run("%link census survey --id id")
    audit = page(shell.view, "Audit")
    audit.size.value = size
    figures = finish(audit)
    shell.run("%link census survey --id id")
    assert page(shell.view, "Audit").figures.value == figures and "precision" in figures
    linkage, audit = shell.view.linkage.set_cutoffs(upper=0.999), page(shell.view, "Audit")
    finish(audit)
    audit.size.value = 10
    finish(audit)


def test_a_half_done_audit_reopens_where_it_was(shell):
    shell.run("%link census survey --id id")
    for _ in range(30):
        page(shell.view, "Audit").desk.press("m")
    card = page(shell.view, "Audit").desk.value
    shell.run("%link census survey --id id")
    assert page(shell.view, "Audit").desk.value == card


def test_a_large_cluster_is_found_shown_whole_split_and_joined(shell):
    linkage = shell.run("%link register --id id")
    ids, desk = shell.variables["register"].id, page(shell.view, "Clusters").desk
    linkage.judge({(0, row): "match" for row in range(1, 73)})
    size, before = linkage.clusters["size"].max(), len(linkage.judged)
    desk.press("enter", typed=[f" {ids[40].lower()}"])
    desk.press("open:40")
    assert desk.value.count('type="checkbox"') == size >= 73
    desk.press("s", [40])
    assert (
        all(40 in pair for pair in list(linkage.judged)[before - 1 :]) and f"{size - 1} and 1" in desk.value
    )
    desk.press("j")
    assert linkage.clusters["size"].max() == size and not shell.view.error
    desk.press("enter", typed=["no such person"])
    assert "No record holds that" in desk.value


def test_review_follows_the_offered_order_and_ignores_a_key_meant_for_the_last_pair(shell):
    linkage = shell.run("%link census survey --id id")
    first, review = linkage.doubtful().iloc[0], page(shell.view, "Review")
    shown = str(review.pair)
    review.desk.press("m")
    review.desk._guarded({"key": "m", "ticked": [], "typed": [], "card": shown})
    assert linkage.verdicts.values.tolist() == [[first.left, first.right, 0, 1, True]]
    review.queue.value = "already judged"
    review.desk.press("n")
    assert linkage.verdicts.match.tolist() == [False]


def test_clusters_are_split_and_joined_from_the_card(shell):
    linkage = shell.run("%link census survey clinic --id id")
    review = page(shell.view, "Review")
    while "A cluster of 3" not in review.desk.value:
        review.desk.press("arrowright")
    one, other = review.pair
    review.desk.press("s")
    assert "tick some" in shell.view.error and not linkage.judged
    review.desk.press("s", [one])
    assert (linkage.entity == linkage.entity[one]).sum() == 1
    review.queue.value = "already judged"
    review.desk.press("j")
    assert linkage.entity[one] == linkage.entity[other]


def test_labels_truth_second_pass_and_files_from_the_widget(shell, tmp_path):
    linkage = shell.run("%link census survey --id id --on surname first_name town")
    shell.run("labels = truth.head(7).assign(match=True)")
    view = shell.view
    review = page(view, "Review")
    review.labels.value = "labels"
    review.load.click()
    review.refit.click()
    assert len(linkage.verdicts) == 7
    second, before = page(view, "Second pass"), len(linkage.links)
    second.columns.value = "birth_date, street, postcode"
    second.start.click()
    assert len(linkage.links) > before
    assert "second_pass" in view.code.value
    truth = page(view, "Truth")
    truth.truth.value = "truth"
    truth.compare.click()
    assert f"Of {len(linkage.links)} links" in truth.reading.value
    keep = page(view, "Keep")
    keep.format.value, keep.how.value = ".dta", "records"
    keep.buttons["Export"].click()
    assert len(jlink.read("linked.dta")) == 300
    keep.format.value = ".csv"
    for button in keep.buttons.values():
        button.click()
        assert not view.error
    assert jlink.load("linkage.jlink").links.equals(linkage.links)
    (tmp_path / "linked.csv").write_text("mine")
    keep.buttons["Export"].click()
    assert "exists" in view.error
    assert (tmp_path / "linked.csv").read_text() == "mine"
    use_every_tab(jlink.show(jlink.load("linkage.jlink")))


def test_the_audit_card_shows_no_score_and_then_the_estimates(shell):
    shell.run("import jlink\njlink.show(jlink.link(census, survey, id='id').audit(10))")
    view = shell.view
    for _ in range(10):
        assert not re.search(
            r"probability|weight|link|precision", view.page.desk.value + view.page.figures.value
        )
        view.page.desk.press("m")
    assert "precision is 100.0%" in view.reading


def test_markup_in_values_names_and_ids_stays_text(shell):
    for name in ("census", "survey", "clinic"):
        table = shell.variables[name].rename(columns={"surname": SCRIPT})
        shell.push(
            **{name: table.assign(id=table.id + SCRIPT, town=table.town + SCRIPT, **{SCRIPT * 2: SCRIPT})}
        )
    shell.run("%link census survey clinic --id id")
    use_every_tab(shell.view)
    widgets = _widgets_in([shell.view.widget]).values()
    markup = "".join(
        one.html if one.has_trait("html") else one.value
        for one in widgets
        if type(one).__name__ in ("HTML", "PrivateHTML", "Desk", "Caption")
    )
    assert "<script" not in markup
    assert html.escape(SCRIPT) in markup


@given(st.text(max_size=20), st.text(max_size=20))
def test_marking_differences_loses_no_letter(one, other):
    for text, shown in zip((one, other), marked(one, other), strict=True):
        assert html.unescape(re.sub("</?mark>", "", shown)) == text or not text


def test_only_what_differs_is_marked():
    assert marked("Rossi", "ROSI") in [("Ros<mark>s</mark>i", "ROSI"), ("Ro<mark>s</mark>si", "ROSI")]
    assert marked("Rossi", "Bianchi") == ("<mark>Rossi</mark>", "<mark>Bianchi</mark>")


def link_again(fields, untick=(), tick=(), choices=None):
    """`choices` gives, by field, the words to choose in its menus: one for each table, and then the role."""
    names, typed = [field.name for field in fields.fields], []
    for name, row in zip(names, re.findall(r"<tr><th><label>.*?</tr>", fields.desk.value), strict=True):
        wanted = (choices or {}).get(name, [None] * 3)
        for menu, word in zip(re.findall(r"<select>.*?</select>", row), wanted, strict=True):
            typed.append(re.search(rf'value="(\d+)"{f"[^>]*>{word}<" if word else " selected"}', menu)[1])
    compared = {field.name for field in fields.fields if field.role} - set(untick) | set(tick)
    fields.desk.press("link", [at for at, name in enumerate(names) if name in compared], typed)


def test_fields_are_changed_and_linked_again_and_the_line_reproduces_that(shell):
    def assert_reproduced():
        assert not view.error and view.reading == people.reading
        shell.run(view.reproduction().replace("people", "again"))
        assert shell.variables["again"].pairs.equals(people.pairs)
        assert shell.variables["again"].fields.equals(people.fields)

    shell.push(survey=shell.variables["survey"].rename(columns={"surname": "cognome"}))
    shell.run("people = %link census survey --id id --on first_name birth_date town sex --u sex=0.5")
    people, view = shell.variables["people"], shell.view
    fields = page(view, "Fields")
    assert "Left out: it was not chosen" in fields.desk.value
    link_again(fields, tick=["surname"])
    assert "needs a column in two tables" in view.error and len(people.fields) == 4
    link_again(fields, untick=["sex"], tick=["surname"], choices={"surname": [None, "cognome", None]})
    assert people.fields.loc["surname", "columns"] == "surname = cognome" and "sex" not in people.fields.index
    assert "surname=cognome" in view.reproduction() and "--u " not in view.reproduction()
    assert_reproduced()
    people.decide(people.doubtful().head(1).assign(match=False))
    link_again(fields, choices={"town": [None, None, "other"], "first_name": [None, None, "other"]})
    assert people.fields.role["first_name"] == "other" and len(people.verdicts) == 1
    assert_reproduced()
    assert "cognome" not in page(view, "Near the cutoffs").widget.value and "surname" in view.notes.value


def test_a_field_of_several_columns_outlives_a_change_to_another(shell):
    survey = shell.variables["survey"]
    born = pd.to_datetime(survey.pop("birth_date"), errors="coerce").dt
    shell.push(survey=survey.assign(y=born.year, m=born.month, d=born.day))
    shell.run("people = %link census survey --id id")
    people, view = shell.variables["people"], shell.view
    fields, before = page(view, "Fields"), people.fields["columns"].drop("sex")
    assert "y + m + d" in fields.desk.value and "is only in census" in fields.desk.value
    link_again(fields, untick=["sex"])
    assert people.fields["columns"].sort_index().equals(before.sort_index())
    shell.run(view.reproduction().replace("people", "again"))
    assert shell.variables["again"].pairs.equals(people.pairs)


def test_so_does_a_field_that_a_function_derives(shell):
    shell.run(
        "keys = {name: name for name in ('surname', 'town', 'sex')} | {'initial': lambda t: t.first_name.str[0]}"
    )
    shell.run("people = %link census survey --id id --on keys")
    people, view = shell.variables["people"], shell.view
    link_again(page(view, "Fields"), untick=["sex"], tick=["birth_date"])
    assert set(people.fields.index) == {"surname", "town", "initial", "birth_date"}
    shell.run(view.reproduction().replace("people", "again"))
    assert shell.variables["again"].pairs.equals(people.pairs)
