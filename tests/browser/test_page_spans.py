"""Spans in a real page. Every answer is collected, so the lead's own checks hold its offsets to the source."""

import agent_runs
import pytest
from pages import RaterPage, page_of
from studies import make_study, text_settings

ERRORS = {"name": "errors", "type": "spans", "on": "text", "options": ["wrong", "odd"]}
SEVERITY = {"attributes": [{"name": "severity", "options": ["minor", "major"]}]}
PLAIN = "one two three four five"
AWKWARD = "a\ufeff 👩‍👩‍👧 e\u0301\r\nnb\u00a0sp\u2028nul\0 lone\rcr שלום עולם target end"


class Marking:
    """A page with one text to mark."""

    def __init__(self, tab, study):
        self.study = study
        self.tab = tab
        self.page = RaterPage(tab, page_of(study, "r1")).start()

    @classmethod
    def of(cls, tab, folder, text=PLAIN, **question):
        settings = text_settings(ERRORS | question, overlap=1)
        return cls(tab, make_study(folder, settings, [{"id": "q1", "text": text}], ["r1"]))

    def press(self, keys):
        self.page.press(*keys.replace("→", "ArrowRight").replace("←", "ArrowLeft").split())
        return self

    def range_of(self, words):
        return self.tab.evaluate_handle(
            """words => {
                const holders = [...document.querySelectorAll(".markable")];
                const node = holders.find(one => one.textContent.includes(words)).firstChild;
                const range = new Range();
                range.setStart(node, node.data.indexOf(words));
                range.setEnd(node, range.startOffset + words.length);
                node.parentElement.scrollIntoView({ block: "nearest" });
                return range;
            }""",
            words,
        )

    def point(self, words, share=0.5):
        box = self.range_of(words).evaluate("range => range.getBoundingClientRect().toJSON()")
        return box["x"] + share * box["width"], box["y"] + box["height"] / 2

    def drag(self, first, last):
        self.tab.mouse.move(*self.point(first, 0.01))
        self.tab.mouse.down()
        self.tab.mouse.move(*self.point(last, 0.99), steps=3)
        self.tab.mouse.up()
        return self

    def collected(self):
        self.study.collect(self.page.press("Enter").save_return())
        (row,) = self.study.rows("judgments")
        return row["value"]

    def marked(self):
        return [(mark["text"], mark["label"]) for mark in self.collected()]


def test_a_drag_after_awkward_characters_has_the_offsets_of_the_source(tab, tmp_path):
    marks = Marking.of(tab, tmp_path, AWKWARD).drag("target", "target").drag("e\u0301", "nb").collected()
    assert [(mark["start"], mark["text"]) for mark in marks] == [
        (AWKWARD.index("e\u0301"), "e\u0301\r\nnb"),
        (AWKWARD.index("target"), "target"),
    ]


def test_a_double_click_marks_a_word_and_a_click_selects_it_for_another_label(tab, tmp_path):
    marking = Marking.of(tab, tmp_path, AWKWARD)
    tab.mouse.dblclick(*marking.point("עולם"))
    tab.mouse.dblclick(*marking.point("end"))
    tab.mouse.click(*marking.point("עולם"))
    assert marking.press("2").marked() == [("עולם", "odd"), ("end", "wrong")]


@pytest.mark.parametrize(
    ("text", "keys", "expected"),
    [
        (PLAIN, "→ → Shift+→ 2", [("two three", "odd")]),
        (PLAIN, "→ 1 2", [("one", "wrong")]),  # A label's key leaves a new mark as it is.
        (PLAIN, "→ 1 ] 2", [("one", "odd")]),
        (PLAIN, "→ → 1 Shift+→ Alt+←", [("one two three", "wrong")]),
        (PLAIN, "→ Shift+→ 1 Home → Shift+→ 2", [("one two", "wrong"), ("two three", "odd")]),
        (PLAIN, "→ 1 → 1 [ [ Backspace", [("two", "wrong")]),
        (PLAIN, "→ 1 → 1 Control+z", [("one", "wrong")]),
        (PLAIN, "→ 1 0 Control+z", [("one", "wrong")]),
        (PLAIN, "0", []),
        ("👩‍👩‍👧e\u0301x", "Control+→ Control+Shift+→ 1", [("👩‍👩‍👧e\u0301", "wrong")]),
        ("واحد اثنان ثلاثة", "← ← 1", [("اثنان", "wrong")]),
    ],
)
def test_keys_mark_as_in_the_window(tab, tmp_path, text, keys, expected):
    assert Marking.of(tab, tmp_path, text).press(keys).marked() == expected


def test_a_screen_reader_hears_the_chosen_words_and_the_mark(tab, tmp_path):
    marking = Marking.of(tab, tmp_path).press("→ Shift+→")
    assert tab.text_content("body > [aria-live]") == "one two"
    marking.press("2")
    assert tab.text_content("body > [aria-live]").lower() == "odd: one two"


