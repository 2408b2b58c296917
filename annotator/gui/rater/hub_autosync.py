"""Carries a rater's or an expert's work to the hub and their tasks back, behind the screen."""

import random
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QWidget

from annotator.base.errors import AnnotatorError, HubError, OfflineError
from annotator.gui.background_jobs import Job
from annotator.gui.shell import Shell
from annotator.gui.widgets.basics import pill, restyle, tip
from annotator.gui.words import retold, tr, trn
from annotator.model.hub import Exchanged
from annotator.packet import PacketHub

# In seconds. Someone who has pressed no key for `AWAY` claims nothing more, and their lease is left to lapse.
TICK = 1.0
SEND_AFTER = 10.0
ASK_AFTER = 5.0
RENEW_AFTER = 30.0
LONGEST_PAUSE = 60.0
AWAY = 600.0


class PacketAutosync(QObject):
    """Syncs a packet with its hub on a timer. `state` is a label that shows how that is going."""

    exchanged = Signal(Exchanged)  # After a failure too, with nothing in it.

    def __init__(self, shell: Shell, hub: PacketHub, screen: QWidget, left: Callable[[], int]) -> None:
        """`left` counts the tasks or cases that are still to do here."""
        super().__init__(screen)
        self._shell = shell
        self._hub = hub
        self._count_left = left
        self._job: Job | None = None
        self._last_activity = time.monotonic()
        self._last_sync = 0.0
        self._failures = 0
        self._left_after_sync = 0
        self._urgent = True
        self._worked = bool(hub.unsent)
        self.unsent = hub.unsent
        self.trouble = ""
        self.answered = False  # Whether the hub has been asked since the last piece of work.
        self.stopped = False  # By a failure that will not pass by itself.
        self.renewed = False  # Whether the screen shows an outdated form, guideline or lesson.
        self.state = pill()
        self._timer = QTimer(self, interval=int(TICK * 1000))
        self._timer.timeout.connect(self._tick)
        self._timer.start()
        self._show_state()
        QTimer.singleShot(0, self, self._tick)

    def touch(self) -> None:
        """Note that the user is present."""
        self._last_activity = time.monotonic()

    def follow(self) -> None:
        """Look for new work to send. Once half of what was fetched is done, more is fetched at once."""
        before = self.unsent
        self.unsent = self._hub.unsent
        if self.unsent > before:
            self.answered = False
            self._worked = True
            self._urgent |= self._count_left() <= self._left_after_sync // 2
            QTimer.singleShot(0, self, self._tick)
        self._show_state()

    def _pause(self) -> float:
        """Return how many seconds to leave between the last sync and the next."""
        if self._failures:
            if self.stopped:
                return LONGEST_PAUSE
            return min(ASK_AFTER * 2.0 ** min(self._failures - 1, 8), LONGEST_PAUSE)
        if self._urgent:
            return 0
        if not self._count_left():
            return ASK_AFTER
        return SEND_AFTER if self.unsent else RENEW_AFTER

    def _tick(self) -> None:
        present = time.monotonic() - self._last_activity < AWAY
        pause = self._pause()
        if (present or self.unsent) and self._timer.isActive() and time.monotonic() - self._last_sync >= pause:
            self.exchange(claim=present)

    def exchange(self, *, claim: bool = True) -> None:
        """Start a sync in the background, unless one is running. With `claim`, it also asks for more to do."""
        if self._job in self._shell.work.jobs:
            return
        hub = self._hub
        self._urgent = False

        def work() -> Exchanged | AnnotatorError:
            try:
                return hub.sync(claim=claim)
            except AnnotatorError as error:
                return error

        self._job = self._shell.work.start(self, work, self._synced)

    def _synced(self, result: Exchanged | AnnotatorError) -> None:
        self._last_sync = time.monotonic()
        if isinstance(result, Exchanged):
            news = result
            self._failures = 0
            self.trouble = ""
        else:
            news = Exchanged()
            self._failures += 1
            self._last_sync += random.uniform(0, ASK_AFTER)  # After an outage, a team must not come back in step.
            self.trouble = retold(str(result))
        if news.unsent:
            self.trouble = tr(
                "The hub has no task for some of your work. Save it as a file, and send that to the lead."
            )
        self.stopped = isinstance(result, HubError) and not isinstance(result, OfflineError)
        self.unsent = self._hub.unsent
        self.answered = not self._urgent
        self.renewed |= news.renewed
        self._show_state()
        self.exchanged.emit(news)
        self._left_after_sync = self._count_left()

    def _show_state(self) -> None:
        to_send = trn("{n} to send", "{n} to send", self.unsent)
        if self._failures:
            words = tr("Not connected") if self.stopped else tr("Offline")
            if self.unsent:
                words += " · " + to_send
        elif self._worked:
            words = to_send if self.unsent else tr("✓ Sent")
        else:
            words = tr("Connected") if self._last_sync else "…"
        self.state.setText(words)
        self.state.setToolTip(tip(self.trouble))
        restyle(self.state, "role", "warn" if self.trouble else "")

    def stop(self) -> None:
        """Stop syncing. What is left to send gets one last try, which the window does not wait for."""
        self._timer.stop()
        hub = self._hub
        if self._job:
            self._job.drop()

        def last_try() -> None:
            with suppress(AnnotatorError):
                hub.sync(claim=False)

        if self.unsent and not self._failures:
            threading.Thread(target=last_try, name="last send").start()
