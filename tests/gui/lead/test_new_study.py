import json

import pytest
from PySide6.QtWidgets import QApplication, QLineEdit
from samples import picture, tone
from studies import make_study, output_items, output_settings, write_csv, write_jsonl

from annotator import Study
from annotator.base.bundled import templates
from annotator.gui.lead.setup import template_gallery
from annotator.model.values import Cell

REVIEWS = [("id", "review", "stars"), *((n, f"Review number {n} says a good deal.", 5) for n in range(4))]


def test_the_preview_follows_the_columns_and_the_questions_and_the_study_is_what_it_showed(app, tmp_path):
    app.drop(write_csv(tmp_path / "reviews.csv", REVIEWS))
    preview = app.screen.editor.preview
    assert [card.view.toPlainText() for card in preview.panel.stage.cards] == [REVIEWS[1][1]]
    app.choose("stars", "Shown to raters")
    assert [card.view.toPlainText() for card in preview.panel.stage.cards] == [REVIEWS[1][1], "5"]
    app.click("Next")
    app.fill("Question 1", "Is it spam?")
    app.find("Label 1").selectAll()
    app.find("Label 1").insert("Spam\nNot spam")
    app.settle()
    app.click("Add a question")
    app.fill("Question 2", "How rude?")
    app.choose("Answered with", "A scale", 1)
    app.click("More", 1)
    app.choose("Asked when", "Is it spam? Spam")
    assert not preview.panel.sheet.editors[Cell("how_rude", None)].isEnabled()
    app.click("Spam")
    assert preview.panel.sheet.editors[Cell("how_rude", None)].isEnabled()
    app.press("Ctrl+Enter Ctrl+Enter")
    app.type("r1, r2, r3")
    app.click("Create")
    assert app.shows("8 tasks are ready to go out")
    with Study.open(tmp_path / "reviews.study") as study:
        packet = study.rate_as("r1")
        packet.submit(next(packet.tasks()), {"is_it_spam": "spam", "how_rude": 5})
        assert [field.name for field in packet.form.fields] == ["review", "stars"]


def test_the_plan_says_its_hours_and_can_be_fitted_to_fewer(app, tmp_path):
    app.drop(write_jsonl(tmp_path / "answers.jsonl", output_items(60, ["model-w", "model-x", "model-y", "model-z"])))
    app.press("Enter Enter Enter")
    app.type("r1, r2")
    app.fill("Seconds for a task", "60")
    assert app.shows("360 judgments and about 6.0 h for each rater")
    app.fill("Hours that each rater has", "0.5")
    app.click("Fit the plan")
    assert app.shows("30 judgments and about 30 min for each rater")
    app.click("Create")
    assert app.shows("60 tasks are ready to go out")


def test_another_file_keeps_the_questions_and_a_reworded_option_keeps_what_depends_on_it(app, tmp_path):
    app.drop(write_csv(tmp_path / "reviews.csv", REVIEWS))
    app.choose("Template", "Text label")
    app.click("Next")
    app.click("Add a question")
    app.click("More", 1)
    app.choose("Asked when", "How does the writer feel? Negative")
    app.fill("Label 3", "Negative, or angry")
    app.drop(write_csv(tmp_path / "more.csv", [REVIEWS[0], (9, "One more review, which says a good deal.", 1)]))
    app.click("Negative, or angry")
    assert app.find("Yes").isEnabled()


def test_every_template_of_the_gallery_shows_its_samples(app):
    app.press("Ctrl+N")
    for entry in template_gallery.entries():
        app.click(entry.title)
        assert app.screen.template.value == entry.name and app.screen.editor.preview.panel, entry.name
        assert not app.screen.editor.preview.panel.stage.problem


def test_images_start_from_a_blank_question_and_are_offered_their_templates(app, tmp_path):
    app.drop(write_csv(tmp_path / "photos.csv", [("file",), (picture(tmp_path / "a.png", "red"),)]))
    assert app.screen.template.value is None
    app.click("Bounding boxes")
    assert app.shows("Draw a box around each object")
    assert app.screen.editor.preview.panel.stage.cards[0].view.image.pixelColor(0, 0).name() == "#ff0000"


def test_data_that_is_refused_leaves_no_study_and_keeps_the_form(app, tmp_path):
    many = [*REVIEWS, *((n, "One more, that says a good deal.", 1) for n in range(4, 99)), (0, "The same id again.", 1)]
    app.drop(write_csv(tmp_path / "reviews.csv", many))
    app.choose("Template", "Text label")
    app.press("Enter Enter Enter")
    app.type("r1")
    app.click("Create")
    assert app.shows("The plan asks for 2 raters")
    app.type(", r2")
    app.click("Create")
    assert "reviews.csv, line 101" in app.screen.notice.text
    assert app.shows("r1, r2")
    assert sorted(path.name for path in tmp_path.iterdir() if path.suffix != ".ini") == ["reviews.csv"]


