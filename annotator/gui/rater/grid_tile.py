"""Paints one tile of the grid: its image or text, its label and its flags."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPainterPath, QPaintEvent, QPen, QTextLayout, QTextOption
from PySide6.QtWidgets import QSizePolicy, QWidget

from annotator.gui import text_direction, theme
from annotator.gui.rater.grid_thumbnails import Thumbnail
from annotator.gui.widgets.basics import tip
from annotator.gui.words import FLAGS, tr
from annotator.media.text.direction import runs_backwards
from annotator.model.settings import Direction
from annotator.model.tasks import Flag
from annotator.packet import GridTile

STRIP = 26  # The height of the label under the content.
_RADIUS = 8
_PADDING = 10
_BADGE = 20
_SHRINK = 3  # Pixels by which the letters may shrink to make a text fit.
_MOST_CHARACTERS = 5000  # More never fit a tile, and are not laid out.
_CENTRE = Qt.AlignmentFlag.AlignCenter


class TileChip(NamedTuple):
    """A word in a tile's strip. Only a label that the rater gave has a colour."""

    caption: str
    color: str = ""


def _write_elided(painter: QPainter, box: QRectF, text: str) -> None:
    shown = painter.fontMetrics().elidedText(
        text_direction.ordered(text), Qt.TextElideMode.ElideRight, int(box.width()) - 6
    )
    text_direction.write(painter, box, _CENTRE, shown)


