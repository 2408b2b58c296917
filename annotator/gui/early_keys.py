"""Drops the keys that were pressed before a screen could be seen."""

import sys
import time

from PySide6.QtCore import QEvent, QObject, QTimer, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QWidget

_STAMP_RANGE = 2**32  # Time stamps are milliseconds, and start again from 0 here.
_OLDEST_STAMP = 10_000  # One that seems older is taken to be from another clock, such as a remote display's.


def _now() -> int:
    return time.monotonic_ns() // 1_000_000


def _pressed_at(event: QKeyEvent) -> int | None:
    """Return when a key was pressed, or None if its time stamp is not on this process's clock."""
    now = _now()
    age = (now - event.timestamp()) % _STAMP_RANGE
    return now - age if sys.platform == "linux" and age < _OLDEST_STAMP else None


class EarlyKeyFilter(QObject):
    """Keeps from a screen every key that was pressed before the screen's first paint had ended.

    Such a key may wait in the system's queue, and arrive after the paint. Its time stamp gives it away. Where that
    cannot be read, keys are dropped until the event loop has emptied the queue once.
    """

    painted = Signal()

    def __init__(self, screen: QWidget) -> None:
        """The screen must be in its window already. The filter is deleted with the screen."""
        super().__init__(screen)
        self._painted_at: int | None = None
        self.queue_emptied = False
        screen.installEventFilter(self)
        if handle := screen.window().windowHandle():
            handle.installEventFilter(self)  # Qt calls the newest filter first, so this comes before `Keyboard`.

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        kind = event.type()
        if kind == QEvent.Type.Paint and not watched.isWindowType():
            watched.removeEventFilter(self)
            QTimer.singleShot(0, self, self._note_paint)  # By then the screen's parts are painted too.
        return kind == QEvent.Type.KeyPress and isinstance(event, QKeyEvent) and self._is_early(event)

    def _note_paint(self) -> None:
        self._painted_at = _now()
        QTimer.singleShot(0, self, self._note_empty_queue)
        self.painted.emit()

    def _note_empty_queue(self) -> None:
        self.queue_emptied = True

    def _is_early(self, event: QKeyEvent) -> bool:
        if self._painted_at is None:
            return True
        pressed_at = _pressed_at(event)
        return not self.queue_emptied if pressed_at is None else pressed_at < self._painted_at