def test_a_folder_for_each_system_makes_a_study_by_keys_that_is_not_named_after_one(app, tmp_path):
    for system in ("model-x", "model-y"):
        (folder := tmp_path / "answers" / system).mkdir(parents=True)
        for number in range(2):
            (folder / f"q{number}.txt").write_text(
                f"Answer {number} of {len(system) + ord(system[-1])}", encoding="utf-8"
            )
    app.drop(tmp_path / "answers")
    assert not app.window.progress_overlay.isAncestorOf(app.window.focusWidget())
    app.press("Enter Enter Enter")
    app.type("r1, r2")
    app.press("Enter")
    with Study.open(tmp_path / "answers.study") as study:
        assert (study.team, study.status().systems) == (["r1", "r2"], 2)


def test_data_that_opens_as_items_can_be_used_as_ratings_instead(app, tmp_path):
    rows = [(f"Das ist der Satz mit der Nummer {n}.", rater, n % 3) for n in range(6) for rater in ("Jan", "Eva")]
    app.drop(write_csv(tmp_path / "urteile.csv", [("Satz", "Bewerter", "Urteil"), *rows]))
    assert app.shows("New study")
    app.click("Use it as ratings instead")
    assert app.shows("Agreement")
    app.click("Use it as items instead")
    assert app.shows("New study")


def template_guideline(name):
    return templates()[name].with_name("guideline.md").read_text(encoding="utf-8")


def paste_labels(app, *labels):
    """Replace the first question's labels: those that are there are emptied, and the new ones pasted."""
    boxes = [box for box in app.find("Labels").findChildren(QLineEdit) if box.isVisible()]
    for box in boxes:
        box.selectAll()
        box.del_()
    boxes[0].insert("\n".join(labels))
    app.settle()


def created(app):
    app.click("4  Raters")
    app.click("Create")
    return app.screen.study


def test_five_pasted_labels_and_their_definitions_make_the_guideline_and_the_title_by_keys(app, tmp_path):
    app.drop(write_csv(tmp_path / "reviews.csv", REVIEWS))
    app.press("Enter")
    app.type("What is it about?")
    app.find("Label 1").setFocus()
    QApplication.clipboard().setText("Billing\nShipping\nAccount\nBug\nPraise")
    app.press("Ctrl+V Ctrl+Enter")
    app.type("Charges of $5 or $10.")
    app.press("Enter")
    app.type("I paid *twice*.")
    shown = app.screen.editor.preview.guideline.toPlainText()
    assert "Billing: Charges of $5 or $10.\nExample: I paid *twice*.\nShipping\n" in shown
    app.press("Ctrl+Enter")
    app.type("r1, r2")
    app.press("Enter")
    study = app.screen.study
    assert study.form.title == "What is it about?"
    assert study.guideline.text.startswith("## What is it about?\n\n- **Billing:** Charges")
    assert "TODO" not in study.guideline.text
    assert study.checks.of_guideline() == []


def test_a_blank_question_makes_no_study(app, tmp_path):
    app.drop(write_csv(tmp_path / "reviews.csv", REVIEWS))
    app.click("4  Raters")
    assert app.shows("Question 1 is blank")
    app.type("Is it spam?")
    app.click("Next")
    assert app.shows("Question 1 needs two labels")
    assert not app.shows("Create")
    paste_labels(app, "Spam", "Not spam")
    assert not app.shows("needs two labels")


def test_a_template_keeps_its_title_and_guideline_while_its_questions_are_unchanged(app, tmp_path):
    app.drop(write_csv(tmp_path / "reviews.csv", REVIEWS))
    app.choose("Template", "Text label")
    study = created(app)
    assert study.form.title == "Label the sentiment of a text"
    assert study.guideline.text == template_guideline("text-label")


def test_photos_with_other_labels_never_get_the_rules_for_bar_charts(app, tmp_path):
    app.drop(write_csv(tmp_path / "photos.csv", [("file",), (picture(tmp_path / "a.png", "red"),)]))
    app.click("Image label")
    app.click("3  Guideline")
    app.click("2  Questions")
    paste_labels(app, "Cat", "Dog", "Bird")
    study = created(app)
    assert study.form.title == "What does the image show?"
    assert "chart" not in study.guideline.text
    assert "- **Bird**" in study.guideline.text


