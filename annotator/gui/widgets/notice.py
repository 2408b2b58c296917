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
    """A strip with a sign and a message, which is hidden while there is nothing to say."""

    def __init__(self, *, closable: bool = False) -> None:
        super().__init__()
        self._sign = Label(role="strong")
        self._label = Label(wrap=True)
        self._label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._label.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        close = [Button(tr("Dismiss"), self.hide, look="link")] if closable else []
        self._action: Callable[[], object] = lambda: None
        self._button = Button("", lambda: self._action())
        self.setLayout(row(self._sign, (self._label, 1), self._button, *close, gap=10, margins=(12, 8)))
        self.hide()

    @property
    def text(self) -> str:
        """The message in view, or "" while the notice is hidden."""
        return "" if self.isHidden() else self._label.text()

    def say(self, text: str, tone: str = "warn") -> None:
        """Show a message in the tone "good", "warn" or "bad". An empty text hides the notice."""
        if text:
            lines = text.splitlines()
            if len(lines) > _MAX_LINES:
                lines = [*lines[:_MAX_LINES], "…"]
            restyle(self, "role", tone)
            self._sign.setText(_SIGNS[tone])
            self._label.setText("\n".join(lines))
            QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(self, text))
        self._button.hide()
        self.setVisible(bool(text))

    def offer(self, caption: str, action: Callable[[], object]) -> None:
        """Put a button beside the last message."""
        self._action = action
        self._button.set_caption(caption)
        self._button.show()
