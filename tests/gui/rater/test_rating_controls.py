"""The keys that are printed, the room that texts get, the top bar, and the colours of labels."""

import pytest
from driver import until
from PySide6.QtCore import QPoint
from PySide6.QtGui import QColor
from samples import tone
from studies import CORRECT, LABEL, SCORE, make_study, output_settings, text_items, text_settings
from test_window import contrast

from annotator import NOT_APPLICABLE, Packet
from annotator.base import catalogs
from annotator.gui import language, theme, typing_keys
from annotator.gui.viewers.height_sharing import Claim, share_height
from annotator.gui.widgets.button import Button
from annotator.model.commands import COMMANDS
from annotator.model.values import Cell
from annotator.questions.label_colors import DEFAULT_COLORS, legible

COMMENT = {"name": "comment", "type": "text"}
TRANSCRIPT = {"name": "words", "type": "text", "transcript": True}


def judgments(path):
    with Packet.open(path) as packet:
        return [judgment for task in packet.tasks(include_done=True) if (judgment := packet.judgment(task))]


@pytest.fixture
def rate(app, tmp_path):
    """Opens a packet of three texts with some questions, and gives its path."""

    def start(*questions, guideline="# Guideline\n", **more):
        settings = text_settings(*questions, overlap=1) | more
        with make_study(tmp_path, settings, text_items(3), ["r1"], guideline=guideline) as study:
            return app.rate(study)

    return start


@pytest.fixture
def transcribing(app, tmp_path):
    settings = text_settings(TRANSCRIPT, overlap=1) | {"fields": [{"name": "clip", "kind": "audio"}]}
    items = [{"clip": tone(tmp_path / f"{pitch}.wav", pitch, seconds=5)} for pitch in (300, 400, 500)]
    with make_study(tmp_path, settings, items, ["r1"]) as study:
        return app.rate(study)


def press_printed(app, *names):
    for name in names:
        app.press(app.find(name, Button).printed_key)


def test_the_printed_keys_work_from_inside_a_transcript_and_type_nothing(app, transcribing):
    player = app.screen.task_panel.stage.player
    app.type("one two")
    press_printed(app, "+2 s", "+2 s", "−2 s", "Unsure", "Ask an expert")
    assert player.seconds == 2
    app.type(" three")
    press_printed(app, "Submit", "Not applicable", "Submit", "Skip")
    first, second, third = judgments(transcribing)
    assert (first.answers, first.flags) == ({"words": "one two three"}, ("unsure", "escalate"))
    assert second.answers == {"words": NOT_APPLICABLE}
    assert third.skipped


def test_back_works_from_inside_a_transcript(app, transcribing):
    app.type("first")
    press_printed(app, "Submit", "Back")
    assert app.screen.session.draft.values == {Cell("words"): "first"}


def test_space_and_enter_are_printed_outside_a_text_box_and_no_button_moves(app, transcribing):
    buttons = [app.find(name, Button) for name in ("Play", "Replay", "Unsure", "Submit")]
    places = [button.geometry() for button in buttons]
    assert [button.printed_key for button in buttons] == [
        typing_keys.while_typing(key) for key in ("Space", "R", "U", "Enter")
    ]
    app.press("Esc")
    assert [button.printed_key for button in buttons] == ["Space", *map(typing_keys.while_typing, "RU"), "Enter"]
    assert [button.geometry() for button in buttons] == places


def test_each_key_for_typing_stands_for_one_command():
    keys = [typing_keys.while_typing(command.key) for command in COMMANDS.values()]
    assert len(list(filter(None, keys))) == len(set(keys) - {""})


def test_hints_follow_a_remap(app, transcribing):
    keymap = app.window.shell.keymap
    keymap.remap("play", "F5")
    keymap.remap("note", "F6")
    panel = app.screen.task_panel
    assert app.find("Play", Button).printed_key == "F5"
    assert "F5 plays" in panel.sheet.editor.box.placeholderText()
    assert panel.note.placeholderText() == "Note (F6)"
    app.press("F6")
    assert panel.note.hasFocus()


def test_the_caret_stays_in_a_transcript_after_a_click_and_returns_after_a_note(app, transcribing):
    app.type("so")
    app.click("+2 s")
    app.type(" far")
    app.press(typing_keys.while_typing("N"))
    app.type("Noisy")
    app.press("Enter")
    app.type(" so good")
    app.press("Ctrl+Enter")
    (judgment,) = judgments(transcribing)
    assert (judgment.answers, judgment.note, judgment.flags) == ({"words": "so far so good"}, "Noisy", ())


