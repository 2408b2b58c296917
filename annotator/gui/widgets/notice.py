"""A sentence that stands on the screen without interrupting."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QAccessible, QAccessibleAnnouncementEvent
from PySide6.QtWidgets import QFrame

from annotator.gui.widgets.basics import Label, restyle, row
from annotator.gui.widgets.button import Button
from annotator.gui.words import tr

_SIGNS = {"good": "✓", "warn": "!", "bad": "✕"}
_MAX_LINES = 8


class Notice(QFrame):
    def __init__(self, *, closable: bool = False) -> None:
        super().__init__()
        self._sign = Label(role="strong")
        self._label = Label(wrap=True)
        self._label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._label.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        close = [Button(tr("Dismiss"), self.hide, look="link")] if closable else []
        self._way_on: Callable[[], object] = lambda: None
        self._button = Button("", lambda: self._way_on())
        self.setLayout(row(self._sign, (self._label, 1), self._button, *close, gap=10, margins=(12, 8)))
        self.hide()

    @property
    def text(self) -> str:
        return "" if self.isHidden() else self._label.text()

    def say(self, text: str, tone: str = "warn") -> None:
        """`tone` is "good", "warn" or "bad". An empty text hides the notice."""
        if text:
            lines = text.splitlines()
            restyle(self, "role", tone)
            self._sign.setText(_SIGNS[tone])
            self._label.setText("\n".join(lines[:_MAX_LINES] + ["…"] * (len(lines) > _MAX_LINES)))
            QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(self, text))
        self._button.hide()
        self.setVisible(bool(text))

    def offer(self, caption: str, way_on: Callable[[], object]) -> None:
        """A button beside what was last said."""
        self._way_on = way_on
        self._button.set_caption(caption)
        self._button.show()
