"""Opens a table's bytes and its text: unpacked, decoded, and within the limits."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import IO, cast

from annotator.base.errors import InputError
from annotator.base.files import unreadable
from annotator.base.messages import Cure, Message, joined
from annotator.base.progress import advance
from annotator.base.words import quoted
from annotator.formats.table import text_encoding
from annotator.formats.table.row_limits import ContentCounter
from annotator.model.sources import TableFile

MAX_LINE = 50_000_000  # Characters.
MAX_WHOLE = 10**9  # Bytes of what cannot be read a row at a time.
MAX_RATIO = 200  # How many times its size a packed file may unpack to.
ANY_RATIO_UP_TO = 10**8  # Bytes that any packed file may unpack to.
GZIP = b"\x1f\x8b"
_BLOCK = 2**16
_SHOWN = 80  # Characters of the line that shows how a file was decoded.
_NOT_ASCII = re.compile(r"[^\0-\x7f]")
_UNDECODED = re.compile("[\udc80-\udcff]")


class LineError(InputError):
    """A line of a file cannot be read as text."""

    def __init__(self, path: Path, line: int, problem: str) -> None:
        super().__init__(Message("{0}, line {1}: {2}", path, line, problem))
        self.line = line
        self.problem = problem


def check_unpacked(table: TableFile, packed: int, unpacked: int) -> None:
    """Refuse a file that unpacks to far more than its size."""
    if unpacked > max(ANY_RATIO_UP_TO, MAX_RATIO * packed):
        raise InputError(
            f"{table.path} unpacks to over {MAX_RATIO} times its size. If that is right, save it as plain CSV or JSON."
        )


def check_whole(table: TableFile, size: int) -> None:
    """Refuse a file that is too large to be held in memory at once."""
    if size > MAX_WHOLE:
        raise InputError(
            f"{table.path} holds over {MAX_WHOLE // 10**6:,} MB. Split it, or save it as JSON Lines or CSV."
        )


@contextmanager
def raw(table: TableFile) -> Iterator[tuple[IO[bytes], int]]:
    """Open a table's bytes as they are stored. Give the open file and its size."""
    try:
        with table.path.open("rb") if table.data is None else io.BytesIO(table.data) as file:
            if not file.seekable():
                raise InputError(f"{table.path} is a pipe. Send it to standard input, and name the file -.")
            size = file.seek(0, io.SEEK_END)
            file.seek(0)
            yield file, size
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{table.path} is cut off or damaged: {error}. Fetch or pack it again.") from error
    except OSError as error:
        raise unreadable(table.path, error) from error


def _head(file: IO[bytes], size: int) -> bytes:
    head = file.read(size)
    file.seek(0)
    return head


def _unpacked(file: IO[bytes]) -> IO[bytes]:
    return cast(IO[bytes], gzip.GzipFile(fileobj=file)) if _head(file, 2) == GZIP else file


class _Metered(io.BufferedIOBase):
    """A file's unpacked bytes. Each block is checked against the limits before any of its lines is read."""

    closed = False  # Looked up for every line, and quicker than the inherited property.

    def __init__(
        self, table: TableFile, file: IO[bytes], unpacked: IO[bytes], size: int, *, shows_progress: bool = True
    ) -> None:
        self._shows_progress = shows_progress
        self._table = table
        self._file = file
        self._unpacked = unpacked
        self._size = size
        self._counter = ContentCounter(table.path)

    def readable(self) -> bool:
        return True

    def read1(self, size: int = _BLOCK, /) -> bytes:
        block = self._unpacked.read(size)
        if self._shows_progress:
            advance(self._file.tell(), self._size)
        else:
            advance()
        self._counter.add_text(block)
        if self._unpacked is not self._file:
            check_unpacked(self._table, self._file.tell(), self._unpacked.tell())
            self._counter.add_unpacked(block, self._file.tell())
        return block


def start(table: TableFile) -> bytes:
    """Return the first block of a table's unpacked bytes."""
    with raw(table) as (file, _):
        return _unpacked(file).read(_BLOCK)


def _detected(table: TableFile) -> str:
    with raw(table) as (file, size):
        metered = _Metered(table, file, _unpacked(file), size, shows_progress=False)
        return text_encoding.detect(iter(metered.read1, b""))


