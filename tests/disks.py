"""Real troubles with files, which also hold for root."""

import ctypes
import errno
import os
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

_OVERRIDE = 1 << 1  # CAP_DAC_OVERRIDE, by which root writes whatever the permissions say.


@contextmanager
def _as_anyone():
    if sys.platform != "linux" or os.geteuid():
        yield
        return
    libc = ctypes.CDLL(None)
    header = (ctypes.c_uint32 * 2)(0x20080522, 0)
    sets = (ctypes.c_uint32 * 6)()
    assert libc.capget(header, sets) == 0
    before = sets[0]
    sets[0] = sets[0] & ~_OVERRIDE
    assert libc.capset(header, sets) == 0
    try:
        yield
    finally:
        sets[0] = before
        libc.capset(header, sets)


@contextmanager
def read_only(path):
    if os.name == "nt" and path.is_dir():
        pytest.skip("Windows ignores the read-only mark of a folder")
    mode = path.stat().st_mode
    path.chmod(mode & 0o555)
    try:
        with _as_anyone():
            yield
    finally:
        path.chmod(mode)


@contextmanager
def full_disk(room=4096):
    """No file takes a write past so many bytes."""
    if os.name == "nt":
        pytest.skip("Windows has no limit on the size of a process's files")
    import resource

    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@contextmanager
def failing_renames(ending):
    """Refuse to rename a file to a name with this ending, as Windows does while another program has it open."""
    real_replace = Path.replace

    def replace(source, target):
        if str(target).endswith(ending):
            raise PermissionError(errno.EACCES, "The file is open in another program")
        return real_replace(source, target)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Path, "replace", replace)
        yield


def link(path, target):
    """Make a symbolic link, or skip the test where Windows does not let this user make one."""
    try:
        path.symlink_to(target)
    except OSError:
        if os.name != "nt":
            raise
        pytest.skip("Windows makes symbolic links only for an administrator or in developer mode")
