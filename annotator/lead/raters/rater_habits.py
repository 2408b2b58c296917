"""The figures that rest on a rater's own answers: time, gold, repeats, slots and runs."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from statistics import median_high, median_low

import numpy as np

from annotator.base.progress import advance
from annotator.lead.raters.rater_answers import QuestionAnswers
from annotator.lead.raters.records import LEVEL, Measured, RaterTrait, Sign
from annotator.stats import estimates
from annotator.stats.distances import Ints
from annotator.stats.estimates import Estimate, mean
from annotator.stats.peer_agreement import Mask, Scores, of_others

FEWEST_ITEMS = 10  # With fewer, a figure is shown and not tested.
MARGIN = 0.1  # The least gap between two shares that is worth a warning.
_FAST = 3  # So many times quicker than the others.
_BLOCK = 5  # Neighbouring tasks that count as one, since each answer is in two comparisons.
_LEAST_RUN = 10
_CLEARING = 5  # Items with gold that can clear a rater.
_BY_PEERS = (RaterTrait.AGREEMENT, RaterTrait.DISTANCE, RaterTrait.LENIENCY, RaterTrait.CONFUSION, RaterTrait.LONGER)


@dataclass(frozen=True, slots=True)
class RaterSignal:
    """A sign before the tests are weighed together: its `p` is not adjusted yet."""

    rater: int
    sign: Sign
    matters: bool = False  # Whether the gap is large enough to act on.


@dataclass(frozen=True)
class Jury:
    """Who is examined, and whom they are compared with."""

    trusted: Mask  # By rater.
    names: list[str]  # Of the items.

    @property
    def raters(self) -> Iterator[int]:
        for rater in range(len(self.trusted)):
            advance()
            yield rater

    def named(self, items: Ints) -> tuple[str, ...]:
        return tuple(self.names[item] for item in np.unique(items).tolist())

    def others(self, rater: int, among: dict[int, float]) -> list[int]:
        return [other for other in among if other != rater and self.trusted[other]]


def share(trait: RaterTrait, sheet: QuestionAnswers, found: Estimate, items: tuple[str, ...]) -> Sign:
    return Sign(trait, sheet.question.name, Measured.SHARE, found.value, found.wilson(), found.answers, items=items)


def time(jury: Jury, seconds: Scores) -> Iterator[RaterSignal]:
    medians = {rater: float(np.median(seconds.values[own])) for rater in jury.raters if len(own := seconds.of(rater))}
    for rater, middle in medians.items():
        values = seconds.values[seconds.of(rater)]
        items = seconds.items[seconds.of(rater)]
        sign = Sign(
            RaterTrait.TIME, None, Measured.SECONDS, middle, estimates.median_interval(values, items), len(values)
        )
        if others := jury.others(rater, medians):
            usual = median_low(medians[other] for other in others)
            quick = values < usual / _FAST
            found = mean(quick.astype(np.float64), items)
            p = found.above(0.5) if found.items >= FEWEST_ITEMS and len(others) > 1 else None
            sign = replace(sign, against=usual, p=p, items=jury.named(items[quick]))
        yield RaterSignal(rater, sign, True)


def hits(jury: Jury, sheet: QuestionAnswers, trait: RaterTrait, shown: Scores, tested: Scores) -> Iterator[RaterSignal]:
    """Gold or repeats. A careless peer only lowers what is expected."""
    for rater in (rater for rater in jury.raters if len(shown.of(rater))):
        values = shown.values[shown.of(rater)]
        items = shown.items[shown.of(rater)]
        sign = share(trait, sheet, mean(values, items), jury.named(items[values == 0]))
        matters = False
        if usual := of_others(tested, rater, jury.trusted):
            own = tested.of(rater)
            gap = mean(usual[0] - tested.values[own], tested.items[own]).widened(usual[1])
            p = gap.above_zero() if gap.items >= FEWEST_ITEMS else None
            sign = replace(sign, against=float(usual[0].mean()), p=p)
            matters = gap.value >= MARGIN
        yield RaterSignal(rater, sign, matters)


def unless_right(jury: Jury, sheet: QuestionAnswers | None, found: RaterSignal) -> RaterSignal:
    """To differ from the others is no fault where gold, on those very items, sides with the rater."""
    could_warn = found.matters and found.sign.p is not None and found.sign.p < LEVEL
    if not (sheet and could_warn and found.sign.trait in _BY_PEERS and len(sheet.gold.scores.of(found.rater))):
        return found
    behind = set(found.sign.items)
    scores = sheet.gold.scores
    own = scores.of(found.rater)
    there = np.array([jury.names[item] in behind for item in scores.items[own].tolist()], dtype=bool)
    if len(np.unique(scores.items[own][there])) < _CLEARING or not (
        usual := of_others(scores, found.rater, jury.trusted)
    ):
        return found
    return replace(found, matters=bool(scores.values[own][there].mean() <= usual[0][there].mean()))


def slot_a(jury: Jury, sheet: QuestionAnswers) -> Iterator[RaterSignal]:
    """Slots are drawn, so chance is the measure. An imported order may not have been drawn, and is not tested."""
    scores = sheet.slot_a.scores
    for rater in (rater for rater in jury.raters if len(scores.of(rater))):
        own = scores.of(rater)
        found = mean(scores.values[own], scores.items[own])
        chance = float(np.mean(1 / scores.targets[own]))
        behind = scores.items[own][scores.values[own] == (found.value >= chance)]
        sign = replace(share(RaterTrait.SLOT_A, sheet, found, jury.named(behind)), against=chance)
        drawn = own[scores.places[own] >= 0]
        if len(drawn) and (tested := mean(scores.values[drawn], scores.items[drawn])).items >= FEWEST_ITEMS:
            expected = float(np.mean(1 / scores.targets[drawn]))
            tails = tested.above(expected), replace(tested, value=1 - tested.value).above(1 - expected)
            sign = replace(sign, p=min(2 * min(tails), 1.0))
        yield RaterSignal(rater, sign, abs(found.value - chance) >= MARGIN)


def _sequence(scores: Scores, rater: int) -> tuple[Ints, Ints]:
    """Answers and items in the rater's order. Tasks of one item that follow each other count as their first."""
    own = scores.of(rater)
    own = own[np.argsort(scores.places[own])]
    own = own[np.diff(scores.items[own], prepend=-1) != 0]
    return scores.values[own].astype(np.int64), scores.items[own]


