"""Recognises the two kinds of packet file that are not SQLite: a page for the browser, and the return that it saves."""

import codecs
from pathlib import Path

from annotator.base.errors import FileError
from annotator.base.files import unreadable
from annotator.base.messages import Message
from annotator.store.connections import format_of

PAGE_MARK = '<meta name="generator" content="Annotator packet">'
_RETURN_MARK = b'{"annotator_return":'
_HEAD_BYTES = 1024


def _head(path: Path) -> bytes:
    """Return the start of a file that is not one of Annotator's databases, whose locks a plain read would drop."""
    if format_of(path):
        return b""
    try:
        with path.open("rb") as file:
            return file.read(_HEAD_BYTES).removeprefix(codecs.BOM_UTF8).lstrip()
    except OSError as error:
        raise unreadable(path, error) from error


def is_page(path: Path) -> bool:
    """Tell whether a file is a packet that was written as a page."""
    head = _head(path)
    return head.startswith(b"<") and PAGE_MARK.encode() in head


def is_page_return(path: Path) -> bool:
    """Tell whether a file starts like a return that a page saved."""
    return _head(path).startswith(_RETURN_MARK)


def refuse(path: Path, location: Path) -> None:
    """Say what a page or its return is to someone who opens it as a database. `location` has the file's bytes."""
    if is_page(location):
        raise FileError(Message("{0} is a page for rating in a browser. Open it in Chrome, Edge or Firefox.", path))
    if is_page_return(location):
        raise FileError(
            Message(
                "{0} is a return from a browser page: it holds answers, and no tasks. The lead collects it into the "
                "study. To go on rating, open the .html page.",
                path,
            )
        )
