"""Records how a source is laid out while its rows are added, and what a row held that its item does not."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from annotator.formats.table import table_reader
from annotator.formats.table.rows import Embedded, as_text
from annotator.formats.table.typed_text import CellType, TypedText, apparent_type, other_than_text
from annotator.lead.ingest import item_parts, transcript_images
from annotator.lead.ingest.item_parts import ItemCells
from annotator.lead.ingest.item_rows import ItemRow
from annotator.model.corrections import ValueGroup
from annotator.model.source_layout import ItemPart, RowNote, RowRole, SourceLayout
from annotator.model.sources import Source
from annotator.questions.form import Form
from annotator.store.file import File
from annotator.store.key import source_layouts
from annotator.store.key.items import Item

_ROWS_AT_ONCE = 32  # More would keep the garbage collector busy.
_NOTES_AT_ONCE = 500
_ONLY_TEXT = ("csv", "tsv", "txt", table_reader.FOLDER)  # Formats whose cells have no type.
_JSON = ("json", "jsonl", "ndjson")  # Formats whose cells keep their type as metadata.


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


@dataclass(slots=True)
class _AddedRow:
    """A row, with what the study made of it."""

    row: ItemRow
    item: int
    name: str
    gold: Mapping[str, Any]
    suggested: Mapping[str, Any]
    is_repeat: bool


class LayoutRecorder:
    """Follows the rows of one source. Rows of a benchmark's own format have no columns, and are passed over."""

    def __init__(self, file: File, form: Form, source: Source, number: int, *, has_media: bool) -> None:
        """`number` is the source's in the study. Rows with media can hold their bytes, and so are not kept."""
        self._rows_at_once = 1 if has_media else _ROWS_AT_ONCE
        self._waiting: list[_AddedRow] = []  # Rows with the same columns.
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
        self._blanks_above: dict[int, int] = {}  # By the position of a row.
        self._first_item: int | None = None
        self._outputs: set[tuple[int, str | None]] = set()  # The item and the output of each row of a long table.

    def made(self, row: ItemRow, number: int, name: str, gold: Mapping[str, Any], suggested: Mapping[str, Any]) -> None:
        """Record the row that made the item with this number and id."""
        if self._first_item is None:
            self._first_item = number
        self._add(_AddedRow(row, number, name, gold, suggested, False))

    def met(self, row: ItemRow, known: Item, gold: Mapping[str, Any], suggested: Mapping[str, Any]) -> None:
        """Record a row of a known item, if it repeats a row of this source or is a new row of a long table."""
        is_new_output = row.spans and row.own_output not in known.outputs and bool(row.outputs)
        if self._source.is_long and not is_new_output:
            self._record_waiting()
        is_own_row = self._source.is_long and (is_new_output or (known.id, row.own_output) in self._outputs)
        if is_own_row or (self._first_item is not None and known.id >= self._first_item):
            self._add(_AddedRow(row, known.id, known.name, gold, suggested, True))
        elif is_new_output and row.metadata:  # Its cells may yet turn out to describe the output.
            self._add_note(RowNote(self._number, row.position, known.id, row.own_output, row.metadata))

    def finish(self) -> None:
        """Store what was recorded, if any row was."""
        self._record_waiting()
        source_layouts.add_notes(self._file, self._notes)
        if self._blanks_above:
            source_layouts.save_blank_rows(self._file, self._number, self._blanks_above)
        if self._layout.columns:
            self._layout.sheet = table_reader.sheet_name(self._source)
            self._layout.has_semicolons = table_reader.has_semicolons(self._source)
            source_layouts.save(self._file, self._number, self._layout)

    def _add(self, added: _AddedRow) -> None:
        parts = added.row.parts
        if not parts:
            return
        if added.row.row.blanks_above and not self._source.sample:  # A sample's rows cannot line up anyway.
            self._blanks_above[added.row.position] = added.row.row.blanks_above
        if parts is not self._parts:
            self._record_waiting()
            self._take_columns(parts, added.row.id_column)
        self._waiting.append(added)
        if len(self._waiting) >= self._rows_at_once:
            self._record_waiting()

    def _record_waiting(self) -> None:
        """Record the rows that wait, a column at a time. Most rows need no note."""
        waiting = self._waiting
        self._waiting = []
        suspects = self._maybe_respelt(waiting)
        other_types: dict[int, list[str]] = defaultdict(list)
        for column in self._typed:
            cells = [added.row.row.cells[column] for added in waiting]
            for index in other_than_text(cells):
                row = waiting[index].row
                if cells[index] is None or cells[index] == "":
                    # The study does not tell a null or an empty text from an absent key.
                    if row.row.typed and column not in row.metadata:
                        suspects[index].append(column)
                elif self._is_exception(column, cells[index]):
                    other_types[index].append(column)
        for index, added in enumerate(waiting):
            spellings = self._spellings(added, suspects[index]) if index in suspects else None
            if added.is_repeat or added.row.spans or spellings or index in other_types:
                self._note_row(added.row, added.item, spellings or {}, other_types.get(index, []))

    def _maybe_respelt(self, rows: Sequence[_AddedRow]) -> dict[int, list[str]]:
        """Return the columns that the study may store in another spelling, by the index of their row."""
        suspects = defaultdict(list)
        for column in self._respelt:
            is_id = self._parts[column].group is RowRole.ID
            for index, added in enumerate(rows):
                cell = added.row.row.cells[column]
                if not is_id or (str(cell) if type(cell) is int else cell) != added.name:
                    suspects[index].append(column)
        return suspects

    def _note_row(
        self, row: ItemRow, item: int, spellings: dict[str, tuple[int, Any]], other_type: Sequence[str]
    ) -> None:
        system = row.own_output if row.spans else None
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
                column for column, part in parts.items() if not (keeps_metadata and part.group is ValueGroup.METADATA)
            ]

    def _may_be_respelt(self, part: ItemPart) -> bool:
        if part.group is ValueGroup.FIELDS:
            return part.name in self._structured
        if part.group is RowRole.OUTPUT or (part.group is ValueGroup.OUTPUTS and part.name):
            return "" in self._structured
        return part.group is not ValueGroup.METADATA

    def _is_exception(self, column: str, cell: Any) -> bool:
        """Tell whether a cell's type differs from that of the first cell of its column that is spelt alike."""
        if isinstance(cell, Embedded) and column not in self._layout.embedded:
            self._layout.embedded.append(column)
        return note_type(self._layout, column, cell)

    def _spellings(self, added: _AddedRow, columns: list[str]) -> dict[str, tuple[int, Any]]:
        """Return those of a row's cells that its stored item would not give back as they are."""
        row = added.row
        fields = row.fields
        outputs = row.outputs
        if self._chats:
            fields = transcript_images.as_exported(fields, chats=self._chats.__contains__)
            outputs = transcript_images.as_exported(outputs, chats=lambda _: "" in self._chats)
        details = {output: about for output, about in row.details.items() if output in row.outputs}
        stored = ItemCells(
            added.name, fields, outputs, added.gold, added.suggested, row.metadata, self._structured, details
        )
        system = row.own_output if row.spans else None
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
