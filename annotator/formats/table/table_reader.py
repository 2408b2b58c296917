"""Reads a table in the format that its name, or else its start, says."""

import hashlib
import json
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from annotator.base.errors import InputError
from annotator.base.progress import advance
from annotator.base.words import quoted, suggestion
from annotator.formats.table import delimited, folder, json_document, jsonl, parquet, streams
from annotator.formats.table.rows import OnBad, TableRow, raising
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
    return Path(path.name.lower().removesuffix(".gz")).suffix[1:]


def stem(path: Path) -> str:
    """The name of a folder, or of a file without its endings."""
    if path.is_dir():
        return path.resolve().name
    return Path(path.stem if path.suffix.lower() == ".gz" else path.name).stem


def is_table(path: Path) -> bool:
    return ending(path) in FORMATS and ending(path) != "txt"


def is_readable(path: Path) -> bool:
    return ending(path) in FORMATS or path.is_dir()


def within(path: Path) -> list[Path]:
    """The tables in a folder. A file, or a folder that has none, is its own."""
    found = list(islice(filter(is_table, folder.visible(path)), _MAX_TABLES + 1)) if path.is_dir() else []
    if len(found) > _MAX_TABLES:
        raise InputError(f"{path} holds more than {_MAX_TABLES} tables. Choose the files themselves.")
    return sorted(found) or [path]


def of(given: Any, **how: Any) -> TableFile:
    """A path, a DataFrame, or `-` for standard input."""
    if isinstance(given, TableFile):
        return replace(given, **{key: value for key, value in how.items() if value is not None})
    if hasattr(given, "itertuples"):
        return TableFile(Path("the DataFrame"), frame=given, **how)
    if str(given) != "-":
        return TableFile(Path(given), **how)
    table = TableFile(Path("standard input"), data=sys.stdin.buffer.read(streams.MAX_WHOLE + 1), **how)
    streams.check_whole(table, len(table.data or b""))
    return table


def format_of(table: TableFile) -> str:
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
        return "json" if start.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith((b"{", b"[")) else "csv"
    if ending(table.path) not in FORMATS:
        streams.start(table)  # That it does not exist is the better message.
        raise InputError(
            f"{table.path} is not named as a table. Give a file that ends in .csv, .tsv, .json, .jsonl, .xlsx, "
            ".parquet or .txt, or say which it is with --format."
        )
    return ending(table.path)


def described(table: TableFile) -> str:
    return {**FORMATS, FOLDER: "a folder of files", FRAME: "a table"}[format_of(table)]


def fingerprint(table: TableFile) -> str:
    """SHA-256 of a file's bytes, of a folder's names and files, or of a DataFrame's rows."""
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
    """A typed table that was made from a sheet keeps its blank rows, and the spaces around its names."""
    for row in rows:
        if len(row.cells) < 2 or any(
            one is not None and (not isinstance(one, str) or one.strip()) for one in row.cells.values()
        ):
            stripped = {name.strip(): one for name, one in row.cells.items()}
            row.cells = stripped if len(stripped) == len(row.cells) else row.cells
            yield row


def _rows(table: TableFile, bad: OnBad) -> Iterator[TableRow]:
    source = str(table.path)
    form = format_of(table)
    if form == FRAME:
        from annotator.formats.table import data_frame

        return _tidied(data_frame.read(source, table.frame))
    if form == "xlsx":
        from annotator.formats.table import workbook

        return workbook.read(table, bad)
    if form == FOLDER:
        return folder.read(table, bad)
    if form == "parquet":
        return _tidied(parquet.read(table))
    if form == "txt":
        numbered = enumerate(streams.lines(table), 1)
        return (TableRow(source, number, {"text": line.rstrip("\r\n")}, False) for number, line in numbered)
    if form in ("csv", "tsv"):
        return delimited.read(source, lambda: streams.lines(table), table.header, bad)
    by_line = form != "json"
    with suppress(InputError):  # Reading it says what is wrong.
        by_line = by_line or _has_an_object_on_each_line(table)
    if by_line:
        return jsonl.read(source, streams.lines(table), bad)
    return json_document.read(source, streams.text(table), table.records, bad)


def read(table: Path | TableFile, encoding: str | None = None, *, bad: OnBad = raising) -> Iterator[TableRow]:
    """`bad` is given each row that cannot be read. Unless it raises, reading goes on."""
    table = of(table, encoding=encoding) if isinstance(table, TableFile) else TableFile(table, encoding=encoding)
    rows = _rows(table, bad)
    first = next(rows, None)
    if first is None and table.path.is_dir():
        raise InputError(f"{table.path} holds no table, image, clip or text. Check that it is the right folder.")
    if first is None:
        raise InputError(f"{table.path} has no rows. Check that it is the right file, and that it was saved.")
    yield first
    yield from rows
