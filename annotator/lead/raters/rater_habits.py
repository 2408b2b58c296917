"""The figures that rest on a rater's own answers: time, gold, repeats, slots and runs."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from statistics import median_high, median_low

import numpy as np

from annotator.base.progress import advance
from annotator.lead.raters.rater_answers import QuestionAnswers
from annotator.lead.raters.records import LEVEL, Measured, RaterFigure, RaterTrait
from annotator.stats import estimates
from annotator.stats.distances import Ints
from annotator.stats.estimates import Estimate, mean
from annotator.stats.peer_agreement import AnswerPairs, Mask, Scores, of_others

FEWEST_ITEMS = 10  # With fewer, a figure is shown and not tested.
MARGIN = 0.1  # The least gap between two shares that is worth a warning.
_FAST = 3  # So many times quicker than the others.
_BLOCK = 5  # Neighbouring tasks that count as one, since each answer is in two comparisons.
_LEAST_RUN = 10
_CLEARING = 5  # Items with gold that can clear a rater.
_BY_PEERS = (RaterTrait.AGREEMENT, RaterTrait.DISTANCE, RaterTrait.LENIENCY, RaterTrait.CONFUSION, RaterTrait.LONGER)


@dataclass(frozen=True, slots=True)
class FigureTest:
    """A sign before the tests are weighed together: its `p` is not adjusted yet."""

    rater: int
    sign: RaterFigure
    matters: bool = False  # Whether the gap is large enough to act on.


@dataclass(frozen=True)
class Jury:
    """Who is examined, and whom they are compared with."""

    trusted: Mask  # By rater.
    names: list[str]  # Of the items.

    @property
    def raters(self) -> Iterator[int]:
        """Every rater's number. The work may be cancelled between two."""
        for rater in range(len(self.trusted)):
            advance()
            yield rater

    def raters_in(self, answers: Scores | AnswerPairs) -> Iterator[int]:
        """Yield the raters who have any of these answers."""
        return (rater for rater in self.raters if len(answers.of(rater)))

    def named(self, items: Ints) -> tuple[str, ...]:
        """Return the ids of some items, each once."""
        return tuple(self.names[item] for item in np.unique(items).tolist())

    def others(self, rater: int, among: dict[int, float]) -> list[int]:
        """Return the trusted raters among some, other than this one."""
        return [other for other in among if other != rater and self.trusted[other]]


def share(trait: RaterTrait, answers: QuestionAnswers, estimate: Estimate, items: tuple[str, ...]) -> RaterFigure:
    """Return the estimate of a share as a figure about a rater."""
    return RaterFigure(
        trait=trait,
        question=answers.question.name,
        measured=Measured.SHARE,
        value=estimate.value,
        interval=estimate.wilson(),
        count=estimate.answers,
        items=items,
    )


def time(jury: Jury, seconds: Scores) -> Iterator[FigureTest]:
    """Yield each rater's median time for a task, tested against the others'."""
    medians = {rater: float(np.median(seconds.values[seconds.of(rater)])) for rater in jury.raters_in(seconds)}
    for rater, middle in medians.items():
        values = seconds.values[seconds.of(rater)]
        items = seconds.items[seconds.of(rater)]
        sign = RaterFigure(
            trait=RaterTrait.TIME,
            question=None,
            measured=Measured.SECONDS,
            value=middle,
            interval=estimates.median_interval(values, items),
            count=len(values),
        )
        if others := jury.others(rater, medians):
            usual = median_low(medians[other] for other in others)
            quick = values < usual / _FAST
            quick_share = mean(quick.astype(np.float64), items)
            p = quick_share.above(0.5) if quick_share.items >= FEWEST_ITEMS and len(others) > 1 else None
            sign = replace(sign, against=usual, p=p, items=jury.named(items[quick]))
        yield FigureTest(rater, sign, matters=True)


def hits(
    jury: Jury, answers: QuestionAnswers, trait: RaterTrait, shown: Scores, tested: Scores
) -> Iterator[FigureTest]:
    """Yield each rater's share of hits on gold or on repeats. A careless peer only lowers what is expected."""
    for rater in jury.raters_in(shown):
        values = shown.values[shown.of(rater)]
        items = shown.items[shown.of(rater)]
        sign = share(trait, answers, mean(values, items), jury.named(items[values == 0]))
        matters = False
        if others := of_others(tested, rater, jury.trusted):
            usual, variance = others
            rows = tested.of(rater)
            gap = mean(usual - tested.values[rows], tested.items[rows]).widened(variance)
            p = gap.above_zero() if gap.items >= FEWEST_ITEMS else None
            sign = replace(sign, against=float(usual.mean()), p=p)
            matters = gap.value >= MARGIN
        yield FigureTest(rater, sign, matters)


