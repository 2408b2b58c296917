"""Deciding the conflicts between raters' marks and transcripts, in the real window."""

from itertools import combinations

import pytest
from driver import until
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QImage, QPainter
from samples import picture, tone
from studies import LABEL, judged_study, labels_of, make_study, output_settings, rate, text_items, text_settings

from annotator import NOT_APPLICABLE
from annotator.gui.editors.mark_painting import Captions, PaintedMark, Strength
from annotator.gui.expert.conflict_list import _ChoiceButton

KINDS = {"spans": "text", "boxes": "image", "polygons": "image", "segments": "audio"}
WORDS = {"name": "words", "type": "text", "transcript": True}
NAMES = {"name": "marks", "type": "spans", "on": "text", "options": ["cat", "dog"]}


def box(x, label="cat"):
    return {"x": x, "y": 10, "width": 40, "height": 40, "label": label}


def polygon(x, label="cat"):
    return {"points": [[x, 10], [x + 40, 10], [x + 40, 50], [x, 50]], "label": label}


def segment(x, label="cat"):
    return {"start": x / 100, "end": (x + 40) / 100, "label": label}


def span(x, label="cat"):
    return {"start": x, "end": x + 40, "text": "a" * 40, "label": label}


def marked(folder, kind, *answers, **settings):
    """One item, which each rater marked with one of the answers."""
    contents = {
        "text": "a" * 300,
        "image": picture(folder / "a.png", "grey", (300, 200)),
        "audio": tone(folder / "a.wav", 300, 3),
    }
    raters = [f"r{n}" for n in range(len(answers))]
    settings |= {
        "fields": [{"name": "it", "kind": KINDS[kind]}],
        "questions": [{"name": "marks", "type": kind, "options": ["cat", "dog"]}],
        "plan": {"overlap": len(raters)} | settings.get("plan", {}),
    }
    study = make_study(folder, settings, [{"id": "q1", "it": contents[KINDS[kind]]}], raters)
    for rater, marks in zip(raters, answers, strict=True):
        rate(study.rate_as(rater), {"marks": marks})
    return study


def photo(folder, **settings):
    return marked(folder, "boxes", [box(0), box(100), box(200)], [box(0), box(100, "dog")], **settings)


def rater_with(study, index, version):
    """Return the number of the rater who has a version of a conflict. Raters' numbers are drawn."""
    (conflicts,) = study.experts.conflicts(study.cases()[0]).values()
    return next(rater for rater, theirs in conflicts[index].items() if theirs == version)


@pytest.mark.parametrize("by", ["keys", "mouse"])
@pytest.mark.parametrize(
    ("kind", "mark"), [("boxes", box), ("polygons", polygon), ("segments", segment), ("spans", span)]
)
def test_every_conflict_needs_a_choice_and_agreed_marks_are_kept(app, tmp_path, kind, mark, by):
    study = app.rule_on(marked(tmp_path, kind, [mark(0), mark(100), mark(200)], [mark(0), mark(100, "dog")]))
    app.press("/ / / Down Enter")
    assert app.shows("2 conflicts left")
    assert not app.find("Decide").isEnabled()
    assert study.cases()
    for rater in (rater_with(study, 0, mark(100, "dog")), rater_with(study, 1, mark(200))):
        if by == "keys":
            app.press(str(rater))
        else:
            app.click(next(line for line in app.text().splitlines() if line.startswith(f"Take rater {rater}")))
    if by == "keys":
        app.press("Enter")
    else:
        app.click("Decide")
    assert labels_of(study) == [([mark(0), mark(100, "dog"), mark(200)], "adjudicated")]


def test_disputed_marks_are_drawn_most_strongly_with_rater_and_label(app, tmp_path):
    study = app.rule_on(photo(tmp_path))
    cat = rater_with(study, 0, box(100))
    assert {(look.caption, look.strength) for look in app.page.panel.sheet.editor.drawn()} == {
        ("cat", Strength.QUIET),
        (f"Rater {cat} · cat", Strength.DISPUTED),
        (f"Rater {cat} · cat", Strength.CURRENT),
        (f"Rater {3 - cat} · dog", Strength.CURRENT),
    }
    assert app.shows("Agreed, and kept")


