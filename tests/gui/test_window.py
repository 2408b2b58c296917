import re
import sys
from dataclasses import asdict
from pathlib import Path

import pytest
from driver import until
from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QApplication, QScrollArea, QWidget
from studies import make_study, text_items, text_settings

from annotator import Packet, demo
from annotator.gui import error_log, theme
from annotator.gui.window import Window
from annotator.model.commands import COMMANDS


@pytest.fixture
def packet(app, tmp_path):
    return app.rate(make_study(tmp_path, text_settings(overlap=1), text_items(2), ["r1"]))


def tour(app, folder):
    """Stops at every screen."""
    studies = demo.make(folder)
    yield "welcome"
    app.press("Ctrl+N")
    for step in range(3):
        yield f"step {step}"
        app.press("Enter" * (step < 2))
    for path in studies:
        app.open(path)
        for number in "12345786":
            app.press(f"Ctrl+{number}")
            for tab in app.tabs() or [""]:
                yield f"{path.stem}, page {number} {tab}"
                app.press("Ctrl+PgDown")
        app.fill("Your name", "expert-1")
        app.press("Enter")
        yield f"{path.stem}, a case"
        app.press("Ctrl+R Enter")
        yield f"{path.stem}, the guideline"
        app.press("Enter")
        yield f"{path.stem}, a task"


def test_every_screen_fits_1280_by_720_and_each_control_has_a_name_and_shows_its_focus(app, built_once):
    app.window.resize(1264, 632)  # What a title bar, borders and a task bar leave.
    looked_at = set()
    for screen in tour(app, built_once("demo", demo.make)):
        assert app.window.size().toTuple() == (1264, 632), screen
        for one in app.window.findChildren(QWidget):
            if one.isVisible() and isinstance(one, QScrollArea):
                assert not one.horizontalScrollBar().maximum(), screen
            if (
                one.isVisible()
                and one.isEnabled()
                and one.focusPolicy() & Qt.FocusPolicy.TabFocus
                and not one.focusProxy()
            ):
                assert one.accessibleName(), (screen, one)
                if (look := (type(one), getattr(one, "_look", None))) not in looked_at:
                    looked_at.add(look)
                    app.screen.setFocus()
                    before = one.grab().toImage()
                    one.setFocus(Qt.FocusReason.TabFocusReason)
                    assert one.grab().toImage() != before, (screen, one)
                    app.screen.take_focus()
    assert len(looked_at) > 10


def contrast(first, second):
    def light(name):
        parts = [v / 12.92 if v <= 0.04045 else ((v + 0.055) / 1.055) ** 2.4 for v in QColor(name).getRgbF()[:3]]
        return 0.2126 * parts[0] + 0.7152 * parts[1] + 0.0722 * parts[2] + 0.05

    return max(light(first), light(second)) / min(light(first), light(second))


@pytest.mark.parametrize("colors", [theme.LIGHT, theme.DARK])
def test_text_has_a_contrast_of_four_and_a_half(colors):
    named = asdict(colors)
    inks = ("text", "muted", "accent_text", "warn", "good", "bad", "keyword")
    pairs = [(ink, paper) for ink in inks for paper in ("ground", "card", "well", "accent_soft")]
    pairs += [(ink, f"{tone}_soft") for tone in ("warn", "good", "bad") for ink in (tone, "text", "accent_text")]
    pairs += [
        ("on_accent", "accent"),
        ("on_accent", "accent_text"),
        ("text", "found"),
        ("good", "warn_soft"),
        ("bad", "warn_soft"),
    ]
    assert contrast("#767676", "#ffffff") == pytest.approx(4.54, abs=0.01)
    assert [pair for pair in pairs if contrast(named[pair[0]], named[pair[1]]) < 4.5] == []


def test_the_theme_can_be_changed_under_a_task_and_is_remembered_with_the_layout(app, packet):
    def paper():
        view = app.screen.task_panel.stage.cards[0].view
        return app.window.grab().toImage().pixelColor(view.mapTo(app.window, QPoint(view.width() - 5, 5))).name()

    assert paper() == theme.LIGHT.card
    assert app.shows("version 1")
    app.window.run("theme_dark")
    app.press("1 Enter G")
    assert paper() == theme.DARK.card
    app.restart()
    app.press("1")  # The first of the recent files.
    assert paper() == theme.DARK.card
    assert not app.shows("version 1")


