"""Records how a source is laid out while its rows are added, and what a row held that its item does not."""

from collections.abc import Mapping
from typing import Any

from annotator.formats.table import table_reader
from annotator.formats.table.rows import Embedded, as_text
from annotator.formats.table.typed_text import CellType, TypedText, apparent_type
from annotator.lead.ingest import item_parts, transcript_images
from annotator.lead.ingest.item_parts import ItemCells
from annotator.lead.ingest.item_rows import ItemRow
from annotator.model.corrections import Part
from annotator.model.source_layout import ItemPart, RowNote, RowRole, SourceLayout
from annotator.model.sources import Source
from annotator.questions.form import Form
from annotator.store.file import File
from annotator.store.key import source_layouts
from annotator.store.key.items import Item

_NOTES_AT_ONCE = 500
_ONLY_TEXT = ("csv", "tsv", "txt", table_reader.FOLDER)  # Formats whose cells have no type.
_JSON = ("json", "jsonl", "ndjson")  # Formats whose cells keep their type as metadata.


def _is_the_id(cell: Any, name: str, part: ItemPart) -> bool:
    """Tell quickly whether a cell is an id that the study stores as it is spelt, as nearly all are."""
    return part.group is RowRole.ID and (str(cell) if type(cell) is int else cell) == name


def note_type(layout: SourceLayout, column: str, cell: Any) -> bool:
    """Record a cell's type, unless its column had a cell that is spelt alike. Tell whether that had another type."""
    if type(cell) is int:
        cell_type: CellType | None = CellType.NUMBER
    elif isinstance(cell, str):
        cell_type = apparent_type(cell)
    else:
        cell_type = apparent_type(as_text(cell)) if isinstance(cell, (int, float)) else None
    if cell_type is None:
        return False
    is_typed = isinstance(cell, (TypedText, int, float))
    return layout.typed.setdefault(column, {}).setdefault(cell_type, is_typed) != is_typed


