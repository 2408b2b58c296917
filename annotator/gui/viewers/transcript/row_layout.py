"""Measures and paints the rows of a run. Only the rows that were lately on screen are kept laid out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import (
    QAbstractTextDocumentLayout,
    QColor,
    QFont,
    QFontMetrics,
    QPainter,
    QPalette,
    QTextCursor,
    QTextDocument,
)

from annotator.display.run import TurnPartKind
from annotator.gui import text_direction, theme
from annotator.gui.language import mirrored
from annotator.gui.viewers.transcript import documents, headings
from annotator.gui.viewers.transcript.documents import RowAppearance
from annotator.gui.viewers.transcript.headings import Badge
from annotator.gui.viewers.transcript.rows import Row, RowKind
from annotator.gui.viewers.transcript.screenshots import Screenshots
from annotator.gui.words import tr

SECTION_GAP = 4  # Pixels, as are the others.
_SIDE = 10  # Between a section's edge and its rows.
_SECTION_PADDING = 6
_BOX_PADDING = QSize(10, 7)
_BELOW_BOXED_TEXT = 4  # A line has a gap of its own below it.
_ROW_GAP = 3
_ARROW = 14
_TALLEST_IMAGE = 260
_KEPT = 300  # Rows.


class Highlight(NamedTuple):
    """A stretch of a row's document, in Qt's positions, with its colours."""

    start: int
    end: int
    background: str
    ink: str


@dataclass(slots=True)
class LaidOut:
    """A row at one width."""

    document: QTextDocument
    box: QRectF  # Of its text or its image, from the row's top left corner.
    height: int
    badge: Badge | None = None
    note: str = ""


def badge_size(badge: Badge, font: QFont) -> QSizeF:
    """Return the size of a badge's pill."""
    metrics = QFontMetrics(font)
    return QSizeF(metrics.horizontalAdvance(badge.text) + 16, metrics.height() + 3)


def paint_badge(painter: QPainter, box: QRectF, badge: Badge, font: QFont) -> None:
    """Paint a badge as a pill."""
    colors = theme.colors()
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(getattr(colors, f"{badge.tone}_soft", colors.well)))
    painter.drawRoundedRect(box, box.height() / 2, box.height() / 2)
    painter.setFont(font)
    painter.setPen(QColor(getattr(colors, badge.tone)))
    text_direction.write(painter, box, Qt.AlignmentFlag.AlignCenter, badge.text)


