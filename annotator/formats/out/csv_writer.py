"""Writes CSV that is safe to open in a spreadsheet. It works by column, and converts a repeated value once."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice, repeat
from operator import is_
from typing import Any, TextIO

from annotator.base.errors import InputError
from annotator.base.words import quoted
from annotator.formats.table.delimited import MARK, guard
from annotator.formats.table.rows import as_text

_BATCH = 500  # Rows.
_LINE_END = "\r\n"


def _cell(value: object) -> str:
    """Return a cell, always quoted: a spreadsheet that splits at semicolons could otherwise find a formula in it."""
    return '"' + guard(as_text(value)).replace('"', '""') + '"'


def _cells(values: Sequence[object]) -> list[str]:
    """Return the cells of a column. Values are told apart by identity, since 1, 1.0 and True are equal."""
    if all(map(is_, values, repeat(values[0]))):
        return [_cell(values[0])] * len(values)
    identities = list(map(id, values))
    cells = {identity: _cell(value) for identity, value in dict(zip(identities, values, strict=True)).items()}
    return list(map(cells.__getitem__, identities))


def _refuse_nul(rows: Sequence[Mapping[str, Any]], first_number: int) -> None:
    """Refuse the first cell with a NUL: readers of CSV refuse one, or end the cell at it."""
    for number, row in enumerate(rows, first_number):
        for column, value in row.items():
            if isinstance(value, str) and "\0" in value:
                raise InputError(
                    f"Row {number}, column {quoted(column)} holds a NUL character, which CSV cannot. "
                    "Export to .jsonl, .xlsx or .parquet instead."
                )


def write(
    rows: Iterable[Mapping[str, Any]],
    columns: Sequence[str],
    out: TextIO,
    titles: Mapping[str, str] | None = None,
    delimiter: str = ",",
) -> int:
    """Write the rows under a line of headings, and return their number."""
    out.write(MARK + delimiter.join(_cell((titles or {}).get(column, column)) for column in columns) + _LINE_END)
    written = 0
    rest = iter(rows)
    while batch := list(islice(rest, _BATCH)):
        by_column = [_cells([row.get(column) for row in batch]) for column in columns]
        text = _LINE_END.join(map(delimiter.join, zip(*by_column, strict=True))) + _LINE_END
        if "\0" in text:
            _refuse_nul(batch, written + 2)
        out.write(text)
        written += len(batch)
    return written