class LayoutRecorder:
    """Follows the rows of one source. Rows of a benchmark's own format have no columns, and are passed over."""

    def __init__(self, file: File, form: Form, source: Source, number: int) -> None:
        """`number` is the source's in the study."""
        self._file = file
        self._source = source
        self._number = number
        self._chats = item_parts.chats_in(form)
        self._structured = item_parts.structured_in(form)
        self._layout = SourceLayout(system=source.system)
        self._parts: Mapping[str, ItemPart] = {}  # Of the last row.
        self._respelt: list[str] = []  # Its columns that the study may store in another spelling.
        self._typed: list[str] = []  # Those whose type the study does not store.
        self._notes: list[RowNote] = []
        self._first_item: int | None = None
        self._outputs: set[tuple[int, str | None]] = set()  # The item and the output of each row of a long table.

    def made(self, row: ItemRow, number: int, name: str, gold: Mapping[str, Any], suggested: Mapping[str, Any]) -> None:
        """Record the row that made the item with this number and id."""
        if self._first_item is None:
            self._first_item = number
        self._record(row, number, name, gold, suggested)

    def met(self, row: ItemRow, known: Item, gold: Mapping[str, Any], suggested: Mapping[str, Any]) -> None:
        """Record a row of a known item, if it repeats a row of this source or is a new row of a long table."""
        is_new_output = row.spans and row.own_output not in known.outputs and bool(row.outputs)
        is_own_row = self._source.is_long and (is_new_output or (known.id, row.own_output) in self._outputs)
        if is_own_row or (self._first_item is not None and known.id >= self._first_item):
            self._record(row, known.id, known.name, gold, suggested, is_repeat=True)
        elif is_new_output and row.metadata:  # Its cells may yet turn out to describe the output.
            self._add_note(RowNote(self._number, row.position, known.id, row.own_output, row.metadata))

    def finish(self) -> None:
        """Store what was recorded, if any row was."""
        source_layouts.add_notes(self._file, self._notes)
        if self._layout.columns:
            self._layout.sheet = table_reader.sheet_name(self._source)
            self._layout.has_semicolons = table_reader.has_semicolons(self._source)
            source_layouts.save(self._file, self._number, self._layout)

    def _record(
        self,
        row: ItemRow,
        item: int,
        name: str,
        gold: Mapping[str, Any],
        suggested: Mapping[str, Any],
        *,
        is_repeat: bool = False,
    ) -> None:
        if not row.parts:
            return
        if row.parts is not self._parts:
            self._take_columns(row.parts, row.id_column)
        cells = row.row.cells
        system = row.own_output if row.spans else None
        suspects = []
        for column in self._respelt:
            if not _is_the_id(cells[column], name, self._parts[column]):
                suspects.append(column)
        other_type = []
        for column in self._typed:
            cell = cells[column]
            if cell is None or cell == "":
                # The study does not tell a null or an empty text from an absent key.
                if row.row.typed and column not in row.metadata:
                    suspects.append(column)
            elif self._is_exception(column, cell):
                other_type.append(column)
        spellings = {}
        if suspects:
            fields = transcript_images.as_exported(row.fields, chats=self._chats.__contains__)
            outputs = transcript_images.as_exported(row.outputs, chats=lambda _: "" in self._chats)
            details = {output: about for output, about in row.details.items() if output in row.outputs}
            stored = ItemCells(name, fields, outputs, gold, suggested, row.metadata, self._structured, details)
            spellings = self._spellings(row, stored, suspects, system)
        if not (is_repeat or row.spans or spellings or other_type):
            return
        if self._source.is_long:
            self._outputs.add((item, system))
        own_cells = row.metadata if row.outputs else row.other_cells
        note = RowNote(
            source=self._number,
            position=row.position,
            item=item,
            system=system,
            cells=own_cells if row.spans else {},
            spellings=spellings,
            other_type=tuple(other_type),
        )
        self._add_note(note)

    def _add_note(self, note: RowNote) -> None:
        self._notes.append(note)
        if len(self._notes) >= _NOTES_AT_ONCE:
            source_layouts.add_notes(self._file, self._notes)
            self._notes = []

    def _take_columns(self, parts: Mapping[str, ItemPart], id_column: str | None) -> None:
        """Turn to a row with other columns. A new column goes after the one that it follows in that row."""
        layout = self._layout
        layout.format = layout.format or table_reader.format_of(self._source)
        if id_column in parts:
            layout.id_column = layout.id_column or id_column
        self._parts = parts
        if not parts.keys() <= layout.columns.keys():
            layout.add_columns(parts, parts)
        self._respelt = [column for column, part in parts.items() if self._may_be_respelt(part)]
        self._typed = []
        if layout.format not in _ONLY_TEXT:
            keeps_metadata = layout.format in _JSON
            self._typed = [
                column for column, part in parts.items() if not (keeps_metadata and part.group is Part.METADATA)
            ]

    def _may_be_respelt(self, part: ItemPart) -> bool:
        if part.group is Part.FIELDS:
            return part.name in self._structured
        if part.group is RowRole.OUTPUT or (part.group is Part.OUTPUTS and part.name):
            return "" in self._structured
        return part.group is not Part.METADATA

    def _is_exception(self, column: str, cell: Any) -> bool:
        """Tell whether a cell's type differs from that of the first cell of its column that is spelt alike."""
        if isinstance(cell, Embedded) and column not in self._layout.embedded:
            self._layout.embedded.append(column)
        return note_type(self._layout, column, cell)

    def _spellings(
        self, row: ItemRow, stored: ItemCells, columns: list[str], system: str | None
    ) -> dict[str, tuple[int, Any]]:
        """Return the cells that the stored item would not give back as they are."""
        spellings = {}
        for column in columns:
            cell = row.row.cells[column]
            rebuilt = stored.cell(self._parts[column], system)
            if rebuilt is None and self._layout.format in _JSON:
                is_same = False
            elif isinstance(cell, list | dict):
                is_same = cell == rebuilt
            else:
                is_same = as_text(cell) == as_text(rebuilt)
            if not is_same:
                spellings[column] = (item_parts.checksum(rebuilt), cell)
        return spellings
