"""Starts the window."""

import gc
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QEvent, QLoggingCategory, QObject, QSettings
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QApplication

from annotator.base import memory
from annotator.base.files import lock_wait
from annotator.gui import error_log
from annotator.gui.window import Window


class FileOpenFilter(QObject):
    """Opens a file that was double-clicked on macOS, which sends an event instead of passing an argument."""

    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._window = window

    def eventFilter(self, _: QObject, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent) and event.file() and not self._window.shell.work.blocking:
            path = Path(event.file())
            self._window.attempt(lambda: self._window.open([path]))
            return True
        return False


def _qt_arguments() -> list[str]:
    """Return the arguments for Qt. macOS sends each of the process's own as a file to open, unless Qt has it too."""
    if sys.platform == "darwin":
        return ["annotator", *sys.orig_argv, *sys.argv]
    return ["annotator"]


def run(path: Path | None, demo_studies: Sequence[Path], language: str = "") -> None:
    """Show the window, with the demo studies or a file in it, and return when it is closed."""
    lock_wait.set(2)  # The window's thread says that a file is in use, and does not stand still for it.
    memory.release_large_blocks()
    gc.set_threshold(10_000, 3, 1000)  # A collection stops every thread, so each is kept small.
    QLoggingCategory.setFilterRules("qt.multimedia.*=false")
    app = QApplication(_qt_arguments())
    app.setApplicationName("Annotator")
    app.setDesktopFileName("annotator")  # By which a Linux desktop finds the window's icon.
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Every action is on disk already, so Ctrl+C can simply end it.
    settings = QSettings(QSettings.Format.IniFormat, QSettings.Scope.UserScope, "annotator", "window")
    window = Window(settings, language, blank=path is not None)
    error_log.catch_all(window.report)
    window.show()
    if sys.platform == "darwin":
        app.installEventFilter(FileOpenFilter(window))
    if demo_studies:
        window.show_demo(demo_studies)
    elif path:
        window.start_with(path)
    app.exec()
