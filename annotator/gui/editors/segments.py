"""Marks stretches of a clip on its waveform."""

from PySide6.QtCore import QLineF, QPointF, QRectF
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPen

from annotator.gui import theme
from annotator.gui.editors.base import Scene
from annotator.gui.editors.marks import MarksEditor, next_in_turn, raters_pen, tag
from annotator.gui.viewers.cards import AudioCard
from annotator.gui.words import tr_noop
from annotator.model.tasks import extent_of
from annotator.questions.marks import Mark

_REACH = 6  # Pixels within which an edge is taken.
_NUDGE = 0.01  # Seconds.
_LANE = 15


class SegmentEditor(MarksEditor):
    """Marks a segment with a drag, or with a key press at its start and another at its end."""

    hint = tr_noop(
        "Drag over the waveform, or press D at its start and at its end. Arrows nudge; with Shift the end, "
        "with Alt the start."
    )

    def attach(self, scene: Scene) -> None:
        super().attach(scene)
        self._open_start: float | None = None
        if isinstance(scene.card, AudioCard) and scene.card.name in scene.card.view.player.clips:
            self.view = scene.card.view
            self.canvas = self.view
            self._duration = round(extent_of(scene.subject)[0], 3)
            self.view.layers.append(self)

    def _between(self, first: float, second: float) -> Mark:
        """Return the segment between two times, kept inside the clip."""
        start, end = sorted(min(max(seconds, 0), self._duration) for seconds in (first, second))
        return {"start": start, "end": end}

    def _shifted(self, mark: Mark, by: float) -> Mark:
        by = min(max(by, -mark["start"]), self._duration - mark["end"])
        return mark | self._between(mark["start"] + by, mark["end"] + by)

    def _listen_from(self, seconds: float) -> None:
        self.view.player.choose(self.view.name)
        self.view.player.seek(seconds)

    def reveal(self, mark: Mark) -> None:
        if mark["end"] - mark["start"] < self.view.length / 100:
            self.view.look_at(mark["start"] - 10 * (mark["end"] - mark["start"]), 25 * (mark["end"] - mark["start"]))
        self.view.reveal(mark["start"])
        self._listen_from(mark["start"])

    def pending(self) -> Mark | None:
        start = self._open_start
        self._open_start = None
        return None if start is None else self._between(start, self.view.player.seconds)

    def begin(self) -> None:
        if shape := self.pending():
            self.put(shape)
        else:
            self.select(None)
            self._open_start = self.view.player.seconds

    def press(self, key: str) -> bool:
        *modifiers, arrow = key.split("+")
        if key == "Esc" and self._open_start is not None:
            self._open_start = None
            self.redraw()
            return True
        if not self.canvas or arrow not in ("Left", "Right") or (not self.selected and "Shift" in modifiers):
            return super().press(key)
        direction = 1 if arrow == "Right" else -1
        if mark := self.selected:
            by = _NUDGE * direction * (10 if "Ctrl" in modifiers else 1)
            if "Alt" in modifiers or "Shift" in modifiers:
                start = mark["start"] + (by if "Alt" in modifiers else 0.0)
                end = mark["end"] + (by if "Shift" in modifiers else 0.0)
                self.put(self._between(start, end), mark)
            else:
                self.put(self._shifted(mark, by), mark)
        else:
            step = self.view.length / (10 if "Ctrl" in modifiers else 100)
            self._listen_from(self.view.player.seconds + step * direction)
            self.view.reveal(self.view.player.seconds)
        return True

    def pressed(self, event: QMouseEvent) -> None:
        x = event.position().x()
        mark = self.selected
        self._down = x
        self._selected_before = mark
        distances = {edge: abs(self.view.x_of(mark[edge]) - x) for edge in ("start", "end")} if mark else {}
        self._edge = min(
            (edge for edge in distances if distances[edge] <= _REACH), key=distances.__getitem__, default=None
        )
        if not (self._edge or (mark and mark["start"] <= self.view.seconds_at(x) <= mark["end"])):
            self.select(None)

    def moved(self, point: QPointF, *, held: bool) -> None:
        if held and (self.dragged or abs(point.x() - self._down) > 3):
            start = self.view.seconds_at(self._down)
            here = self.view.seconds_at(point.x())
            mark = self.selected
            if not mark:
                self.dragged = self.kind | self._between(start, here)
            elif self._edge:
                self.dragged = mark | self._between(mark["end" if self._edge == "start" else "start"], here)
            else:
                self.dragged = self._shifted(mark, here - start)
            self.redraw()

    def released(self, point: QPointF) -> None:
        if self.dragged:
            super().released(point)
            return
        here = self.view.seconds_at(point.x())
        under = [mark for mark in self.marks if mark["start"] <= here <= mark["end"]]
        self.select(next_in_turn(under, self._selected_before))
        self._listen_from(here)

    def _pixel_range(self, mark: Mark) -> tuple[float, float] | None:
        """Return where a segment's ends are painted, or None if it is out of view."""
        left = self.view.x_of(mark["start"])
        right = self.view.x_of(mark["end"])
        if right < 0 or left > self.view.width():
            return None
        return max(left, -9), min(max(right, left + 1), self.view.width() + 9)

    def paint(self, painter: QPainter) -> None:
        bottom = self.view.height() - 17
        self._paint_answer(painter, bottom)
        self._paint_raters_marks(painter, bottom)

    def _paint_answer(self, painter: QPainter, bottom: int) -> None:
        colors = theme.colors()
        drawn = self.drawn()
        if self._open_start is not None:
            drawn.append((self.kind | self._between(self._open_start, self.view.player.seconds), True))
        lane_ends = [-1e9] * 3  # Tags go in three lanes. This is where the last one in each ends.
        for mark, selected in drawn:
            pixels = self._pixel_range(mark)
            if not pixels:
                continue
            left, right = pixels
            hue = self.hue(mark)
            fill = QColor(hue)
            fill.setAlpha(110 if selected else 70)
            painter.setBrush(fill)
            painter.setPen(QPen(QColor(colors.text), 2) if selected else QPen(QColor(hue), 1))
            painter.drawRect(QRectF(left, 1, right - left, bottom))
            lane = next((lane for lane, end in enumerate(lane_ends) if end < left), 0 if selected else None)
            if lane is not None:
                corner = QPointF(left, _LANE * (lane + 1))
                lane_ends[lane] = tag(painter, corner, self.rules.caption(mark), hue, strong=selected).right()

    def _paint_raters_marks(self, painter: QPainter, bottom: int) -> None:
        colors = theme.colors()
        for rater, mark, current in self.raters_marks():
            pixels = self._pixel_range(mark)
            if not pixels:
                continue
            left, right = pixels
            y = bottom - 8 - _LANE * (len(self.votes) - 1 - rater)
            painter.fillRect(QRectF(left, y - 4, right - left, 8), QColor(colors.card))
            painter.setPen(raters_pen(rater, colors.bad if current else colors.text, 3 if current else 2))
            painter.drawLine(QLineF(left, y, right, y))
            if current or right - left > 30:
                caption = f"{rater + 1}: {self.rules.caption(mark)}" if current else f"{rater + 1}"
                tag(painter, QPointF(left, y + 7), caption, self.hue(mark), strong=current)
