from html.parser import HTMLParser

import jlink

SCRIPT = "<script>alert(1)</script>"


class Page(HTMLParser):
    def __init__(self, linkage, folder):
        super().__init__()
        self.tags, self.attributes, self.texts = set(), set(), []
        linkage.report(folder / "report.html")
        self.feed((folder / "report.html").read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, text):
        self.texts.append(text)

    def after(self, text):
        return self.texts[self.texts.index(text) + 1]


def test_names_stay_text_and_nothing_is_fetched(tmp_path, people):
    a, b = (table.rename(columns={"surname": SCRIPT}).assign(**{f"{SCRIPT}2": SCRIPT}) for table in people)
    page = Page(jlink.link(a, b, id="id", names=[SCRIPT, "b"], block=[[SCRIPT], ["street"]]), tmp_path)
    assert "script" not in page.tags
    assert not page.attributes & {"src", "href"}
    assert {SCRIPT, f"{SCRIPT}2", f"Linkage of {SCRIPT}, b"} <= set(page.texts)


def test_the_figures_follow_the_linkage(tmp_path, people):
    linkage = jlink.link(*people, id="id", method="rules", agree=5)
    linkage.decide(linkage.links[:3].assign(match=False))
    audit = linkage.audit(20)
    audit.decide(audit.pairs.assign(match=True))
    page = Page(linkage, tmp_path)
    assert page.after("precision") == "1"
    assert linkage.reading in page.texts
    assert page.after("Links") == str(len(linkage.links))
    assert page.after("Upper cutoff (score)") == "4.5"
    assert page.after("Reviewed: non-match") == "3"
    assert page.after("agree") == "5"
    assert page.after("Expected missed matches").startswith(
        f"{linkage.errors.loc['missed', 'estimate']:.1f} ("
    )


def test_a_loaded_linkage_gives_the_same_report(tmp_path, linked):
    linked.save(tmp_path / "kept.jlink")
    loaded, whole = Page(jlink.load(tmp_path / "kept.jlink"), tmp_path), Page(linked, tmp_path)
    assert (
        loaded.texts[: loaded.texts.index("Who was linked")]
        == whole.texts[: whole.texts.index("Who was linked")]
    )
    assert loaded.texts[loaded.texts.index("Method") :] == whole.texts[whole.texts.index("Method") :]


def test_a_record_that_was_taken_for_the_header_is_not_named(tmp_path, people):
    words = people.lists[0][["first_name", "surname", "town"]].dropna()
    first = ["Ebenezer", "Quigley", "Ipswich"]
    text = " ".join(Page(jlink.link(words.set_axis(first, axis=1)), tmp_path).texts)
    assert "column 2" in text
    assert not any(value in text for value in first)
    assert "Surname" in Page(jlink.link(words.set_axis(["Given", "Surname", "Town"], axis=1)), tmp_path).texts
