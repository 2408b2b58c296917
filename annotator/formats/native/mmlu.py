"""MMLU: a CSV file for each subject with no header, of a question, four options and the key."""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import dropwhile, islice

from annotator.base.errors import InputError
from annotator.formats.native.base import Dataset, NativeFormat, NativeItem, NativeRead
from annotator.formats.native.files import TITLES, Head
from annotator.formats.table import cell_grid
from annotator.formats.table.rows import TableRow, lines

_KEYS = ("A", "B", "C", "D")
_CELLS = 6


def _fits(cells: Sequence[str]) -> bool:
    return len(cells) >= _CELLS and cells[_CELLS - 1].strip() in _KEYS and not any(cells[_CELLS:])


def _is_title(cells: Sequence[str]) -> bool:
    return cell_grid.filled(cells) < 2


def _delimiter(head: Head) -> str | None:
    """Return the delimiter with which a file's first row fits the format, if any does."""
    if head.suffix != ".csv":
        return None
    for delimiter in ",;\t":
        with suppress(csv.Error):
            rows = csv.reader(head.text.splitlines(keepends=True), delimiter=delimiter, skipinitialspace=True)
            first = next(dropwhile(_is_title, islice(rows, TITLES)), [])
            if _fits(first) and tuple(first[2:_CELLS]) != _KEYS:  # That would be a header.
                return delimiter
    return None


def _rows(head: Head, encoding: str | None) -> Iterator[TableRow]:
    reader = csv.reader(
        lines(head.path, encoding), delimiter=_delimiter(head) or ",", strict=True, skipinitialspace=True
    )
    try:
        for cells in dropwhile(_is_title, reader):
            if any(map(str.strip, cells)):
                by_name = dict(zip(("question", "a", "b", "c", "d", "key"), cells, strict=False))
                row = TableRow(str(head.path), reader.line_num, by_name, False)
                if not _fits(cells):
                    row.refuse("this is not a question, four options and a key from A to D. Correct the row.")
                yield row
    except csv.Error as error:
        raise InputError(f"{head.path}, line {reader.line_num}: {error}. Correct the row's quotes.") from None


def _read(reading: NativeRead) -> Dataset:
    examples = []
    for head in reading.heads:
        subject = re.sub("_(test|dev|val)$", "", head.stem)
        for number, row in enumerate(reading.following(_rows(head, reading.encoding))):
            fields = {name: text for name, text in row.cells.items() if name != "key"}
            key = row.cells["key"].strip().lower()
            examples.append(
                NativeItem(row, f"{head.stem}/{number}", fields, metadata={"subject": subject}, labels={"answer": key})
            )
    # Options such as "All of the above" need their order.
    return Dataset(examples, "question-audit", changes={"answer": {"shuffle": False}})


FORMAT = NativeFormat("MMLU", lambda head: _delimiter(head) is not None, _read)
