"""A sheet of an xlsx workbook. Like a CSV file's, its cells are text, though each knows if it was not."""

import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, time
from typing import IO

from defusedxml import ElementTree
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from annotator.base.errors import InputError
from annotator.base.messages import Cure, Message
from annotator.base.progress import advance
from annotator.base.words import listed, quoted, suggestion
from annotator.formats.table import cell_grid, streams, typed_values
from annotator.formats.table.archives import Members
from annotator.formats.table.rows import OnBad, TableRow, raising
from annotator.formats.table.typed_text import TypedText
from annotator.model.sources import TableFile

MAX_CELLS = 50_000_000  # From the first to the last one used, since the reader holds the empty ones too.
_PLACE = re.compile(rb"""c r=["']([A-Z]{1,3})([0-9]{1,7})""")
_FAR_PLACE = re.compile(rb"""c r=["'][A-Z](?:[A-Z]|[0-9]{7})""")  # Past column Z or row 999,999.
_CELL_NAME = re.compile(r"([A-Z]+)([0-9]+)")
_STYLES = "xl/styles.xml"
_STRING_END = re.compile(rb"</(?:\w+:)?si>")
_STRING_USE = re.compile(rb"""t=["']s["'][^<>]{0,200}>\s*<(?:\w+:)?v>([0-9]{1,9})""")
_UNREADABLE = (CalamineError, zipfile.BadZipFile, RuntimeError, SyntaxError, KeyError, ValueError)
_LEAST_CELL = len('<c t="s"><v>0</v></c>')


def _text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        # A sheet has no whole numbers, and shows 15 digits of a fraction.
        return str(int(value)) if value.is_integer() and abs(value) < 1e16 else f"{value:.15g}"
    return typed_values.moment(value) if isinstance(value, date | time) else str(value)


def _span(archive: zipfile.ZipFile, name: str) -> int:
    """Count the cells from A1 to the furthest row and column that a part names."""
    last_row = 0
    columns: set[bytes] = set()
    with archive.open(name) as part:
        while block := part.read(2**20):
            advance()
            places = _PLACE.findall(block)
            columns.update(letters for letters, _ in places)
            last_row = max([last_row, *map(int, {row for _, row in places})])
    return last_row * max((_column_number(letters.decode()) for letters in columns), default=0)


def _repeated_text(archive: zipfile.ZipFile) -> int:
    """Count the bytes of the shared strings once for each cell that uses them, as the reader will hold them."""
    names = archive.namelist()
    tables = [name for name in names if name.lower().endswith("sharedstrings.xml")]
    lengths = [len(entry) for name in tables for entry in _STRING_END.split(archive.read(name))]
    most_uses = sum(member.file_size for member in archive.infolist()) // _LEAST_CELL
    if max(lengths, default=0) * most_uses <= streams.MAX_WHOLE:
        return 0  # It cannot matter, so the sheets are spared a second reading.
    total = 0
    for name in names:
        with archive.open(name) as part:
            while block := part.read(2**20):
                advance()
                uses = Counter(_STRING_USE.findall(block))
                total += sum(lengths[int(index)] * times for index, times in uses.items() if int(index) < len(lengths))
    return total


def _check_size(table: TableFile, file: IO[bytes], size: int) -> None:
    with zipfile.ZipFile(file) as archive:
        members = Members(table.path, archive, size)
        streams.check_unpacked(table, size, members.unpacked_size)
        streams.check_whole(table, members.unpacked_size)
        # Every block is read, so that all of the file is counted. Only a part with far cells needs measuring.
        far_parts = {name for name in archive.namelist() for block in members.blocks(name) if _FAR_PLACE.search(block)}
        if sum(_span(archive, name) for name in far_parts) > MAX_CELLS:
            raise InputError(
                f"{table.path}: its sheets span over {MAX_CELLS:,} cells. Delete its stray cells, or save as CSV."
            )
        streams.check_whole(table, _repeated_text(archive))
    file.seek(0)


def _visible(book: CalamineWorkbook) -> list[str]:
    return [entry.name for entry in book.sheets_metadata if entry.visible == SheetVisibleEnum.Visible]


def several_sheets(table: TableFile) -> dict[str, int]:
    """Return the number of rows of each visible sheet that has cells, if there are several."""
    with streams.raw(table) as (file, size), suppress(*_UNREADABLE):  # Reading it says what is wrong.
        with zipfile.ZipFile(file) as archive:
            if sum("worksheets/" in name and name.endswith(".xml") for name in archive.namelist()) == 1:
                return {}
        _check_size(table, file, size)
        book = CalamineWorkbook.from_filelike(file)
        visible = _visible(book)
        heights = {name: book.get_sheet_by_name(name).height for name in visible if len(visible) > 1}
        filled = {name: height for name, height in heights.items() if height}
        return filled if len(filled) > 1 else {}
    return {}


