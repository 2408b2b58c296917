"""A report on each rater. All tests are weighed together, so that more raters bring no more false warnings."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from annotator.lead.core import item_history, results_cache, settings
from annotator.lead.core.results_cache_rows import CacheTable
from annotator.lead.raters import rater_habits
from annotator.lead.raters.peer_comparison import Comparison
from annotator.lead.raters.rater_answers import Answers
from annotator.lead.raters.rater_habits import FigureTest, Jury
from annotator.lead.raters.records import LEVEL, RaterReport, RaterTrait
from annotator.lead.status.overview import rater_progress
from annotator.model.tasks import RaterKind
from annotator.stats.estimates import holm
from annotator.store import open_half
from annotator.store.file import File
from annotator.store.key import lead_decisions

# A warning of these makes a rater unfit to measure the others' leanings by.
_UNFIT = (
    RaterTrait.GOLD,
    RaterTrait.AGREEMENT,
    RaterTrait.DISTANCE,
    RaterTrait.SLOT_A,
    RaterTrait.STRAIGHT_LINING,
    RaterTrait.CONSISTENCY,
)


def _with_adjusted_p(signals: list[FigureTest]) -> list[FigureTest]:
    """Adjust all p-values together by Holm's method, and mark the signs that then are warnings."""
    adjusted = iter(holm(np.array([signal.sign.p for signal in signals if signal.sign.p is not None])).tolist())
    results = []
    for signal in signals:
        if signal.sign.p is not None:
            p = next(adjusted)
            signal = replace(signal, sign=replace(signal.sign, p=p, warning=bool(signal.matters and p < LEVEL)))
        results.append(signal)
    return results


def _accuracy(answers: Answers, comparisons: list[Comparison], jury: Jury) -> Iterator[FigureTest]:
    """Yield each rater's figures on gold, on repeats, and on agreement with the others."""
    for question_answers, comparison in zip(answers.sheets.values(), comparisons, strict=True):
        yield from rater_habits.hits(
            jury, question_answers, RaterTrait.GOLD, question_answers.gold.scores, question_answers.fair_gold.scores
        )
        yield from rater_habits.hits(
            jury,
            question_answers,
            RaterTrait.CONSISTENCY,
            question_answers.repeats.scores,
            question_answers.repeats.scores,
        )
        yield from comparison.agreement(jury)


def _examine(answers: Answers, jury: Jury) -> list[FigureTest]:
    """Return every figure about every rater.

    Accuracy is measured twice if the first look finds raters unfit: their noise would hide the next one's, and skew the
    leanings.
    """

    def key(signal: FigureTest) -> tuple[int, RaterTrait, str | None]:
        return signal.rater, signal.sign.trait, signal.sign.question

    def checked(unchecked: Iterable[FigureTest]) -> list[FigureTest]:
        return [
            rater_habits.unless_right(jury, answers.sheets.get(signal.sign.question or ""), signal)
            for signal in unchecked
        ]

    comparisons = [Comparison(question_answers) for question_answers in answers.sheets.values()]
    signals = checked([*rater_habits.time(jury, answers.seconds.scores), *_accuracy(answers, comparisons, jury)])
    for question_answers, comparison in zip(answers.sheets.values(), comparisons, strict=True):
        signals += rater_habits.slot_a(jury, question_answers)
        signals += rater_habits.runs(jury, question_answers, comparison.disputed)
        signals += comparison.alpha_without(jury.trusted)
    if unfit := {
        signal.rater for signal in _with_adjusted_p(signals) if signal.sign.warning and signal.sign.trait in _UNFIT
    }:
        jury = replace(jury, trusted=jury.trusted & ~np.isin(list(jury.raters), list(unfit)))
        again = {
            key(signal): signal
            for signal in checked(_accuracy(answers, comparisons, jury))
            if signal.rater not in unfit
        }
        signals = [again.get(key(signal), signal) for signal in signals]
    for comparison in comparisons:
        for leaning in (comparison.leniency, comparison.longer, comparison.confusions):
            signals += checked(leaning(jury))
    return _with_adjusted_p(signals)


def reports(file: File) -> list[RaterReport]:
    """Return a report on each person who has had a task."""
    form = settings.load(file).form
    aside = lead_decisions.set_aside(file)
    people = [rater for rater in open_half.raters(file) if rater.kind is RaterKind.PERSON]
    answers = Answers(file, form, people)
    for history in item_history.everything(file, form):
        answers.add(history)
    jury = Jury(np.array([rater.id not in aside for rater in people], dtype=bool), answers.items)
    signals = _examine(answers, jury) if answers.items else []
    questions = [None, *form.questions]
    traits = list(RaterTrait)
    signs = defaultdict(list)
    for signal in sorted(
        signals, key=lambda signal: (questions.index(signal.sign.question), traits.index(signal.sign.trait))
    ):
        signs[signal.rater].append(signal.sign)
    tests = sum(signal.sign.p is not None for signal in signals)
    numbers = {person.name: number for number, person in enumerate(people)}
    rater_reports = []
    for progress in rater_progress(file, results_cache.read(file, CacheTable.WORK)):
        if progress.name in numbers:
            number = numbers[progress.name]
            rater_reports.append(RaterReport(progress, tuple(signs[number]), tests, dict(answers.left_out[number])))
    return rater_reports
