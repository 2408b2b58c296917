"""Sorts the cells of a row into an item's id, fields, outputs, gold answers and metadata."""

import dataclasses
from bisect import bisect
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from operator import methodcaller
from typing import Any

from annotator.base.errors import InputError
from annotator.base.messages import Cure
from annotator.base.words import quoted
from annotator.formats import lists
from annotator.formats.table import dotted_paths, folder, jsonl, table_reader
from annotator.formats.table.rows import OnBad, RowError, TableRow, as_text, plain_name, raising
from annotator.formats.transcripts import messages
from annotator.lead.ingest import item_parts, output_cells
from annotator.lead.ingest.column_layout import EMPTY_OUTPUTS, GIVEN, PATCH, ColumnLayout, LayoutFinder
from annotator.lead.ingest.output_cells import OUTPUT_DETAILS
from annotator.model import entries, transcript
from annotator.model.corrections import ValueGroup
from annotator.model.runs import OutputDetails, output_name
from annotator.model.settings import Kind
from annotator.model.source_layout import ItemPart
from annotator.model.sources import Source
from annotator.model.values import BOTH_BAD, TIE
from annotator.questions.form import Form

OUTSIDE_MEDIA = Cure("--outside-media", window="the option “Allow media from outside the data’s folder”")
_NOTHING_GIVEN: Mapping[str, Mapping[str, Any]] = {group: {} for group in GIVEN}


@dataclass(slots=True)
class ItemRow:
    """One row of a source, sorted into the parts of an item."""

    row: TableRow
    name: str | None
    fields: dict[str, str]
    outputs: dict[str, str]
    given: Mapping[str, Mapping[str, Any]]  # Gold answers and suggestions, each by question.
    metadata: dict[str, Any]
    empty_cells: int = 0
    position: int = 0  # Among the rows of its table, bad ones included.
    understood: str = ""  # What its columns were taken for.
    spans: bool = False  # Other rows hold the same item's other outputs.
    id_column: str | None = None
    parts: Mapping[str, ItemPart] | None = None  # What each column holds, if the row is from a table.
    layout: ColumnLayout | None = None  # None for a row of a benchmark's own format.
    details: Mapping[str, OutputDetails] = dataclasses.field(default_factory=dict)  # Of outputs with a run or metadata.
    own_output: str | None = None  # The name of the one output that its other cells can describe.
    output_cells: dict[str, Any] = dataclasses.field(default_factory=dict)  # Those that went to its outputs.
    left_out: Counter[str] | None = None  # What its transcripts held that is not carried.
    chat_cells: dict[tuple[ValueGroup, str], Any] = dataclasses.field(
        default_factory=dict
    )  # Its chats, as they were given.

    @property
    def other_cells(self) -> Mapping[str, Any]:
        """The cells that have no role, whether they describe the item or an output."""
        return {**self.metadata, **self.output_cells} if self.output_cells else self.metadata

    def rename_output(self, name: str, details: OutputDetails) -> None:
        """Give one of its outputs other details, and so another name."""
        self.outputs[details.name] = self.outputs.pop(name)
        self.details = {other: kept for other, kept in self.details.items() if other != name} | {details.name: details}
        if self.own_output == name:
            self.own_output = details.name

    def blank_roles(self) -> Iterator[str]:
        """Yield each field, `gold.QUESTION` and `suggestions.QUESTION` whose cell the row has, and leaves empty."""
        if self.layout:
            given = self.layout.given
            answers = {f"{group}.{name}": column for group in GIVEN for name, column in given[group].items()}
            roles = {**self.layout.fields, **answers}
            yield from (role for role, column in roles.items() if self.row.cells.get(column) in (None, ""))

    def blank_metadata(self) -> list[str]:
        """Return the columns of metadata whose cell is empty."""
        columns = self.layout.metadata if self.layout else ()
        return [column for column in columns if self.row.cells.get(column) in (None, "")]


def read(form: Form, source: Source, bad: OnBad = raising) -> Iterator[ItemRow]:
    """Yield the rows of a source as items. `bad` is called for each that cannot be read."""
    readers = [_RowReader(form, reading) for reading in (source, *source.alternatives)]
    reader = readers[0]
    named = (*source.columns.values(), source.id_column, source.system_column, source.run_column)
    nested = [name for name in named if name and "." in name]
    unread: list[int] = []

    def unreadable(error: RowError) -> None:
        unread.append(error.row.line)
        unread.sort()
        bad(error)

    an_item_a_line = table_reader.format_of(source) == "txt" and not source.by_system
    line_hashes: set[int] = set()
    for number, row in enumerate(table_reader.read(source, bad=unreadable), 1):
        if an_item_a_line:
            if not (text := row.text("text")).strip():
                continue
            if hash(text) in line_hashes:  # A repeated line is an item too, with outputs of its own.
                row.cells = {"text": text, "line": row.line}
            line_hashes.add(hash(text))
        try:
            if source.alternatives:
                reader = max(readers, key=methodcaller("fit", row))
            item = reader.read(dotted_paths.with_nested_cells(row, nested) if nested else row)
        except RowError as error:
            bad(error)
        else:
            item.position = number + bisect(unread, row.line) if unread else number
            yield item