def unless_right(jury: Jury, answers: QuestionAnswers | None, signal: FigureTest) -> FigureTest:
    """Clear a signal where gold, on those very items, sides with the rater.

    To differ from the others is then no fault.
    """
    could_warn = signal.matters and signal.sign.p is not None and signal.sign.p < LEVEL
    if not (answers and could_warn and signal.sign.trait in _BY_PEERS and len(answers.gold.scores.of(signal.rater))):
        return signal
    behind = set(signal.sign.items)
    scores = answers.gold.scores
    rows = scores.of(signal.rater)
    is_behind = np.array([jury.names[item] in behind for item in scores.items[rows].tolist()], dtype=bool)
    if len(np.unique(scores.items[rows][is_behind])) < _CLEARING:
        return signal
    others = of_others(scores, signal.rater, jury.trusted)
    if not others:
        return signal
    usual, _ = others
    return replace(signal, matters=bool(scores.values[rows][is_behind].mean() <= usual[is_behind].mean()))


def slot_a(jury: Jury, answers: QuestionAnswers) -> Iterator[FigureTest]:
    """Yield how often each rater picks slot A.

    Slots are drawn, so chance is the measure. An imported order may not have been drawn, and is not tested.
    """
    scores = answers.slot_a.scores
    for rater in jury.raters_in(scores):
        rows = scores.of(rater)
        estimate = mean(scores.values[rows], scores.items[rows])
        chance = float(np.mean(1 / scores.targets[rows]))
        behind = scores.items[rows][scores.values[rows] == (estimate.value >= chance)]
        sign = replace(share(RaterTrait.SLOT_A, answers, estimate, jury.named(behind)), against=chance)
        drawn = rows[scores.places[rows] >= 0]
        if len(drawn) and (tested := mean(scores.values[drawn], scores.items[drawn])).items >= FEWEST_ITEMS:
            expected = float(np.mean(1 / scores.targets[drawn]))
            tails = tested.above(expected), replace(tested, value=1 - tested.value).above(1 - expected)
            sign = replace(sign, p=min(2 * min(tails), 1.0))
        yield FigureTest(rater, sign, abs(estimate.value - chance) >= MARGIN)


def _sequence(scores: Scores, rater: int) -> tuple[Ints, Ints]:
    """Return the answers and items in a rater's order.

    Tasks of one item that follow each other count as their first.
    """
    rows = scores.of(rater)
    rows = rows[np.argsort(scores.places[rows])]
    rows = rows[np.diff(scores.items[rows], prepend=-1) != 0]
    return scores.values[rows].astype(np.int64), scores.items[rows]


def runs(jury: Jury, answers: QuestionAnswers, disputed: dict[int, set[str]]) -> Iterator[FigureTest]:
    """Yield how often each rater repeats their last answer, and their longest run.

    Where one answer is mostly right, everyone repeats it. So the measure is the middle one of the other raters.
    """
    sequences = {rater: _sequence(answers.pressed.scores, rater) for rater in jury.raters}
    repeats = {
        rater: mean((np.diff(codes) == 0).astype(np.float64), np.arange(len(codes) - 1) // _BLOCK)
        for rater, (codes, _) in sequences.items()
        if len(codes) > FEWEST_ITEMS
    }
    rates = {rater: estimate.value for rater, estimate in repeats.items()}
    for rater, estimate in repeats.items():
        codes, items = sequences[rater]
        sign = share(RaterTrait.STRAIGHT_LINING, answers, estimate, jury.named(items[1:][np.diff(codes) == 0]))
        matters = False
        if others := jury.others(rater, rates):
            usual, middle_rater = median_high((rates[other], other) for other in others)
            gap = replace(estimate - repeats[middle_rater], items=estimate.items)
            p = gap.above_zero() if len(others) > 1 else None
            sign = replace(sign, against=usual, p=p)
            matters = gap.value >= 2 * MARGIN
        yield FigureTest(rater, sign, matters)
        start, length, p = estimates.longest_run(codes)
        run = jury.named(items[start : start + length])
        # A batch of like items gives a long run too, but then the others answer alike.
        borne_out = rater in disputed and len(disputed[rater].intersection(run)) < 2 * MARGIN * length
        sign = RaterFigure(
            trait=RaterTrait.LONGEST_RUN,
            question=answers.question.name,
            measured=Measured.TASKS,
            value=length,
            interval=None,
            count=len(codes),
            p=p,
            items=run,
        )
        yield FigureTest(rater, sign, length >= _LEAST_RUN and not borne_out)
