"""Writes errors that nobody foresaw to a log."""

import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from types import TracebackType

import platformdirs

from annotator.model.tasks import now

_LOG_LIMIT = 1_000_000  # Bytes, after which the log starts anew.


def log_path() -> Path:
    """Return the path of this user's error log."""
    return platformdirs.user_log_path("annotator", appauthor=False) / "errors.log"


def catch_all(report: Callable[[Path | None], None]) -> None:
    """Log every uncaught exception, and then call `report` with the log's path, or None if it cannot be written."""

    def hook(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        text = "".join(traceback.format_exception(kind, error, trace))
        path: Path | None = log_path()
        try:
            from importlib.metadata import version

            log_path().parent.mkdir(parents=True, exist_ok=True)
            full = log_path().exists() and log_path().stat().st_size > _LOG_LIMIT
            with log_path().open("w" if full else "a", encoding="utf-8", errors="backslashreplace") as log:
                log.write(f"{now()} Annotator {version('annotator')} on {sys.platform}\n{text}\n")
        except OSError:
            path = None
            sys.__excepthook__(kind, error, trace)
        report(path)

    sys.excepthook = hook
