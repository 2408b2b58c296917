"""A judge among the raters: its agreement beside theirs, and the alternative annotator test."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from annotator.lead.analysis.judges import figures
from annotator.lead.analysis.judges.alignment import Judge, People
from annotator.model.judges import MIN_TEST_ITEMS, AltTest, Beside, Duel, JudgeFigure
from annotator.model.settings import Level
from annotator.stats import alpha_intervals, estimates, judge_accuracy
from annotator.stats.alpha import FIRST, SECOND, Ratings, alpha
from annotator.stats.distances import Floats, Ints, Nominal, sums

_LEVEL = 0.05


@dataclass(frozen=True, slots=True)
class JudgeAgreement:
    """A judge's agreement with the raters, beside theirs with each other."""

    rows: tuple[Beside, ...] = ()
    judge_alpha: JudgeFigure = figures.UNDEFINED
    people_alpha: JudgeFigure = figures.UNDEFINED
    above_half: bool = False  # The judge's alpha is significantly more than half of the raters'.


def _opposites(people: People) -> list[Hashable]:
    """Return what unparsable verdicts stand as: each ranking upside down, or one value that shares nothing with any."""
    if people.asked.level is Level.KENDALL:
        return [ranking[::-1] for ranking in people.domain]
    return [None] if people.asked.level is Level.NOMINAL else [("\0",)]


def _ratings(people: People, units: Ints, items: Ints, values: Floats) -> Ratings:
    """Code some values, of which each unit has two or more."""
    level = people.asked.level
    domain = people.domain
    codes = values.astype(np.int64)
    if people.numeric:
        points, codes = np.unique(values, return_inverse=True)
        domain = points.tolist()
    elif people.paired:
        level = Level.MIRRORED
    else:
        domain = [*domain, *_opposites(people)]
    return Ratings(units, items, codes, domain, level, of_parts=people.asked.parts is not None).pairable()


def _alpha(ratings: Ratings, count: int) -> JudgeFigure:
    """Return an alpha as a figure that rests on `count` targets."""
    point = alpha(ratings)
    if point is None or len(np.unique(ratings.items)) < alpha_intervals.MIN_ITEMS:
        return JudgeFigure(point, None, count)
    return JudgeFigure(point, alpha_intervals.jackknife(ratings, point), count)


def _contrary(people: People, answers: Floats) -> Floats:
    """Return, for each answer, a verdict that is wrong."""
    if people.numeric:
        return people.worst(answers)
    if people.paired:
        return np.where(answers == FIRST, SECOND, FIRST) * 1.0
    size = len(people.domain)
    return answers + size if people.asked.level is Level.KENDALL else np.full(len(answers), float(size))


def agreement(people: People, judge: Judge) -> JudgeAgreement:
    """Return a judge's raw agreement and alpha with the raters, beside theirs with each other.

    They rest on the targets that the judge and two people have; with no such target, on those that one person has.
    """
    shared = judge.judged & (people.votes > 1)
    among_people = bool(shared.any())
    if not among_people:
        shared = judge.judged & (people.votes > 0)
    kept = shared[people.units]
    count = int(shared.sum())
    if not count:
        return JudgeAgreement()
    units = people.units[kept]
    answers = people.answers[kept]
    items = people.items[units]
    verdicts = judge.values[units]
    verdicts = np.where(np.isnan(verdicts), _contrary(people, answers), verdicts)
    couples = np.tile(np.arange(len(units)), 2)  # The judge beside each rater in turn.
    with_judge = _ratings(people, couples, np.tile(items, 2), np.concatenate([answers, verdicts]))
    judge_alpha = _alpha(with_judge, count)
    people_alpha = figures.UNDEFINED
    difference = None
    above_half = False
    if among_people:
        without_judge = _ratings(people, units, items, answers)
        people_alpha = _alpha(without_judge, count)
        if judge_alpha.value is not None and people_alpha.value is not None and people_alpha.interval:
            of_judge = judge_accuracy.alpha_influences(with_judge).reshape(2, -1).sum(axis=0)
            of_people = judge_accuracy.alpha_influences(without_judge)
            lead = judge_accuracy.linearised(judge_alpha.value - people_alpha.value, of_judge - of_people, items)
            difference = JudgeFigure(lead.value, lead.student(1), count)
            lack = judge_accuracy.linearised(
                people_alpha.value / 2 - judge_alpha.value, of_people / 2 - of_judge, items
            )
            above_half = judge_accuracy.below(lack, 0) < _LEVEL

    units = np.unique(units, return_inverse=True)[1]
    votes = people.votes[shared]
    items = people.items[shared]
    judge_same = sums(units, (answers == verdicts) * 1.0) / votes
    raw = Beside("The same answer as a rater (raw agreement)", figures.share(judge_same, items), figures.UNDEFINED)
    if among_people:
        people_same = 1 - Nominal().within(units, np.unique(answers, return_inverse=True)[1]) / (votes * (votes - 1))
        raw = Beside(
            raw.name,
            raw.judge,
            figures.share(people_same, items),
            figures.mean(judge_same - people_same, items, 1, share=True),
        )
    beyond_chance = Beside("Agreement beyond chance (alpha)", judge_alpha, people_alpha, difference)
    return JudgeAgreement((raw, beyond_chance), judge_alpha, people_alpha, above_half)


def test(people: People, judge: Judge, epsilon: float) -> tuple[AltTest | None, int]:
    """Run the alternative annotator test.

    Returns the test, if any rater can be tested, and how many raters share too few items with the judge and the others.
    """
    kept = (judge.judged & (people.votes > 1))[people.units]
    if not kept.any():
        return None, len(people.names)
    units = people.units[kept]
    raters = people.raters[kept]
    outcomes = judge_accuracy.against_others(people.answers[kept], judge.values[units], units, numeric=people.numeric)
    items = people.items[units]
    order = np.argsort(raters, kind="stable")
    by_rater = np.split(order, np.flatnonzero(np.diff(raters[order])) + 1)
    tested = [rows for rows in by_rater if len(np.unique(items[rows])) >= MIN_TEST_ITEMS]
    if not tested:
        return None, len(people.names)
    leads = [estimates.mean(-outcomes[rows], items[rows]) for rows in tested]
    p = np.array([judge_accuracy.below(lead, epsilon) for lead in leads])
    won = judge_accuracy.benjamini_yekutieli(p)
    as_good = (outcomes >= 0).astype(np.float64)
    duels = tuple(
        Duel(
            rater=people.names[raters[rows[0]]],
            judge_as_good=figures.share(as_good[rows], items[rows]),
            rater_lead=figures.within(figures.as_mean(lead, 0), -1, 1),
            p=float(chance),
            won=bool(win),
        )
        for rows, lead, chance, win in zip(tested, leads, p, won, strict=True)
    )
    influences = np.concatenate([(as_good[rows] - as_good[rows].mean()) / len(rows) for rows in tested]) / len(tested)
    mean = float(np.mean([as_good[rows].mean() for rows in tested]))
    advantage = figures.as_share(judge_accuracy.linearised(mean, influences, items[np.concatenate(tested)]))
    scoring = "neg_rmse" if people.numeric else "accuracy"
    return AltTest(epsilon, scoring, float(won.mean()), advantage, duels), len(people.names) - len(tested)
