"""A page with a screen reader, on a tablet, and beside the browser's own keys."""

from pathlib import Path

import pytest
from pages import RaterPage, page_of, work_in
from studies import LABEL, SCORE, make_study, text_items, text_settings

from annotator import Study

TEMPLATES = Path(__file__).parents[2] / "guidelines"
UPRIGHT_TABLET = {"viewport": {"width": 768, "height": 1024}, "has_touch": True}
IS_LEFT_TO_BROWSER = """(target, press) =>
    target.dispatchEvent(new KeyboardEvent("keydown", { ...press, bubbles: true, cancelable: true }))"""


@pytest.fixture
def open_template(tmp_path, new_tab):
    """Opens a template's example items, at the first task."""

    def opened(name, **tab_options):
        with Study.create(tmp_path / "example.study", template=name) as study:
            study.add(TEMPLATES / name / "items.jsonl")
            study.assign(["r1", "r2", "r3"])
            return RaterPage(new_tab(**tab_options), page_of(study, "r1")).start()

    return opened


def open_texts(tab, folder, *questions, items=None):
    with make_study(folder, text_settings(*questions, overlap=1), items or text_items(3), ["r1"]) as study:
        return RaterPage(tab, page_of(study, "r1")).start()


def spoken(page):
    return page.tab.text_content("body > [aria-live]")


def tops(locator):
    return {round(one.bounding_box()["y"]) for one in locator.all()}


def test_the_focus_stays_in_a_toolbar_and_the_item_stays_outside_it(tab, tmp_path):
    page = open_texts(tab, tmp_path, LABEL, SCORE)
    names = []
    for key in ("1", "2", "Enter", "1"):
        names.append(tab.get_attribute("[role=toolbar]:focus", "aria-label"))
        page.press(key)
    assert names == ["label", "score", "score", "label"]
    assert tab.get_by_role("toolbar").locator(".stage").count() == 0
    assert tab.get_by_role("main").get_by_role("heading", level=1).all_text_contents() == ["Task"]


def test_tab_reaches_the_options_of_the_current_question_only(tab, tmp_path):
    page = open_texts(tab, tmp_path, LABEL, SCORE).press("Tab", "Tab", "Space", "Tab", "Enter", "Shift+Tab")
    assert tab.locator(".question :focus").count() == 0
    page.click("Submit")
    assert work_in(page.save_return())["judgments"][0]["answers"] == {"label": "dog", "score": 1}


def test_keys_answers_and_flags_are_spoken(tab, tmp_path):
    page = open_texts(tab, tmp_path, LABEL, SCORE)
    assert tab.get_attribute(":focus", "aria-description") == "1 cat, 2 dog, 3 bird"
    assert spoken(page.press("2")) == "label: dog"
    assert tab.get_attribute(":focus", "aria-description") == "1, 2, 3, 4, 5"
    assert spoken(page.press("k")) == "score: Not applicable"
    assert spoken(page.press("ArrowUp")) == "label: dog"
    assert spoken(page.press("u")) == "Unsure: on"
    assert tab.get_by_role("button", name="N/A", exact=True).count() == 2


def test_a_new_task_is_spoken_after_the_answer_that_led_to_it(tab, tmp_path):
    page = open_texts(tab, tmp_path, LABEL).press("Control+j", "2")
    assert spoken(page) == f"label: dog\nText: {tab.inner_text('.card-body')}"
    page.press("1", "1")
    assert spoken(page) == tab.inner_text("h1")


def test_a_long_text_is_pointed_to_and_not_spoken(tab, tmp_path):
    page = open_texts(tab, tmp_path, LABEL, items=[{"id": "q1", "text": "Many words. " * 300}])
    assert spoken(page) == "Read Text in browse mode."


def test_the_browser_gets_no_key_that_would_take_the_focus_away(open_template):
    page = open_template("ranking")

    def is_left_to_browser(key, code, **modifiers):
        return page.tab.locator(":focus").evaluate(IS_LEFT_TO_BROWSER, {"key": key, "code": code, **modifiers})

    assert not is_left_to_browser("/", "Slash")
    assert not is_left_to_browser("'", "Quote")
    assert not is_left_to_browser("j", "KeyJ", ctrlKey=True)
    assert is_left_to_browser("f", "KeyF", ctrlKey=True)
    page.press("n")
    assert is_left_to_browser("'", "Quote")


def test_an_upright_tablet_has_the_whole_bar_level_outputs_and_a_hint_for_fingers(open_template):
    page = open_template("ranking", **UPRIGHT_TABLET).press("b")
    for words in (".bar-status strong", "#counts"):
        assert page.tab.locator(words).evaluate("words => words.scrollWidth <= words.clientWidth")
    assert len(tops(page.tab.locator(".stage-below .card-body"))) == 1
    assert "Drop one on another to tie them." in page.text


def test_five_points_fit_a_line_beside_the_guideline_in_arabic(open_template):
    tab = open_template("rubric", viewport={"width": 1024, "height": 768}, has_touch=True, locale="ar").tab
    assert len(tops(tab.get_by_role("radio"))) == tab.get_by_role("radiogroup").count()
    assert tab.inner_text(".side-pane > h2").startswith("الإرشادات ")


def test_a_text_that_is_being_marked_offers_no_raw_text(open_template):
    assert "Raw text" not in open_template("translation-mqm").text


def test_a_steps_row_has_its_arguments_and_no_empty_strip_lies_under_it(open_template):
    tab = open_template("step-review").tab
    assert any(" · " in words for words in tab.locator(".part-words").all_inner_texts())
    assert tab.locator(".sheet").evaluate("sheet => sheet.offsetHeight") == 0
