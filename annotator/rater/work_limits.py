"""When a rater has done enough for the day, and when a break is due."""

import time
from collections.abc import Callable
from datetime import UTC, date, datetime

from annotator.model.care import Care
from annotator.store.queue import Queue

BREAK = 300.0  # Seconds away from the tasks that count as one.


def today() -> date:
    return date.today()


class DailyCap:
    """The work of the rater's own calendar day, read once and then counted on."""

    def __init__(self, care: Care, queue: Queue) -> None:
        self._care = care
        self._queue = queue
        self._day: date | None = None
        self._tasks = 0
        self._seconds = 0.0

    @property
    def full(self) -> bool:
        care = self._care
        if not (care.daily_tasks or care.daily_minutes):
            return False
        if self._day != (day := today()):
            midnight = datetime(day.year, day.month, day.day).astimezone(UTC)
            self._day, (self._tasks, self._seconds) = day, self._queue.work_since(midnight.isoformat())
        return 0 < care.daily_tasks <= self._tasks or 0 < care.daily_minutes * 60 <= self._seconds

    def add(self, seconds: float | None, *, judged: bool) -> None:
        self._tasks, self._seconds = self._tasks + judged, self._seconds + (seconds or 0)


class TimeSinceBreak:
    """The active time since the last break."""

    def __init__(self, care: Care, timer: Callable[[], float] = time.time) -> None:
        self._most, self._timer = care.break_minutes * 60, timer  # The wall clock, which goes on during sleep.
        self.restart()

    def restart(self) -> None:
        self.seconds, self._last = 0.0, self._timer()

    def add(self, seconds: float) -> None:
        """A task is over, and took so much active time."""
        idle = self._timer() - self._last - seconds
        self.seconds, self._last = seconds + self.seconds * (idle < BREAK), self._timer()

    @property
    def too_long(self) -> bool:
        return 0 < self._most <= self.seconds
