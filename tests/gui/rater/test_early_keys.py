"""Keys that were pressed before a packet's first page was painted do nothing."""

import sys

import pytest
from PySide6.QtCore import QCoreApplication, QEvent, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtTest import QTest
from studies import LABEL, make_study, text_items, text_settings

from annotator import Packet
from annotator.gui import early_keys

JUDGE = (Qt.Key.Key_1, Qt.Key.Key_Return)


def make_packet(folder, guideline=""):
    with make_study(folder, text_settings(LABEL, overlap=1), text_items(3), ["r1"], guideline=guideline) as study:
        return study.packet("r1", folder / "r1.packet")


def done(path):
    with Packet.open(path) as packet:
        return packet.progress().done


def press_at_once(app, keys):
    """Presses keys, and gives the window no time to paint."""
    for key in keys:
        QTest.keyClick(app.window.windowHandle(), key)


def queue(app, keys, stamp=0):
    for key in keys:
        event = QKeyEvent(QEvent.Type.KeyPress, key, Qt.KeyboardModifier.NoModifier)
        event.setTimestamp(stamp % 2**32)
        QCoreApplication.postEvent(app.window.windowHandle(), event)


def test_keys_before_the_paint_do_not_skip_the_guideline(app, tmp_path):
    app.window.open([make_packet(tmp_path, "Name the animal.")])
    queue(app, reversed(JUDGE))
    app.settle()
    assert app.shows("Start rating")
    app.press("Enter")
    assert not app.shows("Start rating")


def test_keys_without_a_time_that_wait_behind_the_paint_judge_nothing(app, tmp_path):
    path = make_packet(tmp_path)
    app.window.open([path])
    app.window.repaint()
    queue(app, JUDGE)
    app.settle()
    assert done(path) == 0


@pytest.mark.skipif(sys.platform != "linux", reason="time stamps are read only on Linux")
@pytest.mark.parametrize(("after_paint", "judged"), [(-1, 0), (1, 1)])
def test_a_key_that_arrives_late_counts_by_when_it_was_pressed(app, tmp_path, monkeypatch, after_paint, judged):
    path = make_packet(tmp_path)
    painted_at = 2**32  # Where the stamps start again from 0.
    monkeypatch.setattr(early_keys, "_now", lambda: painted_at)
    app.open(path)
    monkeypatch.setattr(early_keys, "_now", lambda: painted_at + 500)
    queue(app, JUDGE, painted_at + after_paint)
    app.settle()
    assert done(path) == judged


def test_keys_typed_ahead_between_tasks_are_kept(app, tmp_path):
    path = make_packet(tmp_path)
    app.open(path)
    press_at_once(app, JUDGE * 3)
    assert done(path) == 3
