"""A report on each rater. All tests are weighed together, so that more raters bring no more false warnings."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import fields, replace

import numpy as np

from annotator.base.errors import InputError
from annotator.base.lazy_pandas import pd
from annotator.base.words import quoted
from annotator.lead.analysis import data_frames
from annotator.lead.core import item_history, results_cache, settings
from annotator.lead.core.results_cache_rows import CacheTable
from annotator.lead.raters import rater_habits, rater_status
from annotator.lead.raters.peer_comparison import Comparison
from annotator.lead.raters.rater_answers import Answers
from annotator.lead.raters.rater_habits import Jury, RaterSignal
from annotator.lead.raters.records import LEVEL, RaterReport, RaterTrait, Sign
from annotator.lead.status.overview import progresses
from annotator.model.reports import RaterProgress
from annotator.model.tasks import RaterKind
from annotator.stats.estimates import holm
from annotator.store import open_half
from annotator.store.file import File
from annotator.store.key import marks

# A warning of these makes a rater unfit to measure the others' leanings by.
_UNFIT = (
    RaterTrait.GOLD,
    RaterTrait.AGREEMENT,
    RaterTrait.DISTANCE,
    RaterTrait.SLOT_A,
    RaterTrait.STRAIGHT_LINING,
    RaterTrait.CONSISTENCY,
)


def _weighed(findings: list[RaterSignal]) -> list[RaterSignal]:
    adjusted = iter(holm(np.array([one.sign.p for one in findings if one.sign.p is not None])).tolist())
    return [
        one
        if one.sign.p is None
        else replace(one, sign=replace(one.sign, p=(p := next(adjusted)), warning=bool(one.matters and p < LEVEL)))
        for one in findings
    ]


def _accuracy(answers: Answers, comparisons: list[Comparison], jury: Jury) -> Iterator[RaterSignal]:
    for sheet, comparison in zip(answers.sheets.values(), comparisons, strict=True):
        yield from rater_habits.hits(jury, sheet, RaterTrait.GOLD, sheet.gold.scores, sheet.fair_gold.scores)
        yield from rater_habits.hits(jury, sheet, RaterTrait.CONSISTENCY, sheet.repeats.scores, sheet.repeats.scores)
        yield from comparison.agreement(jury)


def _examine(answers: Answers, jury: Jury) -> list[RaterSignal]:
    """Twice, if the first look finds raters unfit: their noise would hide the next one's, and skew the leanings."""

    def key(one: RaterSignal) -> tuple[int, RaterTrait, str | None]:
        return one.rater, one.sign.trait, one.sign.question

    def checked(found: Iterable[RaterSignal]) -> list[RaterSignal]:
        return [rater_habits.unless_right(jury, answers.sheets.get(one.sign.question or ""), one) for one in found]

    comparisons = [Comparison(sheet) for sheet in answers.sheets.values()]
    findings = checked([*rater_habits.time(jury, answers.seconds.scores), *_accuracy(answers, comparisons, jury)])
    for sheet, comparison in zip(answers.sheets.values(), comparisons, strict=True):
        findings += rater_habits.slot_a(jury, sheet)
        findings += rater_habits.runs(jury, sheet, comparison.disputed)
        findings += comparison.alpha_without(jury.trusted)
    if unfit := {one.rater for one in _weighed(findings) if one.sign.warning and one.sign.trait in _UNFIT}:
        jury = replace(jury, trusted=jury.trusted & ~np.isin(list(jury.raters), list(unfit)))
        again = {key(one): one for one in checked(_accuracy(answers, comparisons, jury)) if one.rater not in unfit}
        findings = [again.get(key(one), one) for one in findings]
    for comparison in comparisons:
        for leaning in (comparison.leniency, comparison.longer, comparison.confusions):
            findings += checked(leaning(jury))
    return _weighed(findings)


def reports(file: File) -> list[RaterReport]:
    form = settings.load(file).form
    aside = marks.set_aside(file)
    people = [rater for rater in open_half.raters(file) if rater.kind is RaterKind.PERSON]
    answers = Answers(file, form, people)
    for one in item_history.everything(file, form):
        answers.add(one)
    jury = Jury(np.array([rater.id not in aside for rater in people], dtype=bool), answers.items)
    findings = _examine(answers, jury) if answers.items else []
    questions = [None, *form.questions]
    traits = list(RaterTrait)
    signs = defaultdict(list)
    for found in sorted(findings, key=lambda one: (questions.index(one.sign.question), traits.index(one.sign.trait))):
        signs[found.rater].append(found.sign)
    tests = sum(one.sign.p is not None for one in findings)
    numbers = {one.name: n for n, one in enumerate(people)}
    return [
        RaterReport(one, tuple(signs[numbers[one.name]]), tests, dict(answers.left_out[numbers[one.name]]))
        for one in progresses(file, results_cache.read(file, CacheTable.WORK))
        if one.name in numbers
    ]


def report(file: File, name: str) -> RaterReport:
    rater = rater_status.person(file, name)
    if found := next((one for one in reports(file) if one.name == rater.name), None):
        return found
    raise InputError(f"{quoted(rater.name)} has had no task to rate. List those who have with `annotator raters`.")


def of_raters(found: list[RaterReport]) -> pd.DataFrame:
    nobody = RaterReport(RaterProgress("", False, 0, 0, 0, 0, None), (), 0)
    return data_frames.of_rows((one.as_row() for one in found), list(nobody.as_row()))


def of_signs(found: list[RaterReport]) -> pd.DataFrame:
    rows = [{"rater": one.name, **sign.as_row()} for one in found for sign in one.signs]
    return pd.DataFrame(rows, columns=["rater", *(one.name for one in fields(Sign))])
