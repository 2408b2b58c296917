"""The JSON Lines of a released table, kept as pieces of text that many lines can share."""

from collections.abc import Iterator, Mapping
from typing import Any

from annotator.formats.table import jsonl

LINE_END = "}\n"
_PIECES_AT_ONCE = 5000


def members(cells: Mapping[str, Any]) -> str:
    """Return some cells as they stand between the braces of a line."""
    return jsonl.line(cells)[1 : -len(LINE_END)]


class TableLines:
    """The lines of one table."""

    def __init__(self) -> None:
        self._pieces: list[str] = []
        self._count = 0

    def add(self, *pieces: str) -> None:
        """Add a line. Its last piece ends it."""
        self._pieces += pieces
        self._count += 1

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[str]:
        start = 0
        for end, piece in enumerate(self._pieces, 1):
            if piece.endswith("\n"):
                yield "".join(self._pieces[start:end])
                start = end

    def encoded(self) -> Iterator[bytes]:
        """Yield the bytes of all lines, many at a time."""
        for start in range(0, len(self._pieces), _PIECES_AT_ONCE):
            yield "".join(self._pieces[start : start + _PIECES_AT_ONCE]).encode()
