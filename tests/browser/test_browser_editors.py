"""Each kind of question, answered in the real page by keys, by mouse and by touch."""

import pytest
from pages import RaterPage, page_of, work_in
from studies import BETTER, CORRECT, LABEL, SCORE, make_study, output_items, output_settings, text_items, text_settings

NA = {"not_applicable": True}
SLIDER = {"name": "score", "type": "scale", "min": 0, "max": 100}
RANKING = {"name": "order", "type": "ranking"}
MET = {"name": "met", "type": "choice", "each": "rubric", "options": ["yes", "no"], "good": ["yes"]}
WHY = {"name": "why", "type": "choice", "each": "rubric", "options": ["absent", "wrong"]}


@pytest.fixture
def open_page(tmp_path, new_tab):
    """Opens the page of a study with one rater, at its first task."""

    def opened(settings, items=None, **tab_options):
        settings["plan"] |= {"overlap": 1}
        with make_study(tmp_path, settings, items or text_items(3), ["r1"]) as study:
            return RaterPage(new_tab(**tab_options), page_of(study, "r1")).start()

    return opened


def stored(page):
    """Return the answers of each judgment in the page's return."""
    return [judgment["answers"] for judgment in work_in(page.save_return())["judgments"]]


def current(page):
    return page.tab.get_attribute(".question[aria-current]", "data-cell")


def rubric_study(*questions, systems=("model-x",), count=4):
    settings = output_settings(*questions, outputs={"show": "one" if len(systems) == 1 else "pair"})
    settings["fields"].append({"name": "rubric", "kind": "list"})
    rubric = [f"Criterion {number}" for number in range(1, count + 1)]
    return settings, [item | {"rubric": rubric} for item in output_items(2, systems)]


def ranking_study():
    return output_settings(RANKING, outputs={"show": "all"}), output_items(2, ("model-x", "model-y", "model-z"))


def test_digits_answer_and_move_on_and_the_focus_follows(open_page):
    page = open_page(text_settings(LABEL, SCORE))
    page.press("2")
    assert page.tab.evaluate("document.activeElement.dataset.cell") == current(page) == "..score"
    assert page.tab.get_by_role("radio", checked=True).get_attribute("aria-label") == "dog"
    page.press("4", "ArrowRight", "ArrowUp", "Backspace", "Enter")
    assert page.notice == "Still to answer: label"
    page.press("3", "Enter")
    assert stored(page) == [{"label": "bird", "score": 5}]


def test_not_applicable_gives_back_what_it_replaced(open_page):
    page = open_page(text_settings(LABEL, SCORE))
    page.press("1", "ArrowUp", "k", "k", "ArrowUp", "k", "Enter")
    assert stored(page) == [{"label": "cat", "score": NA}]


def test_options_are_clicked_for_each_output_and_a_slots_letter_moves_there(open_page):
    graded = BETTER | {"grades": ["is better", "is much better"], "both_bad": True}
    page = open_page(output_settings(CORRECT, graded), output_items(2))
    page.press("b")
    assert current(page) == "B..correct"
    page.tab.get_by_role("radio", name="no", exact=True).last.click()
    page.tab.get_by_role("radio", name="yes").first.click()
    page.tab.get_by_role("radio", name="B is much better").click()
    page.press("Enter", "1", "1", "6", "Enter")
    assert stored(page) == [
        {"correct": {"A": "yes", "B": "no"}, "better": {"winner": "B", "by": 2}},
        {"correct": {"A": "yes", "B": "yes"}, "better": "both_bad"},
    ]


def test_thirteen_options_take_two_digits_and_a_retired_one_is_not_offered(open_page):
    options = [{"value": "gone", "retired": True}, *(f"option {number}" for number in range(2, 15))]
    page = open_page(text_settings(LABEL | {"options": options}))
    assert page.tab.get_by_role("radio").count() == 13
    page.press("0", "1", "Enter")
    assert page.notice == "Still to answer: label"
    page.press("1", "4", "Enter")
    assert stored(page) == [{"label": "option 14"}]


def test_a_shuffled_option_is_stored_as_the_field_that_was_shown(open_page):
    question = {"name": "pick", "type": "choice", "options_from": ["a", "b", "c"], "shuffle": True}
    settings = text_settings(question)
    settings["fields"] += [{"name": name} for name in "abc"]
    page = open_page(settings, [item | {name: f"<b>{name}" for name in "abc"} for item in text_items(3)])
    shown = []
    for _ in range(3):
        shown.append(page.tab.get_by_role("radio").first.get_attribute("aria-label"))
        page.press("1", "Enter")
    assert [f"<b>{answers['pick']}" for answers in stored(page)] == shown


