"""Which language the rater has chosen, and which one the window speaks at present."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar

from PySide6.QtCore import QLibraryInfo, QLocale, QObject, QSettings, Qt, QTranslator, Signal
from PySide6.QtWidgets import QApplication

from annotator.base import catalogs
from annotator.base.catalogs import ENGLISH, Catalog
from annotator.base.errors import FileError

_spoken = ENGLISH
_in_english = ContextVar("in_english", default=False)


def spoken() -> Catalog:
    """Return the catalog of the language that the window is in at present."""
    return ENGLISH if _in_english.get() else _spoken


@contextmanager
def in_english() -> Iterator[None]:
    """Word in English whatever this thread words in the block. The window keeps its language."""
    token = _in_english.set(True)
    try:
        yield
    finally:
        _in_english.reset(token)


def mirrored() -> bool:
    """Tell whether the window runs from right to left at present."""
    return _spoken.right_to_left


def speak(catalog: Catalog) -> None:
    """Switch the language of every widget that is made from now on, Qt's own dialogs and menus included."""
    global _spoken
    app = QApplication.instance()
    if catalog is not _spoken and isinstance(app, QApplication):
        for old in app.findChildren(QTranslator):
            app.removeTranslator(old)
        qt_translator = app.findChild(QTranslator) or QTranslator(app)
        folder = QLibraryInfo.path(QLibraryInfo.LibraryPath.TranslationsPath)
        if catalog is not ENGLISH and qt_translator.load(f"qtbase_{catalog.code}", folder):
            app.installTranslator(qt_translator)
        direction = Qt.LayoutDirection
        app.setLayoutDirection(direction.RightToLeft if catalog.right_to_left else direction.LeftToRight)
    _spoken = catalog


class Languages(QObject):
    """The language of the rater's side: one given for this run, else the one that was chosen, else the system's."""

    changed = Signal()

    def __init__(self, settings: QSettings, parent: QObject, for_this_run: str = "") -> None:
        super().__init__(parent)
        self._settings = settings
        self._for_this_run = for_this_run

    @property
    def chosen(self) -> str:
        """The code of the chosen language. It is empty while the language follows the system."""
        return self._for_this_run or str(self._settings.value("language", ""))

    @property
    def current(self) -> Catalog:
        """The catalog of the first wanted language that has one, or else English."""
        wanted = [self.chosen, *os.environ.get("LANGUAGE", "").split(":"), *QLocale.system().uiLanguages()]
        for code in filter(None, map(catalogs.nearest, wanted)):
            with suppress(FileError):
                return catalogs.named(code)
        return ENGLISH

    def choose(self, code: str) -> None:
        """Remember a language by its code. An empty code follows the system. Refuse a catalog that cannot be read."""
        if code:
            catalogs.named(code)
        self._for_this_run = ""
        self._settings.setValue("language", code)
        self.changed.emit()
