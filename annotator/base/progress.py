"""Lets long work say how far it is, and be cancelled. A cancel is an exception, so it rolls back like any other."""

import gc
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_MANY = 200_000


class Cancelled(BaseException):
    """The work was cancelled. Like KeyboardInterrupt, this passes the handlers of ordinary errors."""


class Watch:
    """The progress of some work and the means to cancel it, shared by the thread that works and the one that waits."""

    def __init__(self) -> None:
        self.share: float | None = None  # Of the current step, where its size is known.
        self._cancelled = threading.Event()

    def cancel(self) -> None:
        """Make the work raise Cancelled at its next `advance`."""
        self._cancelled.set()

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Run a block whose calls of `advance` report to this watch."""
        token = _current.set(self)
        try:
            advance()
            yield
        finally:
            _current.reset(token)


_current: ContextVar[Watch | None] = ContextVar("watch", default=None)


def advance(done: float = 0, total: float = 0) -> None:
    """Report progress, if `total` is known. Raise Cancelled if the work was cancelled."""
    if watch := _current.get():
        if watch._cancelled.is_set():
            raise Cancelled
        if total:
            watch.share = min(done / total, 1)


@contextmanager
def to_the_end() -> Iterator[None]:
    """Run a block that a cancel would leave half done, since it follows a commit. It cannot be cancelled."""
    token = _current.set(None)
    try:
        yield
    finally:
        _current.reset(token)


@contextmanager
def in_bulk() -> Iterator[None]:
    """Pause the garbage collector for a block that makes a great many objects, which it would walk again and again."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            if gc.get_count()[0] > _MANY and not gc.get_freeze_count():
                gc.freeze()  # With the next line it makes them old, where one walk would hold up the window.
                gc.unfreeze()
            gc.enable()
