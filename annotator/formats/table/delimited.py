"""CSV and its kin. Every cell is text, and stays as it was typed."""

import csv
import io
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import islice

from annotator.base.errors import InputError
from annotator.formats.table import cell_grid
from annotator.formats.table.rows import MAX_LINE, OnBad, RowError, TableRow, raising

_DELIMITERS = ",;\t|"
_DECLARED = re.compile(r"sep=(.)\s*")
MAX_COLUMNS = 100_000
MARK = "\ufeff"  # Excel reads UTF-8 only after it.
_LOOKAHEAD = 30
_MOST_REREADS = 10  # Of each line, on average, after quotes that did not end.
# A spreadsheet runs such a cell, unless an apostrophe leads it. A cell that has apostrophes there gains one more,
# so that reading can always take exactly one away.
_FORMULA = re.compile(r"'*(?:[\t\r\n]|\s*[=+\-@＝＋－＠])")
_NEGATIVE_NUMBER = re.compile(r"'*-[0-9]+(?:\.[0-9]+)?")


def _needs_guard(text: str) -> bool:
    return bool(_FORMULA.match(text)) and not _NEGATIVE_NUMBER.fullmatch(text)


def guard(text: str) -> str:
    """Put an apostrophe before a cell that a spreadsheet would run as a formula."""
    return "'" + text if _needs_guard(text) else text


def unguard(text: str) -> str:
    """Take away the apostrophe that `guard` put there."""
    return text[1:] if text.startswith("'") and _needs_guard(text) else text


def _is_written_here(lines: Iterator[str], delimiter: str) -> bool:
    """Tell whether an export has exactly these lines: CRLF, every cell quoted and every formula guarded."""
    if delimiter not in ",;":
        return False
    row_lines: list[str] = []

    def feed() -> Iterator[str]:
        for line in lines:
            row_lines.append(line)
            yield line

    try:
        for cells in csv.reader(feed(), delimiter=delimiter, strict=True):
            written = delimiter.join('"' + guard(unguard(cell)).replace('"', '""') + '"' for cell in cells)
            if "".join(row_lines).removesuffix("\r\n") != written:
                return False
            row_lines.clear()
    except csv.Error:
        return False
    return True


def has_tabbed_columns(start: str) -> bool:
    """Tell whether a text starts as a table with tabs: most of its rows have the same number of cells, two or more."""
    csv.field_size_limit(MAX_LINE)
    rows = _sample(list(io.StringIO(start, newline="")), "\t")[:_LOOKAHEAD]
    header = next((cells for cells in rows if cell_grid.filled(cells) > 1), None)
    return header is not None and sum(len(cells) == len(header) for cells in rows) > max(1, len(rows) / 2)


def _sample(head: list[str], delimiter: str) -> list[list[str]]:
    return [cells for cells in csv.reader(head, delimiter=delimiter) if not cell_grid.is_blank(cells)]


def delimiter_of(lines: Iterable[str]) -> str:
    """Return the delimiter that the first line declares, or else the one that cuts most first rows to one width.

    If that leaves the header whole, it is a comma.
    """
    head = list(islice(lines, _LOOKAHEAD))
    if head and (declared := _DECLARED.fullmatch(head[0])):
        return declared[1]

    def fit(delimiter: str) -> tuple[bool, int, int]:
        widths = [len(cells) for cells in _sample(head, delimiter)] or [1]
        usual = max(widths, key=lambda width: (widths.count(width), width))
        return usual > 1 and usual in widths[:4], widths.count(usual), usual

    fits = {delimiter: fit(delimiter) for delimiter in _DELIMITERS}
    best = max(fits, key=fits.__getitem__)
    return best if fits[best][0] else ","


def _has_quoting(lines: Callable[[], Iterator[str]]) -> bool:
    """Tell whether a tab-separated file quotes its cells.

    Spreadsheets do. Many data sets never do, and then a quote is part of the text.
    """
    # A spreadsheet ends its rows with CRLF, and the lines inside a cell with LF.
    shapes = ((line.count("\t"), line.endswith("\r\n"), line[-1] in "\r\n") for line in lines() if line.strip())
    tabs, crlf, _ = next((shape for shape in shapes if shape[0]), (0, False, False))  # Titles have no tabs.
    even = all(line_tabs == tabs and (line_crlf == crlf or not ended) for line_tabs, line_crlf, ended in shapes)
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
    source: str,
    lines: Callable[[], Iterator[str]],
    header: Sequence[str] | None = None,
    bad: OnBad = raising,
    *,
    marked: bool = False,
) -> Iterator[TableRow]:
    """Return the rows of a delimited file. `lines` starts the file anew each time it is called.

    `marked` says that the file starts with MARK, as those that `write` makes do. Only they lose their guards.
    """
    csv.field_size_limit(MAX_LINE)
    rest = lines()
    head = list(islice(rest, _LOOKAHEAD))
    delimiter = delimiter_of(head)
    if head and _DECLARED.fullmatch(head[0]):
        head[0] = "\n"
    is_guarded = cache(lambda: _is_written_here(lines(), delimiter))  # Asked only once a cell looks guarded.
    sample = _sample(head, delimiter)
    # Typed by hand as `a, b, c`. Otherwise a space at the start of a cell is its own.
    spaced = bool(sample) and len(sample[0]) > 1 and all(name.startswith(" ") for name in sample[0][1:])
    quote = '"' if delimiter != "\t" or _has_quoting(lines) else None

    def numbered() -> Iterator[tuple[int, list[str]]]:
        row_lines: list[str] = []  # The lines of the row that is being read.
        pending: deque[str] = deque(head)

        def feed() -> Iterator[str]:
            while line := pending.popleft() if pending else next(rest, ""):
                row_lines.append(line)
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
                    if marked and (len(row_lines) > 1 or "'" in row_lines[0]):
                        unguarded = [unguard(cell) if cell[:1] == "'" else cell for cell in cells]
                        yield line, unguarded if unguarded != cells and is_guarded() else cells
                    else:
                        yield line, cells
                    line += len(row_lines)
                    row_lines.clear()
                return
            except csv.Error as error:
                problem = (
                    f"a quoted cell does not end as it should ({error}). "
                    'Put the whole cell in quotes, and double each " inside it.'
                )
                bad(RowError(TableRow(source, line, {"text": row_lines[0].rstrip("\r\n")}, False), problem))
                reread += len(row_lines) - 1
                if reread > _MOST_REREADS * (line + len(row_lines) + len(pending) + _LOOKAHEAD):
                    raise InputError(f"{source}, line {line}: too many rows have this fault: {problem}") from None
                pending.extendleft(reversed(row_lines[1:]))  # The rows that the stray quote swallowed.
                line += 1
                row_lines.clear()

    return cell_grid.rows(source, numbered(), header, "line", bad)
