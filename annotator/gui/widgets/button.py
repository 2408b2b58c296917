"""A button with its key printed on it."""

from collections.abc import Callable

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFontMetrics, QKeyEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QAbstractButton, QSizePolicy

from annotator.gui import text_direction, theme, words
from annotator.gui.widgets.basics import tip

_PAD = 11
_GAP = 7
_TICK = 15
WIDEST = 420  # Of a caption.
_CENTRE = Qt.AlignmentFlag.AlignCenter


class Button(QAbstractButton):
    """`look` is "plain", "primary", "quiet", "link", or "choice", which shows a tick when it is on.

    It never turns itself on or off: whoever owns the state does, so the two cannot part.
    """

    def __init__(
        self, caption: str, action: Callable[[], object] | None = None, *, key: str = "", look: str = "plain"
    ) -> None:
        super().__init__()
        self._look = look
        self.key = key
        self._key_live = True
        self.swatch = ""  # A colour that the button stands for.
        self._size = 12 if look == "quiet" else 14
        self.setCheckable(look == "choice")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
        self.set_caption(caption)
        if action:
            self.clicked.connect(lambda: action())

    def set_caption(self, caption: str) -> None:
        self.caption = caption
        self.setAccessibleName(caption)
        self._measure()

    def set_key(self, key: str, *, live: bool = True) -> None:
        """A key that is not live is printed faintly: it answers another question at present."""
        if (key, live) != (self.key, self._key_live):
            wider = key != self.key
            self.key = key
            self._key_live = live
            if wider:
                self._measure()
            self.update()

    def set_on(self, on: bool) -> None:
        if on != self.isChecked():
            self.setCheckable(True)
            self.setChecked(on)

    def nextCheckState(self) -> None:
        return

    def _measure(self) -> None:
        self._cap = QFontMetrics(theme.font(11)).horizontalAdvance(words.cap(self.key)) + 12 if self.key else 0
        bold = QFontMetrics(theme.font(self._size, bold=self._look in ("primary", "choice")))
        text = bold.horizontalAdvance(self.caption) + 2
        self.setToolTip(tip(self.caption) if text > WIDEST else "")
        self._pad = 4 if self._look in ("quiet", "link") else _PAD
        extras = (self._cap + _GAP if self.key else 0) + _TICK * (self._look == "choice")
        self._hint = QSize(min(text, WIDEST) + extras + 2 * self._pad, 24 if self._look in ("quiet", "link") else 36)
        self.updateGeometry()
        self.update()

    def sizeHint(self) -> QSize:
        return self._hint

    def minimumSizeHint(self) -> QSize:
        return QSize(min(self._hint.width(), 64), self._hint.height())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and not event.isAutoRepeat():
            self.click()
        else:
            super().keyPressEvent(event)

    def _colors(self) -> tuple[str | None, str | None, str]:
        """Of the face, the edge and the caption."""
        colors = theme.colors()
        hover = self.underMouse() or self.isDown()
        if self._look in ("quiet", "link"):
            lit = self.isChecked() or self._look == "link"
            face = colors.accent_soft if self.isChecked() else colors.well if hover else None
            return face, None, colors.accent_text if lit else colors.muted
        if not self.isEnabled():
            return colors.well, colors.line, colors.muted
        if self._look == "primary":
            return colors.accent_text if hover else colors.accent, colors.accent, colors.on_accent
        if self.isChecked():
            return colors.accent_soft, colors.accent, colors.accent_text
        return colors.well if hover else colors.card, colors.edge, colors.text

    def paintEvent(self, _: QPaintEvent) -> None:
        colors = theme.colors()
        (face, edge, ink) = self._colors()
        box = QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QColor(edge or "transparent"))
            painter.setBrush(QColor(face or "transparent"))
            painter.drawRoundedRect(box, 6, 6)
            painter.setBrush(Qt.BrushStyle.NoBrush)
            if self.hasFocus():
                painter.setPen(QPen(QColor(colors.text if self._look == "primary" else colors.accent), 2))
                painter.drawRoundedRect(box.adjusted(0.5, 0.5, -0.5, -0.5), 6, 6)
            if self.swatch:
                painter.fillRect(QRectF(box.left() + 6, box.bottom() - 5, box.width() - 12, 3), QColor(self.swatch))
            inside = box.adjusted(self._pad, 0, -self._pad + 1, 0)
            if self.key:
                first = self._look == "choice"
                left = inside.left() if first else inside.right() - self._cap
                self._paint_cap(
                    painter,
                    text_direction.placed(QRectF(left, round(box.center().y()) - 9.5, self._cap, 19), self.width()),
                    ink,
                )
                inside.adjust((self._cap + _GAP) * first, 0, -(self._cap + _GAP) * (not first), 0)
            ticked = self._look == "choice" and self.isChecked()
            painter.setFont(theme.font(self._size, bold=ticked or self._look == "primary"))
            painter.setPen(QColor(ink))
            caption = text_direction.ticked(self.caption) if ticked else text_direction.ordered(self.caption)
            shown = painter.fontMetrics().elidedText(caption, Qt.TextElideMode.ElideRight, int(inside.width()) + 6)
            text_direction.write(
                painter, text_direction.placed(inside.adjusted(-3, 0, 3, 0), self.width()), _CENTRE, shown
            )

    def _paint_cap(self, painter: QPainter, cap: QRectF, ink: str) -> None:
        colors = theme.colors()
        primary = self._look == "primary" and self.isEnabled()
        painter.setOpacity(1 if self._key_live else 0.3)
        painter.setPen(QColor(ink if primary else colors.edge))
        painter.setBrush(QColor("transparent" if primary else colors.well))
        painter.drawRoundedRect(cap, 4, 4)
        painter.setFont(theme.font(11))
        painter.setPen(QColor(ink if primary else colors.muted))
        text_direction.write(painter, cap, _CENTRE, words.cap(self.key))
        painter.setOpacity(1)
