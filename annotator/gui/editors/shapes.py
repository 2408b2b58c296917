"""What boxes and polygons share: both are outlines with handles, on an image at any zoom."""

from collections.abc import Sequence

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF, QRegion, QTransform

from annotator.gui.editors.base import Scene
from annotator.gui.editors.mark_painting import Captions, PaintedMark, Strength, ink_on, paint_handle
from annotator.gui.editors.marks import MarksEditor
from annotator.gui.viewers.cards import ImageCard
from annotator.gui.words import tr_noop
from annotator.questions.marks import Mark

REACH = 7  # Screen pixels within which a handle is taken.
ARROWS = {"Left": QPointF(-1, 0), "Right": QPointF(1, 0), "Up": QPointF(0, -1), "Down": QPointF(0, 1)}
_EDGE_REACH = 5
_CLOSEST = 4  # Screen pixels for one of the image's, up to which a conflict is zoomed to.
_FEW_DISPUTED = 6  # With more disputed marks than this, all but the current conflict are dimmed.
_SEEN_FROM = 60  # Screen pixels that a conflict is zoomed to, at least.
_CAPTIONED_UP_TO = (
    60  # With more marks in view than this, only the selected one and the current conflict have captions.
)
_WIDTHS = {Strength.QUIET: 1.5, Strength.PLAIN: 2, Strength.DISPUTED: 2.5, Strength.CURRENT: 3.5}


def _distance(point: QPointF, side: QLineF) -> float:
    """Return how far a point is from the nearest point of a side."""
    along = side.p2() - side.p1()
    share = QPointF.dotProduct(point - side.p1(), along) / max(side.length() ** 2, 1e-9)
    return QLineF(point, side.pointAt(min(max(share, 0), 1))).length()


