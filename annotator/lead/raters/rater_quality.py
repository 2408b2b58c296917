"""A report on each rater. All p-values are adjusted together, so that more raters bring no more false warnings."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from annotator.lead.core.cache import results_cache
from annotator.lead.core.cache.cache_tables import CacheTable
from annotator.lead.raters import rater_answers, rater_habits
from annotator.lead.raters.peer_comparison import Comparison
from annotator.lead.raters.rater_answers import Answers
from annotator.lead.raters.rater_habits import FigureTest, Peers
from annotator.lead.raters.records import LEVEL, RaterReport, RaterTrait
from annotator.lead.status.overview import rater_progress
from annotator.model.tasks import RaterKind
from annotator.stats.estimates import holm
from annotator.store import open_half
from annotator.store.file import File
from annotator.store.key import lead_decisions

# A rater with a warning on one of these is no longer a peer that others are compared with.
_UNRELIABLE = (
    RaterTrait.GOLD,
    RaterTrait.AGREEMENT,
    RaterTrait.DISTANCE,
    RaterTrait.SLOT_A,
    RaterTrait.STRAIGHT_LINING,
    RaterTrait.CONSISTENCY,
)


def _with_adjusted_p(tests: list[FigureTest]) -> list[FigureTest]:
    """Adjust all p-values together by Holm's method, and mark the figures that then are warnings."""
    adjusted = iter(holm(np.array([test.figure.p for test in tests if test.figure.p is not None])).tolist())
    results = []
    for test in tests:
        if test.figure.p is not None:
            p = next(adjusted)
            test = replace(test, figure=replace(test.figure, p=p, warning=bool(test.matters and p < LEVEL)))
        results.append(test)
    return results


def _accuracy(answers: Answers, comparisons: list[Comparison], peers: Peers) -> Iterator[FigureTest]:
    """Yield each rater's figures on gold, on repeats, and on agreement with the others."""
    for question_answers, comparison in zip(answers.by_question.values(), comparisons, strict=True):
        yield from rater_habits.hits(
            peers, question_answers, RaterTrait.GOLD, question_answers.gold, question_answers.fair_gold
        )
        yield from rater_habits.hits(
            peers,
            question_answers,
            RaterTrait.CONSISTENCY,
            question_answers.repeats,
            question_answers.repeats,
        )
        yield from comparison.agreement(peers)


def _examine(answers: Answers, peers: Peers) -> list[FigureTest]:
    """Return every figure about every rater.

    Accuracy is measured twice if the first look finds unreliable raters: their noise would hide the next one's, and
    skew the figures on bias.
    """

    def key(test: FigureTest) -> tuple[int, RaterTrait, str | None]:
        return test.rater, test.figure.trait, test.figure.question

    def checked_against_gold(unchecked: Iterable[FigureTest]) -> list[FigureTest]:
        return [
            rater_habits.clear_if_gold_agrees(peers, answers.by_question.get(test.figure.question or ""), test)
            for test in unchecked
        ]

    comparisons = [Comparison(question_answers) for question_answers in answers.by_question.values()]
    tests = checked_against_gold(
        [
            *rater_habits.time(peers, RaterTrait.TIME, answers.seconds),
            *rater_habits.time(peers, RaterTrait.GRID_TIME, answers.grid_seconds),
            *_accuracy(answers, comparisons, peers),
        ]
    )
    for question_answers, comparison in zip(answers.by_question.values(), comparisons, strict=True):
        tests += rater_habits.slot_a(peers, question_answers)
        tests += rater_habits.runs(peers, question_answers, comparison.disputed)
        tests += comparison.alpha_without(peers.trusted)
    if unreliable := {
        test.rater for test in _with_adjusted_p(tests) if test.figure.warning and test.figure.trait in _UNRELIABLE
    }:
        peers = replace(peers, trusted=peers.trusted & ~np.isin(list(peers.raters), list(unreliable)))
        retested = {
            key(test): test
            for test in checked_against_gold(_accuracy(answers, comparisons, peers))
            if test.rater not in unreliable
        }
        tests = [retested.get(key(test), test) for test in tests]
    for comparison in comparisons:
        for bias in (comparison.leniency, comparison.longer, comparison.confusions):
            tests += checked_against_gold(bias(peers))
    return _with_adjusted_p(tests)


def reports(file: File) -> list[RaterReport]:
    """Return a report on each person who has had a task."""
    cache = results_cache.read(file, CacheTable.WORK, *rater_answers.TABLES)
    aside = lead_decisions.set_aside(file)
    people = [rater for rater in open_half.raters(file) if rater.kind is RaterKind.PERSON]
    answers = Answers(file, cache, people)
    peers = Peers(np.array([rater.id not in aside for rater in people], dtype=bool), answers.items)
    tests = _examine(answers, peers) if people else []
    questions = [None, *cache.context.settings.form.questions]
    traits = list(RaterTrait)
    figures_by_rater = defaultdict(list)
    for test in sorted(
        tests, key=lambda test: (questions.index(test.figure.question), traits.index(test.figure.trait))
    ):
        figures_by_rater[test.rater].append(test.figure)
    test_count = sum(test.figure.p is not None for test in tests)
    numbers = {person.name: number for number, person in enumerate(people)}
    rater_reports = []
    for progress in rater_progress(file, cache):
        if progress.name in numbers:
            number = numbers[progress.name]
            figures = tuple(figures_by_rater[number])
            rater_reports.append(RaterReport(progress, figures, test_count, dict(answers.left_out[number])))
    return rater_reports
