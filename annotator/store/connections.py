"""Connects to SQLite files, and turns their failures into errors that a user can act on."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path, PurePath
from urllib.parse import quote

from annotator.base.errors import DamagedError, FileError, StuckError
from annotator.base.files import lock_wait, unreadable
from annotator.base.messages import Message
from annotator.store.schema import FORMATS, FileFormat


def uri(path: PurePath) -> str:
    """Return SQLite's URI for an absolute path. A Windows share keeps its two slashes, since SQLite takes no host."""
    text = path.as_posix()
    if not text.startswith("/"):
        text = "/" + text
    return "file://" + quote(text, "/:", errors="surrogateescape")


def connect(path: Path, options: str = "mode=rw") -> sqlite3.Connection:
    """Open a connection to an existing file, in autocommit mode. `options` is the query of its URI."""
    return sqlite3.connect(f"{uri(path.absolute())}?{options}", uri=True, timeout=lock_wait.get(), isolation_level=None)


def _application_id(path: Path) -> int:
    # Through SQLite where it can be: on Unix, closing a file in any other way drops this process's locks on it.
    with suppress(sqlite3.Error), closing(connect(path, "mode=ro&immutable=1")) as connection:
        return int(connection.execute("PRAGMA application_id").fetchone()[0])
    try:
        with path.open("rb") as file:
            head = file.read(100)
    except OSError as error:
        raise unreadable(path, error) from error
    if len(head) == 100 and head.startswith(b"SQLite format 3\0"):
        return int.from_bytes(head[68:72])
    return 0


def format_of(path: Path) -> FileFormat | None:
    """Return a file's format, or None if it is not Annotator's. The file is left untouched."""
    application_id = _application_id(path)
    return next((file_format for file_format in FORMATS if file_format.application_id == application_id), None)


def damaged(path: Path, cause: str) -> DamagedError:
    """Return the error for a damaged file."""
    return DamagedError(
        Message("{0} is damaged: {1}. It was left as it is; use another copy of it.", path, cause), path=path
    )


def moved(path: Path) -> StuckError:
    """Return the error for an open file that is no longer at its path."""
    return StuckError(
        Message("{0} was moved, deleted or replaced while it was open. Save a copy, or open it where it is now.", path),
        path=path,
    )


def explain(path: Path, error: sqlite3.Error) -> FileError:
    """Return an error that says what SQLite's error means for this file, and what to do."""
    name = getattr(error, "sqlite_errorname", "")
    if name.startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
        return FileError(Message("{0} is in use by another program. Let it finish, then try again.", path), path=path)
    if name.startswith(("SQLITE_READONLY", "SQLITE_CANTOPEN", "SQLITE_PERM")):
        if name == "SQLITE_READONLY_DBMOVED" or not path.exists():
            return moved(path)
        return StuckError(
            Message("{0} is read-only. Save a copy in a folder of your own, and go on in that.", path), path=path
        )
    if name.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
        return StuckError(
            Message(
                "{0} cannot be written: its disk is full, or has failed. Free some space and try again, or save a "
                "copy on another disk.",
                path,
            ),
            path=path,
        )
    if name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")) or "decode" in str(error):
        return damaged(path, str(error)[:80])
    if "closed database" in str(error):
        return FileError(f"{path} is closed. Read tasks and media inside its `with` block.", path=path)
    return FileError(Message("{0} cannot be used: {1}.", path, error), path=path)


@contextmanager
def keeping_writers_out(path: Path) -> Iterator[None]:
    """Keep others from writing to a file until the block has replaced it. A waiting writer then finds it moved."""
    if os.name == "nt":  # There a file that anyone has open cannot be replaced, and this connection would count.
        yield
        return
    with ExitStack() as stack:
        with suppress(StuckError), explained(path):  # No one writes to a file that is read-only.
            stack.enter_context(closing(connect(path))).execute("BEGIN IMMEDIATE")
        yield


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Raise SQLite's errors in the block as errors about this file."""
    try:
        yield
    except sqlite3.Error as error:
        raise explain(path, error) from error
    except UnicodeDecodeError as error:  # Of SQLite's own message, which can quote a damaged name.
        raise damaged(path, Message("SQLite's check of it failed")) from error
