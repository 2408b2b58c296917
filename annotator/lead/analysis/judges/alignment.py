"""Lines up the people's answers, the labels and each judge's verdicts, target by target, as arrays."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, TypeAlias

import numpy as np

from annotator.lead.analysis.evidence import Evidence, QuestionEvidence, Rated
from annotator.lead.analysis.table_answers import number_in
from annotator.model.cases import Status
from annotator.model.settings import Level
from annotator.model.tasks import RaterKind
from annotator.model.values import NOT_APPLICABLE, TIE, State
from annotator.questions.scale import Scale
from annotator.stats.alpha import FIRST, SECOND, TIED
from annotator.stats.distances import Floats, Ints, sums
from annotator.stats.judge_accuracy import Flags

Key: TypeAlias = tuple[str, tuple[str, ...]]
NUMERIC = (Level.ORDINAL, Level.INTERVAL, Level.RATIO)
_NO_LABEL = {
    Status.PENDING: "still awaiting judgments",
    Status.UNRESOLVED: "with an open case",
    Status.AMBIGUOUS: "ruled ambiguous",
    Status.EXCLUDED: "excluded",
}
UNJUDGED = "judged by no person"


class People:
    """A value is a number on a scale, and otherwise a place in `domain`. NaN is no value.

    Of a graded comparison only the winner is kept.
    """

    def __init__(self, evidence: Evidence, asked: QuestionEvidence) -> None:
        self.asked = asked
        self.numeric = asked.level in NUMERIC
        self.paired = asked.level.of_pairs
        self._codes: dict[Hashable, int] = {}
        for datum in (FIRST, SECOND, TIED) if self.paired else () if self.numeric else asked.domain:
            self._codes.setdefault(datum, len(self._codes))
        counted = [one for one in asked.counted() if one.item not in evidence.excluded]
        self.judges: dict[str, list[Rated]] = defaultdict(list)
        for one in asked.verdicts:
            if one.kind is RaterKind.JUDGE and one.item not in evidence.excluded:
                self.judges[one.rater].append(one)
        every = (*counted, *(one for verdicts in self.judges.values() for one in verdicts))
        self.keys: list[Key] = list(dict.fromkeys((one.item, one.systems) for one in every))
        self.place = {key: n for n, key in enumerate(self.keys)}
        self.items = _numbered(item for item, _ in self.keys)[1]
        # An entry for each answer.
        self.units = np.array([self.place[one.item, one.systems] for one in counted], dtype=np.int64)
        self.names, self.raters = _numbered(one.rater for one in counted)
        self.answers = np.array([self.code(one.datum) for one in counted], dtype=np.float64)
        self.votes = sums(self.units, size=len(self.keys))
        self.labels = np.full(len(self.keys), np.nan)
        self.why_no_label: dict[int, str] = {}
        if evidence.study:
            self._take_labels()
        else:
            self._take_majority()
        # A slider lists no domain.
        offered = asked.question.points if isinstance(asked.question, Scale) else asked.domain
        points = [*offered, *self.answers] if self.numeric else []
        self.ends = (float(min(points)), float(max(points))) if points else (0.0, 1.0)

    @property
    def domain(self) -> list[Any]:
        return list(self._codes)

    def code(self, datum: Any) -> float:
        if self.numeric:
            return float(datum)
        if self.asked.level is Level.GRADED:
            return FIRST if datum > 0 else SECOND if datum < 0 else TIED
        return self._codes.setdefault(datum, len(self._codes))

    def read(self, text: str) -> float | None:
        """A value that the user typed, if this question has it."""
        if self.numeric:
            number = number_in(text.strip())
            return number if number is not None and self.ends[0] <= number <= self.ends[1] else None
        if self.paired:
            return TIED if text.strip().casefold() == TIE else None
        spelled = {str(datum).casefold(): code for datum, code in self._codes.items()}
        return self._codes.get(text, spelled.get(text.strip().casefold()))

    def caption(self, code: int) -> str:
        datum = self.domain[code]
        return self.asked.question.describe(datum) if self.asked.question else str(datum)

    def mean(self, values: Floats) -> Floats:
        """For each target, of a value for each answer."""
        return np.where(self.votes > 0, sums(self.units, values, len(self.keys)) / np.maximum(self.votes, 1), np.nan)

    def named(self, units: Flags | Ints) -> frozenset[str]:
        return frozenset(self.keys[n][0] for n in np.arange(len(self.keys))[units])

    def worst(self, values: Floats) -> Floats:
        """The end of the scale that lies further from each value."""
        low, high = self.ends
        return np.where(values - low > high - values, low, high)

    def _take_labels(self) -> None:
        question = self.asked.question
        for label in self.asked.labels:
            if question and (unit := self.place.get((label.item, label.target.systems))) is not None:
                if label.value is not None and label.value is not NOT_APPLICABLE:
                    self.labels[unit] = self.code(question.datum(label.value, label.target.systems))
                elif self.votes[unit] or label.status is not Status.PENDING:
                    self.why_no_label[unit] = _NO_LABEL.get(label.status, "whose label has no value")

    def _take_majority(self) -> None:
        if self.numeric:
            self.labels = self.mean(self.answers)
            return
        votes: dict[int, Counter[float]] = defaultdict(Counter)
        for unit, answer in zip(self.units.tolist(), self.answers.tolist(), strict=True):
            votes[unit][answer] += 1
        for unit, counts in votes.items():
            (value, most), *rest = counts.most_common(2)
            if rest and rest[0][1] == most:
                self.why_no_label[unit] = "with a tied vote"
            else:
                self.labels[unit] = value


def _numbered(names: Iterable[str]) -> tuple[list[str], Ints]:
    numbers: dict[str, int] = {}
    codes = np.array([numbers.setdefault(name, len(numbers)) for name in names], dtype=np.int64)
    return list(numbers), codes


@dataclass(frozen=True, slots=True)
class Judge:
    name: str
    given: Sequence[Rated]
    judged: Flags  # For each target, as are the next three.
    values: Floats  # NaN where it is not judged, or is unparsable and scores as wrong.
    turned: Flags  # Whether it first saw the pair against the order of the names.
    merged: Flags  # Whether it gave several verdicts.

    @property
    def parsed(self) -> list[Rated]:
        return [one for one in self.given if one.state is State.ANSWERED]


def _joined(people: People, values: list[float | None]) -> float:
    """Several verdicts on one target as one. A winner that changes with the order is a tie."""
    usable = [value for value in values if value is not None]
    if 2 * len(usable) <= len(values):
        return np.nan
    if people.numeric:
        return fmean(usable)
    (value, most), *rest = Counter(usable).most_common(2)
    return TIED if people.paired and rest and rest[0][1] == most else value


def judge_of(people: People, name: str, unparsable: float | None) -> Judge:
    size = len(people.keys)
    judged, turned, merged = (np.zeros(size, dtype=bool) for _ in range(3))
    values = np.full(size, np.nan)
    given: dict[int, list[float | None]] = defaultdict(list)
    for one in people.judges[name]:
        unit = people.place[one.item, one.systems]
        if unit not in given:
            turned[unit] = people.paired and one.ordered and one.shown != one.systems
        given[unit].append(people.code(one.datum) if one.state is State.ANSWERED else unparsable)
    for unit, own in given.items():
        judged[unit], merged[unit] = True, len(own) > 1
        values[unit] = own[0] if len(own) == 1 and own[0] is not None else _joined(people, own)
    return Judge(name, people.judges[name], judged, values, turned, merged)
