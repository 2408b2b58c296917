"""What spans, boxes, polygons and segments share: an answer is a list of labelled marks, matched by their overlap."""

from __future__ import annotations

import json
import math
from abc import abstractmethod
from collections import Counter
from collections.abc import Collection, Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import combinations
from numbers import Real
from statistics import multimode
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias, cast

from annotator.base.errors import AnswerError
from annotator.base.words import count, listed, quoted, suggestion
from annotator.model.settings_reader import Section
from annotator.model.tasks import Content, Task
from annotator.model.values import Value, to_json
from annotator.questions.base import Merged, Question, against
from annotator.questions.options import OptionList
from annotator.stats.ratio_estimates import RatioFigure, Sums

if TYPE_CHECKING:
    from annotator.stats.distances import Floats


Mark: TypeAlias = dict[str, Any]
MAX_MARKS = 2000
_SLACK = 1e-9


@dataclass(frozen=True, slots=True)
class Conflict:
    """One thing that raters marked differently: each one's mark of it, or None where they made none."""

    versions: tuple[Mark | None, ...]


def number(mark: Mapping[str, Any], key: str, digits: int) -> float:
    """Return a mark's number under `key`, rounded. Refuse anything that is not a number."""
    value = mark.get(key)
    if not isinstance(value, Real) or isinstance(value, bool) or not -1e12 < cast(float, value) < 1e12:
        raise AnswerError(f"its `{key}` is {quoted(value)}. Give a number.")
    return tidy(float(value), digits)


def tidy(value: float, digits: int) -> float:
    """Round a number, and make it an int if it is whole."""
    value = round(value, digits)
    return int(value) if value == int(value) else value


