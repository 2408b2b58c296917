"""From the first task to exported labels, through the window."""

import json
import shutil

import openpyxl
import pytest
import workbook_job
from samples import picture, tone
from studies import BETTER, LABEL, make_study, output_items, output_settings, slot_of, text_settings, write_csv

from annotator import Study


def exported(app, path):
    app.press("Ctrl+8 Down")
    app.answer_dialog(path)
    app.press("Enter")
    assert app.shows(f"to {path}")
    return {
        row["item"]: (row["value"], row["status"])
        for row in map(json.loads, path.read_text(encoding="utf-8").splitlines())
    }


@pytest.mark.parametrize("kind", ["text", "image", "audio"])
def test_two_raters_and_an_expert_reach_final_labels_by_keys(app, tmp_path, kind):
    contents = {
        "text": lambda: ["It purrs.", "It barks.", "It is hard to say."],
        "image": lambda: [picture(tmp_path / f"{color}.png", color) for color in ("red", "green", "blue")],
        "audio": lambda: [tone(tmp_path / f"{n}.wav", 440, seconds=n) for n in (1, 2, 3)],
    }[kind]()
    settings = text_settings(LABEL) | {"fields": [{"name": "text", "kind": kind}]}
    items = [{"id": f"q{n}", "text": content} for n, content in enumerate(contents)]
    make_study(tmp_path, settings, items, ["r1", "r2"]).close()

    def on_screen(task_panel):
        """Which item it is, by what is shown."""
        if kind == "text":
            return contents.index(task_panel.stage.cards[0].view.toPlainText())
        if kind == "audio":
            return round(next(iter(task_panel.stage.player.clips.values())).seconds) - 1
        shot = task_panel.stage.cards[0].view.grab().toImage()
        return ["#ff0000", "#008000", "#0000ff"].index(shot.pixelColor(shot.rect().center()).name())

    app.open(tmp_path / "test.study")
    app.press("Ctrl+P")
    for rater, digits in (("r1", "121"), ("r2", "123")):
        app.open(tmp_path / "test-packets" / f"{rater}.packet")
        app.press("Enter")
        for _ in items:
            app.press(f"{digits[on_screen(app.screen.task_panel)]} Enter")
        if app.shows("Save the file to send back"):
            app.press("Enter")
        assert app.shows("Send this file back")
        assert app.shows(f"{rater}{'.return' * (kind != 'text')}.packet")

    app.open(tmp_path / "test.study")
    app.drop(tmp_path / "test-packets")
    assert app.shows("6 new judgments came in from 2 packets")
    assert app.shows("1 case waits for an expert")
    assert app.shows("0.55")  # By hand: 1 - 5 * 2 / 22.
    app.press("Ctrl+6")
    app.type("expert-1")
    app.press("Enter")
    assert on_screen(app.page.panel) == 2
    app.press("3 Enter")
    assert app.shows("No case is open")
    labels = exported(app, tmp_path / "labels.jsonl")
    assert labels == {"q0": ("cat", "unanimous"), "q1": ("dog", "unanimous"), "q2": ("bird", "adjudicated")}


def test_a_workbook_comes_back_with_final_labels_after_changes_on_the_way(app, tmp_path):
    list(workbook_job.run(app, tmp_path))
    given = list(openpyxl.load_workbook(tmp_path / "tickets.xlsx").active.values)
    header, *rows = openpyxl.load_workbook(tmp_path / "labelled.xlsx").active.values
    corrected = [tuple(workbook_job.CORRECTED if cell == workbook_job.TYPO else cell for cell in row) for row in given]
    assert [row[:4] for row in (header, *rows)] == corrected
    labels = "Billing Login Bug Billing Billing Bug Other Bug Billing Login Billing Other"
    assert [row[4] for row in rows] == labels.split()
    assert [row[0] for row in rows if row[5] != "unanimous"] == [1006]
    with Study.open(tmp_path / "tickets.study") as study:
        assert study.team == ["r1", "r3"]
        assert study.item("1003")
        assert "Shipping" in study.guideline.text
        assert study.checks.of_guideline() == []


def test_rating_in_the_study_is_blind_and_counts_at_once(app, tmp_path):
    make_study(tmp_path, output_settings(BETTER, overlap=1), output_items(4), ["r1"]).close()
    app.open(tmp_path / "test.study")
    app.press("Ctrl+R Enter Enter")
    for _ in range(4):
        assert not app.shows("model-")
        assert not app.shows("q1")
        app.press("1 Enter" if slot_of(app.screen.session.task, "model-y") == "A" else "2 Enter")
    app.press("Enter")
    assert app.shows("Every label is settled")
    assert set(exported(app, tmp_path / "labels.jsonl").values()) == {("model-y", "single")}


@pytest.mark.parametrize("shape", ["as published", "a row for each answer", "a column for each model"])
def test_mt_bench_goes_from_dropped_files_to_a_judgment_in_ten_clicks_and_on_to_labels(
    app, tmp_path, shared_data, shape
):
    source = shared_data / "items" / "mt_bench"

    def rows(path):
        return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]

    asked = {row["question_id"]: row["turns"][0] for row in rows(source / "question.jsonl")}
    answers = {
        path.stem: {row["question_id"]: row["choices"][0]["turns"][0] for row in rows(path)}
        for path in (source / "model_answer").iterdir()
    }
    if shape == "as published":
        files = [shutil.copy(source / "question.jsonl", tmp_path), source / "model_answer"]
    elif shape == "a row for each answer":
        lines = [(n, asked[n], model, given[n]) for model, given in answers.items() for n in asked]
        files = [write_csv(tmp_path / "question.csv", [("question_id", "question", "model", "answer"), *lines])]
    else:
        lines = [(n, asked[n], *(given[n] for given in answers.values())) for n in asked]
        files = [write_csv(tmp_path / "question.csv", [("question_id", "prompt", *answers), *lines])]

    app.drop(*files)
    steps = {"as published": [], "a row for each answer": ["Next", "Next", "Next"]}.get(
        shape, ["Options", "Judge empty outputs too", "4  Raters"]
    )
    for button in steps:
        app.click(button)
    app.type("r1, r2")
    assert app.shows("1,200 judgments and about")  # 80 questions, and 15 pairs of 6 models.
    app.click("Create and rate")
    assert app.shows("No task goes out")  # Claude names its maker in three answers.
    for button in ("Mask the words", "Rate as r1", "Start rating"):
        app.click(button)
    assert not any(app.shows(model) for model in answers)
    app.click("A is better")
    app.click("Submit")
    assert app.shows("1 of 1,200 done")
    assert app.clicks == len(steps) + 6
    app.click("Stop rating")
    assert len(exported(app, tmp_path / "labels.jsonl")) == 80
    with Study.open(tmp_path / "question.study") as study:
        (winner,) = study.judgments()["value"]
        assert winner in answers


def test_mt_bench_takes_ten_clicks_through_the_dialogs_too(app, tmp_path, shared_data):
    folder = shutil.copytree(shared_data / "items" / "mt_bench", tmp_path / "mt_bench")
    app.click("New study…")
    app.answer_dialog(folder)  # Two clicks: the folder, and Choose.
    app.click("Choose a folder…")
    app.type("r1, r2")
    for button in ("Create and rate", "Mask the words", "Rate as r1", "Start rating", "A is better", "Submit"):
        app.click(button)
    assert app.shows("1 of 1,200 done")
    assert app.clicks + 2 == 10