def test_none_of_these_is_an_answer_and_unticking_the_last_option_is_not(open_page):
    page = open_page(text_settings(LABEL | {"type": "multi_choice"}))
    page.press("1", "1", "Enter")
    assert page.notice == "Still to answer: label"
    page.press("2", "0", "Enter", "2")
    page.tab.get_by_role("checkbox", name="bird").click()
    page.press("Enter")
    assert stored(page) == [{"label": []}, {"label": ["bird", "dog"]}]


def test_many_options_are_searched_without_regard_to_accents(open_page):
    options = [*(f"animal {number}" for number in range(25)), "grand élan", "Élan"]
    tags = {"name": "tags", "type": "multi_choice", "options": options}
    page = open_page(text_settings(LABEL | {"options": options}, tags))
    page.type("elan")
    assert page.tab.get_by_role("listbox").get_by_role("option").all_inner_texts() == ["Élan", "grand élan"]
    page.press("ArrowDown", "Enter").type("24").press("Enter").type("mal 7").press("Enter").type("17")
    page.tab.get_by_role("option", name="animal 17").click()
    page.tab.get_by_role("checkbox", name="animal 24").click()
    page.press("Control+Enter")
    assert stored(page) == [{"label": "grand élan", "tags": ["animal 17", "animal 7"]}]


def test_a_slider_has_no_handle_until_a_number_is_typed(open_page):
    page = open_page(text_settings(SLIDER, LABEL))
    assert not page.tab.locator(".slider-handle").is_visible()
    page.press("7")
    assert page.tab.locator(".slider-handle").is_visible()
    page.press("5", "1", "Enter", "1", "0", "2", "Enter")  # 102 is no point, so its 2 answers the next question.
    assert stored(page) == [{"score": 75, "label": "cat"}, {"score": 10, "label": "dog"}]


@pytest.mark.parametrize(("locale", "score"), [("en-US", 25), ("ar", 75)])
def test_a_slider_is_clicked_and_starts_on_the_side_where_reading_does(open_page, locale, score):
    page = open_page(text_settings(SLIDER), locale=locale)
    slider = page.tab.get_by_role("slider")
    slider.click(position={"x": slider.bounding_box()["width"] / 4, "y": 12})
    page.press("Enter")
    assert stored(page) == [{"score": score}]


def test_outputs_are_ranked_by_their_letters_with_ties(open_page):
    page = open_page(*ranking_study())
    page.press("c", "b", "Backspace", "a", "=", "Enter")
    assert page.notice == "Still to answer: order"
    page.press("b", "Enter")
    assert stored(page) == [{"order": [["A", "C"], ["B"]]}]


def test_outputs_are_ranked_by_taps_and_drags(open_page):
    page = open_page(*ranking_study(), has_touch=True)
    chips = {slot: page.tab.locator(".ranking").get_by_role("button", name=slot) for slot in "ABC"}
    chips["B"].tap()
    chips["A"].click()
    chips["C"].drag_to(chips["B"])
    page.press("Enter")
    assert stored(page) == [{"order": [["B", "C"], ["A"]]}]


def test_an_edit_keeps_its_line_breaks_until_it_is_touched(open_page):
    items = [{"id": f"q{number}", "text": "One 😀\r\ntwo\u2028three"} for number in range(3)]
    page = open_page(text_settings({"name": "fixed", "type": "text", "edit": True}), items)
    page.press("Control+Enter").type("No ")
    assert "".join(page.tab.locator(".changes ins").all_text_contents()) == "No "
    assert "17% edited" in page.text
    page.press("Control+Enter")
    assert stored(page) == [{"fixed": "One 😀\r\ntwo\u2028three"}, {"fixed": "No One 😀\ntwo\nthree"}]


def test_letters_type_and_never_skip_while_a_typed_answer_is_due(open_page):
    page = open_page(text_settings({"name": "heard", "type": "text", "transcript": True}))
    page.type("ye").press("Escape")
    assert page.tab.get_by_role("button", name="Skip").locator("kbd").inner_text() == "Alt+S"
    page.press("s", "Escape", "Backspace", "Tab", "Enter")
    assert stored(page) == [{"heard": "yes"}]


