"""A table as one sheet of an Excel workbook. Text stays text, whatever it starts with."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from annotator.base.errors import InputError
from annotator.base.words import quoted
from annotator.formats.table.rows import as_text

MAX_ROWS = 1_048_576
MAX_COLUMNS = 16_384
MAX_CELL = 32_767  # UTF-16 units.
_CURE = "Export to .csv, .jsonl or .parquet instead."
# What XML cannot hold, and an underscore that would be read as the start of an escape.
_ESCAPED = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9a-fA-F]{4}[_\x00-\x08\x0b-\x1f\ufffe\uffff])")


def _escape(text: str) -> str:
    return _ESCAPED.sub(lambda match: f"_x{ord(match[0]):04X}_", text)


def _is_exact_number(value: object, text: str) -> bool:
    """Tell whether a sheet would show a number as it is typed. It keeps 15 digits, and forgets their form."""
    return isinstance(value, int | float) and not isinstance(value, bool) and len(text) < 18 and f"{value:.15g}" == text


def write(rows: Iterable[Mapping[str, Any]], columns: Sequence[str], path: Path) -> int:
    """Write the rows, and return their number."""
    import xlsxwriter

    if len(columns) > MAX_COLUMNS:
        raise InputError(f"The table has {len(columns):,} columns, and a sheet holds {MAX_COLUMNS:,}. {_CURE}")
    with TemporaryDirectory(prefix=".", suffix=".part", dir=path.parent) as spool:
        book = xlsxwriter.Workbook(str(path), {"constant_memory": True, "tmpdir": spool, "use_zip64": True})
        sheet = book.add_worksheet()
        # XlsxWriter's own escaping misses sequences that share an underscore, such as _x0041_x0042_.
        sheet._escape_control_characters = _escape
        try:
            written = _fill(book, sheet, rows, columns)
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None
        finally:
            sheet._opt_close()  # Windows removes no open file.
    return written


def _fill(book: Any, sheet: Any, rows: Iterable[Mapping[str, Any]], columns: Sequence[str]) -> int:
    # In the Text format, a cell does not turn into a formula or a date when somebody edits it either.
    plain = book.add_format({"num_format": "@"})
    bold = book.add_format({"num_format": "@", "bold": True})

    def put(row: int, column: int, value: object) -> None:
        text = as_text(value)
        if _is_exact_number(value, text):
            sheet.write_number(row, column, value)
        elif len(text) > MAX_CELL // 2 and (length := len(text.encode("utf-16-le")) // 2) > MAX_CELL:
            raise InputError(
                f"Row {row + 1}, column {quoted(columns[column])} has {length:,} characters, "
                f"and a cell of a sheet holds {MAX_CELL:,}. {_CURE}"
            )
        elif text:
            sheet.write_string(row, column, text, plain if row else bold)

    sheet.freeze_panes(1, 0)
    for column, name in enumerate(columns):
        put(0, column, name)
    written = 0
    for written, row in enumerate(rows, 1):
        if written >= MAX_ROWS:
            raise InputError(f"The table has more rows than the {MAX_ROWS - 1:,} that a sheet holds. {_CURE}")
        for column, name in enumerate(columns):
            put(written, column, row.get(name))
    return written
