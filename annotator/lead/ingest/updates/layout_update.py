"""Brings what the study knows of the lead's own tables up to a corrected sheet: new columns, and rows' own cells."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from annotator.formats.table.rows import find_column
from annotator.lead.ingest import layout_recorder
from annotator.lead.ingest.item_rows import ItemRow
from annotator.lead.ingest.output_metadata import OutputColumns
from annotator.lead.ingest.updates import same_cell
from annotator.lead.ingest.updates.cell_comparison import CellComparison
from annotator.lead.ingest.updates.item_edit import ItemEdit
from annotator.model.corrections import ValueGroup, of_output
from annotator.model.source_layout import ItemPart, SourceLayout
from annotator.store.file import File
from annotator.store.key import source_layouts
from annotator.store.key.items import Item


class LayoutUpdate:
    """Gives a column that a sheet adds its place and its type, in the table that each item came from."""

    def __init__(self, file: File) -> None:
        self._file = file
        self._layouts = source_layouts.layouts(file)
        self.source_of = {item: source for source, _, item in source_layouts.item_places(file)}
        self._new_columns: set[tuple[int, str]] = set()
        self._changed: set[int] = set()

    def of(self, item: int) -> SourceLayout | None:
        """Return the layout of the table that an item came from."""
        return self._layouts.get(self.source_of[item])

    def add_cell(self, item: int, row: ItemRow, column: str) -> None:
        """Note that an item takes a cell of metadata from a row."""
        layout = self.of(item)
        if not layout or column not in row.metadata:
            return
        source = self.source_of[item]
        self._changed.add(source)
        if column not in layout.columns:
            layout.add_columns(row.row.cells, {column: ItemPart(ValueGroup.METADATA, column)})
            self._new_columns.add((source, column))
        if layout.format == "xlsx" or (source, column) in self._new_columns:
            layout_recorder.note_type(layout, column, row.metadata[column])

    def save(self) -> None:
        """Store the layouts that changed."""
        for source in self._changed:
            source_layouts.save(self._file, source, self._layouts[source])


class OutputRows:
    """The corrected cells of rows that hold one output. What all of an item's rows share is the item's own."""

    def __init__(self, layouts: LayoutUpdate, comparison: CellComparison, output_columns: OutputColumns) -> None:
        self._layouts = layouts
        self._comparison = comparison
        self._output_columns = output_columns
        self._changed: dict[int, dict[str, dict[str, Any]]] = defaultdict(dict)  # The new cell by column and output.

    @property
    def changed_items(self) -> list[int]:
        return list(self._changed)

    def compare(self, item: Item, row: ItemRow) -> bool:
        """Take the other cells of one output's row, and tell whether they differ from those that it had."""
        name = row.own_output
        if name is None or name not in row.outputs:
            return False
        stored = item.outputs[name].metadata
        own = self._output_columns.noted_cells(item).get(name, {}) | stored
        described = row.details[name].metadata if name in row.details else {}
        differs = False
        for column, cell in {**dict.fromkeys(row.blank_metadata()), **row.metadata, **described}.items():
            key = find_column(column, {**item.metadata, **own}) or column
            if key in own and key not in stored and (key not in item.metadata or key in self._output_columns):
                self._output_columns.add([key])  # An earlier release kept it only in the row's note.
            if self._differs(item, name, key, own, cell):
                self._changed[item.id].setdefault(key, {})[name] = None if cell == "" else cell
                self._layouts.add_cell(item.id, row, key)
                differs = True
        return differs

    def _differs(self, item: Item, output: str, key: str, own: Mapping[str, Any], cell: Any) -> bool:
        if key not in own and cell in (None, ""):
            return False
        old = own.get(key, item.metadata.get(key))
        if not self._comparison.differs(item, ValueGroup.OUTPUT_METADATA, of_output(key, output), old, cell):
            return False
        return not self._comparison.is_outdated(item, ValueGroup.METADATA, key, old, cell)

    def note_differing_columns(self, item: Item) -> None:
        """Keep a changed column with the outputs, unless the item has it from its rows and they all still agree."""
        layout = self._layouts.of(item.id)
        is_made_of_outputs = layout is not None and (layout.is_long or layout.system is not None)
        noted = self._output_columns.noted_cells(item)
        for key, new_cells in self._changed[item.id].items():
            first, *others = ({name: cells.get(key) for name, cells in noted.items()} | new_cells).values()
            is_shared = is_made_of_outputs and all(same_cell.is_same(first, other) for other in others)
            if key in self._output_columns or not is_shared:
                self._output_columns.add([key])

    def add_changes(self, edit: ItemEdit) -> None:
        """Correct the metadata of an item, or of its outputs."""
        for key, new_cells in self._changed[edit.item.id].items():
            for name, cell in new_cells.items():
                if key in self._output_columns:
                    edit.set(ValueGroup.OUTPUT_METADATA, of_output(key, name), cell)
                else:
                    edit.set(ValueGroup.METADATA, key, cell)
