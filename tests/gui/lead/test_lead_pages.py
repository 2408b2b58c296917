import threading

import pytest
from driver import until
from PySide6.QtWidgets import QApplication
from samples import picture, tone
from studies import (
    LABEL,
    labels_of,
    make_study,
    output_items,
    output_settings,
    rate,
    text_items,
    text_settings,
    write_csv,
    write_jsonl,
)

from annotator import Packet
from annotator.base import progress


@pytest.fixture
def study(app, tmp_path):
    """Four items that two raters judged, parting on the second."""
    texts = ["A cat sleeps.", "长城很长", "الْقِطُّ نائم", "A dog barks."]
    items = [{"id": f"q{n}", "text": text, "set": "test" if n > 2 else "dev"} for n, text in enumerate(texts, 1)]
    made = make_study(tmp_path, text_settings(), items, ["r1", "r2"])
    rate(made.rate_as("r1"), {"label": "cat"})
    rate(made.rate_as("r2"), lambda task: {"label": "dog" if "长" in task.fields["text"] else "cat"})
    app.open(made.path)
    return made


def listed(app):
    until(lambda: not app.page._pause.isActive())
    app.settle()
    return [app.page.model.line(row).id for row in range(app.page.model.rowCount())]


def test_the_overview_always_offers_the_next_step(app, tmp_path):
    made = make_study(tmp_path, text_settings(overlap=1))
    app.open(made.path)
    assert app.page.next.caption == "Add items"
    app.drop(
        write_csv(tmp_path / "items.csv", [("uid", "review"), ("a", "It purrs all day."), ("b", "It barks at night.")])
    )
    assert app.shows("It purrs all day.")
    app.click("Add")
    app.click("Name the raters")
    app.fill("Names of new raters", "r1")
    app.press("Enter Ctrl+1")
    app.click(app.page.next)
    assert app.page.next.caption == "Collect"
    assert (tmp_path / "test-packets" / "How to start.txt").exists()
    with Packet.open(tmp_path / "test-packets" / "r1.packet") as packet:
        rate(packet, {"label": "dog"})
    (tmp_path / "test-packets" / "broken.packet").write_text("?")
    app.drop(*(tmp_path / "test-packets").glob("*.packet"))
    assert app.page.next.caption == "Export your data"
    assert app.shows("2 new judgments came in from 1 packet.")
    assert app.shows("broken.packet is not an Annotator packet")


def test_an_excluded_label_is_no_work_done(app, study):
    study.exclude("q1", reason="Off topic")
    app.open(study.path)
    assert app.shows("2 of 3 done")
    app.click("Excluded: 1")
    assert listed(app) == ["q1"]


def test_counts_on_the_overview_open_their_items(app, study):
    assert app.shows("3 of 4 done")
    assert app.shows("cat against dog")
    app.click("Raters agreed: 3")
    assert listed(app) == ["q1", "q3", "q4"]
    app.press("Ctrl+1")
    app.click("Show items")
    assert listed(app) == ["q2"]
    assert app.shows("r2 judged")
    assert app.shows("label dog")


def test_items_are_found_by_text_in_any_script_and_by_metadata(app, study):
    app.press("Ctrl+2")
    for words, found in (("长", ["q2"]), ("القط", ["q3"]), ("DOG a", ["q4"]), ("text", [])):
        app.fill("Search", words)
        assert listed(app) == found
    app.fill("Search", "")
    app.choose("Metadata", "set")
    app.choose("Value of the metadata", "test")
    assert listed(app) == ["q3", "q4"]


def test_items_are_excluded_taken_back_and_sent_to_an_expert(app, study):
    app.press("Ctrl+2")
    listed(app)
    app.press("X")
    app.type("A duplicate.")
    app.press("Enter")
    assert labels_of(study)[0] == (None, "excluded")
    assert app.shows("The lead excluded it")
    app.press("X Down Down Shift+Down E")
    assert labels_of(study)[0] == ("cat", "unanimous")
    assert sorted((case.item, case.reasons) for case in study.cases())[1:] == [
        ("q3", ["requested"]),
        ("q4", ["requested"]),
    ]


