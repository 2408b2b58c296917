"""Runs long work off the window's thread."""

import sys
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, Signal
from shiboken6 import isValid

from annotator.base.progress import Cancelled, Watch

T = TypeVar("T")


@dataclass(eq=False)
class Job:
    """A piece of work that runs on another thread, and who gets its result."""

    title: str  # Empty for a read, which the user need not wait for.
    owner: QObject
    done: Callable[[Any], object]
    watch: Watch = field(default_factory=Watch)
    future: Future[Any] = field(default_factory=Future)
    dropped: bool = False

    def drop(self) -> None:
        """Cancel the work, and discard its result."""
        self.dropped = True
        self.watch.cancel()


class BackgroundJobs(QObject):
    """A pool of threads that hands results back to the window's thread.

    Work opens its own connection to a study. While a job with a title runs, the window waits and writes nothing.
    """

    changed = Signal()
    cancelled = Signal()
    _ended = Signal(object)

    def __init__(self, parent: QObject, attempt: Callable[[Callable[[], object]], object]) -> None:
        super().__init__(parent)
        self._attempt = attempt
        # The window's thread gives up the interpreter at each call into SQLite, and waits this long to get it back.
        sys.setswitchinterval(0.0002)
        self._pool = ThreadPoolExecutor(4, "work")
        self.jobs: list[Job] = []
        self._ended.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    @property
    def blocking(self) -> Job | None:
        """The job that the user has to wait for, if there is one."""
        return next((job for job in self.jobs if job.title), None)

    def start(self, owner: QObject, work: Callable[[], T], done: Callable[[T], object], title: str = "") -> Job:
        """Run `work` on another thread, and pass its result to `done` on the window's thread.

        `done` is not called if the work was refused or cancelled, or if its owner is gone.
        """
        job = Job(title, owner, done)

        def watched() -> T:
            with job.watch.watching():
                return work()

        self.jobs.append(job)
        job.future = self._pool.submit(watched)
        job.future.add_done_callback(lambda _: self._ended.emit(job))
        self.changed.emit()
        return job

    def _deliver(self, job: Job) -> None:
        self.jobs.remove(job)
        self.changed.emit()
        if job.dropped or not isValid(job.owner):
            return
        if isinstance(job.future.exception(), Cancelled):
            self.cancelled.emit()
        else:
            self._attempt(lambda: job.done(job.future.result()))

    def stop(self) -> None:
        """Cancel all work, and wait until it has rolled back."""
        for job in self.jobs:
            job.drop()
        wait([job.future for job in self.jobs])
