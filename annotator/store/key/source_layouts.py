"""The layouts of the sources, and the notes on their rows. They stand in the key half, so no packet gets them."""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import asdict, replace
from typing import Any, NamedTuple

from annotator.base.progress import advance
from annotator.model.corrections import ValueGroup
from annotator.model.source_layout import ItemPart, RowNote, RowRole, SourceLayout
from annotator.model.values import to_json
from annotator.store.file import File

_AT_ONCE = 5000
_PUT = "INSERT OR REPLACE INTO secrets VALUES (?, ?)"
_GROUPS: dict[str, ValueGroup | RowRole] = {**{part: part for part in ValueGroup}, **{role: role for role in RowRole}}
_NOTE_DETAILS = ("system", "cells", "spellings", "other_type")


class FirstSource(NamedTuple):
    """The file that a study's first item came from."""

    name: str
    place: str  # Of that item, which starts with the file's path as it was given.
    layout: SourceLayout | None


def save(file: File, source: int, layout: SourceLayout) -> None:
    """Store the layout of a source."""
    file.run(_PUT, f"layout {source}", to_json(asdict(layout)))


def layouts(file: File) -> dict[int, SourceLayout]:
    """Return the layouts by source. A benchmark in its own format has none, nor has a source of an earlier release."""
    by_source = {}
    for key, text in file.rows("SELECT key, value FROM secrets WHERE key GLOB 'layout *'"):
        stored = json.loads(text)
        columns = {column: ItemPart(_GROUPS[group], name) for column, (group, name) in stored["columns"].items()}
        by_source[int(key.split()[1])] = SourceLayout(**stored | {"columns": columns})
    return by_source


def save_blank_rows(file: File, source: int, blanks_above: Mapping[int, int]) -> None:
    """Store how many blank rows a source had above some of its rows, by the position of the row."""
    file.run(_PUT, f"blank_rows {source}", to_json(list(blanks_above.items())))


def blank_rows(file: File) -> dict[tuple[int, int], int]:
    """Return how many blank rows stood above a row, by its source and its position."""
    return {
        (int(key.split()[1]), position): blanks
        for key, text in file.rows("SELECT key, value FROM secrets WHERE key GLOB 'blank_rows *'")
        for position, blanks in json.loads(text)
    }


def csv_delimiter(file: File) -> str:
    """Return a semicolon if the first CSV file that was added has semicolons between its cells, or else a comma."""
    first = next((layout for _, layout in sorted(layouts(file).items()) if layout.format == "csv"), None)
    return ";" if first and first.has_semicolons else ","


def first_sheet(file: File) -> str | None:
    """Return the name of the first sheet that was added, if any source was a workbook."""
    return next((layout.sheet for _, layout in sorted(layouts(file).items()) if layout.sheet), None)


def add_notes(file: File, notes: Iterable[RowNote]) -> None:
    """Store notes, under keys that sort as their rows do."""
    rows = []
    for note in notes:
        details = {name: value for name in _NOTE_DETAILS if (value := getattr(note, name))}
        rows.append((f"row {note.source:08} {note.position:012}", to_json({"item": note.item, **details})))
    file.run_many(_PUT, rows)


def notes(file: File) -> Iterator[RowNote]:
    """Yield every note, by source and then by position."""
    sql = f"SELECT key, value FROM secrets WHERE key > ? AND key < 'row!' ORDER BY key LIMIT {_AT_ONCE}"
    last = "row "
    while rows := file.rows(sql, last):
        advance()
        for key, text in rows:
            _, source, position = key.split()
            yield RowNote(int(source), int(position), **json.loads(text))
        last = rows[-1][0]


def set_cells(file: File, by_item: Mapping[int, Mapping[str, Any]]) -> None:
    """Give all the rows of some items the same cells, by column. None empties a cell."""
    changed = []
    for note in notes(file) if by_item else ():
        if note.system is not None and (cells := by_item.get(note.item)):
            kept = {column: cell for column, cell in note.cells.items() if column not in cells}
            filled = {column: cell for column, cell in cells.items() if cell is not None}
            changed.append(replace(note, cells=kept | filled))
    add_notes(file, changed)


def forget_items(file: File, items: Collection[int]) -> None:
    """Delete the notes on the rows of items that are erased."""
    sql = """
        DELETE FROM secrets WHERE key GLOB 'row *'
        AND iif(key GLOB 'row *', json_extract(value, '$.item'), NULL) IN (SELECT value FROM json_each(?))
    """
    file.run(sql, to_json(list(items)))


def item_places(file: File) -> list[tuple[int, int, int]]:
    """Return the source, the position and the number of every item, in that order."""
    return file.rows("SELECT coalesce(source, 0), coalesce(position, 0), id FROM items ORDER BY 1, 2, 3")


def source_names(file: File) -> dict[int, str]:
    """Return the file name of each source."""
    return dict(file.rows("SELECT id, name FROM sources"))


def first_source(file: File) -> FirstSource | None:
    """Return the source of the first item, if there is an item."""
    rows = file.rows(
        "SELECT s.id, s.name, i.place FROM items i JOIN sources s ON s.id = i.source ORDER BY i.id LIMIT 1"
    )
    if not rows:
        return None
    source, name, place = rows[0]
    return FirstSource(name, place or "", layouts(file).get(source))


def coco_categories(file: File) -> dict[str, dict[str, Any]]:
    """Return the `id` and the `supercategory` that COCO files gave each label."""
    return dict(json.loads(file.value("SELECT value FROM secrets WHERE key = 'coco_categories'") or "{}"))


def add_coco_categories(file: File, categories: Mapping[str, Mapping[str, Any]]) -> None:
    """Store the categories of a COCO file. A label that is known already keeps its id."""
    if categories:
        file.run(_PUT, "coco_categories", to_json({**categories, **coco_categories(file)}))
