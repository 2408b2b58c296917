"""The link between a table's columns and the parts of an item, which adding and the dataset export share."""

import json
import zlib
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from annotator.formats.table.rows import as_text
from annotator.lead.ingest import output_cells
from annotator.model.corrections import ValueGroup
from annotator.model.runs import OutputDetails
from annotator.model.settings import Kind
from annotator.model.source_layout import ItemPart, RowRole
from annotator.model.sources import OUTPUT
from annotator.questions.form import Form

# The columns that a dataset export adds to the lead's own.
STATUS = ".status"
VOTES = ".votes"
SCORE = ".score"  # Only of a question that is asked for each part.
NOT_OFFERED = ".not_offered"  # Only where some raters lacked a label.
FINAL = "final_"  # Goes before a question's name if the lead has a column of that name.
MADE_ID = "item.id"  # For rows that came without ids.
# For a row with one output, where its own file had no column for these.
ADDED_COLUMNS = {RowRole.SYSTEM: "output.system", RowRole.RUN: "output.run"}

# Roles that no field can be named as.
SYSTEM_ROLE = "\0system"
RUN_ROLE = "\0run"

_GROUP_OF_ROLE: dict[str, ValueGroup | RowRole] = {
    **{part: part for part in (ValueGroup.OUTPUTS, ValueGroup.GOLD, ValueGroup.SUGGESTIONS)},
    **{role: role for role in (RowRole.ID, RowRole.EMPTY_OUTPUTS, RowRole.OUTPUT_DETAILS)},
    SYSTEM_ROLE: RowRole.SYSTEM,
    RUN_ROLE: RowRole.RUN,
}


def exported_columns(header: Collection[str], questions: Collection[str]) -> list[str]:
    """Return the columns that a dataset export added for these questions. They are no part of an item."""
    columns = []
    for column in header:
        if column + STATUS in header and column + VOTES in header and _names_a_question(column, questions):
            columns += [column, column + STATUS, column + VOTES]
            columns += [column + end for end in (SCORE, NOT_OFFERED) if column + end in header]
    return columns


def _names_a_question(column: str, questions: Collection[str]) -> bool:
    if any(f"{column}.".startswith(f"{question}.") for question in questions):
        return True
    return column.startswith(FINAL) and _names_a_question(column.removeprefix(FINAL), questions)


def of_columns(
    header: Iterable[str],
    taken: Mapping[str, str],
    fields: Mapping[str, str],
    metadata: Iterable[str],
    *,
    by_system: bool,
) -> dict[str, ItemPart]:
    """Return what each column holds, in the header's order. `taken` and `fields` give the column of each role."""
    parts = {column: ItemPart(ValueGroup.METADATA, column) for column in metadata}
    for role, column in taken.items():
        group, _, name = role.partition(".")
        if group in _GROUP_OF_ROLE:
            parts[column] = ItemPart(_GROUP_OF_ROLE[group], name)
    parts |= {column: ItemPart(ValueGroup.FIELDS, name) for name, column in fields.items()}
    if by_system:
        parts[taken[OUTPUT]] = ItemPart(RowRole.OUTPUT)
    return {column: parts[column] for column in header if column in parts}


def _of_kinds(form: Form, *kinds: Kind) -> frozenset[str]:
    names = {field.name for field in form.fields if field.kind in kinds}
    if form.outputs and form.outputs.kind in kinds:
        names.add("")
    return frozenset(names)


def chats_in(form: Form) -> frozenset[str]:
    """Return the names of the fields that are chats, with "" among them if the outputs are."""
    return _of_kinds(form, Kind.CHAT)


def structured_in(form: Form) -> frozenset[str]:
    """Return the same for chats and lists, which a study stores as JSON of its own."""
    return _of_kinds(form, Kind.CHAT, Kind.LIST)


@dataclass(slots=True)  # Not frozen, which would make it several times slower to build.
class ItemCells:
    """An item's values, from which the cells of its row are made. A medium is its path."""

    name: str
    fields: Mapping[str, str]
    outputs: Mapping[str, str]
    gold: Mapping[str, Any]
    suggestions: Mapping[str, Any]
    metadata: Mapping[str, Any]
    structured: frozenset[str]  # As `structured_in` gives them.
    details: Mapping[str, OutputDetails]  # Of the outputs that have a run or metadata.

    def cell(self, part: ItemPart, system: str | None) -> Any:
        """Return the value of a part, or None if the item lacks it. `system` names the row's one output."""
        match part.group:
            case RowRole.ID:
                return self.name
            case ValueGroup.FIELDS:
                return self._content(self.fields.get(part.name), part.name)
            case ValueGroup.METADATA:
                return self._metadata(part.name, system)
            case RowRole.SYSTEM:
                return self.details[system].system if system and system in self.details else system
            case RowRole.RUN:
                return (self.details[system].run or None) if system and system in self.details else None
            case RowRole.OUTPUT_DETAILS:
                return output_cells.exported(self.details) or None
            case RowRole.OUTPUT:
                return self._content(self.outputs.get(system or ""), "")
            case RowRole.EMPTY_OUTPUTS:
                return "\n".join(name for name, text in self.outputs.items() if text == "") or None
            case ValueGroup.OUTPUTS if part.name:
                return self._content(self.outputs.get(part.name), "")
            case ValueGroup.OUTPUTS:
                return {name: self._content(text, "") for name, text in self.outputs.items()} or None
        answers = self.gold if part.group is ValueGroup.GOLD else self.suggestions
        return answers.get(part.name) if part.name else dict(answers) or None

    def _metadata(self, column: str, system: str | None) -> Any:
        """Return a cell of metadata: the row's own output's, the item's, or that of each output."""
        value = self.metadata.get(column)
        if not self.details:
            return value
        if system is not None:
            return self.details[system].metadata.get(column, value) if system in self.details else value
        of_outputs = output_cells.cell_of(column, self.details)
        if isinstance(value, dict) and isinstance(of_outputs, dict):
            return of_outputs | value
        return value if column in self.metadata else of_outputs

    def _content(self, text: str | None, name: str) -> Any:
        return json.loads(text) if text and name in self.structured else text


def checksum(value: Any) -> int:
    """Return a number that changes when a value does, whatever the order of an object's keys."""
    text = as_text(dict(sorted(value.items())) if isinstance(value, dict) else value)
    return zlib.crc32(text.encode(errors="replace"))
