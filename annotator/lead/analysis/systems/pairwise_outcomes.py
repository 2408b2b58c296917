"""Answers that compare systems, broken into comparisons of two."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray

from annotator.lead.analysis.evidence import QuestionEvidence, Rated, coded
from annotator.model.settings import About, Level
from annotator.stats.alpha import FIRST, TIED
from annotator.stats.bradley_terry import PairwiseOutcomes
from annotator.stats.codes import CodedColumn
from annotator.stats.standings import Floats


@dataclass(frozen=True, slots=True)
class Comparisons:
    """The arrays have an entry for each bout, whose first system is the one in the earlier slot."""

    bouts: PairwiseOutcomes
    systems: Sequence[str]
    items: Sequence[str]
    lead: Floats  # Of the first, in grades.
    ordered: NDArray[np.bool_]
    answers: Sequence[Rated]  # The one that each bout came from.


def compares(asked: QuestionEvidence) -> bool:
    """A plain table of rankings lists the systems in its values alone."""
    return asked.level is Level.KENDALL or (asked.about is About.COMPARISON and asked.level.of_pairs)


def places(one: Rated) -> dict[str, int]:
    """Of a ranking, from 0."""
    assert isinstance(one.datum, tuple)
    return {name: at for at, place in enumerate(one.datum) for name in (place if isinstance(place, tuple) else [place])}


def named(one: Rated) -> tuple[str, ...]:
    """The systems that it compares."""
    return one.systems or tuple(sorted(places(one)))


def _leads(level: Level, one: Rated) -> Iterator[tuple[str, str, float]]:
    if level is Level.KENDALL:
        at = places(one)
        for a, b in combinations(sorted(at), 2):
            yield a, b, (at[a] < at[b]) - (at[a] > at[b])
    elif level is Level.GRADED:
        assert isinstance(one.datum, int | float)
        yield one.systems[0], one.systems[1], one.datum
    else:
        yield one.systems[0], one.systems[1], 0 if one.datum == TIED else 1 if one.datum == FIRST else -1


def _sides(level: Level, baseline: str, one: Rated) -> list[tuple[str, str, float]]:
    found = []
    for a, b, lead in _leads(level, one):
        if not baseline or baseline in (a, b):
            turned = one.ordered and one.shown.index(a) > one.shown.index(b)
            found.append((b, a, -lead) if turned else (a, b, lead))
    return found


def of(level: Level, answers: Sequence[Rated], *, baseline: str, raters_too: bool) -> Comparisons:
    every = coded(answers)
    rows, each = every.shapes.distinct(id).map(partial(_sides, level, baseline)).exploded()
    sources = every.only(rows)
    sides = CodedColumn.joined([each.map(itemgetter(0)), each.map(itemgetter(1))]).in_order()
    items = sources.items.distinct()
    raters = sources.raters.distinct().codes if raters_too else None
    ahead = each.array(itemgetter(2), float)
    (first, second) = np.split(sides.codes, 2)
    bouts = PairwiseOutcomes(first, second, (np.sign(ahead) + 1) / 2, items.codes, raters, len(sides.terms))
    return Comparisons(bouts, sides.terms, items.terms, ahead, sources.shapes.where(lambda one: one.ordered), sources)
