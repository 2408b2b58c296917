"""One question's counted answers as arrays, on the scale that was declared, and its own figure for any part of them."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from annotator.base.errors import InputError
from annotator.base.messages import joined
from annotator.base.progress import advance
from annotator.base.words import count, listed, quoted
from annotator.formats.ratings.cell_text import number_in
from annotator.lead.analysis.agreement import part_answers
from annotator.lead.analysis.agreement.agreement_summary import Tallied
from annotator.lead.analysis.agreement.measures import TypeSpecificMeasures, needs_labels
from annotator.lead.analysis.agreement.records import Coefficient, NoValue
from annotator.lead.analysis.coded_records import CodedRecords
from annotator.lead.analysis.evidence import QuestionEvidence, Rated, unit_codes
from annotator.model.results import Agreement, PartBasis
from annotator.model.settings import Level
from annotator.model.values import State, Value
from annotator.stats import alpha_intervals, ratio_estimates
from annotator.stats.alpha import Ratings, raw_agreement, sparse_alpha
from annotator.stats.codes import CodedColumn, how_many
from annotator.stats.distances import Floats, Ints
from annotator.stats.kappas import Estimate
from annotator.stats.ratio_estimates import Sums

Scale = str | Sequence[str | float]
MOST_POINTS = 1001
NUMERIC = (Level.ORDINAL, Level.INTERVAL, Level.RATIO)
NO_PAIRS = "Undefined: nothing was answered by two raters."
ONE_VALUE = "Undefined: every answer is the same, so agreement cannot be told from chance."
_RANGE = re.compile(r"\s*(-?\d{1,9})\s*(?:\.\.|-|–|to)\s*(-?\d{1,9})\s*")


def figure(name: str, estimate: Estimate | None, units: int, note: str = "", undefined: str = ONE_VALUE) -> Coefficient:
    """Return an estimate as a coefficient. With no estimate, its note says why it is undefined."""
    if estimate is None:
        return Coefficient(name, None, None, units, undefined if units else NO_PAIRS, no_value=NoValue.UNDEFINED)
    value, interval = estimate
    if not interval:
        note = f"{note} Too few items for an interval.".strip()
    return Coefficient(name, value, interval, units, note)


def units_in(paired: Ratings) -> int:
    """Count the units of pairable ratings."""
    return int(paired.units.max(initial=-1)) + 1


def alpha_of(paired: Ratings) -> Estimate | None:
    """Return the alpha of pairable ratings with its jackknife interval, or None where it is undefined."""
    if len(np.unique(paired.codes)) < 2:
        return None
    point = sparse_alpha(paired.unfolded())
    if point is None:
        return None
    if paired.items.max() + 1 < alpha_intervals.MIN_ITEMS:
        return point, None
    return point, alpha_intervals.jackknife(paired, point)


def grouped(keys: Ints) -> list[Ints]:
    """Return the places of each key, in the order of the keys."""
    order = np.argsort(keys, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(keys[order])) + 1) if len(keys) else []


def _points(scale: Scale) -> list[str]:
    """Return the points of a declared scale, or refuse the scale."""
    if isinstance(scale, str) and (ends := _RANGE.fullmatch(scale)):
        scale = range(int(ends[1]), int(ends[2]) + 1)[: MOST_POINTS + 1]
    points = [str(point).strip() for point in (scale.split(",") if isinstance(scale, str) else scale)]
    if not 2 <= len(points) <= MOST_POINTS or "" in points or len(set(map(_point_key, points))) < len(points):
        raise InputError(
            f"A scale is 2 to {MOST_POINTS:,} different points, the lowest first. Write it as 1..5 or as bad,fair,good."
        )
    return points


def _point_key(value: object) -> Hashable:
    """Return what a point is matched by, so that 3 and 3.0 are the same."""
    number = number_in(str(value))
    return str(value) if number is None else number


def _declared(
    asked: QuestionEvidence, data: Iterable[Hashable], points: list[str]
) -> tuple[Level, dict[Hashable, float]]:
    """Return the level on a declared scale, and what each point counts as: its place, or a measurement's number."""
    if asked.level not in (Level.NOMINAL, *NUMERIC):
        raise InputError(
            f"The answers to {quoted(asked.name)} are not points of a scale. Choose another question, "
            "or leave the scale out."
        )
    places: dict[Hashable, float] = {_point_key(point): place for place, point in enumerate(points)}
    if outside := sorted({str(datum).removesuffix(".0") for datum in data if _point_key(datum) not in places}):
        raise InputError(f"{quoted(asked.name)} has answers that are not on the scale: {listed(outside)}. Add them.")
    if asked.level in (Level.NOMINAL, Level.ORDINAL):
        return Level.ORDINAL, places
    numbers = [key for key in places if isinstance(key, float)]
    if len(numbers) < len(places) or numbers != sorted(numbers):
        raise InputError(f"The answers to {quoted(asked.name)} are measurements. Give a scale of rising numbers.")
    return asked.level, {number: number for number in numbers}


