"""A check for every test of the lead's and the expert's screens."""

import sys
import threading
import traceback

import pytest

from annotator.lead.core.cache import results_cache


@pytest.fixture(autouse=True)
def cache_reads_in_window(monkeypatch):
    """Fail a test in which the window's thread reads the results cache, since any read may have to rebuild it."""
    callers = []

    def watched(function):
        def call(*arguments, **options):
            if threading.current_thread() is threading.main_thread():
                frames = [frame for frame, _ in traceback.walk_stack(sys._getframe())]
                names = [f"{frame.f_globals.get('__name__')}.{frame.f_code.co_name}" for frame in frames]
                callers.extend([name for name in names if name.startswith("annotator.gui.")][:1])
            return function(*arguments, **options)

        return call

    for name in ("read", "refresh", "matches_fresh_rows"):
        monkeypatch.setattr(results_cache, name, watched(getattr(results_cache, name)))
    yield callers
    assert callers == []
