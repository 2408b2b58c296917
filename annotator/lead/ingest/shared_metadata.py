"""Keeps an item's metadata at the values that its rows agree on, where each row held one of its outputs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from annotator.lead.ingest.updates import same_cell
from annotator.model.corrections import ValueGroup, key_and_output, of_output
from annotator.model.source_layout import SourceLayout
from annotator.store.file import File
from annotator.store.key import item_writer, items, source_layouts
from annotator.store.key.items import Item

if TYPE_CHECKING:
    from annotator.lead.ingest.updates.item_edit import ItemEdit


def is_blank(cell: Any) -> bool:
    """Tell whether a cell says nothing. Such a cell differs from no other."""
    return cell is None or cell == ""


def agreed(cells: Iterable[Any]) -> Any:
    """Return the value of the cells that are filled, or None if they differ or there is none."""
    filled = [cell for cell in cells if not is_blank(cell)]
    return filled[0] if filled and all(same_cell.is_same(filled[0], cell) for cell in filled) else None


def noted_cells(file: File) -> dict[int, dict[str, dict[str, Any]]]:
    """Return the cells that the notes on rows keep, by item and output."""
    by_item: dict[int, dict[str, dict[str, Any]]] = defaultdict(dict)
    for note in source_layouts.notes(file):
        if note.system is not None:
            by_item[note.item][note.system] = dict(note.cells)
    return by_item


class SharedMetadata:
    """Follows changes in the columns of the tables that made items from the rows of their outputs."""

    def __init__(self, file: File) -> None:
        self._file = file

    @cached_property
    def _layouts(self) -> dict[int, SourceLayout]:
        """The layout of the table that made each such item."""
        layouts = source_layouts.layouts(self._file)
        of_outputs = {source: layout for source, layout in layouts.items() if layout.is_long or layout.system}
        places = source_layouts.item_places(self._file) if of_outputs else []
        return {item: of_outputs[source] for source, _, item in places if source in of_outputs}

    @cached_property
    def _noted(self) -> dict[int, dict[str, dict[str, Any]]]:
        return noted_cells(self._file)

    def _own_columns(self, item: Item, columns: Collection[str]) -> list[str]:
        layout = self._layouts.get(item.id) if columns else None
        return [column for column in columns if layout and column in layout.columns]

    def _cells(self, item: Item, column: str) -> list[Any]:
        noted = self._noted.get(item.id, {})
        return [(noted.get(name, {}) | output.metadata).get(column) for name, output in item.outputs.items()]

    def follow_outputs(self, item: Item, columns: Collection[str], before: Item | None = None) -> list[str]:
        """Give an item what its outputs agree on in some columns, and return those in which it lost its value.

        A value that it did not have from its rows stays. `before` is the item before its outputs were corrected.
        """
        metadata = dict(item.metadata)
        lost = []
        for column in self._own_columns(item, columns):
            old = metadata.get(column)
            earlier_cells = self._cells(before or item, column)
            if not (is_blank(old) or any(same_cell.is_same(old, cell) for cell in earlier_cells)):
                continue
            value = agreed(self._cells(item, column))
            if value is not None:
                metadata[column] = value
            elif not is_blank(old):
                del metadata[column]
                lost.append(column)
        if metadata != item.metadata:
            item_writer.annotate(self._file, replace(item, metadata=metadata))
        return lost

    def extend_to_outputs(self, edit: ItemEdit) -> None:
        """Have a correction of an item's value correct its rows, where the outputs keep their cells."""
        corrected = edit.changed(ValueGroup.OUTPUT_METADATA)
        for column in self._own_columns(edit.item, edit.changed(ValueGroup.METADATA)):
            for name, output in edit.item.outputs.items():
                if column in output.metadata and of_output(column, name) not in corrected:
                    edit.set(
                        ValueGroup.OUTPUT_METADATA, of_output(column, name), edit.new[ValueGroup.METADATA].get(column)
                    )

    def follow_corrections(self, edits: Sequence[ItemEdit]) -> None:
        """Bring items up to the stored corrections of their outputs' metadata."""
        for edit in edits:
            before = edit.item  # Its outputs still have the metadata that they had.
            places = (key_and_output(name, before.outputs) for name in edit.changed(ValueGroup.OUTPUT_METADATA))
            columns = dict.fromkeys(place[0] for place in places if place and place[0] not in edit.changed_metadata)
            for item in items.numbered(self._file, [before.id]) if columns else ():
                self.follow_outputs(item, columns, before)
