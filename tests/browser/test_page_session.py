"""A rater's way through a page: its screens, its moves, and what they record."""

from datetime import datetime

import pytest
from pages import RaterPage, page_of, work_in
from studies import LABEL, SCORE, add_items, judged_study, make_study, text_items, text_settings

GOLD = {"gold": {"label": "cat"}, "gold_reason": "Only a cat purrs."}
INTAKE = {"consent": "You can stop.", "questions": [{"name": "dialect", "type": "choice", "options": ["gulf", "nile"]}]}


def study_of(folder, count=3, *, gold=0, questions=(LABEL,), plan=None, **settings):
    items = [item | GOLD for item in text_items(gold, start=100)] + text_items(count)
    return make_study(folder, text_settings(*questions, overlap=1, **plan or {}) | settings, items, ["r1"])


def judgments_of(page):
    return work_in(page.save_return())["judgments"]


def test_flags_notes_and_skips_reach_the_study(tab, tmp_path):
    study = study_of(tmp_path)
    page = RaterPage(tab, page_of(study, "r1"))
    assert page.screen == "opening"
    page.press("Enter", "Enter")
    assert "Still to answer" in page.notice
    page.press("e", "u", "n").type("s, u and 1 only type").press("Enter", "2", "Enter")
    page.press("f", "Enter")
    assert "what is wrong" in page.notice
    page.type("It is empty").press("Control+Enter", "s")
    assert "You judged 2 tasks. 1 was skipped." in page.text
    said = [(one["answers"], one["flags"], one["note"], one["skipped"]) for one in judgments_of(page)]
    assert said == [
        ({"label": "dog"}, ["unsure", "escalate"], "s, u and 1 only type", False),
        ({"label": None}, ["bad_item"], "It is empty", False),
        ({}, [], "", True),
    ]
    with tab.expect_download() as download:
        page.press("Enter")
    download.value.save_as(tmp_path / "last.packet")
    assert "3 new judgments" in str(study.collect(tmp_path / "last.packet"))


def test_only_a_changed_submit_adds_a_revision(tab, tmp_path):
    page = RaterPage(tab, page_of(study_of(tmp_path), "r1")).start()
    page.press("1", "Enter", "Control+z", "Enter", "Control+z", "2")
    tab.get_by_text("Changed: submit to keep").wait_for()  # The bar says so once the draft is stored.
    page.press("s", "Control+z")
    assert "Changed" not in page.text
    page.press("3", "Enter")
    first, second = judgments_of(page)
    assert (second["replaces"], second["revision"], second["answers"]) == (first["id"], 2, {"label": "bird"})


def test_earlier_tasks_are_listed_with_their_unsubmitted_changes(tab, tmp_path):
    page = RaterPage(tab, page_of(study_of(tmp_path, 2), "r1")).start()
    page.press("1", "Enter", "2", "Enter", "h", "ArrowDown", "Enter", "3", "Control+y", "Control+y")
    assert "1 earlier task has changes that you did not submit" in page.text
    page.press("h")
    assert tab.locator(".history small").all_inner_texts() == ["dog", "Changed, not submitted · cat"]


def test_forward_never_passes_a_task_that_is_still_to_do(tab, tmp_path):
    page = RaterPage(tab, page_of(study_of(tmp_path), "r1")).start()
    first = tab.inner_text(".stage")
    page.press("Control+y")
    assert tab.inner_text(".stage") == first


def test_auto_advance_is_remembered(tab, tmp_path):
    page = RaterPage(tab, page_of(study_of(tmp_path, questions=(LABEL, SCORE)), "r1")).start()
    page.press("Control+j").open().start().press("1", "4")
    assert [one["answers"] for one in judgments_of(page)] == [{"label": "cat", "score": 4}]


def test_only_the_first_minute_of_a_pause_counts_and_no_time_on_the_guideline(tab, tmp_path):
    tab.clock.install()
    page = RaterPage(tab, page_of(study_of(tmp_path), "r1"))
    tab.clock.pause_at(datetime(2100, 1, 1))
    page.start()
    tab.clock.run_for(5_000)
    page.press("1")
    tab.clock.run_for(600_000)
    page.press("u")
    tab.evaluate("dispatchEvent(new Event('blur'))")
    tab.clock.run_for(30_000)
    page.press("Enter")
    assert judgments_of(page)[0]["seconds"] == pytest.approx(65, abs=0.01)


def test_a_break_is_offered_and_the_daily_cap_lasts_until_tomorrow(tab, tmp_path):
    tab.clock.install(time=datetime(2100, 1, 1, 9))
    page = RaterPage(tab, page_of(study_of(tmp_path, care={"break_minutes": 0.5, "daily_tasks": 2}), "r1")).start()
    tab.clock.fast_forward(40_000)
    assert page.press("1", "Enter", "Enter").screen == "break"
    page.press("Space", "1", "Enter")
    assert "1 task waits for another day" in page.text
    tab.clock.set_system_time(datetime(2100, 1, 2, 9))
    tab.evaluate("dispatchEvent(new Event('focus'))")
    assert page.settle().screen == "task"


