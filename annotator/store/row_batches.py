"""Reads and writes many rows with one statement, which costs far less than one statement for each."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, TypeVar

from annotator.store.file import File

T = TypeVar("T")
# A batch of long transcripts must fit in memory, and a statement takes at most 32,766 parameters.
SIZE = 250


def split(values: Iterable[T]) -> Iterator[list[T]]:
    """Yield the values in lists of up to `SIZE`."""
    rest = iter(values)
    while batch := list(islice(rest, SIZE)):
        yield batch


def _placeholders(count: int) -> str:
    return "(" + ", ".join("?" * count) + ")"


def select(file: File, sql: str, keys: Iterable[object]) -> list[Any]:
    """Run a query in which `{keys}` stands for a list of keys, and return the rows for all of them.

    The keys are parameters and not JSON, which would cut a packet's id short at a null character.
    """
    rows = []
    for batch in split(keys):
        rows += file.rows(sql.format(keys=_placeholders(len(batch))), *batch)
    return rows


def write(file: File, sql: str, rows: Iterable[Sequence[object]]) -> None:
    """Run a statement in which `{rows}` stands for a VALUES clause, for all the rows and in their order."""
    for batch in split(rows):
        values = ", ".join([_placeholders(len(batch[0]))] * len(batch))
        file.run(sql.format(rows=f"VALUES {values}"), *chain.from_iterable(batch))
