"""How marks look on a viewer: their strength, their pens, and captions that keep clear of each other."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import partial

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from annotator.gui import theme
from annotator.questions.marks import Mark

INK = "#14171c"
PAPER = "#ffffff"
SLATE = "#566074"  # Of marks that need no decision.
# Dark, so that they differ from the labels' colours. A rater also has a number, and dashes of their own.
_RATER_COLORS = ("#c2410c", "#7c3aed", "#0e7490", "#be185d", "#3f6212", "#1d4ed8")
_DASHES: tuple[list[float], ...] = ([], [2.5, 1.5], [1, 1], [5, 1.5, 1, 1.5], [7, 2], [1, 1, 1, 3])
_FARTHEST = 8  # Rows of captions between a mark and its own.
_CROWD = 40  # Among more marks in view, an undisputed one has its caption at its corner, or none.


class Strength(IntEnum):
    """How strongly a mark is drawn. Stronger ones lie on top, and get the better places for their captions."""

    QUIET = 0  # Raters agree on it.
    PLAIN = 1
    DISPUTED = 2
    CURRENT = 3  # It is part of the conflict that is being decided.


@dataclass(frozen=True, slots=True)
class PaintedMark:
    """A mark as it is to be painted."""

    mark: Mark
    caption: str
    color: str
    strength: Strength = Strength.PLAIN
    rater: int | None = None  # Whose version it is, counted from 1, while it is no part of the answer.
    selected: bool = False

    @property
    def rank(self) -> tuple[bool, Strength]:
        """The order of painting."""
        return self.selected, self.strength

    def pen(self, width: float) -> QPen:
        """Return a pen of the mark's colour, with its rater's dashes."""
        pen = QPen(QColor(self.color), width, c=Qt.PenCapStyle.FlatCap, j=Qt.PenJoinStyle.MiterJoin)
        if self.rater and (dashes := _DASHES[(self.rater - 1) % len(_DASHES)]):
            pen.setDashPattern(dashes)
        return pen

    def fill(self, alpha: int) -> QColor:
        """Return the mark's colour with an opacity from 0 to 255."""
        color = QColor(self.color)
        color.setAlpha(alpha)
        return color


def rater_color(rater: int) -> str:
    """Return the colour that stands for a rater, counted from 1."""
    return _RATER_COLORS[(rater - 1) % len(_RATER_COLORS)]


def ink_on(color: str) -> str:
    """Return the colour in which text can be read on another."""
    face = QColor(color)
    return INK if 0.299 * face.red() + 0.587 * face.green() + 0.114 * face.blue() > 140 else PAPER


