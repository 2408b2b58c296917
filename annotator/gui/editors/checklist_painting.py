"""Measures and paints one row of a checklist. Boxes are laid out from the left, and mirrored when they are used."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from math import ceil
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetrics, QPainter, QTextLayout, QTextOption

from annotator.gui import text_direction, theme
from annotator.gui.editors.base import ChecklistOption
from annotator.gui.editors.checklist_rows import ChecklistRow, Chip
from annotator.gui.widgets.button import cap_width, paint_cap
from annotator.media.text.direction import runs_backwards

_EDGE = 10
_NUMBER = 30  # The width of the column of numbers.
_INDENT = 14
_PAD = 7  # Above and below a row.
_GAP = 6
_BUTTON = 30  # Its height.
_CHIP = 22
_SUMMARY = 150  # The width of an answer that stands in place of buttons.
_LEAST_WORDS = 170
_LEAST_PROMPT = 100  # Beside an answer in words.
_SMALL = 12
_CENTRE = Qt.AlignmentFlag.AlignCenter


class Paragraph(NamedTuple):
    """A wrapped text, ready to be drawn."""

    layout: QTextLayout
    height: int


@lru_cache(1024)
def _paragraph(text: str, width: int, size: int, bold: bool, mirrored: bool) -> Paragraph:
    backwards = not text.isascii() and runs_backwards(text)
    side = Qt.AlignmentFlag.AlignRight if backwards or mirrored else Qt.AlignmentFlag.AlignLeft
    option = QTextOption(side | Qt.AlignmentFlag.AlignAbsolute)
    option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
    option.setTextDirection(Qt.LayoutDirection.RightToLeft if backwards else Qt.LayoutDirection.LeftToRight)
    layout = QTextLayout(text.replace("\n", "\u2028"), theme.font(size, bold=bold))
    layout.setTextOption(option)
    layout.setCacheEnabled(True)
    layout.beginLayout()
    height = 0
    while (line := layout.createLine()).isValid():
        line.setLineWidth(width)
        line.setPosition(QPointF(0, height))
        height += ceil(line.height()) + 3
    layout.endLayout()
    return Paragraph(layout, height - 3)


@lru_cache(1024)
def text_width(text: str, size: int, *, bold: bool = False) -> int:
    """Return the width of a line of text."""
    return QFontMetrics(theme.font(size, bold=bold)).horizontalAdvance(text) + 2


def button_widths(choices: Sequence[ChecklistOption]) -> list[int]:
    """Return the width of each option's button, with room for its key, so that the cursor moves none."""
    return [text_width(choice.caption, 13, bold=True) + cap_width(choice.key) + 29 for choice in choices]


def summary_width(choices: Sequence[ChecklistOption]) -> int:
    """Return the width in which any one option can be read as the answer."""
    return max((text_width(text_direction.ticked(choice.caption), 13, bold=True) + 16 for choice in choices), default=0)


def fits_on_a_line(widths: Sequence[int], width: int) -> bool:
    """Tell whether buttons fit side by side under a part's words."""
    return sum(widths) + _GAP * len(widths) <= width - _NUMBER - _INDENT - _EDGE


@dataclass(slots=True)
class RowGeometry:
    """Where everything in a row stands."""

    height: int = 0
    number: QRect | None = None
    texts: list[tuple[QRect, Paragraph, bool]] = field(default_factory=list)  # The last says whether it is muted.
    buttons: list[QRect] = field(default_factory=list)
    answers: QRect = field(default_factory=QRect)  # Around the buttons, or for the answer in words.
    chips: list[tuple[QRect, Chip]] = field(default_factory=list)
    left: int = 0  # Where the words start.