class Marks(Question):
    """A question that is answered with labelled marks. Each subclass supplies the geometry."""

    noun: ClassVar[str]
    shape_keys: ClassVar[tuple[str, ...]]
    derived_keys: ClassVar[tuple[str, ...]] = ()  # What exports add to a mark. It is passed over on the way in.
    matched_from: ClassVar[float] = 0.5  # The overlap from which two marks count as one, for agreement.
    grouped_from: ClassVar[float] = 0.2  # And from which an expert sees them as versions of one.
    has_tolerance = True  # One less the overlap, as a share of the union, that two marks of one thing need.
    takes_many_labels = True
    own_keys: ClassVar[tuple[str, ...]] = ("options", "attributes", "most", "on")

    def __init__(self, section: Section) -> None:
        super().__init__(section)
        self.editor = self.type
        self.labels = OptionList.read(section, 1, [self.noun])
        self.options = self.labels.entries
        self.most = section.whole("most", MAX_MARKS, least=1)
        self.attributes: dict[str, OptionList] = {}
        for table in section.sections("attributes"):
            name = table.name()
            if name in (*self.attributes, *self.shape_keys, "label"):
                table.refuse(f"the name {quoted(name)} is taken. Choose another.")
            self.attributes[name] = OptionList.read(table, can_change=False)
            table.finish()
        if self.tolerance >= 1 or self.most > MAX_MARKS:
            section.refuse(f"`tolerance` is a share below 1, and `most` is {MAX_MARKS:,} at the highest.")

    @abstractmethod
    def shape(self, mark: Mapping[str, Any]) -> Mark:
        """Check a mark's position, and return it in its stored form."""

    @abstractmethod
    def place(self, mark: Mark, subject: Content) -> Mark:
        """Return the mark as it is stored on its subject. Raise AnswerError if it lies outside."""

    @abstractmethod
    def overlaps(self, first: Sequence[Mark], second: Sequence[Mark]) -> Floats:
        """Return the intersection over union of each of the first marks with each of the second."""

    @abstractmethod
    def blend(self, marks: Sequence[Mark]) -> list[Mark]:
        """Merge the positions of several raters' marks of one thing."""

    @abstractmethod
    def where(self, mark: Mark) -> str:
        """Describe a mark's position."""

    def kind(self, mark: Mark) -> tuple[str, ...]:
        """Return a mark's label, followed by the value of each attribute."""
        return tuple(mark[key] for key in ("label", *self.attributes))

    def caption(self, mark: Mark) -> str:
        """Return a mark's label and attributes in the words that people see."""
        offered = (self.labels, *self.attributes.values())
        return " · ".join(options.caption(value) for options, value in zip(offered, self.kind(mark), strict=True))

    def in_order(self, marks: Sequence[Mark]) -> list[Mark]:
        """Return the marks without repeats, sorted by position and then by kind."""
        unique = {to_json(mark): mark for mark in marks}
        return sorted(
            unique.values(), key=lambda mark: ([mark.get(key, "") for key in self.shape_keys], self.kind(mark))
        )

    def _checked(self, mark: object) -> Mark:
        known = ["label", *self.shape_keys, *self.attributes]
        if not isinstance(mark, Mapping):
            raise AnswerError(f"it is {quoted(mark)}. Give a mapping with {listed(known)}.")
        if unknown := [key for key in mark if key not in known and key not in self.derived_keys]:
            raise AnswerError(f"it has no {quoted(unknown[0])}. {suggestion(unknown[0], known)}")
        checked = self.shape(mark)
        with_label = {"label": self.options[0].value if len(self.options) == 1 else None, **mark}
        for key, options in {"label": self.labels, **self.attributes}.items():
            if with_label.get(key) is None:
                raise AnswerError(f"its `{key}` is missing. Give one of: {listed(options.values)}.")
            checked[key] = options.check(with_label[key])
        return checked

    def check(self, value: Value) -> list[Mark]:
        if not isinstance(value, list | tuple):
            raise AnswerError(f"{quoted(value)} is not a list. Give a list of marks, or [] for none.")
        if len(value) > self.most:
            raise AnswerError(f"it has {len(value):,} marks, and takes {self.most:,} at most. Remove some.")
        checked = []
        for ordinal, mark in enumerate(value, 1):
            try:
                checked.append(self._checked(mark))
            except AnswerError as error:
                raise AnswerError(f"{self.noun} {ordinal}: {error}") from None
        return self.in_order(checked)

    def with_merges(self, value: Value) -> Value:
        return self.in_order([mark | {"label": self.labels.counts_as(mark["label"])} for mark in value])

    def labels_in(self, value: Value) -> set[str]:
        return {mark["label"] for mark in value} if isinstance(value, list) else set()

    def without_labels(self, value: Value, labels: Collection[str]) -> Value:
        return [mark for mark in value if mark["label"] not in labels] if isinstance(value, list) else value

    def fit(self, value: Value, task: Task, subject: Content | None) -> Value:
        if subject is None:
            raise AnswerError("this item has nothing to mark. Give NOT_APPLICABLE.")
        return [self.place(mark, subject) for mark in value]

    def check_change(self, value: Value, before: Value, task: Task, subject: Content | None) -> Value:
        """Check only the marks that are new, so that moving one does not check hundreds."""
        if not (isinstance(value, list) and isinstance(before, list)) or len(value) > self.most:
            return super().check_change(value, before, task, subject)
        valid_ids = set(map(id, before))
        new_marks = super().check_change([mark for mark in value if id(mark) not in valid_ids], None, task, subject)
        return self.in_order([mark for mark in value if id(mark) in valid_ids] + new_marks)

    def outside(self, mark: Mark, bounds: str) -> AnswerError:
        """Return the error for a mark that lies outside its subject."""
        return AnswerError(f"the {self.noun} at {self.where(mark)} lies outside {bounds}. Move it in.")

    def parse(self, text: str) -> Value:
        with suppress(ValueError, RecursionError):
            return json.loads(text)
        return text

    def watchable(self, value: Value) -> Value:
        if value and any(value in options.values for options in self.attributes.values()):
            return value
        return self.labels.check(value)

    def _groups(self, values: Sequence[list[Mark]]) -> list[list[Mark | None]]:
        """Return each answer's mark of each thing that was marked. The order of the answers makes no difference."""
        from annotator.stats import optimal_matching

        groups: list[list[Mark | None]] = []
        first_marks: list[Mark] = []  # The mark that opened each group.
        least_overlap = min(self.grouped_from, 1 - self.tolerance)
        for index in sorted(range(len(values)), key=lambda index: to_json(values[index])):
            marks = values[index]
            overlap = self.overlaps(first_marks, marks)
            # Between two marks in one place, the one of the same kind is meant.
            alike = optimal_matching.equal(
                [self.kind(mark) for mark in first_marks], [self.kind(mark) for mark in marks]
            )
            group_of = {
                column: row for row, column in optimal_matching.best(overlap + 0.3 * alike, overlap >= least_overlap)
            }
            for column, mark in enumerate(marks):
                if column not in group_of:
                    groups.append([None] * len(values))
                    first_marks.append(mark)
                groups[group_of.get(column, -1)][index] = mark
        return groups

    def _is_agreed(self, group: Sequence[Mark | None]) -> bool:
        marks = list(filter(None, group))
        if len(marks) < len(group) or len({self.kind(mark) for mark in marks}) > 1:
            return False
        if all(mark == marks[0] for mark in marks):
            return True
        return bool(self.overlaps(marks[:-1], marks[1:]).min() >= 1 - self.tolerance - _SLACK)

    def agree(self, values: Sequence[Value]) -> bool:
        return all(self._is_agreed(group) for pair in combinations(values, 2) for group in self._groups(pair))

    def _blended(self, marks: list[Mark]) -> tuple[list[Mark], list[Mark]]:
        """Merge marks of one thing twice: with tied votes on a label or an attribute settled each way."""
        if all(mark == marks[0] for mark in marks):
            return marks[:1], marks[:1]
        first: Mark = {}
        last: Mark = {}
        for key in ("label", *self.attributes):
            commonest = multimode(mark[key] for mark in marks)
            first[key] = min(commonest)
            last[key] = max(commonest)
        shapes = self.blend(sorted(marks, key=to_json))
        return [shape | first for shape in shapes], [shape | last for shape in shapes]

    def merge(self, values: Sequence[Value]) -> Merged:
        over_half: list[Mark] = []
        half_or_more: list[Mark] = []
        groups = [list(filter(None, group)) for group in self._groups(values)]
        # Where more marks have a majority than an answer may hold, those that most raters made stay.
        for marks in sorted(groups, key=len, reverse=True):
            if 2 * len(marks) >= len(values):
                one_way, other_way = self._blended(marks)
                half_or_more += other_way
                if 2 * len(marks) > len(values):
                    over_half += one_way
        strict = self.in_order(over_half[: self.most])
        lenient = self.in_order(half_or_more[: self.most])
        return Merged([strict] if strict == lenient else [strict, lenient], "majority")

    def common(self, values: Sequence[Value]) -> list[Mark]:
        agreed: list[Mark] = []
        for group in self._groups(values):
            if self._is_agreed(group):
                agreed += self._blended(list(filter(None, group)))[0]
        return self.in_order(agreed[: self.most])

    def conflicts(self, values: Sequence[Value]) -> list[Conflict]:
        """Return the things that the answers mark differently, by position."""

        def position(group: list[Mark | None]) -> list[Any]:
            first_mark = next(filter(None, group))
            return [first_mark.get(key, "") for key in self.shape_keys]

        disputed = [group for group in self._groups(values) if not self._is_agreed(group)]
        return [Conflict(tuple(group)) for group in sorted(disputed, key=position)]

    def datum(self, value: Value, systems: tuple[str, ...]) -> Hashable:
        return to_json(value)

    def domain(self) -> list[Any]:
        return []

    def sums(self, values: Sequence[Value], extent: tuple[float, ...]) -> Sums:
        from annotator.stats import optimal_matching

        sums: Sums = Counter()
        least_overlap = self.matched_from - _SLACK if self.matched_from >= 0.5 else self.matched_from
        for first, second in combinations(sorted(values, key=to_json), 2):
            overlap = self.overlaps(first, second)
            near = overlap >= least_overlap
            alike = optimal_matching.equal([mark["label"] for mark in first], [mark["label"] for mark in second])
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
        from annotator.stats import ratio_estimates

        return [
            ratio_estimates.share("f1", "found", "marks"),
            ratio_estimates.share("mean_iou", "iou", "pairs"),
            ratio_estimates.share("mean_dice", "dice", "pairs"),
            self._label_alpha(keys),
        ]

    @staticmethod
    def _label_alpha(keys: Sequence[str]) -> RatioFigure:
        from annotator.stats import ratio_estimates

        return ratio_estimates.nominal_alpha(
            "label_alpha", "relabelled", [key for key in keys if key.startswith("label ")]
        )

    def describe(self, value: Value) -> str:
        if not value:
            return "Nothing to mark"
        if len(value) > 2:
            return count(len(value), self.noun, "boxes" if self.noun == "box" else "")
        return "; ".join(f"{caption}: {place}"[:80] for caption, place in self.describe_marks(value))

    def describe_marks(self, value: Value) -> list[tuple[str, str]]:
        return [(self.caption(mark), mark.get("text") or self.where(mark)) for mark in value]

    def contrasts(self, first: Value, second: Value) -> set[str]:
        ways = set()
        for group in self._groups([first, second]):
            if self._is_agreed(group):
                continue
            mark, other = group
            if not (mark and other):
                ways.add(f"{self.labels.caption((mark or other or {})['label'])}, or not")
            elif self.kind(mark) == self.kind(other):
                ways.add(f"the edges of {self.labels.caption(mark['label'])}")
            else:
                captions = sorted(map(self.caption, (mark, other)))
                ways.add(against(*captions))
        return ways

    def meaning(self) -> Mapping[str, object]:
        # Frozen lists: every mark has a value for each attribute, and no record says which values were on offer.
        attributes = {name: sorted(options.values) for name, options in self.attributes.items()}
        return {
            **super().meaning(),
            "options": set(self.labels.stored_values),
            "attributes": attributes,
            "most": self.most,
        }


def by_ends(first: Sequence[Mark], second: Sequence[Mark]) -> Floats:
    """Return the intersection over union of marks on a line. Two of no length overlap if they are in one place."""
    import numpy as np

    a = np.array([(mark["start"], mark["end"]) for mark in first], dtype=float).reshape(-1, 2)
    b = np.array([(mark["start"], mark["end"]) for mark in second], dtype=float).reshape(-1, 2)
    intersection = (np.minimum(a[:, None, 1], b[:, 1]) - np.maximum(a[:, None, 0], b[:, 0])).clip(0)
    union = np.maximum(a[:, None, 1], b[:, 1]) - np.minimum(a[:, None, 0], b[:, 0])
    return np.where(union > 0, intersection / np.maximum(union, math.ulp(1)), 1.0)