def runs(jury: Jury, sheet: QuestionAnswers, disputed: dict[int, set[str]]) -> Iterator[RaterSignal]:
    """Where one answer is mostly right, everyone repeats it. So the measure is the middle one of the other raters."""
    sequences = {rater: _sequence(sheet.pressed.scores, rater) for rater in jury.raters}
    repeats = {
        rater: mean((np.diff(codes) == 0).astype(np.float64), np.arange(len(codes) - 1) // _BLOCK)
        for rater, (codes, _) in sequences.items()
        if len(codes) > FEWEST_ITEMS
    }
    rates = {rater: found.value for rater, found in repeats.items()}
    for rater, found in repeats.items():
        codes, items = sequences[rater]
        sign = share(RaterTrait.STRAIGHT_LINING, sheet, found, jury.named(items[1:][np.diff(codes) == 0]))
        matters = False
        if others := jury.others(rater, rates):
            usual, witness = median_high((rates[other], other) for other in others)
            gap = replace(found - repeats[witness], items=found.items)
            p = gap.above_zero() if len(others) > 1 else None
            sign = replace(sign, against=usual, p=p)
            matters = gap.value >= 2 * MARGIN
        yield RaterSignal(rater, sign, matters)
        start, length, p = estimates.longest_run(codes)
        run = jury.named(items[start : start + length])
        # A batch of like items gives a long run too, but then the others answer alike.
        borne_out = rater in disputed and len(disputed[rater].intersection(run)) < 2 * MARGIN * length
        sign = Sign(
            RaterTrait.LONGEST_RUN, sheet.question.name, Measured.TASKS, length, None, len(codes), p=p, items=run
        )
        yield RaterSignal(rater, sign, length >= _LEAST_RUN and not borne_out)
