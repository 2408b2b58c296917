"""A button with its key printed on it."""

from collections.abc import Callable

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFontMetrics, QKeyEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QAbstractButton, QSizePolicy

from annotator.gui import text_direction, theme, words
from annotator.gui.widgets.basics import tip

_PADDING = 11
_GAP = 7
_TICK = 15
WIDEST = 420  # Of a caption.
_CENTRE = Qt.AlignmentFlag.AlignCenter


class Button(QAbstractButton):
    """A button in one of the looks "plain", "primary", "quiet", "link", or "choice", which has a tick while it is on.

    It never turns itself on or off: whoever owns the state does, so the two cannot differ.
    """

    def __init__(
        self, caption: str, action: Callable[[], object] | None = None, *, key: str = "", look: str = "plain"
    ) -> None:
        super().__init__()
        self._look = look
        self.key = key
        self._key_live = True
        self.swatch = ""  # A colour that the button stands for.
        self._font_size = 12 if look == "quiet" else 14
        self.setCheckable(look == "choice")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
        self.set_caption(caption)
        if action:
            self.clicked.connect(lambda: action())

    def set_caption(self, caption: str) -> None:
        """Change the caption, which is also the accessible name."""
        self.caption = caption
        self.setAccessibleName(caption)
        self._measure()

    def set_key(self, key: str, *, live: bool = True) -> None:
        """Print a key on the button. One that is not live is faint: it answers another question at present."""
        if (key, live) != (self.key, self._key_live):
            key_changed = key != self.key
            self.key = key
            self._key_live = live
            if key_changed:
                self._measure()
            self.update()

    def set_on(self, on: bool) -> None:
        """Show the button as on or off."""
        if on != self.isChecked():
            self.setCheckable(True)
            self.setChecked(on)

    def nextCheckState(self) -> None:
        return

    def _measure(self) -> None:
        """Work out the button's size from its caption and its key."""
        self._cap_width = 0
        extra_width = 0
        if self.key:
            self._cap_width = QFontMetrics(theme.font(11)).horizontalAdvance(words.cap(self.key)) + 12
            extra_width += self._cap_width + _GAP
        if self._look == "choice":
            extra_width += _TICK
        metrics = QFontMetrics(theme.font(self._font_size, bold=self._look in ("primary", "choice")))
        text_width = metrics.horizontalAdvance(self.caption) + 2
        self.setToolTip(tip(self.caption) if text_width > WIDEST else "")
        small = self._look in ("quiet", "link")
        self._padding = 4 if small else _PADDING
        self._size_hint = QSize(min(text_width, WIDEST) + extra_width + 2 * self._padding, 24 if small else 36)
        self.updateGeometry()
        self.update()

    def sizeHint(self) -> QSize:
        return self._size_hint

    def minimumSizeHint(self) -> QSize:
        return QSize(min(self._size_hint.width(), 64), self._size_hint.height())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and not event.isAutoRepeat():
            self.click()
        else:
            super().keyPressEvent(event)

    def _colors(self) -> tuple[str | None, str | None, str]:
        """Return the colours of the face, the edge and the caption."""
        colors = theme.colors()
        hover = self.underMouse() or self.isDown()
        if self._look in ("quiet", "link"):
            if self.isChecked():
                return colors.accent_soft, None, colors.accent_text
            return colors.well if hover else None, None, colors.accent_text if self._look == "link" else colors.muted
        if not self.isEnabled():
            return colors.well, colors.line, colors.muted
        if self._look == "primary":
            return colors.accent_text if hover else colors.accent, colors.accent, colors.on_accent
        if self.isChecked():
            return colors.accent_soft, colors.accent, colors.accent_text
        return colors.well if hover else colors.card, colors.edge, colors.text

    def paintEvent(self, _: QPaintEvent) -> None:
        colors = theme.colors()
        face, edge, ink = self._colors()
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
            inside = box.adjusted(self._padding, 0, -self._padding + 1, 0)
            if self.key:
                if self._look == "choice":  # Its key comes before the caption.
                    left = inside.left()
                    inside.adjust(self._cap_width + _GAP, 0, 0, 0)
                else:
                    left = inside.right() - self._cap_width
                    inside.adjust(0, 0, -(self._cap_width + _GAP), 0)
                cap = QRectF(left, round(box.center().y()) - 9.5, self._cap_width, 19)
                self._paint_cap(painter, text_direction.placed(cap, self.width()), ink)
            ticked = self._look == "choice" and self.isChecked()
            painter.setFont(theme.font(self._font_size, bold=ticked or self._look == "primary"))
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
