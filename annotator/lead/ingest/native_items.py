"""Puts what a native reader found into a study: items and outputs first, and then what was said of them."""

import os
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from annotator.base.errors import InputError
from annotator.base.words import count, listed, quoted
from annotator.formats.native.base import Dataset, NativeItem, NativeRead
from annotator.formats.native.files import is_file
from annotator.formats.table.rows import Embedded, as_text
from annotator.lead.core import settings
from annotator.lead.ingest import add_items, item_rows, native_form, native_labels
from annotator.lead.ingest.item_rows import ItemRow
from annotator.lead.ingest.native_form import Match
from annotator.media import media_files
from annotator.media.text import chat
from annotator.model.reports import Added
from annotator.model.settings import Kind
from annotator.model.sources import Source
from annotator.model.values import BOTH_BAD, TIE
from annotator.questions.form import Form
from annotator.store.file import File
from annotator.store.key import items


@dataclass(frozen=True, slots=True)
class NativeInput:
    name: str  # Of the format.
    reading: NativeRead
    dataset: Dataset
    source: Source  # With the user's options.

    def take(self, file: File, own: Form, labels_as: str) -> Added:
        stored = settings.load(file)
        form = stored.form
        match = native_form.match(own, stored.form, self.dataset)
        with file.writing():
            examples = self._usable(file, match)
            rows = defaultdict(list)
            for example in examples:
                rows[example.row.source].append(self._row(example, own, form, match))
            # A file whose rows all joined another's is a source too, and its hash is recorded.
            names = [*rows, *(str(head.path) for head in self.reading.heads if head.path not in self.reading.unread)]
            # Media were held to the folders that the user gave, which can lie above a file's own.
            sources = [replace(self.source, path=Path(name), outside_media=True) for name in dict.fromkeys(names)]
            added = add_items.add(file, stored, sources, lambda _, source: rows[str(source.path)])
            said = native_labels.write(file, form, match, examples, self.reading, self.name, labels_as)
        shown = [name if name == theirs else f"{name} (its {theirs})" for theirs, name in match.fields.items()]
        systems = dict.fromkeys(system for one in rows.values() for item in one for system in item.outputs)
        added.notices[:0] = [
            f"Read as {self.name}, from {count(len(sources), 'file')}.",
            *([f"Raters see: {', '.join(shown)}."] if shown else []),
            *([f"Systems: {listed(systems)}."] if systems else []),
        ]
        added.notices += [*said, *self.reading.notices]
        return added

    def _usable(self, file: File, match: Match) -> list[NativeItem]:
        """Part of a benchmark often comes with the whole of its table, so items without their media are only named."""
        usable = []
        made = set()
        lost = set()
        roots = {head.root for head in self.reading.heads}
        for example in self.dataset.examples:
            shown = [*(example.fields.get(name) for name in match.fields), *example.outputs.values()]
            media = [one for one in shown if isinstance(one, Path)]
            if missing := [one for one in media if not is_file(one)]:
                self.reading.note("Left out: items whose image or clip is missing", missing[0].name)
                lost.add(example.id)
                continue
            for path in () if self.source.outside_media else media:
                if not any(media_files.lies_in(path, root) for root in roots):
                    example.row.refuse(
                        f"{path} lies outside the data's folder, and would be sent to raters. "
                        "Give the folder that holds both, or allow it with --outside-media."
                    )
            if (
                example.fields
                or example.id in made
                or items.named(file, example.id)
                or (not match.fields and self._stands_alone(example))
            ):
                made.add(example.id)
                usable.append(example)
            elif example.id not in lost:
                self.reading.note("Left out: rows whose item is neither given nor in the study", example.row.place)
        if not usable:
            cure = "Put the media beside the data." if lost else "Add the items first, or give their file too."
            raise InputError(
                f"{self.dataset.examples[0].row.source}: nothing could be taken. {self.reading.notices[-1]} {cure}"
            )
        return usable

    def _stands_alone(self, example: NativeItem) -> bool:
        """Two outputs can be compared with no field beside them."""
        return self.dataset.settings.get("fields") == [] and bool(example.outputs)

    def _row(self, example: NativeItem, own: Form, form: Form, match: Match) -> ItemRow:
        kinds = {field.name: field.kind for field in form.fields}
        row = example.row
        chats = {field.name for field in own.fields if field.kind is Kind.CHAT}
        item = ItemRow(row, example.id, {}, {}, {group: {} for group in item_rows.GIVEN}, dict(example.metadata))
        if not example.id.strip():
            row.refuse("the id is empty. Fill it in.")
        for name, value in example.fields.items():
            if value is None and any(one.required and one.name == match.fields.get(name) for one in form.fields):
                row.refuse(f"its {name} is null. Fill it in, or remove the item.")
            if name in match.fields and value is not None:
                theirs = match.fields[name]
                item.fields[theirs] = self._content(
                    example, name, value, kinds[theirs], "user" if name in chats else None
                )
            elif value is not None and not isinstance(value, Path | bytes):
                item.metadata[name] = value
            if name not in match.fields and name in {field.name for field in own.fields}:
                self.reading.note("Not shown, since the study has no field for it", name)
        for system, value in example.outputs.items():
            if (
                not isinstance(system, str)
                or not system.isprintable()
                or system.strip().casefold() in ("", TIE, BOTH_BAD)
            ):
                row.refuse(f"no system may be called {quoted(system)}. Rename it.")
            if not (match.keeps_outputs and form.outputs):
                self.reading.note(
                    "Left out: outputs, since the study shows none, or shows a reference that tells", system
                )
            elif value is not None:
                role = "assistant" if own.outputs and own.outputs.kind is Kind.CHAT else None
                item.outputs[system] = self._content(example, system, value, form.outputs.kind, role, "assistant")
        item.metadata |= {
            f"label_{name}": value
            for name, value in example.labels.items()
            if name not in match.questions and not example.outputs
        }
        return item

    def _content(
        self, example: NativeItem, name: str, value: Any, kind: Kind, role: str | None, usual: str = "user"
    ) -> str:
        """`role` is set where the format holds turns."""
        if isinstance(value, bytes):
            return Embedded(name, value)
        if isinstance(value, Path):
            return Path(os.path.relpath(value.resolve(), Path(example.row.source).parent.resolve())).as_posix()
        if not role and isinstance(value, list | dict):
            example.row.refuse("it holds a list or an object, and text is needed. Give one string.", name)
        if not role and kind is not Kind.CHAT:
            return as_text(value)
        try:
            turns = chat.stored(value, role or usual)
        except InputError as error:
            example.row.refuse(str(error), name)
        if kind is Kind.CHAT:
            return turns
        if len(said := chat.turns(turns, usual)) > 1:
            self.reading.note('Turns are joined by rules. With `kind = "chat"` they would show as a conversation')
        return "\n\n---\n\n".join(turn.content for turn in said)
