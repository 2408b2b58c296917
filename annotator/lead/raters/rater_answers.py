"""Reads from the results cache the answers that the figures about raters rest on, as arrays."""

from collections import Counter, defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from annotator.base.progress import advance
from annotator.lead.core import labels
from annotator.lead.core.cache import rater_rows
from annotator.lead.core.cache.cache_tables import CacheTable
from annotator.lead.core.cache.rater_rows import RULED_ON, RULED_ON_IF_EXPERT, RaterScoreKind, ScoreSubject
from annotator.lead.core.cache.results_cache import ResultsCache
from annotator.model.settings import About
from annotator.model.tasks import Rater
from annotator.model.values import Answers as AnswersByQuestion
from annotator.model.values import Target, Value, answers_from_json
from annotator.questions import stored_answers
from annotator.questions.base import Question
from annotator.stats.codes import CodedColumn, Codes, crossed, starts
from annotator.stats.peer_agreement import Scores
from annotator.store.file import File
from annotator.store.key import output_lengths, units

TABLES = (
    CacheTable.NAMES,
    CacheTable.RATER_TASKS,
    CacheTable.RATER_ANSWERS,
    CacheTable.RATER_SCORES,
    CacheTable.RATER_LEFT_OUT,
)
_LONGER_BY = 1.1  # A smaller difference in length is hardly seen.
_TARGETS_AT_ONCE = 100  # Whose outputs are in memory together.


@dataclass(frozen=True)
class QuestionAnswers:
    """The answers to one question."""

    question: Question
    planned: Scores  # Those that alpha takes, as positions in `values`.
    values: list[Value]
    data: list[Any]  # Each value as alpha takes it.
    gold: Scores
    fair_gold: Scores  # Without tie-breaks and later rounds, which are harder.
    repeats: Scores
    slot_a: Scores  # In place of a target, the number of slots.
    longer: Scores
    pressed: Scores  # A number for each answer as it looked on screen.

    def same(self, first: Value, second: Value) -> bool:
        """Tell whether two values agree, within the question's tolerance."""
        return labels.agree(self.question, [first, second])


class Answers:
    """The answers to all questions. Raters are numbered by their place in the list given, and items from 0."""

    def __init__(self, file: File, cache: ResultsCache, raters: list[Rater]) -> None:
        self._file = file
        self._cache = cache
        self._numbers = {rater.id: number for number, rater in enumerate(raters)}
        self._item_ids = cache[CacheTable.NAMES].items
        self.items = cache[CacheTable.NAMES].columns[0].array()
        self.left_out = self._left_out()

        tasks = self._rows(CacheTable.RATER_TASKS)
        _, _, times, pages, on_screen = cache[CacheTable.RATER_TASKS].columns
        timed = replace(tasks, values=np.array(times.terms, float)[times.codes])
        has_time = ~np.isnan(timed.values)
        in_grid = pages.where(bool)
        # In place of a target, what was timed: the item, or the page of the grid.
        self.seconds = replace(timed, targets=tasks.items).only(has_time & ~in_grid)
        self.grid_seconds = replace(timed, targets=pages.distinct().codes).only(has_time & in_grid)

        pressed = on_screen.distinct().map(answers_from_json)
        planned = self._rows(CacheTable.RATER_ANSWERS)
        _, _, target_texts, value_texts = cache[CacheTable.RATER_ANSWERS].columns
        targets = target_texts.distinct().map(rater_rows.target_of)
        scores, scored = self._scores()
        self.by_question: dict[str, QuestionAnswers] = {}
        for name, question in cache.context.settings.form.questions.items():
            if not rater_rows.is_examined(question):
                continue
            advance()
            asked = targets.map(lambda target: target.question).where(name.__eq__)
            own_targets = targets.only(asked)
            codes, values, data = _coded(question, own_targets, value_texts.only(asked))
            own = _with_targets(replace(planned.only(asked), values=codes.astype(np.float64)), own_targets)
            self.by_question[name] = QuestionAnswers(
                question=question,
                planned=own,
                values=values,
                data=data,
                gold=_of_kind(scores, scored, RaterScoreKind.GOLD, name),
                fair_gold=_of_kind(scores, scored, RaterScoreKind.FAIR_GOLD, name),
                repeats=_of_kind(scores, scored, RaterScoreKind.REPEAT, name),
                slot_a=_of_kind(scores, scored, RaterScoreKind.SLOT_A, name),
                longer=self._longer(own, own_targets, CodedColumn(codes, values).map(question.winner)),
                pressed=_pressed(question, tasks, pressed),
            )

    @cached_property
    def _experts(self) -> set[str]:
        """Who has opened a case. Finding them reads every task, so it waits until gold from a ruling needs it."""
        return units.experts(self._file)

    def _rows(self, table: CacheTable) -> Scores:
        """Return the rater, the item and the place of a table's rows. Targets and values are yet to be filled in."""
        raters, places, *_ = self._cache[table].columns
        items = np.searchsorted(self._item_ids, self._cache[table].items)
        return Scores(
            raters=raters.distinct().array(self._numbers.__getitem__, np.int64),
            items=items,
            targets=np.zeros(len(items), np.int64),
            places=places.array(kind=np.int64),
            values=np.zeros(len(items)),
        )

    def _left_out(self) -> dict[int, Counter[str]]:
        """Count, for each rater, the judgments that are left out, by reason."""
        raters, reasons = self._cache[CacheTable.RATER_LEFT_OUT].columns
        counts: dict[int, Counter[str]] = defaultdict(Counter)
        for rater, why in zip(raters.values(), reasons.values(), strict=True):
            if why != RULED_ON_IF_EXPERT:
                counts[self._numbers[rater]][why] += 1
            elif rater in self._experts:
                counts[self._numbers[rater]][RULED_ON] += 1
        return counts

    def _scores(self) -> tuple[Scores, CodedColumn[ScoreSubject]]:
        """Return all scores, and what each is about. Gold that is a ruling does not count for an expert."""
        raters, _, texts, values = self._cache[CacheTable.RATER_SCORES].columns
        scored = texts.distinct().map(rater_rows.scored_of)
        scores = replace(self._rows(CacheTable.RATER_SCORES), values=values.array(kind=np.float64))
        ruled = scored.where(lambda about: about.ruled)
        if not ruled.any():
            return scores, scored
        counts = ~(ruled & raters.where(self._experts.__contains__))
        return scores.only(counts), scored.only(counts)

    def _longer(self, planned: Scores, targets: CodedColumn[Target], picks: CodedColumn[str | None]) -> Scores:
        """Score whether each answer picks the longest output, where it picks one and one is clearly the longest."""
        has_pick = picks.where(lambda pick: pick is not None)
        answers = planned.only(has_pick)
        is_first = starts(answers.targets)
        items = self._item_ids[answers.items[is_first]].tolist()
        compared = [target.systems for target in targets.only(has_pick).only(is_first).values()]
        longest_by_target = []
        for start in range(0, len(items), _TARGETS_AT_ONCE):
            advance(start, len(items))
            batch = slice(start, start + _TARGETS_AT_ONCE)
            names = {name for systems in compared[batch] for name in systems}
            lengths = output_lengths.reading_lengths(self._file, items[batch], sorted(names))
            for item, systems in zip(items[batch], compared[batch], strict=True):
                longest_by_target.append(_longest({name: lengths.get((item, name), 0) for name in systems}))
        longest = CodedColumn.of(longest_by_target).only(np.cumsum(is_first) - 1)
        picks_longest = picks.only(has_pick).array() == longest.array()
        scores = replace(answers, values=picks_longest.astype(np.float64), wholes=None)
        return scores.only(longest.where(lambda name: name is not None))


