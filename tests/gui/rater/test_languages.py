"""The rater's side in Arabic and Spanish, in the real window."""

import os
import re
import subprocess
import sys

import pytest
from PySide6.QtCore import QCoreApplication, QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication
from studies import make_study, text_items, text_settings

from annotator import Packet, Study
from annotator.base import catalogs
from annotator.base.bundled import templates
from annotator.gui import language
from annotator.gui.keys import name_of
from annotator.gui.words import tr

SCALE = {"name": "q", "type": "scale", "min": 1, "max": 5}


@pytest.fixture(autouse=True)
def english_afterwards():
    yield
    language.speak(catalogs.ENGLISH)


@pytest.fixture
def arabic(app):
    app.click("العربية")
    yield app
    app.window.shell.languages.choose("en")


def study_of(folder, question, **more):
    study = Study.create(folder / "test.study", text_settings(question) | {"plan": {"overlap": 1}} | more)
    (folder / "items.csv").write_text("id,text\n1,نص أول\n2,نص ثان\n3,نص ثالث\n", encoding="utf-8")
    study.add(folder / "items.csv")
    study.assign(["r1"])
    return study


def sample(folder, template):
    study = Study.create(folder / "test.study", template=template, seed=1)
    study.configure(study.settings | {"plan": {"overlap": 1}})
    study.add(templates()[template].with_name("items.jsonl"))
    study.assign(["r1"])
    return study


def rate(app, study):
    with study:
        path = app.rate(study)
    app.press("Enter" * app.shows(tr("Start rating")))
    return path


def left_of(app, widget):
    return widget.mapTo(app.window, QPoint()).x()


def menus(app):
    return [one.text().replace("&", "") for one in app.window.menuBar().actions()]


def test_the_system_decides_until_a_choice_is_made_and_that_is_remembered(app, monkeypatch):
    monkeypatch.setenv("LANGUAGE", "xx:es_MX")
    app.window.run("language")
    app.settle()
    app.press("0")
    app.window.activateWindow()
    assert app.shows("Nuevo estudio…")
    assert app.shows("Traducido por un modelo")
    assert menus(app)[0] == "Archivo"
    assert QCoreApplication.translate("QPlatformTheme", "Cancel") == "Cancelar"
    app.click("العربية")
    app.restart()
    assert app.shows("دراسة جديدة…")
    assert app.window.isRightToLeft()
    assert language.Languages(app.settings, app.window, "es").current.code == "es"
    app.click("English")
    assert app.shows("New study…")
    assert not app.window.isRightToLeft()
    assert QCoreApplication.translate("QPlatformTheme", "Cancel") == "Cancel"


def test_the_button_of_a_broken_catalog_says_what_is_wrong(app, tmp_path, monkeypatch):
    (tmp_path / "de.po").write_text('msgid ""\nmsgstr "X-Language-Name: Deutsch\\n"\n\nstray words\n', encoding="utf-8")
    monkeypatch.setenv("ANNOTATOR_LOCALE_FOLDER", str(tmp_path))
    app.restart()
    app.click("Deutsch")
    assert app.shows("de.po cannot be read")
    assert app.window.shell.languages.chosen != "de"


def test_a_packets_first_page_offers_the_languages(app, tmp_path):
    with make_study(tmp_path, text_settings(overlap=1), text_items(2), ["r1"]) as study:
        app.open(study.packet("r1", tmp_path / "r1.packet"))
    assert app.shows("Start rating")
    app.click("Español")
    assert app.shows(catalogs.named("es").text("Start rating"))
    app.click("English")
    app.press("Enter")
    assert not app.shows("Start rating")


def test_a_change_of_language_keeps_what_is_half_typed(app, tmp_path):
    path = rate(app, study_of(tmp_path, SCALE))
    app.press("2 Enter 4 N")
    app.type("half a note")
    app.window.shell.languages.choose("es")
    app.settle()
    assert app.shows("1 de 3 hechas")
    assert app.screen.task_panel.note.text() == "half a note"
    app.press("Enter Ctrl+W")
    with Packet.open(path) as packet:
        assert len(list(packet.tasks())) == 1


def test_the_lead_reads_english_around_an_arabic_rate_as(arabic, tmp_path):
    study_of(tmp_path, SCALE).close()
    arabic.open(tmp_path / "test.study")
    assert not re.search("[ء-ي]", arabic.text())
    assert menus(arabic)[0] == "File"
    assert not arabic.window.isRightToLeft()
    arabic.screen.rate_as("r1")
    arabic.settle()
    arabic.press("Enter" * arabic.shows("بدء التقييم") + " 3")
    assert arabic.shows("اعتماد")
    assert arabic.screen.isRightToLeft()
    assert menus(arabic)[0] == "ملف"
    arabic.window.shell.languages.choose("es")
    arabic.settle()
    assert arabic.shows("Dejar de evaluar")
    assert arabic.ticked() == ["3"]
    arabic.press("Ctrl+W")
    assert arabic.shows("Final labels")
    assert menus(arabic)[0] == "File"