class _RowReader:
    def __init__(self, form: Form, source: Source) -> None:
        self._form = form
        self._source = source
        self._kinds = {field.name: field.kind for field in form.fields}
        self._structured = {name for name, kind in self._kinds.items() if kind.is_structured}
        self._output_kind = form.outputs.kind if form.outputs else Kind.TEXT
        self._outputs_are_structured = self._output_kind.is_structured
        self._layouts = LayoutFinder(form, source)
        self._has_chats = bool(item_parts.chats_in(form))
        self._systems: set[str] = set()  # Those that its rows have named so far.
        file_format = table_reader.format_of(source)
        self._columnar = file_format in (table_reader.FRAME, "parquet")  # A null there is an absent key.

    def fit(self, row: TableRow) -> int:
        """Count a row's filled cells that this reader takes for more than metadata. It is -1 if it lacks a column."""
        try:
            parts = self._layouts.layout_of(row).parts
        except RowError:
            return -1
        return sum(part.group is not ValueGroup.METADATA for column, part in parts.items() if row.text(column))

    def read(self, row: TableRow) -> ItemRow:
        """Sort one row's cells into the parts of an item."""
        if self._source.sparse:
            lacking = {column: None for column in self._source.sparse if column not in row.cells}
            row = dataclasses.replace(row, cells={**row.cells, **lacking})
        layout = self._layouts.layout_of(row)
        left_out = Counter[str]() if self._has_chats else None
        name = None
        if layout.id:
            value = row.cells[layout.id]
            name = (value if type(value) is str else _text(row, layout.id, value)).strip()
        if layout.has_made_ids:
            name = row.text(item_parts.MADE_ID).strip() or name or None
        if name == "":
            row.refuse("the id is empty. Fill it in, or remove the column to have ids made.", layout.id)
        if name and row.unit == folder.FILE and self._source.system:
            name = folder.without(self._source.system, name)
        cells = row.cells
        fields = {}
        for field, column in layout.fields.items():
            value = cells[column]
            if type(value) is str and field not in self._structured:
                fields[field] = value
            elif value is not None:
                fields[field] = _content(row, column, value, self._kinds[field], "user", left_out)
        metadata = self._metadata(row, layout) if layout.metadata else {}
        # Keywords would make each of a million rows twice as slow to build.
        item = ItemRow(row, name, fields, {}, _NOTHING_GIVEN, metadata)
        item.understood = layout.words
        item.spans = bool(layout.output)
        item.id_column = layout.id
        item.parts = layout.parts
        item.layout = layout
        if self._has_chats:
            item.left_out = left_out
            for field, column in layout.fields.items():
                if self._kinds[field] is Kind.CHAT:
                    item.chat_cells[ValueGroup.FIELDS, field] = cells[column]
        if not layout.plain:
            self._read_outputs(item, layout)
            if item.metadata and item.outputs and not item.spans:
                self._read_output_metadata(item, layout)
            for group in GIVEN:
                if layout.given[group] or group in layout.nested:
                    self._read_given(item, layout, group)
        return item

    def _metadata(self, row: TableRow, layout: ColumnLayout) -> dict[str, Any]:
        """Return a row's metadata. An empty CSV cell is an absent key, as it is when such a file is written."""
        cells = row.cells
        metadata = {key: cells[key] for key in layout.metadata if row.typed or cells[key]}
        if self._columnar:
            metadata = {key: value for key, value in metadata.items() if value is not None}
        if layout.is_export:
            metadata = {key: value for key, value in metadata.items() if value not in (None, "")}
        return metadata

    def _read_outputs(self, item: ItemRow, layout: ColumnLayout) -> None:
        row = item.row
        by_system = {system: row.cells[column] for system, column in layout.outputs.items()}
        if layout.output:
            system = self._source.system or row.text(layout.system).strip()
            run = output_cells.run_of(row, layout.run, row.cells[layout.run]) if layout.run else ""
            item.own_output = output_name(system, run)
            by_system[item.own_output] = row.cells[layout.output]
            if by_system[item.own_output] is None and plain_name(layout.output) == PATCH:
                by_system[item.own_output] = ""  # The system gave up. To leave its item out would favour it.
            if run:
                item.details = {item.own_output: OutputDetails(system, run)}
        if (column := layout.nested.get(OUTPUT_DETAILS)) and row.text(column):
            item.details = {**output_cells.read_exported(row, column, _unpacked(row.cells[column])), **item.details}
        kind = self._output_kind
        nested = row.cells.get(layout.nested.get("outputs", ""))
        if nested not in (None, ""):
            nested = _unpacked(nested)
            if not isinstance(nested, dict):
                row.refuse('outputs go by system: {"model-x": "…"}, or a column `outputs.model-x` for each.', "outputs")
            by_system = nested | by_system
        listed_empty = row.text(layout.nested.get(EMPTY_OUTPUTS)).splitlines()
        self._systems.update(by_system)
        for name, value in by_system.items():
            system = item.details[name].system if name in item.details else name
            if not _is_allowed_name(system):
                row.refuse(f"no system may be called {quoted(system)}. Rename it.")
            if value == "" and not (
                row.typed or self._source.keep_empty or self._source.by_system or name in listed_empty
            ):
                if EMPTY_OUTPUTS not in layout.nested:
                    item.empty_cells += 1
            elif type(value) is str and not self._outputs_are_structured:
                item.outputs[name] = value
            elif value is not None:
                column = layout.output if layout.output and name == item.own_output else f"outputs.{name}"
                item.outputs[name] = _content(row, column, value, kind, "assistant", item.left_out)
                if kind is Kind.CHAT:
                    item.chat_cells[ValueGroup.OUTPUTS, name] = value
        if item.outputs and not self._form.outputs:
            row.refuse("it has outputs, and this study shows none. Add an [outputs] table to the study's settings.")

    def _read_output_metadata(self, item: ItemRow, layout: ColumnLayout) -> None:
        """Give each output its values in columns such as `reward.m1`, and in cells such as `{"m1": 1, "m2": 0}`."""
        for column, cell in list(item.metadata.items()):
            if named := output_cells.output_and_key(column, self._systems):
                values = {named[0]: cell}
                key = named[1]
            else:
                values = _unpacked(cell)
                key = column
                if not (isinstance(values, dict) and values.keys() <= self._systems):
                    continue
            if values.keys().isdisjoint(item.outputs):
                continue
            item.output_cells[column] = item.metadata.pop(column)
            for name, value in values.items():
                if name in item.outputs:
                    item.details = output_cells.with_metadata(item.details, name, {key: value})
                else:  # It has no output to go with.
                    item.metadata.setdefault(column, {})[name] = value
        # In an export, the file of the system that made the items keeps its own headers.
        own = [name for name, column in layout.outputs.items() if column != f"outputs.{name}"]
        if layout.is_export and len(own) == 1 and own[0] in item.outputs:
            item.own_output = own[0]

    @staticmethod
    def _read_given(item: ItemRow, layout: ColumnLayout, group: str) -> None:
        """Read a row's gold or its suggestions."""
        nested = _unpacked(item.row.cells.get(layout.nested.get(group, "")))
        if not isinstance(nested, dict):
            if nested not in (None, ""):
                item.metadata[layout.nested[group]] = nested  # It names no question, so it is only kept.
            nested = {}
        answers = nested | {name: item.row.cells[column] for name, column in layout.given[group].items()}
        filled = {name: value for name, value in answers.items() if value not in (None, "")}
        item.given = {**item.given, group: filled}