@dataclass(frozen=True, slots=True)
class RowMeasurer:
    """Lays rows out at one width. With a `prompt_width`, rows have no number, and buttons follow the words at once."""

    width: int
    size: int
    mirrored: bool
    prompt_width: int = 0

    def shape(self, row: ChecklistRow, widths: Sequence[int], chips: Sequence[Chip], summary: int = 0) -> RowGeometry:
        """Lay out a row whose buttons have these widths. One without has `summary` pixels or more for its answer."""
        right = self.width - _EDGE
        if not row.part:
            shape = RowGeometry(left=_EDGE)
            shape.height = self._add_texts(shape, [(row.words, _SMALL, True, True)], 12, right - _EDGE) + 4
            return shape
        shape = RowGeometry(left=_EDGE if self.prompt_width else _EDGE + _NUMBER + _INDENT * row.is_further)
        room = right - shape.left
        answers = 0
        if row.cell:
            answers = sum(widths) + _GAP * (len(widths) - 1) if widths else min(_SUMMARY, room // 3)
            answers = max(answers, min(summary, room))
        least_words = self.prompt_width + 12 if self.prompt_width else _LEAST_WORDS
        beside = room - answers >= (least_words if widths else _LEAST_PROMPT)
        words_width = room - answers - 12 if beside and answers else room
        words_width = min(words_width, self.prompt_width or words_width)
        texts = [
            (row.title, self.size, True, False),
            (row.words, self.size - row.is_further, bool(self.prompt_width), False),
            (row.details, _SMALL, False, True),
        ]
        top = _PAD + (_BUTTON - self.size - 4) // 2
        bottom = self._add_texts(shape, texts, top, words_width) + top - _PAD
        if not (self.prompt_width or row.is_further):
            shape.number = QRect(_EDGE, _PAD, _NUMBER - 2, _BUTTON)
        if row.cell:
            after_words = shape.left + words_width + 12
            shape.answers = QRect(after_words if beside else shape.left, _PAD if beside else bottom, answers, _BUTTON)
            left = shape.answers.left()
            for width in widths:
                shape.buttons.append(QRect(left, shape.answers.top(), width, _BUTTON))
                left += width + _GAP
            bottom = max(bottom, shape.answers.top() + _BUTTON)
        shape.height = self._add_chips(shape, chips, bottom) + (_PAD if row.cell else 0)
        return shape

    def _add_texts(self, shape: RowGeometry, texts: Sequence[tuple[str, int, bool, bool]], top: int, width: int) -> int:
        """Stack texts, each with its size and whether it is bold and muted. Return where they end."""
        for text, size, bold, muted in texts:
            if text:
                paragraph = _paragraph(text, max(width, 40), size, bold, self.mirrored)
                shape.texts.append((QRect(shape.left, top, width, paragraph.height), paragraph, muted))
                top += paragraph.height + 3
        return top - 3

    def _add_chips(self, shape: RowGeometry, chips: Sequence[Chip], top: int) -> int:
        """Put chips in lines, and return where they end."""
        left = shape.left
        right = self.width - _EDGE
        for chip in chips:
            width = min(text_width(chip.text, _SMALL) + 16, right - shape.left)
            if left + width > right:
                left = shape.left
                top += _CHIP + 4
            shape.chips.append((QRect(left, top + 2, width, _CHIP), chip))
            left += width + 4
        return top + _CHIP + 2 if chips else top


class RowPainter:
    """Paints the pieces of a row, with the painter's origin at the row's top left corner."""

    def __init__(self, painter: QPainter, width: int) -> None:
        self._painter = painter
        self._width = width
        self._colors = theme.colors()

    def _box(self, box: QRect, face: str, edge: str, radius: float) -> None:
        self._painter.setPen(QColor(edge))
        self._painter.setBrush(QColor(face))
        placed = QRectF(text_direction.placed(box, self._width))
        self._painter.drawRoundedRect(placed.adjusted(0.5, 0.5, -0.5, -0.5), radius, radius)

    def _line(self, box: QRect, text: str, ink: str, size: int, *, bold: bool = False) -> None:
        self._painter.setFont(theme.font(size, bold=bold))
        self._painter.setPen(QColor(ink))
        shown = self._painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, box.width())
        text_direction.write(self._painter, text_direction.placed(box, self._width), _CENTRE, shown)

    def cursor(self, width: int, height: int) -> None:
        """Mark the row as the one that the digits answer."""
        self._box(QRect(0, 0, 14, height), self._colors.accent, "transparent", 6)
        self._box(QRect(3, 0, width - 3, height), self._colors.accent_soft, self._colors.accent_soft, 5)

    def words(self, row: ChecklistRow, shape: RowGeometry) -> None:
        """Paint a row's number, texts and chips."""
        colors = self._colors
        painter = self._painter
        if shape.number:
            painter.setFont(theme.font(13 if row.part < 1000 else 10))
            painter.setPen(QColor(colors.muted))
            box = text_direction.placed(shape.number, self._width)
            text_direction.write(painter, box, text_direction.leading(), str(row.part))
        for box, paragraph, muted in shape.texts:
            painter.setPen(QColor(colors.muted if muted else colors.text))
            paragraph.layout.draw(painter, QPointF(text_direction.placed(box, self._width).topLeft()))
        tones = {
            "good": (colors.good_soft, colors.good),
            "warn": (colors.warn_soft, colors.warn),
            "bad": (colors.bad_soft, colors.bad),
        }
        for box, chip in shape.chips:
            face, ink = tones.get(chip.tone, (colors.well, colors.text))
            self._box(box, face, face if chip.tone else colors.line, _CHIP / 2)
            self._line(box.adjusted(6, 0, -6, 0), text_direction.ordered(chip.text), ink, _SMALL)

    def button(self, box: QRect, caption: str, *, on: bool, key: str = "", hover: bool = False) -> None:
        """Paint an option as a button looks, with its key if one is given."""
        colors = self._colors
        if on:
            self._box(box, colors.accent_soft, colors.accent, 6)
        else:
            self._box(box, colors.well if hover else colors.card, colors.edge, 6)
        inside = box.adjusted(8, 0, -8, 0)
        if key:
            cap = QRectF(box.left() + 6.5, box.top() + 5.5, cap_width(key), 19)
            paint_cap(self._painter, text_direction.placed(cap, self._width), key)
            inside = box.adjusted(int(cap.right()) - box.left(), 0, -2, 0)
        shown = text_direction.ticked(caption) if on else text_direction.ordered(caption)
        self._line(inside, shown, colors.accent_text if on else colors.text, 13, bold=on)