def test_captions_of_marks_in_one_place_do_not_overlap(qapp):
    canvas = QImage(400, 300, QImage.Format.Format_RGB32)
    view = QRectF(canvas.rect())
    looks = [PaintedMark(box(0), f"Rater {n} · cat", "#c2410c", Strength.DISPUTED) for n in range(8)]
    with QPainter(canvas) as painter:
        captions = Captions(painter, view)
        captions.paint([(look, QRectF(370, 0, 30, 30)) for look in looks])
    assert len(captions.boxes) == 8
    assert all(map(view.contains, captions.boxes))
    assert not any(first.intersects(second) for first, second in combinations(captions.boxes, 2))


def test_a_taken_box_is_moved_and_relabelled_and_a_drawn_one_decides_nothing(app, tmp_path):
    study = app.rule_on(photo(tmp_path))
    editor = app.page.panel.sheet.editor

    def drag(*points):
        app.drag(editor.canvas, *(editor.to_screen().map(QPointF(*point)) for point in points))

    app.press(str(rater_with(study, 0, box(100))))
    drag((120, 30))
    app.press("2 Ctrl+Down Esc")
    drag((205, 15), (235, 60))
    assert app.shows("1 conflict left")
    app.press("Esc 3 Enter")
    ((marks, _),) = labels_of(study)
    assert marks[:2] == [box(0), box(100, "dog") | {"y": 20}]
    assert marks[2:] == [pytest.approx({"x": 205, "y": 15, "width": 30, "height": 45, "label": "dog"}, abs=1)]


def test_a_click_on_a_disputed_mark_opens_its_conflict(app, tmp_path):
    app.rule_on(photo(tmp_path))
    editor = app.page.panel.sheet.editor
    app.drag(editor.canvas, editor.to_screen().map(QPointF(220, 30)))
    assert app.shows(": no mark")


def test_undo_opens_a_conflict_again_and_a_choice_can_be_changed(app, tmp_path):
    study = app.rule_on(photo(tmp_path))
    dog = rater_with(study, 0, box(100, "dog"))
    app.press(f"{3 - dog} 3 Ctrl+Z")
    assert app.shows("1 conflict left")
    app.press(f"3 Up Up {dog} Enter")
    assert labels_of(study) == [([box(0), box(100, "dog")], "adjudicated")]


@pytest.mark.parametrize(("key", "status"), [("M", "ambiguous"), ("X", "excluded")])
@pytest.mark.parametrize("choices", ["", "1 1"])
def test_ambiguous_and_excluded_need_no_choices(app, tmp_path, key, status, choices):
    study = app.rule_on(photo(tmp_path))
    app.press(f"{choices} {key}")
    app.type("Too dark.")
    app.press("Ctrl+Enter")
    assert labels_of(study) == [(None, status)]


@pytest.mark.parametrize("key", ["M", "X"])
def test_taking_an_outcome_back_loses_no_mark(app, tmp_path, key):
    study = app.rule_on(photo(tmp_path))
    app.press(f"{rater_with(study, 0, box(100))} 3 {key} Esc {key} Enter")
    assert labels_of(study) == [([box(0), box(100)], "adjudicated")]


def test_three_raters_have_a_digit_each(app, tmp_path):
    study = app.rule_on(marked(tmp_path, "boxes", [box(0), box(100)], [box(0, "dog")], []))
    app.press(f"{rater_with(study, 0, box(0, 'dog'))} 4 Enter")
    assert labels_of(study) == [([box(0, "dog")], "adjudicated")]


def test_marks_against_not_applicable_are_not_taken_as_agreed(app, tmp_path):
    study = app.rule_on(marked(tmp_path, "boxes", [box(0)], NOT_APPLICABLE))
    app.press("Enter")
    assert app.shows("1 conflict left")
    app.press("K Enter")
    assert not study.cases()


def test_taking_not_applicable_back_loses_no_mark(app, tmp_path):
    study = app.rule_on(photo(tmp_path))
    app.press("K Q K 3 3 Enter")
    assert labels_of(study) == [([box(0)], "adjudicated")]


def test_the_edits_of_two_outputs_are_decided_in_turn(app, tmp_path):
    edit = {"name": "edit", "type": "text", "edit": True, "about": "output", "on_disagreement": "expert"}
    items = [{"prompt": "Go.", "outputs": {"model-x": "Teh cat sat.", "model-y": "Teh dog sat."}}]
    study = make_study(tmp_path, output_settings(edit, overlap=2), items, ["r1", "r2"])
    for rater, word in (("r1", "The"), ("r2", "One")):
        packet = study.rate_as(rater)
        for task in packet.tasks():
            packet.submit(task, {"edit": {slot: text.replace("Teh", word) for slot, text in task.outputs.items()}})
    app.rule_on(study)
    (versions,) = study.experts.conflicts(study.cases()[0])["edit.A"]
    key = next(rater for rater, words in versions.items() if words == "One")
    app.press(f"{key} Enter")
    assert app.shows("1 conflict left")
    app.press(f"{key} Enter")
    assert labels_of(study) == [("One cat sat.", "adjudicated"), ("One dog sat.", "adjudicated")]


