"""Judges in the window, for a study and for a table."""

import json

import pytest
from part_studies import RUBRIC, one_rubric, rubric_items, rubric_settings, step_items, step_settings
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QApplication, QLabel, QScrollArea
from studies import SYSTEMS, make_study, output_items, output_settings, rate, text_items, text_settings, write_csv

from annotator import Packet
from annotator.gui.shell import Shell

VERDICTS = [("id", "verdict"), ("q1", "cat"), ("q2", "<b>Kitty</b>"), ("q3", "dog")]


def test_verdicts_come_into_a_study_and_a_count_opens_its_items(app, tmp_path):
    with make_study(tmp_path, text_settings(overlap=1), text_items(3), ["r1"]) as study:
        rate(study.rate_as("r1"), {"label": "cat"})
    app.open(study.path)
    app.press("Ctrl+Shift+J")
    assert app.shows("No judge yet")
    app.answer_dialog(write_csv(tmp_path / "small.csv", VERDICTS))
    app.click("Import verdicts…")
    app.click("Compare")
    assert app.shows("whether small can replace a rater: there is one rater")
    assert app.shows("33.33%")
    assert app.shows("It wrote '<b>Kitty</b>' (1).")
    app.choose("Unparsable verdicts are", "cat")
    assert app.shows("66.67%")
    app.click("1 where it differs from the label")
    assert app.shows("small: where it differs from the label")
    assert "Judge: dog Label: cat" in " ".join(app.page.detail.toPlainText().split())


def test_a_packet_is_written_for_a_judge(app, tmp_path):
    make_study(tmp_path, output_settings(), output_items(3), ["r1", "r2"]).close()
    app.open(tmp_path / "test.study")
    app.press("Ctrl+Shift+J")
    app.click("Packet for a judge…")
    app.fill("The judge’s name", "model")
    app.click("Each task in both orders")
    app.answer_dialog(tmp_path / "model.packet")
    app.click("Write the packet…")
    with Packet.open(tmp_path / "model.packet") as packet:
        assert (packet.rater, packet.progress().total) == ("model", 6)


def test_a_dropped_table_can_be_imported_as_a_models(app, tmp_path):
    with make_study(tmp_path, text_settings(), text_items(1)) as study:
        app.open(study.path)
        app.drop(write_csv(tmp_path / "votes.csv", [("item", "rater", "value"), ("q1", "model", "cat")]))
        app.choose("Judged by", "A model")
        app.click("Import")
        assert study.analysis().judges.offer().judges == ("model",)


def test_a_table_takes_a_second_file_and_a_rater_as_judges(app, tmp_path):
    rows = [(f"q{n}", rater, "dog" if n == 3 else "cat") for n in (1, 2, 3) for rater in ("a", "b", "bot")]
    app.open(write_csv(tmp_path / "votes.csv", [("item", "rater", "value"), *rows]))
    app.click("LLM judges")
    app.answer_dialog(write_csv(tmp_path / "small.csv", VERDICTS))
    app.click("Add a file of verdicts…")
    app.click("Compare")
    assert app.shows("66.67%")
    app.click("1 where it differs from the label")
    assert app.shows("where it differs from the label, 1 item: q2")
    app.click("Copy the ids")
    assert QGuiApplication.clipboard().text() == "q2"
    app.click("A rater is a model…")
    app.choose("The rater who is a model", "bot")
    app.click("Compare")
    app.choose("Judge", "bot")
    app.click("Show each value, rater and system")
    assert app.shows("bot against the labels")
    assert app.shows("Each value")


def test_a_judge_that_misses_the_rare_answer_is_shown_so(app, tmp_path):
    rows = [(f"q{n}", rater, "unsafe" if n < 4 else "safe") for n in range(60) for rater in "abc"]
    app.open(write_csv(tmp_path / "votes.csv", [("item", "rater", "value"), *rows]))
    app.click("LLM judges")
    app.answer_dialog(write_csv(tmp_path / "lax.csv", [("id", "verdict"), *((f"q{n}", "safe") for n in range(90))]))
    app.click("Add a file of verdicts…")
    app.click("Compare")
    assert app.shows("lax should not replace a rater")
    assert app.shows("Fault found")
    assert not app.shows("Not shown")
    assert app.shows("Recall of rare answers")
    assert app.shows("People checked a random sample of the verdicts")


def test_a_judge_of_criteria_is_shown_by_tag_and_a_missed_criterion_opens_its_items(app, tmp_path):
    with make_study(tmp_path, rubric_settings(), rubric_items(4), ["r1", "r2"]) as study:
        for rater in ("r1", "r2"):
            rate(study.rate_as(rater), {"met": {"A": ["yes", "no", "yes"]}})
        with Packet.open(path := study.judge_packet("bot", tmp_path / "bot.packet")) as packet:
            rate(packet, {"met": {"A": ["yes", "no", "no"]}})
        study.collect(path)
    app.open(study.path)
    app.press("Ctrl+Shift+J")
    assert app.shows("bot by tag")
    assert app.shows("against each rater (macro F1)")
    app.click("Items", 1)
    assert app.shows("The criteria that it gets most wrong: Names a drug")
    beside, _ = " ".join(app.page.detail.toPlainText().split()).split("Final labels")
    assert "3. Names a drug Judge: no Label: yes" in beside
    assert "1. " not in beside


