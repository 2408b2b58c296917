"""Lets long work say how far it is, and be cancelled. A cancel is an exception, so it rolls back like any other."""

import gc
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_MANY = 200_000


class Cancelled(BaseException):
    """Like KeyboardInterrupt, it passes the handlers of ordinary errors."""


class Watch:
    """Shared between the thread that works and the one that waits."""

    def __init__(self) -> None:
        self.share: float | None = None  # Of the current step, where its size is known.
        self._cancelled = threading.Event()

    def cancel(self) -> None:
        self._cancelled.set()

    @contextmanager
    def watching(self) -> Iterator[None]:
        token = _current.set(self)
        try:
            advance()
            yield
        finally:
            _current.reset(token)


_current: ContextVar[Watch | None] = ContextVar("watch", default=None)


def advance(done: float = 0, total: float = 0) -> None:
    """A place where work may be cancelled."""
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
    """For making a great many objects. The collector of cycles would walk them again and again."""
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
