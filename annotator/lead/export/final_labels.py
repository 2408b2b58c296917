"""Items with their final labels, on which every outside format stands."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import Any

from annotator.lead.core import routing
from annotator.lead.core.item_history import ItemHistory
from annotator.lead.export import item_export, rows
from annotator.lead.export.omissions import Omissions
from annotator.lead.export.privacy_masks import ExportMasks
from annotator.model.values import State, Target
from annotator.questions.base import Question
from annotator.questions.form import Form
from annotator.store.file import File


@dataclass(frozen=True, slots=True)
class Final:
    line: dict[str, Any]  # The item as it is exported.
    dossier: ItemHistory
    labels: dict[Target, dict[str, Any]]  # As rows. Only those that are settled and hold an answer.

    def subject(self, question: Question, target: Target) -> Any:
        """The text or the path of what a question marks."""
        return self.line[question.on] if question.on else self.line["outputs"][target.systems[0]]


class Finals:
    def __init__(self, file: File, questions: Sequence[Question], media: Path | None, left: Omissions) -> None:
        """With `media`, a staged folder, the items' media are written into it."""
        self.file = file
        self.questions = questions
        self.media = media
        self.left = left
        self._context = routing.context(file)
        self.form: Form = self._context.settings.form
        self.masks = ExportMasks(file, self.form)
        self._used: set[str] = set()

    def __iter__(self) -> Iterator[Final]:
        names = {one.name for one in self.questions}
        settled = routing.everything(self.file, self._context)
        for line, one in zip(item_export.rows(self.file, self.media), settled, strict=True):
            labels = [label for label in one.labels() if label.target.question in names]
            self.left.add("item", "for which the plan asks no such label", not labels)
            final = Final(self.masks.line(line), one.dossier, {})
            for label in labels:
                row = rows.label(self.file, self.form, one.dossier.item, label)
                if row["state"] != State.ANSWERED:
                    self.left.add("label", (row["state"] or row["status"]).replace("_", " "))
                elif not set(label.target.systems) <= line.get("outputs", {}).keys():
                    self.left.add("label", "about a control")
                elif (question := self.form.questions[label.target.question]).type != "spans":
                    value = self.masks.value(row["value"]) if question.type == "text" else row["value"]
                    final.labels[label.target] = row | {"value": value}
                elif (spans := _requoted(final.subject(question, label.target), row["value"])) is None:
                    self.left.add("label", "moved by a mask")
                else:
                    final.labels[label.target] = row | {"value": spans}
            yield final

    def use(self, path: str) -> str:
        """Notes that the export points to a medium."""
        if self.media:
            self._used.add(path)
        return path

    def drop_unused_media(self) -> None:
        if not self.media or not self.media.exists():
            return
        for path in sorted([self.media, *self.media.rglob("*")], reverse=True):
            if path.is_file() and path.relative_to(self.media.parent).as_posix() not in self._used:
                path.unlink()
            elif path.is_dir() and not any(path.iterdir()):
                path.rmdir()


def _requoted(text: str, spans: Sequence[dict[str, Any]]) -> list[dict[str, Any]] | None:
    """Quote spans from the exported text, where either may have blocks. None if a mask has moved them."""
    found = [one | {"text": text[one["start"] : one["end"]]} for one in spans]
    for seen, original in zip(spans, found, strict=True):
        if any(a != b and "\N{FULL BLOCK}" not in (a, b) for a, b in zip_longest(seen["text"], original["text"])):
            return None
    return found
