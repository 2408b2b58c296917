"""What a study can be exported as, and what an export reports."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, Self

from annotator.base.words import count
from annotator.model.settings import About, Field, Kind

TABLE_SUFFIXES = (".jsonl", ".csv", ".xlsx", ".parquet")


class ExportableQuestion(Protocol):
    """The facts about a question that decide where it can go."""

    @property
    def name(self) -> str: ...
    @property
    def type(self) -> str: ...
    @property
    def about(self) -> About: ...
    @property
    def on(self) -> str: ...


def question_field(asked: ExportableQuestion, fields: Sequence[Field]) -> str | None:
    """The field that a span answers: `question`, or else the first text beside the one that is marked."""
    texts = [one.name for one in fields if one.name != asked.on and not one.kind.is_media and one.kind is not Kind.CHAT]
    return next((name for name in texts if name.casefold() == "question"), texts[0] if texts else None)


@dataclass(frozen=True, slots=True)
class Export:
    name: str
    caption: str
    summary: str
    suffixes: tuple[str, ...]  # The first is what a stream gets.
    noun: str = "row"  # What its count counts.
    wide: bool = False  # Whether it can be.
    history: bool = False  # Whether it can hold every revision.
    types: tuple[str, ...] | None = None  # Of the questions that it can hold. None for all.
    needs: str = "a question"  # The same, in words.
    one_question: bool = False  # Whether one must be chosen where several fit.
    needs_question_field: bool = False

    def questions(self, asked: Iterable[ExportableQuestion], fields: Sequence[Field]) -> list[str]:
        """The names of those that it can hold."""
        return [
            one.name
            for one in asked
            if (self.types is None or one.type in self.types)
            and (not self.needs_question_field or question_field(one, fields))
        ]


EXPORTS = {
    one.name: one
    for one in (
        Export("items", "Items", "The items with their outputs, metadata and media.", TABLE_SUFFIXES, types=()),
        Export("judgments", "Judgments", "Every rater's answers.", TABLE_SUFFIXES, wide=True, history=True),
        Export("labels", "Labels", "The final labels, each with its status.", TABLE_SUFFIXES, wide=True),
        Export(
            "coco",
            "COCO",
            "Final boxes and polygons, with their images.",
            (".json",),
            "image",
            types=("boxes", "polygons"),
            needs="a boxes or polygons question",
            one_question=True,
        ),
        Export(
            "squad",
            "SQuAD",
            "Final spans as answers to questions about a text.",
            (".json",),
            "question",
            types=("spans",),
            needs="a spans question, and a second text field that the spans answer",
            one_question=True,
            needs_question_field=True,
        ),
        Export(
            "conll",
            "CoNLL",
            "Final spans as a tag for each token.",
            (".conll", ".txt"),
            "text",
            types=("spans",),
            needs="a spans question",
            one_question=True,
        ),
        Export(
            "preferences",
            "Preference pairs",
            "A prompt, the chosen output and the rejected one, for each final win.",
            TABLE_SUFFIXES,
            "pair",
            types=("pairwise", "ranking"),
            needs="a pairwise or ranking question",
            one_question=True,
        ),
        Export(
            "label-studio",
            "Label Studio",
            "Tasks with their final labels, and a labeling config for them.",
            (".json",),
            "task",
        ),
    )
}


def offered(asked: Iterable[ExportableQuestion], fields: Sequence[Field]) -> list[Export]:
    """The exports that a form with these questions and fields can give."""
    asked = list(asked)
    return [one for one in EXPORTS.values() if not one.types or one.questions(asked, fields)]


class Exported(int):
    """How many rows, images, questions, texts, pairs or tasks were written."""

    notices: tuple[str, ...]  # Sentences on what was left out or changed, and why.
    beside: tuple[Path, ...]  # The media folder and any other file that was written with it.

    def __new__(cls, written: int, notices: Iterable[str] = (), beside: Iterable[Path] = ()) -> Self:
        number = super().__new__(cls, written)
        number.notices, number.beside = tuple(notices), tuple(beside)
        return number

    def sentence(self, export: Export, path: Path) -> str:
        beside = f", with {' and '.join(one.name for one in self.beside)} beside it" if self.beside else ""
        return f"Wrote {count(self, export.noun)} to {path}{beside}."
