"""How a run of the tests uses the machine: its temporary folder, its processes, its order and the garbage collector."""

import gc
import os
import shutil
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from filelock import FileLock

MEMORY_FOLDER = "/dev/shm"
ROOM_NEEDED = 6 * 2**30
MOST_WORKERS = 8
# These hold the files that take longest. They go first, so that no worker ends the run alone.
FIRST = (
    "tests/browser/",
    "tests/gui/",
    "tests/test_",
    "tests/lead/release/",
    "tests/lead/core/",
    "tests/lead/ingest/",
    "tests/lead/analysis/",
    "tests/questions/",
    "tests/hub/",
)


def _has_room_in_memory():
    """Tell whether there is a folder in memory that is large enough, and from which programs can be run."""
    if sys.platform != "linux" or not os.access(MEMORY_FOLDER, os.W_OK):
        return False
    folder = os.statvfs(MEMORY_FOLDER)
    return folder.f_bavail * folder.f_frsize >= ROOM_NEEDED and not folder.f_flag & os.ST_NOEXEC


def pytest_configure(config):
    """Keep temporary files in memory, since each commit waits for the disk. Workers inherit the folder."""
    if "TMPDIR" in os.environ or not _has_room_in_memory():
        return
    folder = tempfile.mkdtemp(prefix="", dir=MEMORY_FOLDER)
    config.add_cleanup(lambda: shutil.rmtree(folder, ignore_errors=True))
    os.chmod(folder, 0o711)  # noqa: PTH101 (PostgreSQL may run as another user)
    os.environ["TMPDIR_ON_DISK"] = tempfile.gettempdir()
    os.environ["TMPDIR"] = folder
    tempfile.tempdir = None


def pytest_xdist_auto_num_workers():
    """Start two workers more than there are cores, since tests of sound, the browser and the hub also wait."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return min(cores + 2, MOST_WORKERS)


@contextmanager
def _turn_to_collect(config):
    """Let one worker collect before the others, which then find the tests compiled."""
    if hasattr(config, "workerinput"):
        shared_folder = Path(config.option.basetemp).parent
        marker = shared_folder / "compiled"
        with FileLock(shared_folder / "compiling"):
            if not marker.exists():
                marker.touch()
                yield
                return
    yield


@pytest.hookimpl(wrapper=True)
def pytest_collection(session):
    """Spare the garbage collector the modules and the collected tests, which last as long as the run."""
    gc.disable()
    try:
        with _turn_to_collect(session.config):
            return (yield)
    finally:
        gc.freeze()
        gc.set_threshold(20_000)
        gc.enable()


def pytest_collection_modifyitems(items):
    def place(item):
        return next((number for number, start in enumerate(FIRST) if item.nodeid.startswith(start)), len(FIRST))

    items.sort(key=place)