class ShapeEditor(MarksEditor):
    """The base of the editors that mark an image. A subclass converts between its marks and their corners."""

    adjust_hint = tr_noop("Drag its edge to move it, or a handle to reshape it. Backspace deletes it.")

    def attach(self, scene: Scene) -> None:
        super().attach(scene)
        self._outlines: dict[int, tuple[Mark, QPolygonF]] = {}
        if isinstance(scene.card, ImageCard) and not scene.card.view.image.isNull():
            self.view = scene.card.view
            self.canvas = self.view
            self.view.layers.append(self)
            self.view.setCursor(Qt.CursorShape.CrossCursor)
            self.view.setMouseTracking(True)

    def corners(self, mark: Mark) -> list[QPointF]:
        """Return the corners of a mark, on the image."""
        raise NotImplementedError

    def outlined(self, corners: Sequence[QPointF]) -> Mark:
        """Return the shape that has these corners, without a label."""
        raise NotImplementedError

    def handles(self, mark: Mark) -> list[QPointF]:
        """Return a mark's corners, and then the middle of the side after each."""
        corners = self.corners(mark)
        return corners + [(a + b) / 2 for a, b in zip(corners, corners[1:] + corners[:1], strict=True)]

    def outline(self, mark: Mark) -> QPolygonF:
        """Return a mark as a polygon, which is cached."""
        cached = self._outlines.get(id(mark))
        if cached is None:
            if len(self._outlines) > 20_000:
                self._outlines.clear()
            cached = mark, QPolygonF(self.corners(mark))  # The mark is kept, so that its id is not used again.
            self._outlines[id(mark)] = cached
        return cached[1]

    @property
    def bounds(self) -> QRectF:
        """The whole image, in the pixels that marks are made in."""
        return QRectF(QPointF(), self.view.extent)

    def to_screen(self) -> QTransform:
        """Return the transform from the image's pixels to the viewer's."""
        box = self.view.box()
        x_scale = box.width() / self.bounds.width()
        y_scale = box.height() / self.bounds.height()
        return QTransform(x_scale, 0, 0, y_scale, box.left(), box.top())

    def inside(self, point: QPointF) -> QPointF:
        """Return the nearest point inside the image, rounded as finely as the zoom lets a hand place it."""
        digits = 1 if self.to_screen().m11() >= 4 else 0
        x = min(max(point.x(), 0), self.bounds.width())
        y = min(max(point.y(), 0), self.bounds.height())
        return QPointF(round(x, digits), round(y, digits))

    def on_image(self, point: QPointF) -> QPointF:
        """Convert a point of the viewer to one inside the image."""
        return self.inside(self.to_screen().inverted()[0].map(point))

    def handle_at(self, point: QPointF) -> int | None:
        """Return the index of the selected mark's handle that is within reach of a point. Corners come first."""
        if not self.selected:
            return None
        handles = self.handles(self.selected)
        in_reach = []
        for index, handle in enumerate(handles):
            distance = (self.to_screen().map(handle) - point).manhattanLength()
            if distance <= 1.5 * REACH:
                is_midpoint = index >= len(handles) // 2
                in_reach.append((is_midpoint, distance, index))
        return min(in_reach)[2] if in_reach else None

    def covers(self, mark: Mark, point: QPointF) -> bool:
        """Tell whether a point of the viewer is inside a mark."""
        return self.outline(mark).containsPoint(self.to_screen().inverted()[0].map(point), Qt.FillRule.WindingFill)

    def on_edge(self, mark: Mark, point: QPointF) -> bool:
        """Tell whether a point of the viewer is on a mark's outline."""
        corners = [self.to_screen().map(corner) for corner in self.corners(mark)]
        sides = (QLineF(a, b) for a, b in zip(corners, corners[1:] + corners[:1], strict=True))
        return any(_distance(point, side) <= _EDGE_REACH for side in sides)

    def grips(self, point: QPointF) -> bool:
        """Tell whether a drag from a point changes the selected mark. From anywhere else it draws."""
        return self.selected is not None and (self.handle_at(point) is not None or self.on_edge(self.selected, point))

    def show_cursor(self, point: QPointF) -> None:
        """Show by the pointer's shape what a drag from a point would do."""
        if self.handle_at(point) is not None:
            self.view.setCursor(Qt.CursorShape.PointingHandCursor)
        else:
            self.view.setCursor(Qt.CursorShape.SizeAllCursor if self.grips(point) else Qt.CursorShape.CrossCursor)

    def under(self, point: QPointF, marks: Sequence[Mark]) -> list[Mark]:
        """Return the marks whose outline is at a point of the viewer, and then those around it, the smallest first."""
        transform = self.to_screen()
        found = []
        for mark in marks:
            box = transform.mapRect(self.outline(mark).boundingRect())
            if box.adjusted(-_EDGE_REACH, -_EDGE_REACH, _EDGE_REACH, _EDGE_REACH).contains(point):
                on_edge = self.on_edge(mark, point)
                if on_edge or self.covers(mark, point):
                    found.append((not on_edge, box.width() * box.height(), mark))
        return [mark for *_, mark in sorted(found, key=lambda entry: entry[:2])]

    def shifted(self, mark: Mark, by: QPointF) -> Mark:
        """Return a mark moved, as far as it stays inside the image."""
        box = self.outline(mark).boundingRect()
        x = min(max(by.x(), -box.left()), self.bounds.width() - box.right())
        y = min(max(by.y(), -box.top()), self.bounds.height() - box.bottom())
        return mark | self.outlined([corner + QPointF(x, y) for corner in self.corners(mark)])

    def _look_at(self, box: QRectF, zoom: float) -> None:
        centre = QPointF(box.center().x() / self.bounds.width(), box.center().y() / self.bounds.height())
        self.view.look_at(zoom, centre)

    def reveal(self, mark: Mark) -> None:
        box = self.outline(mark).boundingRect()
        shown = self.to_screen().mapRect(box)
        if not QRectF(self.view.rect()).adjusted(-1, -1, 1, 1).contains(shown):
            factor = min(0.8 * self.view.width() / shown.width(), 0.8 * self.view.height() / shown.height(), 1)
            self._look_at(box, max(self.view.zoom * factor, 1))

    def show_versions(self, marks: Sequence[Mark]) -> None:
        """Show the whole image, or zoom in where the versions would be too small to judge."""
        box = QRectF() if marks else self.bounds
        for mark in marks:
            box = box.united(self.outline(mark).boundingRect())
        fitted_scale = self.to_screen().m11() / self.view.zoom
        scale = min(_SEEN_FROM / max(box.width(), box.height()), _CLOSEST)
        self._look_at(box, max(scale / fitted_scale, 1))

    def in_the_middle(self) -> list[QPointF]:
        """Return the corners of a rectangle in the middle of what is in view."""
        seen = self.to_screen().inverted()[0].mapRect(QRectF(self.view.rect())).intersected(self.bounds)
        box = seen.adjusted(seen.width() * 0.4, seen.height() * 0.4, -seen.width() * 0.4, -seen.height() * 0.4)
        return [self.inside(corner) for corner in (box.topLeft(), box.topRight(), box.bottomRight(), box.bottomLeft())]

    def begin(self) -> None:
        self.put(self.outlined(self.in_the_middle()))

    def stretched(self, mark: Mark, by: QPointF) -> Mark:
        """Return a mark resized, with its top left corner where it is."""
        box = self.outline(mark).boundingRect()
        end = self.inside(box.bottomRight() + by)
        x_scale = max(end.x() - box.left(), 1) / box.width()
        y_scale = max(end.y() - box.top(), 1) / box.height()
        offsets = (corner - box.topLeft() for corner in self.corners(mark))
        return mark | self.outlined(
            [box.topLeft() + QPointF(offset.x() * x_scale, offset.y() * y_scale) for offset in offsets]
        )

    def press(self, key: str) -> bool:
        *modifiers, arrow = key.split("+")
        if not self.selected or arrow not in ARROWS or "Shift" in modifiers:
            return super().press(key)
        by = ARROWS[arrow] * (10 if "Ctrl" in modifiers else 1)
        change = self.stretched if "Alt" in modifiers else self.shifted
        self.put(change(self.selected, by), self.selected)
        return True

    def paint(self, painter: QPainter) -> None:
        transform = self.to_screen()
        seen = QRectF(self.view.rect())
        shown = []
        for look in self.drawn():
            shape = transform.map(self.outline(look.mark))
            if shape.boundingRect().adjusted(-1, -1, 1, 1).intersects(seen):
                shown.append((look, shape))
        foremost = [(look, shape) for look, shape in shown if look.selected or look.strength is Strength.CURRENT]
        others = [(look, shape) for look, shape in shown if not look.selected and look.strength < Strength.CURRENT]
        captioned = shown
        painter.setBrush(Qt.BrushStyle.NoBrush)
        if len(shown) > _CAPTIONED_UP_TO:  # Pens wider than a pixel are many times slower, which shows in a crowd.
            captioned = foremost
            for look, shape in others:
                painter.setPen(QPen(QColor(look.color), 1))
                painter.drawPolygon(shape)
        else:
            self._paint_shapes(painter, others)
        disputed = sum(look.strength >= Strength.DISPUTED for look, _ in shown)
        if disputed > _FEW_DISPUTED and any(look.strength is Strength.CURRENT for look, _ in foremost):
            captioned = foremost
            self._dim_around(painter, [shape for _, shape in foremost])
        self._paint_shapes(painter, foremost)
        boxes = [(look, shape.boundingRect().adjusted(-1, -1, 1, 1)) for look, shape in captioned]
        Captions(painter, seen, 18).paint(boxes)
        if selected := self.dragged or self.selected:
            handles = self.handles(selected)
            for index, handle in enumerate(handles):
                paint_handle(painter, transform.map(handle), 3.5 if index < len(handles) // 2 else 2.5)

    def _dim_around(self, painter: QPainter, shapes: list[QPolygonF]) -> None:
        dimmed = QRegion(self.view.box().intersected(QRectF(self.view.rect())).toRect())
        for shape in shapes:
            dimmed -= QRegion(shape.boundingRect().toRect())
        painter.save()
        painter.setClipRegion(dimmed)
        painter.fillRect(self.view.rect(), QColor(0, 0, 0, 80))
        painter.restore()

    @staticmethod
    def _paint_shapes(painter: QPainter, shapes: list[tuple[PaintedMark, QPolygonF]]) -> None:
        """Paint outlines, each on a halo that shows it on any picture. Halos go first, so that none hides a line."""
        for look, shape in shapes:
            halo = QColor(ink_on(look.color))
            halo.setAlpha(130 if look.strength in (Strength.QUIET, Strength.DISPUTED) else 255)
            if look.selected or look.strength is Strength.PLAIN:
                painter.setBrush(look.fill(70 if look.selected else 30))
            painter.setPen(QPen(halo, _WIDTHS[look.strength] + 1.5))
            painter.drawPolygon(shape)
            painter.setBrush(Qt.BrushStyle.NoBrush)
        for look, shape in shapes:
            painter.setPen(look.pen(_WIDTHS[look.strength]))
            painter.drawPolygon(shape)
