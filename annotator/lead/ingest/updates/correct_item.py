"""Corrects one item in place: by its id, or from a case, whose expert stays blind."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from annotator.base.errors import AnswerError, InputError
from annotator.base.messages import Message
from annotator.base.words import quoted, suggestion
from annotator.formats import list_editing, lists
from annotator.formats.table.rows import as_text
from annotator.lead.core import case_brief, item_decisions, item_history, routing, settings
from annotator.lead.core.settings import Settings
from annotator.lead.ingest import part_limit, transcript_images
from annotator.lead.ingest.updates import corrections
from annotator.lead.ingest.updates.item_edit import ANSWERS, ItemEdit
from annotator.media import media_files
from annotator.model import entries, transcript
from annotator.model.cases import Case
from annotator.model.corrections import (
    Change,
    Corrected,
    Correction,
    CorrectionOptions,
    ItemValue,
    ValueGroup,
    key_and_output,
)
from annotator.model.settings import Kind
from annotator.model.values import NOT_APPLICABLE, SLOTS, storable, to_json
from annotator.questions.text import check_text
from annotator.store import contents
from annotator.store.contents import Stored
from annotator.store.file import File
from annotator.store.key import corrections as stored_corrections


class _Editor:
    """Puts the values that the lead gives into an edit. In a case, outputs go by their slots."""

    def __init__(self, file: File, study_settings: Settings, item: str | Case) -> None:
        self._file = file
        self._form = study_settings.form
        self._optional_fields = {field.name for field in self._form.fields if not field.required}
        self._is_case = isinstance(item, Case)
        if isinstance(item, Case):
            history, record = item_history.of_case(file, self._form, item.id, "")
            if history.item.name != item.item:
                raise InputError(f"Case {item.id} is not from {file.path}. Take one from this study's cases().")
            stored = history.item
            self._systems = dict(zip(SLOTS, case_brief.expert_order(routing.context(file), record), strict=False))
        else:
            stored = item_decisions.named(file, item)
            self._systems = {system: system for system in stored.outputs}
        self.edit = ItemEdit(file, study_settings, stored)

    def _content_value(
        self, part: ValueGroup, name: str, label: str, caption: str, kind: Kind, shown: Any
    ) -> ItemValue:
        original = self.edit.old[part].get(name)
        column = part.column(label)
        if kind.is_media:
            path = "" if self._is_case else self.edit.old_paths.get((part, name))  # A path can name its system.
            return ItemValue(column, part, caption, kind, path or "")
        shown = self.edit.as_shown(part, name, shown)
        is_locked = self._is_case and shown != original
        text = as_text(shown if is_locked else original)
        if kind is Kind.LIST:
            text = list_editing.written(text)
        if is_locked:
            return ItemValue(column, part, caption, kind, text, locked=True)
        return ItemValue(column, part, caption, kind, transcript.for_editing(text) if kind is Kind.CHAT else text)

    def values(self) -> Iterator[ItemValue]:
        """Yield what can be corrected, as it stands."""
        form = self._form
        item = self.edit.item
        shown_fields = contents.body(self._file, item.content)
        for field in form.fields:
            name = field.name
            yield self._content_value(ValueGroup.FIELDS, name, name, field.caption, field.kind, shown_fields.get(name))
        for label, system in self._systems.items():
            assert form.outputs
            (shown,) = contents.in_view(self._file, [contents.body(self._file, item.outputs[system].content)])
            yield self._content_value(ValueGroup.OUTPUTS, system, label, label, form.outputs.kind, shown)
        if self._is_case:
            return
        for key, value in item.metadata.items():
            yield ItemValue(ValueGroup.METADATA.column(key), ValueGroup.METADATA, key, Kind.TEXT, as_text(value))
        for name, value in self.edit.old[ValueGroup.OUTPUT_METADATA].items():
            yield ItemValue(
                ValueGroup.OUTPUT_METADATA.column(name), ValueGroup.OUTPUT_METADATA, name, Kind.TEXT, as_text(value)
            )
        for name, question in form.questions.items():
            gold = item.gold.get(name)
            text = NOT_APPLICABLE.value if gold is NOT_APPLICABLE else as_text(gold)
            yield ItemValue(ValueGroup.GOLD.column(name), ValueGroup.GOLD, question.prompt, Kind.TEXT, text)

    def set_all(self, values: Mapping[str, Any]) -> None:
        """Check and set values by their columns. Answers come last, since they must fit the corrected content."""
        known = {value.column: value for value in self.values()}
        located = [(*self._locate(column, known), column, value) for column, value in values.items()]
        for part, name, column, value in sorted(located, key=lambda entry: entry[0] in ANSWERS):
            try:
                self._set(part, name, value, known.get(column))
            except (AnswerError, InputError) as error:
                raise InputError(Message("{0} cannot be corrected: {1}", quoted(column), error)) from None
        if problem := part_limit.problem(
            self._form, self.edit.new[ValueGroup.FIELDS], self.edit.new[ValueGroup.OUTPUTS]
        ):
            raise InputError(f"The item cannot be corrected: {problem}")

    def _locate(self, column: str, known: Mapping[str, ItemValue]) -> tuple[ValueGroup, str]:
        """Return the part and the name that a column stands for."""
        prefix, _, name = column.partition(".")
        if column in known:
            part = known[column].part
            return part, {ValueGroup.FIELDS: column, ValueGroup.OUTPUTS: self._systems.get(name, "")}.get(part, name)
        is_new_metadata = prefix == ValueGroup.METADATA and name.strip()
        is_suggestion = prefix == ValueGroup.SUGGESTIONS and name in self._form.questions
        if (is_new_metadata or is_suggestion) and not self._is_case:
            is_of_output = is_new_metadata and key_and_output(name, self._systems)
            return ValueGroup.OUTPUT_METADATA if is_of_output else ValueGroup(prefix), check_text(name)
        raise InputError(f"The item has no {quoted(column)} to correct. {suggestion(column, known)}")

    def _set(self, part: ValueGroup, name: str, value: Any, known: ItemValue | None) -> None:
        is_blank = value is None or (isinstance(value, str) and not value.strip())
        if part in (ValueGroup.METADATA, ValueGroup.OUTPUT_METADATA):
            self.edit.set(part, name, None if is_blank else self._metadata(part, name, value))
        elif part in ANSWERS:
            self.edit.set(part, name, None if is_blank else self.edit.checked_answer(name, value))
        elif known and known.locked:
            raise InputError("experts see it only masked. Correct it by the item's id, or under Data > Items.")
        elif is_blank and part is ValueGroup.FIELDS and name in self._optional_fields:
            self.edit.set(part, name, None)
        else:
            assert known
            if value is None or (is_blank and (part is ValueGroup.FIELDS or known.kind.is_media)):
                raise InputError("it cannot be empty. To take the item out, exclude it.")
            self.edit.set(part, name, self._content(value, known), Path(value).name if known.kind.is_media else None)

    def _metadata(self, part: ValueGroup, key: str, value: Any) -> Any:
        """Return a value of the metadata. A number or a list that was typed as text stays a number or a list."""
        if not isinstance(value, str):
            return _as_json_value(value)
        old = self.edit.old[part].get(key)
        if old is not None and not isinstance(old, str):
            with suppress(ValueError, RecursionError):
                return _as_json_value(json.loads(value))
        return check_text(value)

    def _content(self, value: Any, known: ItemValue) -> Stored:
        if known.kind.is_media:
            return contents.add_media(self._file, *media_files.measured(*media_files.read(Path(value), known.kind)))
        if known.kind is Kind.CHAT and value != "":
            role = "user" if known.part is ValueGroup.FIELDS else "assistant"
            return transcript_images.store_corrected(self._file, value, role)
        if known.kind is Kind.LIST and value != "":
            literal = known.part is ValueGroup.OUTPUTS or lists.is_literal(known.column)
            value = entries.stored(list_editing.read(value, literal=literal))
            if not value and known.part is ValueGroup.FIELDS:
                raise InputError("the list has no entries. Give one, or exclude the item.")
        if not storable(as_text(value)):
            raise InputError("it is not valid Unicode.")
        return as_text(value)

    def blinded(self, changes: list[Change]) -> list[Change]:
        """Return the changes as their maker may know them. An expert learns no system, path or hidden answer."""
        if not self._is_case:
            return changes
        known = {value.column: value for value in self.values()}
        columns = {
            ValueGroup.OUTPUTS.column(system): ValueGroup.OUTPUTS.column(slot) for slot, system in self._systems.items()
        }
        columns |= {field.name: field.name for field in self._form.fields}
        shown = [replace(change, column=columns[change.column]) for change in changes if change.column in columns]
        media = {column for column, value in known.items() if value.kind.is_media}
        return [replace(change, old="the earlier file") if change.column in media else change for change in shown]


def _as_json_value(value: Any) -> Any:
    try:
        return json.loads(to_json(value).encode())
    except (TypeError, ValueError):
        raise InputError("it is no text, number, list or mapping that JSON can hold.") from None


def values(file: File, item: str | Case) -> list[ItemValue]:
    """Return the values of an item that can be corrected."""
    return list(_Editor(file, settings.load(file), item).values())


def correct(file: File, item: str | Case, new_values: Mapping[str, Any], options: CorrectionOptions) -> Corrected:
    """Correct an item. `new_values` go by column, and an image or a clip is given as its path."""
    with corrections.transaction(file, options):
        editor = _Editor(file, settings.load(file), item)
        editor.set_all(new_values)
        result = corrections.apply(file, [editor.edit], options)
        result.changes = editor.blinded(result.changes)
    return result


def history(file: File, item: str | None) -> list[Correction]:
    """Return the corrections of one item or of all, oldest first."""
    return stored_corrections.every(file, None if item is None else item_decisions.named(file, item).id)
