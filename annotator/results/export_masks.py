"""Keeps the private data that the lead masked out of outside formats, which are made to be passed on."""

from typing import Any

from annotator.model.findings import Remedy
from annotator.model.settings import Level
from annotator.questions.form import Form
from annotator.store.file import File
from annotator.workflow import private_data
from annotator.workflow.private_data import Decisions, SecretFinder


class ExportMasks:
    def __init__(self, file: File, form: Form) -> None:
        self._form = form
        self._keeps_offsets = any(question.level is Level.SPANS for question in form.questions.values())
        self._any = private_data.any_masked(file)
        in_items = private_data.in_items(file) if self._any else {}
        self._decisions = Decisions(file, in_items)
        self._finder = SecretFinder(in_items)

    def value(self, value: Any, label: str = "") -> Any:
        """Return a text, or a list or a mapping with texts in it, with the masks applied."""
        if not self._any:
            return value
        if isinstance(value, dict):
            return {key: self.value(inner, key) for key, inner in value.items()}
        if isinstance(value, list):
            return [self.value(inner, label) for inner in value]
        if not isinstance(value, str):
            return value
        occurrences = self._finder.find(value, label)
        hidden = [occurrence for occurrence in occurrences if self._decisions.of(occurrence.secret) is Remedy.MASK]
        return private_data.masked(value, hidden, private_data.blocks if self._keeps_offsets else private_data.word)

    def line(self, line: dict[str, Any]) -> dict[str, Any]:
        """Return an exported item with its texts masked. Its id and the paths of its media stay."""
        keys = [field.name for field in self._form.fields if not field.kind.is_media]
        if self._form.outputs and not self._form.outputs.kind.is_media:
            keys.append("outputs")
        return line | {key: self.value(line[key]) for key in keys if key in line}
