"""The same keys in the window and in a page give the same exports."""

import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor

from pages import RaterPage, page_of
from studies import LABEL, make_study, text_settings

TEXT = "😀 e\u0301te\r\nsecond\u00a0line 👍🏽 last"
ERRORS = {"name": "errors", "type": "spans", "on": "text", "options": ["wrong", "odd"]}
EDIT = {"name": "fixed", "type": "text", "edit": True, "on": "draft"}
ITEMS = [{"id": f"q{number}", "text": TEXT, "draft": "one 😀\r\ntwo"} for number in (1, 2, 3)]
# Each task's steps: keys by Qt's names, and in a list what is typed.
FIRST_RATER = ["1 Right Right Right 1 Down", ["a "], "Ctrl+Enter"] * 3
SECOND_RATER = [
    *("1 Right Right Right 1 Down", ["a "], "Ctrl+Enter"),
    *("2 Right Right Shift+Right 2 End 1 Down Alt+U Alt+N", ["not sure"], "Ctrl+Enter"),
    *("3 0", ["b"], "Alt+E Alt+N", ["ask"], "Ctrl+Enter"),
]
_PLAYWRIGHT_NAMES = {"Ctrl": "Control", "Right": "ArrowRight", "Down": "ArrowDown"}
_DIFFERENT_EACH_TIME = {"task", "judgment", "created", "seconds"}


def rate_in_the_window(folder, steps_by_packet):
    """Run in a process of its own, since the window's tests must start their sound server before Qt starts."""
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    from driver import App
    from PySide6.QtWidgets import QApplication

    application = QApplication([])
    for packet, steps in steps_by_packet.items():
        app = App(folder)
        app.open(packet)
        app.press("Enter")
        for step in steps:
            if isinstance(step, list):
                app.type(*step)
            else:
                app.press(step)
        app.close()
    application.quit()


def rate_in_the_page(page, steps):
    for step in steps:
        if isinstance(step, list):
            page.type(*step)
            continue
        for key in step.split():
            page.press("+".join(_PLAYWRIGHT_NAMES.get(part, part) for part in key.split("+")))


def exported(study, table):
    rows = [{name: row[name] for name in row if name not in _DIFFERENT_EACH_TIME} for row in study.rows(table)]
    return sorted(rows, key=lambda row: (row["item"], row["question"], row.get("rater")))


def test_a_browser_rater_gives_the_same_exports_as_a_window_rater(tab, tmp_path):
    settings = text_settings(LABEL, ERRORS, EDIT, overlap=2) | {"fields": [{"name": "text"}, {"name": "draft"}]}
    windows = make_study(tmp_path, settings, ITEMS, ["r1", "r2"], name="windows")
    mixed = make_study(tmp_path, settings, ITEMS, ["r1", "r2"], name="mixed")
    first = windows.packet("r1", tmp_path / "first.packet")
    second = windows.packet("r2", tmp_path / "second.packet")
    beside = mixed.packet("r1", tmp_path / "beside.packet")
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        pool.submit(
            rate_in_the_window, tmp_path, {first: FIRST_RATER, second: SECOND_RATER, beside: FIRST_RATER}
        ).result()
    page = RaterPage(tab, page_of(mixed, "r2")).start()
    rate_in_the_page(page, SECOND_RATER)
    windows.collect(first, second)
    mixed.collect(beside, page.save_return())

    for table in ("judgments", "labels"):
        assert exported(mixed, table) == exported(windows, table)
    by_page = [row for row in mixed.rows("judgments") if row["rater"] == "r2"]
    spans = [(mark["start"], mark["text"]) for row in by_page if row["question"] == "errors" for mark in row["value"]]
    assert sorted(spans) == [(2, "e\u0301te\r\nsecond"), (8, "second"), (23, "last")]
    edits = {row["value"] for row in by_page if row["question"] == "fixed"}
    assert edits == {"a one 😀\ntwo", "one 😀\r\ntwo", "bone 😀\ntwo"}
    assert {row["note"] for row in by_page} == {"", "not sure", "ask"}
    assert len({str(row["flags"]) for row in by_page}) == 3
