"""Reads a table in the format that its name, or else its start, says."""

import hashlib
import json
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from annotator.base.errors import AnnotatorError, InputError
from annotator.base.messages import Cure, Message, joined
from annotator.base.progress import advance
from annotator.base.words import listed, quoted, suggestion
from annotator.formats.table import delimited, folder, json_document, jsonl, parquet, streams
from annotator.formats.table.rows import OnBad, TableRow, raising
from annotator.media import video
from annotator.model.sources import TableFile

FORMATS = {
    "csv": "CSV",
    "tsv": "TSV",
    "jsonl": "JSON Lines",
    "ndjson": "JSON Lines",
    "json": "JSON",
    "xlsx": "a workbook",
    "parquet": "Parquet",
    "txt": "lines of text",
}
FOLDER = "folder"
FRAME = "frame"
_MAX_TABLES = 200


def ending(path: Path) -> str:
    """Return a file's suffix in lower case, without the dot and without `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix[1:]


def stem(path: Path) -> str:
    """Return the name of a folder, or of a file without its endings."""
    if path.is_dir():
        return path.resolve().name
    return Path(path.stem if path.suffix.lower() == ".gz" else path.name).stem


def is_table(path: Path) -> bool:
    """Tell whether a file is in a format that has columns."""
    return _is_unicode_text(TableFile(path)) if ending(path) == "txt" else ending(path) in FORMATS


def _is_unicode_text(table: TableFile) -> bool:
    """Tell whether a `.txt` file is a sheet that Excel saved as "Unicode Text": UTF-16, with tabs between cells."""
    try:
        return (
            b"\t" in streams.start(table)
            and streams.encoding(table).startswith("utf-16")
            and delimited.has_tabbed_columns(streams.start_text(table))
        )
    except AnnotatorError:  # Whoever reads the file says what is wrong with it.
        return False


def is_readable(path: Path) -> bool:
    """Tell whether a path is a folder, or is named as a format that can be read."""
    return ending(path) in FORMATS or path.is_dir()


def within(path: Path) -> list[Path]:
    """Return the tables in a folder. For a file, or a folder that has none, return the path itself."""
    tables = list(islice(filter(is_table, folder.visible(path)), _MAX_TABLES + 1)) if path.is_dir() else []
    if len(tables) > _MAX_TABLES:
        raise InputError(f"{path} holds more than {_MAX_TABLES} tables. Choose the files themselves.")
    return sorted(tables) or [path]


def of(source: Any, **options: Any) -> TableFile:
    """Return a TableFile for a path or several, a DataFrame, `-` for standard input, or a TableFile with options."""
    if isinstance(source, list | tuple):
        if not source:
            raise InputError("The list of files is empty. Give at least one.")
        if len(source) == 1:
            return of(source[0], **options)
        files = tuple(map(Path, source))
        return TableFile(files[0].absolute().parent, files=files, **options)
    if isinstance(source, TableFile):
        return replace(source, **{key: value for key, value in options.items() if value is not None})
    if hasattr(source, "itertuples"):
        return TableFile(Path("the DataFrame"), frame=source, **options)
    if str(source) != "-":
        return TableFile(Path(source), **options)
    table = TableFile(Path("standard input"), data=sys.stdin.buffer.read(streams.MAX_WHOLE + 1), **options)
    streams.check_whole(table, len(table.data or b""))
    return table


def format_of(table: TableFile) -> str:
    """Return a table's format: the one that the user gave, or else what its name or its first bytes say."""
    if table.frame is not None:
        return FRAME
    if table.data is None and table.path.is_dir():
        return FOLDER
    if table.format:
        if table.format not in FORMATS:
            raise InputError(f"{quoted(table.format)} is not a format. {suggestion(table.format, FORMATS)}")
        return table.format
    if table.data is not None:
        start = streams.start(table)
        if binary := {b"PAR1": "parquet", b"PK\3\4": "xlsx"}.get(start[:4]):
            return binary
        return "json" if streams.start_text(table).lstrip().startswith(("{", "[")) else "csv"
    if ending(table.path) not in FORMATS:
        streams.start(table)  # That it does not exist is the better message.
        video.refuse_by_name(table.path)
        cure = Cure(
            "Give a file that ends in {0}, or say which it is with --format.",
            ".csv, .tsv, .json, .jsonl, .xlsx, .parquet or .txt",
            window="Give a file that ends in {0}, or choose its format under “Options”.",
        )
        raise InputError(Message("{0} is not named as a table. {1}", table.path, cure))
    return "tsv" if ending(table.path) == "txt" and _is_unicode_text(table) else ending(table.path)


def is_text(table: TableFile) -> bool:
    """Tell whether a table is one file of text, which has an encoding."""
    return format_of(table) not in (FRAME, FOLDER, "xlsx", "parquet")


def several_sheets(table: TableFile) -> dict[str, int]:
    """Return the number of rows of each sheet, if a table is a workbook whose sheet has yet to be chosen."""
    if table.sheet is not None or format_of(table) != "xlsx":
        return {}
    from annotator.formats.table import workbook

    return workbook.several_sheets(table)


