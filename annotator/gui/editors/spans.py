"""Marks stretches of a text, with the mouse or word by word with the keys."""

from bisect import bisect_left, bisect_right

from PySide6.QtCore import QEvent, QLineF, QPointF, QRectF
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPen

from annotator.gui import theme
from annotator.gui.editors.base import Scene
from annotator.gui.editors.marks import MarksEditor, raters_pen, tag
from annotator.gui.viewers.cards import TextCard
from annotator.gui.words import later
from annotator.media.text import word_diff
from annotator.media.text.word_diff import Span
from annotator.questions.marks import Mark
from annotator.questions.spans import Spans


class SpanEditor(MarksEditor):
    hint = later("Drag over the text, or choose words with ← → and Shift and press a digit.")

    def attach(self, scene: Scene) -> None:
        super().attach(scene)
        assert isinstance(self.rules, Spans)
        self._snap, self._omissions = self.rules.snap, self.rules.omissions
        self._chosen: Span | None = None  # With the keys, from its anchor to its moving end.
        self._anchor = self._place = 0
        if isinstance(scene.card, TextCard) and isinstance(scene.subject, str):
            self.source, self.canvas = scene.card.show_exactly(scene.subject), scene.card.view.viewport()
            self._words = word_diff.word_spans(scene.subject)
            scene.card.view.layers.append(self)

    def _snapped(self, start: int, end: int) -> Mark:
        if self._snap:
            inside = self._words[
                bisect_right(self._words, start, key=lambda word: word[1]) : bisect_left(
                    self._words, end, key=lambda word: word[0]
                )
            ]
            start, end = (inside[0][0], inside[-1][1]) if inside else (start, start)
        return {"start": start, "end": end}

    def select(self, mark: Mark | None) -> None:
        self._chosen = None
        if mark:
            self._place = mark["end"]
        super().select(mark)

    def pending(self) -> Mark | None:
        chosen = self._chosen
        self._chosen = None
        return {"start": min(chosen), "end": max(chosen)} if chosen and chosen[0] != chosen[1] else None

    def reveal(self, mark: Mark) -> None:
        self.source.reveal(mark["start"])

    def begin(self) -> None:
        """An omission after what is chosen, where the question has them. Elsewhere, a span of what is chosen."""
        place = max(self._chosen) if self._chosen else self._place or len(self.source.text)
        shape = self.pending()
        if shape := {"start": place, "end": place} if self._omissions else shape:
            self.put(shape)

    def _word(self, offset: int, way: int) -> Span | None:
        """The next word that ends after an offset, or the last that starts before it."""
        at = (
            bisect_right(self._words, offset, key=lambda word: word[1])
            if way > 0
            else bisect_left(self._words, offset, key=lambda word: word[0]) - 1
        )
        return self._words[at] if 0 <= at < len(self._words) else None

    def _edge(self, offset: int, fixed: int, way: int, *, by_letter: bool) -> int:
        """A moving edge goes to a word's end while it is after the fixed one, and to a word's start before it."""
        if by_letter:
            return self.source.stepped(offset, way)
        edges = sorted(
            {
                fixed,
                *(end for _, end in self._words if end > fixed),
                *(start for start, _ in self._words if start < fixed),
            }
        )
        at = bisect_right(edges, offset) if way > 0 else bisect_left(edges, offset) - 1
        return edges[at] if 0 <= at < len(edges) else offset

    def press(self, key: str) -> bool:
        *held, arrow = key.split("+")
        if self.canvas is None or arrow not in ("Left", "Right", "Home", "End"):
            if key == "Esc" and self._chosen:
                self.select(None)
                return True
            return super().press(key)
        way = (
            1
            if arrow == "End" or (arrow != "Home" and (arrow == "Right") != self.source.runs_backwards(self._place))
            else -1
        )
        by_letter = "Ctrl" in held and not self._snap
        mark = self.selected
        if mark and {"Shift", "Alt"} & set(held):
            moving, fixed = ("end", "start") if "Shift" in held else ("start", "end")
            if (edge := self._edge(mark[moving], mark[fixed], way, by_letter=by_letter)) != mark[fixed]:
                self.put(dict(zip(("start", "end"), sorted((edge, mark[fixed])), strict=True)), mark)
            return True
        chosen = self._chosen or ((mark["start"], mark["end"]) if mark else (self._place, self._place))
        if "Shift" in held:
            chosen = chosen[0], self._edge(chosen[1], chosen[0], way, by_letter=by_letter)
        elif arrow in ("Home", "End"):
            chosen = self._words[-(arrow == "End")] if self._words else chosen
        else:
            start = max(chosen) if way > 0 else min(chosen)
            chosen = (start, self.source.stepped(start, way)) if by_letter else self._word(start, way) or chosen
        self.select(None)
        self._chosen, self._place = chosen, chosen[1]
        self.source.reveal(chosen[1])
        return True

    def pressed(self, event: QMouseEvent) -> None:
        self._anchor, before = self.source.offset_at(event.position()), self.selected
        self.select(None)
        self._place, self._down = self._anchor, event.position()
        under = [
            mark
            for mark in self.marks
            if any(box.contains(event.position()) for box in self.source.boxes(mark["start"], mark["end"]))
        ]
        if event.type() == QEvent.Type.MouseButtonDblClick and not under:
            words = (word for word in self._words if word[0] <= self._anchor <= word[1])
            if word := next(
                (one for one in words if any(box.contains(event.position()) for box in self.source.boxes(*one))), None
            ):
                self.put({"start": word[0], "end": word[1]})
        elif under:  # Each click takes the next of those that overlap here.
            self.select(under[(under.index(before) + 1) % len(under) if before in under else 0])

    def moved(self, point: QPointF, *, held: bool) -> None:
        if held and (point - self._down).manhattanLength() > 3:
            offset = self.source.offset_at(point)
            shape = self._snapped(min(offset, self._anchor), max(offset, self._anchor))
            self.selected, self.dragged = (
                None,
                self.kind | shape if offset != self._anchor and shape["start"] < shape["end"] else None,
            )
            self.redraw()

    def paint(self, painter: QPainter) -> None:
        colors = theme.colors()
        source = self.source
        first, last = (source.offset_at(QPointF(0, y)) for y in (-60, painter.window().height() + 60))
        first, last = first - 400, last + 400  # A line's start may be at either side.
        tags: list[QRectF] = []
        for mark, chosen in self.drawn():
            if mark["end"] < first or mark["start"] > last:
                continue
            boxes = source.boxes(mark["start"], mark["end"])
            fill = QColor(self.hue(mark))
            fill.setAlpha(255 if mark["start"] == mark["end"] else 80)
            painter.setPen(QPen(QColor(colors.text if chosen else self.hue(mark)), 1.5 if chosen else 1))
            painter.setBrush(fill)
            painter.drawRects(boxes)
            corner = boxes[0].topLeft()
            for taken in sorted(tags, key=QRectF.left):  # Tags that would cover each other stand in a row.
                if abs(taken.bottom() - corner.y()) < 4 and taken.left() - 50 < corner.x() < taken.right():
                    corner.setX(taken.right() + 1)
            caption = "‸ " * (mark["start"] == mark["end"]) + self.rules.caption(mark)
            tags.append(tag(painter, corner, caption, self.hue(mark), strong=chosen))
        painter.setFont(theme.font(9, bold=True))
        for rater, mark, current in self.theirs():
            if mark["end"] < first or mark["start"] > last:
                continue
            boxes = source.boxes(mark["start"], mark["end"])
            painter.setPen(raters_pen(rater, colors.bad if current else colors.text, 2 if current else 1.2))
            painter.drawLines(
                [QLineF(box.bottomLeft(), box.bottomRight()).translated(0, 2 + 4 * rater) for box in boxes]
            )
            painter.drawText(boxes[-1].bottomRight() + QPointF(1 + 15 * (rater % 3), 11), f"R{rater + 1}")
        if self._chosen and self.live:
            fill = QColor(colors.accent)
            fill.setAlpha(60)
            painter.setPen(QPen(QColor(colors.accent), 2))
            painter.setBrush(fill)
            painter.drawRects(source.boxes(min(self._chosen), max(self._chosen)))
