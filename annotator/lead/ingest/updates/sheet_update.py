"""Compares the rows of a corrected sheet with the items that they stand for, and gathers what differs."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from annotator.base.errors import AnswerError
from annotator.base.messages import joined
from annotator.base.words import count, quoted, suggestion
from annotator.formats.table.rows import find_column
from annotator.lead.core.settings import Settings
from annotator.lead.ingest import output_cells, output_names
from annotator.lead.ingest.item_rows import ItemRow
from annotator.lead.ingest.output_metadata import OutputColumns
from annotator.lead.ingest.updates import corrections
from annotator.lead.ingest.updates.cell_comparison import CellComparison
from annotator.lead.ingest.updates.item_edit import ANSWERS, ItemEdit
from annotator.lead.ingest.updates.layout_update import LayoutUpdate, OutputRows
from annotator.model.corrections import Corrected, CorrectionOptions, ValueGroup, of_output
from annotator.model.values import to_json
from annotator.store.contents import Stored
from annotator.store.file import File
from annotator.store.key import items
from annotator.store.key.items import Item

_Stated = dict[tuple[ValueGroup, str], Any]  # What one row says of an item. None is an empty cell.


class SheetUpdate:
    """The corrections in the sheets of one `add --update`. It works inside that transaction."""

    def __init__(
        self,
        file: File,
        study_settings: Settings,
        options: CorrectionOptions,
        comparison: CellComparison,
        output_columns: OutputColumns,
    ) -> None:
        self._file = file
        self._settings = study_settings
        self._form = study_settings.form
        self._options = options
        self._required = {field.name for field in self._form.fields if field.required}
        self._numbers = items.numbers(file)
        self._last_known = max(self._numbers, default=0)
        self._edits: dict[int, ItemEdit] = {}
        # For each item that a row stood for, a hash of each value as the row left it.
        self._met: dict[int, dict[tuple[ValueGroup, str], int]] = {}
        self._comparison = comparison
        self._layouts = LayoutUpdate(file)
        self._output_columns = output_columns
        self._output_rows = OutputRows(self._layouts, comparison, output_columns)

    def knows(self, item: Item) -> bool:
        """Tell whether an item was in the study before these sheets."""
        return item.id <= self._last_known

    def compare(
        self,
        item: Item,
        row: ItemRow,
        fields: Mapping[str, Stored],
        outputs: Mapping[str, Stored],
        *,
        is_new_output: bool,
    ) -> bool:
        """Note where a row differs from its item, and tell whether it does. A refused row changes nothing."""
        edit = ItemEdit(self._file, self._settings, item)
        if earlier := self._edits.get(item.id):
            edit.take_over(earlier)
        stated = self._stated(item, row, fields, outputs)
        differs = False
        for (part, name), value in stated.items():
            old = edit.old[part].get(name)
            if part in ANSWERS:
                value = self._answer(edit, row, part, name, value)
                edit.set(part, name, value)
                differs |= value != old
            elif not self._comparison.differs(item, part, name, old, value):
                edit.set(part, name, old, edit.old_paths.get((part, name)))
            elif part is ValueGroup.FIELDS and not value and name in self._required:
                row.row.refuse(
                    f"the field {quoted(name)} is empty. Fill it in, or remove the row and exclude its item."
                )
            else:
                paths = row.fields if part is ValueGroup.FIELDS else row.outputs
                edit.set(part, name, value, paths.get(name))
                differs = True
        self._check_other_rows(edit, row, stated)
        for key in edit.changed(ValueGroup.METADATA):
            self._layouts.add_cell(item.id, row, key)
        if row.spans and not is_new_output:
            differs |= self._output_rows.compare(item, row)
        if edit.has_changes:
            self._edits[item.id] = edit
        return differs

    def _stated(self, item: Item, row: ItemRow, fields: Mapping[str, Stored], outputs: Mapping[str, Stored]) -> _Stated:
        """Return a row's values, with the answers last. A column that the sheet lacks says nothing."""
        stated: _Stated = {}
        blank = set(row.blank_roles())
        for field in self._form.fields:
            if field.name in fields or (field.name in blank and not row.spans):
                stated[ValueGroup.FIELDS, field.name] = fields.get(field.name)
        stated |= {(ValueGroup.OUTPUTS, system): body for system, body in outputs.items()}
        if not row.spans:  # The other cells of such a row can describe its output. `OutputRows` takes them.
            for column, cell in {**dict.fromkeys(row.blank_metadata()), **row.metadata}.items():
                # `export items` gives a prefix to a key that could be taken for a field.
                known = [key for key in item.metadata if key == column or key not in row.row.cells]
                key = find_column(column, known) or find_column(column.removeprefix("metadata."), known) or column
                stated[ValueGroup.METADATA, key] = None if cell == "" else cell
            stated |= self._output_metadata(item, row)
        for part in ANSWERS:
            stated |= {(part, name): None for name in self._form.questions if part.column(name) in blank}
            stated |= {(part, name): value for name, value in row.given[part.value].items()}
        return stated

    @staticmethod
    def _output_metadata(item: Item, row: ItemRow) -> _Stated:
        """Return what a row for a whole item says of its outputs' metadata."""
        # An earlier release kept these cells with the item.
        stated: _Stated = {
            (ValueGroup.METADATA, column): row.metadata.get(column)
            for column in row.output_cells
            if column in item.metadata
        }
        for column in row.blank_metadata():
            if named := output_cells.output_and_key(column, item.outputs):
                name, key = named
                stated[ValueGroup.OUTPUT_METADATA, of_output(key, name)] = None
            elif row.own_output:
                stated[ValueGroup.OUTPUT_METADATA, of_output(column, row.own_output)] = None
        for name in filter(item.outputs.__contains__, row.details):
            for key, value in row.details[name].metadata.items():
                stated[ValueGroup.OUTPUT_METADATA, of_output(key, name)] = None if value == "" else value
        return stated

    def _answer(self, edit: ItemEdit, row: ItemRow, part: ValueGroup, name: str, cell: Any) -> Any:
        """Check a cell of gold or of suggestions against the corrected content."""
        questions = self._form.questions
        old = edit.old[part].get(name)
        if self._comparison.is_outdated(edit.item, part, name, old, cell):
            return old
        if cell is None:
            return None
        if name not in questions:
            row.row.refuse(f"{part} is given for {quoted(name)}, which is no question. {suggestion(name, questions)}")
        if isinstance(old, str) and not self._comparison.differs(edit.item, part, name, old, cell):
            cell = old
        try:
            value = edit.checked_answer(name, cell)
        except AnswerError as error:
            row.row.refuse(str(error), part.column(name))
        if value == old and edit.moves_parts(questions[name]):
            problem = "its answers are in the earlier order of the parts. Correct them too, or empty the cell."
            row.row.refuse(problem, part.column(name))
        if value != old and edit.content.is_subject_of(questions[name], edit.item.outputs):
            with suppress(AnswerError):
                if edit.checked_answer(name, cell, on_old_content=True) == old:
                    problem = "its marks were made on the earlier text. Correct them too, or empty the cell."
                    row.row.refuse(problem, part.column(name))
        return old if self._comparison.is_outdated(edit.item, part, name, old, value) else value

    def _check_other_rows(self, edit: ItemEdit, row: ItemRow, stated: _Stated) -> None:
        """Refuse a row that says something else of its item than an earlier row did."""
        hashes = {(part, name): hash(to_json(edit.new[part].get(name))) for part, name in stated}
        earlier = self._met.get(edit.item.id, {})
        for (part, name), value_hash in hashes.items():
            if earlier.get((part, name), value_hash) != value_hash:
                problem = (
                    f"an earlier row gives the item {quoted(edit.item.name)} another {quoted(part.column(name))}. "
                    "Make the two agree, or give each item an id of its own."
                )
                row.row.refuse(
                    joined([problem, output_names.run_cure(row) if row.spans and part is ValueGroup.OUTPUTS else ""])
                )
        self._met[edit.item.id] = earlier | hashes

    def finish(self, sheets: str) -> Corrected:
        """Store the corrections, and say what the sheets left alone."""
        changed_items = self._output_rows.changed_items
        for item in items.numbered(self._file, changed_items):
            self._output_rows.note_differing_columns(item)
        if self._output_columns.finish():
            for item in items.numbered(self._file, list(self._edits)):  # Their metadata has changed since.
                edit = ItemEdit(self._file, self._settings, item)
                edit.take_over(self._edits[item.id])
                self._edits[item.id] = edit
        for item in items.numbered(self._file, changed_items):
            edit = self._edits.setdefault(item.id, ItemEdit(self._file, self._settings, item))
            self._output_rows.add_changes(edit)
        self._layouts.save()
        result = corrections.apply(self._file, list(self._edits.values()), self._options, sheets)
        result.missing = len(self._numbers) - len(self._met)
        result.notices[:0] = self._comparison.notices()
        if result.missing:
            result.notices.insert(0, f"Not in the file, and left as they are: {count(result.missing, 'item')}.")
        return result