def test_a_label_typed_above_a_templates_namesake_gets_its_plain_value(app, tmp_path):
    app.drop(write_csv(tmp_path / "photos.csv", [("file",), (picture(tmp_path / "a.png", "red"),)]))
    app.click("Bounding boxes")
    app.click("2  Questions")
    for number, caption in enumerate(("Person", "Headgear", "Keyboard"), 1):
        app.fill(f"Label {number}", caption)
    (question,) = created(app).form.questions.values()
    assert [option.value for option in question.options] == ["person", "headgear", "keyboard"]


def at_templates_guideline(app, tmp_path):
    app.drop(write_csv(tmp_path / "reviews.csv", REVIEWS))
    app.choose("Template", "Text label")
    app.click("3  Guideline")
    box = app.find("The guideline, in Markdown")
    box.setFocus()
    return box


def test_the_leads_own_rules_outlast_the_templates_when_the_labels_are_replaced(app, tmp_path):
    box = at_templates_guideline(app, tmp_path)
    app.type("Read it twice.")
    box.append("- Take your **time**.")
    app.click("2  Questions")
    paste_labels(app, "Cat", "Dog", "Bird")
    app.click("4  Raters")
    assert app.shows("Your own lines are at the end")
    study = created(app)
    assert study.guideline.text.endswith("## Further rules\n\nRead it twice.\n- Take your **time**.\n")
    assert "- **Bird**" in study.guideline.text
    assert "Positive" not in study.guideline.text
    assert study.checks.of_guideline() == []


def test_a_written_guideline_is_not_discarded_without_asking(app, tmp_path):
    box = at_templates_guideline(app, tmp_path)
    app.type("Read it twice.")
    for leaving in ("Cancel", "Fill in a form instead"):
        app.click(leaving)
        app.answer("Keep editing")
        assert box.isVisible()
        assert box.toPlainText().startswith("Read it twice.")
    app.click("Fill in a form instead")
    app.answer("Discard")
    app.fill("Definition of Positive", "It is glad.")
    app.click("Adapt the template’s guideline")
    app.answer("Keep editing")
    app.click("Edit as text")
    app.click("Fill in a form instead")
    assert "**Positive:** It is glad." in created(app).guideline.text


def test_picking_a_template_asks_before_it_replaces_an_own_question(app, tmp_path):
    app.drop(write_csv(tmp_path / "reviews.csv", REVIEWS))
    app.click("Next")
    app.type("Is it spam?")
    app.click("Back")
    app.choose("Template", "Text label")
    app.answer("Keep editing")
    assert app.screen.template.value is None
    assert app.screen.table["questions"][0]["prompt"] == "Is it spam?"
    app.choose("Template", "Text label")
    app.answer("Discard")
    assert created(app).guideline.text == template_guideline("text-label")


@pytest.mark.parametrize("leaving", ["Cancel", "Match the columns myself"])
def test_a_benchmarks_setup_is_not_discarded_without_asking(app, tmp_path, leaving):
    answers = [{"text": "Paris", "answer_start": 0}]
    paragraph = {"context": "Paris is in France.", "qas": [{"id": "a", "question": "Which city?", "answers": answers}]}
    (tmp_path / "squad.json").write_text(json.dumps({"data": [{"title": "Cities", "paragraphs": [paragraph]}]}))
    app.drop(tmp_path / "squad.json")
    app.type("r1, r2")
    app.click(leaving)
    app.answer("Keep editing")
    app.click("Create")
    assert app.screen.study.team == ["r1", "r2"]


def test_an_own_title_and_the_definitions_outlast_a_change_of_the_labels(app, tmp_path):
    app.drop(write_csv(tmp_path / "reviews.csv", REVIEWS))
    app.click("Next")
    app.fill("Title, which raters see", "Inbox")
    app.fill("Question 1", "Which kind?")
    paste_labels(app, "Spam", "Questoin", "Praise")
    app.click("Next")
    for label, definition in (("Spam", "It sells."), ("Questoin", "It asks."), ("Praise", "It thanks.")):
        app.fill(f"Definition of {label}", definition)
    app.click("Back")
    paste_labels(app, "Question", "Spam", "Threat")
    study = created(app)
    assert study.form.title == "Inbox"
    assert "- **Question:** It asks.\n- **Spam:** It sells.\n- **Threat**\n" in study.guideline.text


def test_a_templates_guideline_can_be_adapted_to_one_more_label(app, tmp_path):
    app.drop(write_csv(tmp_path / "reviews.csv", REVIEWS))
    app.choose("Template", "Text label")
    app.click("Next")
    paste_labels(app, "Positive", "Neutral or mixed", "Negative", "Spam")
    app.click("Next")
    app.click("Adapt the template’s guideline")
    app.type("it sells something.")
    assert "politely they put it.\n- **Spam:** it sells something.\n\nSpelling" in created(app).guideline.text


