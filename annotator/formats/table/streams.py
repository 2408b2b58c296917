"""Opens a table's bytes and its text: unpacked, decoded, and within the limits."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO, NoReturn, cast

from annotator.base.errors import InputError
from annotator.base.files import unreadable
from annotator.base.messages import Cure, Message
from annotator.base.progress import advance
from annotator.base.words import quoted
from annotator.formats.table.row_limits import ContentCounter
from annotator.model.sources import TableFile

MAX_LINE = 50_000_000  # Characters.
MAX_WHOLE = 10**9  # Bytes of what cannot be read a row at a time.
MAX_RATIO = 200  # How many times its size a packed file may unpack to.
ANY_RATIO_UP_TO = 10**8  # Bytes that any packed file may unpack to.
GZIP = b"\x1f\x8b"
_BLOCK = 2**16
_BOMS = {codecs.BOM_UTF32_LE: "utf-32", codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16"}
_UNDECODED = re.compile("[\udc80-\udcff]")


class LineError(InputError):
    """A line of a file cannot be read as text."""

    def __init__(self, path: Path, line: int, problem: str) -> None:
        super().__init__(Message("{0}, line {1}: {2}", path, line, problem))
        self.line = line
        self.problem = problem


class EncodingError(LineError):
    """A line is not in the encoding that its file is read in."""

    def __init__(self, path: Path, line: int, encoding: str, cure: str) -> None:
        super().__init__(path, line, Message("this is not {0} text. {1}", encoding, cure))
        self.encoding = encoding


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

    def __init__(self, table: TableFile, file: IO[bytes], unpacked: IO[bytes], size: int) -> None:
        self._table = table
        self._file = file
        self._unpacked = unpacked
        self._size = size
        self._counter = ContentCounter(table.path)

    def readable(self) -> bool:
        return True

    def read1(self, size: int = _BLOCK, /) -> bytes:
        block = self._unpacked.read(size)
        advance(self._file.tell(), self._size)
        self._counter.add_text(block)
        if self._unpacked is not self._file:
            check_unpacked(self._table, self._file.tell(), self._unpacked.tell())
            self._counter.add_unpacked(block, self._file.tell())
        return block


def start(table: TableFile) -> bytes:
    """Return the first block of a table's unpacked bytes."""
    with raw(table) as (file, _):
        return _unpacked(file).read(_BLOCK)


def _encoding(table: TableFile, head: bytes) -> str:
    if marked := next((name for mark, name in _BOMS.items() if head.startswith(mark)), None):
        return marked
    if head.startswith(codecs.BOM_UTF8):
        return "UTF-8"
    # UTF-16 without its mark: the first names are ASCII, so every other byte is zero.
    halves = {"utf-16-le": (head[::2], head[1::2]), "utf-16-be": (head[1::2], head[::2])}
    wide = (name for name, (low, high) in halves.items() if len(head) > 3 and all(low) and not any(high))
    return table.encoding or next(wide, "UTF-8")


def _refuse_encoding(path: Path, number: int, line: str, encoding: str) -> NoReturn:
    """Refuse a line, and suggest the likeliest encoding. Legacy ones cannot be told apart, so none is assumed."""
    import chardet

    likely = "cp1252"
    reads = ""
    with suppress(UnicodeError, LookupError):
        data = line[:_BLOCK].encode(encoding, "surrogateescape")
        guess = chardet.detect(data)
        if guess["encoding"] and guess["confidence"] > 0.5:
            likely = codecs.lookup(guess["encoding"]).name
        reads = f", which reads it as {quoted(data.decode(likely).strip())}"
    cure = Cure(
        "Save the file as UTF-8, or name its encoding, as in --encoding {0}{1}.",
        likely,
        reads,
        window="Save the file as UTF-8, or type its encoding under “Options”, such as {0}{1}.",
    )
    raise EncodingError(path, number, encoding, cure)


def lines(table: TableFile, longest: int = MAX_LINE) -> Iterator[str]:
    """Yield a table's lines with their ends. It is UTF-8, or what a byte order mark or the user says."""
    path = table.path
    try:
        with raw(table) as (file, size):
            stream = _unpacked(file)
            encoding = _encoding(table, _head(stream, 8))
            metered = cast(IO[bytes], _Metered(table, file, stream, size))
            decoded = io.TextIOWrapper(metered, encoding, errors="surrogateescape", newline="")
            for number, line in enumerate(iter(partial(decoded.readline, longest + 1), ""), 1):
                if len(line) > longest:
                    raise LineError(path, number, f"it is longer than {longest:,} characters. Split it.")
                if "\0" in line:
                    raise LineError(path, number, "it holds a NUL byte. Save the file as plain UTF-8 text.")
                if not line.isascii():
                    if _UNDECODED.search(line):
                        _refuse_encoding(path, number, line, encoding)
                    if number == 1:
                        line = line.removeprefix("\ufeff")
                yield line
    except LookupError:
        raise InputError(f"{quoted(table.encoding)} is not an encoding. Try cp1252, latin-1 or shift_jis.") from None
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
