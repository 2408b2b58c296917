"""Weighs votes by what the whole study shows of each rater, with Dawid-Skene."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import count

import numpy as np

from annotator.lead.core import item_history
from annotator.lead.core.item_history import ItemHistory, Opinion, one_per_rater, voters_by_target
from annotator.model.settings import Rule
from annotator.model.values import NOT_APPLICABLE, Target, Value, to_json
from annotator.questions.base import MAX_CLASSES, Question
from annotator.questions.form import Form
from annotator.stats import dawid_skene
from annotator.stats.codes import CodedColumn, starts
from annotator.stats.dawid_skene import Model
from annotator.store.file import File
from annotator.store.key import item_records, ledger

Vote = tuple[str, int, str, int]  # The question, the number of the ballot, the rater, and the class.
_SAME = 1e-9
# The fit of the study that was last asked for, since a ruling needs it and must not wait for a pass over every item.
_fitted: dict[tuple[object, ...], Mapping[str, "RaterWeights"]] = {}


def _answers(target: Target, opinions: list[Opinion]) -> list[Opinion]:
    return [opinion for opinion in one_per_rater(opinions, target) if opinion.values[target] is not NOT_APPLICABLE]


@dataclass(frozen=True, slots=True)
class RaterWeights:
    """The Dawid-Skene model of one question, with the codes of its classes and raters."""

    question: Question
    classes: Mapping[Hashable, int]
    raters: Mapping[str, int]
    model: Model | None  # None while nothing is answered.

    def chances(self, target: Target, opinions: list[Opinion]) -> list[tuple[Value, float]]:
        """Return each answer that was given, with the chance that it is the true one."""
        answered = _answers(target, opinions)
        codes = [self.classes[self.question.datum(opinion.values[target], target.systems)] for opinion in answered]
        known = [
            (self.raters[opinion.rater.id], code)
            for opinion, code in zip(answered, codes, strict=True)
            if opinion.rater.id in self.raters
        ]
        if not self.model or not known:
            return [(opinion.values[target], 1 / len(answered)) for opinion in answered]
        raters, answers = np.array(sorted(known)).T
        posterior = self.model.posterior(np.zeros(len(known), dtype=np.int64), raters, answers)[0]
        return [(opinion.values[target], float(posterior[code])) for opinion, code in zip(answered, codes, strict=True)]

    def likeliest(self, target: Target, opinions: list[Opinion]) -> list[Value]:
        """Return the likeliest answer that was given, or several if the model cannot choose between them."""
        chances = self.chances(target, opinions)
        most = max(chance for _, chance in chances)
        best = [value for value, chance in chances if chance >= most - _SAME]
        data = {self.question.datum(value, target.systems) for value in best}
        if len(data) == 1:
            return self.question.merge(best).values
        return sorted((value for index, value in enumerate(best) if value not in best[:index]), key=str)


@lru_cache(256)
def can_weigh(question: Question) -> bool:
    """Tell whether a question's answers are classes, and few enough for the model."""
    return question.level.has_classes and len(question.domain()) <= MAX_CLASSES


@lru_cache(256)
def _classes(question: Question) -> Mapping[Hashable, int]:
    """Return the code of each class of a question."""
    return {datum: code for code, datum in enumerate(question.domain())}


def votes(
    question: Question, ballot: int, target: Target, systems: tuple[str, ...], voters: list[Opinion]
) -> list[Vote]:
    """Return the votes on a target, read with its systems in this order. `voters` has one opinion for each rater."""
    classes = _classes(question)
    return [
        (question.name, ballot, voter.rater.id, classes[question.datum(value, systems)])
        for voter in voters
        if (value := voter.values[target]) is not NOT_APPLICABLE
    ]


def ballots(questions: Mapping[str, Question], voters: Mapping[Target, list[Opinion]]) -> list[Vote]:
    """Return an item's votes on those of the questions that can be weighed, given its `voters_by_target`."""
    rows = []
    numbers = count()
    for target, on_target in voters.items():
        question = questions.get(target.question)
        if question and can_weigh(question):
            rows += votes(question, next(numbers), target, target.systems, on_target)
            # A pair goes in both ways round, or the alphabet of the systems' names would count as evidence.
            if question.level.of_pairs:
                rows += votes(question, next(numbers), target, target.systems[::-1], on_target)
    return rows


def fit(questions: Mapping[str, Question], histories: Iterable[ItemHistory]) -> dict[str, RaterWeights]:
    """Fit a model for each of the questions that can be weighed."""
    rows: dict[str, list[tuple[int, int, str, int]]] = {
        name: [] for name, question in questions.items() if can_weigh(question)
    }
    for history in histories:
        for name, number, rater, answer in ballots(questions, voters_by_target(history)):
            rows[name].append((history.item.id, number, rater, answer))
    return {name: _fit_question(questions[name], question_rows) for name, question_rows in rows.items()}


def _fit_question(question: Question, rows: list[tuple[int, int, str, int]]) -> RaterWeights:
    """Fit one question's model. A row holds the item, the number of the ballot, the rater and the class."""
    classes = _classes(question)
    raters = CodedColumn.of(rater for _, _, rater, _ in rows)
    model = None
    if rows:
        items, numbers, answers = np.array([(item, number, answer) for item, number, _, answer in rows]).T
        model = dawid_skene.fit(np.cumsum(starts(items, numbers)) - 1, raters.codes, answers, len(classes))
    return RaterWeights(question, classes, {rater: code for code, rater in enumerate(raters.terms)}, model)


def for_merging(file: File, form: Form) -> Mapping[str, RaterWeights]:
    """Return the weights of each question that merges by Dawid-Skene. The last fit is reused if it is current."""
    questions = [question for question in form.questions.values() if question.rule is Rule.DAWID_SKENE]
    if not questions:
        return {}
    names = tuple(question.name for question in questions)
    stamp = file.path.absolute(), names, to_json(ledger.settings(file)), *item_records.stamp(file)
    weights = _fitted.get(stamp)
    if weights is None:
        weights = fit({question.name: question for question in questions}, item_history.everything(file, form))
        _fitted.clear()
        _fitted[stamp] = weights
    return weights