def test_a_click_on_another_question_takes_the_digits_there(app, rate):
    path = rate(COMMENT, LABEL | {"type": "multi_choice"})
    app.type("Two")
    app.click("cat")
    app.press("2 Enter")
    assert judgments(path)[0].answers == {"comment": "Two", "label": ["cat", "dog"]}


@pytest.mark.parametrize(("key", "caption"), [("U", "Unsure"), ("F", "Bad item"), ("E", "Ask an expert")])
def test_no_flag_moves_the_focus(app, rate, key, caption):
    rate(LABEL)
    app.press(f"{key} 2")
    assert set(app.ticked()) == {caption, "dog"}
    app.press(key)
    assert app.ticked() == ["dog"]


def test_not_applicable_has_one_key_for_every_type(app, rate):
    spans = {"name": "spans", "type": "spans", "options": ["x"]}
    slider = SCORE | {"name": "slider", "min": 0, "max": 100}
    path = rate(LABEL, SCORE, slider, LABEL | {"name": "many", "type": "multi_choice"}, spans)
    assert {app.find("Not applicable", Button, number).printed_key for number in range(5)} == {"K"}
    app.press("0 K K K K K Enter")
    assert list(judgments(path)[0].answers.values()) == [NOT_APPLICABLE] * 5


def test_auto_advance_submits_on_the_last_answer_and_is_remembered(app, rate):
    path = rate(LABEL, SCORE)
    app.click("Auto-advance")
    app.press("Down 3")
    assert not judgments(path)
    app.press("Up 1")
    assert not judgments(path)
    app.press("4")
    app.restart()
    app.open(path)
    app.press("2 5")
    assert [one.answers for one in judgments(path)] == [{"label": "cat", "score": 4}, {"label": "dog", "score": 5}]


def test_a_rater_can_turn_off_the_studys_auto_advance(app, rate):
    path = rate(LABEL, rating={"submit_on_key": True})
    assert app.find("Auto-advance").isChecked()
    press_printed(app, "Auto-advance")
    app.press("1")
    assert not judgments(path)


def test_auto_advance_is_not_offered_where_no_key_ends_a_task(app, transcribing):
    assert not app.shows("Auto-advance")


def test_work_can_be_sent_and_earlier_tasks_listed_by_mouse(app, rate, tmp_path):
    rate(LABEL)
    app.press("1 Enter")
    app.click("Send my work")
    until(lambda: app.shows("Send that file back"))
    assert app.shows("Show the file")
    assert len(list(tmp_path.glob("*.packet"))) == 2
    app.click("Earlier tasks")
    assert app.screen.side.history.isVisible()


@pytest.mark.parametrize("code", ["en", "es", "ar"])
def test_every_button_is_whole_in_a_small_window(app, rate, code):
    rate(LABEL, title="A study whose title is much too long for the bar that it has to share with the buttons")
    app.press("1 Enter Ctrl+Z 2")
    try:
        app.window.shell.languages.choose(code)
        app.settle()
        buttons = [button for button in app.screen.findChildren(Button) if button.isVisible()]
        assert app.window.size().toTuple() == (1280, 720)
        assert len(buttons) >= 15
        assert [button.caption for button in buttons if button.width() < button.sizeHint().width()] == []
    finally:
        language.speak(catalogs.ENGLISH)


def test_an_empty_guideline_has_no_pane_and_no_button(app, rate):
    rate(LABEL, guideline="")
    app.press("G")
    assert not app.shows("Guideline")
    assert app.screen.task_panel.width() == app.window.width()


def test_short_texts_stay_whole_and_long_ones_share_the_rest():
    assert share_height(500, [Claim(900, 76), Claim(80, 76), Claim(80, 150, 1.5)]) == [340, 80, 80]
    assert share_height(500, [Claim(900, 76), Claim(900, 150, 1.5)]) == [200, 300]
    assert share_height(100, [Claim(900, 76), Claim(900, 150, 1.5)]) == [76, 150]