def test_a_refused_study_leaves_the_screen_in_its_language(arabic, tmp_path):
    arabic.open(tmp_path / "none.study")
    assert "غير موجود" in arabic.screen.notice.text
    assert arabic.window.isRightToLeft()
    assert f"\u2066{tmp_path / 'none.study'}\u2069" in arabic.screen.notice.text


def test_a_scale_starts_on_the_right_and_the_arrows_go_as_they_point(arabic, tmp_path):
    rate(arabic, study_of(tmp_path, SCALE))
    editor = arabic.screen.task_panel.sheet.editor
    assert left_of(arabic, editor.buttons["1"]) > left_of(arabic, editor.buttons["5"])
    arabic.press("3 Left")
    assert editor.value == 4
    arabic.press("Right Right")
    assert editor.value == 2


def test_a_slider_is_painted_where_it_was_clicked(arabic, tmp_path):
    rate(arabic, study_of(tmp_path, SCALE | {"min": 0, "max": 100, "slider": True}))
    slider = arabic.screen.task_panel.sheet.editor
    place = QPoint(slider.width() - 10 - (slider.width() - 140) // 4, 13)
    arabic.drag(slider, place)
    assert slider.value == 25
    assert slider.grab().toImage().pixelColor(place).name() == arabic.window.palette().accent().color().name()


def test_a_ranking_and_its_outputs_start_on_the_right(arabic, tmp_path):
    rate(arabic, sample(tmp_path, "ranking"))
    stage = arabic.screen.task_panel.stage
    editor = arabic.screen.task_panel.sheet.editor
    assert left_of(arabic, stage.card("A")) > left_of(arabic, stage.card("B"))
    arabic.press("A B C")
    arabic.drag(editor, QPoint(editor.width() - 140, 18), QPoint(editor.width() - 1, 18))
    assert editor.value[0][-1] == "C"


def test_a_box_lands_on_the_same_pixels(arabic, tmp_path):
    rate(arabic, sample(tmp_path, "image-boxes"))
    editor = arabic.screen.task_panel.sheet.editor
    arabic.drag(editor.canvas, *(editor.to_screen().map(QPointF(*corner)) for corner in ((60, 100), (260, 200))))
    assert (editor.value[0]["x"], editor.value[0]["width"]) == pytest.approx((60, 200), abs=3)
    assert not editor.canvas.isRightToLeft()


@pytest.mark.parametrize(("typed", "name"), [("٣", "3"), ("۷", "7"), ("٫", "."), ("؟", "?")])
def test_what_an_arabic_keyboard_types_is_understood(typed, name):
    assert name_of(QKeyEvent(QEvent.Type.KeyPress, ord(typed), Qt.KeyboardModifier.NoModifier, typed)) == name


def test_a_search_takes_arabic_digits_and_ignores_vowel_signs(arabic, tmp_path):
    options = [f"مُدَرِّس {number}" for number in range(40)]
    rate(arabic, study_of(tmp_path, {"name": "q", "type": "choice", "options": options}))
    QApplication.focusWidget().insert("مدرس ٣٧")
    arabic.press("Enter")
    assert arabic.screen.task_panel.sheet.editor.value == options[37]


def test_spanish_numbers_are_not_read_as_fractions(qapp):
    language.speak(catalogs.named("es"))
    assert tr("{done} of {all} done", done="1,200", all="20,000") == "1.200 de 20.000 hechas"


def test_a_field_is_kept_for_experts_by_a_switch(app, tmp_path):
    fields = [{"name": "text", "kind": "text"}, {"name": "english", "kind": "text", "required": False}]
    with study_of(tmp_path, SCALE, fields=fields) as study:
        app.open(study.path)
        app.press("Ctrl+3")
        app.click("Show english to experts only")
        app.click("Apply")
    with Study.open(study.path) as study:
        assert [one.experts_only for one in study.form.fields] == [False, True]


def test_the_leads_side_is_english_when_it_first_loads_under_another_language(tmp_path):
    make_study(tmp_path, text_settings(overlap=1), text_items(1), "r1").close()
    script = """
import pathlib, sys
from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QApplication
from annotator.gui.window import Window
app = QApplication([])
window = Window(QSettings("window.ini", QSettings.Format.IniFormat), "es")
assert "annotator.study" not in sys.modules
window.open(list(pathlib.Path().glob("*.study")))
while window.shell.work.jobs:
    app.processEvents()
print(vars(sys.modules["annotator.gui.lead.history.history_table"]).values())
window.close()
"""
    own = os.environ | {"QT_QPA_PLATFORM": "offscreen", "PYTHONUTF8": "1"}
    said = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=own, capture_output=True, check=True).stdout
    assert b"'Guideline'" in said
    assert catalogs.named("es").text("Guideline").encode() not in said
