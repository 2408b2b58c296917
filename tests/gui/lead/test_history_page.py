"""The history, a label's explanation and erasure, in the window."""

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from studies import make_study, rate, text_items, text_settings

from annotator.gui.lead.history.erasure_dialog import ErasureDialog


def opened(app, tmp_path, page):
    study = make_study(tmp_path, text_settings(), text_items(3), ["Zelda", "r2"])
    rate(study.rate_as("Zelda"), {"label": "cat"})
    rate(study.rate_as("r2"), {"label": "dog"})
    study.rule(study.case(1), {"label": "dog"}, by="expert", reason="It <b>barks</b>.", cause="slip")
    app.open(study.path)
    app.screen.show_page(page)
    app.settle()
    return study


def sheet(app):
    (shown,) = (one for one in app.window.findChildren(ErasureDialog) if one.isVisible())
    return shown.text.toPlainText()


def answer(app, caption):
    button = app.find(caption)
    QTest.mouseClick(button, Qt.MouseButton.LeftButton)
    app.settle()


def test_the_history_is_filtered_exported_and_leads_to_a_label_that_explains_itself(app, tmp_path):
    opened(app, tmp_path, "history")
    assert [one.action for one in app.page.model.entries] == ["ruling", "assign", "add", "guideline", "create"]
    app.choose("Kind of entry", "Rulings")
    assert "It <b>barks</b>." in app.page.detail.toPlainText()
    assert app.shows("1 entry")
    app.answer_dialog(tmp_path / "h.csv")
    app.click("Export the list…")
    assert len((tmp_path / "h.csv").read_text(encoding="utf-8").splitlines()) == 2
    app.click("Show its items")
    told = app.page.detail.toPlainText()
    assert all(words in told for words in ("An expert decided it.", "A slip", "Zelda: cat", "guideline 1"))


def test_an_item_is_erased_only_once_that_is_confirmed(app, tmp_path):
    study = opened(app, tmp_path, "items")
    app.click("Erase…")
    assert "This erases 1 item, 2 judgments, 1 ruling, 2 tasks." in sheet(app)
    answer(app, "Cancel")
    assert study.status().items == 3
    app.click("Erase…")
    answer(app, "Erase for good")
    assert "test.items.jsonl" in sheet(app)
    assert b"Text 1" not in study.path.read_bytes()
    answer(app, "Close")
    assert app.page.model.rowCount() == 2
    assert app.page.item.id == "q2"


def test_a_person_is_erased_by_name(app, tmp_path):
    study = opened(app, tmp_path, "history")
    app.fill("A person’s name, or an item’s id", "zelda")
    app.click("Erase person…")
    answer(app, "Erase for good")
    answer(app, "Close")
    assert b"Zelda" not in study.path.read_bytes()
    assert [entry.action for entry in app.page.model.entries[:2]] == ["assign", "erase"]
