"""A number from `min` to `max`: points with captions, or a slider."""

import math
import unicodedata
from bisect import bisect
from collections.abc import Mapping, Sequence
from itertools import pairwise
from numbers import Real
from statistics import fmean, median
from typing import ClassVar

from annotator.base.errors import AnswerError
from annotator.base.messages import Cure
from annotator.base.words import quoted
from annotator.model.settings import Better, Level, Rule, ValueType
from annotator.model.settings_reader import Section
from annotator.model.values import Value
from annotator.questions.base import Merged, Option, Question

MAX_POINTS = 11
MAX_STEPS = 10_000
_SLACK = 1e-9  # For steps such as 0.1, which floats cannot hold.


def _plain(number: float) -> float:
    """Round off a float's error, and make the number an int if it is whole."""
    number = round(number, 9)
    return int(number) if number == int(number) else number


def _read_better(section: Section) -> Better | None:
    """Read `better`, the good end of a scale. Return None if it is not declared."""
    if section.get("good") is not None:
        cure = Cure(
            '`good` is for a choice. Give a scale `better = "higher"` or `better = "lower"` instead.',
            window="Only a choice has good options. Say which end of the scale is better instead.",
        )
        section.refuse(cure)
    if section.get("better") is None:
        return None
    return section.member("better", Better, section.get("better"))


class Scale(Question):
    """A question that is answered with one of evenly spaced numbers."""

    type = "scale"
    answer_phrase = "a rating on a scale"
    value_type = ValueType.NUMBER
    own_keys = ("min", "max", "step", "slider", "captions", "merge", "better")
    starter: ClassVar = {"min": 1, "max": 5}
    has_tolerance = True  # How far apart the highest and the lowest answer may be.
    can_repeat = True

    def __init__(self, section: Section) -> None:
        super().__init__(section)
        self.min = _plain(section.number("min"))
        self.max = _plain(section.number("max"))
        self.step = _plain(section.number("step", 1, least=1e-6))
        steps = (self.max - self.min) / self.step
        if not 1 <= round(steps) <= MAX_STEPS or abs(steps - round(steps)) > _SLACK:
            section.refuse(f"`max` must lie a whole number of steps above `min`, from 1 to {MAX_STEPS:,} of them.")
        self.points = [_plain(self.min + n * self.step) for n in range(round(steps) + 1)]
        self.slider = section.switch("slider", len(self.points) > MAX_POINTS)
        if not self.slider and len(self.points) > MAX_POINTS:
            section.refuse(f"a scale shows {MAX_POINTS} points at most. Set `slider = true`, or narrow it.")
        self.editor = "slider" if self.slider else "one_of"
        self.level = Level.INTERVAL if self.slider else Level.ORDINAL
        self.captions: dict[float, str] = {}
        self.captions = self._read_captions(section)
        if not self.slider:
            self.options = tuple(Option(point, self.describe(point)) for point in self.points)
        self.better = _read_better(section)
        rules = [Rule.MEAN, Rule.MEDIAN, Rule.WORST]
        if not self.slider:
            rules.append(Rule.VOTES)
        self.read_rule(section, *rules)

    def _read_captions(self, section: Section) -> dict[float, str]:
        captions = section.get("captions", {})
        if isinstance(captions, list) and len(captions) == len(self.points):
            captions = dict(zip(map(str, self.points), captions, strict=True))
        if not isinstance(captions, Mapping) or not all(isinstance(caption, str) for caption in captions.values()):
            section.refuse(f'`captions` needs a text for each point, or a table such as {{ "{self.min}" = "Bad" }}.')
        try:
            return {self.check(self.parse(str(point))): caption for point, caption in captions.items()}
        except AnswerError as error:
            section.refuse(f"in `captions`, {error}")

    def check(self, value: Value) -> float:
        is_number = isinstance(value, Real) and not isinstance(value, bool)
        if is_number and self.min - _SLACK <= value <= self.max + _SLACK:
            point = self.points[round((float(value) - self.min) / self.step)]
            if math.isclose(point, float(value), abs_tol=_SLACK):
                return point
        steps = "" if self.step == 1 else f" in steps of {self.step}"
        raise AnswerError(f"{quoted(value)} is not on the scale. Give a number from {self.min} to {self.max}{steps}.")

    def parse(self, text: str) -> Value:
        try:
            plain = unicodedata.normalize("NFKC", text).replace("\N{MINUS SIGN}", "-")
            return float(plain.replace(",", ".") if self.step % 1 else plain)
        except ValueError:
            wanted = text.strip().casefold()
            return next((point for point, caption in self.captions.items() if caption.casefold() == wanted), text)

    def gaps(self, values: Sequence[Value]) -> tuple[tuple[float, float], ...]:
        return tuple((low, high) for low, high in pairwise(self.points) if low in values and high in values)

    def agree(self, values: Sequence[Value]) -> bool:
        return bool(max(values) - min(values) <= self.tolerance + _SLACK)

    def merge(self, values: Sequence[Value]) -> Merged:
        if self.rule is Rule.VOTES:
            return super().merge(values)
        if self.rule is Rule.WORST:
            lowest = self.with_lowest_credit(values)
            worst = min(lowest) if self.better is Better.HIGHER else max(lowest)
            return Merged([worst], Rule.WORST.value)
        if self.rule is Rule.MEAN:
            return Merged([_plain(fmean(values))], Rule.MEAN.value)
        return Merged([_plain(median(values))], Rule.MEDIAN.value)

    def default_credits(self) -> Mapping[Value, float]:
        """Return credits that rise evenly from the bad end. That is the lower end, unless `better` says otherwise."""
        worst_first = self.points[::-1] if self.better is Better.LOWER else self.points
        return {point: place / (len(self.points) - 1) for place, point in enumerate(worst_first)}

    def credit_from(self, value: Value, credits: Mapping[Value, float]) -> float:
        """Return a point's credit. That of a mean lies between the credits of the points around it."""
        if value in credits:
            return credits[value]
        above = min(max(bisect(self.points, value), 1), len(self.points) - 1)
        low = self.points[above - 1]
        high = self.points[above]
        return float(credits[low] + (credits[high] - credits[low]) * (value - low) / (high - low))

    def offered_numbers(self) -> Sequence[float]:
        return self.points

    def captioned_numbers(self) -> Sequence[float]:
        return list(dict.fromkeys([*self.captions, self.min, self.max]))

    def describe(self, value: Value) -> str:
        return f"{_plain(round(value, 6))} {self.captions.get(value, '')}".strip()

    def contrasts(self, first: Value, second: Value) -> set[str]:
        if not self.slider:
            return super().contrasts(first, second)
        is_far = 10 * abs(first - second) > self.max - self.min
        return {f"{'more than' if is_far else 'up to'} a tenth of the scale apart"}

    def meaning(self) -> Mapping[str, object]:
        return {**super().meaning(), "min": self.min, "max": self.max, "step": self.step, "slider": self.slider}
