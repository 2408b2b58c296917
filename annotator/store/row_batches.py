"""Reads and writes many rows with one statement, which costs far less than one statement for each."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import chain, islice
from typing import Any, TypeVar

from annotator.store.file import File

T = TypeVar("T")
# Long transcripts must fit in memory so many at a time, and a statement takes at most 32,766 parameters.
SIZE = 256
_MOST_OF_COLUMNS = 1024  # Rows in a statement of `write_columns`. SQLite saves each page that a statement changes.


def split(values: Iterable[T]) -> Iterator[list[T]]:
    """Yield the values in lists of up to `SIZE`."""
    rest = iter(values)
    while batch := list(islice(rest, SIZE)):
        yield batch


def _pieces(values: Sequence[T], length: int = SIZE) -> Iterator[Sequence[T]]:
    """Yield the values in slices whose lengths are powers of 4. A statement is compiled anew for each length."""
    start = 0
    while start < len(values):
        while start + length > len(values):
            length //= 4
        yield values[start : start + length]
        start += length


@cache
def _placeholders(count: int) -> str:
    return "(" + ", ".join("?" * count) + ")"


def select(file: File, sql: str, keys: Iterable[object]) -> list[Any]:
    """Run a query in which `{keys}` stands for a list of keys, and return the rows for all of them.

    The keys are parameters and not JSON, which would cut a packet's id short at a null character.
    """
    rows = []
    for piece in _pieces(list(keys)):
        rows += file.rows(sql.replace("{keys}", _placeholders(len(piece))), *piece)
    return rows


def write(file: File, sql: str, rows: Iterable[Sequence[object]]) -> None:
    """Run a statement in which `{rows}` stands for a VALUES clause, for all the rows and in their order."""
    for piece in _pieces(list(rows)):
        values = ", ".join([_placeholders(len(piece[0]))] * len(piece))
        file.run(sql.replace("{rows}", f"VALUES {values}"), *chain.from_iterable(piece))


def write_columns(file: File, sql: str, columns: Sequence[Sequence[object]]) -> None:
    """Run a statement in which `{rows}` stands for a SELECT of `column1`, `column2` and so on, for all rows in order.

    Passing a value to SQLite costs about as much as storing it, so a column that holds one value is passed once.
    """
    if not columns or not columns[0]:
        return
    varying: list[Sequence[object]] = []
    constants = []
    selected = []
    for number, column in enumerate(columns, 1):
        if varying and column[0] == column[-1] and column.count(column[0]) == len(column):
            constants.append(column[0])
            selected.append(f"? AS column{number}")
        else:
            varying.append(column)
            selected.append(f"given.column{len(varying)} AS column{number}")
    for piece in _pieces(list(zip(*varying, strict=True)), _MOST_OF_COLUMNS):
        values = ", ".join([_placeholders(len(varying))] * len(piece))
        rows = f"SELECT {', '.join(selected)} FROM (VALUES {values}) AS given"
        file.run(sql.replace("{rows}", rows), *constants, *chain.from_iterable(piece))
