"""Matches the fields and questions of a native format to those of a study."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from annotator.base.errors import InputError
from annotator.base.words import listed, quoted
from annotator.formats.native.base import Dataset
from annotator.formats.table.rows import find_column, plain_name
from annotator.model.settings import About, Kind
from annotator.questions.base import Question
from annotator.questions.form import Form

REFERENCE = "reference"
_SAME = (
    ("prompt", "problem", "question", "instruction", "input", "specification", "turns", "messages"),
    ("passage", "context"),
    ("figure", "image"),
)
_YES_NO = {"correct": "yes", "incorrect": "no", "yes": "correct", "no": "incorrect"}


@dataclass(frozen=True, slots=True)
class Match:
    fields: Mapping[str, str]  # The study's name, by the format's.
    questions: Mapping[str, Question]
    keeps_outputs: bool


def _medium(kind: Kind) -> Kind:
    return kind if kind.is_media else Kind.TEXT


def _fields(own: Form, study: Form, present: set[str], place: str) -> dict[str, str]:
    """What the format would not show, such as a key, fills a field only if the study asks for it by its name."""
    kinds = dict.fromkeys(sorted(present), Kind.TEXT) | {
        one.name: one.kind for one in own.fields if one.name in present
    }
    shown = [one.name for one in own.fields if one.name in present and one.name != REFERENCE]
    matched: dict[str, str] = {}
    for step in ("name", "meaning", "order"):
        for field in (one for one in study.fields if one.name not in matched.values()):
            free = [name for name in kinds if name not in matched and _medium(kinds[name]) is _medium(field.kind)]
            if step == "name":
                found = find_column(field.name, free)
            else:
                alike = [name for group in _SAME if plain_name(field.name) in group for name in group]
                by_order = step == "order" and field.required and field.name != REFERENCE
                found = next((name for name in shown if name in free and (by_order or name in alike)), None)
            if found:
                matched[found] = field.name
    if present and (lacking := [one.name for one in study.fields if one.required and one.name not in matched.values()]):
        raise InputError(
            f"{place}: nothing fills the study's field {quoted(lacking[0])}; the format has {listed(kinds)}. "
            "Set `required = false` on it, or make a study that fits with `annotator new --from`."
        )
    return matched


def _questions(own: Form, study: Form) -> dict[str, Question]:
    matched = {}
    for name, question in own.questions.items():
        alike = [one for one in study.questions.values() if (one.type, one.about) == (question.type, question.about)]
        free = [one for one in alike if one.name not in own.questions]
        if named := [one for one in alike if one.name == name]:
            matched[name] = named[0]
        elif fitting := [one for one in free if _means_the_same(question, one) and one not in matched.values()]:
            matched[name] = fitting[0]
    return matched


def _means_the_same(own: Question, other: Question) -> bool:
    """Yes and no, a score or a text could answer anything, so those need the same name or the same meaning."""
    if own.type == "pairwise" or (own.about is About.OUTPUT and {own.name, other.name} == {"grade", "correct"}):
        return True
    values = {plain_name(str(one.value)) for one in own.options} - {"yes", "no"}
    return own.type != "scale" and bool(values & {plain_name(str(one.value)) for one in other.options})


def match(own: Form, study: Form, dataset: Dataset) -> Match:
    place = dataset.examples[0].row.source
    fields = _fields(own, study, {name for one in dataset.examples for name in one.fields}, place)
    if own.outputs and study.outputs and _medium(own.outputs.kind) is not _medium(study.outputs.kind):
        raise InputError(f"{place}: its outputs are {own.outputs.kind}, and the study's are not. Use `new --from`.")
    telling = fields.keys() - {one.name for one in own.fields}
    keeps_outputs = bool(study.outputs) and not (telling and dataset.own_outputs)
    questions = {} if telling else _questions(own, study)  # Raters would read the gold answer in that field.
    return Match(fields, questions, keeps_outputs)


def in_terms_of(question: Question, value: Any) -> Any:
    """With the study's spelling of each option. `Fluency/Grammar` is `fluency` where that is all there is."""
    options = [one.value for one in question.options]
    if isinstance(value, list):
        return [in_terms_of(question, one) for one in value]
    if isinstance(value, dict) and "label" in value:
        return value | {"label": in_terms_of(question, value["label"])}
    if not isinstance(value, str) or value in options or question.type == "pairwise":
        return value
    spellings = value, value.partition("/")[0], _YES_NO.get(value, value)
    return next((one for text in spellings for one in options if plain_name(str(one)) == plain_name(text)), value)
