"""Active time: the seconds that a person spends on a task, less their idling."""

import time
from collections.abc import Callable

# Reading leaves no trace, so a pause this long still counts. The rest of a longer one does not.
IDLE_AFTER = 60.0


class ActiveClock:
    """A stopwatch that stops by itself when the person has done nothing for a while."""

    def __init__(self, timer: Callable[[], float] = time.monotonic) -> None:
        self._timer = timer
        self._seconds = 0.0
        self._last: float | None = None

    def restart(self, seconds: float = 0.0) -> None:
        """Start counting from `seconds`."""
        self._seconds = seconds
        self._last = self._timer()

    def touch(self) -> None:
        """Note that the person did something."""
        self.restart(self.read())

    def pause(self) -> None:
        """Stop counting until the next touch, since the person turned to something else."""
        self._seconds = self.read()
        self._last = None

    def read(self) -> float:
        """Return the active seconds so far."""
        if self._last is None:
            return self._seconds
        return self._seconds + min(self._timer() - self._last, IDLE_AFTER)
