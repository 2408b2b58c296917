"""Labelled outlines on an image, in pixels of the upright image from its top left corner."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any, ClassVar

from annotator.base.errors import AnswerError
from annotator.model.settings import Kind, Level, MarkUnit
from annotator.model.tasks import Content, extent_of
from annotator.questions.boxes import DIGITS
from annotator.questions.marks import Mark, Marks, number, tidy

if TYPE_CHECKING:
    from shapely import Geometry

    from annotator.stats.distances import Floats

MAX_POINTS = 5000


def _area(mark: Mark) -> Geometry:
    import numpy as np

    return _enclosed(np.array(mark["points"], dtype=float).tobytes())


@lru_cache(maxsize=4096)  # Settling one item meets each of its outlines many times.
def _enclosed(points: bytes) -> Geometry:
    """Return the area inside an outline. One that crosses itself is taken as the pieces that it encloses."""
    import numpy as np
    import shapely

    outline = shapely.Polygon(np.frombuffer(points).reshape(-1, 2))
    return outline if outline.is_valid else shapely.make_valid(outline, method="structure", keep_collapsed=False)


def _is_flat(mark: Mark) -> bool:
    import shapely

    return bool(shapely.area(_area(mark)) < 1e-5)


class Polygons(Marks):
    """Outlines, each stored as its `points`."""

    type = "polygons"
    noun = "polygon"
    level = Level.POLYGONS
    answer_phrase = "polygons on an image"
    mark_unit = MarkUnit.PIXELS
    subject_kinds = (Kind.IMAGE,)
    shape_keys = ("points",)
    starter: ClassVar = {"options": ["Object"], "tolerance": 0.3}

    def shape(self, mark: Mapping[str, Any]) -> Mark:
        import numpy as np

        points = mark.get("points")
        if (
            not isinstance(points, list | tuple)
            or not 3 <= len(points) <= MAX_POINTS
            or not all(isinstance(point, list | tuple) and len(point) == 2 for point in points)
        ):
            raise AnswerError(f"its `points` are not a list of 3 to {MAX_POINTS:,} pairs. Give them as [[x, y], …].")
        corners = [[number({"x": x}, "x", DIGITS), number({"y": y}, "y", DIGITS)] for x, y in points]
        x, y = np.array(corners, dtype=float).T
        # The signed area is quick, but is also 0 for a figure of eight.
        if abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) < 1e-5 and _is_flat({"points": corners}):
            raise AnswerError("its points lie on one line. Give an outline that encloses something.")
        return {"points": corners}

    def place(self, mark: Mark, subject: Content) -> Mark:
        width, height = extent_of(subject)
        if beyond := [point for point in mark["points"] if not (0 <= point[0] <= width and 0 <= point[1] <= height)]:
            raise self.outside({"points": beyond}, f"its image, which is {width} by {height} pixels when upright")
        return mark

    def overlaps(self, first: Sequence[Mark], second: Sequence[Mark]) -> Floats:
        import numpy as np
        import shapely

        overlap = np.zeros((len(first), len(second)))
        if overlap.size:
            a = np.array([_area(mark) for mark in first])
            b = np.array([_area(mark) for mark in second])
            rows, columns = shapely.STRtree(b).query(a)
            intersection = shapely.area(shapely.intersection(a[rows], b[columns]))
            union = shapely.area(a[rows]) + shapely.area(b[columns]) - intersection
            overlap[rows, columns] = intersection / np.maximum(union, 1e-12)
        return overlap

    def blend(self, marks: Sequence[Mark]) -> list[Mark]:
        """Return what more than half of the marks cover: an outline for each piece of it, with any holes filled."""
        import shapely

        covered: list[Geometry] = [shapely.Polygon()] * len(marks)  # The Nth is what more than N of them cover.
        for area in map(_area, marks):
            covered = [
                shapely.union(held, shapely.intersection(below, area))
                for below, held in zip([area, *covered], covered, strict=False)
            ]
        outlines = []
        for piece in shapely.get_parts(shapely.normalize(covered[len(marks) // 2])):
            if piece.geom_type == "Polygon" and piece.area >= 1:
                points = [[tidy(x, DIGITS), tidy(y, DIGITS)] for x, y in piece.simplify(0).exterior.coords[:-1]]
                if len(points) <= MAX_POINTS:
                    outlines.append({"points": points})
        return outlines or [{"points": marks[0]["points"]}]

    def where(self, mark: Mark) -> str:
        return "({}, {})".format(*mark["points"][0])