class TileWidget(QWidget):
    """Shows a tile. The board around it takes the mouse."""

    def __init__(self, tile: GridTile, direction: Direction, text_size: int) -> None:
        super().__init__()
        self.tile = tile
        self.thumbnail: Thumbnail | None = None
        self.chips: Sequence[TileChip] = ()
        self.selected = False
        self._direction = direction
        self._text_size = text_size
        self._scaled: tuple[Thumbnail, QSize, QImage] | None = None
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)

    @property
    def _text(self) -> str | None:
        return self.tile.content if isinstance(self.tile.content, str) else None

    @property
    def loading(self) -> bool:
        return self._text is None and self.thumbnail is None

    @property
    def unreadable(self) -> bool:
        return self.thumbnail is not None and self.thumbnail.image.isNull()

    @property
    def cut_off(self) -> bool:
        """Whether the tile shows only a part: the start of a text, or the first of several frames."""
        if self._text is None:
            return self.thumbnail is not None and self.thumbnail.frames > 1
        return not self._fitted(self._text)[1]

    def show_state(self, chips: Sequence[TileChip], *, selected: bool) -> None:
        """Show the tile's label, its flags as they are in its draft, and whether it is selected."""
        self.chips = chips
        self.selected = selected
        label = ", ".join(chip.caption for chip in chips)
        self.setAccessibleDescription(" · ".join([label, *self._marks()]))
        self.setToolTip(tip("\n".join([label, self.tile.draft.note]).strip()))
        self.update()

    def _marks(self) -> list[str]:
        draft = self.tile.draft
        marks = [FLAGS[flag] for flag in Flag if flag in draft.flags]
        if self.tile.task.corrected:
            marks.append(tr("Corrected"))
        return [*marks, tr("Note")] if draft.note.strip() and Flag.BAD_ITEM not in draft.flags else marks

    @property
    def _content_box(self) -> QRectF:
        return QRectF(self.rect()).adjusted(4, 4, -4, -STRIP - 4)

    @property
    def _text_box(self) -> QRectF:
        return self._content_box.adjusted(_PADDING - 4, _PADDING - 4, 4 - _PADDING, 0)

    def _fitted(self, text: str) -> tuple[QTextLayout, bool]:
        """Lay a text out in the largest letters in which it fits, and tell whether there are any."""
        for size in range(self._text_size, self._text_size - _SHRINK - 1, -1):
            layout, whole = self._laid_out(text, size)
            if whole:
                break
        return layout, whole

    def _laid_out(self, text: str, size: int) -> tuple[QTextLayout, bool]:
        """Lay out the lines of a text that fit the tile, and tell whether those are all."""
        height = self._text_box.height()
        text = text.strip()
        shown = "\u2028".join(text[:_MOST_CHARACTERS].splitlines())
        backwards = self._direction is Direction.RTL
        if self._direction is Direction.AUTO:
            backwards = runs_backwards(shown)
        option = QTextOption()
        option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        option.setTextDirection(Qt.LayoutDirection.RightToLeft if backwards else Qt.LayoutDirection.LeftToRight)
        side = Qt.AlignmentFlag.AlignRight if backwards else Qt.AlignmentFlag.AlignLeft
        option.setAlignment(side | Qt.AlignmentFlag.AlignAbsolute)
        layout = QTextLayout(shown, theme.font(size))
        layout.setTextOption(option)
        layout.beginLayout()
        bottom = 0.0
        while bottom <= height and (line := layout.createLine()).isValid():
            line.setLineWidth(self._text_box.width())
            line.setPosition(QPointF(0, bottom))
            bottom += line.height()
        layout.endLayout()
        return layout, bottom <= height and len(text) <= _MOST_CHARACTERS

    def paintEvent(self, _: QPaintEvent) -> None:
        colors = theme.colors()
        outline = QPainterPath()
        outline.addRoundedRect(QRectF(self.rect()).adjusted(1.5, 1.5, -1.5, -1.5), _RADIUS, _RADIUS)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.fillPath(outline, QColor(colors.accent_soft if self.selected else colors.card))
            painter.setClipPath(outline)
            if not self.tile.declined:
                self._paint_content(painter)
            self._paint_strip(painter)
            painter.setClipping(False)
            pen = QPen(QColor(colors.accent), 3) if self.selected else QPen(QColor(colors.edge), 1)
            painter.strokePath(outline, pen)

    def _paint_content(self, painter: QPainter) -> None:
        colors = theme.colors()
        box = self._content_box
        cut_off = self.cut_off
        painter.setPen(QColor(colors.muted))
        if self._text is not None and self._text.strip():
            self._paint_text(painter, self._text, self._text_box.height() - (_BADGE if cut_off else 0))
        elif self._text is not None:
            _write_elided(painter, box, tr("This is empty."))
        elif self.thumbnail is None:
            _write_elided(painter, box, "…")
        elif self.unreadable:
            _write_elided(painter, box, tr("The image cannot be read."))
        else:
            self._paint_image(painter, self.thumbnail)
        if cut_off:
            badge = QRectF(box.left(), box.bottom() - _BADGE + 2, box.width(), _BADGE)
            painter.fillRect(badge, QColor(colors.warn_soft))
            painter.setPen(QColor(colors.warn))
            painter.setFont(theme.font(12, bold=True))
            _write_elided(painter, badge, tr("Cut off: open it"))

    def _paint_text(self, painter: QPainter, text: str, height: float) -> None:
        layout, _ = self._fitted(text)
        painter.setPen(QColor(theme.colors().text))
        for line in map(layout.lineAt, range(layout.lineCount())):
            if line.y() + line.height() <= height:
                line.draw(painter, self._text_box.topLeft())

    def _paint_image(self, painter: QPainter, thumbnail: Thumbnail) -> None:
        ratio = self.devicePixelRatioF()
        room = (self._content_box.size() * ratio).toSize()
        if not (self._scaled and self._scaled[0] is thumbnail and self._scaled[1] == room):
            scaled = thumbnail.image.scaled(
                room, Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation
            )
            self._scaled = (thumbnail, room, scaled)
        image = self._scaled[2]
        place = QRectF(0, 0, image.width() / ratio, image.height() / ratio)
        place.moveCenter(self._content_box.center())
        if image.hasAlphaChannel():  # Dark or light ink on nothing must show in both themes.
            painter.fillRect(place, QColor("#a0a0a0"))
        painter.drawImage(place.toRect(), image)

    def _paint_strip(self, painter: QPainter) -> None:
        """Paint the labels and then the flags side by side, each as wide as its words need."""
        colors = theme.colors()
        parts = []  # Each caption, with its face and its ink.
        for caption, color in self.chips:
            ink = ("#10141c" if QColor(color).lightnessF() > 0.5 else "#ffffff") if color else colors.muted
            parts.append((caption, color, ink))
        parts += [(f"⚑ {mark}", colors.warn_soft, colors.warn) for mark in self._marks()]
        painter.setFont(theme.font(13, bold=True))
        widths = [painter.fontMetrics().horizontalAdvance(caption) + 12 for caption, _, _ in parts]
        left = 0.0
        for (caption, face, ink), needed in zip(parts, widths, strict=True):
            width = self.width() * needed / sum(widths)
            box = text_direction.placed(QRectF(left, self.height() - STRIP - 1, width, STRIP), self.width())
            if face:
                painter.fillRect(box, QColor(face))
            painter.setFont(theme.font(13, bold=bool(face)))
            painter.setPen(QColor(ink))
            _write_elided(painter, box, caption)
            left += width
