"""Covers the window while long work runs, with its progress and a way to cancel."""

from PySide6.QtCore import QTimer
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QApplication, QProgressBar, QWidget

from annotator.gui import text_direction, theme
from annotator.gui.background_jobs import BackgroundJobs
from annotator.gui.widgets.basics import STRETCH, Label, card, column, row
from annotator.gui.widgets.button import Button
from annotator.gui.words import tr

_UNSEEN_TICKS = 3  # Short work ends before the cover shows, so that nothing flashes.


class ProgressOverlay(QWidget):
    """Shows while a job blocks the window, and holds the focus until that job ends."""

    def __init__(self, parent: QWidget, work: BackgroundJobs) -> None:
        super().__init__(parent)
        self._work = work
        self._ticks = 0
        self._title = Label(role="heading", wrap=True)
        self.bar = QProgressBar()
        self.bar.setTextVisible(False)
        self._cancel = Button("", self._cancel_job, key="Esc")
        self._card = card(self._title, self.bar, row(STRETCH, self._cancel), gap=16)
        self._card.setFixedWidth(420)
        self.setLayout(column(STRETCH, row(STRETCH, self._card, STRETCH), STRETCH))
        self._timer = QTimer(self, interval=80)
        self._timer.timeout.connect(self._tick)
        self._previous_focus: QWidget | None = None
        work.changed.connect(self._follow_jobs)
        self.hide()

    def take_focus(self) -> None:
        """If a job blocks the window, hold the focus, and note where it goes back to."""
        if self._work.blocking:
            self._previous_focus = self.window().focusWidget()
            self.setFocus()

    def _cancel_job(self) -> None:
        if job := self._work.blocking:
            job.watch.cancel()

    def _follow_jobs(self) -> None:
        job = self._work.blocking
        if job and self.isHidden():
            self._ticks = 0
            self._card.hide()
            self._cancel.set_caption(tr("Cancel"))  # The language may have changed.
            self.bar.setAccessibleName(tr("Progress"))
            self._title.setAlignment(text_direction.leading())
            self._timer.start()
            self.show()
            self.raise_()
            self.take_focus()
        elif not job and not self.isHidden():
            self._timer.stop()
            has_focus = self.window().focusWidget() in (self, self._cancel)  # Or a new screen has taken the keys.
            if has_focus and self._previous_focus and self._previous_focus in QApplication.allWidgets():
                self._previous_focus.setFocus()
            self.hide()
        self._tick()

    def focusNextPrevChild(self, _next: bool) -> bool:
        if self.isVisible():
            self._cancel.setFocus()
        return self.isVisible()

    def _tick(self) -> None:
        if (job := self._work.blocking) and (parent := self.parentWidget()):
            self._ticks += 1
            self.setGeometry(parent.rect())
            self._title.setText(job.title)
            self.bar.setRange(0, 0 if job.watch.share is None else 1000)
            self.bar.setValue(int(1000 * (job.watch.share or 0)))
            if self._ticks == _UNSEEN_TICKS:
                self._card.show()
                self.update()

    def paintEvent(self, _: QPaintEvent) -> None:
        if self._ticks >= _UNSEEN_TICKS:
            shade = QColor(theme.colors().ground)
            shade.setAlpha(200)
            with QPainter(self) as painter:
                painter.fillRect(self.rect(), shade)