def test_true_and_false_are_read_and_the_page_turns_to_a_judge_whose_words_are_not(app, tmp_path):
    def verdicts(name, yes, no):
        rows = [("q1", "model-x", part["criterion"], word) for part, word in zip(RUBRIC, (yes, no, yes), strict=True)]
        return write_csv(tmp_path / f"{name}.csv", [("id", "model", "criterion", "verdict"), *rows])

    study = one_rubric(tmp_path, {"met": ["yes", "no", "yes"]})
    study.close()
    app.open(study.path)
    app.press("Ctrl+Shift+J")
    app.answer_dialog(verdicts("boolean", "True", "False"))
    app.click("Import verdicts…")
    app.click("Compare")
    assert app.shows("100.00%")
    assert not app.shows("unparsable")
    assert not app.shows("No parts")
    app.answer_dialog(verdicts("wordy", "Met", "Unmet"))
    app.click("Import verdicts…")
    app.click("Compare")
    assert app.shows("3 of 3 verdicts are unparsable, such as 'Met' (2), 'Unmet' (1). Bring the file in again")
    assert app.shows("Most verdicts of wordy are unparsable")
    assert not app.shows("--read")


def test_enter_writes_a_packet_named_for_its_judge_and_the_page_says_what_is_next(app, tmp_path, monkeypatch):
    make_study(tmp_path, rubric_settings(), rubric_items(1), ["r1", "r2"]).close()
    monkeypatch.setattr(Shell, "ask_new_file", lambda _shell, _parent, _title, proposal: proposal)
    app.open(tmp_path / "test.study")
    app.press("Ctrl+Shift+J")
    app.click("Packet for a judge…")
    assert app.shows("that the plan leaves out")
    assert not app.shows("both orders")
    app.fill("The judge’s name", "org/bot v1")
    app.press("Enter")
    assert app.shows("Waiting for the verdicts of org/bot v1")
    assert app.shows("fill in org_bot_v1.packet")
    with Packet.open(tmp_path / "org_bot_v1.packet") as packet:
        rate(packet, {"met": {"A": ["yes", "no", "no"]}})
    app.drop(tmp_path / "org_bot_v1.packet")
    app.press("Ctrl+Shift+J")
    assert app.shows("whether org/bot v1 can replace a rater")


def test_a_step_review_offers_no_failed_step_as_the_pass(app, tmp_path):
    (item,) = step_items(1, steps=2)
    table = tmp_path / "runs.jsonl"
    row = {"id": "q1", "system": "model-x", "output": item["outputs"]["model-x"], "utility": True}
    table.write_text(json.dumps(row), encoding="utf-8")
    with make_study(tmp_path, step_settings(overlap=1), [item | {"outputs": {}}]) as study:
        study.add(table, system_column="system")
        study.assign(["r1"])
        rate(study.rate_as("r1"), {"sound": {"A": ["yes", "no"]}})
    app.open(study.path)
    app.press("Ctrl+Shift+J")
    assert app.shows("choose “No failed step”")
    app.choose("The question that it answers", "No failed step (Is this step sound?)")
    assert app.shows("1 false pass")


def open_long_rubric(app, folder):
    """Open the judges of a study of 12 criteria. On the second system, the judge misses the last two."""
    rubric = [
        {"criterion": f"Makes point {n}", "points": 1, "tags": [f"a tag with a long name {n % 2}"]} for n in range(12)
    ]
    items = [item | {"rubric": rubric} for item in rubric_items(4)]
    truth = ["yes", "no"] * 5 + ["yes", "yes"]

    def verdicts(task):
        is_second = task.outputs["A"].endswith(SYSTEMS[1][-1])
        return {"met": {"A": [*truth[:10], "no", "no"] if is_second else truth}}

    with make_study(folder, rubric_settings(), items, ["r1", "r2"]) as study:
        for rater in ("r1", "r2"):
            rate(study.rate_as(rater), {"met": {"A": truth}})
        with Packet.open(path := study.judge_packet("bot", folder / "bot.packet")) as packet:
            rate(packet, verdicts)
        study.collect(path)
    app.open(study.path)
    app.press("Ctrl+Shift+J")


def test_a_wide_table_fits_the_window(app, tmp_path):
    open_long_rubric(app, tmp_path)
    assert app.shows("Raters’ macro F1")
    assert app.page.findChild(QScrollArea).horizontalScrollBar().maximum() == 0
    for label in app.page.findChildren(QLabel):
        if label.isVisible() and not label.wordWrap():
            assert label.width() >= label.sizeHint().width(), label.text()


def test_an_item_opens_at_the_criterion_where_the_judge_differs(app, tmp_path):
    open_long_rubric(app, tmp_path)
    app.click("8 where it differs from the label")
    app.press("Enter")
    stage = app.page.stage
    rubric = stage.parts.texts[".rubric"]
    view = stage.card(".rubric").view
    assert (rubric.current, list(rubric.labels)) == ([11], [11, 12])
    assert view.viewport().rect().contains(view.cursorRect(rubric.cursor_of(11)))
    assert stage.card(stage.active).view.toPlainText().strip().endswith(SYSTEMS[1][-1])
    assert f"{stage.active}: {SYSTEMS[1]} 11. Makes point 10" in " ".join(app.page.detail.toPlainText().split())


@pytest.mark.parametrize("has_judge", [False, True])
def test_the_form_for_a_packet_takes_the_focus_and_leaves_it_on_the_page(app, tmp_path, has_judge):
    if has_judge:
        open_long_rubric(app, tmp_path)
    else:
        make_study(tmp_path, rubric_settings(), rubric_items(1), ["r1", "r2"]).close()
        app.open(tmp_path / "test.study")
    app.press("Ctrl+Shift+J Tab Tab Space")
    assert QApplication.focusWidget().accessibleName() == "The judge’s name"
    app.press("Tab Tab")
    assert QApplication.focusWidget().accessibleName() == "Cancel"
    app.press("Space Tab")
    assert QApplication.focusWidget().accessibleName() == "Import verdicts…"