def test_every_difference_from_a_first_answer_needs_a_choice(app, tmp_path):
    study = app.rule_on(photo(tmp_path, plan={"answer_first": True}))
    assert not app.shows("Conflicts")
    editor = app.page.panel.sheet.editor
    app.drag(editor.canvas, *(editor.to_screen().map(QPointF(*point)) for point in ((100, 100), (150, 150))))
    app.press("Enter Enter")
    assert app.shows("4 conflicts left")
    assert app.shows("You did not mark cat")
    assert not app.shows("No rater has answered")
    app.press(f"1 {rater_with(study, 0, box(100, 'dog'))} 0 3 Enter")
    own = pytest.approx({"x": 100, "y": 100, "width": 50, "height": 50, "label": "cat"}, abs=1)
    assert labels_of(study) == [([box(0), box(100, "dog"), own], "adjudicated")]


def test_words_that_a_first_answer_lacks_need_a_choice(app, tmp_path):
    settings = text_settings(WORDS, answer_first=True)
    study = app.rule_on(judged_study(tmp_path, settings, {"words": "a two b c"}, {"words": "a too b c"}))
    app.type("a to b")
    app.press("Ctrl+Enter")
    assert app.shows("2 conflicts left")
    app.press("0 1 Enter")
    assert labels_of(study) == [("a to b c", "adjudicated")]


def test_marks_that_another_answer_calls_for_start_with_what_is_agreed(app, tmp_path):
    when = {"when": {"question": "label", "values": ["cat", "dog"]}}
    agreed = {"start": 0, "end": 2, "text": "Te", "label": "cat"}
    answers = (
        {"label": "cat", "marks": [agreed]},
        {"label": "dog", "marks": [agreed, {"start": 3, "end": 4, "label": "cat"}]},
    )
    study = app.rule_on(judged_study(tmp_path, text_settings(LABEL, NAMES | when), *answers))
    app.press("1 Enter")
    assert app.shows("1 conflict left")
    app.press("3 Enter")
    assert labels_of(study) == [("cat", "adjudicated"), ([agreed], "adjudicated")]


def test_a_content_warning_covers_the_conflicts_too(app, tmp_path):
    settings = text_settings(WORDS) | {"care": {"warning": "Insults."}}
    app.rule_on(judged_study(tmp_path, settings, {"words": "you fool"}, {"words": "you tool"}))
    app.press("Shift+L")
    assert not app.shows("fool")
    assert "ool" not in app.page.listed.currentIndex().data()
    app.press("Space")
    assert app.shows("“fool”")


def test_a_transcript_is_heard_and_decided_by_keys_alone(app, tmp_path):
    from PySide6.QtMultimedia import QMediaDevices  # Loaded once the sound server is up.

    settings = text_settings(WORDS, overlap=2) | {"fields": [{"name": "clip", "kind": "audio"}]}
    study = make_study(tmp_path, settings, [{"clip": tone(tmp_path / "a.wav", 300, 60)}], ["r1", "r2"])
    rate(study.rate_as("r1"), {"words": "the night rode to the old castle at down"})
    rate(study.rate_as("r2"), {"words": "the knight rode to the castle at dome"})
    app.rule_on(study)
    assert "rode to the" in app.page.listed.currentIndex().data()
    app.press("L Space")
    assert app.page.panel.stage.player.seconds >= 2
    assert app.page.panel.stage.player.playing == bool(QMediaDevices.audioOutputs())
    app.press(f"Enter {rater_with(study, 0, 'knight')} {rater_with(study, 1, 'old')} 3")
    app.type("first light")
    app.press("Esc Enter")
    assert labels_of(study) == [("the knight rode to the old castle at first light", "adjudicated")]


def test_neither_with_nothing_typed_leaves_the_words_out(app, tmp_path):
    study = app.rule_on(judged_study(tmp_path, text_settings(WORDS), {"words": "a um b"}, {"words": "a er b"}))
    app.press("3 Ctrl+Enter")
    assert labels_of(study) == [("a b", "adjudicated")]


