"""Rebuilds the lead's own rows from the items, under the headers and in the order that their files had."""

import heapq
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby, islice
from operator import itemgetter
from pathlib import Path
from typing import Any, TypeVar

from annotator.base.progress import advance
from annotator.formats.table import table_reader
from annotator.formats.table.rows import as_text, plain_name
from annotator.formats.table.typed_text import CellType, TypedText, apparent_type
from annotator.lead.checks.export_masks import ExportMasks
from annotator.lead.core.settings import Settings
from annotator.lead.export import item_export
from annotator.lead.ingest import item_parts, output_cells, transcript_images
from annotator.lead.ingest.item_parts import ItemCells
from annotator.model.corrections import ValueGroup
from annotator.model.runs import OutputDetails
from annotator.model.source_layout import ItemPart, RowNote, RowRole, SourceLayout
from annotator.store.contents import Stored
from annotator.store.file import File
from annotator.store.key import items, remedies, source_layouts
from annotator.store.key.items import Item

T = TypeVar("T")
_FLAT_TEXT = ("csv", "tsv", "txt")  # Formats in which a cell with nothing in it is an empty text.
_FLAT = (*_FLAT_TEXT, "xlsx")  # Those in which every cell is text, or a number or a date that is spelt as one.
_RECTANGULAR = (*_FLAT, "parquet", table_reader.FRAME)  # Those in which every row has every column.
_ADDED_GROUPS = (ValueGroup.FIELDS, ValueGroup.METADATA, ValueGroup.OUTPUTS, ValueGroup.GOLD, ValueGroup.SUGGESTIONS)


@dataclass(frozen=True, slots=True)
class OwnRow:
    """One of the lead's rows, with the item that it became."""

    cells: dict[str, Any]
    item: Item
    texts: ItemCells  # The item's values, unmasked.
    system: str | None  # In a long table, the name of the row's output.
    blanks_above: int  # The blank rows just above it in its file.


