"""What boxes and polygons share: both are outlines with handles, on an image at any zoom."""

from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF, QTransform

from annotator.gui.editors.base import Scene
from annotator.gui.editors.marks import INK, MarksEditor, raters_pen, tag
from annotator.gui.viewers.cards import ImageCard
from annotator.questions.marks import Mark

REACH = 7  # Screen pixels within which a handle is taken.
ARROWS = {"Left": QPointF(-1, 0), "Right": QPointF(1, 0), "Up": QPointF(0, -1), "Down": QPointF(0, 1)}
_SEEN_FROM = 110  # Screen pixels that a conflict is zoomed to, at least.
_TAGGED_FROM = 60  # With more marks in view than this, only the selected one has its tag.


class ShapeEditor(MarksEditor):
    def attach(self, scene: Scene) -> None:
        super().attach(scene)
        self._outlines: dict[int, tuple[Mark, QPolygonF]] = {}
        self.down = QPointF()  # Where the button went down, on the screen.
        if isinstance(scene.card, ImageCard) and not scene.card.view.image.isNull():
            self.canvas = self.view = scene.card.view
            self.view.layers.append(self)
            self.view.setCursor(Qt.CursorShape.CrossCursor)
            self.view.setMouseTracking(True)

    def corners(self, mark: Mark) -> list[QPointF]:
        raise NotImplementedError

    def outlined(self, corners: Sequence[QPointF]) -> Mark:
        raise NotImplementedError

    def handles(self, mark: Mark) -> list[QPointF]:
        """The corners, and then the middle of the side after each."""
        corners = self.corners(mark)
        return corners + [(a + b) / 2 for a, b in zip(corners, corners[1:] + corners[:1], strict=True)]

    def outline(self, mark: Mark) -> QPolygonF:
        held = self._outlines.get(id(mark))
        if held is None:
            if len(self._outlines) > 20_000:
                self._outlines.clear()
            held = self._outlines[id(mark)] = mark, QPolygonF(self.corners(mark))  # The mark is held so that its id is.
        return held[1]

    @property
    def bounds(self) -> QRectF:
        return QRectF(QPointF(), self.view.extent)

    def to_screen(self) -> QTransform:
        box = self.view.box()
        across = box.width() / self.bounds.width()
        down = box.height() / self.bounds.height()
        return QTransform(across, 0, 0, down, box.left(), box.top())

    def inside(self, point: QPointF) -> QPointF:
        """A point of the image, as fine as the zoom lets a hand place it."""
        digits = int(self.to_screen().m11() >= 4)
        x = min(max(point.x(), 0), self.bounds.width())
        y = min(max(point.y(), 0), self.bounds.height())
        return QPointF(round(x, digits), round(y, digits))

    def on_image(self, point: QPointF) -> QPointF:
        return self.inside(self.to_screen().inverted()[0].map(point))

    def handle_at(self, point: QPointF) -> int | None:
        places = [self.to_screen().map(handle) for handle in self.handles(self.selected)] if self.selected else []
        near = [
            (at >= len(places) // 2, (place - point).manhattanLength(), at)
            for at, place in enumerate(places)
            if (place - point).manhattanLength() <= 1.5 * REACH
        ]
        return min(near)[2] if near else None

    def covers(self, mark: Mark, point: QPointF) -> bool:
        return self.outline(mark).containsPoint(self.to_screen().inverted()[0].map(point), Qt.FillRule.WindingFill)

    def under(self, point: QPointF) -> list[Mark]:
        """The smallest first."""
        sizes = ((self.outline(mark).boundingRect(), mark) for mark in self.marks if self.covers(mark, point))
        return [mark for _, mark in sorted(sizes, key=lambda one: one[0].width() * one[0].height())]

    def select_next(self, point: QPointF, before: Mark | None) -> None:
        under = self.under(point)
        self.select(under[(under.index(before) + 1) % len(under) if before in under else 0] if under else None)

    def shifted(self, mark: Mark, by: QPointF) -> Mark:
        box = self.outline(mark).boundingRect()
        x = min(max(by.x(), -box.left()), self.bounds.width() - box.right())
        y = min(max(by.y(), -box.top()), self.bounds.height() - box.bottom())
        return mark | self.outlined([corner + QPointF(x, y) for corner in self.corners(mark)])

    def reveal(self, mark: Mark) -> None:
        box = self.outline(mark).boundingRect()
        shown = self.to_screen().mapRect(box)
        closer = max(_SEEN_FROM / max(shown.width(), shown.height()), 1) if self.conflicts else 1
        further = min(0.8 * self.view.width() / shown.width(), 0.8 * self.view.height() / shown.height(), closer)
        if further != 1 or not QRectF(self.view.rect()).contains(shown):
            self.view.look_at(
                self.view.zoom * further,
                QPointF(box.center().x() / self.bounds.width(), box.center().y() / self.bounds.height()),
            )

    def in_the_middle(self) -> list[QPointF]:
        """The corners of a rectangle in the middle of what is in view."""
        seen = self.to_screen().inverted()[0].mapRect(QRectF(self.view.rect())).intersected(self.bounds)
        box = seen.adjusted(seen.width() * 0.4, seen.height() * 0.4, -seen.width() * 0.4, -seen.height() * 0.4)
        return [self.inside(one) for one in (box.topLeft(), box.topRight(), box.bottomRight(), box.bottomLeft())]

    def begin(self) -> None:
        self.put(self.outlined(self.in_the_middle()))

    def stretched(self, mark: Mark, by: QPointF) -> Mark:
        """With its top left corner where it is."""
        box = self.outline(mark).boundingRect()
        end = self.inside(box.bottomRight() + by)
        across = max(end.x() - box.left(), 1) / box.width()
        down = max(end.y() - box.top(), 1) / box.height()
        away = (corner - box.topLeft() for corner in self.corners(mark))
        return mark | self.outlined([box.topLeft() + QPointF(one.x() * across, one.y() * down) for one in away])

    def press(self, key: str) -> bool:
        *held, arrow = key.split("+")
        if not self.selected or arrow not in ARROWS or "Shift" in held:
            return super().press(key)
        by = ARROWS[arrow] * (10 if "Ctrl" in held else 1)
        self.put((self.stretched if "Alt" in held else self.shifted)(self.selected, by), self.selected)
        return True

    def paint(self, painter: QPainter) -> None:
        transform = self.to_screen()
        seen = QRectF(self.view.rect())
        shown = [
            (mark, chosen, shape)
            for mark, chosen in self.drawn()
            if (shape := transform.map(self.outline(mark))).boundingRect().adjusted(-1, -1, 1, 1).intersects(seen)
        ]
        crowded = len(shown) > _TAGGED_FROM
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for mark, chosen, shape in shown:
            fill = QColor(self.hue(mark))
            fill.setAlpha(70 if chosen else 30)
            # Pens wider than a pixel are many times slower, which shows in a crowd.
            for color, width in ((INK, 3.5), (self.hue(mark), 2)) if chosen or not crowded else ((self.hue(mark), 1),):
                painter.setPen(QPen(QColor(color), width))
                painter.drawPolygon(shape)
            if chosen or not crowded:
                painter.setBrush(fill)
                painter.setPen(Qt.PenStyle.NoPen)
                painter.drawPolygon(shape)
                painter.setBrush(Qt.BrushStyle.NoBrush)
        theirs = self.theirs()
        for rater, mark, current in theirs:
            shape = transform.map(self.outline(mark))
            if shape.boundingRect().intersects(seen):
                if current:
                    painter.setPen(QPen(QColor(INK), 4))
                    painter.drawPolygon(shape)
                painter.setPen(raters_pen(rater, "#ffffff", 2 if current else 1))
                painter.drawPolygon(shape)
        for mark, chosen, shape in shown:
            if chosen or not crowded:
                tag(
                    painter,
                    shape.boundingRect().topLeft() - QPointF(1, 1),
                    self.rules.caption(mark),
                    self.hue(mark),
                    strong=chosen,
                )
            if chosen:
                self._paint_handles(painter, [transform.map(handle) for handle in self.handles(mark)])
        disputed = self.disputed()
        for rater, mark, current in sorted(theirs, key=lambda one: one[2]):
            if current or (len(disputed) <= _TAGGED_FROM and mark in disputed):
                box = transform.map(self.outline(mark)).boundingRect()
                corner = box.bottomLeft() + (QPointF(0, 15 * (rater + 1)) if current else QPointF(15 * rater, 0))
                if seen.intersects(box):
                    corner.setY(min(corner.y(), seen.bottom() - 15 * (len(self.votes) - 1 - rater) * current))
                    tag(
                        painter,
                        corner,
                        f"{rater + 1}" + f": {self.rules.caption(mark)}" * current,
                        "#ffffff",
                        strong=current,
                    )

    @staticmethod
    def _paint_handles(painter: QPainter, handles: list[QPointF]) -> None:
        painter.setPen(QColor(INK))
        painter.setBrush(QColor("#ffffff"))
        for at, handle in enumerate(handles):
            reach = 3.5 if at < len(handles) // 2 else 2
            painter.drawRect(QRectF(handle - QPointF(reach, reach), handle + QPointF(reach, reach)))