def test_the_digit_after_another_question_is_not_typed_into_the_transcript(app, tmp_path):
    answers = {"label": "cat", "words": "a night"}, {"label": "dog", "words": "a knight"}
    study = app.rule_on(judged_study(tmp_path, text_settings(LABEL, WORDS), *answers))
    app.press(f"2 {rater_with(study, 0, 'knight')} Enter")
    assert labels_of(study) == [("dog", "adjudicated"), ("a knight", "adjudicated")]


def test_the_list_of_cases_has_thumbnails(app, tmp_path):
    app.rule_on(photo(tmp_path))
    app.click("All cases")
    listed = app.page.listed
    until(lambda: listed.itemDelegate().thumbnails.held)
    assert listed.grab().toImage().pixelColor(20, 25).name() == "#808080"


def offered(app):
    return [button.accessibleName() for button in app.window.findChildren(_ChoiceButton) if button.isVisible()]


@pytest.mark.parametrize("before", ["Right", "Right Ctrl+A", "3"])
def test_undo_in_the_text_brings_back_the_conflicts_with_the_words(app, tmp_path, before):
    answers = {"words": "one two three four five six"}, {"words": "one too three four fife six"}
    study = app.rule_on(judged_study(tmp_path, text_settings(WORDS), *answers))
    app.press(before)
    app.type("x")
    app.press("Ctrl+Z Ctrl+Z Esc" + " Ctrl+Z" * (before == "3"))
    assert app.shows("2 conflicts left")
    rater = rater_with(study, 0, "too")
    app.press(f"{rater} {rater} Enter")
    assert labels_of(study) == [("one too three four fife six", "adjudicated")]


def test_a_run_of_typing_is_one_step_to_undo_and_leaves_no_spaces(app, tmp_path):
    app.rule_on(judged_study(tmp_path, text_settings(WORDS), {"words": "a um b"}, {"words": "a er b"}))
    app.press("3")
    app.type("oh no")
    app.press("Esc Ctrl+Z")
    assert app.page.panel.sheet.editor.value == "a b"
    app.press("Ctrl+Z")
    assert app.shows("1 conflict left")


@pytest.mark.parametrize("key", ["K", "1", "X Esc"])
@pytest.mark.parametrize(
    ("question", "answers"), [(LABEL, ("cat", "dog")), (NAMES, ([], [{"start": 0, "end": 2, "label": "cat"}]))]
)
def test_undo_takes_back_a_step_in_this_case_before_the_last_ruling(app, tmp_path, question, answers, key):
    study = make_study(tmp_path, text_settings(question, overlap=2), text_items(2), ["r1", "r2"])
    for rater, answer in zip(("r1", "r2"), answers, strict=True):
        rate(study.rate_as(rater), {question["name"]: answer})
    app.rule_on(study)
    app.press("1 Enter")
    fresh = app.page.panel.answer_draft.draft
    app.press(f"{key} Ctrl+Z")
    assert app.page.panel.answer_draft.draft == fresh
    assert len(study.cases()) == 1
    assert app.shows("Case 2 of 2")
    app.press("Ctrl+Z")
    assert len(study.cases()) == 2
    assert app.shows("Case 1 of 2")


def test_taking_a_rater_who_said_not_applicable_stores_that(app, tmp_path):
    study = app.rule_on(marked(tmp_path, "boxes", [box(0), box(100)], NOT_APPLICABLE))
    app.click(f"Take rater {rater_with(study, 0, NOT_APPLICABLE)}: Not applicable")
    app.press("Enter")
    assert list(study.rulings.standing()[0].answers.values()) == [NOT_APPLICABLE]


def test_a_rater_who_was_not_offered_a_class_is_not_said_to_have_left_it_out(app, tmp_path):
    settings = {"fields": [{"name": "it", "kind": "image"}], "plan": {"overlap": 2}}
    settings["questions"] = [{"name": "marks", "type": "boxes", "options": ["cat", "dog"]}]
    study = make_study(tmp_path, settings, [{"it": picture(tmp_path / "a.png", "grey", (300, 200))}], ["r1", "r2"])
    rate(study.rate_as("r1"), {"marks": [box(100)]})
    study.configure(add_label="bird")
    rate(study.rate_as("r2"), {"marks": [box(0, "bird"), box(100, "dog")]})
    app.rule_on(study)
    assert offered(app) == [f"Take rater {rater_with(study, 0, box(0, 'bird'))}: bird", "Leave it out"]
    assert app.shows("bird, which not every rater was offered")