def test_consent_and_intake_come_first_once_and_can_be_corrected(tab, tmp_path):
    study = study_of(tmp_path, intake=INTAKE)
    page = RaterPage(tab, page_of(study, "r1"))
    assert page.press("Enter").screen == "consent"
    assert page.press("1", "Enter", "Enter").screen == "intake"
    assert page.press("1", "Enter").screen == "opening"
    page.save_return()
    assert page.open().screen == "opening"
    page.press("?").click("Correct my intake answers").press("2", "Enter")
    returned = page.save_return()
    signed = [(one["revision"], one["consent"], one["answers"]) for one in work_in(returned)["intakes"]]
    assert signed == [
        (1, "You can stop.", {}),
        (2, "You can stop.", {"dialect": "gulf"}),
        (3, "You can stop.", {"dialect": "nile"}),
    ]
    assert "refused" not in str(study.collect(returned))


def test_practice_shows_the_right_answer_and_is_then_locked(tab, tmp_path):
    study = study_of(tmp_path, 1, gold=2, plan={"practice": 2, "pass_mark": 0.5})
    page = RaterPage(tab, page_of(study, "r1")).start()
    assert "Practice 1 of 2" in page.text
    assert "purrs" not in page.text
    page.press("2", "Enter")
    assert "Not quite" in page.text
    page.save_return()
    assert "purrs" in page.open().start().text  # It was not read yet.
    page.press("1", "u", "Enter", "1", "Enter", "Enter")
    assert "1 of 2 right" in page.notice
    work = work_in(page.save_return())
    assert [(one["answers"]["label"], one["flags"]) for one in work["judgments"]] == [("dog", []), ("cat", [])]
    assert len(work["lessons_read"]) == 2


def test_a_rater_below_the_pass_mark_gets_no_task(tab, tmp_path):
    study = study_of(tmp_path, gold=1, plan={"practice": 1, "pass_mark": 1})
    page = RaterPage(tab, page_of(study, "r1")).start().press("2", "Enter", "Enter")
    assert "0 of 1 right, and the study asks for 100%" in page.text
    assert page.press("Control+z", "Control+y").screen == "ending"


def test_feedback_comes_first_and_once(tab, tmp_path):
    study = judged_study(tmp_path, text_settings(feedback=True), {"label": "cat"}, {"label": "dog"})
    study.rule(study.cases()[0], {"label": "cat"}, by="expert-1", reason="It purrs.")
    page = RaterPage(tab, page_of(study, "r2")).start()
    assert "An expert decided otherwise" in page.text
    assert "It purrs." in page.text
    assert page.press("Enter").open().screen == "ending"
    assert len(work_in(page.save_return())["lessons_read"]) == 1


def test_nothing_of_a_covered_item_is_shown_listed_or_answered(tab, tmp_path):
    study = study_of(tmp_path, care={"warning": "Some describe violence."})
    page = RaterPage(tab, page_of(study, "r1")).start()

    def is_hidden():
        return "Text " not in tab.locator("body").aria_snapshot() + tab.text_content("#app")

    assert page.press("1", "Enter").screen == "cover"
    assert is_hidden()
    page.press("Space")
    assert not is_hidden()
    page.press("2", "Shift+V")
    assert is_hidden()
    page.press("Space", "Enter", "Shift+S", "h")
    assert "Declined" in page.text
    assert is_hidden()
    assert page.press("ArrowDown", "Enter").screen == "cover"
    assert [(one["answers"], one["declined"]) for one in judgments_of(page)] == [({"label": "dog"}, False), ({}, True)]


def test_a_seat_gets_the_completion_code_that_the_study_expects(tab, tmp_path):
    study = make_study(tmp_path, text_settings(overlap=1), text_items(2))
    study.seats.make(1)
    page = RaterPage(tab, page_of(study, "seat-01")).start().press("1", "Enter", "1", "Enter")
    study.collect(page.save_return())
    assert study.seats.check(tab.inner_text("#completion-code")).finding == "complete"


def test_a_corrected_item_replaces_its_task_and_a_new_guideline_shows_what_is_new(tab, tmp_path):
    study = study_of(tmp_path, 1)
    first = RaterPage(tab, page_of(study, "r1")).start().press("1", "Enter")
    study.collect(first.save_return())
    add_items(study, [{"id": "q1", "text": "Mended"}], update=True)
    study.publish_guideline("# Guideline\n\nLions are cats.\n")
    page = RaterPage(tab, study.post.send(tmp_path / "later", browser=True).paths[0])
    first.faults.clear()
    assert "New since version 1" in page.text
    assert "corrected since you last saw it" in page.start().notice
    assert "0 of 1 done" in page.text
    assert "Mended" in page.press("Control+z").text


def test_a_file_that_was_cut_short_says_so(tab, tmp_path):
    path = page_of(study_of(tmp_path), "r1")
    path.write_bytes(path.read_bytes()[:-150])
    assert "This file is incomplete" in RaterPage(tab, path).text
