"""The ids behind a count or a cell, for a table, which has no page of items to open."""

from itertools import accumulate

from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget

from annotator.gui.shell import Shell
from annotator.gui.widgets.basics import Label, row
from annotator.gui.words import tr, trn

_MOST_CHARACTERS = 400


class ItemIds(QWidget):
    """Shows the first few ids, with a button that copies them all."""

    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._ids: list[str] = []
        self._label = Label(wrap=True)
        self._label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        copy = shell.action(tr("Copy the ids"), lambda: QGuiApplication.clipboard().setText("\n".join(self._ids)))
        self.setLayout(row((self._label, 1), copy, gap=12))
        self.hide()

    def list_items(self, items: frozenset[str], about: str) -> None:
        """Show the ids of some items, after words that say what they have in common."""
        self._ids = sorted(items)
        lengths = accumulate(len(item_id) + 2 for item_id in self._ids)
        fitting = max(1, sum(length <= _MOST_CHARACTERS for length in lengths))
        names = ", ".join(self._ids[:fitting])
        if len(items) > fitting:
            names += ", …"
        self._label.say(
            trn("{about}, {n} item: {ids}", "{about}, {n} items: {ids}", len(items), about=about, ids=names)
        )
        self.show()