def test_a_mark_of_a_retired_class_can_be_taken_and_moved_but_not_drawn(app, tmp_path):
    study = photo(tmp_path)
    study.configure(retire="dog")
    app.rule_on(study)
    editor = app.page.panel.sheet.editor
    app.press(f"{rater_with(study, 0, box(100, 'dog'))} 3")
    app.drag(editor.canvas, editor.to_screen().map(QPointF(120, 30)))
    app.press("Ctrl+Down Esc 2")
    app.drag(editor.canvas, *(editor.to_screen().map(QPointF(*point)) for point in ((200, 100), (250, 150))))
    assert app.text().index("Agreed, and kept") < app.text().index("Added by you")
    app.press("Enter")
    ((marks, _),) = labels_of(study)
    assert marks[:2] == [box(0), box(100, "dog") | {"y": 20}]
    assert marks[2]["label"] == "cat"


def test_different_objects_that_overlap_are_two_conflicts(app, tmp_path):
    study = app.rule_on(marked(tmp_path, "boxes", [box(100)], [box(122, "dog")]))
    assert len(offered(app)) == 2  # "No mark" is not offered a second time as "Neither".
    app.press(f"{rater_with(study, 0, box(100))} {rater_with(study, 1, box(122, 'dog'))} Enter")
    assert labels_of(study) == [([box(100), box(122, "dog")], "adjudicated")]


@pytest.mark.parametrize("other", [box(122), box(104, "dog")])
def test_both_marks_can_be_kept_where_they_may_be_two_objects(app, tmp_path, other):
    study = app.rule_on(marked(tmp_path, "boxes", [box(100)], [other]))
    assert offered(app)[2:] == ["Neither", "Both"]
    app.press("4 Up 1 Up 4 Enter")
    assert labels_of(study) == [([box(100), other], "adjudicated")]


def test_a_caption_stays_on_its_box_inside_the_current_conflict(qapp):
    canvas = QImage(600, 600, QImage.Format.Format_RGB32)
    small = QRectF(200, 200, 60, 60)
    placed = [
        (PaintedMark(box(0), "Rater 1 · cake", "#c2410c", Strength.CURRENT), QRectF(100, 150, 400, 300)),
        (PaintedMark(box(1), "Rater 2 · fork", "#c2410c", Strength.DISPUTED), small),
    ]
    with QPainter(canvas) as painter:
        captions = Captions(painter, QRectF(canvas.rect()))
        captions.paint(placed)
    assert captions.boxes[1].bottomLeft() == small.topLeft()


def test_the_cause_is_chosen_from_a_menu_and_keeps_its_key(app, tmp_path):
    app.rule_on(photo(tmp_path))
    cause = app.page.panel.cause
    app.press("Ctrl+K")
    assert cause.value is None
    app.choose_from_menu("&1   A slip")
    assert (cause.value, cause.key) == ("slip", "Ctrl+K")


@pytest.mark.parametrize("key", ["Ctrl+Z", "0"])
def test_nothing_to_mark_says_what_it_removed_and_gives_it_back(app, tmp_path, key):
    settings = {"fields": [{"name": "it", "kind": "image"}], "plan": {"overlap": 1}}
    settings["questions"] = [{"name": "marks", "type": "boxes", "options": ["cat", "dog"]}, LABEL]
    app.rate(make_study(tmp_path, settings, [{"it": picture(tmp_path / "a.png", "grey", (300, 200))}], ["r1"]))
    editor = app.screen.task_panel.sheet.editor
    app.drag(editor.canvas, *(editor.to_screen().map(QPointF(*point)) for point in ((10, 10), (90, 90))))
    app.press("0")
    assert app.shows("Removed 1 mark. Ctrl+Z restores it.")
    app.press(key)
    assert len(editor.marks) == 1
    assert not app.shows("Removed")


def test_an_image_keeps_its_height_beside_the_raters_answers(app, tmp_path):
    settings = text_settings(LABEL, LABEL | {"name": "other"}, overlap=3) | {
        "fields": [{"name": "it", "kind": "image"}]
    }
    study = make_study(tmp_path, settings, [{"it": picture(tmp_path / "a.png", "grey", (900, 600))}], ["a", "b", "c"])
    for rater, label in zip("abc", ("cat", "dog", "bird"), strict=True):
        rate(study.rate_as(rater), {"label": label, "other": label})
    app.rule_on(study)
    panel = app.page.panel
    assert panel.votes.mapTo(panel, QPointF()).x() > panel.stage.width()
    assert panel.stage.height() > app.window.height() * 0.45