def test_the_first_window_fits_the_screen_with_its_title_bar(app):
    window = Window(app.settings)
    room = window.screen().availableGeometry()
    assert room.width() < 1366
    assert room.contains(window.geometry().adjusted(0, -32, 0, 0))
    window.close()
    window.deleteLater()


def test_no_two_commands_share_a_key():
    keys = [one.key for one in COMMANDS.values() if one.key]
    assert len(keys) == len(set(keys))


def test_a_raters_menus_and_keys_are_those_of_the_task(app, packet):
    menus = app.menus()
    assert list(menus) == ["File", "Task", "View", "Help"]
    assert "Decline" not in menus["Task"]
    task_menu = next(entry.menu() for entry in app.window.menuBar().actions() if entry.text() == "&Task")
    next(action for action in task_menu.actions() if action.text() == "Unsure\tU").trigger()
    assert app.ticked() == ["Unsure"]
    app.press("?")
    sheet = until(QApplication.activeModalWidget)
    assert {COMMANDS[name].english for name in sheet.buttons} == {title for menu in menus.values() for title in menu}
    sheet.every_screen.click()
    assert set(sheet.buttons) == set(COMMANDS)
    sheet.close()


def test_the_leads_menus_have_history_and_backups_and_nothing_of_tasks(app, tmp_path):
    assert list(app.menus()) == ["File", "View", "Help"]
    app.open(make_study(tmp_path, text_settings(), text_items(2)).path)
    menus = app.menus()
    assert list(menus) == ["File", "Study", "Go", "View", "Help"]
    assert menus["Study"][-2:] == ["History", "Backups"]
    assert "Decided cases" not in menus["Go"]


def test_a_users_key_wins_over_a_default_and_keys_of_unknown_commands_are_ignored(app, tmp_path):
    app.settings.setValue("keys/page_systems", "F5")
    app.settings.setValue("keys/page_history", "Ctrl+7")
    app.restart()
    app.open(make_study(tmp_path, text_settings(), text_items(2)).path)
    app.press("F5 Ctrl+7")
    assert app.page is app.screen.pages["history"]
    assert app.window.shell.keymap.key("page_results") == ""


def test_the_manual_lists_every_command_with_its_key():
    manual = (Path(__file__).parents[2] / "docs" / "keys.md").read_text(encoding="utf-8").partition("## File")[2]
    listed = set(re.findall(r"^\| (.+) \| (.+) \|$", manual, re.MULTILINE)) - {("Key", "Command")}
    assert listed == {(one.key or "none", one.english) for one in COMMANDS.values()}


def test_a_key_can_be_remapped_and_its_cap_follows(app, packet):
    app.press("?")
    sheet = until(QApplication.activeModalWidget)
    until(sheet.isActiveWindow)
    sheet.buttons["unsure"].click()
    app.press("S")
    assert "is the key of “Skip”" in sheet.hint.text()
    app.press("F6 Esc")
    assert app.find("Unsure").key == "F6"
    app.restart()
    app.open(packet)
    app.press("Enter U F6")
    assert app.ticked() == ["Unsure"]


def test_a_file_that_is_refused_leaves_the_screen_as_it_was(app, packet, tmp_path):
    app.press("2")
    (tmp_path / "other.study").write_text("No study.")
    app.drop(tmp_path / "other.study")
    assert app.shows("other.study is not an Annotator study")
    assert app.ticked() == ["dog"]


@pytest.mark.qt_no_exception_capture
def test_an_unforeseen_error_is_logged_and_told_and_the_draft_is_kept(app, packet, tmp_path, monkeypatch):
    monkeypatch.setattr(error_log, "log_path", lambda: tmp_path / "errors.log")
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    error_log.catch_all(app.window.report)
    app.screen.session.set_note("Not on disk yet")
    QTimer.singleShot(0, lambda: 1 / 0)
    until(lambda: app.shows("Something went wrong"))
    assert "ZeroDivisionError" in (tmp_path / "errors.log").read_text(encoding="utf-8")
    assert app.shows("errors.log")
    with Packet.open(packet) as opened:
        assert opened.sitting().draft.note == "Not on disk yet"
