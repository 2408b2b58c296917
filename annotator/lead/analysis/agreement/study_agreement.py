"""Gathers a study's planned, independent answers for agreement."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from annotator.lead.analysis.agreement.agreement_summary import AnswerTally, Tallied
from annotator.lead.analysis.agreement.measures import OwnMeasures
from annotator.lead.core import independent_judgments, results_cache, settings
from annotator.lead.core.independent_judgments import Returned
from annotator.lead.core.item_history import ItemHistory, Opinion
from annotator.lead.core.results_cache import ResultsCache
from annotator.lead.core.results_cache_rows import AgreementAnswer, CacheTable, extent, label_of
from annotator.model.cases import Status
from annotator.model.reports import Agreement
from annotator.model.settings import Level
from annotator.model.tasks import SEEN_SUGGESTION, Flag
from annotator.model.values import Target, answers_from_json
from annotator.questions.base import Question
from annotator.questions.form import Form
from annotator.stats.alpha import Ratings
from annotator.stats.codes import CodedColumn, crossed
from annotator.store.file import File
from annotator.store.key.items import Item


class Gathering:
    """The answers behind one figure for each question, for figures on some of the items or rounds."""

    def __init__(self, file: File, form: Form) -> None:
        self._file = file
        self._form = form
        self._tallies = {name: AnswerTally(name, question.prompt) for name, question in form.questions.items()}
        self._own = {name: OwnMeasures(question) for name, question in form.questions.items() if question.figures([])}

    def leave_out(self, target: Target, why: str, answers: int = 1) -> None:
        self._tallies[target.question].left_out[why] += answers

    def sift(self, returned: Iterable[Returned]) -> dict[Target, list[Opinion]]:
        """Each rater's one answer for each target. All else is counted as left out."""
        answered, left_out = independent_judgments.sift(returned)
        for target, why in left_out:
            self.leave_out(target, why)
        return answered

    def add(self, item: Item, target: Target, opinions: list[Opinion]) -> None:
        question = self._form.questions[target.question]
        tally = self._tallies[target.question]
        size = extent(self._file, self._form, item, target)
        for one in opinions:
            value = one.values[target]
            unsure = Flag.UNSURE in one.judgment.flags
            tally.add(item.name, target.systems, one.rater.id, question.datum(value, target.systems), unsure=unsure)
            tally.suggested += one.judgment.seen == SEEN_SUGGESTION
            if target.question in self._own:
                self._own[target.question].add(item.name, target.systems, value, size)

    def add_first_round(self, dossier: ItemHistory) -> dict[Target, list[Opinion]]:
        """Gives the answers that it took."""
        answered = self.sift(independent_judgments.first_round(independent_judgments.of(self._form, dossier)))
        for target, opinions in answered.items():
            self.add(dossier.item, target, opinions)
        return answered

    def ratings(self, name: str) -> Ratings:
        question = self._form.questions[name]
        return self._tallies[name].ratings(question.level, question.domain()).pairable()

    def measure(self, method: str = "jackknife") -> list[Agreement]:
        questions = self._form.questions
        found = {name: self._tallies[name].measure(one.level, one.domain(), method) for name, one in questions.items()}
        return [self._own[name].added_to(one, method) if name in self._own else one for name, one in found.items()]


def _compared(text: str) -> AgreementAnswer:
    found = AgreementAnswer(*answers_from_json(text))
    return found._replace(systems=tuple(found.systems), extent=tuple(found.extent))


def _own(
    found: ResultsCache, question: Question, items: Iterable[int], answers: CodedColumn[AgreementAnswer]
) -> OwnMeasures:
    own = OwnMeasures(question)
    for item, one in zip(items, answers.values(), strict=True):
        own.add(str(item), one.systems, one.value, one.extent)
    if question.level is Level.TRANSCRIPT:
        table = found[CacheTable.LABELS]
        for item, label in zip(table.items.tolist(), table.columns[0].map(label_of).values(), strict=True):
            settled = isinstance(label.value, str) and label.status is not Status.SINGLE
            if label.target.question == question.name and settled:
                own.add_label(str(item), label.target.systems, label.value)
    return own


def _measure(found: ResultsCache, every: CodedColumn[AgreementAnswer], question: Question, method: str) -> Agreement:
    table = found[CacheTable.AGREEMENT]
    left_out = Counter[str]()
    for one, times in every.counted():
        left_out[one.left_out] += times * (one.question == question.name)
    rows = every.where(lambda one: one.question == question.name and not one.left_out)
    items = table.items[rows]
    answers = every.only(rows).distinct(id)
    tallied = Tallied(
        question.name,
        question.prompt,
        items,
        crossed(items, answers.map(lambda one: one.systems).distinct().codes),
        answers.map(lambda one: question.datum(one.value, one.systems)),
        answers.where(lambda one: one.unsure),
        len(table.columns[1].only(rows).distinct().terms),
        int(np.count_nonzero(answers.where(lambda one: one.suggested))),
        left_out,
    )
    measured = tallied.measure(question.level, question.domain(), method)
    return (
        _own(found, question, items.tolist(), answers).added_to(measured, method) if question.figures([]) else measured
    )


def measure(file: File, method: str) -> list[Agreement]:
    """The headline figures, which are those of the first round."""
    transcripts = any(one.level is Level.TRANSCRIPT for one in settings.load(file).form.questions.values())
    found = results_cache.read(file, CacheTable.AGREEMENT, *[CacheTable.LABELS] * transcripts)
    every = found[CacheTable.AGREEMENT].columns[0].distinct().map(_compared)
    return [_measure(found, every, question, method) for question in found.context.settings.form.questions.values()]
