"""Finds the header in rows of cells, and names the cells below it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from annotator.base.errors import InputError
from annotator.base.messages import Cure, joined
from annotator.base.words import count, quoted
from annotator.formats.table.rows import OnBad, RowError, TableRow

NO_HEADER = Cure(
    "If the file has no header, give --no-header, or name its columns with --header.",
    window="If the file has no header, say so under “Options”.",
)
_LOOKAHEAD = 30


def filled(cells: Sequence[str]) -> int:
    """Count the cells that are not blank."""
    return sum(1 for cell in cells if cell.strip())


def is_blank(cells: Sequence[str]) -> bool:
    """Tell whether every cell is blank."""
    return not any(map(str.strip, filter(None, cells)))


def _titles(sample: list[list[str]]) -> int:
    """Count the title rows at the top. A title is a row with one cell, above rows that have more."""
    wide = [n for n, cells in enumerate(sample) if filled(cells) > 1]
    if len(wide) < max(2, len(sample) / 2):
        return 0
    return next(n for n, cells in enumerate(sample) if filled(cells) > 1 or not cells[0].strip())


def rows(
    source: str, numbered: Iterable[tuple[int, list[str]]], given_header: Sequence[str] | None, unit: str, bad: OnBad
) -> Iterator[TableRow]:
    """Yield the numbered rows of cells below the header, with each cell under its column's name.

    `given_header` stands in for a header. Where it is empty, the columns go by their numbers.
    """
    numbered = (row for row in numbered if any(map(str.strip, row[1])))
    head = list(islice(numbered, _LOOKAHEAD))
    if not head:
        return
    if given_header is None:
        titles = _titles([cells for _, cells in head])
        line, first = head[titles]
        head = head[titles + 1 :]
        header = [cell.strip() for cell in first]
    else:
        line = head[0][0]
        header = list(given_header) or [f"column {n}" for n in range(1, len(head[0][1]) + 1)]
    if twice := [name for name, times in Counter(header).items() if name and times > 1]:
        problem = f"{source}, {unit} {line}: two columns are called {quoted(twice[0])}. Rename one."
        raise InputError(joined([problem, NO_HEADER]))
    width = len(header)
    all_named = all(header)
    last_named = max((n for n, name in enumerate(header, 1) if name), default=0)
    for line, cells in chain(head, numbered):
        if all_named and len(cells) == width:
            yield TableRow(source, line, dict(zip(header, cells, strict=False)), False, unit)
        elif len(cells) < last_named or filled(cells[width:]):
            problem = (
                f"the row has {count(len(cells), 'cell')} and the header has {width}. "
                "Give each row a cell for each column, in quotes where it holds the separator."
            )
            bad(RowError(TableRow(source, line, {"cells": cells}, False, unit), problem))
        else:
            pairs = enumerate(zip(header, cells, strict=False), 1)
            by_name = {name or f"column {n}": cell for n, (name, cell) in pairs if name or cell}
            yield TableRow(source, line, by_name, False, unit)
