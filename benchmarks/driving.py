"""Opens a file as `annotator open` does, in a process of its own, and times the real window from inside.

It needs a display, and Linux for the memory. A time runs from a key press until the window has painted.
"""

import compileall
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from os import _exit, environ
from pathlib import Path
from typing import Any


def memory(process: int | str = "self", kind: str = "VmRSS") -> float:
    """In MB. `VmHWM` is the peak."""
    return int(Path(f"/proc/{process}/status").read_text().split(f"{kind}:")[1].split()[0]) * 1024 / 1e6


def spread(seconds: list[float]) -> tuple[float, float]:
    """The median and the 95th percentile, in milliseconds."""
    return statistics.median(seconds) * 1e3, statistics.quantiles(seconds, n=20, method="inclusive")[-1] * 1e3


def compile_ahead() -> None:
    """As an installer does. A checkout may have no bytecode, and Python may be set to write none."""
    compileall.compile_dir(Path(__file__).resolve().parents[1] / "annotator", quiet=1)


def in_a_window(script: str, *arguments: object) -> dict[str, Any]:
    """Runs a script that calls `drive`, and gives what it found. `start` is the time to the first paint of a screen.

    `start_cpu` is the CPU time of the window's thread until then.
    """
    compile_ahead()
    with tempfile.TemporaryDirectory() as own:
        began = time.time()
        command = [sys.executable, script, "--inside", *map(str, arguments)]
        said = subprocess.run(command, env=environ | {"XDG_CONFIG_HOME": own}, stdout=subprocess.PIPE, check=True)
    found = json.loads(said.stdout)
    return found | {"start": found["start"] - began}


def wait(ready: Callable[[], object]) -> None:
    from PySide6.QtCore import QCoreApplication, QEvent

    while True:
        QCoreApplication.processEvents()
        QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        if ready():
            return
        time.sleep(0.0005)


def pause(seconds: float) -> None:
    end = time.perf_counter() + seconds
    wait(lambda: time.perf_counter() > end)


def wait_until_keys_count(window: Any) -> None:
    """A packet that has just opened drops keys."""
    from annotator.gui.early_keys import EarlyKeyFilter

    wait(lambda: all(keys.queue_emptied for keys in window.findChildren(EarlyKeyFilter)))


def _stop(*error: Any) -> None:
    sys.__excepthook__(*error)
    _exit(1)


def drive(path: str, session: Callable[[Any], dict[str, Any]]) -> None:
    from annotator.cli import main
    from annotator.cli.window import load_window_code

    load_window_code()  # As the command does first.
    from PySide6.QtCore import QTimer

    from annotator.gui.window import Window

    show = Window.show

    def begin(window: Window) -> None:
        sys.excepthook = _stop  # The window would show a notice and go on, and the benchmark would wait for ever.
        window.repaint()
        started = {"start": time.time(), "start_cpu": time.thread_time()}
        window.activateWindow()
        wait(window.isActiveWindow)
        wait_until_keys_count(window)
        print(json.dumps(started | session(window)), flush=True)
        _exit(0)

    def shown(window: Window) -> None:
        show(window)
        QTimer.singleShot(0, lambda: wait(window.windowHandle().isExposed) or begin(window))

    Window.show = shown
    main(["open", path])


def press(window: Any, key: str) -> None:
    from PySide6.QtGui import QKeySequence
    from PySide6.QtTest import QTest

    pressed = QKeySequence(key)[0]
    QTest.keyClick(window.windowHandle(), pressed.key(), pressed.keyboardModifiers())


class Paints:
    """Counts those of a widget."""

    def __init__(self, widget: Any) -> None:
        from PySide6.QtCore import QEvent, QObject

        class Filter(QObject):
            def eventFilter(_, __: QObject, event: QEvent) -> bool:
                self.times += event.type() == QEvent.Type.Paint
                return False

        self.times = 0
        widget = widget.viewport() if hasattr(widget, "viewport") else widget
        widget.installEventFilter(Filter(widget))

    def after(self, action: Callable[[], object]) -> float:
        wait(lambda: True)
        before = self.times
        start = time.perf_counter()
        action()
        wait(lambda: self.times > before)
        return time.perf_counter() - start


class Stalls:
    """The longest time for which the window took no events, by a clock."""

    def __init__(self, window: Any, clock: Callable[[], float] = time.perf_counter) -> None:
        from PySide6.QtCore import QTimer

        self._clock = clock
        self._last = clock()
        self._longest = 0.0
        timer = QTimer(window, interval=2)
        timer.timeout.connect(self._beat)
        timer.start()

    def _beat(self) -> None:
        now = self._clock()
        self._last, self._longest = now, max(self._longest, now - self._last)

    def longest(self) -> float:
        """Since it was last asked, in milliseconds."""
        self._beat()
        found = self._longest
        self._longest = 0.0
        return found * 1e3
