"""Loads the lead's screens when one is first needed: a rater would wait a second for them at every start."""

import threading
from collections.abc import Callable
from importlib import import_module

from PySide6 import QtWidgets
from PySide6.QtCore import QObject

from annotator.gui.background_jobs import BackgroundJobs
from annotator.gui.language import in_english
from annotator.gui.words import tr

_SCREENS = ("ingest.convert_screen", "ingest.new_study", "screen", "table_screen")  # Modules of `gui.lead`.
_loaded = threading.Event()


def _load_widget_classes() -> None:
    """Have PySide make all its widget classes now. It would stop a page for that, at a widget that Qt itself made."""
    for name in dir(QtWidgets):
        getattr(QtWidgets, name)


def _load() -> None:
    """Import the screens, and the features of `Study`, which their pages would wait for on the window's thread."""
    from annotator.study import load_features

    with in_english():  # The modules word their constants as they load.
        for module in _SCREENS:
            import_module(f"annotator.gui.lead.{module}")
    load_features()
    _loaded.set()


def when_loaded(work: BackgroundJobs, owner: QObject, action: Callable[[], object]) -> None:
    """Run an action that needs the lead's screens: at once, or else after loading them in the background."""
    if _loaded.is_set():
        action()
    else:
        _load_widget_classes()
        work.start(owner, _load, lambda _: action(), tr("Opening…"))