@lru_cache(maxsize=1024)
def _is_allowed_name(system: str) -> bool:
    return bool(system.strip()) and system.strip().casefold() not in (TIE, BOTH_BAD) and system.isprintable()


def _unpacked(value: Any) -> Any:
    """Return the object that a cell of a flat table holds as JSON, or else the cell."""
    if isinstance(value, str) and value.startswith("{"):
        with suppress(ValueError):
            parsed, end = jsonl.value_at(value, 0)
            return value if value[end:].strip() else parsed
    return value


def _content(row: TableRow, column: str, value: object, kind: Kind, role: str, left_out: Counter[str] | None) -> str:
    is_list_for_text = isinstance(value, list) and kind in (Kind.TEXT, Kind.MARKDOWN) and role == "user"
    if not (kind.is_structured or is_list_for_text) or value == "":
        return _text(row, column, value)
    try:
        if is_list_for_text:
            return lists.as_numbered_text(value)
        if kind is Kind.LIST:
            return entries.stored(lists.read(value, literal=role == "assistant" or lists.is_literal(column)))
        given = value if isinstance(value, list | dict) else as_text(value)
        return transcript.stored(messages.read(given, role, left_out))
    except InputError as error:
        row.refuse(str(error), column)


def _text(row: TableRow, column: str | None, value: object) -> str:
    if isinstance(value, list | dict):
        row.refuse("it holds a list or an object, and text is needed. Give one string.", column)
    return as_text(value)
