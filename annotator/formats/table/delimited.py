"""CSV and its kin. Every cell is text, and stays as it was typed."""

import csv
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, TextIO

from annotator.base.errors import InputError
from annotator.formats.table import cell_grid
from annotator.formats.table.rows import MAX_LINE, OnBad, RowError, TableRow, as_text, raising

_DELIMITERS = ",;\t|"
MAX_COLUMNS = 100_000
_LOOKAHEAD = 30
_MOST_REREADS = 10  # Of each line, on average, after quotes that did not end.
# A spreadsheet runs such a cell, unless an apostrophe leads it. A cell that has apostrophes there gains one more,
# so that reading can always take exactly one away.
_FORMULA = re.compile(r"'*(?:[\t\r\n]|\s*[=+\-@＝＋－＠])")
_NEGATIVE_NUMBER = re.compile(r"'*-[0-9]+(?:\.[0-9]+)?")


def _needs_guard(text: str) -> bool:
    return bool(_FORMULA.match(text)) and not _NEGATIVE_NUMBER.fullmatch(text)


def guard(text: str) -> str:
    return "'" + text if _needs_guard(text) else text


def unguard(text: str) -> str:
    return text[1:] if text.startswith("'") and _needs_guard(text) else text


def _sample(head: list[str], delimiter: str) -> list[list[str]]:
    return [cells for cells in csv.reader(head, delimiter=delimiter) if not cell_grid.is_blank(cells)]


def _delimiter(head: list[str]) -> str:
    """The one that cuts the most of the first rows to one width; a comma if that leaves the header whole."""

    def fit(delimiter: str) -> tuple[bool, int, int]:
        widths = [len(cells) for cells in _sample(head, delimiter)] or [1]
        usual = max(widths, key=lambda width: (widths.count(width), width))
        return usual > 1 and usual in widths[:4], widths.count(usual), usual

    fits = {delimiter: fit(delimiter) for delimiter in _DELIMITERS}
    best = max(fits, key=fits.__getitem__)
    return best if fits[best][0] else ","


def _has_quoting(lines: Callable[[], Iterator[str]]) -> bool:
    """Spreadsheets quote tab-separated cells. Many data sets never do, and then a quote is part of the text."""
    # A spreadsheet ends its rows with CRLF, and the lines inside a cell with LF.
    shapes = ((line.count("\t"), line.endswith("\r\n"), line[-1] in "\r\n") for line in lines() if line.strip())
    tabs, crlf, _ = next((shape for shape in shapes if shape[0]), (0, False, False))  # Titles have no tabs.
    even = all(one == tabs and (ending == crlf or not ended) for one, ending, ended in shapes)
    # Where every line is a whole row, quoting that fails, or that joins lines or cells, was not meant.
    reader = csv.reader(lines(), delimiter="\t", strict=True)
    try:
        for number, cells in enumerate(reader, 1):
            if even and (reader.line_num != number or any("\t" in cell for cell in cells)):
                return _quotes_every_cell(lines())
    except csv.Error:
        return False
    return True


def _quotes_every_cell(lines: Iterator[str]) -> bool:
    return all(cell.startswith('"') and cell.endswith('"') for cell in next(lines).strip().split("\t"))


def read(
    source: str, lines: Callable[[], Iterator[str]], header: Sequence[str] | None = None, bad: OnBad = raising
) -> Iterator[TableRow]:
    """`lines` starts the file anew each time."""
    csv.field_size_limit(MAX_LINE)
    rest = lines()
    head = list(islice(rest, _LOOKAHEAD))
    if head and (declared := re.fullmatch(r"sep=(.)\s*", head[0])):
        delimiter = declared[1]
        head[0] = "\n"
    else:
        delimiter = _delimiter(head)
    sample = _sample(head, delimiter)
    # Typed by hand as `a, b, c`. Otherwise a space at the start of a cell is its own.
    spaced = bool(sample) and len(sample[0]) > 1 and all(name.startswith(" ") for name in sample[0][1:])
    quote = '"' if delimiter != "\t" or _has_quoting(lines) else None

    def numbered() -> Iterator[tuple[int, list[str]]]:
        taken: list[str] = []  # The lines of the row that is being read.
        again: deque[str] = deque(head)

        def feed() -> Iterator[str]:
            while line := again.popleft() if again else next(rest, ""):
                taken.append(line)
                yield line

        line = 1
        reread = 0
        while True:
            try:
                for cells in csv.reader(
                    feed(), delimiter=delimiter, quotechar=quote, skipinitialspace=spaced, strict=True
                ):
                    if len(cells) > MAX_COLUMNS:
                        raise InputError(f"{source}, line {line}: it has over {MAX_COLUMNS:,} cells. Split it.")
                    if len(taken) > 1 or "'" in taken[0]:
                        yield line, [unguard(cell) if cell[:1] == "'" else cell for cell in cells]
                    elif cells:
                        yield line, cells
                    line += len(taken)
                    taken.clear()
                return
            except csv.Error as error:
                problem = (
                    f"a quoted cell does not end as it should ({error}). "
                    'Put the whole cell in quotes, and double each " inside it.'
                )
                bad(RowError(TableRow(source, line, {"text": taken[0].rstrip("\r\n")}, False), problem))
                reread += len(taken) - 1
                if reread > _MOST_REREADS * (line + len(taken) + len(again) + _LOOKAHEAD):
                    raise InputError(f"{source}, line {line}: too many rows have this fault: {problem}") from None
                again.extendleft(reversed(taken[1:]))  # The rows that the stray quote swallowed.
                line += 1
                taken.clear()

    return cell_grid.rows(source, numbered(), header, "line", bad)


def write(rows: Iterable[Mapping[str, Any]], columns: Sequence[str], out: TextIO) -> int:
    out.write("\ufeff")  # Excel reads UTF-8 only after this mark.
    # Always quoted: a spreadsheet that splits at semicolons could otherwise find a formula inside a cell.
    writer = csv.writer(out, quoting=csv.QUOTE_ALL)
    writer.writerow(map(guard, columns))
    written = 0
    for row in rows:
        writer.writerow(guard(as_text(row.get(column))) for column in columns)
        written += 1
    return written
