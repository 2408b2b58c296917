"""Matches the fields and questions of a native format to those of a study."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from annotator.base.errors import InputError
from annotator.base.messages import Cure, Message, joined
from annotator.base.words import listed, quoted
from annotator.formats.native.base import Dataset
from annotator.formats.table.rows import find_column, plain_name
from annotator.model.settings import About, Kind, ValueType
from annotator.questions.base import Question
from annotator.questions.form import Form

REFERENCE = "reference"
_SYNONYMS = (
    ("prompt", "problem", "question", "instruction", "input", "specification", "turns", "messages", "task"),
    ("passage", "context"),
    ("figure", "image"),
)
_YES_NO = {"correct": "yes", "incorrect": "no", "yes": "correct", "no": "incorrect"}


@dataclass(frozen=True, slots=True)
class Match:
    """Which of a study's fields and questions those of a format become."""

    fields: Mapping[str, str]  # The study's name, by the format's.
    questions: Mapping[str, Question]
    keeps_outputs: bool


def _medium(kind: Kind) -> Kind:
    return kind if kind.is_media or kind is Kind.LIST else Kind.TEXT


def _fields(native: Form, study: Form, present: set[str], place: str) -> dict[str, str]:
    """Match the format's fields to the study's: by name, then by meaning, then in order.

    What the format would not show, such as a key, fills a field only if the study asks for it by its name.
    """
    native_kinds = {field.name: field.kind for field in native.fields if field.name in present}
    kinds = dict.fromkeys(sorted(present), Kind.TEXT) | native_kinds
    shown = [name for name in native_kinds if name != REFERENCE]
    matched: dict[str, str] = {}
    for step in ("name", "meaning", "order"):
        for field in study.fields:
            if field.name in matched.values():
                continue
            free = [name for name in kinds if name not in matched and _medium(kinds[name]) is _medium(field.kind)]
            if step == "name":
                source_name = find_column(field.name, free)
            else:
                alike = [name for group in _SYNONYMS if plain_name(field.name) in group for name in group]
                by_order = step == "order" and field.required and field.name != REFERENCE
                source_name = next((name for name in shown if name in free and (by_order or name in alike)), None)
            if source_name:
                matched[source_name] = field.name
    lacking = [field.name for field in study.fields if field.required and field.name not in matched.values()]
    if present and lacking:
        problem = f"{place}: nothing fills the study's field {quoted(lacking[0])}; the format has {listed(kinds)}."
        cure = Cure(
            "Set `required = false` on it, or make a study that fits with `annotator new --from`.",
            window="Set `required = false` on it, or open these files as a new study.",
        )
        raise InputError(joined([problem, cure]))
    return matched


def _shape(question: Question, renamed: Mapping[str, str] | None = None) -> tuple[object, ...]:
    """Return what two questions must share for the answers to one to fit the other. `renamed` maps their fields."""
    each = question.each
    if not each:
        return question.type, question.about
    field = renamed.get(each.field) if each.field and renamed is not None else each.field
    return question.type, question.about, each.kind, field


def _questions(native: Form, study: Form, fields: Mapping[str, str]) -> dict[str, Question]:
    """Match the format's questions to the study's, by name or else by meaning."""
    matched = {}
    for name, question in native.questions.items():
        alike = [other for other in study.questions.values() if _shape(other) == _shape(question, fields)]
        free = [other for other in alike if other.name not in native.questions]
        if named := [other for other in alike if other.name == name]:
            matched[name] = named[0]
        elif fitting := [other for other in free if _means_the_same(question, other) and other not in matched.values()]:
            matched[name] = fitting[0]
    return matched


def _means_the_same(question: Question, other: Question) -> bool:
    """Tell whether two questions of one type with different names ask the same.

    Yes and no, a score or a text could answer anything, so those need the same name or the same meaning.
    """
    if question.level.of_pairs or (
        question.about is About.OUTPUT and {question.name, other.name} == {"grade", "correct"}
    ):
        return True
    values = {plain_name(str(option.value)) for option in question.options} - {"yes", "no"}
    return question.value_type is not ValueType.NUMBER and bool(
        values & {plain_name(str(option.value)) for option in other.options}
    )


def match(native: Form, study: Form, dataset: Dataset) -> Match:
    """Match a format's form to a study's, or refuse a study that cannot show its items."""
    place = dataset.examples[0].row.source
    fields = _fields(native, study, {name for example in dataset.examples for name in example.fields}, place)
    if native.outputs and study.outputs and _medium(native.outputs.kind) is not _medium(study.outputs.kind):
        cure = Cure("Use `new --from`.", window="Open these files as a new study.")
        raise InputError(
            Message("{0}: its outputs are {1}, and the study's are not. {2}", place, native.outputs.kind, cure)
        )
    key_fields = fields.keys() - {field.name for field in native.fields}
    keeps_outputs = bool(study.outputs) and not (key_fields and dataset.own_outputs)
    # Raters would read the gold answer in a field that holds the key.
    questions = {} if key_fields else _questions(native, study, fields)
    return Match(fields, questions, keeps_outputs)


def in_terms_of(question: Question, value: Any) -> Any:
    """Return a value with the study's spelling of each option.

    `Fluency/Grammar` becomes `fluency` where that is all there is.
    """
    options = [option.value for option in question.options]
    if isinstance(value, list):
        return [in_terms_of(question, element) for element in value]
    if isinstance(value, dict) and "label" in value:
        return value | {"label": in_terms_of(question, value["label"])}
    if not isinstance(value, str) or value in options or question.level.of_pairs:
        return value
    spellings = value, value.partition("/")[0], _YES_NO.get(value, value)
    return next(
        (option for text in spellings for option in options if plain_name(str(option)) == plain_name(text)), value
    )
