"""Keeps the lead's open study in step with its hub."""

import time

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QWidget

from annotator.base.errors import AnnotatorError, LoginError, OfflineError
from annotator.gui.background_jobs import Job
from annotator.gui.lead.page import PageContext
from annotator.gui.widgets.basics import pill, restyle, tip
from annotator.gui.words import retold, tr
from annotator.model.hub import Synced
from annotator.study import Study

EVERY, RECOUNT_AFTER = 3.0, 10.0  # In seconds.


class StudyAutosync(QObject):
    moved = Signal()  # The study got a hub, or lost it.
    synced = Signal()  # Or failed to.

    def __init__(self, desk: PageContext, screen: QWidget) -> None:
        super().__init__(screen)
        self._desk = desk
        self._screen = screen
        self._job: Job | None = None
        self._news = False
        self._recounted = 0.0
        self.address: str | None = None
        self.error: AnnotatorError | None = None
        self.last = ""  # What the last sync with any news did, and when.
        self.state = pill()
        self._timer = QTimer(self, interval=int(EVERY * 1000))
        self._timer.timeout.connect(self._tick)
        self.follow()

    def follow(self) -> None:
        """After the hub was set up, changed or removed."""
        self.address = self._desk.study.hub.address
        self.error = None
        self._show(tr("Hub: syncing…"), "")
        self._timer.start() if self.address and self._desk.study.hub.known_here else self._timer.stop()
        if self.address and not self._timer.isActive():
            self.error = LoginError(tr("This study’s hub is new to this computer. Give your password to sync with it."))
            self._show(tr("Hub not synced"), "warn")
        self.moved.emit()
        QTimer.singleShot(0, self, self._tick)

    def _show(self, words: str, role: str) -> None:
        self.state.setText(words)
        self.state.setToolTip(tip(retold(str(self.error or ""))))
        restyle(self.state, "role", role)

    def _tick(self) -> None:
        jobs = self._desk.shell.work
        if not self._timer.isActive() or jobs.blocking or self._job in jobs.jobs:
            return

        def work(study: Study) -> Synced | AnnotatorError:
            try:
                return study.hub.sync()
            except AnnotatorError as error:
                return error

        self._job = self._desk.work(self._screen, work, self._done)

    def _done(self, result: Synced | AnnotatorError) -> None:
        if not self.address:
            return
        self.error = None if isinstance(result, Synced) else result
        if isinstance(result, Synced):
            self._show(tr("✓ Hub in step"), "good")
            self._news |= result.is_news
            if result.is_news:
                self.last = f"{time.strftime('%H:%M')} · {retold(str(result))}"
            if remarks := [*result.refused, *result.notices]:
                self._desk.say("\n".join(map(retold, remarks)), "warn")
        else:
            self._show(tr("Hub offline") if isinstance(result, OfflineError) else tr("Hub not synced"), "warn")
        if self._news and time.monotonic() - self._recounted >= RECOUNT_AFTER and self._desk.arrived():
            self._news, self._recounted = False, time.monotonic()
        self.synced.emit()

    def stop(self) -> None:
        self._timer.stop()
        if self._job:
            self._job.drop()