class Captions:
    """Paints the captions of one viewer, each as near to its mark as it can stand without covering another."""

    def __init__(self, painter: QPainter, view: QRectF, height: int = 14, *, between_lines: bool = False) -> None:
        """Start with no captions. Those `between_lines` of a text move only sideways, so that they cover no words."""
        self._between_lines = between_lines
        self._painter = painter
        self._view = view
        self._height = height
        self.boxes: list[QRectF] = []

    def paint(self, placed: Sequence[tuple[PaintedMark, QRectF]]) -> None:
        """Caption marks, each with its box on the viewer.

        Other captions keep off the current conflict. An agreed mark goes without where there is no room by it.
        """
        painter = self._painter
        current = [box for look, box in placed if look.strength is Strength.CURRENT]
        captions = []
        for look, box in sorted(placed, key=lambda entry: (entry[0].rank, -entry[1].left()), reverse=True):
            self._set_font(look)
            width = painter.fontMetrics().horizontalAdvance(look.caption) + 8
            foremost = look.selected or look.strength is Strength.CURRENT
            rows = 1 if look.strength is Strength.QUIET and not foremost else _FARTHEST
            avoided = [] if foremost else current
            places: Iterable[QRectF] = self._places(box, width, rows)
            if len(placed) > _CROWD and look.strength < Strength.DISPUTED and not foremost:
                places = [self._in_view(box.left(), box.top() - self._height, width)]
            elif look.strength >= Strength.DISPUTED and not self._between_lines:
                others = [other for _, other in placed if other is not box]
                places = sorted([*places, *self._inside(box, width)], key=partial(_drawbacks, box, avoided, others))
                avoided = []
            taken = self.boxes + avoided
            for place in places:
                if not any(map(place.adjusted(0.1, 0.1, -0.1, -0.1).intersects, taken)):
                    self.boxes.append(place)
                    captions.append((look, place))
                    self._tie(look, box, place)
                    break
        for look, place in captions:
            self._set_font(look)
            painter.fillRect(place, QColor(look.color))
            painter.setPen(QColor(ink_on(look.color)))
            painter.drawText(place, Qt.AlignmentFlag.AlignCenter, look.caption)

    def _set_font(self, look: PaintedMark) -> None:
        strong = look.selected or look.strength >= Strength.DISPUTED
        self._painter.setFont(theme.font(11 if self._height < 16 else 12, bold=strong))

    def _places(self, box: QRectF, width: float, rows: int) -> Iterator[QRectF]:
        """Yield the places for a box's caption, the nearest first, each moved into view."""
        height = self._height
        for row in range(rows):
            away = 0 if self._between_lines else height * row
            reach = box.right() + (30 + 100 * row if self._between_lines else 0)
            tops = box.top() - height - away, box.bottom() + away
            corners = [] if self._between_lines else [(box.left(), top) for top in tops]
            for top in tops:  # Then come the places beside the captions that are in the way.
                in_row = [other for other in self.boxes if abs(other.top() - top) < height]
                beside = sorted(other.right() + 1 for other in in_row if box.left() < other.right() < reach)
                corners += [(left, top) for left in (box.left(), *beside, box.right() - width)]
            for left, top in corners:
                yield self._in_view(left, top, width)

    def _inside(self, box: QRectF, width: float) -> list[QRectF]:
        """Return the places in a box's corners, if it has room for a caption and still shows what it marks."""
        if box.height() < 3 * self._height:
            return []
        lefts = box.left(), box.right() - width
        return [self._in_view(left, top, width) for top in (box.top(), box.bottom() - self._height) for left in lefts]

    def _in_view(self, left: float, top: float, width: float) -> QRectF:
        x = max(min(left, self._view.right() - width), self._view.left())
        y = max(min(top, self._view.bottom() - self._height), self._view.top())
        return QRectF(x, y, width, self._height)

    def _tie(self, look: PaintedMark, box: QRectF, place: QRectF) -> None:
        """Draw a line from a caption to its mark, unless they touch."""
        if not _touches(place, box):
            end = _nearest(box, place.center())
            self._painter.setPen(QPen(QColor(look.color), 1.5))
            self._painter.drawLine(_nearest(place, end), end)


def _touches(place: QRectF, box: QRectF) -> bool:
    return place.adjusted(-2, -2, 2, 2).intersects(box)


def _drawbacks(box: QRectF, avoided: list[QRectF], others: list[QRectF], place: QRectF) -> tuple[bool, bool, bool]:
    """Return what speaks against a place for a box's caption, the worst first.

    On the edge of another box, a caption seems to be of that one.
    """
    on_an_edge = any(_touches(place, other) and not other.contains(place) for other in others)
    return not _touches(place, box), any(map(place.intersects, avoided)), on_an_edge


def _nearest(box: QRectF, point: QPointF) -> QPointF:
    return QPointF(min(max(point.x(), box.left()), box.right()), min(max(point.y(), box.top()), box.bottom()))


def paint_handle(painter: QPainter, centre: QPointF, reach: float = 3.5) -> None:
    """Paint a square by which the selected mark can be dragged."""
    painter.setPen(QColor(INK))
    painter.setBrush(QColor(PAPER))
    painter.drawRect(QRectF(centre - QPointF(reach, reach), centre + QPointF(reach, reach)))
