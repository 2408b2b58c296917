"""Labelled rectangles on an image, in pixels of the upright image from its top left corner."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import TYPE_CHECKING, Any, ClassVar

from annotator.base.errors import AnswerError
from annotator.base.messages import Message
from annotator.model.settings import Kind, Level, MarkUnit
from annotator.model.tasks import Content, extent_of
from annotator.questions.marks import Mark, Marks, number, tidy

if TYPE_CHECKING:
    from annotator.stats.distances import Floats


DIGITS = 2
ROUNDING = 0.011  # Two rounded numbers may add up to this much past an edge.


class Boxes(Marks):
    """Rectangles, each stored as `x`, `y`, `width` and `height`."""

    type = "boxes"
    noun = "box"
    level = Level.BOXES
    answer_phrase = "boxes on an image"
    mark_unit = MarkUnit.PIXELS
    subject_kinds = (Kind.IMAGE,)
    shape_keys = ("x", "y", "width", "height")
    starter: ClassVar = {"options": ["Object"], "tolerance": 0.3}

    def shape(self, mark: Mapping[str, Any]) -> Mark:
        shape = {key: number(mark, key, DIGITS) for key in self.shape_keys}
        if shape["width"] <= 0 or shape["height"] <= 0:
            raise AnswerError("it has no area. Give a `width` and a `height` above 0.")
        return shape

    def place(self, mark: Mark, subject: Content) -> Mark:
        width, height = extent_of(subject)
        beyond = max(mark["x"] + mark["width"] - width, mark["y"] + mark["height"] - height)
        if min(mark["x"], mark["y"]) < 0 or beyond > ROUNDING:
            raise self.outside(mark, f"its image, which is {width} by {height} pixels when upright")
        return mark

    def _as_array(self, marks: Sequence[Mark]) -> Floats:
        import numpy as np

        return np.array([[mark[key] for key in self.shape_keys] for mark in marks], dtype=float).reshape(-1, 4)

    def overlaps(self, first: Sequence[Mark], second: Sequence[Mark]) -> Floats:
        import numpy as np

        a = self._as_array(first)[:, None]
        b = self._as_array(second)
        sides = np.minimum(a[..., :2] + a[..., 2:], b[:, :2] + b[:, 2:]) - np.maximum(a[..., :2], b[:, :2])
        intersection = sides.clip(0).prod(axis=-1)
        return np.asarray(intersection / (a[..., 2:].prod(axis=-1) + b[:, 2:].prod(axis=-1) - intersection))

    def blend(self, marks: Sequence[Mark]) -> list[Mark]:
        blended = {}
        for corner, side in (("x", "width"), ("y", "height")):
            blended[corner] = tidy(fmean(mark[corner] for mark in marks), DIGITS)
            length = fmean(mark[corner] + mark[side] for mark in marks) - blended[corner]
            blended[side] = max(tidy(length, DIGITS), 10**-DIGITS)
        return [{key: blended[key] for key in self.shape_keys}]

    def where(self, mark: Mark) -> str:
        right = tidy(mark["x"] + mark["width"], DIGITS)
        bottom = tidy(mark["y"] + mark["height"], DIGITS)
        return Message("({0}, {1}) to ({2}, {3})", mark["x"], mark["y"], right, bottom)
