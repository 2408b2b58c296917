"""One item's texts as a release gives them, and its answers made to fit those texts."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import Any

from annotator.formats.table.run_names import is_named_for_outputs
from annotator.lead.checks import masked_parts
from annotator.lead.export import transcript_export
from annotator.lead.release.redaction import Redactor
from annotator.model import entries, parts, transcript, transcript_text
from annotator.model.entries import Entry
from annotator.model.parts import Each, PartKind
from annotator.model.releases import TextPlace
from annotator.model.sentences import Span, SplitText
from annotator.model.settings import About, Kind, MarkUnit
from annotator.model.transcript_view import WHOLE
from annotator.model.values import Value, to_json
from annotator.questions.base import Question
from annotator.questions.form import Form
from annotator.store import contents
from annotator.store.contents import Stored
from annotator.store.file import File
from annotator.store.key import remedies
from annotator.store.key.items import Item


def with_image_paths(stored: str, path_of: Callable[[str], str]) -> str:
    """Return a transcript with each image's path in the release in place of its link. `path_of` takes a medium's id."""
    if not transcript.may_have_images(stored):
        return stored
    turns = transcript.turns(stored, transcript.USER)
    return transcript.stored(
        transcript.with_images(turns, lambda link: path_of(link.removeprefix(transcript.MEDIA_LINK)))
    )


def reads_item(question: Question | None) -> bool:
    """Tell whether an answer to a question, or to one that is gone, is released with a look at its item's texts."""
    return question is None or question.is_free_text or question.mark_unit is MarkUnit.CHARACTERS


def with_bodies(file: File, shown: Sequence[Item]) -> Iterator[tuple[Item, list[Any]]]:
    """Yield each item as its spans count in it, with its fields and then each of its outputs."""
    marked = list(remedies.originals(file, shown, remedies.as_marked))
    content_ids = [[item.content, *(output.content for output in item.outputs.values())] for item in marked]
    bodies = iter(contents.shown(file, list(chain.from_iterable(content_ids)), WHOLE))
    for item, own in zip(marked, content_ids, strict=True):
        yield item, list(islice(bodies, len(own)))


