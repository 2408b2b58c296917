"""Offers the languages of the rater's side, each under its own name."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QDialog, QWidget

from annotator.base import catalogs
from annotator.gui.keys import name_of
from annotator.gui.language import Languages, spoken
from annotator.gui.shell import Shell
from annotator.gui.widgets.basics import STRETCH, Label, Line, column, row
from annotator.gui.widgets.button import Button
from annotator.gui.words import tr


class LanguageRow(QWidget):
    """A button for each language, for the first pages, whose reader may not be able to read the menus."""

    def __init__(self, shell: Shell) -> None:
        super().__init__()
        line = row()
        for code, name in catalogs.names().items():
            choose = partial(shell.languages.choose, code)
            button = Button(name, partial(shell.attempt, choose), look="quiet")
            button.set_on(code == spoken().code)
            line.addWidget(button)
        if spoken().by_model:
            line.addWidget(Line(tr("Translated by a model"), "small"))
        self.setLayout(line)


class LanguageSheet(QDialog):
    """A dialog that chooses the language, by a click or a digit."""

    def __init__(self, parent: QWidget, languages: Languages) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(tr("Language"))
        self._languages = languages
        self._codes = dict[str, str]()
        offered = [(catalog.code, catalog.name, catalog.by_model) for catalog in catalogs.available()]
        lines = column(gap=6)
        for number, (code, name, by_model) in enumerate([("", tr("As the system"), False), *offered]):
            key = str(number) if number < 10 else ""
            self._codes[key or code] = code
            button = Button(name, partial(self._choose, code), key=key, look="choice")
            button.set_on(code == languages.chosen)
            remark = tr("Translated by a model") if by_model else ""
            lines.addLayout(row(button, Label(remark, "small"), STRETCH, gap=12))
        words = tr("A study’s own texts stay as its lead wrote them, and the lead’s screens stay in English.")
        close = row(STRETCH, Button(tr("Close"), self.reject, key="Esc"))
        heading = Label(tr("Language"), "heading")
        self.setLayout(column(heading, lines, Label(words, "muted", wrap=True), close, gap=14, margins=(24, 16)))
        self.setMinimumWidth(420)
        self.setFocus()

    def _choose(self, code: str) -> None:
        self.accept()
        self._languages.choose(code)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if (code := self._codes.get(name_of(event))) is None:
            super().keyPressEvent(event)
        else:
            self._choose(code)
