"""A row of any table, and what can be wrong with one."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, NoReturn, Self, TypeAlias

from annotator.base.errors import InputError
from annotator.base.messages import Message
from annotator.base.words import quoted
from annotator.formats.table import streams
from annotator.model.sources import TableFile
from annotator.model.values import to_json

MAX_LINE = streams.MAX_LINE


class TypedNumber(float):
    """A JSON fraction that remembers how it was typed, so that an answer `1.10` is shown as `1.10`."""

    text: str

    def __new__(cls, text: str) -> Self:
        number = super().__new__(cls, text)
        number.text = text
        return number


class Embedded(str):
    """The name of an image or a clip whose bytes the table itself holds."""

    data: bytes

    def __new__(cls, name: str, data: bytes) -> Self:
        embedded = super().__new__(cls, name)
        embedded.data = data
        return embedded


@dataclass(slots=True)  # Not frozen, which would make each of a million rows slower to build.
class TableRow:
    """A row's cells by column, and where in which file it stands."""

    source: str
    line: int
    cells: Mapping[str, Any]
    typed: bool  # From JSON. Every cell of a CSV file is text.
    unit: str = "line"  # What `line` counts.
    blanks_above: int = 0  # The blank rows between it and the row or header before it, in a grid of cells.

    @property
    def place(self) -> str:
        """Where the row stands, for a message."""
        return self.source if self.unit == "file" else f"{self.source}, {self.unit} {self.line}"

    def refuse(self, problem: str, column: str | None = None) -> NoReturn:
        """Raise a RowError about this row, or one of its cells."""
        raise RowError(self, problem, column)

    def text(self, column: str | None) -> str:
        """Return a cell as text, or "" if the row lacks it."""
        return as_text(self.cells.get(column)) if column else ""


class RowError(InputError):
    """A fault of one row, which leaves the others readable."""

    def __init__(self, row: TableRow, problem: str, column: str | int | None = None) -> None:
        """Say where the problem is. `column` is a name, or the number of a character in the line."""
        place = row.place
        if isinstance(column, int):
            place += f", character {column}"
        elif column:
            place += f", column {quoted(column)}"
        super().__init__(Message("{0}: {1}", place, problem))
        self.row = row


OnBad: TypeAlias = Callable[[RowError], None]


def raising(error: RowError) -> NoReturn:
    """Stop at a bad row. This is the default `OnBad`."""
    raise error


def as_text(value: object) -> str:
    """Return a cell as it was typed."""
    if isinstance(value, str):
        return value
    if isinstance(value, TypedNumber):
        return value.text
    return "" if value is None else to_json(value)


@lru_cache(maxsize=2**16)  # A wide table has thousands of columns, and each is also tried in pieces.
def plain_name(column: str) -> str:
    """Return a column's name without what people vary: case, and spaces, hyphens or underscores between words."""
    return re.sub(r"[\s_-]+", "", column).casefold()


def find_column(wanted: str, columns: Iterable[str]) -> str | None:
    """Return the column of this name, or else the first whose plain name is the same."""
    names = list(columns)
    if wanted in names:
        return wanted
    return next((name for name in names if plain_name(name) == plain_name(wanted)), None)


def lines(path: Path, encoding: str | None = None) -> Iterator[str]:
    """Return the lines of a text file with their ends."""
    return streams.lines(TableFile(path, encoding=encoding))
