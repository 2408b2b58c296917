"""Refuses a file that holds far more rows than its size accounts for. A row costs time however short it is."""

from pathlib import Path

from annotator.base.errors import InputError

FREE_ROWS = 1_200_000  # Any file may hold so many. A spreadsheet can export 1,048,576 empty ones.
ROWS_PER_BYTE = 5
CELLS_PER_ROW = 10  # So many cells take about as long to read as a row does.
_SEPARATORS = b",;\t|"
_BLANK = _SEPARATORS + b' \r\n"\0'  # All that an empty row is made of. The zero is UTF-16's.
_OPENINGS = b"[{<"  # Of JSON's lists and objects, and of XML's tags.
_UNCOUNTED = bytes(byte for byte in range(256) if byte not in _SEPARATORS + _OPENINGS)


def check_packed(path: Path, packed_size: int, rows: int, cells: int) -> None:
    """Refuse a packed file of that size if it unpacks to too many rows and cells."""
    if rows + cells // CELLS_PER_ROW > max(FREE_ROWS, ROWS_PER_BYTE * packed_size):
        raise InputError(
            f"{path} unpacks to over {FREE_ROWS:,} rows or values, and over {ROWS_PER_BYTE} for each of its bytes. "
            "If that is right, save it as plain CSV or JSON."
        )


class ContentCounter:
    """Counts what a file's bytes hold, a block at a time and without parsing them."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lines = 0
        self._content = 0  # Bytes that are not blank.
        self._openings = 0
        self._separators = 0

    def add_text(self, block: bytes) -> None:
        """Count a block's lines, and refuse the file once nearly all of them are empty."""
        returns = block.count(b"\r") if b"\r" in block else 0
        self._lines += max(block.count(b"\n"), returns)
        if self._lines <= self._content:
            return  # Earlier text outweighs them, which spares most blocks of an ordinary file the count.
        self._content += len(block.translate(None, _BLANK))
        if self._lines - self._content > FREE_ROWS:
            raise InputError(
                f"{self._path} has over {FREE_ROWS:,} lines that are empty or hold only separators. Delete them."
            )

    def add_unpacked(self, block: bytes, packed_size: int) -> None:
        """Count a block's values, and refuse the file once they are too many for its packed bytes."""
        marks = block.translate(None, _UNCOUNTED)
        openings = len(marks.translate(None, _SEPARATORS))
        self._openings += openings
        self._separators += len(marks) - openings
        check_packed(self._path, packed_size, self._lines + self._openings, self._separators)
