"""What a judge favours, each against what people give the same outputs."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from statistics import median

import numpy as np

from annotator.lead.analysis.evidence import Rated
from annotator.lead.analysis.judges import figures
from annotator.lead.analysis.judges.alignment import Judge, People
from annotator.model.judges import Beside, JudgeFigure
from annotator.model.settings import About, Level
from annotator.stats import judge_accuracy
from annotator.stats.alpha import FIRST, TIED
from annotator.stats.distances import Floats

Lengths = Mapping[tuple[str, str], int]
SLOT = "the output in slot A"
LENGTH = "the longer output"
OWN = "its own output"


@dataclass(frozen=True, slots=True)
class Scorer:
    """Turns values into scores: the first system's share of a win, a point of a scale, or 1 for one option."""

    people: People
    option: int = 0

    @classmethod
    def fits(cls, people: People) -> bool:
        return people.paired or people.numeric or (people.asked.level is Level.NOMINAL and bool(people.domain))

    @property
    def name(self) -> str:
        if self.people.paired or self.people.numeric:
            return "Win rate" if self.people.paired else "Mean"
        return f"Rate of “{self.people.caption(self.option)}”"

    @property
    def step(self) -> float:
        low, high = self.people.ends
        return (high - low) / 2 if self.people.numeric else 1.0

    def __call__(self, values: Floats) -> Floats:
        if self.people.numeric:
            return values
        scores = (values == FIRST) + (values == TIED) / 2 if self.people.paired else values == self.option
        return np.where(np.isnan(values), np.nan, scores)


def _lean(scorer: Scorer, judge: Judge, what: str, side: Callable[[Rated], bool | None]) -> Beside | None:
    """`side` tells whether a verdict's first system is the one that may be favoured. None leaves the verdict out."""
    people = scorer.people
    theirs = people.mean(scorer(people.answers))
    found = [
        (unit, people.code(one.datum), favoured)
        for one in judge.parsed
        if people.votes[unit := people.place[one.item, one.systems]] and (favoured := side(one)) is not None
    ]
    if not found:
        return None
    units, values, group = (np.array(column) for column in zip(*found, strict=True))
    its = scorer(values * 1.0)
    theirs = theirs[units]
    items = people.items[units]
    named = people.named(units)
    if people.paired:
        its, theirs = (np.where(group, scores, 1 - scores) for scores in (its, theirs))
        more = figures.mean(its - theirs, items, 1, share=True)
        return Beside(f"Wins of {what}", figures.share(its, items), figures.share(theirs, items), more, named)
    if min(len(np.unique(items[among])) for among in (group, ~group)) < 3:
        return None
    first, second, more = (
        figures.as_mean(judge_accuracy.gap(scores, group, items), scorer.step, share=not people.numeric)
        for scores in (its, theirs, its - theirs)
    )
    return Beside(f"{scorer.name} for {what}, less the rest", first, second, more, named)


def biases(scorer: Scorer, judge: Judge, lengths: Lengths, own: str | None) -> dict[str, Beside | None]:
    """By what may be favoured. None where the verdicts cannot tell."""
    paired = scorer.people.paired
    if scorer.people.asked.about is About.ITEM:
        return {}
    known = [size for one in judge.given if (size := lengths.get((one.item, one.systems[0]))) is not None]
    middle = median(known) if known else 0

    def in_slot_a(one: Rated) -> bool | None:
        return one.shown[0] == one.systems[0] if one.ordered and len(one.shown) > 1 else None

    def longer(one: Rated) -> bool | None:
        size = lengths.get((one.item, one.systems[0]))
        other = lengths.get((one.item, one.systems[1])) if paired else middle
        return None if size is None or other is None or size == other else size > other

    def its_own(one: Rated) -> bool | None:
        return None if paired and own not in one.systems else one.systems[0] == own

    sides = {SLOT: in_slot_a} if any(len(one.shown) > 1 for one in judge.given) else {}
    sides |= {LENGTH: longer} | ({OWN: its_own} if own else {})
    return {what: _lean(scorer, judge, what, side) for what, side in sides.items()}


def flips(people: People, judge: Judge) -> tuple[JudgeFigure | None, frozenset[str]]:
    """How often the verdict changed, among the targets that it saw in several orders; and on which items."""
    seen: dict[tuple[int, tuple[str, ...]], dict[tuple[str, ...], float]] = defaultdict(dict)
    for one in judge.parsed:
        if one.ordered and judge.merged[unit := people.place[one.item, one.systems]]:
            seen[unit, tuple(sorted(one.shown))].setdefault(one.shown, people.code(one.datum))
    found = [(unit, len(set(orders.values())) > 1) for (unit, _), orders in seen.items() if len(orders) > 1]
    if not found:
        return None, frozenset()
    units, changed = (np.array(column) for column in zip(*found, strict=True))
    return figures.share(changed, people.items[units]), people.named(units[changed])
