"""The new values of one item, gathered before they are stored."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from annotator.formats import list_editing
from annotator.lead.assignment.corrected_tasks import ChangedContent
from annotator.lead.core import gold_and_suggestions
from annotator.lead.core.settings import Settings
from annotator.media import media_files
from annotator.model import entries, parts
from annotator.model.corrections import Change, ValueGroup, key_and_output, of_output
from annotator.model.parts import Each, PartKind
from annotator.model.settings import About
from annotator.model.tasks import Content
from annotator.model.values import Value
from annotator.questions.base import Question
from annotator.store import contents
from annotator.store import parts as stored_parts
from annotator.store.file import File
from annotator.store.key import corrections, item_writer, remedies
from annotator.store.key.items import Item

ANSWERS = (ValueGroup.GOLD, ValueGroup.SUGGESTIONS)


class ItemEdit:
    """An item's values before and after a correction. It starts from the originals, and not from what masks show."""

    def __init__(self, file: File, study_settings: Settings, item: Item) -> None:
        self._file = file
        self._settings = study_settings
        self._form = study_settings.form
        sources = stored_parts.sources(file)
        self._lists = sources.lists if sources else {}
        self.item = item
        self._original = remedies.as_added(file, item)
        outputs = self._original.outputs
        self.old: dict[ValueGroup, dict[str, Any]] = {
            ValueGroup.FIELDS: contents.body(file, self._original.content),
            ValueGroup.OUTPUTS: {system: contents.body(file, output.content) for system, output in outputs.items()},
            ValueGroup.METADATA: dict(item.metadata),
            ValueGroup.OUTPUT_METADATA: {
                of_output(key, name): value
                for name, output in outputs.items()
                for key, value in output.details.metadata.items()
            },
            ValueGroup.GOLD: dict(item.gold),
            ValueGroup.SUGGESTIONS: dict(item.suggestions),
        }
        self.new = {part: dict(values) for part, values in self.old.items()}
        self.old_paths: dict[tuple[ValueGroup, str], str | None] = {
            **{(ValueGroup.FIELDS, name): path for name, path in item.paths.items()},
            **{(ValueGroup.OUTPUTS, system): output.path for system, output in outputs.items()},
        }
        self._new_paths = dict(self.old_paths)
        self._stated: dict[tuple[ValueGroup, str], None] = {}  # An ordered set.

    def set(self, part: ValueGroup, name: str, value: Any, path: str | None = None) -> None:
        """Give a value, or remove it with None. A medium comes with its path."""
        self._stated[part, name] = None
        if value is None:
            self.new[part].pop(name, None)
        else:
            self.new[part][name] = value
        if part in (ValueGroup.FIELDS, ValueGroup.OUTPUTS):
            self._new_paths[part, name] = path if isinstance(value, dict) else None

    def take_over(self, earlier: "ItemEdit") -> None:
        """Set what an earlier edit of the same item has set."""
        for part, name in earlier._stated:
            self.set(part, name, earlier.new[part].get(name), earlier._new_paths.get((part, name)))

    def checked_answer(self, name: str, value: Any, *, on_old_content: bool = False) -> Value:
        """Check gold or a suggestion against the item's fields and outputs, and return it as it is stored."""
        values = self.old if on_old_content else self.new
        fields = {
            key: self._resolved(ValueGroup.FIELDS, key, stored) for key, stored in values[ValueGroup.FIELDS].items()
        }
        outputs = {
            key: self._resolved(ValueGroup.OUTPUTS, key, stored) for key, stored in values[ValueGroup.OUTPUTS].items()
        }
        return gold_and_suggestions.checked(self._form, name, value, fields, outputs)

    def _resolved(self, part: ValueGroup, name: str, stored: Any) -> Content:
        """Return a field or an output as a content. A text that the item has already comes with its sentences."""
        if self._form.has_parts and stored == self.old[part].get(name):
            content = self._original.content if part is ValueGroup.FIELDS else self._original.outputs[name].content
            spans = stored_parts.sentences_of(self._file, content).get(name if part is ValueGroup.FIELDS else "")
            if spans is not None:
                return contents.resolve(self._file, [stored, spans])
        return contents.resolve(self._file, stored)

    def changed(self, part: ValueGroup) -> list[str]:
        """Return the names of a part's values that differ."""
        old = self.old[part]
        new = self.new[part]
        return [name for name in {**old, **new} if old.get(name) != new.get(name)]

    @property
    def changed_metadata(self) -> dict[str, Any]:
        """The new value of each key of the metadata that differs, or None if it is removed."""
        return {key: self.new[ValueGroup.METADATA].get(key) for key in self.changed(ValueGroup.METADATA)}

    @property
    def has_changes(self) -> bool:
        return any(map(self.changed, ValueGroup))

    @property
    def content(self) -> ChangedContent:
        """The fields and the outputs that differ, as raters and experts get them."""
        fields = self._visibly_changed(ValueGroup.FIELDS)
        systems = self._visibly_changed(ValueGroup.OUTPUTS)
        changed_parts = frozenset(
            (each, system)
            for each in frozenset(self._form.each.values())
            for system, old, new in self._compare_parts(each)
            if old != new
        )
        hidden = fields != frozenset(self.changed(ValueGroup.FIELDS)) or systems != frozenset(
            self.changed(ValueGroup.OUTPUTS)
        )
        return ChangedContent(fields, systems, changed_parts, hidden)

    def _visibly_changed(self, part: ValueGroup) -> frozenset[str]:
        """Return the names of the fields or the outputs that differ in more than what only the lead gets."""
        old = self.old[part]
        new = self.new[part]
        return frozenset(
            name
            for name in self.changed(part)
            if self.as_shown(part, name, old.get(name)) != self.as_shown(part, name, new.get(name))
        )

    @property
    def changes_scoring(self) -> bool:
        """Whether the points, the tags or the number of the entries differ, in a list that a question is asked for."""
        return any(
            entries.scoring(self.old[part].get(name, "")) != entries.scoring(self.new[part].get(name, ""))
            for each in self._form.each.values()
            if each.kind is PartKind.ENTRY
            for part, name in self._changed_sources(each)
        )

    def _list_options(self, part: ValueGroup, name: str) -> Mapping[str, bool] | None:
        """Return whether raters get a list's points and tags. Return None for a field or an output that is no list."""
        return self._lists.get(name if part is ValueGroup.FIELDS else "")

    def as_shown(self, part: ValueGroup, name: str, stored: Any) -> Any:
        """Return a field or an output without what only the lead gets of a list."""
        options = self._list_options(part, name)
        return stored if options is None or stored is None else entries.for_raters(stored, **options)

    def _changed_sources(self, each: Each) -> list[tuple[ValueGroup, str]]:
        """Return the changed field, or the changed outputs, that have these parts."""
        part = ValueGroup.FIELDS if each.field else ValueGroup.OUTPUTS
        return [(part, name) for name in self.changed(part) if each.field in ("", name)]

    def _parts(self, each: Each, part: ValueGroup, name: str, stored: Any) -> tuple[object, ...]:
        """Return the parts of a field or an output, as raters tell them apart."""
        if stored is None:
            return ()
        if each == Each(PartKind.STEP):
            (shown,) = contents.in_view(self._file, [stored])
            return parts.identities(shown, each.kind)
        content = parts.as_in_study(self._resolved(part, name, stored), each.kind, self._form.language_of(each))
        return parts.identities(content, each.kind)

    def _compare_parts(self, each: Each) -> Iterator[tuple[str, tuple[object, ...], tuple[object, ...]]]:
        """Yield the system of each changed content that has these parts ("" for a field), and its old and new parts."""
        for part, name in self._changed_sources(each):
            old = self._parts(each, part, name, self.old[part].get(name))
            new = self._parts(each, part, name, self.new[part].get(name))
            yield "" if each.field else name, old, new

    def moves_parts(self, question: Question) -> bool:
        """Tell whether a part that a question is asked for gets another number."""
        return any(
            before != after and before in new
            for _, old, new in (self._compare_parts(question.each) if question.each else ())
            for before, after in zip(old, new, strict=False)
        )

    def _remake_controls(self) -> None:
        """Make a listening test's hidden reference and anchors again, if their reference was replaced."""
        controls = self._settings.controls
        reference = self.new[ValueGroup.FIELDS].get(controls.reference)
        if not reference or controls.reference not in self.changed(ValueGroup.FIELDS):
            return
        from annotator.media.audio import mushra_anchors

        data = contents.media_bytes(self._file, reference["media"])
        for system, cutoff in controls.systems.items():
            if system in self.item.outputs and not self.old_paths[ValueGroup.OUTPUTS, system]:
                made = media_files.measured(*mushra_anchors.make(data, cutoff))
                self.set(ValueGroup.OUTPUTS, system, contents.add_media(self._file, *made))

    def _drop_stale_marks(self) -> None:
        """Remove the gold and the suggestions that rest on what changed, unless they were given anew."""
        content = self.content
        for part in ANSWERS:
            for name, value in list(self.new[part].items()):
                question = self._form.questions.get(name)
                if (part, name) in self._stated or not question:
                    continue
                if question.about is About.OUTPUT and isinstance(value, dict):
                    kept = {system: value[system] for system in value if not content.is_subject_of(question, [system])}
                    self.set(part, name, kept or None)
                elif content.is_subject_of(question, self.item.outputs):
                    self.set(part, name, None)

    def _change(self, part: ValueGroup, name: str) -> Change:
        old = self.old[part].get(name)
        new = self.new[part].get(name)
        if part in (ValueGroup.FIELDS, ValueGroup.OUTPUTS):
            if self._list_options(part, name) is not None:
                old = old and list_editing.written(old)
                new = new and list_editing.written(new)
            old = _path_or_text(old, self.old_paths.get((part, name)))
            new = _path_or_text(new, self._new_paths.get((part, name)))
        return Change(self.item.name, part.column(name), old, new)

    def _replaced(self, part: ValueGroup, name: str) -> tuple[int | None, str | None]:
        """Return the content that a change replaces, and its place as remedies name it."""
        if part is ValueGroup.FIELDS:
            return self._original.content, f"{self.item.id}:{name}"
        if part is ValueGroup.OUTPUTS:
            output = self._original.outputs[name]
            return output.content, f"{self.item.id}/{output.id}"
        return None, None

    def _store_output_metadata(self) -> None:
        outputs = self.item.outputs
        new = self.new[ValueGroup.OUTPUT_METADATA]
        changed: dict[str, dict[str, Any]] = {}
        for name in self.changed(ValueGroup.OUTPUT_METADATA):
            located = key_and_output(name, outputs)
            assert located
            key, output = located
            metadata = changed.setdefault(output, outputs[output].metadata)
            if name in new:
                metadata[key] = new[name]
            else:
                del metadata[key]
        for output, metadata in changed.items():
            item_writer.set_output_metadata(self._file, outputs[output], metadata)

    def store(self) -> list[Change]:
        """Record each change, and make the item point to its new contents. The old ones stay."""
        file = self._file
        self._remake_controls()
        self._drop_stale_marks()
        changes = []
        for part in ValueGroup:
            for name in self.changed(part):
                changes.append(self._change(part, name))
                corrections.add(file, self.item.id, changes[-1], *self._replaced(part, name))
        self._store_output_metadata()
        item = self.item
        if self.changed(ValueGroup.FIELDS):
            paths = {name: path for (part, name), path in self._new_paths.items() if part is ValueGroup.FIELDS and path}
            item = replace(item, content=contents.add(file, self.new[ValueGroup.FIELDS]), paths=paths)
            unchanged = self.new[ValueGroup.FIELDS].keys() - self.changed(ValueGroup.FIELDS)
            stored_parts.copy_sentences(file, self._original.content, item.content, unchanged)
        outputs = dict(item.outputs)
        for system in self.changed(ValueGroup.OUTPUTS):
            content = contents.add(file, self.new[ValueGroup.OUTPUTS][system])
            outputs[system] = replace(
                outputs[system], content=content, path=self._new_paths[ValueGroup.OUTPUTS, system]
            )
        self.item = replace(
            item,
            outputs=outputs,
            metadata=self.new[ValueGroup.METADATA],
            gold=self.new[ValueGroup.GOLD],
            suggestions=self.new[ValueGroup.SUGGESTIONS],
        )
        corrections.save(file, self.item)
        item_writer.annotate(file, self.item)
        return changes

    def replaced_contents(self) -> Iterator[int | None]:
        """Yield the id of each output that changed, and None if a field did."""
        if self.changed(ValueGroup.FIELDS):
            yield None
        yield from (self.item.outputs[system].id for system in self.changed(ValueGroup.OUTPUTS))


def _path_or_text(stored: Any, path: str | None) -> str | None:
    if isinstance(stored, dict):
        return str(path or f"medium {stored['media'][:8]}")
    return None if stored is None else str(stored)