class OwnRows:
    """Iterates over the lead's rows. What the study came to hold beyond them follows in further columns."""

    def __init__(self, file: File, study_settings: Settings, masks: ExportMasks, media: Path | None) -> None:
        """With `media`, a staged folder, media that were embedded in their table are written into it."""
        self._file = file
        self._form = study_settings.form
        self._controls = study_settings.controls.systems
        self._masks = masks
        self._media = media
        self._chats = item_parts.chats_in(self._form)
        self._structured = item_parts.structured_in(self._form)
        self._places = source_layouts.item_places(file)
        self._source_of = {item: source for source, _, item in self._places}
        self._blank_rows = source_layouts.blank_rows(file)
        self._layouts = source_layouts.layouts(file)
        names = source_layouts.source_names(file)
        making_items = dict.fromkeys(self._source_of.values())
        for source in making_items.keys() - self._layouts.keys():
            self._layouts[source] = self._usual_layout(names.get(source, ""))
        self._long = {source for source in making_items if self._layouts[source].is_long}
        # A long table that only gave outputs to items with rows of their own adds no row, and so no column.
        # Runs that joined a long table follow in that table's own columns.
        self._layouts = {
            source: layout
            for source, layout in sorted(self._layouts.items())
            if source in making_items or (self._long and layout.is_long and not layout.column_of(RowRole.RUN))
        }
        self._shown = {source: set(layout.columns.values()) for source, layout in self._layouts.items()}
        self._has_several_systems = len(items.systems(file)) > 1
        self._added: dict[ItemPart, str] = {}
        self.columns = list(dict.fromkeys(column for layout in self._layouts.values() for column in layout.columns))
        self._add_columns()

    @property
    def lacks_ids(self) -> bool:
        """Whether any rows came without ids."""
        return not all(layout.id_column for layout in self._layouts.values())

    def is_long(self, item: int) -> bool:
        """Tell whether an item has a row for each of its outputs."""
        return self._source_of[item] in self._long

    def _usual_layout(self, file_name: str) -> SourceLayout:
        """Return the layout for a source that recorded none: the id, and then the fields."""
        columns = {"id": ItemPart(RowRole.ID)}
        columns |= {field.name: ItemPart(ValueGroup.FIELDS, field.name) for field in self._form.fields}
        is_workbook = table_reader.ending(Path(file_name)) == "xlsx"
        return SourceLayout(columns, id_column="id", typed={"id": {CellType.NUMBER: is_workbook}})

    def _further_parts(self, item: Item, fields: Mapping[str, Stored]) -> Iterator[ItemPart]:
        """Yield the parts of an item that no column of its own source holds."""
        source = self._source_of[item.id]
        shown = self._shown[source]
        columns = self._layouts[source].columns
        systems = [] if source in self._long else self._systems(item)
        names = (
            fields,
            [key for key in item.metadata if columns.get(key) != ItemPart(ValueGroup.GOLD)],
            [system for system in systems if system != self._layouts[source].system],
            item.gold,
            item.suggestions,
        )
        for group, in_group in zip(_ADDED_GROUPS, names, strict=True):
            if in_group and ItemPart(group) not in shown:
                yield from (part for name in in_group if (part := ItemPart(group, name)) not in shown)

    def _output_cells(self, item: Item, source: int, output: str | None) -> dict[ItemPart, Any]:
        """Return what a row of a source must say of its outputs, and has no column for. `output` names its only one."""
        layout = self._layouts[source]
        shown = self._shown[source]
        details = item.details
        cells: dict[ItemPart, Any] = {}
        if self.is_long(item.id) and output is not None:
            own = details.get(output) or OutputDetails(output)
            if self._has_several_systems:
                cells[ItemPart(RowRole.SYSTEM)] = own.system
            if own.run:
                cells[ItemPart(RowRole.RUN)] = own.run
            cells |= {ItemPart(ValueGroup.METADATA, key): value for key, value in own.metadata.items()}
        elif details and ItemPart(RowRole.OUTPUT_DETAILS) not in shown:
            for name, own in details.items():
                for key, value in own.metadata.items():
                    has_plain_column = key in layout.columns and key not in item.metadata
                    if has_plain_column and layout.system in (None, name):
                        continue
                    if f"{name}.{key}" not in layout.columns:
                        cells[ItemPart(ValueGroup.METADATA, f"{key}.{name}")] = value
            if runs := {name: OutputDetails(own.system, own.run) for name, own in details.items() if own.run}:
                cells[ItemPart(RowRole.OUTPUT_DETAILS)] = output_cells.exported(runs)
        return {part: value for part, value in cells.items() if part not in shown}

    def _systems(self, item: Item) -> list[str]:
        """Return an item's systems, without the controls that were made from its reference."""
        return [system for system, output in item.outputs.items() if output.path or system not in self._controls]

    def _add_columns(self) -> None:
        """Give a column to each part that some item has, and its source has not. It reads every item."""
        needed: dict[ItemPart, None] = {}
        of_outputs: dict[ItemPart, None] = {}
        for chunk in _chunks(items.every(self._file)):
            bodies = remedies.bodies(self._file, (item.content for item in chunk))
            for item in chunk:
                needed |= dict.fromkeys(self._further_parts(item, bodies[item.content]))
                for output in item.outputs if self.is_long(item.id) else [None]:
                    of_outputs |= dict.fromkeys(self._output_cells(item, self._source_of[item.id], output))
        own_columns: dict[ItemPart, str] = {}
        for layout in self._layouts.values():
            for column, part in layout.columns.items():
                if all(other.columns.get(column, part) == part for other in self._layouts.values()):
                    own_columns.setdefault(part, column)
        taken = set(map(plain_name, self.columns))
        in_order = sorted(needed, key=lambda part: _ADDED_GROUPS.index(part.group))
        for part in dict.fromkeys([*in_order, *of_outputs]):
            if part in own_columns and isinstance(part.group, ValueGroup):
                self._added[part] = own_columns[part]
                continue
            column = _added_column(part)
            while plain_name(column) in taken:
                column = f"{part.group}.{column}"
            taken.add(plain_name(column))
            self._added[part] = column
            self.columns.append(column)

    def _row_notes(self) -> Iterator[RowNote]:
        """Yield a note for each row, in order. It is an empty one where the item says everything."""
        made = ((source, position, RowNote(source, position, item)) for source, position, item in self._places)
        noted = (
            (note.source, note.position, note)
            for note in source_layouts.notes(self._file)
            if note.source == self._source_of.get(note.item)
            or (note.source in self._layouts and self.is_long(note.item))
        )
        place = itemgetter(0, 1)
        for _, at_place in groupby(heapq.merge(made, noted, key=place), place):
            yield from {note.item: note for _, _, note in at_place}.values()

    def _later_outputs(self, written: set[tuple[int, str | None]]) -> Iterator[RowNote]:
        """Yield a note for each output that joined an item of a long table from another kind of file."""
        for item in items.every(self._file) if self._long else ():
            if self.is_long(item.id):
                systems = (system for system in self._systems(item) if (item.id, system) not in written)
                yield from (RowNote(self._source_of[item.id], 0, item.id, system=system) for system in systems)

    def __iter__(self) -> Iterator[OwnRow]:
        written: set[tuple[int, str | None]] = set()
        for row in self._rows(self._row_notes()):
            if row.system is not None:
                written.add((row.item.id, row.system))
            yield row
        yield from self._rows(self._later_outputs(written))

    def _rows(self, notes: Iterator[RowNote]) -> Iterator[OwnRow]:
        for chunk in _chunks(notes):
            advance(chunk[-1].item, len(self._places))
            shown = items.numbered(self._file, [note.item for note in chunk])
            stored = list(remedies.originals(self._file, shown, remedies.as_marked))
            outputs = (output.content for item in stored for output in item.outputs.values())
            bodies = remedies.bodies(self._file, [*(item.content for item in stored), *outputs])
            by_number = {item.id: item for item in stored}
            yield from (self._row(by_number[note.item], note, bodies) for note in chunk)

    def _texts(self, item: Item, layout: SourceLayout, bodies: Mapping[int, Any]) -> ItemCells:
        def text(stored: Stored, path: str | None) -> str:
            if isinstance(stored, str):
                return transcript_images.embedded(self._file, stored) if self._chats else stored
            if self._media and layout.embedded:
                return item_export.write_media(self._file, stored, path or "", self._media)
            return path or ""

        fields = {name: text(stored, item.paths.get(name)) for name, stored in bodies[item.content].items()}
        outputs = {
            system: text(bodies[item.outputs[system].content], item.outputs[system].path)
            for system in self._systems(item)
        }
        return ItemCells(
            item.name, fields, outputs, item.gold, item.suggestions, item.metadata, self._structured, item.details
        )

    def _row(self, item: Item, note: RowNote, bodies: Mapping[int, Any]) -> OwnRow:
        layout = self._layouts[note.source]
        texts = self._texts(item, layout, bodies)
        made_the_item = note.source == self._source_of[item.id]
        has_own_cells = layout.is_long and note.position > 0  # What such a row left empty stays so.
        own_cells = note.cells
        if note.system and note.system in texts.details:
            own_cells = {**note.cells, **texts.details[note.system].metadata}
        cells = {}
        for column, part in layout.columns.items():
            value = texts.cell(part, note.system)
            is_present = value is not None
            if part.group is ValueGroup.METADATA:
                is_of_outputs = layout.is_long and any(column in about.metadata for about in texts.details.values())
                if column in own_cells or not made_the_item or has_own_cells or is_of_outputs:
                    value = own_cells.get(column)
                is_present = value is not None or column in own_cells
                is_present |= part.name in item.metadata and not has_own_cells
            elif column in note.spellings and note.spellings[column][0] == item_parts.checksum(value):
                value = note.spellings[column][1]
                is_present = True
            if is_present or layout.format in _RECTANGULAR:
                cells[column] = _as_it_came(self._masked(value, part, column), column, layout, note)
        for part in self._further_parts(item, bodies[item.content]):
            cells[self._added[part]] = self._masked(texts.cell(part, None), part, self._added[part])
        for part, value in self._output_cells(item, note.source, note.system).items():
            if part in self._added:
                cells[self._added[part]] = self._masked(value, part, self._added[part])
        blanks_above = self._blank_rows.get((note.source, note.position), 0)
        return OwnRow(cells, item, texts, note.system if layout.is_long else None, blanks_above)

    def _masked(self, value: Any, part: ItemPart, column: str) -> Any:
        """Return a value with the lead's masks on private data. Ids, systems and the paths of media stay."""
        form = self._form
        if not self._masks.any or part.group in (RowRole.ID, RowRole.SYSTEM, RowRole.RUN):
            return value
        if part.group in (ValueGroup.OUTPUTS, RowRole.OUTPUT) and form.outputs and form.outputs.kind.is_media:
            return value
        if part.group is ValueGroup.FIELDS and any(
            field.name == part.name and field.kind.is_media for field in form.fields
        ):
            return value
        return self._masks.value(value, column)


def _added_column(part: ItemPart) -> str:
    """Return the header for a part that the lead's own tables have no column for."""
    if isinstance(part.group, RowRole):
        return item_parts.ADDED_COLUMNS.get(part.group, part.group.value)
    return part.name if part.group in (ValueGroup.FIELDS, ValueGroup.METADATA) else f"{part.group}.{part.name}"


def _as_it_came(value: Any, column: str, layout: SourceLayout, note: RowNote) -> Any:
    """Return a value with the type that its cell had in the source."""
    if value is None:
        return "" if layout.format in _FLAT_TEXT else None
    if layout.format in _FLAT or (column in layout.typed and isinstance(value, int | float)):
        value = as_text(value)
    cell_type = apparent_type(value) if isinstance(value, str) and column in layout.typed else None
    if cell_type and layout.typed[column].get(cell_type, False) != (column in note.other_type):
        return TypedText(value)
    return value


def _chunks(values: Iterator[T]) -> Iterator[list[T]]:
    while chunk := list(islice(values, items.CHUNK)):
        yield chunk
