"""Draws, moves and resizes boxes."""

from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QMouseEvent, QPolygonF

from annotator.gui.editors.shapes import ShapeEditor
from annotator.gui.words import tr_noop
from annotator.questions.marks import Mark

# The sides that each handle moves: the corners from the top left, and then the sides from the top.
_SIDES = ("Left Top", "Right Top", "Right Bottom", "Left Bottom", "Top", "Right", "Bottom", "Left")


class BoxEditor(ShapeEditor):
    """Draws a box with a drag, and resizes one by its handles."""

    hint = tr_noop("Drag to draw a box. Arrows nudge the selected one, and resize it with Alt.")

    def corners(self, mark: Mark) -> list[QPointF]:
        box = QRectF(mark["x"], mark["y"], mark["width"], mark["height"])
        return [box.topLeft(), box.topRight(), box.bottomRight(), box.bottomLeft()]

    def outlined(self, corners: Sequence[QPointF]) -> Mark:
        box = QPolygonF(list(corners)).boundingRect()
        return {"x": box.x(), "y": box.y(), "width": box.width(), "height": box.height()}

    def pressed(self, event: QMouseEvent) -> None:
        self.down = event.position()
        self._selected_before = self.selected
        self._handle = self.handle_at(self.down)
        if self._handle is None and not (self.selected and self.covers(self.selected, self.down)):
            self.select(None)

    def moved(self, point: QPointF, *, held: bool) -> None:
        if not held or (not self.dragged and (point - self.down).manhattanLength() < 4):
            return
        start = self.on_image(self.down)
        here = self.on_image(point)
        if not self.selected:
            self.dragged = self.kind | self.outlined([start, here])
        elif self._handle is None:
            self.dragged = self.shifted(self.selected, here - start)
        else:
            box = QRectF(self.outline(self.selected).boundingRect())
            for side in _SIDES[self._handle].split():
                getattr(box, f"set{side}")(here.x() if side in ("Left", "Right") else here.y())
            self.dragged = self.selected | self.outlined([box.topLeft(), box.bottomRight()])
        self.redraw()

    def released(self, point: QPointF) -> None:
        if self.dragged:
            super().released(point)
        elif self._handle is None:
            self.select_next(point, self._selected_before)