def _longest(lengths: dict[str, int]) -> str | None:
    """Return the output that is clearly the longest, if one is."""
    ranked = sorted(lengths, key=lengths.__getitem__, reverse=True)
    clear = len(ranked) > 1 and lengths[ranked[0]] > _LONGER_BY * lengths[ranked[1]]
    return ranked[0] if clear else None


def _coded(
    question: Question, targets: CodedColumn[Target], texts: CodedColumn[str]
) -> tuple[Codes, list[Value], list[Any]]:
    """Return a code for each answer, and for each code its value and that value as alpha takes it.

    Codes are in the order of their first answers.
    """
    texts = texts.distinct()
    systems = targets.map(lambda target: target.systems).distinct()
    combinations = crossed(texts.codes, systems.codes)
    first_rows = np.unique(combinations, return_index=True)[1]
    codes = np.zeros(len(first_rows), np.intp)
    known: dict[Hashable, int] = {}
    values: list[Value] = []
    data: list[Any] = []
    for row in np.sort(first_rows).tolist():
        value = answers_from_json(texts[row])
        datum = question.datum(value, systems[row]) if question.level.has_alpha else None
        code = known.setdefault((texts[row], datum), len(values))
        if code == len(values):
            values.append(value)
            data.append(datum)
        codes[combinations[row]] = code
    return codes[combinations], values, data


def _with_targets(answers: Scores, targets: CodedColumn[Target]) -> Scores:
    """Return one question's answers with a number for each target, and for each whole if the targets are parts."""
    numbers = np.cumsum(starts(answers.items, targets.codes)) - 1
    wholes = None
    if targets.where(lambda target: target.part).any():
        wholes = crossed(answers.items, targets.map(lambda target: target.whole).distinct().codes)
    return replace(answers, targets=numbers, wholes=wholes)


def _of_kind(scores: Scores, scored: CodedColumn[ScoreSubject], kind: RaterScoreKind, question: str) -> Scores:
    """Return one question's scores of a kind, with a number for each target."""
    wanted = scored.where(lambda about: about.kind == kind and about.question == question)
    scores = scores.only(wanted)
    scored = scored.only(wanted)
    if kind is RaterScoreKind.SLOT_A:
        return replace(scores, targets=scored.array(lambda about: about.slots, np.int64))
    return replace(scores, targets=crossed(scores.items, scored.map(lambda about: about.systems).distinct().codes))


def _pressed(question: Question, tasks: Scores, on_screen: CodedColumn[AnswersByQuestion]) -> Scores:
    """Return a number for each task's answer to a question, the same for answers that looked the same."""
    name = question.name
    looks = on_screen.map(lambda answers: _look(question, answers[name]) if name in answers else None).distinct()
    return replace(tasks, values=looks.codes.astype(np.float64)).only(looks.where(lambda look: look is not None))


def _look(question: Question, answer: Value) -> str:
    """Return an answer as it looked on screen. One key for all parts looks the same however many there are."""
    if not question.each:
        return repr(sorted(answer.items()) if isinstance(answer, dict) else answer)
    wholes = [answer[slot] for slot in sorted(answer)] if question.about is About.OUTPUT else [answer]
    pressed = [repr(value) for whole in wholes for _, value in stored_answers.by_part(whole) if value is not None]
    return pressed[0] if len(set(pressed)) == 1 else repr(pressed)
