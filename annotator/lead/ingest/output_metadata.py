"""Decides which columns describe an output and which its item, in tables with one output in each row.

A column describes outputs if its name says so, or once two rows of any item differ in it. Until then a note on each row
keeps its cells, so that they can go to the right outputs later. An item always has the value that its rows agree on.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any

from annotator.base.words import count, listed, quoted
from annotator.formats.table.run_names import is_named_for_outputs
from annotator.lead.ingest import output_cells, shared_metadata
from annotator.lead.ingest.item_rows import ItemRow
from annotator.lead.ingest.shared_metadata import SharedMetadata, is_blank
from annotator.lead.ingest.updates import same_cell
from annotator.lead.ingest.updates.cell_comparison import CellComparison
from annotator.model.corrections import ValueGroup
from annotator.store.file import File
from annotator.store.key import item_writer, items, output_queries, source_layouts
from annotator.store.key.items import Item


class OutputColumns:
    """The columns that are kept with each output, over all the sources of one `add`."""

    def __init__(self, file: File, comparison: CellComparison) -> None:
        self._file = file
        self._comparison = comparison
        self._met: dict[str, None] = {}  # An ordered set of those that these sources have.
        self._keys_given: dict[str, None] = {}  # Likewise, of all that a table gave to outputs in any way.
        self._differing: dict[int, dict[str, None]] = defaultdict(dict)  # The columns in which a row differed, by item.
        self._last_known = items.last_item(file)
        self._lost: dict[str, list[str]] = defaultdict(list)  # The items that lost their value, by column.

    @cached_property
    def _in_study(self) -> set[str]:
        return set(output_queries.metadata_keys(self._file))

    @cached_property
    def _noted(self) -> dict[int, dict[str, dict[str, Any]]]:
        return shared_metadata.noted_cells(self._file)

    def __contains__(self, column: str) -> bool:
        return column in self._met or column in self._in_study or is_named_for_outputs(column)

    def noted_cells(self, item: Item) -> dict[str, dict[str, Any]]:
        """Return the cells that the rows of an item's outputs had when they were added, by output."""
        return self._noted.get(item.id, {})

    def differing(self, row: ItemRow, known: Item) -> list[str]:
        """Return the columns in which an output's row has another value than its item, or one that the item lacks."""
        if row.own_output not in row.outputs:
            return []
        filled = {column: cell for column, cell in row.metadata.items() if not is_blank(cell)}
        return [column for column, cell in filled.items() if self._differs(known, column, cell)]

    def gaps_filled(self, row: ItemRow, known: Item) -> dict[str, Any]:
        """Return the cells of a row that its item's earlier rows left empty."""
        lacking = (column for column in self.differing(row, known) if is_blank(known.metadata.get(column)))
        return {column: row.metadata[column] for column in lacking}

    def _differs(self, known: Item, column: str, cell: Any) -> bool:
        old = known.metadata.get(column)
        return not same_cell.is_same(old, cell) and self._comparison.differs(
            known, ValueGroup.METADATA, column, old, cell
        )

    def give_to_output(self, row: ItemRow, known: Item | None, differing: Collection[str] = ()) -> None:
        """Move the cells that describe a row's own output from its metadata to that output."""
        if row.own_output is None:
            return
        columns = [column for column in row.metadata if column in differing or column in self]
        if known and not row.spans:
            held = known.outputs[row.own_output].metadata if row.own_output in known.outputs else {}
            columns = [column for column in columns if column in held or column not in known.metadata]
        if columns:
            cells = {column: row.metadata.pop(column) for column in columns}
            row.details = output_cells.with_metadata(row.details, row.own_output, cells)
            if row.spans or not known:
                row.output_cells = {**row.output_cells, **cells}

    def sort_first_row(self, row: ItemRow) -> dict[str, Any]:
        """Give the outputs of a new item their cells, and return the item's metadata."""
        cells = dict(row.metadata)
        self.give_to_output(row, None)
        self.take(row)
        for column in cells.keys() - row.metadata.keys():
            if shared_metadata.agreed(output.metadata.get(column) for output in row.details.values()) is None:
                del cells[column]
        return cells

    def take(self, row: ItemRow, known: Item | None = None, differing: Collection[str] = ()) -> None:
        """Note the columns that a row gave to its outputs, once that row is in the study."""
        if row.spans:
            self.add([*row.output_cells, *differing])
        if known and differing:
            self._differing[known.id] |= dict.fromkeys(differing)
        if row.layout:
            for output in row.details.values():
                self._keys_given |= dict.fromkeys(output.metadata)

    def add(self, columns: Iterable[str]) -> None:
        """Keep these columns with each output from now on."""
        self._met |= dict.fromkeys(columns)

    def finish(self) -> bool:
        """Give outputs their earlier rows' cells, and items what their rows agree on. Tell whether any changed."""
        has_moved = self._move_earlier_cells()
        shared = SharedMetadata(self._file)
        for number, columns in self._differing.items():
            (item,) = items.numbered(self._file, [number])
            for column in shared.follow_outputs(item, columns):
                if number <= self._last_known or not is_named_for_outputs(column):
                    self._lost[column].append(item.name)
        return has_moved or bool(self._differing)

    def _move_earlier_cells(self) -> bool:
        """Give the outputs what earlier rows had in their columns, and tell whether any cell moved."""
        file = self._file
        columns = self._met.keys()
        notes = [note for note in source_layouts.notes(file) if columns & note.cells.keys()] if columns else []
        for note in notes:
            (item,) = items.numbered(file, [note.item])
            cells = {column: cell for column, cell in note.cells.items() if column in columns}
            if output := item.outputs.get(note.system or ""):
                item_writer.set_output_metadata(file, output, cells | output.metadata)
                rest = {column: cell for column, cell in note.cells.items() if column not in columns}
                source_layouts.add_notes(file, [replace(note, cells=rest)])
        return bool(notes)

    def notices(self) -> list[str]:
        """Name the columns that were kept with the outputs, and those of a nested object together."""
        paths = (key.partition(".") for key in self._keys_given | self._met)
        keys = dict.fromkeys(f"{first}.*" if dot else first for first, dot, _ in paths)
        notices = [f"Kept with each output, and hidden from raters: {listed(keys)}."] if keys else []
        for column, names in self._lost.items():
            notices.append(
                f"The rows of {count(len(names), 'item')} differ in {quoted(column)}, so only their outputs have it: "
                f"{listed(names, 5)}."
            )
        return notices
