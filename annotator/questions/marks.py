"""What spans, boxes, polygons and segments share: an answer is a list of labelled marks, matched by their overlap."""

import json
import math
from abc import abstractmethod
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import combinations
from numbers import Real
from statistics import multimode
from typing import Any, ClassVar, TypeAlias, cast

import numpy as np

from annotator.base.errors import AnswerError
from annotator.base.words import count, listed, quoted, suggestion
from annotator.model.settings_reader import Section
from annotator.model.tasks import Content, Task
from annotator.model.values import Value, to_json
from annotator.questions.base import Merged, OptionList, Question
from annotator.stats import optimal_matching, ratio_estimates
from annotator.stats.distances import Floats
from annotator.stats.ratio_estimates import RatioFigure, Sums

Mark: TypeAlias = dict[str, Any]
MAX_MARKS = 2000
_SLACK = 1e-9


@dataclass(frozen=True, slots=True)
class Conflict:
    """One thing that raters marked differently: each one's mark of it, or None where they made none."""

    versions: tuple[Mark | None, ...]


def number(mark: Mapping[str, Any], key: str, digits: int) -> float:
    value = mark.get(key)
    if not isinstance(value, Real) or isinstance(value, bool) or not -1e12 < cast(float, value) < 1e12:
        raise AnswerError(f"its `{key}` is {quoted(value)}. Give a number.")
    return tidy(float(value), digits)


def tidy(value: float, digits: int) -> float:
    value = round(value, digits)
    return int(value) if value == int(value) else value


