"""Marks stretches of a clip on its waveform."""

from PySide6.QtCore import QLineF, QPointF, QRectF
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPen

from annotator.gui import theme
from annotator.gui.editors.base import Scene
from annotator.gui.editors.marks import MarksEditor, raters_pen, tag
from annotator.gui.viewers.cards import AudioCard
from annotator.gui.words import later
from annotator.model.tasks import extent_of
from annotator.questions.marks import Mark

_REACH = 6  # Pixels within which an edge is taken.
_NUDGE = 0.01  # Seconds.
_LANE = 15


class SegmentEditor(MarksEditor):
    hint = later(
        "Drag over the waveform, or press D at its start and at its end. Arrows nudge; with Shift the end, "
        "with Alt the start."
    )

    def attach(self, scene: Scene) -> None:
        super().attach(scene)
        self._begun: float | None = None
        if isinstance(scene.card, AudioCard) and scene.card.name in scene.card.view.player.clips:
            self.canvas = self.view = scene.card.view
            self._seconds = round(extent_of(scene.subject)[0], 3)
            self.view.layers.append(self)

    def _between(self, first: float, second: float) -> Mark:
        start, end = sorted(min(max(one, 0), self._seconds) for one in (first, second))
        return {"start": start, "end": end}

    def _shifted(self, mark: Mark, by: float) -> Mark:
        by = min(max(by, -mark["start"]), self._seconds - mark["end"])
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
        begun = self._begun
        self._begun = None
        return None if begun is None else self._between(begun, self.view.player.seconds)

    def begin(self) -> None:
        if shape := self.pending():
            self.put(shape)
        else:
            self.select(None)
            self._begun = self.view.player.seconds

    def press(self, key: str) -> bool:
        *held, arrow = key.split("+")
        if key == "Esc" and self._begun is not None:
            self._begun = None
            self.redraw()
        elif not self.canvas or arrow not in ("Left", "Right") or (not self.selected and "Shift" in held):
            return super().press(key)
        elif mark := self.selected:
            by = _NUDGE * (1 if arrow == "Right" else -1) * (10 if "Ctrl" in held else 1)
            edges = self._between(mark["start"] + by * ("Alt" in held), mark["end"] + by * ("Shift" in held))
            self.put(edges if {"Alt", "Shift"} & set(held) else self._shifted(mark, by), mark)
        else:
            self._listen_from(
                self.view.player.seconds
                + self.view.length / (10 if "Ctrl" in held else 100) * (1 if arrow == "Right" else -1)
            )
            self.view.reveal(self.view.player.seconds)
        return True

    def pressed(self, event: QMouseEvent) -> None:
        x = event.position().x()
        mark = self.selected
        self._down = x
        self._before = mark
        edges = {key: abs(self.view.x_of(mark[key]) - x) for key in ("start", "end")} if mark else {}
        self._edge = min((key for key in edges if edges[key] <= _REACH), key=edges.__getitem__, default=None)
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
        self.select(
            under[(under.index(self._before) + 1) % len(under) if self._before in under else 0] if under else None
        )
        self._listen_from(here)

    def _across(self, mark: Mark) -> tuple[float, float] | None:
        left = self.view.x_of(mark["start"])
        right = self.view.x_of(mark["end"])
        return (
            (max(left, -9), min(max(right, left + 1), self.view.width() + 9))
            if right >= 0 and left <= self.view.width()
            else None
        )

    def paint(self, painter: QPainter) -> None:
        colors = theme.colors()
        bottom = self.view.height() - 17
        drawn = self.drawn()
        lanes = [-1e9] * 3
        if self._begun is not None:
            drawn.append((self.kind | self._between(self._begun, self.view.player.seconds), True))
        for mark, chosen in drawn:
            if across := self._across(mark):
                fill = QColor(self.hue(mark))
                fill.setAlpha(110 if chosen else 70)
                painter.setBrush(fill)
                painter.setPen(QPen(QColor(colors.text), 2) if chosen else QPen(QColor(self.hue(mark)), 1))
                painter.drawRect(QRectF(across[0], 1, across[1] - across[0], bottom))
                lane = next((at for at, end in enumerate(lanes) if end < across[0]), 0 if chosen else None)
                if lane is not None:
                    lanes[lane] = tag(
                        painter,
                        QPointF(across[0], _LANE * (lane + 1)),
                        self.rules.caption(mark),
                        self.hue(mark),
                        strong=chosen,
                    ).right()
        for rater, mark, current in self.theirs():
            if across := self._across(mark):
                y = bottom - 8 - _LANE * (len(self.votes) - 1 - rater)
                painter.fillRect(QRectF(across[0], y - 4, across[1] - across[0], 8), QColor(colors.card))
                painter.setPen(raters_pen(rater, colors.bad if current else colors.text, 3 if current else 2))
                painter.drawLine(QLineF(across[0], y, across[1], y))
                if current or across[1] - across[0] > 30:
                    tag(
                        painter,
                        QPointF(across[0], y + 7),
                        f"{rater + 1}" + f": {self.rules.caption(mark)}" * current,
                        self.hue(mark),
                        strong=current,
                    )
