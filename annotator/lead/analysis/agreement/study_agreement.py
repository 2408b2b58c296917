"""Gathers a study's planned, independent answers for agreement."""

from collections import Counter
from collections.abc import Collection, Hashable, Iterable
from dataclasses import replace
from functools import cached_property

import numpy as np

from annotator.lead.analysis.agreement import part_answers
from annotator.lead.analysis.agreement.agreement_summary import AnswerTally, Tallied
from annotator.lead.analysis.agreement.measures import TypeSpecificMeasures, needs_labels
from annotator.lead.analysis.evidence import shares_are_a_result
from annotator.lead.core import embargo, independent_judgments, offered_labels, routing, settings
from annotator.lead.core.cache import results_cache
from annotator.lead.core.cache.cache_tables import AgreementAnswer, CacheTable, label_of
from annotator.lead.core.cache.item_rows import extent
from annotator.lead.core.cache.results_cache import ResultsCache
from annotator.lead.core.context import Context
from annotator.lead.core.independent_judgments import Returned
from annotator.lead.core.item_history import ItemHistory, Opinion
from annotator.model.results import Agreement
from annotator.model.tasks import SEEN_SUGGESTION, Flag
from annotator.model.values import Target, Value, answers_from_json
from annotator.questions.base import Question
from annotator.questions.form import Form
from annotator.stats.alpha import Ratings
from annotator.stats.codes import CodedColumn, Codes, crossed, how_many
from annotator.store.file import File
from annotator.store.key.items import Item, systems


def _measures_of(question: Question) -> TypeSpecificMeasures | None:
    """Return a gatherer for the measures of a question's type. Where first failures lie has none."""
    return None if question.stops_at_failure else TypeSpecificMeasures.of(question)


def _datum(question: Question, value: Value, systems: tuple[str, ...]) -> Hashable:
    """Return a counted answer as agreement takes it. Where a first failure lies is a number already."""
    return value if question.stops_at_failure else question.datum(value, systems)


class AgreementCollector:
    """The answers behind one figure for each question, for figures on some of the items or rounds."""

    def __init__(self, file: File, form: Form) -> None:
        self._file = file
        self._form = form
        self._tallies = {
            name: AnswerTally(name, question.prompt, part_answers.basis_of_question(question))
            for name, question in form.questions.items()
        }
        self._measures = {name: _measures_of(question) for name, question in form.questions.items()}

    @cached_property
    def _context(self) -> Context:
        return routing.context(self._file)

    def leave_out(self, target: Target, why: str, answers: int = 1) -> None:
        """Count answers that do not enter the figure, under their reason."""
        self._tallies[target.question].left_out[why] += answers

    def sift(self, returned: Iterable[Returned]) -> dict[Target, list[Opinion]]:
        """Return each rater's one answer for each target, and count all else as left out."""
        answered, left_out = independent_judgments.split_counted(self._form, returned)
        for target, why in left_out:
            self.leave_out(target, why)
        return answered

    def add(self, item: Item, target: Target, opinions: list[Opinion]) -> None:
        """Add the raters' answers for one target."""
        question = self._form.questions[target.question]
        tally = self._tallies[target.question]
        measures = self._measures[target.question]
        size = extent(self._file, self._form, item, target)
        tally.not_offered += offered_labels.one_lacked_the_label(opinions, target)
        unit = target.systems, target.part
        for opinion in opinions:
            value = opinion.values[target]
            unsure = Flag.UNSURE in opinion.judgment.flags
            tally.add(item.name, unit, opinion.rater.id, _datum(question, value, target.systems), unsure=unsure)
            tally.suggested += opinion.judgment.seen == SEEN_SUGGESTION
            if measures:
                measures.add(item.name, unit, value, size)

    def add_first_round(self, history: ItemHistory) -> dict[Target, list[Opinion]]:
        """Add an item's answers of the first round, and return them."""
        answered = self.sift(independent_judgments.first_round(independent_judgments.of(self._form, history)))
        for target, opinions in answered.items():
            self.add(history.item, target, opinions)
        self._add_final_labels(history)
        return answered

    def _add_final_labels(self, history: ItemHistory) -> None:
        """Score an item's answers against its final labels, for the questions that need it."""
        for name, question in self._form.questions.items():
            if needs_labels(question) and (measures := self._measures[name]):
                for label in routing.settle(self._context, history).labels():
                    measures.add_final_label(history.item.name, label)

    def ratings(self, name: str) -> Ratings:
        """Return the pairable ratings of a question."""
        question = self._form.questions[name]
        return self._tallies[name].ratings(question.level, question.domain()).pairable()

    def measure(self, method: str = "jackknife") -> list[Agreement]:
        """Measure agreement on each question."""
        return [
            self._tallies[name].measure(question.level, question.domain(), method, self._measures[name])
            for name, question in self._form.questions.items()
        ]


