"""The columns of a release's three tables. Each has one type, whatever the questions, so that Arrow can hold it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

from annotator.model.releases import Options
from annotator.model.settings import Kind, Level
from annotator.model.values import Value, to_json
from annotator.questions.base import Question
from annotator.questions.form import Form

ITEMS = "items"
LABELS = "labels"
JUDGMENTS = "judgments"
_OWN = ("id", "split", "outputs", "metadata", "gold", "index")  # A reader of Parquet adds the last.


class Type(StrEnum):
    """As Hugging Face names them."""

    TEXT = "string"
    WHOLE = "int64"
    NUMBER = "float64"
    SWITCH = "bool"
    IMAGE = "image"
    AUDIO = "audio"

    @property
    def is_media(self) -> bool:
        return self in (Type.IMAGE, Type.AUDIO)


@dataclass(frozen=True, slots=True)
class Column:
    name: str
    about: str
    type: Type = Type.TEXT
    many: bool = False  # A list.
    parts: Sequence["Column"] = ()  # A list of records with these.


def is_number(question: Question) -> bool:
    return question.type == "scale"


def is_plain(question: Question) -> bool:
    """Whether its answers are texts. Those of any other question are JSON."""
    return question.type in ("choice", "text") or question.level is Level.MIRRORED


def field_column(name: str) -> str:
    return f"field_{name}" if name in _OWN else name


class Schema:
    def __init__(self, form: Form, options: Options) -> None:
        self._form = form
        self._options = options
        self.numeric = all(map(is_number, form.questions.values()))
        self.tables = {ITEMS: list(self._items()), LABELS: self._labels(), JUDGMENTS: self._judgments()}

    def cell(self, question: str, value: Value) -> Value:
        if value is None or self.numeric:
            return value
        return value if isinstance(value, str) and is_plain(self._form.questions[question]) else to_json(value)

    def written_as(self, question: Question) -> str:
        return "number" if self.numeric else "text" if is_plain(question) else "JSON"

    def _content(self, name: str, about: str, kind: Kind) -> Column:
        if kind.is_media:
            held = "with its path" if self._options.parquet else "as a path from the top of this folder"
            return Column(name, f"{about}: {kind}, {held}.", Type(kind.value))
        return Column(name, f"{about}: {'chat turns as JSON' if kind is Kind.CHAT else kind}.")

    def _items(self) -> Iterator[Column]:
        yield Column("id", "The item's id.")
        yield Column("split", "Its split.")
        for one in self._form.fields:
            yield self._content(field_column(one.name), "A field that raters saw", one.kind)
        if outputs := self._form.outputs:
            parts = Column("system", "What made it."), self._content("output", "The output", outputs.kind)
            yield Column("outputs", "Each system's output.", parts=parts)
        yield Column("metadata", "What came with the item and raters did not see, as JSON.")
        yield Column("gold", "Answers that came with the item, by question, as JSON.")

    def _value(self, about: str) -> Column:
        return Column("value", about, Type.NUMBER if self.numeric else Type.TEXT)

    def _labels(self) -> list[Column]:
        votes = self._value("An answer, or null for not applicable."), Column("count", "Its raters.", Type.WHOLE)
        return [
            Column("item", "The item's id."),
            Column("split", "The item's split."),
            Column("question", "The question's name."),
            Column("systems", "None for the item, one for an output, several for a comparison.", many=True),
            self._value("The label. Null when pending, unresolved, ambiguous or excluded."),
            Column("status", "How the label came about."),
            Column("state", "Of a settled label: answered, not_applicable, blank or not_asked."),
            Column("votes", "The distribution of the raters' answers, the commonest first.", parts=votes),
            Column("rule", "How differing votes were merged."),
            Column("expert", "The pseudonym of the expert who ruled."),
            Column("reason", "The expert's reason."),
            Column("reason_order", "The systems that A, B, … stand for in the reason.", many=True),
            Column("frame", "Of marks: the size of the upright image or the length of the clip, as JSON."),
        ]

    def _judgments(self) -> list[Column]:
        return [
            Column("item", "The item's id."),
            Column("split", "The item's split."),
            Column("question", "The question's name."),
            Column("system", "Of a question about one output: its system."),
            Column("systems", "The systems that were shown together.", many=True),
            Column("order", "Those systems from slot A on. Empty where the order is unknown.", many=True),
            Column("rater", "A person's pseudonym, or the name of a judge or a benchmark."),
            Column("rater_kind", "person, judge (a model) or benchmark. Only people count towards labels."),
            self._value("The answer."),
            Column("state", "answered, not_applicable, blank or skipped."),
            Column("flags", "unsure, bad_item, escalate or not_applicable.", many=True),
            Column("purpose", "planned or tie_break; or gold, repeat, practice or case, which are not votes."),
            Column("round", "A unit that was sent again has several, and the last one gives the label.", Type.WHOLE),
            Column("set_aside", "Whether the rater's work counts for nothing.", Type.SWITCH),
            Column("seen", "What the rater had seen: a suggestion, the case, or the answer."),
            Column("guideline_version", "The version that the rater had.", Type.WHOLE),
            Column("seconds", "Active time for the whole task.", Type.NUMBER),
            *[Column("note", "The rater's note on the task.")] * self._options.notes,
        ]