class Marks(Question):
    noun: ClassVar[str]
    shape_keys: ClassVar[tuple[str, ...]]
    matched_from: ClassVar[float] = 0.5  # The overlap from which two marks count as one, for agreement.
    grouped_from: ClassVar[float] = 0.2  # And from which an expert sees them as versions of one.
    has_tolerance = True  # One less the overlap, as a share of the union, that two marks of one thing need.
    own_keys: ClassVar[tuple[str, ...]] = ("options", "attributes", "most", "on")

    def __init__(self, section: Section) -> None:
        super().__init__(section)
        self.editor = self.type
        self._labels = OptionList.read(section, 1, [self.noun])
        self.options = self._labels.entries
        self.most = section.whole("most", MAX_MARKS, least=1)
        self.attributes: dict[str, OptionList] = {}
        for table in section.sections("attributes"):
            if (name := table.name()) in (*self.attributes, *self.shape_keys, "label"):
                table.refuse(f"the name {quoted(name)} is taken. Choose another.")
            self.attributes[name] = OptionList.read(table)
            table.finish()
        if self.tolerance >= 1 or self.most > MAX_MARKS:
            section.refuse(f"`tolerance` is a share below 1, and `most` is {MAX_MARKS:,} at the highest.")

    @abstractmethod
    def shape(self, mark: Mapping[str, Any]) -> Mark:
        """The mark's place, in its stored form."""

    @abstractmethod
    def place(self, mark: Mark, subject: Content) -> Mark:
        """The mark as it is stored on its subject. Raises AnswerError if it lies outside."""

    @abstractmethod
    def overlaps(self, first: Sequence[Mark], second: Sequence[Mark]) -> Floats:
        """Intersection over union, for each of the first against each of the second."""

    @abstractmethod
    def blend(self, marks: Sequence[Mark]) -> list[Mark]:
        """The place that several raters' marks of one thing come to."""

    @abstractmethod
    def where(self, mark: Mark) -> str: ...

    def kind(self, mark: Mark) -> tuple[str, ...]:
        return tuple(mark[key] for key in ("label", *self.attributes))

    def caption(self, mark: Mark) -> str:
        offered = (self._labels, *self.attributes.values())
        return " · ".join(options.caption(value) for options, value in zip(offered, self.kind(mark), strict=True))

    def in_order(self, marks: Sequence[Mark]) -> list[Mark]:
        unique = {to_json(mark): mark for mark in marks}
        return sorted(
            unique.values(), key=lambda mark: ([mark.get(key, "") for key in self.shape_keys], self.kind(mark))
        )

    def _checked(self, mark: object) -> Mark:
        known = ["label", *self.shape_keys, *self.attributes]
        if not isinstance(mark, Mapping):
            raise AnswerError(f"it is {quoted(mark)}. Give a mapping with {listed(known)}.")
        if strange := [key for key in mark if key not in known]:
            raise AnswerError(f"it has no {quoted(strange[0])}. {suggestion(strange[0], known)}")
        checked = self.shape(mark)
        given = {"label": self.options[0].value if len(self.options) == 1 else None, **mark}
        for key, options in {"label": self._labels, **self.attributes}.items():
            if given.get(key) is None:
                raise AnswerError(f"its `{key}` is missing. Give one of: {listed(options.values)}.")
            checked[key] = options.check(given[key])
        return checked

    def check(self, value: Value) -> list[Mark]:
        if not isinstance(value, list | tuple):
            raise AnswerError(f"{quoted(value)} is not a list. Give a list of marks, or [] for none.")
        if len(value) > self.most:
            raise AnswerError(f"it has {len(value):,} marks, and takes {self.most:,} at most. Remove some.")
        checked = []
        for at, mark in enumerate(value, 1):
            try:
                checked.append(self._checked(mark))
            except AnswerError as error:
                raise AnswerError(f"{self.noun} {at}: {error}") from None
        return self.in_order(checked)

    def fit(self, value: Value, task: Task, subject: Content | None) -> Value:
        if subject is None:
            raise AnswerError("this item has nothing to mark. Give NOT_APPLICABLE.")
        return [self.place(mark, subject) for mark in value]

    def check_change(self, value: Value, before: Value, task: Task, subject: Content | None) -> Value:
        """Only the marks that are new, so that one nudge does not check hundreds."""
        if not (isinstance(value, list) and isinstance(before, list)) or len(value) > self.most:
            return super().check_change(value, before, task, subject)
        sound = set(map(id, before))
        new = super().check_change([one for one in value if id(one) not in sound], None, task, subject)
        return self.in_order([one for one in value if id(one) in sound] + new)

    def outside(self, mark: Mark, bounds: str) -> AnswerError:
        return AnswerError(f"the {self.noun} at {self.where(mark)} lies outside {bounds}. Move it in.")

    def parse(self, text: str) -> Value:
        with suppress(ValueError, RecursionError):
            return json.loads(text)
        return text

    def watchable(self, value: Value) -> Value:
        return next(
            (value for options in self.attributes.values() if value in options.values), None
        ) or self._labels.check(value)

    def _groups(self, values: Sequence[list[Mark]]) -> list[list[Mark | None]]:
        """For each thing that was marked, each answer's mark of it. The order of the answers makes no difference."""
        groups: list[list[Mark | None]] = []
        firsts: list[Mark] = []  # The mark that opened each group.
        least = min(self.grouped_from, 1 - self.tolerance)
        for at in sorted(range(len(values)), key=lambda at: to_json(values[at])):
            marks = values[at]
            overlap = self.overlaps(firsts, marks)
            # Between two marks in one place, the one of the same kind is meant.
            alike = optimal_matching.equal([self.kind(one) for one in firsts], [self.kind(one) for one in marks])
            taken = {column: row for row, column in optimal_matching.best(overlap + 0.3 * alike, overlap >= least)}
            for column, mark in enumerate(marks):
                if column not in taken:
                    groups.append([None] * len(values))
                    firsts.append(mark)
                groups[taken.get(column, -1)][at] = mark
        return groups

    def _is_agreed(self, group: Sequence[Mark | None]) -> bool:
        marks = list(filter(None, group))
        if len(marks) < len(group) or len({self.kind(mark) for mark in marks}) > 1:
            return False
        return all(mark == marks[0] for mark in marks) or bool(
            self.overlaps(marks[:-1], marks[1:]).min() >= 1 - self.tolerance - _SLACK
        )

    def agree(self, values: Sequence[Value]) -> bool:
        return all(self._is_agreed(group) for pair in combinations(values, 2) for group in self._groups(pair))

    def _blended(self, marks: list[Mark]) -> tuple[list[Mark], list[Mark]]:
        """Twice: a tied vote on a label or an attribute is settled one way, and then the other."""
        if all(mark == marks[0] for mark in marks):
            return marks[:1], marks[:1]
        first: Mark = {}
        last: Mark = {}
        for key in ("label", *self.attributes):
            commonest = multimode(mark[key] for mark in marks)
            first[key], last[key] = min(commonest), max(commonest)
        shapes = self.blend(sorted(marks, key=to_json))
        return [shape | first for shape in shapes], [shape | last for shape in shapes]

    def merge(self, values: Sequence[Value]) -> Merged:
        over_half: list[Mark] = []
        half_too: list[Mark] = []
        # Where more marks have a majority than an answer may hold, those that most raters made stay.
        for marks in sorted((list(filter(None, group)) for group in self._groups(values)), key=len, reverse=True):
            if 2 * len(marks) >= len(values):
                one_way, other_way = self._blended(marks)
                over_half += one_way if 2 * len(marks) > len(values) else []
                half_too += other_way
        found = [self.in_order(over_half[: self.most]), self.in_order(half_too[: self.most])]
        return Merged(found[: 1 + (found[0] != found[1])], "majority")

    def common(self, values: Sequence[Value]) -> list[Mark]:
        agreed = (list(filter(None, group)) for group in self._groups(values) if self._is_agreed(group))
        return self.in_order([one for marks in agreed for one in self._blended(marks)[0]][: self.most])

    def conflicts(self, values: Sequence[Value]) -> list[Conflict]:
        found = [group for group in self._groups(values) if not self._is_agreed(group)]
        return [
            Conflict(tuple(group))
            for group in sorted(
                found, key=lambda group: [next(filter(None, group)).get(key, "") for key in self.shape_keys]
            )
        ]

    def datum(self, value: Value, systems: tuple[str, ...]) -> Hashable:
        return to_json(value)

    def domain(self) -> list[Any]:
        return []

    def sums(self, values: Sequence[Value], extent: tuple[float, ...]) -> Sums:
        sums: Sums = Counter()
        for first, second in combinations(sorted(values, key=to_json), 2):
            overlap = self.overlaps(first, second)
            near = overlap >= self.matched_from - _SLACK * (self.matched_from >= 0.5)
            alike = optimal_matching.equal([one["label"] for one in first], [one["label"] for one in second])
            sums["marks"] += len(first) + len(second)
            sums["found"] += 2 * len(optimal_matching.best(overlap, near & alike))
            sums["exact"] += 2 * len(optimal_matching.best(overlap, (overlap >= 1 - _SLACK) & alike))
            for row, column in optimal_matching.best(overlap + 1e-6 * alike, near):
                sums["pairs"] += 1
                sums["iou"] += overlap[row, column]
                sums["dice"] += 2 * overlap[row, column] / (1 + overlap[row, column])
                sums["relabelled"] += not alike[row, column]
                for mark in (first[row], second[column]):
                    sums[f"label {mark['label']}"] += 1
        return sums

    def figures(self, keys: Sequence[str]) -> list[RatioFigure]:
        return [
            ratio_estimates.share("f1", "found", "marks"),
            ratio_estimates.share("mean_iou", "iou", "pairs"),
            ratio_estimates.share("mean_dice", "dice", "pairs"),
            self._label_alpha(keys),
        ]

    @staticmethod
    def _label_alpha(keys: Sequence[str]) -> RatioFigure:
        return ratio_estimates.nominal_alpha(
            "label_alpha", "relabelled", [key for key in keys if key.startswith("label ")]
        )

    def describe(self, value: Value) -> str:
        if not 0 < len(value) <= 2:
            return count(len(value), self.noun, "boxes" * (self.noun == "box")) if value else "Nothing to mark"
        return "; ".join(f"{self.caption(mark)}: {mark.get('text') or self.where(mark)}"[:80] for mark in value)

    def contrasts(self, first: Value, second: Value) -> set[str]:
        ways = set()
        for one, other in (group for group in self._groups([first, second]) if not self._is_agreed(group)):
            if not (one and other):
                ways.add(f"{self._labels.caption((one or other or {})['label'])}, or not")
            elif self.kind(one) == self.kind(other):
                ways.add(f"the edges of {self._labels.caption(one['label'])}")
            else:
                captions = sorted(map(self.caption, (one, other)))
                ways.add(f"{captions[0]} against {captions[1]}")
        return ways

    def meaning(self) -> Mapping[str, object]:
        # Frozen lists: "not marked" would be untrue of a label that a rater was never offered.
        attributes = {name: sorted(options.values) for name, options in self.attributes.items()}
        return {
            **super().meaning(),
            "options": sorted(self._labels.values),
            "attributes": attributes,
            "most": self.most,
        }


def by_ends(first: Sequence[Mark], second: Sequence[Mark]) -> Floats:
    """Intersection over union on a line. Two marks of no length overlap where they stand in one place."""
    a, b = (
        np.array([(one["start"], one["end"]) for one in side], dtype=float).reshape(-1, 2) for side in (first, second)
    )
    both = (np.minimum(a[:, None, 1], b[:, 1]) - np.maximum(a[:, None, 0], b[:, 0])).clip(0)
    either = np.maximum(a[:, None, 1], b[:, 1]) - np.minimum(a[:, None, 0], b[:, 0])
    return np.where(either > 0, both / np.maximum(either, math.ulp(1)), 1.0)