@lru_cache(maxsize=100_000)  # A folder of texts has a file for each item.
def _detected_once(path: Path, *_version: int) -> str:
    """Return the encoding of a file, which is opened several times in one action."""
    return _detected(TableFile(path))


def encoding(table: TableFile) -> str:
    """Return Python's name for a table's encoding: the one that the user gave, or else the one that chardet finds."""
    if table.encoding:
        try:
            "".encode(table.encoding)  # Unlike `lookup`, this refuses codecs that are not for text.
        except (LookupError, ValueError):
            raise InputError(
                f"{quoted(table.encoding)} is not an encoding. Try cp1252, latin-1 or shift_jis."
            ) from None
        # The option may be meant for other files that are read with this one.
        return text_encoding.UTF8 if start(table).startswith(codecs.BOM_UTF8) else codecs.lookup(table.encoding).name
    if table.data is not None:
        return _detected(table)
    try:
        status = table.path.stat()
    except OSError as error:
        raise unreadable(table.path, error) from error
    return _detected_once(table.path, status.st_ino, status.st_size, status.st_mtime_ns)


def start_text(table: TableFile) -> str:
    """Return a table's first block as text, to recognise its format by. The rest of the file is not read."""
    block = start(table)
    if len(block) == _BLOCK:
        block = text_encoding.without_cut_character(block)
    name = encoding(table) if table.encoding else text_encoding.detect([block])
    return block.decode(name, "replace").removeprefix("\ufeff")


def encoding_note(table: TableFile) -> Message | None:
    """Name a text file's encoding and show a line in it, so that a wrong guess can be seen. UTF-8 needs no note."""
    name = encoding(table)
    if name.startswith(text_encoding.UTF8):
        return None
    named = Message("{0} was read as {1} text.", table.path.name, name)
    with suppress(LineError):  # Reading the rows says what is wrong.
        for number, line in enumerate(lines(table, MAX_WHOLE), 1):
            if not line.isascii() and (character := _NOT_ASCII.search(line)):
                begin = max(0, character.start() - _SHOWN // 2)
                excerpt = " ".join(line[begin : begin + _SHOWN].split())
                cure = Cure(
                    "If that is wrong, name the encoding with --encoding.",
                    window="If that is wrong, start again from the file, and set “Encoding” where you choose it.",
                )
                return joined([named, Message("Line {0} has {1}.", number, repr(excerpt)), cure])
    return named


def lines(table: TableFile, longest: int = MAX_LINE) -> Iterator[str]:
    """Yield a table's lines with their ends."""
    path = table.path
    name = encoding(table)
    try:
        with raw(table) as (file, size):
            metered = cast(IO[bytes], _Metered(table, file, _unpacked(file), size))
            decoded = io.TextIOWrapper(metered, name, errors="surrogateescape", newline="")
            for number, line in enumerate(iter(partial(decoded.readline, longest + 1), ""), 1):
                if len(line) > longest:
                    raise LineError(path, number, f"it is longer than {longest:,} characters. Split it.")
                if "\0" in line:
                    raise LineError(path, number, "it holds a NUL byte. Save the file as plain UTF-8 text.")
                if not line.isascii():
                    if _UNDECODED.search(line):
                        shown = "UTF-8" if name.startswith(text_encoding.UTF8) else name
                        raise LineError(path, number, Message("this is not {0} text. Save the file as UTF-8.", shown))
                    if number == 1:
                        line = line.removeprefix("\ufeff")
                yield line
    except UnicodeError as error:
        raise InputError(f"{path} is cut off or wrongly encoded: {error}. Save it again as UTF-8.") from error


def text(table: TableFile) -> str:
    """Return a table's whole text."""
    with raw(table) as (_, size):
        check_whole(table, size)
    length = 0
    parts: list[str] = []
    blocks: list[str] = []
    for line in lines(table, MAX_WHOLE + _BLOCK):  # So that the limit on the whole is the one that is named.
        parts.append(line)
        length += len(line)
        check_whole(table, length)
        if len(parts) > _BLOCK:  # A list of every line would take several times the room of the text.
            blocks.append("".join(parts))
            parts.clear()
    return "".join(blocks + parts)
