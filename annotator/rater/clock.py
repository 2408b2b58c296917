"""Active time: the seconds that a person spends on a task, less their idling."""

import time
from collections.abc import Callable

# Reading leaves no trace, so a pause this long still counts. The rest of a longer one does not.
IDLE_AFTER = 60.0


class ActiveClock:
    def __init__(self, timer: Callable[[], float] = time.monotonic) -> None:
        self._timer = timer
        self._seconds = 0.0
        self._last: float | None = None

    def restart(self, seconds: float = 0.0) -> None:
        self._seconds, self._last = seconds, self._timer()

    def touch(self) -> None:
        """The person did something."""
        self.restart(self.read())

    def pause(self) -> None:
        """The person turned to something else, until the next touch."""
        self._seconds = self.read()
        self._last = None

    def read(self) -> float:
        return self._seconds + (0.0 if self._last is None else min(self._timer() - self._last, IDLE_AFTER))
