"""Puts what a native reader found into a study: items and outputs first, and then their labels and judgments."""

import os
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from annotator.base.errors import InputError
from annotator.base.messages import Cure, Message, joined
from annotator.base.words import count, listed, quoted
from annotator.formats import lists
from annotator.formats.native.base import Dataset, NativeItem, NativeRead
from annotator.formats.native.files import is_file
from annotator.formats.table import table_reader
from annotator.formats.table.rows import Embedded, as_text
from annotator.formats.transcripts import messages
from annotator.lead.core import settings
from annotator.lead.ingest import add_items, column_layout
from annotator.lead.ingest.benchmarks import native_form, native_labels
from annotator.lead.ingest.benchmarks.native_form import Match
from annotator.lead.ingest.benchmarks.native_runs import RunMatcher
from annotator.lead.ingest.item_rows import OUTSIDE_MEDIA, ItemRow
from annotator.media import media_files
from annotator.model import entries, transcript
from annotator.model.results import Added
from annotator.model.runs import OutputDetails
from annotator.model.settings import Kind
from annotator.model.sources import Source, TableFile
from annotator.model.values import BOTH_BAD, TIE
from annotator.questions.form import Form
from annotator.store.file import File
from annotator.store.key import items, source_layouts


@dataclass(frozen=True, slots=True)
class NativeInput:
    """A dataset that was read in a native format, ready to go into a study."""

    name: str  # Of the format.
    reading: NativeRead
    dataset: Dataset
    source: Source  # With the user's options.

    def take(self, file: File, format_form: Form, labels_as: str) -> Added:
        """Add the dataset to a study in one transaction. `format_form` has the format's own fields and questions."""
        study_settings = settings.load(file)
        form = study_settings.form
        match = native_form.match(format_form, study_settings.form, self.dataset)
        with file.writing():
            examples = self._usable(file, match)
            item_list = [self._row(example, format_form, form, match) for example in examples]
            matcher = RunMatcher(file, form, self.reading, self.dataset, updating=bool(self.source.update))
            matcher.fit(examples, item_list)
            rows = defaultdict(list)
            for item in item_list:
                rows[item.row.source].append(item)
            # A file whose rows all joined another's is a source too, and its hash is recorded.
            names = [*rows, *(str(head.path) for head in self.reading.heads if head.path not in self.reading.unread)]
            # Media were held to the folders that the user gave, which can lie above a file's own.
            sources = [replace(self.source, path=Path(name), outside_media=True) for name in dict.fromkeys(names)]
            added = add_items.add(file, study_settings, sources, lambda _, source: rows[str(source.path)])
            source_layouts.add_coco_categories(file, self.dataset.categories)
            label_notices = native_labels.write(file, form, match, examples, self.reading, self.name, labels_as)
        shown = [
            name if name == native_name else f"{name} (its {native_name})" for native_name, name in match.fields.items()
        ]
        details = [item.details.get(name) or OutputDetails(name) for item in item_list for name in item.outputs]
        systems = dict.fromkeys(output.system for output in details)
        opening = [f"Read as {self.name}, from {count(len(sources), 'file')}."]
        if shown:
            opening.append(f"Raters see: {', '.join(shown)}.")
        if systems:
            opening.append(f"Systems: {listed(systems)}.")
        if hidden := dict.fromkeys(key for output in details for key in output.metadata):
            opening.append(f"Kept with each output, and hidden from raters: {', '.join(hidden)}.")
        texts = (TableFile(Path(name), encoding=self.reading.encoding) for name in dict.fromkeys(names))
        opening += table_reader.encoding_notes_of(text for text in texts if text.path.suffix != ".eval")
        added.notices = [*opening, *added.notices, *label_notices, *self.reading.notices]
        return added

    def _usable(self, file: File, match: Match) -> list[NativeItem]:
        """Return the examples that can be added, and note the others.

        Part of a benchmark often comes with the whole of its table, so items without their media are only named.
        """
        usable = []
        usable_ids = set()
        without_media = set()
        roots = {head.root for head in self.reading.heads}
        for example in self.dataset.examples:
            shown = [*(example.fields.get(name) for name in match.fields), *example.outputs.values()]
            media = [value for value in shown if isinstance(value, Path)]
            if missing := [path for path in media if not is_file(path)]:
                self.reading.note("Left out: items whose image or clip is missing", missing[0].name)
                without_media.add(example.id)
                continue
            for path in media:
                if not self.source.outside_media and not any(media_files.lies_in(path, root) for root in roots):
                    problem = f"{path} lies outside the data's folder, and would be sent to raters."
                    advice = Message("Give the folder that holds both, or allow it with {0}.", OUTSIDE_MEDIA)
                    example.row.refuse(joined([problem, advice]))
            if (
                example.fields
                or example.id in usable_ids
                or items.named(file, example.id)
                or (not match.fields and self._stands_alone(example))
            ):
                usable_ids.add(example.id)
                usable.append(example)
            elif example.id not in without_media:
                self.reading.note("Left out: rows whose item is neither given nor in the study", example.row.place)
        if not usable:
            cure = "Put the media beside the data." if without_media else "Add the items first, or give their file too."
            raise InputError(
                f"{self.dataset.examples[0].row.source}: nothing could be taken. {self.reading.notices[-1]} {cure}"
            )
        return usable

    def _stands_alone(self, example: NativeItem) -> bool:
        """Tell whether an example needs no fields, as two outputs that are compared may not."""
        return self.dataset.settings.get("fields") == [] and bool(example.outputs)

    def _row(self, example: NativeItem, format_form: Form, form: Form, match: Match) -> ItemRow:
        """Turn an example into a row with the study's fields."""
        kinds = {field.name: field.kind for field in form.fields}
        row = example.row
        chats = {field.name for field in format_form.fields if field.kind is Kind.CHAT}
        item = ItemRow(
            row=row,
            name=example.id,
            fields={},
            outputs={},
            given={group: {} for group in column_layout.GIVEN},
            metadata=dict(example.metadata),
            details=example.details,
        )
        if not example.id.strip():
            row.refuse("the id is empty. Fill it in.")
        for name, value in example.fields.items():
            if value is None and any(field.required and field.name == match.fields.get(name) for field in form.fields):
                row.refuse(f"its {name} is null. Fill it in, or remove the item.")
            if name in match.fields and value is not None:
                study_name = match.fields[name]
                role = "user" if name in chats else None
                item.fields[study_name] = self._content(example, name, value, kinds[study_name], role)
            elif value is not None and not isinstance(value, Path | bytes):
                item.metadata[name] = value
            if name not in match.fields and name in {field.name for field in format_form.fields}:
                self.reading.note("Not shown, since the study has no field for it", name)
        for output_name, value in example.outputs.items():
            system = example.details[output_name].system if output_name in example.details else output_name
            if (
                not isinstance(system, str)
                or not output_name.isprintable()
                or system.strip().casefold() in ("", TIE, BOTH_BAD)
            ):
                row.refuse(f"no system may be called {quoted(system)}. Rename it.")
            if not (match.keeps_outputs and form.outputs):
                self.reading.note(
                    "Left out: outputs, since the study shows none, or shows a reference that tells", system
                )
            elif value is not None:
                role = "assistant" if format_form.outputs and format_form.outputs.kind is Kind.CHAT else None
                item.outputs[output_name] = self._content(
                    example, output_name, value, form.outputs.kind, role, "assistant"
                )
        item.metadata |= {
            f"label_{name}": value
            for name, value in example.labels.items()
            if name not in match.questions and not example.outputs
        }
        return item

    def _content(
        self, example: NativeItem, name: str, value: Any, kind: Kind, role: str | None, default_role: str = "user"
    ) -> str:
        """Return a value as a table's cell would hold it. `role` is set where the format holds turns."""
        if isinstance(value, bytes):
            return Embedded(name, value)
        if isinstance(value, Path):
            return Path(os.path.relpath(value.resolve(), Path(example.row.source).parent.resolve())).as_posix()
        if kind is Kind.LIST:
            try:
                return entries.stored(lists.read(value, literal=True))
            except InputError as error:
                example.row.refuse(str(error), name)
        if not role and isinstance(value, list | dict):
            example.row.refuse("it holds a list or an object, and text is needed. Give one string.", name)
        if not role and kind is not Kind.CHAT:
            return as_text(value)
        try:
            turns = messages.read(value, role or default_role, self.reading.left_out)
        except InputError as error:
            example.row.refuse(str(error), name)
        if kind is Kind.CHAT:
            return transcript.stored(turns)
        if any(turn.calls or turn.images for turn in turns):
            cure = Cure(
                'Set `kind = "chat"`, or make a study that fits with `annotator new --from`.',
                window="Open these files as a new study.",
            )
            example.row.refuse(
                Message("it has tool calls or images, and the study would show only its text. {0}", cure)
            )
        if role == transcript.ASSISTANT and any(turn.role == transcript.SYSTEM for turn in turns):
            self.reading.left_out["system prompts, since the study shows its outputs as text"] += 1
            turns = [turn for turn in turns if turn.role != transcript.SYSTEM]
        if reasoned := sum(bool(turn.reasoning) for turn in turns):
            self.reading.left_out["reasoning, since the study shows only text"] += reasoned
        if len(turns) > 1:
            self.reading.note('Turns are joined by rules. With `kind = "chat"` they would show as a conversation')
        return "\n\n---\n\n".join(turn.content for turn in turns)
