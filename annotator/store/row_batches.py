"""Reads and writes many rows with one statement, which costs far less than one statement for each."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import chain, islice
from typing import Any, TypeVar

from annotator.store.file import File

T = TypeVar("T")
# Long transcripts must fit in memory so many at a time, and a statement takes at most 32,766 parameters.
SIZE = 256
_STAGED_FROM = 4096  # Rows. Fewer are not worth a temporary table.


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


def write(file: File, sql: str, rows: Iterable[Sequence[object]], *leading: object) -> None:
    """Run a statement in which `{rows}` stands for a VALUES clause, for all the rows and in their order.

    `leading` are the parameters that stand before that clause.
    """
    for piece in _pieces(list(rows)):
        values = ", ".join([_placeholders(len(piece[0]))] * len(piece))
        file.run(sql.replace("{rows}", f"VALUES {values}"), *leading, *chain.from_iterable(piece))


def insert_rows(file: File, table: str, names: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Insert rows that have a value for each of the named columns."""
    if len(rows) == 1:
        file.run(f"INSERT INTO {table} ({', '.join(names)}) VALUES {_placeholders(len(names))}", *rows[0])
    elif rows:
        insert(file, table, dict(zip(names, zip(*rows, strict=True), strict=True)))


def insert(file: File, table: str, columns: Mapping[str, Sequence[object]]) -> None:
    """Insert one or more rows, in order, that are given as a sequence for each column.

    Passing a value to SQLite costs about as much as storing it, so a column that holds one value is passed once.
    """
    varying: list[Sequence[object]] = []
    constants = []
    selected = []
    for column in columns.values():
        if varying and column[0] == column[-1] and column.count(column[0]) == len(column):
            constants.append(column[0])
            selected.append("?")
        else:
            varying.append(column)
            selected.append(f"column{len(varying)}")
    sql = f"INSERT INTO {table} ({', '.join(columns)}) SELECT {', '.join(selected)} FROM "
    rows = zip(*varying, strict=True)
    if len(varying[0]) < _STAGED_FROM:
        write(file, sql + "({rows})", rows, *constants)
        return
    # Each statement saves a copy of every page that it changes, which in an index of random ids is one for each row.
    file.run(f"CREATE TEMP TABLE staged ({', '.join(name for name in selected if name != '?')})")
    write(file, "INSERT INTO temp.staged {rows}", rows)
    file.run(sql + "temp.staged ORDER BY rowid", *constants)
    file.run("DROP TABLE temp.staged")
