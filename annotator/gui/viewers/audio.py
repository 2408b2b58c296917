"""Shows a clip as a waveform that can be zoomed. A click seeks, and a drag sets a loop."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QWheelEvent
from PySide6.QtWidgets import QWidget

from annotator.gui import theme
from annotator.gui.viewers.layers import Layers
from annotator.gui.viewers.player import Player

if TYPE_CHECKING:
    from annotator.media.audio.audio_files import Clip


_BAR = 3  # Pixels from one bar to the next.
_DRAG_FROM = 5
_BLOCK = 256  # Frames that one entry of a clip's outline stands for.
_SHORTEST = 0.2  # Seconds in view.
_RULER = 16
_TICKS = (0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, 600, 1800)


def clock(seconds: float, digits: int = 1) -> str:
    """Return a time as minutes and seconds, such as "1:05.3", with so many decimals."""
    minutes, rest = divmod(round(seconds, digits), 60)
    width = 3 + digits if digits else 2
    return f"{minutes:.0f}:{rest:0{width}.{digits}f}"


class Waveform(QWidget):
    """Shows one of a player's clips, with the position and the loop, under whatever editors draw on it."""

    def __init__(self, name: str, player: Player, clip_name: str) -> None:
        import numpy as np

        from annotator.media.audio.audio_files import Clip

        super().__init__()
        self.player = player
        self.name = clip_name
        self.layers = Layers()
        # Of what is in view, in seconds.
        self.start = 0.0
        self.length = 1.0
        self._clip: Clip | None = None
        self._outline = Clip(np.zeros((1, 2), np.float32), 1)
        self._bars: list[QLineF] = []
        self._drawn_for: object = None
        self._pressed_x = 0.0
        self.shaped = True  # Where the shape would give a clip away, it shows as a plain line.
        self.setAccessibleName(name)
        self.setLayoutDirection(Qt.LayoutDirection.LeftToRight)
        self.setMinimumSize(120, 30)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def follow(self) -> None:
        """Take up the player's clip, and turn the page when the sound runs out of view."""
        clip = self.player.clips.get(self.name)
        if clip is not self._clip:
            self._clip = clip
            self._drawn_for = None
            if clip:
                import numpy as np

                from annotator.media.audio.audio_files import Clip

                # The lowest and highest of each block, so that an hour is drawn from a few hundred thousand numbers.
                blocks = -(-len(clip.samples) // _BLOCK)  # Rounded up.
                self._outline = Clip(np.column_stack(clip.peaks(blocks)), 1)
                self._loudest = max(float(np.abs(self._outline.samples).max()), 0.05)
                self.start = 0.0
                self.length = clip.seconds
        elif self.player.current == self.name and self.player.playing:
            self.reveal(self.player.seconds, 0.02)
        self.update()

    def seconds_at(self, x: float) -> float:
        """Return the time at a pixel, kept inside the clip."""
        return min(max(self.start + x / self.width() * self.length, 0), self._clip.seconds if self._clip else 0)

    def x_of(self, seconds: float) -> float:
        """Return the pixel of a time."""
        return (seconds - self.start) / self.length * self.width()

    def look_at(self, start: float, length: float) -> None:
        """Show a stretch of the clip, as nearly as the clip's ends and the closest zoom allow."""
        if self._clip:
            self.length = min(max(length, _SHORTEST), self._clip.seconds)
            self.start = min(max(start, 0), self._clip.seconds - self.length)
            self.update()

    def reveal(self, seconds: float, share: float = 0.3) -> None:
        """Bring a time into view if it is not, at a share of the width from the left."""
        if not self.start <= seconds <= self.start + self.length:
            self.look_at(seconds - share * self.length, self.length)

    def zoom_by(self, factor: float, around: float | None = None) -> None:
        """Zoom in or out, keeping one time where it is: by default the player's position."""
        around = self.player.seconds if around is None else around
        share = min(max((around - self.start) / self.length, 0), 1)
        length = max(self.length / factor, _SHORTEST)
        self.look_at(around - share * length, length)

    def pan(self, share: float) -> None:
        """Move the view by a share of its width."""
        self.look_at(self.start + share * self.length, self.length)

    def wheelEvent(self, event: QWheelEvent) -> None:
        turn = event.angleDelta()
        if turn.x() or event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.pan(-(turn.x() or turn.y()) / 1200)
        elif self.layers or event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self.zoom_by(1.25 ** (turn.y() / 120), self.seconds_at(event.position().x()))
        else:
            event.ignore()  # It scrolls the page.

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QMouseEvent) and self._clip is not None and self.layers.take(event):
            return True
        return super().event(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._clip:
            self._pressed_x = event.position().x()
            self.player.choose(self.name)
            self.player.set_loop(None)
            self.player.seek(self.seconds_at(self._pressed_x))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._clip and event.buttons() and abs(event.position().x() - self._pressed_x) > _DRAG_FROM:
            start, end = sorted(map(self.seconds_at, (self._pressed_x, event.position().x())))
            self.player.set_loop((start, end))

    def _update_bars(self, clip: Clip, height: int) -> None:
        """Work out the bars for what is in view, unless they are there already."""
        view = (self.start, self.length, self.width(), height)
        if view == self._drawn_for:
            return
        self._drawn_for = view
        columns = self.width() // _BAR
        if not self.shaped:
            self._bars = [QLineF(x, height / 2 - 2, x, height / 2 + 2) for x in range(1, self.width(), _BAR)]
            return
        from annotator.media.audio.audio_files import Clip

        samples = (self._outline if self.length * clip.rate > 16 * _BLOCK * columns else clip).samples
        first = min(int(self.start / clip.seconds * len(samples)), len(samples) - 1)
        count = max(round(self.length / clip.seconds * len(samples)), 1)
        low, high = Clip(samples[first : first + count], 1).peaks(columns)
        middle = height / 2
        step = self.width() / columns
        reach = (height / 2 - 2) / self._loudest
        self._bars = [
            QLineF(
                round((n + 0.5) * step),
                middle - top * reach - 0.5,
                round((n + 0.5) * step),
                middle - bottom * reach + 0.5,
            )
            for n, (bottom, top) in enumerate(zip(low.tolist(), high.tolist(), strict=True))
        ]

    def _paint_ruler(self, painter: QPainter) -> None:
        step = next((tick for tick in _TICKS if tick / self.length * self.width() > 70), _TICKS[-1])
        digits = max(-math.floor(math.log10(step)), 0)  # As many decimals as the step has.
        painter.setFont(theme.font(11))
        painter.setPen(QColor(theme.colors().muted))
        for number in range(int(self.start / step), int((self.start + self.length) / step) + 1):
            x = round(self.x_of(number * step))
            painter.drawLine(x, self.height() - _RULER, x, self.height() - 4)
            if x < self.width() - 44:
                painter.drawText(QPointF(x + 3, self.height() - 3), clock(number * step, digits))

    def paintEvent(self, _: QPaintEvent) -> None:
        clip = self._clip
        colors = theme.colors()
        if clip is None:
            return
        ruled = bool(self.layers) or self.length < clip.seconds
        height = self.height() - _RULER if ruled else self.height()
        current = self.player.current == self.name
        self._update_bars(clip, height)
        playhead = self.x_of(self.player.seconds) if current else 0
        played = max(round(playhead / self.width() * len(self._bars)), 0)
        with QPainter(self) as painter:
            if loop := self.player.loop:
                painter.setPen(QColor(colors.accent))
                painter.setBrush(QColor(colors.accent_soft))
                painter.drawRect(
                    QRectF(
                        QPointF(max(self.x_of(loop[0]), -2), 0),
                        QPointF(min(self.x_of(loop[1]), self.width() + 2), height - 1),
                    )
                )
            for color, bars in ((colors.accent, self._bars[:played]), (colors.series[5], self._bars[played:])):
                painter.setPen(QPen(QColor(color), 2, c=Qt.PenCapStyle.FlatCap))
                painter.drawLines(bars)
            if ruled:
                self._paint_ruler(painter)
            self.layers.paint(painter)
            if current and 0 <= playhead <= self.width():
                painter.setPen(QPen(QColor(colors.text), 1.5))
                painter.drawLine(QLineF(playhead, 0, playhead, height))
