"""What boxes and polygons share: both are outlines with handles, on an image at any zoom."""

from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF, QTransform

from annotator.gui.editors.base import Scene
from annotator.gui.editors.marks import INK, MarksEditor, next_in_turn, raters_pen, tag
from annotator.gui.viewers.cards import ImageCard
from annotator.questions.marks import Mark

REACH = 7  # Screen pixels within which a handle is taken.
ARROWS = {"Left": QPointF(-1, 0), "Right": QPointF(1, 0), "Up": QPointF(0, -1), "Down": QPointF(0, 1)}
_SEEN_FROM = 110  # Screen pixels that a conflict is zoomed to, at least.
_TAGGED_FROM = 60  # With more marks in view than this, only the selected one has its tag.


class ShapeEditor(MarksEditor):
    """The base of the editors that mark an image. A subclass converts between its marks and their corners."""

    def attach(self, scene: Scene) -> None:
        super().attach(scene)
        self._outlines: dict[int, tuple[Mark, QPolygonF]] = {}
        self.down = QPointF()  # Where the button went down, on the screen.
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

    def under(self, point: QPointF) -> list[Mark]:
        """Return the marks at a point of the viewer, the smallest first."""

        def area(mark: Mark) -> float:
            box = self.outline(mark).boundingRect()
            return box.width() * box.height()

        return sorted((mark for mark in self.marks if self.covers(mark, point)), key=area)

    def select_next(self, point: QPointF, previous: Mark | None) -> None:
        """Select the next of the marks at a point, after the one that was selected."""
        self.select(next_in_turn(self.under(point), previous))

    def shifted(self, mark: Mark, by: QPointF) -> Mark:
        """Return a mark moved, as far as it stays inside the image."""
        box = self.outline(mark).boundingRect()
        x = min(max(by.x(), -box.left()), self.bounds.width() - box.right())
        y = min(max(by.y(), -box.top()), self.bounds.height() - box.bottom())
        return mark | self.outlined([corner + QPointF(x, y) for corner in self.corners(mark)])

    def reveal(self, mark: Mark) -> None:
        box = self.outline(mark).boundingRect()
        shown = self.to_screen().mapRect(box)
        wanted_zoom = max(_SEEN_FROM / max(shown.width(), shown.height()), 1) if self.conflicts else 1
        zoom_factor = min(
            0.8 * self.view.width() / shown.width(), 0.8 * self.view.height() / shown.height(), wanted_zoom
        )
        if zoom_factor != 1 or not QRectF(self.view.rect()).contains(shown):
            self.view.look_at(
                self.view.zoom * zoom_factor,
                QPointF(box.center().x() / self.bounds.width(), box.center().y() / self.bounds.height()),
            )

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
        for mark, selected in self.drawn():
            shape = transform.map(self.outline(mark))
            if shape.boundingRect().adjusted(-1, -1, 1, 1).intersects(seen):
                shown.append((mark, selected, shape))
        crowded = len(shown) > _TAGGED_FROM
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for mark, selected, shape in shown:
            if selected or not crowded:
                self._paint_shape(painter, shape, self.hue(mark), selected=selected)
            else:  # Pens wider than a pixel are many times slower, which shows in a crowd.
                painter.setPen(QPen(QColor(self.hue(mark)), 1))
                painter.drawPolygon(shape)
        self._paint_raters_outlines(painter, transform, seen)
        for mark, selected, shape in shown:
            if selected or not crowded:
                corner = shape.boundingRect().topLeft() - QPointF(1, 1)
                tag(painter, corner, self.rules.caption(mark), self.hue(mark), strong=selected)
            if selected:
                self._paint_handles(painter, [transform.map(handle) for handle in self.handles(mark)])
        self._paint_raters_tags(painter, transform, seen)

    @staticmethod
    def _paint_shape(painter: QPainter, shape: QPolygonF, hue: str, *, selected: bool) -> None:
        for color, width in ((INK, 3.5), (hue, 2)):
            painter.setPen(QPen(QColor(color), width))
            painter.drawPolygon(shape)
        fill = QColor(hue)
        fill.setAlpha(70 if selected else 30)
        painter.setBrush(fill)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.drawPolygon(shape)
        painter.setBrush(Qt.BrushStyle.NoBrush)

    def _paint_raters_outlines(self, painter: QPainter, transform: QTransform, seen: QRectF) -> None:
        for rater, mark, current in self.raters_marks():
            shape = transform.map(self.outline(mark))
            if shape.boundingRect().intersects(seen):
                if current:
                    painter.setPen(QPen(QColor(INK), 4))
                    painter.drawPolygon(shape)
                painter.setPen(raters_pen(rater, "#ffffff", 2 if current else 1))
                painter.drawPolygon(shape)

    def _paint_raters_tags(self, painter: QPainter, transform: QTransform, seen: QRectF) -> None:
        """Number the disputed marks by their raters. Those of the current conflict go on top, with their labels."""
        disputed = self.disputed()
        for rater, mark, current in sorted(self.raters_marks(), key=lambda entry: entry[2]):
            if not (current or (len(disputed) <= _TAGGED_FROM and mark in disputed)):
                continue
            box = transform.map(self.outline(mark)).boundingRect()
            if not seen.intersects(box):
                continue
            if current:
                corner = box.bottomLeft() + QPointF(0, 15 * (rater + 1))
                lowest = seen.bottom() - 15 * (len(self.votes) - 1 - rater)
                caption = f"{rater + 1}: {self.rules.caption(mark)}"
            else:
                corner = box.bottomLeft() + QPointF(15 * rater, 0)
                lowest = seen.bottom()
                caption = f"{rater + 1}"
            corner.setY(min(corner.y(), lowest))
            tag(painter, corner, caption, "#ffffff", strong=current)

    @staticmethod
    def _paint_handles(painter: QPainter, handles: list[QPointF]) -> None:
        painter.setPen(QColor(INK))
        painter.setBrush(QColor("#ffffff"))
        for index, handle in enumerate(handles):
            reach = 3.5 if index < len(handles) // 2 else 2
            painter.drawRect(QRectF(handle - QPointF(reach, reach), handle + QPointF(reach, reach)))
