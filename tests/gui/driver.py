"""Works the window as a person would: keys and clicks go in at the window, and text is read off its controls."""

import time
from pathlib import Path

from PySide6.QtCore import QCoreApplication, QEvent, QEventLoop, QMimeData, QPoint, QPointF, QSettings, Qt, QTimer, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QFileDialog,
    QLabel,
    QLineEdit,
    QScrollArea,
    QTextEdit,
    QWidget,
)
from shiboken6 import isValid

from annotator.gui.lead.setup.form_with_preview import FormWithPreview
from annotator.gui.widgets.nav_button import NavButton, TabButton
from annotator.gui.window import Window

# Only a test that fails waits this long. On a busy machine, work can take ten times as long as usual.
PATIENCE_SECONDS = 180


def _pause():
    time.sleep(0.003)


def _wait_for_an_event():
    """Sleep until the window has something to do, or for a tenth of a second."""
    alarm = QTimer(singleShot=True)
    alarm.start(100)
    QCoreApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
    alarm.stop()


def until(condition, wait=_pause):
    """Run the event loop until a condition holds, and return its value."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        QCoreApplication.processEvents()
        QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        if found := condition():
            return found
        assert time.monotonic() < deadline, "it never happened"
        wait()


def destroy_windows():
    """Delete every window and menu that is left, also one that refuses to close."""
    for widget in QApplication.topLevelWidgets():
        if widget.parent() is None:
            widget.deleteLater()
    until(lambda: True)


class App:
    def __init__(self, folder, size=(1280, 720)):
        self.settings = QSettings(str(folder / "window.ini"), QSettings.Format.IniFormat)
        self.settings.setValue("language", self.settings.value("language", "en"))  # Whatever this machine speaks.
        self.size = size
        self.clicks = 0
        self.start()

    def start(self):
        self.window = Window(self.settings)
        self.window.resize(*self.size)
        self.window.show()
        self.window.activateWindow()
        until(self.window.isActiveWindow)

    def close(self):
        if not self.window.close() and self.screen.has_unapplied_changes:
            self.answer("Discard")
        self.window.deleteLater()
        until(lambda: True)

    def restart(self):
        self.close()
        self.start()

    @property
    def screen(self):
        return self.window.current

    @property
    def page(self):
        return self.screen.page

    def settle(self):
        """Waits for jobs and previews, and for the layouts to follow them."""

        def has_no_jobs():
            return not self.window.shell.work.jobs

        def is_idle():
            return has_no_jobs() and all(one.settled for one in self.window.findChildren(FormWithPreview))

        until(has_no_jobs, _wait_for_an_event)
        for one in self.window.findChildren(FormWithPreview):  # Searching the window at each turn would be slow.
            until(lambda one=one: not isValid(one) or one.settled, _wait_for_an_event)
        for _ in range(6):  # A change of size goes up through the layouts, a level at each turn of the event loop.
            until(has_no_jobs, _wait_for_an_event)
        until(is_idle, _wait_for_an_event)

    def open(self, *paths):
        self.window.attempt(lambda: self.window.open(paths))
        self.settle()

    def rate(self, study, rater="r1"):
        """Opens a rater's packet, and goes past its guideline."""
        path = study.packet(rater, study.path.with_name(f"{rater}.packet"))
        self.open(path)
        if self.shows("Start rating"):
            self.press("Enter")
        return path

    def press(self, keys):
        for name in keys.split():
            key = QKeySequence(name.replace("Enter", "Return"))[0]
            QTest.keyClick(QApplication.focusWindow() or self.window.windowHandle(), key.key(), key.keyboardModifiers())
            self.settle()

    def type(self, text):
        for letter in text:
            QTest.sendKeyEvent(
                QTest.KeyAction.Click,
                self.window.windowHandle(),
                Qt.Key(ord(letter.upper())),
                letter,
                Qt.KeyboardModifier.NoModifier,
            )
        self.settle()

    def find(self, name, kind=QWidget, number=0):
        found = [one for one in self.window.findChildren(kind) if one.isVisible() and one.accessibleName() == name]
        assert found, f"nothing is called {name!r} among: {self.text()}"
        return sorted(found, key=lambda one: one.mapTo(self.window, QPoint()).toTuple()[::-1])[number]

    def click(self, name, number=0):
        widget = self.find(name, QAbstractButton, number) if isinstance(name, str) else name
        for area in self.window.findChildren(QScrollArea):
            if area.isAncestorOf(widget):
                area.ensureWidgetVisible(widget)
        self.clicks += 1
        QTest.mouseClick(
            self.window.windowHandle(),
            Qt.MouseButton.LeftButton,
            pos=widget.mapTo(self.window, QPoint(12, widget.height() // 2)),
        )
        self.settle()

    def drag(self, widget, *points, held=Qt.KeyboardModifier.NoModifier):
        """With one point it is a click."""
        handle = self.window.windowHandle()
        left = Qt.MouseButton.LeftButton
        places = [widget.mapTo(self.window, QPointF(point)).toPoint() for point in points]
        QTest.mousePress(handle, left, held, places[0])
        for place in places[1:]:
            QTest.mouseMove(handle, place)
        QTest.mouseRelease(handle, left, held, places[-1])
        self.settle()

    def rule_on(self, study, expert="expert-1"):
        self.open(study.path)
        self.press("Ctrl+6")
        self.fill("Your name", expert)
        self.press("Enter")
        return study

    def go(self, page, tab=None):
        """Clicks a page in the list at the left, and then one of its tabs."""
        self.click(self.find(page, NavButton))
        if tab:
            self.click(self.find(tab, TabButton))

    def tabs(self):
        return [one.caption for one in self.window.findChildren(TabButton) if one.isVisible()]

    def menus(self):
        """The entries of each menu in the bar, without their keys."""
        found = {}
        for entry in self.window.menuBar().actions():
            if entry.isVisible():
                entry.menu().aboutToShow.emit()
                actions = [action for action in entry.menu().actions() if not action.isSeparator()]
                found[entry.text().replace("&", "")] = [action.text().partition("\t")[0] for action in actions]
        return found

    def answer(self, caption):
        """Clicks a button of the dialog that is open."""
        dialog = until(QApplication.activeModalWidget)
        next(one for one in dialog.findChildren(QAbstractButton) if one.accessibleName() == caption).click()
        self.window.activateWindow()
        self.settle()

    def choose_from_menu(self, *captions):
        """Chooses an entry of the open menu, through its submenus."""
        top = menu = QApplication.activePopupWidget()
        for caption in captions:
            action = next(action for action in menu.actions() if action.text() == caption)
            menu = action.menu()
        action.trigger()
        top.close()
        self.window.activateWindow()
        self.settle()

    def fill(self, name, text, number=0):
        self.find(name, number=number).setFocus()
        self.press("Ctrl+A Backspace")
        for at, line in enumerate(text.split("\n")):
            self.press("Enter" * bool(at))
            self.type(line)

    def choose(self, name, caption, number=0):
        picker = self.find(name, number=number)
        assert picker.findText(caption) >= 0, [picker.itemText(n) for n in range(picker.count())]
        picker.setCurrentText(caption)
        picker.activated.emit(picker.currentIndex())
        self.settle()

    def answer_dialog(self, path):
        """Types a path into the next file dialog, and notes in `dialog_folder` where that opened."""

        def answer():
            dialog = QApplication.activeModalWidget()
            if not isinstance(dialog, QFileDialog):
                QTimer.singleShot(10, answer)
                return
            self.dialog_folder = Path(dialog.directory().absolutePath())
            dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
            dialog.accept()
            self.window.activateWindow()

        QTimer.singleShot(10, answer)

    def drop(self, *paths):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(path) for path in paths])
        where = (
            QPointF(5, self.window.height() // 2),
            Qt.DropAction.CopyAction,
            data,
            Qt.MouseButton.LeftButton,
            Qt.KeyboardModifier.NoModifier,
        )
        for kind in (QDragEnterEvent, QDropEvent):
            QApplication.sendEvent(self.window.windowHandle(), kind(*where))
        self.settle()

    def text(self):
        """Every word in view."""
        words = [self.window.windowTitle()]
        for one in self.window.findChildren(QWidget):
            if one.isVisible() and isinstance(one, QLabel | QLineEdit | QTextEdit | QAbstractButton):
                words.append(one.toPlainText() if isinstance(one, QTextEdit) else one.text() or one.accessibleName())
        return "\n".join(words)

    def shows(self, words):
        return words in self.text()

    def ticked(self):
        return [one.accessibleName() for one in self.screen.task_panel.findChildren(QAbstractButton) if one.isChecked()]