def sheet_name(table: TableFile) -> str | None:
    """Return the name of the sheet that was read, if a table is a workbook."""
    if format_of(table) != "xlsx":
        return None
    from annotator.formats.table import workbook

    return table.sheet or workbook.sheet_name(table)


def has_semicolons(table: TableFile) -> bool:
    """Tell whether a table is a CSV file with semicolons between its cells, as spreadsheets save in many countries."""
    return format_of(table) == "csv" and delimited.delimiter_of(streams.lines(table)) == ";"


def encoding_notes(table: TableFile) -> list[str]:
    """Say which of a table's text files are not UTF-8, with a line of each as it was read."""
    if format_of(table) != FOLDER:
        return encoding_notes_of([table] if is_text(table) else [])
    texts = (path for path in folder.files(table.path) if folder.column_of(path) == "text")
    return encoding_notes_of(TableFile(path, encoding=table.encoding) for path in texts)


def encoding_notes_of(files: Iterable[TableFile]) -> list[str]:
    """Return a note for each encoding among text files, other than UTF-8. It shows a line of the first such file."""
    by_encoding: dict[str, list[TableFile]] = defaultdict(list)
    for file in files:
        with suppress(AnnotatorError):  # It was left out, with the reason.
            by_encoding[streams.encoding(file)].append(file)
    notes: list[str] = []
    for name, (first, *others) in by_encoding.items():
        if note := streams.encoding_note(first):
            more = Message("Also read as {0}: {1}.", name, listed((file.path.name for file in others), 3))
            notes.append(joined([note, more]) if others else note)
    return notes


def described(table: TableFile) -> str:
    """Name a table's format for a message."""
    return {**FORMATS, FOLDER: "a folder of files", FRAME: "a table"}[format_of(table)]


def fingerprint(table: TableFile) -> str:
    """Return the SHA-256 of a file's bytes, of a folder's names and files, or of a DataFrame's rows."""
    digest = hashlib.sha256()
    if table.frame is not None:
        for row in read(table):
            digest.update(json.dumps(row.cells).encode())
    elif table.data is None and table.path.is_dir():
        for path in folder.files(table.path):
            digest.update(json.dumps([path.relative_to(table.path).as_posix(), fingerprint(TableFile(path))]).encode())
    else:
        with streams.raw(table) as (file, _):
            while block := file.read(2**20):
                advance()
                digest.update(block)
    return digest.hexdigest()


def _has_an_object_on_each_line(table: TableFile) -> bool:
    head = list(islice(filter(str.strip, streams.lines(table, streams.ANY_RATIO_UP_TO)), 2))
    return len(head) == 2 and head[0].startswith("{") and head[0].rstrip().endswith("}")


def _tidied(rows: Iterator[TableRow]) -> Iterator[TableRow]:
    """Drop blank rows and the spaces around names, which a typed table that was made from a sheet keeps."""
    for row in rows:
        if len(row.cells) < 2 or any(
            value is not None and (not isinstance(value, str) or value.strip()) for value in row.cells.values()
        ):
            stripped = {name.strip(): value for name, value in row.cells.items()}
            if len(stripped) == len(row.cells):
                row.cells = stripped
            yield row


def _rows(table: TableFile, bad: OnBad) -> Iterator[TableRow]:
    source = str(table.path)
    table_format = format_of(table)
    if table_format == FRAME:
        from annotator.formats.table import data_frame

        return _tidied(data_frame.read(source, table.frame))
    if table_format == "xlsx":
        from annotator.formats.table import workbook

        return workbook.read(table, bad)
    if table_format == FOLDER:
        return folder.read(table, bad)
    if table_format == "parquet":
        return _tidied(parquet.read(table))
    if table_format == "txt":
        numbered = enumerate(streams.lines(table), 1)
        return (TableRow(source, number, {"text": line.rstrip("\r\n")}, False) for number, line in numbered)
    if table_format in ("csv", "tsv"):
        marked = streams.start(table).startswith(delimited.MARK.encode())
        return delimited.read(source, lambda: streams.lines(table), table.header, bad, marked=marked)
    by_line = table_format != "json"
    with suppress(InputError):  # Reading it says what is wrong.
        by_line = by_line or _has_an_object_on_each_line(table)
    if by_line:
        return jsonl.read(source, streams.lines(table), bad)
    return json_document.read(source, streams.text(table), table.records, bad)


def read(table: Path | TableFile, encoding: str | None = None, *, bad: OnBad = raising) -> Iterator[TableRow]:
    """Yield a table's rows, and refuse one that has none.

    `bad` is given each row that cannot be read. Unless it raises, reading goes on.
    """
    table = of(table, encoding=encoding) if isinstance(table, TableFile) else TableFile(table, encoding=encoding)
    rows = _rows(table, bad) if table.most_rows is None else islice(_rows(table, bad), table.most_rows)
    first = next(rows, None)
    if first is None and table.path.is_dir():
        raise InputError(f"{table.path} holds no table, image, clip or text. Check that it is the right folder.")
    if first is None:
        raise InputError(f"{table.path} has no rows. Check that it is the right file, and that it was saved.")
    yield first
    yield from rows
