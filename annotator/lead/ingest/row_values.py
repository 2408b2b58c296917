"""Turns the cells of a row into what the study stores: media, a listening test's controls, and checked answers."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from annotator.base.errors import AnswerError, InputError
from annotator.base.messages import Message
from annotator.base.words import quoted, suggestion
from annotator.formats.table.rows import Embedded, TableRow
from annotator.lead.core import gold_and_suggestions
from annotator.lead.core.settings import Settings
from annotator.lead.ingest import transcript_images
from annotator.lead.ingest.item_rows import OUTSIDE_MEDIA, ItemRow
from annotator.media import media_files
from annotator.model.runs import OutputDetails
from annotator.model.settings import Kind
from annotator.model.sources import Source
from annotator.store import contents
from annotator.store.contents import Stored
from annotator.store.file import File
from annotator.store.key.item_writer import NewOutput
from annotator.store.key.items import Item

_without_details = lru_cache(maxsize=1024)(OutputDetails)


class RowValues:
    """Stores and checks the values of one source's rows, and refuses a row whose value cannot be used."""

    def __init__(self, file: File, study_settings: Settings, source: Source) -> None:
        self._file = file
        self._form = study_settings.form
        self._controls = study_settings.controls
        self._source = source
        self._folder = source.folder
        self._stored_files: dict[tuple[str, Kind], str] = {}  # The id of each medium, by its path in the table.

    def store(self, row: TableRow, column: str, text: str, kind: Kind) -> Stored:
        """Return a text as it is, or store the medium that it names, or the images of its transcript."""
        if kind is Kind.CHAT:
            try:
                return transcript_images.store(self._file, text)
            except InputError as error:
                row.refuse(Message("an image in it cannot be used: {0}", error), column)
        if not kind.is_media:
            return text
        try:
            if isinstance(text, Embedded):
                return contents.add_media(self._file, *media_files.measured(*media_files.clean(text.data, kind)))
            return self._store_file(text, kind)
        except InputError as error:
            row.refuse(Message("{0} cannot be used: {1}", quoted(text), error), column)

    def _store_file(self, text: str, kind: Kind) -> Stored:
        """Store the medium at a path. A file that many rows name is read once."""
        media_id = self._stored_files.get((text, kind))
        if media_id and contents.has_media(self._file, media_id):  # A row that was refused took its media with it.
            return {"media": media_id}
        if "://" in text or "\0" in text or not text.strip():
            raise InputError("it is not the path of a file. Save the medium beside the data, and give its path.")
        path = self._folder / text.strip().replace("\\", "/")
        if not self._source.outside_media and not media_files.lies_in(path, self._folder):
            problem = "it lies outside the data's folder, and would be sent to raters. Allow that with {0}."
            raise InputError(Message(problem, OUTSIDE_MEDIA))
        stored = contents.add_media(self._file, *media_files.measured(*media_files.read(path, kind)))
        self._stored_files[text, kind] = stored["media"]
        return stored

    def make_controls(self, row: TableRow, reference: Stored, present: set[str]) -> dict[str, Stored]:
        """Make the hidden reference and the anchors of a listening test, unless they are `present`."""
        from annotator.media.audio import mushra_anchors

        assert isinstance(reference, dict)
        data = contents.media_bytes(self._file, reference["media"])
        wanted = {name: cutoff for name, cutoff in self._controls.systems.items() if name not in present}
        try:
            return {
                name: contents.add_media(self._file, *media_files.measured(*mushra_anchors.make(data, cutoff)))
                for name, cutoff in wanted.items()
            }
        except InputError as error:
            row.refuse(str(error), self._controls.reference)

    def checked_answers(
        self, item: ItemRow, group: str, known: Item | None, fields: Mapping[str, Stored], outputs: Mapping[str, Stored]
    ) -> dict[str, Any]:
        """Check a row's gold or its suggestions against the questions, and return them."""
        file = self._file
        questions = self._form.questions
        checked = {}
        if known:
            fields = contents.body(file, known.content)
            old_outputs = {system: contents.body(file, output.content) for system, output in known.outputs.items()}
            outputs = {**outputs, **old_outputs}
        shown_fields = {name: contents.resolve(file, stored) for name, stored in fields.items()}
        shown_outputs = {system: contents.resolve(file, stored) for system, stored in outputs.items()}
        for name, value in item.given[group].items():
            if name not in questions:
                item.row.refuse(
                    f"{group} is given for {quoted(name)}, which is no question. {suggestion(name, questions)}"
                )
            try:
                checked[name] = gold_and_suggestions.checked(self._form, name, value, shown_fields, shown_outputs)
            except AnswerError as error:
                item.row.refuse(str(error), f"{group}.{name}")
        return checked


def new_outputs(item: ItemRow, outputs: Mapping[str, Stored]) -> list[NewOutput]:
    """Return a row's stored outputs with their details, and the path that each medium came from."""
    new = []
    for name, body in outputs.items():
        path = None if isinstance(body, str) else item.outputs.get(name)
        new.append(NewOutput(item.details.get(name) or _without_details(name), body, path))
    return new
