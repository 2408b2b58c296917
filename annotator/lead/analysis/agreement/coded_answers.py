"""One question's counted answers as arrays, on the scale that was declared, and its own figure for any part of them."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from annotator.base.errors import InputError
from annotator.base.progress import advance
from annotator.base.words import count, listed, quoted
from annotator.lead.analysis.agreement.agreement_summary import AnswerTally
from annotator.lead.analysis.agreement.measures import OwnMeasures
from annotator.lead.analysis.agreement.records import Coefficient
from annotator.lead.analysis.agreement.table_agreement import number_in
from annotator.lead.analysis.evidence import QuestionEvidence, Rated
from annotator.model.reports import Agreement
from annotator.model.settings import Level
from annotator.model.values import State, Value
from annotator.stats import alpha_intervals, ratio_estimates
from annotator.stats.alpha import Ratings, raw_agreement, sparse_alpha
from annotator.stats.distances import Floats, Ints
from annotator.stats.kappas import Estimate
from annotator.stats.ratio_estimates import Sums

Scale = str | Sequence[str | float]
MOST_POINTS = 1001
NUMERIC = (Level.ORDINAL, Level.INTERVAL, Level.RATIO)
NO_PAIRS = "Undefined: no unit was answered by two raters."
ONE_VALUE = "Undefined: every answer is the same, so agreement cannot be told from chance."
_RANGE = re.compile(r"\s*(-?\d{1,9})\s*(?:\.\.|-|–|to)\s*(-?\d{1,9})\s*")


def figure(name: str, found: Estimate | None, units: int, note: str = "", undefined: str = ONE_VALUE) -> Coefficient:
    if found is None:
        return Coefficient(name, None, None, units, undefined if units else NO_PAIRS)
    return Coefficient(name, *found, units, note if found[1] else f"{note} Too few items for an interval.".strip())


def withheld(name: str, units: int, least: int) -> Coefficient:
    return Coefficient(name, None, None, units, f"Withheld: {count(units, 'unit')}, and a figure needs {least:,}.")


def units_in(paired: Ratings) -> int:
    return int(paired.units.max(initial=-1)) + 1


def alpha_of(paired: Ratings) -> Estimate | None:
    if len(np.unique(paired.codes)) < 2 or (point := sparse_alpha(paired.unfolded())) is None:
        return None
    return point, alpha_intervals.jackknife(
        paired, point
    ) if paired.items.max() + 1 >= alpha_intervals.MIN_ITEMS else None


def grouped(keys: Ints) -> list[Ints]:
    """The places of each key, in the order of the keys."""
    order = np.argsort(keys, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(keys[order])) + 1) if len(keys) else []


def _points(scale: Scale) -> list[str]:
    if isinstance(scale, str) and (ends := _RANGE.fullmatch(scale)):
        scale = range(int(ends[1]), int(ends[2]) + 1)[: MOST_POINTS + 1]
    points = [str(one).strip() for one in (scale.split(",") if isinstance(scale, str) else scale)]
    if not 2 <= len(points) <= MOST_POINTS or "" in points or len(set(map(_key, points))) < len(points):
        raise InputError(
            f"A scale is 2 to {MOST_POINTS:,} different points, the lowest first. Write it as 1..5 or as bad,fair,good."
        )
    return points


def _key(value: object) -> Hashable:
    number = number_in(str(value))
    return str(value) if number is None else number


def _declared(
    asked: QuestionEvidence, data: Iterable[Hashable], points: list[str]
) -> tuple[Level, dict[Hashable, float]]:
    """The level, and what each point counts as: its place, or among measurements its number."""
    if asked.level not in (Level.NOMINAL, *NUMERIC):
        raise InputError(
            f"The answers to {quoted(asked.name)} are not points of a scale. Choose another question, "
            "or leave the scale out."
        )
    places: dict[Hashable, float] = {_key(point): at for at, point in enumerate(points)}
    if outside := sorted({str(one).removesuffix(".0") for one in data if _key(one) not in places}):
        raise InputError(f"{quoted(asked.name)} has answers that are not on the scale: {listed(outside)}. Add them.")
    if asked.level in (Level.NOMINAL, Level.ORDINAL):
        return Level.ORDINAL, places
    numbers = [key for key in places if isinstance(key, float)]
    if len(numbers) < len(places) or numbers != sorted(numbers):
        raise InputError(f"The answers to {quoted(asked.name)} are measurements. Give a scale of rising numbers.")
    return asked.level, {number: number for number in numbers}


@dataclass(frozen=True)
class CodedAnswers:
    asked: QuestionEvidence
    answers: Sequence[Rated]  # One for each entry of `ratings`.
    ratings: Ratings
    raters: Ints
    names: Sequence[str]  # Of the raters, in order.
    tally: AnswerTally
    points: Sequence[str]  # Of a scale that the user declared.

    @classmethod
    def of(cls, asked: QuestionEvidence, scale: Scale | None = None) -> "CodedAnswers":
        if asked.no_agreement:
            raise InputError(asked.no_agreement)
        answers = asked.counted()
        tally = AnswerTally(asked.name, asked.prompt)
        points = _points(scale) if scale else []
        level = asked.level
        domain = asked.domain
        recoded = {}
        if level is Level.GRADED and answers and answers[0].cells:  # A table does not say how many grades there were.
            top = max(map(abs, set(domain) & {one.datum for one in answers})) or 1
            domain = range(-top, top + 1)
        if points:
            given = {one.datum for one in answers}
            level, places = _declared(asked, given, points)
            domain = list(places.values())
            recoded = {datum: places[_key(datum)] for datum in given}
        for done, one in enumerate(answers):
            advance(done, len(answers))
            tally.add(one.item, one.systems, one.rater, recoded.get(one.datum, one.datum), unsure=one.unsure)
            tally.suggested += one.suggested
        tally.left_out.update(
            one.apart or one.state.value for one in asked.answers if one.apart or one.state is not State.ANSWERED
        )
        tally.left_out.update(asked.other_rows)
        names = sorted({one.rater for one in answers}, key=in_order)
        number = {name: at for at, name in enumerate(names)}
        raters = np.array([number[one.rater] for one in answers], dtype=np.int64)
        return cls(asked, answers, tally.ratings(level, domain), raters, names, tally, points)

    @property
    def level(self) -> Level:
        return self.ratings.level

    def summary(self, method: str) -> Agreement:
        """Return the headline figures of a table's question, with intervals by `method`."""
        agreement = self.tally.measure(self.level, self.ratings.domain, method)
        question = self.asked.question
        if not question or not question.figures([]):
            return agreement
        measures = OwnMeasures(question)
        for answer in self.answers:
            measures.add(answer.item, answer.systems, answer.value, answer.extent)
        return measures.added_to(agreement, method)

    @cached_property
    def shared(self) -> Ints:
        """The places of the ratings whose unit has another."""
        return np.flatnonzero(np.bincount(self.ratings.units)[self.ratings.units] > 1)

    @cached_property
    def _item_names(self) -> dict[int, str]:
        return dict(zip(self.ratings.items.tolist(), (one.item for one in self.answers), strict=True))

    def items(self, places: Ints) -> frozenset[str]:
        return frozenset(map(self._item_names.__getitem__, np.unique(self.ratings.items[places]).tolist()))

    def part(self, places: Ints) -> Ratings:
        """The pairable ratings among these."""
        whole = self.ratings
        units = np.unique(whole.units[places], return_inverse=True)[1]
        return replace(whole, units=units, items=whole.items[places], codes=whole.codes[places]).pairable()

    @property
    def positions(self) -> Floats:
        """Where each code lies on the scale, for weights."""
        return np.array(range(len(self.points)) if self.points else self.ratings.domain, dtype=np.float64)

    @property
    def has_classes(self) -> bool:
        """Whether two answers can be expected to be the very same."""
        return self.level.has_classes or (self.level in NUMERIC and len(self.ratings.domain) <= 11)

    def caption(self, code: int) -> str:
        datum = self.ratings.domain[code]
        question = self.asked.question
        if self.points:
            return self.points[code]
        return question.describe(datum) if question else f"{datum:g}" if isinstance(datum, float) else str(datum)

    def _own(self) -> ratio_estimates.RatioFigure:
        """Of marks and texts. Alpha over time needs the clips' lengths, which are not at hand."""
        assert self.asked.question
        return next(one for one in self.asked.question.figures([]) if "alpha" not in one.name)

    @property
    def statistic(self) -> str:
        return "alpha" if self.level.has_alpha else self._own().name

    def measure(self, name: str, places: Ints) -> Coefficient:
        """Alpha of some ratings, or the type's own measure."""
        paired = self.part(places)
        question = self.asked.question
        if self.level.has_alpha or not question:
            return replace(figure(name, alpha_of(paired), units_in(paired)), observed=raw_agreement(paired))
        units: dict[tuple[str, tuple[str, ...]], list[Value]] = defaultdict(list)
        for one in map(self.answers.__getitem__, places):
            units[one.item, one.systems].append(one.value)
        items: dict[str, Sums] = defaultdict(Counter)
        for done, ((item, _), values) in enumerate(units.items()):
            advance(done, len(units))
            if len(values) > 1:
                items[item].update(question.sums(values, (0.0,)))
        found = ratio_estimates.estimate(self._own(), list(items.values()), "jackknife")
        return figure(name, found, units_in(paired), undefined="Undefined: every answer is empty.")


def in_order(name: str) -> tuple[float, list[str]]:
    """A key that sorts numbers by size, and r2 before r10."""
    number = number_in(name)
    return np.inf if number is None else number, [
        part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name.casefold())
    ]
