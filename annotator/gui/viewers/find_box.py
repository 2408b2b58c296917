"""A box that finds a text in some views, and steps through what it found."""

from collections.abc import Callable, Sequence

from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QWidget

from annotator.gui.viewers.text import TextView
from annotator.gui.widgets.basics import Label, row, text_box
from annotator.gui.words import tr


class FindBox(QWidget):
    """Marks every match as the user types. Enter goes to the next."""

    def __init__(self, name: str, views: Callable[[], Sequence[TextView]]) -> None:
        super().__init__()
        self._views = views
        self._matches: list[tuple[TextView, QTextCursor]] = []
        self._match_index = -1
        self.box = text_box(name)
        self.count = Label(role="muted")
        self.count.hide()
        self.box.textChanged.connect(self.search)
        self.box.returnPressed.connect(self._step)
        self.setLayout(row((self.box, 1), self.count))

    def search(self) -> None:
        """Search the views again, and go to the first match."""
        self._matches = [(view, cursor) for view in self._views() for cursor in view.mark_found(self.box.text())]
        self._match_index = -1
        self.count.say(tr("Not found") if self.box.text() else "")
        self._step()

    def _step(self) -> None:
        if self._matches:
            self._matches[self._match_index][0].select(None)
            self._match_index = (self._match_index + 1) % len(self._matches)
            view, cursor = self._matches[self._match_index]
            view.select(cursor)
            self.count.say(tr("{at} of {all}", at=self._match_index + 1, all=len(self._matches)))
