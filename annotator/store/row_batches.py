"""Reads and writes many rows with one statement, which costs far less than one statement for each."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import chain, islice
from typing import Any, TypeVar

from annotator.store.file import File

T = TypeVar("T")
# Long transcripts must fit in memory so many at a time, and a statement takes at most 32,766 parameters.
SIZE = 256


def split(values: Iterable[T]) -> Iterator[list[T]]:
    """Yield the values in lists of up to `SIZE`."""
    rest = iter(values)
    while batch := list(islice(rest, SIZE)):
        yield batch


def _pieces(values: list[T]) -> Iterator[list[T]]:
    """Yield the values in lists whose lengths are powers of 4. A statement is compiled anew for each length."""
    start = 0
    length = SIZE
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