def cached_answer(text: str) -> AgreementAnswer:
    """Read an answer from the results cache's table for agreement."""
    answer = AgreementAnswer(*answers_from_json(text))
    return answer._replace(systems=tuple(answer.systems), extent=tuple(answer.extent))


def _own_measures(
    cached: ResultsCache, question: Question, items: Codes, answers: CodedColumn[AgreementAnswer]
) -> TypeSpecificMeasures | None:
    """Gather the measures of a question's type, if it has any."""
    measures = _measures_of(question)
    if not measures:
        return None
    for item, answer in zip(items.tolist(), answers.values(), strict=True):
        measures.add(str(item), (answer.systems, answer.part), answer.value, answer.extent)
    if needs_labels(question):
        table = cached[CacheTable.LABELS]
        for item, label in zip(table.items.tolist(), table.columns[0].map(label_of).values(), strict=True):
            measures.add_final_label(str(item), label)
    return measures


def _measure(
    cached: ResultsCache,
    all_answers: CodedColumn[AgreementAnswer],
    question: Question,
    method: str,
    *,
    hides_shares: bool,
) -> Agreement:
    table = cached[CacheTable.AGREEMENT]
    left_out = Counter[str]()
    for answer, times in all_answers.counted():
        if answer.question == question.name:
            left_out[answer.left_out] += times
    rows = all_answers.where(lambda answer: answer.question == question.name and not answer.left_out)
    items = table.items[rows]
    answers = all_answers.only(rows).distinct(id)
    units = crossed(items, answers.map(lambda answer: (answer.systems, answer.part)).distinct().codes)
    tallied = Tallied(
        name=question.name,
        prompt=question.prompt,
        items=items,
        units=units,
        values=answers.map(lambda answer: _datum(question, answer.value, answer.systems)),
        unsure=answers.where(lambda answer: answer.unsure),
        raters=len(table.columns[1].only(rows).distinct().terms),
        suggested=int(np.count_nonzero(answers.where(lambda answer: answer.suggested))),
        not_offered=how_many(units[answers.where(lambda answer: answer.lacked_label)]),
        left_out=left_out,
        hides_shares=hides_shares,
        parts=part_answers.basis_of_question(question),
    )
    return tallied.measure(question.level, question.domain(), method, _own_measures(cached, question, items, answers))


def measure(file: File, method: str, without_items: Collection[int] = ()) -> list[Agreement]:
    """Return the headline agreement on each question, which is that of the first round. Items go by number."""
    tables = [CacheTable.AGREEMENT]
    if any(map(needs_labels, settings.load(file).form.questions.values())):
        tables.append(CacheTable.LABELS)
    cached = results_cache.read(file, *tables)
    if without_items:
        kept = {name: table.only(~np.isin(table.items, list(without_items))) for name, table in cached.tables.items()}
        cached = replace(cached, tables=kept)
    answers = cached[CacheTable.AGREEMENT].columns[0].distinct().map(cached_answer)
    hidden_systems = systems(file) if embargo.is_embargoed(file) else []
    return [
        _measure(cached, answers, question, method, hides_shares=shares_are_a_result(hidden_systems, question.about))
        for question in cached.context.settings.form.questions.values()
    ]
