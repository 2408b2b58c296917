"""Marks stretches of a clip on its waveform."""

from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPen

from annotator.gui import theme
from annotator.gui.editors.base import Scene
from annotator.gui.editors.mark_painting import Captions, PaintedMark, Strength, paint_handle
from annotator.gui.editors.marks import MarksEditor
from annotator.gui.viewers.cards import AudioCard
from annotator.gui.words import tr_noop
from annotator.model.tasks import extent_of
from annotator.questions.marks import Mark

_REACH = 6  # Pixels within which an edge is taken.
_NUDGE = 0.01  # Seconds.
_TOP = 16  # The height of the row of captions. The selected segment is moved by its top edge, up to here.
_RULER = 17


class SegmentEditor(MarksEditor):
    """Marks a segment with a drag, or with a key press at its start and another at its end."""

    hint = tr_noop("Drag over the waveform, or press D at its start and at its end.")
    adjust_hint = tr_noop("Drag an end, or its top to move it. Arrows nudge; with Shift the end, with Alt the start.")

    def attach(self, scene: Scene) -> None:
        super().attach(scene)
        self._open_start: float | None = None
        if isinstance(scene.card, AudioCard) and scene.card.name in scene.card.view.player.clips:
            self.view = scene.card.view
            self.canvas = self.view
            self._duration = round(extent_of(scene.subject)[0], 3)
            self.view.layers.append(self)

    @property
    def wants_digits(self) -> bool:
        return super().wants_digits or self._open_start is not None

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
            self._open_start = self.view.player.seconds
            self.select(None)

    def press(self, key: str) -> bool:
        *modifiers, arrow = key.split("+")
        if key == "Esc" and self._open_start is not None:
            self._open_start = None
            self.select(None)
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
        distances = {edge: abs(self.view.x_of(mark[edge]) - x) for edge in ("start", "end")} if mark else {}
        self._edge = min(
            (edge for edge in distances if distances[edge] <= _REACH), key=distances.__getitem__, default=None
        )
        on_top_edge = mark and self.down.y() <= _TOP + _REACH and self.under(self.down, [mark])
        if not (self._edge or on_top_edge):
            self.select(None)

    def moved(self, point: QPointF, *, held: bool) -> None:
        if held and self.has_left(point):
            start = self.view.seconds_at(self.down.x())
            here = self.view.seconds_at(point.x())
            mark = self.selected
            if not mark:
                self.dragged = self.kind | self._between(start, here)
            elif self._edge:
                self.dragged = mark | self._between(mark["end" if self._edge == "start" else "start"], here)
            else:
                self.dragged = self._shifted(mark, here - start)
            self.redraw()

    def under(self, point: QPointF, marks: Sequence[Mark]) -> list[Mark]:
        here = self.view.seconds_at(point.x())
        around = [mark for mark in marks if mark["start"] <= here <= mark["end"]]
        return sorted(around, key=lambda mark: mark["end"] - mark["start"])

    def click(self, point: QPointF) -> None:
        super().click(point)
        self._listen_from(self.view.seconds_at(point.x()))

    def _pixel_range(self, mark: Mark) -> tuple[float, float] | None:
        """Return where a segment's ends are painted, or None if it is out of view."""
        left = self.view.x_of(mark["start"])
        right = self.view.x_of(mark["end"])
        if right < 0 or left > self.view.width():
            return None
        return max(left, -9), min(max(right, left + 1), self.view.width() + 9)

    def _box(self, look: PaintedMark, lanes: list[int]) -> QRectF | None:
        """Return where a segment is painted, or None if it is out of view. Each rater's have a lane of their own."""
        pixels = self._pixel_range(look.mark)
        if not pixels:
            return None
        left, right = pixels
        height = self.view.height() - _RULER - _TOP
        if look.rater is None:
            return QRectF(left, _TOP, right - left, height)
        lane = height / len(lanes)
        room = min(_TOP, lane / 2)  # For its caption, under those of the answer.
        return QRectF(left, _TOP + lane * lanes.index(look.rater) + room, right - left, lane - room - 2)

    def paint(self, painter: QPainter) -> None:
        looks = self.drawn()
        if self._open_start is not None:
            unfinished = self.kind | self._between(self._open_start, self.view.player.seconds)
            looks.append(self.look_of(unfinished, selected=True))
        conflicts = self.overlay.resolution.conflicts if self.overlay else ()
        lanes = list(conflicts[0]) if conflicts else []
        placed = [(look, box) for look in looks if (box := self._box(look, lanes)) is not None]
        for look, box in placed:
            current = look.strength is Strength.CURRENT
            if look.selected:
                painter.setPen(QPen(QColor(theme.colors().text), 2))
            else:
                painter.setPen(look.pen(3 if current else 2 if look.rater else 1))
            faint = look.strength in (Strength.QUIET, Strength.DISPUTED)
            painter.setBrush(look.fill(110 if look.selected or current else 35 if faint else 70))
            painter.drawRect(box)
        # Only the tops count, so that a caption that has to give way stands under the one before it.
        tops = [(look, QRectF(box.left(), box.top(), box.width(), 1)) for look, box in placed]
        Captions(painter, QRectF(self.view.rect())).paint(tops)
        for look, box in placed:
            if look.selected:
                for x in (box.left(), box.right()):
                    paint_handle(painter, QPointF(x, box.center().y()))
