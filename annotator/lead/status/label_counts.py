"""How often each final label was given, and which items have one.

Counts are pooled over systems, so they are no result by system.
"""

from bisect import bisect
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from annotator.base.errors import InputError
from annotator.base.words import quoted, suggestion
from annotator.lead.core import embargo
from annotator.lead.core.cache import results_cache
from annotator.lead.core.cache.cache_tables import CacheTable, label_of
from annotator.lead.export.label_cells import ticked_captions
from annotator.model.cases import FinalLabel
from annotator.model.item_search import LabelChoice
from annotator.model.results import LabelCounts
from annotator.model.settings import About
from annotator.model.values import NOT_APPLICABLE, to_json
from annotator.questions.base import Question
from annotator.questions.form import Form
from annotator.stats.codes import CodedColumn, Codes
from annotator.store.file import File
from annotator.store.key import items

_MOST_POINTS = 11  # A longer scale is counted in ranges.
_RANGES = 10
_WINNER = "One is better"


def _is_counted(question: Question) -> bool:
    """Tell whether a question's labels fall into classes. Texts and rankings do not."""
    return bool(question.options or question.offered_numbers()) and not question.is_free_text


def _edges(points: Sequence[float]) -> list[float]:
    """Return the starts of the ranges that a long scale is counted in, and its end."""
    return [points[round(step * (len(points) - 1) / _RANGES)] for step in range(_RANGES + 1)]


def _number_class(question: Question, value: float) -> str:
    points = question.offered_numbers()
    if len(points) > _MOST_POINTS:
        edges = _edges(points)
        index = min(max(bisect(edges, value), 1), _RANGES)
        return f"{edges[index - 1]:g} to {'' if index == _RANGES else 'under '}{edges[index]:g}"
    if value in points:
        return question.describe(value)
    index = min(max(bisect(points, value), 1), len(points) - 1)
    return f"Between {points[index - 1]:g} and {points[index]:g}"


def _classes(form: Form, label: FinalLabel) -> list[str]:
    """Return the classes that a label counts in: one, or one for each ticked option or mark. None names a system."""
    question = form.questions[label.target.question]
    value = label.value
    if value is None:
        return []
    if value is NOT_APPLICABLE or value == []:
        return [form.describe(question.name, value)]
    if question.about is About.COMPARISON and question.winner(value):
        return [_WINNER]
    if question.mark_unit:
        captions = {option.value: option.caption for option in question.options}
        return [captions.get(mark["label"], mark["label"]) for mark in value]
    if question.offered_numbers():
        return [_number_class(question, value)]
    return ticked_captions(question, value) or [question.describe(value)]


def _offered(question: Question) -> tuple[list[str], list[str]]:
    """Return the classes that are listed even if they are unused, and all known classes in their order."""
    if points := question.offered_numbers():
        if len(points) > _MOST_POINTS:
            ranges = [_number_class(question, edge) for edge in _edges(points)[:-1]]
            return ranges, ranges
        halves = sorted([*points, *((low + high) / 2 for low, high in pairwise(points))])
        return [question.describe(point) for point in points], [_number_class(question, half) for half in halves]
    captions = [_WINNER] if question.level.of_pairs else [option.caption for option in question.options]
    return captions, captions


def _counted_questions(file: File, form: Form) -> list[Question]:
    """Return the questions to count. With one system, the labels of its outputs are a result that may be hidden."""
    hides_outputs = embargo.is_embargoed(file) and len(items.systems(file)) < 2
    return [
        question
        for question in form.questions.values()
        if _is_counted(question) and not (hides_outputs and question.about is not About.ITEM)
    ]


def _classified(file: File) -> tuple[list[Question], Codes, CodedColumn[tuple[str, list[str]]]]:
    """Return the counted questions, and for each label its item, its question and its classes."""
    cache = results_cache.read(file, CacheTable.LABELS)
    form = cache.context.settings.form
    questions = _counted_questions(file, form)
    starts = tuple(f"[{to_json(question.name)}," for question in questions)

    def classify(text: str) -> tuple[str, list[str]]:
        if not text.startswith(starts):  # Texts are all different, and are spared the decoding.
            return "", []
        label = label_of(text)
        return label.target.question, _classes(form, label)

    table = cache[CacheTable.LABELS]
    return questions, table.items, table.columns[0].distinct().map(classify)


def distribution(file: File) -> list[LabelCounts]:
    """Count the final labels of each question whose answers fall into classes."""
    questions, _, classified = _classified(file)
    tallies: dict[str, Counter[str]] = {question.name: Counter() for question in questions}
    labels = Counter[str]()
    for (name, classes), times in classified.counted():
        labels[name] += times if classes else 0
        for label_class in classes:
            tallies[name][label_class] += times
    by_question = []
    for question in questions:
        tally = tallies[question.name]
        always_listed, in_order = _offered(question)
        listed = {*always_listed, *tally}
        counts = {name: tally[name] for name in (*in_order, *sorted(tally)) if name in listed}
        by_question.append(
            LabelCounts(
                question=question.name,
                prompt=question.prompt,
                about=question.about,
                labels=labels[question.name],
                counts=counts,
                of_marks=question.mark_unit is not None,
                of_parts=question.each is not None,
            )
        )
    return by_question


def items_with(file: File, wanted: LabelChoice) -> set[int]:
    """Return the items with a final label that `distribution` counts in a class."""
    questions, item_numbers, classified = _classified(file)
    question = next((question for question in questions if question.name == wanted.question), None)
    if question is None:
        names = [question.name for question in questions]
        raise InputError(f"No labels of {quoted(wanted.question)} are counted. {suggestion(wanted.question, names)}")
    known = {name: None for term in classified.terms if term[0] == question.name for name in term[1]}
    known |= dict.fromkeys(_offered(question)[1])
    if wanted.label not in known:
        raise InputError(
            f"{quoted(wanted.label)} is no label of {quoted(question.name)}. {suggestion(wanted.label, known)}"
        )
    rows = classified.where(lambda term: term[0] == question.name and wanted.label in term[1])
    return set(np.unique(item_numbers[rows]).tolist())
