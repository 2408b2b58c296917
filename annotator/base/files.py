"""Writes a file so that it appears whole or not at all."""

import os
import secrets
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import TypeAlias

from annotator.base.errors import FileError
from annotator.base.messages import Cure, Message

PathLike: TypeAlias = str | os.PathLike[str]
lock_wait = ContextVar("lock_wait", default=10.0)  # Seconds that this thread waits for a file that is in use.
_RENAME_PAUSES = (0.01, 0.03, 0.1, 0.3, 0.6)  # Seconds.


def unreadable(path: Path, error: OSError) -> FileError:
    """Return the error to show for a file that could not be read."""
    if isinstance(error, FileNotFoundError):
        return FileError(Message("{0} does not exist. Check the name and the folder.", path))
    if isinstance(error, IsADirectoryError):
        return FileError(Message("{0} is a folder. Name a file in it.", path))
    return FileError(Message("{0} cannot be read: {1}. Check the name and its permissions.", path, error.strerror))


def exists_already(path: Path) -> FileError:
    """Return the error for a file that is in the way, and that the command line could be told to replace."""
    return FileError(
        Cure(
            "{0} exists already. Choose another name, or replace it with --force.",
            path,
            window="{0} exists already. Choose another name.",
        )
    )


def _sync_folder(folder: Path) -> None:
    """Flush a folder, so that a new name in it outlasts a power cut. Windows needs no such step, and refuses it."""
    with suppress(OSError):
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)


def _unwritable(path: Path, error: OSError) -> FileError:
    return FileError(Message("{0} cannot be written: {1}. Choose another place.", path, error.strerror))


@contextmanager
def scratch_beside(path: Path) -> Iterator[Path]:
    """Give an empty scratch file in the folder of `path`. It is deleted after the block, unless it was moved."""
    scratch = path.parent / f".{secrets.token_hex(6)}.part"
    new_folders: list[Path] = []
    try:
        new_folders = [folder for folder in path.parents if not folder.exists()]
        path.parent.mkdir(parents=True, exist_ok=True)
        scratch.touch()
        yield scratch
    except OSError as error:
        raise _unwritable(path, error) from error
    finally:
        with suppress(OSError):
            scratch.unlink()
        with suppress(OSError):  # A folder that holds anything stays.
            for folder in new_folders:
                folder.rmdir()


@contextmanager
def scratch_folder(parent: Path, *, private: bool = False) -> Iterator[Path]:
    """Give an empty folder in `parent`, which is deleted after the block with all that it holds.

    Nothing must be moved out of a private folder, or out of a `TemporaryDirectory`. On Windows it would stay private.
    """
    folder = parent / f".{secrets.token_hex(6)}.part"
    folder.mkdir(0o700 if private else 0o777)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def rename(source: Path, target: Path) -> Path:
    """Rename a file or a folder, in place of any file at `target`, and return `target`.

    Windows refuses while either is open, and its virus scanners open every new file for a moment. So this tries again.
    """
    for pause in _RENAME_PAUSES if sys.platform == "win32" else ():
        with suppress(PermissionError):
            return source.replace(target)
        time.sleep(pause)
    return source.replace(target)


def move_into_place(scratch: Path, path: Path) -> None:
    """Give a finished scratch file its name, on disk."""
    try:
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        rename(scratch, path)
    except OSError as error:
        if sys.platform == "win32" and isinstance(error, PermissionError) and path.is_file():
            raise FileError(
                Message("{0} is open in another program, or is read-only. Close it there, and try again.", path)
            ) from error
        raise _unwritable(path, error) from error
    _sync_folder(path.parent)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a scratch file beside `path`, which takes its place only if the block succeeds."""
    with scratch_beside(path) as scratch:
        yield scratch
        move_into_place(scratch, path)


def write_private(path: Path, text: str) -> None:
    """Write a text file that only this user can read."""
    with replacing(path) as scratch:
        scratch.chmod(0o600)
        scratch.write_text(text, encoding="utf-8")
