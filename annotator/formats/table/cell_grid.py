"""Finds the header in rows of cells, and names the cells below it."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice

from annotator.base.errors import InputError
from annotator.base.messages import Cure, Message, joined
from annotator.base.words import count, quoted
from annotator.formats.table.rows import OnBad, RowError, TableRow, plain_name

NO_HEADER = Cure(
    "If the file has no header, give --no-header, or name its columns with --header.",
    window="If the file has no header, say so under “Options”.",
)
_LOOKAHEAD = 30
_REPEAT = re.compile(r"(.+) \(repeat [0-9]+\)", re.DOTALL)
_MTURK_REVIEW = ["Approve", "Reject"]  # MTurk ends its header with these, and writes no cells for them.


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


def with_repeats_numbered(header: Sequence[str]) -> list[str]:
    """Return a header in which a name's later uses are `NAME (repeat 1)`, `NAME (repeat 2)` and so on."""
    taken = set(header)
    repeats: Counter[str] = Counter()
    seen: set[str] = set()
    names = []
    for name in header:
        own = name
        if name and name in seen:
            while own in taken:
                repeats[name] += 1
                own = f"{name} (repeat {repeats[name]})"
            taken.add(own)
        seen.add(name)
        names.append(own)
    return names


def repeated_names(header: Collection[str]) -> dict[str, str]:
    """Return the name that the file gives to each column that `with_repeats_numbered` has renamed."""
    matches = filter(None, map(_REPEAT.fullmatch, header))
    return {match[0]: match[1] for match in matches if match[1] in header}


def refuse_repeated(source: str, header: Collection[str], used: Iterable[str]) -> None:
    """Refuse a table if one of the columns that are `used` shares its name with another."""
    wanted = set(map(plain_name, used))
    for column, name in repeated_names(header).items():
        if wanted & {plain_name(column), plain_name(name)}:
            problem = Message("{0}: two columns are called {1}. Rename one.", source, quoted(name))
            raise InputError(joined([problem, NO_HEADER]))


def _without_blanks(numbered: Iterable[tuple[int, list[str]]]) -> Iterator[tuple[int, list[str], int]]:
    """Yield the numbered rows that are not blank, each with the number of blank rows just above it."""
    blanks = 0
    for line, cells in numbered:
        if any(map(str.strip, cells)):
            yield line, cells, blanks
            blanks = 0
        else:
            blanks += 1


def rows(
    source: str, numbered: Iterable[tuple[int, list[str]]], given_header: Sequence[str] | None, unit: str, bad: OnBad
) -> Iterator[TableRow]:
    """Yield the numbered rows of cells below the header, with each cell under its column's name.

    `given_header` stands in for a header. Where it is empty, the columns go by their numbers.
    """
    filled_rows = _without_blanks(numbered)
    head = list(islice(filled_rows, _LOOKAHEAD))
    if not head:
        return
    if given_header is None:
        titles = _titles([cells for _, cells, _ in head])
        _, first, _ = head[titles]
        head = head[titles + 1 :]
        header = [cell.strip() for cell in first]
    else:
        header = list(given_header) or [f"column {n}" for n in range(1, len(head[0][1]) + 1)]
    header = with_repeats_numbered(header)
    width = len(header)
    short_width = width - len(_MTURK_REVIEW) if header[-len(_MTURK_REVIEW) :] == _MTURK_REVIEW else None
    all_named = all(header)
    last_named = max((n for n, name in enumerate(header, 1) if name), default=0)
    for line, cells, blanks in chain(head, filled_rows):
        if len(cells) == short_width:
            cells = [*cells, *[""] * len(_MTURK_REVIEW)]
        if all_named and len(cells) == width:
            yield TableRow(source, line, dict(zip(header, cells, strict=False)), False, unit, blanks)
        elif len(cells) < last_named or filled(cells[width:]):
            problem = (
                f"the row has {count(len(cells), 'cell')} and the header has {width}. "
                "Give each row a cell for each column, in quotes where it holds the separator."
            )
            bad(RowError(TableRow(source, line, {"cells": cells}, False, unit), problem))
        else:
            pairs = enumerate(zip(header, cells, strict=False), 1)
            by_name = {name or f"column {n}": cell for n, (name, cell) in pairs if name or cell}
            yield TableRow(source, line, by_name, False, unit, blanks)
