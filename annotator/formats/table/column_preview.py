"""Looks at the start of data files: their columns, what each seems to hold, and examples."""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import Any, Unpack

from annotator.base.errors import AnnotatorError
from annotator.formats import ratings
from annotator.formats.table import dotted_paths, folder, json_document, parallel_files, table_reader
from annotator.formats.table.rows import as_text, plain_name
from annotator.media.media_files import medium_of
from annotator.media.text import chat
from annotator.model.settings import Kind
from annotator.model.sources import Batch, ReadOptions, SourceColumn, TableFile, is_prose

_ROWS = 60
_RATINGS = 50_000  # Rows looked through for an item that is rated twice.
_MARKUP = re.compile(r"```|\*\*\w|^#+ |^\s*[-*] |\\[(\[]|\\[a-z]{3,}|\$[^$\s]+\$", re.MULTILINE)


def _side_by_side(path: Path, per_system: bool | None, encoding: str | None) -> list[Path]:
    """A folder's own tables, and the folder or the file of lines that it has for each system."""
    found = table_reader.within(path)
    if per_system is False or not path.is_dir():
        return found
    inner = sorted(one for one in path.iterdir() if not one.name.startswith((".", "__")))
    folders = [one for one in inner if one.is_dir()]
    own = [one for one in found if one != path]
    if all(one.parent == path for one in own) and folders and (per_system or parallel_files.same_names(folders)):
        listing = (
            _kind(values).is_media
            for one in own
            for values in _columns(TableFile(one, encoding=encoding), True).values()
        )
        return found if any(listing) else own + folders
    lines = [one for one in inner if folder.column_of(one)]
    if len(own) == 1 and lines and parallel_files.line_for_line(lines, TableFile(own[0], encoding=encoding)):
        return own + lines
    named = [one for one in lines if parallel_files.SOURCE.search(one.stem)]
    alone = len(named) == 1 < len(lines) and not own and not folders
    return lines if alone and parallel_files.line_for_line(lines, TableFile(named[0], encoding=encoding)) else found


def _kind(values: list[Any]) -> Kind:
    values = [
        one
        for value in values
        for one in (value.values() if isinstance(value, dict) else [value])
        if one not in (None, "")
    ]
    values = [(isinstance(one, str) and chat.written_out(one)) or one for one in values]
    if values and all(
        dotted_paths.is_chat(one) or (isinstance(one, list) and all(isinstance(turn, str) for turn in one))
        for one in values
    ):
        return Kind.CHAT
    texts = [as_text(one)[:2000] for one in values]
    media = {medium_of(Path(text)) if "\n" not in text else None for text in texts}
    if len(media) == 1 and (medium := media.pop()):
        return medium
    return Kind.MARKDOWN if any(map(_MARKUP.search, texts)) else Kind.TEXT


def _example(value: Any) -> str:
    value = (isinstance(value, str) and chat.written_out(value)) or value
    if isinstance(value, list) and value:
        return _example(value[0].get("content", value[0]) if isinstance(value[0], dict) else value[0])
    return as_text(value)[:400]


def _columns(table: TableFile, skip_bad: bool) -> dict[str, list[Any]]:
    values: dict[str, list[Any]] = defaultdict(list)
    for row in islice(table_reader.read(table, bad=lambda _: None) if skip_bad else table_reader.read(table), _ROWS):
        for name, value in row.cells.items():
            for leaf, one in (
                {name: value} if name in ("outputs", "gold", "suggestions") else dotted_paths.leaves(name, value)
            ).items():
                values[leaf].append(one)
    return values


def inspect(
    paths: Iterable[Path], *, per_system: bool | None = None, skip_bad: bool = False, **how: Unpack[ReadOptions]
) -> list[Batch]:
    """With `per_system`, each folder inside a folder is one system's. Unless it is set, their files' names tell."""
    groups: dict[tuple[Path, frozenset[str], bool], tuple[list[Path], dict[str, list[Any]]]] = {}
    for path in dict.fromkeys(one for given in paths for one in _side_by_side(given, per_system, how.get("encoding"))):
        values = _columns(TableFile(path, **how), skip_bad)
        # Lines of text all have one column, so only its name sets a source apart.
        source = not table_reader.is_table(path) and bool(parallel_files.SOURCE.search(table_reader.stem(path)))
        groups.setdefault((path.absolute().parent, frozenset(values), source), ([], values))[0].append(path)
    return [
        Batch(
            tuple(files),
            tuple(SourceColumn(name, _kind(found), tuple(map(_example, found))) for name, found in values.items()),
            how=how,
            per_system=files[0].is_dir() and (parallel_files.same_names(files) if per_system is None else per_system),
        )
        for files, values in groups.values()
    ]


def _share_their_items(table: TableFile) -> bool:
    """Whether objects by id are `{rater: {item: value}}`: more keys than objects, and no running text."""
    rows = list(islice(table_reader.read(table), _ROWS))
    values = [as_text(value) for row in rows for value in islice(row.cells.values(), 1, _ROWS)]
    keys = {key for row in rows for key in row.cells}
    return len(keys) > len(rows) and 2 * sum(map(is_prose, values)) < len(values) and "text" not in keys


def is_ratings_table(path: Path, **how: Unpack[ReadOptions]) -> bool:
    """Whether a file names raters. Items may name theirs too, but have something to show and stand once each."""
    try:
        if path.is_dir():
            return False
        table = TableFile(path, **how)
        if next(table_reader.read(table)).unit == json_document.ENTRY and _share_their_items(table):
            return True
        (batch,) = inspect([path], **how)
        header = [column.name for column in batch.columns]
        if {"rater", "purpose", "guideline_version"} <= set(header):
            return True  # Exported judgments.
        content = any(
            one.is_content and plain_name(one.name) not in ("note", "notes", "comment") for one in batch.columns
        )
        if not ratings.names_raters(header):
            return not content and bool(ratings.read(table, {}))
        rated = ratings.item_columns(header)
        if not rated or not content:
            return bool(rated)
        seen: set[tuple[str, ...]] = set()
        for row in islice(table_reader.read(table), _RATINGS):
            # Rows that differ in their system hold an item's outputs.
            key = tuple(row.text(column) for column in (*rated, *ratings.system_columns(header)))
            if key in seen:
                return True
            seen.add(key)
    except (AnnotatorError, ValueError):
        return False
    return False