def test_a_guideline_with_an_image_and_a_clip_is_published_compared_and_reaches_raters(app, study, tmp_path):
    app.press("Ctrl+Shift+G")
    app.fill("The guideline, in Markdown", "# Guideline\nA lynx is a cat.")
    app.drop(tmp_path / picture(tmp_path / "model-x.png", "#ff00ff"), tmp_path / tone(tmp_path / "model-x.wav", 300))
    app.restart()
    app.open(study.path)
    app.press("Ctrl+Shift+G")
    assert study.guideline.version == 1
    assert app.shows("Saved, and not yet published")
    app.click("Publish as version 2")
    app.choose("Version to compare with", "Changes since version 1")
    assert "A lynx is a cat." in app.page.compared.toPlainText()
    study.add(write_jsonl(tmp_path / "more.jsonl", text_items(1, start=9)))
    study.assign()
    app.open(study.packet("r1", tmp_path / "r1.packet"))
    shot = app.window.grab().toImage()
    assert any(shot.pixelColor(400, y).name() == "#ff00ff" for y in range(shot.height()))
    assert app.shows("▶ Example")
    assert b"model-x" not in (tmp_path / "r1.packet").read_bytes()


def test_sending_says_first_that_the_guideline_is_not_published(app, study, tmp_path):
    app.press("Ctrl+Shift+G")
    app.type("New words")
    app.press("Ctrl+P")
    assert app.shows("not published")
    assert not (tmp_path / "test-packets").exists()
    app.press("Ctrl+P")
    assert (tmp_path / "test-packets" / "r1.packet").exists()


def test_a_rater_who_stops_never_lands_on_a_page_that_names_systems(app, tmp_path):
    app.open(make_study(tmp_path, output_settings(overlap=1), output_items(1), ["r1"]).path)
    app.press("Ctrl+2")
    listed(app)
    assert app.shows("model-x")
    app.press("Ctrl+R Enter Enter 1 Enter Enter")
    assert app.shows("Every label is settled")
    assert not app.shows("model-x")


def test_rewording_keeps_stored_answers_and_removing_an_option_is_refused(app, study):
    app.press("Ctrl+3")
    app.click("Edit label 1")
    menu = QApplication.activePopupWidget()
    menu.actions()[-1].trigger()  # Remove.
    menu.close()
    app.window.activateWindow()
    app.click("Apply")
    assert app.shows("must keep 'cat' among its options")
    assert study.settings["questions"] == [LABEL]
    app.click("Undo changes")
    app.fill("Label 1", "A house cat")
    assert app.find("A house cat")
    app.click("Apply")
    assert app.shows("“cat” → “A house cat”")
    assert study.settings["questions"] == [LABEL]
    app.click("Apply")
    assert study.form.describe("label", "cat") == "A house cat"
    assert labels_of(study)[0] == ("cat", "unanimous")


def test_a_dropped_table_of_ratings_is_imported_and_on_its_own_shows_its_agreement(app, tmp_path):
    votes = [
        (f"q{n}", rater, label)
        for n, pair in enumerate(["cc", "dd", "cb"], 1)
        for rater, label in zip("ab", pair, strict=True)
    ]
    words = {"c": "cat", "d": "dog", "b": "bird"}
    table = write_csv(
        tmp_path / "votes.csv",
        [("item", "worker", "label"), *((item, rater, words[one]) for item, rater, one in votes)],
    )
    app.drop(table)
    assert app.shows("α = 0.5455")
    made = make_study(tmp_path, text_settings(), text_items(3))
    app.drop(made.path)
    app.drop(table)
    app.press("Enter")
    assert app.shows("Imported 6 judgments")
    assert app.shows("0.55")


def test_a_dropped_file_of_one_systems_outputs_joins_the_items(app, tmp_path):
    made = make_study(tmp_path, output_settings(overlap=1), output_items(2), ["r1"])
    app.open(made.path)
    app.drop(
        write_jsonl(
            tmp_path / "model-z.jsonl", [{"id": f"q{n}", "response": f"A late answer, number {n}."} for n in (1, 2)]
        )
    )
    app.press("Enter")
    assert app.shows("Added 0 items and 2 outputs")
    assert made.status().units == 6


def test_long_work_leaves_the_window_alive_and_a_cancel_leaves_nothing(app, tmp_path):
    made = make_study(tmp_path, text_settings())
    app.open(made.path)
    items = write_jsonl(tmp_path / "items.jsonl", text_items(10))
    halfway = threading.Event()

    def work(study):
        with study.together():
            study.add(items)
            halfway.set()
            while True:
                progress.advance(1, 2)

    app.screen.context.write(app.page, "Adding items…", work)
    until(lambda: halfway.is_set() and app.shows("Cancel") and app.window.progress_overlay.bar.value() == 500)
    app.press("Esc")
    assert app.shows("Cancelled")
    assert made.status().items == 0