class RowLayout:
    """Lays rows out for one look and one width."""

    def __init__(self, look: RowAppearance, width: int, screenshots: Screenshots) -> None:
        self.look = look
        self.width = width
        self._screenshots = screenshots
        self._laid_out: dict[Row, LaidOut] = {}

    def of(self, row: Row) -> LaidOut:
        """Return a row laid out."""
        self._laid_out[row] = laid_out = self._laid_out.pop(row, None) or self._lay_out(row)
        if len(self._laid_out) > _KEPT:
            del self._laid_out[next(iter(self._laid_out))]
        return laid_out

    def _lay_out(self, row: Row) -> LaidOut:
        document = documents.of_row(row, self.look)
        box = QRectF(_SIDE, _SECTION_PADDING if row.opens_section else 0, self.width - 2 * _SIDE, 0)
        below = _ROW_GAP if row.closes_box or row.kind in (RowKind.HEADING, RowKind.IMAGE) else 0
        badge = None
        if note := documents.note_above(row):
            box.translate(0, QFontMetrics(self.look.small).height() + _ROW_GAP)
        if row.kind is RowKind.HEADING:
            badge = headings.of_row(row).badge
            badge_width = badge_size(badge, self.look.small).width() + 8 if badge else 0
            box.adjust(_ARROW * row.folds, 2, -badge_width, 2)
            box = text_direction.placed(box, self.width)
        elif row.boxed:
            above = _BOX_PADDING.height() * row.opens_box
            box.adjust(_BOX_PADDING.width(), above, -_BOX_PADDING.width(), above)
            below += _BELOW_BOXED_TEXT * row.closes_box
        elif row.part and row.part.kind is TurnPartKind.REASONING:
            box.adjust(_ARROW, 0, -_ARROW, 0)
        if row.kind is RowKind.IMAGE:
            box.setSize(QSizeF(self._screenshots.size_within(row.image, QSize(int(box.width()), _TALLEST_IMAGE))))
            box = text_direction.placed(box.translated(0, 2), self.width)
        else:
            document.setTextWidth(box.width())
            box.setHeight(document.size().height())
        if row.closes_section and row.opens_section:  # A folded section is one close line.
            box.translate(0, -3)
            below = 2 + SECTION_GAP
        elif row.closes_section:
            below += _SECTION_PADDING + SECTION_GAP
        return LaidOut(document, box, round(box.bottom()) + below, badge, note)

    def position_at(self, row: Row, point: QPointF) -> int:
        """Return the position in a row's document that is nearest to a point of the row."""
        laid_out = self.of(row)
        if point.y() > laid_out.box.bottom():
            return laid_out.document.characterCount() - 1
        layout = laid_out.document.documentLayout()
        return max(layout.hitTest(point - laid_out.box.topLeft(), Qt.HitTestAccuracy.FuzzyHit), 0)

    def height_of(self, row: Row, position: int) -> int:
        """Return how far below a row's top a position of its document is."""
        laid_out = self.of(row)
        block = laid_out.document.findBlock(position)
        top = laid_out.box.top() + laid_out.document.documentLayout().blockBoundingRect(block).top()
        line = block.layout().lineForTextPosition(position - block.position())
        return round(top + (line.y() if line.isValid() else 0))

    def paint(self, painter: QPainter, row: Row, visible: QRectF, highlights: Sequence[Highlight]) -> None:
        """Paint a row with its top at the painter's origin. `visible` is the viewport, from there."""
        laid_out = self.of(row)
        if row.kind is RowKind.IMAGE:
            self._paint_image(painter, row, laid_out.box)
            return
        if row.boxed:
            self._paint_box(painter, row, laid_out)
        elif row.kind is RowKind.HEADING:
            self._paint_signs(painter, row, laid_out)
        elif row.part and row.part.kind is TurnPartKind.REASONING:
            rule = QRectF(_SIDE + 3, 0, 2, laid_out.box.bottom())
            painter.fillRect(text_direction.placed(rule, self.width), QColor(self.look.colors.line))
        if laid_out.note:
            painter.setFont(self.look.small)
            painter.setPen(QColor(self.look.colors.muted))
            above = QRectF(laid_out.box.left(), 0, laid_out.box.width(), laid_out.box.top())
            text_direction.write(painter, above, text_direction.leading(), laid_out.note)
        self._paint_text(painter, laid_out, visible, highlights)

    def _paint_text(
        self, painter: QPainter, laid_out: LaidOut, visible: QRectF, highlights: Sequence[Highlight]
    ) -> None:
        context = QAbstractTextDocumentLayout.PaintContext()
        palette = QPalette()
        palette.setColor(QPalette.ColorRole.Text, QColor(self.look.colors.text))
        context.palette = palette
        context.clip = visible.translated(-laid_out.box.topLeft())
        selections = []
        for highlight in highlights:
            cursor = QTextCursor(laid_out.document)
            last = laid_out.document.characterCount() - 1
            cursor.setPosition(min(highlight.start, last))
            cursor.setPosition(min(highlight.end, last), QTextCursor.MoveMode.KeepAnchor)
            selection = QAbstractTextDocumentLayout.Selection()
            selection.cursor = cursor
            selection.format.setBackground(QColor(highlight.background))
            selection.format.setForeground(QColor(highlight.ink))
            selections.append(selection)
        context.selections = selections
        painter.save()
        painter.setLayoutDirection(Qt.LayoutDirection.LeftToRight)
        painter.translate(laid_out.box.topLeft())
        laid_out.document.documentLayout().draw(painter, context)
        painter.restore()

    def _paint_box(self, painter: QPainter, row: Row, laid_out: LaidOut) -> None:
        """Paint a row's strip of the box behind arguments or a result. Only the box's ends have round corners."""
        colors = self.look.colors
        bottom = round(laid_out.box.bottom()) + _BELOW_BOXED_TEXT * row.closes_box
        strip = QRectF(_SIDE, 0, self.width - 2 * _SIDE, bottom)
        painter.save()
        painter.setClipRect(strip)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(colors.bad_soft if row.part and row.part.error else colors.well))
        painter.drawRoundedRect(strip.adjusted(0, 0 if row.opens_box else -9, 0, 0 if row.closes_box else 9), 6, 6)
        painter.restore()

    def _paint_signs(self, painter: QPainter, row: Row, laid_out: LaidOut) -> None:
        """Paint the arrow before a heading that folds, and the badge after it."""
        box = text_direction.placed(laid_out.box, self.width)
        middle = box.top() + laid_out.document.firstBlock().layout().lineAt(0).height() / 2
        if row.folds:
            tip = -3 if mirrored() else 3
            corners = [(-tip * 0.7, -4), (-tip * 0.7, 4), (tip, 0)] if row.folded else [(-4, -2), (4, -2), (0, 3)]
            centre = QPointF(text_direction.across(_SIDE + 4, self.width), middle)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(self.look.colors.muted if row.folded else self.look.colors.edge))
            painter.drawPolygon([centre + QPointF(*corner) for corner in corners])
        if badge := laid_out.badge:
            size = badge_size(badge, self.look.small)
            pill = QRectF(QPointF(box.left() + laid_out.document.idealWidth() + 8, middle - size.height() / 2), size)
            paint_badge(painter, text_direction.placed(pill, self.width), badge, self.look.small)

    def paint_answer(self, painter: QPainter, row: Row, answer: Badge) -> None:
        """Paint the answer for a step at the end of its heading."""
        laid_out = self.of(row)
        box = text_direction.placed(laid_out.box, self.width)
        size = badge_size(answer, self.look.small)
        left = box.left() + laid_out.document.idealWidth() + 8
        if laid_out.badge:
            left += badge_size(laid_out.badge, self.look.small).width() + 6
        middle = box.top() + laid_out.document.firstBlock().layout().lineAt(0).height() / 2
        pill = QRectF(QPointF(min(left, self.width - _SIDE - size.width()), middle - size.height() / 2), size)
        paint_badge(painter, text_direction.placed(pill, self.width), answer, self.look.small)

    def _paint_image(self, painter: QPainter, row: Row, box: QRectF) -> None:
        colors = self.look.colors
        image = self._screenshots.scaled(row.image, (box.size() * self.look.pixel_ratio).toSize())
        painter.setPen(QColor(colors.edge))
        painter.setBrush(QColor(colors.well))
        painter.drawRect(box.adjusted(-0.5, -0.5, 0.5, 0.5))
        if image is None:
            return
        if image.isNull():
            painter.setFont(self.look.small)
            painter.setPen(QColor(colors.bad))
            text_direction.write(painter, box, Qt.AlignmentFlag.AlignCenter, tr("This image cannot be shown."))
        else:
            painter.drawImage(box, image)
