"""Weighs votes by what the whole study shows of each rater, with Dawid-Skene."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import count

import numpy as np

from annotator.lead.core import item_history
from annotator.lead.core.item_history import ItemHistory, Opinion, one_each
from annotator.model.settings import Rule
from annotator.model.values import NOT_APPLICABLE, Target, Value
from annotator.questions.base import MAX_CLASSES, Question
from annotator.questions.form import Form
from annotator.stats import dawid_skene
from annotator.stats.codes import CodedColumn, starts
from annotator.stats.dawid_skene import Model
from annotator.store.file import File
from annotator.store.key import item_records

Vote = tuple[str, int, str, int]  # The question, the number of the ballot, the rater, and the class.
_SAME = 1e-9
# The fit of the study that was last asked for, since a ruling needs it and must not wait for a pass over every item.
_fitted: dict[tuple[object, ...], Mapping[str, "RaterWeights"]] = {}


def _answers(target: Target, opinions: list[Opinion]) -> list[Opinion]:
    return [one for one in one_each(opinions, target) if one.values[target] is not NOT_APPLICABLE]


@dataclass(frozen=True, slots=True)
class RaterWeights:
    question: Question
    classes: Mapping[Hashable, int]
    raters: Mapping[str, int]
    model: Model | None  # None while nothing is answered.

    def chances(self, target: Target, opinions: list[Opinion]) -> list[tuple[Value, float]]:
        """Each answer that was given, with the chance that it is the true one."""
        given = _answers(target, opinions)
        codes = [self.classes[self.question.datum(one.values[target], target.systems)] for one in given]
        known = [
            (self.raters[one.rater.id], code)
            for one, code in zip(given, codes, strict=True)
            if one.rater.id in self.raters
        ]
        if not self.model or not known:
            return [(one.values[target], 1 / len(given)) for one in given]
        raters, answers = np.array(sorted(known)).T
        posterior = self.model.posterior(np.zeros(len(known), dtype=np.int64), raters, answers)[0]
        return [(one.values[target], float(posterior[code])) for one, code in zip(given, codes, strict=True)]

    def likeliest(self, target: Target, opinions: list[Opinion]) -> list[Value]:
        """Of the answers that were given: one, or several that it cannot choose between."""
        chances = self.chances(target, opinions)
        most = max(chance for _, chance in chances)
        best = [value for value, chance in chances if chance >= most - _SAME]
        data = {self.question.datum(value, target.systems) for value in best}
        if len(data) == 1:
            return self.question.merge(best).values
        return sorted((value for at, value in enumerate(best) if value not in best[:at]), key=str)


def can_weigh(question: Question) -> bool:
    return question.level.has_classes and len(question.domain()) <= MAX_CLASSES


def votes(
    question: Question, ballot: int, target: Target, systems: tuple[str, ...], opinions: list[Opinion]
) -> Iterator[Vote]:
    classes = question.domain()
    for one in _answers(target, opinions):
        yield question.name, ballot, one.rater.id, classes.index(question.datum(one.values[target], systems))


def ballots(questions: Mapping[str, Question], dossier: ItemHistory) -> Iterator[Vote]:
    """An item's answers to those of the questions that can be weighed."""
    opinions = [one for record in dossier.units for one in record.opinions]
    numbers = count()
    for target in dict.fromkeys(target for one in opinions for target in one.values):
        if (question := questions.get(target.question)) and can_weigh(question):
            # A pair goes in both ways round, or the alphabet of the systems' names would count as evidence.
            for systems in (target.systems, target.systems[::-1])[: 1 + question.level.of_pairs]:
                yield from votes(question, next(numbers), target, systems, opinions)


def fit(questions: Mapping[str, Question], every: Iterable[ItemHistory]) -> dict[str, RaterWeights]:
    rows: dict[str, list[tuple[int, int, str, int]]] = {name: [] for name, one in questions.items() if can_weigh(one)}
    for dossier in every:
        for name, number, rater, answer in ballots(questions, dossier):
            rows[name].append((dossier.item.id, number, rater, answer))
    found = {}
    for name, own in rows.items():
        classes = {datum: n for n, datum in enumerate(questions[name].domain())}
        raters = CodedColumn.of(row[2] for row in own)
        model = None
        if own:
            items, numbers, answers = np.array([(row[0], row[1], row[3]) for row in own]).T
            model = dawid_skene.fit(np.cumsum(starts(items, numbers)) - 1, raters.codes, answers, len(classes))
        found[name] = RaterWeights(questions[name], classes, {rater: n for n, rater in enumerate(raters.terms)}, model)
    return found


def for_merging(file: File, form: Form) -> Mapping[str, RaterWeights]:
    questions = [one for one in form.questions.values() if one.rule is Rule.DAWID_SKENE]
    if not questions:
        return {}
    stamp = file.path.absolute(), *(one.name for one in questions), *item_records.stamp(file)
    if (weights := _fitted.get(stamp)) is None:
        weights = fit({one.name: one for one in questions}, item_history.everything(file, form))
        _fitted.clear()
        _fitted[stamp] = weights
    return weights