def sheet_name(table: TableFile) -> str:
    """Return the name of the sheet that a workbook's rows were read from."""
    with streams.raw(table) as (file, _):
        book = CalamineWorkbook.from_filelike(file)
        return book.sheet_names[0] if len(book.sheet_names) == 1 else _sheet(table, book).name


def _sheet(table: TableFile, book: CalamineWorkbook) -> CalamineSheet:
    """Return the sheet that the user named, or else the only visible one that has cells."""
    if table.sheet is not None:
        if table.sheet not in book.sheet_names:
            known = suggestion(table.sheet, book.sheet_names)
            raise InputError(f"{table.path} has no sheet {quoted(table.sheet)}. {known}")
        return book.get_sheet_by_name(table.sheet)
    filled = [sheet for sheet in map(book.get_sheet_by_name, _visible(book)) if sheet.height]
    if len(filled) > 1:
        names = listed(sheet.name for sheet in filled)
        cure = Cure("Choose with --sheet.", window="Type one under “Options”.")
        raise InputError(Message("{0} has the sheets {1}. {2}", table.path, names, cure))
    return filled[0] if filled else book.get_sheet_by_index(0)


def _column_number(letters: str) -> int:
    """Return the number of a sheet's column, from 1 for A."""
    return sum((ord(letter) - ord("A") + 1) * 26**n for n, letter in enumerate(reversed(letters)))


def _padding_styles(archive: zipfile.ZipFile) -> dict[str, int]:
    """Return the number of digits that each padding style shows."""
    if _STYLES not in archive.namelist():
        return {}
    root = ElementTree.fromstring(archive.read(_STYLES))
    codes = {
        element.get("numFmtId"): element.get("formatCode", "") for element in root.iterfind("{*}numFmts/{*}numFmt")
    }
    used = (codes.get(element.get("numFmtId"), "") for element in root.iterfind("{*}cellXfs/{*}xf"))
    return {str(style): len(code) for style, code in enumerate(used) if re.fullmatch("00+", code)}


def _sheet_part(archive: zipfile.ZipFile, sheet: str) -> str:
    """Return the name of the archive's member that holds a sheet."""
    book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    entry = next(element for element in book.iterfind("{*}sheets/{*}sheet") if element.get("name") == sheet)
    link = next(value for key, value in entry.items() if key.endswith("}id"))
    target = next(element.get("Target", "") for element in links if element.get("Id") == link)
    return target[1:] if target.startswith("/") else f"xl/{target}"


def _padded_widths(file: IO[bytes], sheet: str) -> dict[int, dict[int, int]]:
    """Return the digits that each padded cell shows, by row and then by column, both from 1.

    Ids and postal codes are often formatted with leading zeros. The reader of values gives no formats,
    so they are looked up here.
    """
    by_row: dict[int, dict[int, int]] = {}
    with zipfile.ZipFile(file) as archive:
        if styles := _padding_styles(archive):
            with archive.open(_sheet_part(archive, sheet)) as part:
                for _, element in ElementTree.iterparse(part):
                    if element.tag.endswith("}row"):
                        advance()
                        element.clear()
                    elif element.get("s") in styles and (place := _CELL_NAME.fullmatch(element.get("r", ""))):
                        by_row.setdefault(int(place[2]), {})[_column_number(place[1])] = styles[element.get("s")]
    return by_row


def read(table: TableFile, bad: OnBad = raising) -> Iterator[TableRow]:
    """Yield the rows of a workbook's sheet, with each cell as the sheet shows it."""
    with streams.raw(table) as (file, size):
        try:
            _check_size(table, file, size)
            sheet = _sheet(table, CalamineWorkbook.from_filelike(file))
            padded = _padded_widths(file, sheet.name)
        except _UNREADABLE as error:
            raise InputError(
                f"{table.path} cannot be read as a workbook: {error}. Save it again as .xlsx, with no password."
            ) from error
    if not sheet.start or not sheet.end:
        return
    last_row = sheet.end[0]
    first_column = sheet.start[1]

    def numbered() -> Iterator[tuple[int, list[str]]]:
        for number, values in enumerate(sheet.iter_rows(), 1):
            advance(number, last_row)
            if values.count("") == len(values):
                yield number, []
                continue
            texts = [value if isinstance(value, str) else TypedText(_text(value)) for value in values]
            for column, width in padded.get(number, {}).items():
                index = column - 1 - first_column
                if 0 <= index < len(values) and not isinstance(values[index], str) and texts[index].isdecimal():
                    texts[index] = str(texts[index]).zfill(width)
            yield number, texts

    source = str(table.path) if table.sheet is None else f"{table.path}, sheet {quoted(table.sheet)}"
    yield from cell_grid.rows(source, numbered(), table.header, "row", bad)