class ReleasedItem:
    """An item with its private data masked.

    It starts from the originals, so what was masked only to blind the raters goes out as it was added. A text that
    is split into sentences keeps its length, and so the offsets that the study has. The other keys of a list's entries
    go out only with `extra_keys`.
    """

    def __init__(
        self, form: Form, redactor: Redactor, item: Item, bodies: Sequence[Any], *, extra_keys: bool = False
    ) -> None:
        self._extra_keys = extra_keys
        self.lacks_extra_keys = False  # Whether a list had some that were left out.
        self._form = form
        self._redactor = redactor
        self._item = item
        self._keeps_offsets = form.has_marks_in(MarkUnit.CHARACTERS)
        self.texts: list[str] = []  # Of the fields and outputs, with one for each text in a chat.
        self.id = redactor.item_id(item.name)
        self.name = item.name
        body, *outputs = bodies
        self.fields = {field.name: self._content(body.get(field.name), field.kind) for field in form.fields}
        self.outputs: dict[str, Stored | None] = {}
        if form.outputs:
            for system, output in zip(self._item.outputs, outputs, strict=True):
                self.outputs[system] = self._content(output, form.outputs.kind)
        self._parts: dict[tuple[Each, str], Sequence[Entry]] = {}

    def _text(self, original: str, label: str = "", *, is_split: bool = False) -> str:
        text = self._redactor.data(
            original, TextPlace.TEXT, self._item.name, label=label, keep_length=is_split or self._keeps_offsets
        )
        self.texts.append(text)
        return text

    def _list(self, stored: str) -> str:
        texts = [self._text(text) for text in masked_parts.list_texts(stored, whole=False)]
        released = []
        for entry in entries.read(masked_parts.rewritten_list(stored, texts, whole=False)):
            extra = {}
            if self._extra_keys:
                extra = self._redactor.metadata(dict(entry.extra), self._item.name, texts)
            elif entry.extra:
                self.lacks_extra_keys = True
            released.append(replace(entry, extra=extra))
        return entries.stored(released)

    def _content(self, stored: Stored | list[Any] | None, kind: Kind) -> Stored | None:
        if isinstance(stored, list):
            text, sentences = stored
            return SplitText(self._text(text, is_split=True), tuple(map(tuple, sentences)))
        if not isinstance(stored, str) or not stored:
            return stored
        if kind is Kind.LIST:
            return self._list(stored)
        if kind is not Kind.CHAT:
            return self._text(stored)
        turns = transcript.turns(stored, "user")
        return transcript.stored(transcript.with_named_texts(turns, self._text))

    def parts(self, each: Each, output: str = "") -> Sequence[Entry]:
        """Return the parts of a field or of an output, in the released words."""
        key = each, "" if each.field else output
        if key not in self._parts:
            source = self._source(each, output)
            self._parts[key] = parts.as_entries(source if isinstance(source, str) else None, each.kind)
        return self._parts[key]

    def sentences(self, each: Each, output: str = "") -> Sequence[Span]:
        """Return the offsets of the sentences of a field or of an output. Other kinds of part have none."""
        source = self._source(each, output)
        return source.sentences if each.kind is PartKind.SENTENCE and isinstance(source, SplitText) else ()

    def _source(self, each: Each, output: str) -> Stored | None:
        return self.fields.get(each.field) if each.field else self.outputs.get(output)

    def part_cells(self, question: str, systems: Sequence[str], part: int | None) -> dict[str, Any]:
        """Return what a row of labels or judgments can say of its part. `systems` are those that it is about."""
        each = self._form.questions[question].each
        output = next(iter(systems), "")
        all_parts = self.parts(each, output) if each else ()
        if not (each and part and part <= len(all_parts)):  # A judgment can be kept from a longer, earlier version.
            return {"part": part}
        entry = all_parts[part - 1]
        cells = {"part": part, "part_text": entry.text, "points": entry.points, "tags": list(entry.tags)}
        if sentences := self.sentences(each, output):
            cells["part_start"], cells["part_end"] = sentences[part - 1]
        return cells

    def prose(self, text: str, place: TextPlace) -> str:
        """Return a note or a reason about this item."""
        return self._redactor.prose(text, place, self._item.name)

    def metadata(self) -> dict[str, Any]:
        """Return the metadata without private data, local paths and raters' names, or its outputs' rewards."""
        if not self._item.metadata:
            return {}
        of_outputs = {key for output in self._item.outputs.values() for key in output.metadata}
        left_out = set(filter(is_named_for_outputs, of_outputs))
        metadata = {key: value for key, value in self._item.metadata.items() if key not in left_out}
        released: dict[str, Any] = self._redactor.metadata(metadata, self._item.name, self.texts)
        return released

    def gold(self) -> dict[str, Any]:
        """Return the gold answers. They are benchmark data, so the names in them stay."""
        released = {}
        for name, value in self._item.gold.items():
            question = self._form.questions.get(name)
            if question and question.about is About.OUTPUT and isinstance(value, dict):
                answers = [self._gold(question, [system], answer) for system, answer in value.items()]
                released[name] = dict(zip(self._redactor.systems(list(value)), answers, strict=True))
            else:
                released[name] = self._gold(question, [], value)
        return released

    def _gold(self, question: Question | None, systems: Sequence[str], value: Value) -> Value:
        if question and question.is_free_text and isinstance(value, str):
            return self._redactor.data(value, TextPlace.GOLD, self._item.name)
        value = self._form.counted(question.name, value) if question else value
        return self._structured(question, systems, value, TextPlace.GOLD)

    def answer(self, question_name: str, systems: Sequence[str], value: Value) -> Value:
        """Return an answer, a vote or a label. `systems` are those that it is about."""
        question = self._form.questions.get(question_name)
        if isinstance(value, str) and (question is None or question.is_free_text):
            is_transcript = question is not None and question.transcript
            is_edit = question is not None and question.edit
            own_texts = [*self.texts, to_json(self._item.gold), *self._item.outputs]
            return self._redactor.answer(
                value, self._item.name, own_texts, is_transcript=is_transcript, is_edit=is_edit
            )
        return self._structured(question, systems, value, TextPlace.ANSWER)

    def _structured(self, question: Question | None, systems: Sequence[str], value: Value, place: TextPlace) -> Value:
        if question and question.mark_unit is MarkUnit.CHARACTERS and isinstance(value, list):
            value = self._requoted(question, systems, value)
        return self._redactor.identifiers(value, place, self._item.name)

    def _requoted(self, question: Question, systems: Sequence[str], spans: list[Any]) -> list[Any]:
        """Quote each span from the released text, since one can cover just a part of a key."""
        subject = self.fields.get(question.on) if question.on else self.outputs.get(next(iter(systems), ""))
        if not isinstance(subject, str):
            return spans
        if question.name in self._form.on_transcripts:
            subject = transcript_text.marked_text(subject, transcript.USER)
            spans = transcript_export.located_in(subject, spans)
        return [span | {"text": subject[span["start"] : span["end"]]} if "text" in span else span for span in spans]
