"""The figures that rest on a rater's own answers: time, gold, repeats, slots and runs."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from statistics import median_high, median_low

import numpy as np
from numpy.typing import NDArray

from annotator.base.progress import advance
from annotator.lead.raters.rater_answers import QuestionAnswers
from annotator.lead.raters.records import LEVEL, Measured, RaterFigure, RaterTrait
from annotator.stats import estimates
from annotator.stats.codes import renumbered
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
    """A figure about a rater, before its `p` is adjusted for the other tests."""

    rater: int
    figure: RaterFigure
    matters: bool = False  # Whether the gap is large enough to act on.


@dataclass(frozen=True)
class Peers:
    """Who is examined, and whom they are compared with."""

    trusted: Mask  # By rater.
    names: NDArray[np.object_]  # Of the items.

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
        return tuple(self.names[renumbered(items)[0]].tolist())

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


def time(peers: Peers, trait: RaterTrait, seconds: Scores) -> Iterator[FigureTest]:
    """Yield each rater's median time for a task, tested against the others'.

    The tiles of a page share one measurement, so they count as one.
    """
    medians = {rater: float(np.median(seconds.values[seconds.of(rater)])) for rater in peers.raters_in(seconds)}
    for rater, middle in medians.items():
        values = seconds.values[seconds.of(rater)]
        items = seconds.items[seconds.of(rater)]
        timed = seconds.targets[seconds.of(rater)]
        figure = RaterFigure(
            trait=trait,
            question=None,
            measured=Measured.SECONDS,
            value=middle,
            interval=estimates.median_interval(values, timed),
            count=len(values),
        )
        if others := peers.others(rater, medians):
            usual = median_low(medians[other] for other in others)
            quick = values < usual / _FAST
            quick_share = mean(quick.astype(np.float64), timed)
            p = quick_share.above(0.5) if quick_share.items >= FEWEST_ITEMS and len(others) > 1 else None
            figure = replace(figure, against=usual, p=p, items=peers.named(items[quick]))
        yield FigureTest(rater, figure, matters=True)


def hits(
    peers: Peers, answers: QuestionAnswers, trait: RaterTrait, shown: Scores, tested: Scores
) -> Iterator[FigureTest]:
    """Yield each rater's share of hits on gold or on repeats. A careless peer only lowers what is expected."""
    for rater in peers.raters_in(shown):
        values = shown.values[shown.of(rater)]
        items = shown.items[shown.of(rater)]
        figure = share(trait, answers, mean(values, items), peers.named(items[values < 1]))
        matters = False
        if others := of_others(tested, rater, peers.trusted):
            usual, variance = others
            rows = tested.of(rater)
            gap = mean(usual - tested.values[rows], tested.items[rows]).widened(variance)
            p = gap.above_zero() if gap.items >= FEWEST_ITEMS else None
            figure = replace(figure, against=float(usual.mean()), p=p)
            matters = gap.value >= MARGIN
        yield FigureTest(rater, figure, matters)


def clear_if_gold_agrees(peers: Peers, answers: QuestionAnswers | None, test: FigureTest) -> FigureTest:
    """Keep a figure from becoming a warning where gold, on those very items, sides with the rater.

    To differ from the others is then no fault.
    """
    could_warn = test.matters and test.figure.p is not None and test.figure.p < LEVEL
    if not (answers and could_warn and test.figure.trait in _BY_PEERS and len(answers.gold.of(test.rater))):
        return test
    behind = set(test.figure.items)
    scores = answers.gold
    rows = scores.of(test.rater)
    is_behind = np.array([peers.names[item] in behind for item in scores.items[rows].tolist()], dtype=bool)
    if len(np.unique(scores.items[rows][is_behind])) < _CLEARING:
        return test
    others = of_others(scores, test.rater, peers.trusted)
    if not others:
        return test
    usual, _ = others
    return replace(test, matters=bool(scores.values[rows][is_behind].mean() <= usual[is_behind].mean()))


def slot_a(peers: Peers, answers: QuestionAnswers) -> Iterator[FigureTest]:
    """Yield how often each rater picks slot A.

    Slots are drawn, so chance is the measure. An imported order may not have been drawn, and is not tested.
    """
    scores = answers.slot_a
    for rater in peers.raters_in(scores):
        rows = scores.of(rater)
        estimate = mean(scores.values[rows], scores.items[rows])
        chance = float(np.mean(1 / scores.targets[rows]))
        behind = scores.items[rows][scores.values[rows] == (estimate.value >= chance)]
        figure = replace(share(RaterTrait.SLOT_A, answers, estimate, peers.named(behind)), against=chance)
        drawn = rows[scores.places[rows] >= 0]
        if len(drawn) and (tested := mean(scores.values[drawn], scores.items[drawn])).items >= FEWEST_ITEMS:
            expected = float(np.mean(1 / scores.targets[drawn]))
            tails = tested.above(expected), replace(tested, value=1 - tested.value).above(1 - expected)
            figure = replace(figure, p=min(2 * min(tails), 1.0))
        yield FigureTest(rater, figure, abs(estimate.value - chance) >= MARGIN)


def _sequence(scores: Scores, rater: int) -> tuple[Ints, Ints]:
    """Return the answers and items in a rater's order.

    Tasks of one item that follow each other count as their first.
    """
    rows = scores.of(rater)
    rows = rows[np.argsort(scores.places[rows])]
    rows = rows[np.diff(scores.items[rows], prepend=-1) != 0]
    return scores.values[rows].astype(np.int64), scores.items[rows]


def runs(peers: Peers, answers: QuestionAnswers, disputed: dict[int, set[str]]) -> Iterator[FigureTest]:
    """Yield how often each rater repeats their last answer, and their longest run.

    Where one answer is mostly right, everyone repeats it. So the measure is the middle one of the other raters.
    """
    sequences = {rater: _sequence(answers.pressed, rater) for rater in peers.raters}
    repeats = {
        rater: mean((np.diff(codes) == 0).astype(np.float64), np.arange(len(codes) - 1) // _BLOCK)
        for rater, (codes, _) in sequences.items()
        if len(codes) > FEWEST_ITEMS
    }
    rates = {rater: estimate.value for rater, estimate in repeats.items()}
    for rater, estimate in repeats.items():
        codes, items = sequences[rater]
        figure = share(RaterTrait.STRAIGHT_LINING, answers, estimate, peers.named(items[1:][np.diff(codes) == 0]))
        matters = False
        if others := peers.others(rater, rates):
            usual, middle_rater = median_high((rates[other], other) for other in others)
            gap = replace(estimate - repeats[middle_rater], items=estimate.items)
            p = gap.above_zero() if len(others) > 1 else None
            figure = replace(figure, against=usual, p=p)
            matters = gap.value >= 2 * MARGIN
        yield FigureTest(rater, figure, matters)
        start, length, p = estimates.longest_run(codes)
        run = peers.named(items[start : start + length])
        # A batch of like items gives a long run too, but then the others answer alike.
        borne_out = rater in disputed and len(disputed[rater].intersection(run)) < 2 * MARGIN * length
        figure = RaterFigure(
            trait=RaterTrait.LONGEST_RUN,
            question=answers.question.name,
            measured=Measured.TASKS,
            value=length,
            interval=None,
            count=len(codes),
            p=p,
            items=run,
        )
        yield FigureTest(rater, figure, length >= _LEAST_RUN and not borne_out)