def test_a_dependent_question_opens_and_loses_its_answer_when_it_closes(open_page):
    comment = {"name": "comment", "type": "text", "required": False}
    page = open_page(text_settings(LABEL, SCORE | {"when": {"question": "label", "values": ["dog"]}}, comment))
    assert page.tab.get_by_role("radio", name="3").is_disabled()
    page.press("2", "3", "ArrowUp", "1", "Enter")
    assert stored(page) == [{"label": "cat", "comment": None}]


def test_a_bad_item_keeps_only_the_suggestions_that_were_changed(open_page):
    items = [item | {"suggestions": {"label": "dog", "score": 2}} for item in text_items(3)]
    page = open_page(text_settings(LABEL, SCORE, suggestions=True), items)
    page.press("Enter", "3", "f", "Enter").type("Broken").press("Control+Enter")
    assert stored(page) == [{"label": "dog", "score": 2}, {"label": "bird", "score": None}]


def test_a_follow_up_comes_before_the_next_part_and_open_parts_are_named(open_page):
    page = open_page(*rubric_study(MET, WHY | {"when": {"question": "met", "values": ["no"]}}))
    page.press("2")
    assert current(page) == "A.1.why"
    page.press("2", "Enter")
    assert page.notice == "Still to answer: met · rows 2–4"
    page.press("k", "1")
    page.tab.get_by_role("radio", name="yes").last.click()
    page.press("Enter")
    assert stored(page) == [{"met": {"A": ["no", NA, "yes", "yes"]}, "why": {"A": ["wrong", None, None, None]}}]


def test_the_rest_gets_the_last_answer_and_that_can_be_taken_back(open_page):
    page = open_page(*rubric_study(MET, systems=("model-x", "model-y")))
    page.press("2", "Shift+A")
    assert current(page) == "B.1.met"
    page.press("Control+z")
    assert current(page) == "A.2.met"
    assert page.tab.get_by_role("radio", checked=True).count() == 1
    page.press("ArrowDown", "2", "a", "1", "Shift+A", "1")
    page.click("All the rest: yes").press("Enter")
    assert stored(page) == [{"met": {"A": ["no", "yes", "no", "yes"], "B": ["yes"] * 4}}]


def test_a_first_failure_ends_the_checklist_and_the_way_back_leads_to_it(open_page):
    page = open_page(*rubric_study(MET | {"score": "first_failure"}, LABEL))
    page.press("1", "2")
    assert current(page) == "..label"
    page.press("1", "ArrowUp")
    assert current(page) == "A.2.met"
    page.press("Enter")
    assert stored(page) == [{"met": {"A": ["yes", "no", None, None]}, "label": "cat"}]


def test_a_click_on_a_sentence_goes_to_its_row(open_page):
    items = [{"id": "q1", "text": "Cats purr. Dogs bark. Birds sing."}]
    page = open_page(text_settings(MET | {"each": "sentence"}), items)
    page.tab.locator(".stage").get_by_text("Birds sing.").click()
    assert current(page) == ".3.met"
    page.press("2", "Enter", "1", "1", "Enter")
    assert stored(page) == [{"met": ["yes", "yes", "no"]}]


def test_a_lesson_shows_the_right_parts_and_takes_no_answer(open_page):
    settings, (first, second) = rubric_study(MET, count=2)
    settings["plan"]["practice"] = 1
    page = open_page(settings, [first | {"gold": {"met": {"model-x": ["yes", "no"]}}}, second])
    page.press("1", "1", "Enter", "1")
    assert "✕ Not quite" in page.text
    assert page.tab.inner_text(".question[aria-current] .wrong-part") == "✕ You said: yes"
    checked = page.tab.get_by_role("radio", checked=True).all()
    assert [radio.get_attribute("aria-label") for radio in checked] == ["yes", "no"]
    assert stored(page) == [{"met": {"A": ["yes", "yes"]}}]


def test_intake_questions_are_answered_like_any_others(open_page):
    questions = [LABEL | {"name": "pet"}, {"name": "city", "type": "text"}]
    page = open_page(text_settings() | {"intake": {"questions": questions}})
    page.press("2").type("Oslo").press("Control+Enter")
    assert [intake["answers"] for intake in work_in(page.save_return())["intakes"]] == [{"pet": "dog", "city": "Oslo"}]