def test_a_passage_gets_the_room_that_a_short_answer_leaves(app, tmp_path):
    settings = output_settings(CORRECT, outputs={"show": "one"}, overlap=1)
    items = [{"prompt": "A long passage. " * 400, "outputs": {"x": "Short."}}]
    app.rate(make_study(tmp_path, settings, items, ["r1"]))
    passage, answer = app.screen.task_panel.stage.cards
    assert passage.height() > 4 * answer.height()
    assert answer.view.verticalScrollBar().maximum() == 0


def test_a_short_text_stands_next_to_its_buttons(app, rate):
    rate(LABEL)
    (card,) = app.screen.task_panel.stage.cards
    assert app.find("cat").mapTo(app.window, QPoint()).y() - card.mapTo(app.window, QPoint()).y() < 120


def test_a_label_is_drawn_in_its_colour(app, rate):
    options = [{"value": "supported", "color": "#8ce99a"}, {"value": "contradicted", "color": "#ff8787"}]
    rate({"name": "spans", "type": "spans", "options": options}, LABEL | {"options": options})
    for number in range(2):
        button = app.find("contradicted", Button, number)
        assert button.grab().toImage().pixelColor(button.width() // 2, button.height() - 4).name() == "#ff8787"


@pytest.mark.parametrize("color", ["#000000", "#ffffff", "#00008b", "#8b0000", "#ffff00", *DEFAULT_COLORS])
def test_any_colour_carries_dark_text_and_shows_in_both_themes(color):
    drawn = legible(color)
    assert contrast(drawn, theme.DARK.ground) >= 4.5
    assert contrast(drawn, theme.LIGHT.card) >= 1.3
    assert QColor(drawn).hslHue() == pytest.approx(QColor(color).hslHue(), abs=2)


def test_no_default_colour_is_green_or_red():
    hues = [QColor(color).hslHue() for color in DEFAULT_COLORS]
    assert [hue for hue in hues if hue < 25 or 70 < hue < 175 or hue > 320] == []


def test_a_retired_label_is_not_offered_and_the_others_keep_their_keys(app, rate):
    path = rate(LABEL | {"options": ["cat", {"value": "dog", "retired": True}, "bird"]})
    assert not app.shows("dog")
    app.press("2 Enter")
    assert not judgments(path)
    app.press("1 Right Enter 3 Enter")
    assert [one.answers["label"] for one in judgments(path)] == ["bird", "bird"]


def test_options_that_need_several_lines_stand_in_columns(app, rate):
    names = [f"{'long ' * (number % 3)}label {number}" for number in range(12)]
    rate({"name": "topic", "type": "choice", "options": names})
    buttons = [app.find(name, Button) for name in names]
    first_line = {(button.x(), button.width()) for button in buttons if button.y() == buttons[0].y()}
    assert 1 < len(first_line) < 12
    assert {(button.x(), button.width()) for button in buttons} == first_line


def test_two_fields_of_code_stand_side_by_side_and_a_scale_keeps_to_one_line(app, tmp_path):
    fields = [{"name": "text"}, {"name": "fix", "kind": "code"}, {"name": "tests", "kind": "code"}]
    options = ["Clear", "Small gaps", "Vague", "Unusable"]
    question = {"name": "q", "type": "choice", "prompt": "How well does the issue say what to do?", "options": options}
    item = {"text": "Dates look wrong", "fix": "a = 1\n" * 40, "tests": "assert a\n" * 40}
    with make_study(tmp_path, text_settings(question, overlap=1) | {"fields": fields}, [item], ["r1"]) as study:
        app.rate(study)
    _, fix, tests = app.screen.task_panel.stage.cards
    assert (fix.y(), fix.height()) == (tests.y(), tests.height())
    assert len({app.find(name, Button).y() for name in options}) == 1


def test_the_view_menu_ticks_the_chosen_colours(app):
    def ticked():
        app.menus()
        view = next(entry.menu() for entry in app.window.menuBar().actions() if "View" in entry.text())
        return [action.text().strip() for action in view.actions() if action.isChecked()]

    app.settle()
    assert ticked() == ["Colours of the system"]
    app.window.run("theme_light")
    assert ticked() == ["Light colours"]


def test_the_sheet_of_keys_names_no_output_where_there_is_none(app, rate):
    rate({"name": "topic", "type": "choice", "options": ["x", "y"]})
    app.press("?")
    assert app.shows("Digits answer the current question")
    assert not app.shows("letter")
    app.answer("Close")
