"""The lead's screens, loaded when one is first needed: a rater would wait a second for them at every start."""

import threading
from collections.abc import Callable
from importlib import import_module

from PySide6 import QtWidgets
from PySide6.QtCore import QObject

from annotator.base.lazy_imports import lazy_exports, load_all
from annotator.gui.background_jobs import BackgroundJobs
from annotator.gui.language import in_english
from annotator.gui.words import tr

with lazy_exports(globals()):
    from annotator.gui.lead.ingest.convert_screen import ConvertScreen
    from annotator.gui.lead.ingest.new_study import NewStudyScreen
    from annotator.gui.lead.screen import LeadScreen
    from annotator.gui.lead.table_screen import TableScreen

__all__ = ["ConvertScreen", "LeadScreen", "NewStudyScreen", "TableScreen", "when_loaded"]

_loaded = threading.Event()


def _load_widget_classes() -> None:
    """Have PySide make all its widget classes now. It would stop a page for that, at a widget that Qt itself made."""
    for name in dir(QtWidgets):
        getattr(QtWidgets, name)


def _load() -> None:
    """Import the screens, and the features of `Study`, which their pages would wait for on the window's thread."""
    with in_english():  # The modules word their constants as they load.
        for name in __all__:
            getattr(import_module(__name__), name)
    load_all(vars(import_module("annotator.study")))
    _loaded.set()


def when_loaded(work: BackgroundJobs, owner: QObject, action: Callable[[], object]) -> None:
    """Run an action that needs the lead's screens: at once, or else after loading them in the background."""
    if _loaded.is_set():
        action()
    else:
        _load_widget_classes()
        work.start(owner, _load, lambda _: action(), tr("Opening…"))