def _tallied(
    asked: QuestionEvidence, answers: CodedRecords[Rated], data: CodedColumn[Hashable], basis: PartBasis | None
) -> Tallied:
    """Return a question's comparable answers as arrays, with counts of what is left out."""
    left_out = Counter[str]()
    for answer, times in CodedRecords.of(asked.answers).shapes.counted():
        if answer.apart or answer.state is not State.ANSWERED:
            left_out[answer.apart or answer.state.value] += times
    left_out.update(asked.other_rows)
    units = unit_codes(answers)
    return Tallied(
        name=asked.name,
        prompt=asked.prompt,
        items=answers.items.as_met().codes,
        units=units,
        values=data,
        unsure=answers.shapes.where(lambda answer: answer.unsure),
        raters=len(answers.raters.distinct().terms),
        suggested=int(np.count_nonzero(answers.shapes.where(lambda answer: answer.suggested))),
        not_offered=how_many(units[answers.shapes.where(lambda answer: answer.datum in answer.not_offered)]),
        left_out=left_out,
        parts=basis,
    )


@dataclass(frozen=True)
class CodedAnswers:
    """The answers to one question that agreement counts."""

    asked: QuestionEvidence
    answers: CodedRecords[Rated]  # One for each entry of `ratings`.
    ratings: Ratings
    raters: Ints
    names: Sequence[str]  # Of the raters, in order.
    tally: Tallied
    points: Sequence[str]  # Of a scale that the user declared.

    @property
    def noun(self) -> str:
        """What users call the units of this question: "item", "output" or "comparison", or a part's noun."""
        return self.tally.parts.unit if self.tally.parts else self.whole_noun

    @property
    def whole_noun(self) -> str:
        """What the question is about: "item", "output" or "comparison"."""
        return self.asked.about.value

    @property
    def of_first_failures(self) -> bool:
        """Whether an answer is where a first failure lies."""
        return bool(self.tally.parts and self.tally.parts.first_failure)

    @property
    def part_noun(self) -> str:
        """What a unit is called, if units are parts. Otherwise it is empty."""
        return "" if self.noun == self.whole_noun else self.noun

    @cached_property
    def wholes(self) -> Ints:
        """For each rating, a number for its item, output or comparison, which all of that one's parts share."""
        if not self.part_noun:
            return self.ratings.units
        return CodedColumn.of((answer.item, answer.systems) for answer in self.answers).codes.astype(np.int64)

    def withheld(self, name: str, places: Ints, least: int) -> Coefficient | None:
        """Return a coefficient with no value, if some shared ratings are about fewer than `least` wholes."""
        wholes = len(np.unique(self.wholes[places]))
        if wholes >= least:
            return None
        counted = count(wholes, self.whole_noun) if self.part_noun else f"{wholes:,}"
        note = f"Withheld: {counted} rated twice, and a figure needs {least:,}."
        units = len(np.unique(self.ratings.units[places]))
        return Coefficient(name, None, None, units, note, no_value=NoValue.WITHHELD)

    @classmethod
    def of(cls, asked: QuestionEvidence, scale: Scale | None = None) -> "CodedAnswers":
        """Code a question's counted answers, on a scale if one is declared. Refuse a question that has no agreement."""
        if asked.no_agreement:
            raise InputError(asked.no_agreement)
        basis = part_answers.basis_of(asked)
        asked = part_answers.as_compared(asked)
        if scale and basis and basis.first_failure:
            raise InputError(
                f"Agreement on {quoted(asked.name)} is on where the first failure lies, which has no scale. "
                "Leave the scale out."
            )
        if not scale:
            asked.require_level()
        answers = asked.comparable()
        data = answers.shapes.distinct(id).map(lambda answer: answer.datum).as_met()
        points = _points(scale) if scale else []
        level = asked.level
        domain = asked.domain
        # Without its settings, an export does not say how many grades there were.
        if level is Level.GRADED and answers and answers[0].cells and not asked.declared:
            top = max(map(abs, set(domain) & set(data.terms))) or 1
            domain = range(-top, top + 1)
        if points:
            level, places = _declared(asked, data.terms, points)
            domain = list(places.values())
            data = data.map(lambda datum: places[_point_key(datum)]).as_met()
        tally = _tallied(asked, answers, data, basis)
        rater_names = answers.raters.distinct()
        names = sorted(rater_names.terms, key=in_order)
        number = {name: code for code, name in enumerate(names)}
        raters = rater_names.array(number.__getitem__, np.int64)
        ratings = tally.ratings(level, domain)
        return cls(
            asked=asked, answers=answers, ratings=ratings, raters=raters, names=names, tally=tally, points=points
        )

    @property
    def level(self) -> Level:
        return self.ratings.level

    def summary(self, method: str) -> Agreement:
        """Return the headline figures, with intervals by `method`."""
        agreement = self.tally.measure(self.level, self.ratings.domain, method, self._own_measures())
        # A declared scale settles how the values are read.
        remark = self.asked.spelling_note if self.points else self.asked.remark
        return replace(agreement, note=joined([remark, agreement.note])) if remark else agreement

    def _own_measures(self) -> TypeSpecificMeasures | None:
        """Gather the measures of the question's type, if it has any."""
        question = self.asked.question
        measures = TypeSpecificMeasures.of(question)
        if not question or not measures:
            return None
        for answer in self.answers:
            measures.add(answer.item, (answer.systems, answer.part), answer.value, answer.extent)
        if needs_labels(question):
            for label in self.asked.labels:
                measures.add_final_label(label.item, label)
        return measures

    @cached_property
    def shared(self) -> Ints:
        """The places of the ratings whose unit has another."""
        return np.flatnonzero(np.bincount(self.ratings.units)[self.ratings.units] > 1)

    def items(self, places: Ints) -> frozenset[str]:
        """Return the ids of the items that some ratings are about."""
        return frozenset(self.answers.items.only(places).values())

    def part(self, places: Ints) -> Ratings:
        """Return the pairable ratings among those at some places."""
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
        """Return the words for the value that a code stands for."""
        datum = self.ratings.domain[code]
        question = self.asked.question
        if self.tally.parts and self.of_first_failures:
            return f"{self.tally.parts.noun.capitalize()} {datum}" if datum else "No failure"
        if self.points:
            return self.points[code]
        if question:
            return question.describe(datum)
        return f"{datum:g}" if isinstance(datum, float) else str(datum)

    def _type_measure(self) -> ratio_estimates.RatioFigure:
        """Return the first measure of marks or texts that is not an alpha."""
        assert self.asked.question
        return next(measure for measure in self.asked.question.figures([]) if "alpha" not in measure.name)

    @property
    def statistic(self) -> str:
        """The name of the figure that `measure` gives."""
        return "alpha" if self.level.has_alpha else self._type_measure().name

    def measure(self, name: str, places: Ints) -> Coefficient:
        """Return the alpha of some ratings, or the question type's own measure."""
        paired = self.part(places)
        question = self.asked.question
        if self.level.has_alpha or not question:
            return replace(figure(name, alpha_of(paired), units_in(paired)), observed=raw_agreement(paired))
        units: dict[tuple[str, tuple[str, ...]], list[Value]] = defaultdict(list)
        for answer in map(self.answers.__getitem__, places):
            units[answer.item, answer.systems].append(answer.value)
        items: dict[str, Sums] = defaultdict(Counter)
        for done, ((item, _), values) in enumerate(units.items()):
            advance(done, len(units))
            if len(values) > 1:
                items[item].update(question.sums(values, (0.0,)))
        estimate = ratio_estimates.estimate(self._type_measure(), list(items.values()), "jackknife")
        return figure(name, estimate, units_in(paired), undefined="Undefined: every answer is empty.")


def in_order(name: str) -> tuple[float, list[str]]:
    """Return a key that sorts numbers by size, and r2 before r10."""
    number = number_in(name)
    parts = [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name.casefold())]
    return np.inf if number is None else number, parts
