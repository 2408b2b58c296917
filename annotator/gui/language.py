"""Which language the rater has chosen, and which one the window speaks at present."""

import os
from contextlib import suppress

from PySide6.QtCore import QLibraryInfo, QLocale, QObject, QSettings, Qt, QTranslator, Signal
from PySide6.QtWidgets import QApplication

from annotator.base import catalogs
from annotator.base.catalogs import ENGLISH, Catalog
from annotator.base.errors import FileError

_spoken = ENGLISH


def spoken() -> Catalog:
    return _spoken


def mirrored() -> bool:
    return _spoken.right_to_left


def speak(catalog: Catalog) -> None:
    """For all that is made from now on, Qt's own dialogs and menus included."""
    global _spoken
    app = QApplication.instance()
    if catalog is not _spoken and isinstance(app, QApplication):
        for old in app.findChildren(QTranslator):
            app.removeTranslator(old)
        qt_words = app.findChild(QTranslator) or QTranslator(app)
        folder = QLibraryInfo.path(QLibraryInfo.LibraryPath.TranslationsPath)
        if catalog is not ENGLISH and qt_words.load(f"qtbase_{catalog.code}", folder):
            app.installTranslator(qt_words)
        way = Qt.LayoutDirection
        app.setLayoutDirection(way.RightToLeft if catalog.right_to_left else way.LeftToRight)
    _spoken = catalog


class Languages(QObject):
    """The language of the rater's side: one given for this run, else the one that was chosen, else the system's."""

    changed = Signal()

    def __init__(self, settings: QSettings, parent: QObject, given: str = "") -> None:
        super().__init__(parent)
        self._settings = settings
        self._given = given

    @property
    def chosen(self) -> str:
        """Empty while it follows the system."""
        return self._given or str(self._settings.value("language", ""))

    @property
    def current(self) -> Catalog:
        wanted = [self.chosen, *os.environ.get("LANGUAGE", "").split(":"), *QLocale.system().uiLanguages()]
        for code in filter(None, map(catalogs.nearest, wanted)):
            with suppress(FileError):
                return catalogs.named(code)
        return ENGLISH

    def choose(self, code: str) -> None:
        self._given = ""
        self._settings.setValue("language", code)
        self.changed.emit()