def test_clips_are_set_up_for_transcription_with_one_click(app, tmp_path):
    (folder := tmp_path / "clips").mkdir()
    tone(folder / "a.wav", 440)
    app.drop(folder)
    app.click("Speech transcription")
    assert created(app).guideline.text == template_guideline("transcription")


def test_another_template_keeps_the_roles_that_the_lead_chose(app, tmp_path):
    rows = [
        (f"k{n}", f"The first text, number {n}.", f"The second text, number {n}.", f"The third text, number {n}.")
        for n in range(3)
    ]
    app.drop(write_csv(tmp_path / "texts.csv", [("code", "text", "body_a", "body_b"), *rows]))
    app.choose("code", "The item’s id")
    app.choose("text", "Hidden from raters")
    app.choose("body_a", "Shown to raters")
    app.choose("body_b", "Shown to raters")
    own = {"code": "id", "body_a": "field:body_a", "body_b": "field:body_b"}
    app.choose("Template", "Text label")
    assert app.screen.data.batches[0].roles == own
    app.choose("Template", "Sentence pair")
    assert app.screen.data.batches[0].roles == {"code": "id", "body_a": "field:premise", "body_b": "field:hypothesis"}
    app.choose("Template", "None: my own question")
    assert app.screen.data.batches[0].roles == own


def test_added_columns_are_recognised_as_the_studys_own_systems(app, tmp_path):
    app.open(make_study(tmp_path, output_settings(), output_items(2, ["north", "south"]), ["r1", "r2"]).path)
    rows = [(f"n{n}", f"What is the sum of {n} and {n}?", f"It comes to {2 * n}.", f"I make it {n}.") for n in (7, 8)]
    app.drop(write_csv(tmp_path / "more.csv", [("id", "prompt", "North", "south"), *rows]))
    assert app.find("North").currentText() == "Output of north"
    app.click("Add")
    added = {row["id"]: row["outputs"] for row in app.screen.study.rows("items")}
    assert added["n7"] == {"north": "It comes to 14.", "south": "I make it 7."}


def test_the_raters_step_offers_the_browser(app, tmp_path):
    app.drop(write_jsonl(tmp_path / "answers.jsonl", output_items(2)))
    app.press("Enter Enter Enter")
    app.type("r1, r2")
    app.click("Browser")
    app.click("Create")
    with Study.open(tmp_path / "answers.study") as study:
        assert [delivery.browser for delivery in study.post.delivered()] == [True, True]


def test_a_choice_of_the_browser_lapses_with_questions_that_need_the_app(app, tmp_path):
    app.drop(write_csv(tmp_path / "photos.csv", [("file",), (picture(tmp_path / "a.png", "red"),)]))
    app.choose("Template", "Image label")
    app.click("4  Raters")
    app.click("Browser")
    app.click("1  Data")
    app.choose("Template", "Bounding boxes")
    app.click("4  Raters")
    assert not app.shows("Where raters work")
    app.type("r1, r2")
    app.click("Create")
    with Study.open(tmp_path / "photos.study") as study:
        assert [delivery.browser for delivery in study.post.delivered()] == [False, False]


def test_the_last_step_counts_rows_with_one_text_apart_and_names_an_empty_row(app, tmp_path):
    texts = ["Where is my parcel?", "The app crashes on start.", "", "Where is my parcel?"]
    rows = [("text", "region"), *zip(texts, ["UK", "DE", "DE", "FR"], strict=True), (texts[0], "UK")]
    app.drop(write_csv(tmp_path / "feedback.csv", rows))
    app.choose("Template", "Text label")
    app.click("4  Raters")
    app.type("r1, r2")
    assert app.shows("4 items · 8 judgments")
    assert app.shows("empty in 1 item (feedback.csv, line 4)")
    app.click("Create")
    assert app.shows("8 tasks are ready to go out")
    assert app.shows("empty in 1 item (feedback.csv, line 4)")


def test_enter_goes_on_after_files_were_chosen_with_the_keyboard(app, tmp_path):
    app.press("Ctrl+N")
    choose = app.find("Choose files…")
    choose.setFocus()
    app.answer_dialog(write_csv(tmp_path / "reviews.csv", REVIEWS))
    app.press("Enter")
    assert app.shows("Add more files…")
    assert app.window.focusWidget() is not choose  # Or the next key would wait in a dialog for ever.
    app.press("Enter")
    assert app.find("Question 1").isVisible()