def test_attributes_and_omissions_are_stored(tab, tmp_path):
    marks = Marking.of(tab, tmp_path, omissions=True, **SEVERITY).press("4 → d").collected()
    assert marks == [{"start": 3, "end": 3, "text": "", "label": "wrong", "severity": "major"}]


def test_snap_widens_a_drag_to_words_and_a_single_mark_is_replaced(tab, tmp_path):
    marking = Marking.of(tab, tmp_path, snap=True, most=1).drag("one", "one").drag("hree", "fo")
    assert marking.marked() == [("three four", "wrong")]


def test_a_mark_beyond_the_most_is_refused_in_words(tab, tmp_path):
    marking = Marking.of(tab, tmp_path, most=2).press("→ 1 → 1 → 1")
    assert "2 marks at most" in marking.page.notice
    assert marking.marked() == [("one", "wrong"), ("two", "wrong")]


def test_a_selection_by_touch_is_marked_by_a_tap_on_a_label(new_tab, tmp_path):
    marking = Marking.of(new_tab(has_touch=True), tmp_path)
    for words in ("one", "three four"):
        marking.range_of(words).evaluate("range => { getSelection().empty(); getSelection().addRange(range); }")
        marking.tab.locator(".span-kinds").get_by_role("button", name="odd").tap()
    marking.tab.get_by_role("button", name="Delete: odd: one").tap()
    assert marking.marked() == [("three four", "odd")]


def test_an_attribute_that_is_tapped_after_the_label_goes_to_that_mark_alone(new_tab, tmp_path):
    marking = Marking.of(new_tab(has_touch=True), tmp_path, **SEVERITY)
    for words, taps in (("one", ["odd", "major"]), ("three", ["minor", "wrong"])):
        marking.range_of(words).evaluate("range => { getSelection().empty(); getSelection().addRange(range); }")
        for name in taps:
            marking.tab.locator(".span-kinds").get_by_role("button", name=name).tap()
    assert [(mark["label"], mark["severity"]) for mark in marking.collected()] == [("odd", "major"), ("wrong", "minor")]


def test_a_click_on_an_attribute_changes_a_new_mark_and_its_key_does_not(tab, tmp_path):
    marking = Marking.of(tab, tmp_path, **SEVERITY).drag("one", "one")
    marking.page.click("major")
    marking.drag("three", "three").press("3")
    assert [mark["severity"] for mark in marking.collected()] == ["major", "major"]


def test_many_labels_take_two_digits(tab, tmp_path):
    marking = Marking.of(tab, tmp_path, options=[f"kind {number}" for number in range(1, 16)])
    assert marking.press("→ 1 3").marked() == [("one", "kind 13")]


def test_very_many_labels_are_searched(tab, tmp_path):
    marking = Marking.of(tab, tmp_path, options=[f"kind {number}" for number in range(1, 30)])
    marking.press("→ ;").page.type("d 27").press("Enter")
    assert marking.marked() == [("one", "kind 27")]


def test_a_span_in_a_transcript_stays_within_one_piece(tab, tmp_path):
    question = {"name": "errors", "type": "spans", "about": "output", "options": ["wrong"]}
    marking = Marking(tab, agent_runs.study_of(tmp_path, question, raters=["r1"]))
    marking.drag("lamp", "cancel_order").drag("5531", "5531").press("Escape End Shift+Home 1")
    assert [text for text, _ in marking.marked()] == ["lamp.\r\nThanks.", "I cancelled order 5531", "5531"]


def test_a_lesson_shows_the_right_spans_beside_the_raters_own(tab, tmp_path):
    gold = {"gold": {"errors": [{"start": 4, "end": 7, "label": "odd"}]}}
    items = [{"id": "q1", "text": PLAIN} | gold, {"id": "q2", "text": "Another text"}]
    study = make_study(tmp_path, text_settings(ERRORS, overlap=1, practice=1), items, ["r1"])
    marking = Marking(tab, study).press("→ 1 Enter")
    expected = tab.locator(".span-box.expected").bounding_box()
    assert expected["x"] == pytest.approx(marking.point("two", 0)[0], abs=1)
    assert tab.locator(".span-box").count() == 2
    marking.drag("four", "five").press("→ 1")
    assert tab.locator(".span-box").count() == 2


def test_two_questions_mark_one_text_and_the_mouse_marks_for_the_current_one(tab, tmp_path):
    settings = text_settings(ERRORS, ERRORS | {"name": "names"}, overlap=1)
    marking = Marking(tab, make_study(tmp_path, settings, [{"id": "q1", "text": PLAIN}], ["r1"]))
    marking.drag("one", "one").press("ArrowDown").drag("four", "five")
    marking.study.collect(marking.page.press("Enter").save_return())
    texts = {row["question"]: [mark["text"] for mark in row["value"]] for row in marking.study.rows("judgments")}
    assert texts == {"errors": ["one"], "names": ["four five"]}
