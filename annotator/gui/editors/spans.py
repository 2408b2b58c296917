"""Marks stretches of a text, with the mouse or word by word with the keys."""

from bisect import bisect_left, bisect_right

from PySide6.QtCore import QEvent, QLineF, QPointF, QRectF
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPen

from annotator.gui import theme
from annotator.gui.editors.base import Scene
from annotator.gui.editors.marks import MarksEditor, next_in_turn, raters_pen, tag
from annotator.gui.viewers.cards import TextCard
from annotator.gui.words import tr_noop
from annotator.media.text import word_diff
from annotator.media.text.word_diff import Span
from annotator.questions.marks import Mark
from annotator.questions.spans import Spans


class SpanEditor(MarksEditor):
    """Marks spans in the raw text of a card. Offsets count code points."""

    hint = tr_noop("Drag over the text, or choose words with ← → and Shift and press a digit.")

    def attach(self, scene: Scene) -> None:
        super().attach(scene)
        assert isinstance(self.rules, Spans)
        self._snap = self.rules.snap
        self._omissions = self.rules.omissions
        self._selection: Span | None = None  # Made with the keys, from its anchor to its moving end.
        self._anchor = 0  # Where a drag began.
        self._caret = 0
        if isinstance(scene.card, TextCard) and isinstance(scene.subject, str):
            self.source = scene.card.show_exactly(scene.subject)
            self.canvas = scene.card.view.viewport()
            self._words = word_diff.word_spans(scene.subject)
            scene.card.view.layers.append(self)

    def _snapped(self, start: int, end: int) -> Mark:
        """Return a span, widened to whole words if the question wants that."""
        if self._snap:
            first = bisect_right(self._words, start, key=lambda word: word[1])
            after_last = bisect_left(self._words, end, key=lambda word: word[0])
            touched = self._words[first:after_last]
            if not touched:
                return {"start": start, "end": start}
            return {"start": touched[0][0], "end": touched[-1][1]}
        return {"start": start, "end": end}

    def select(self, mark: Mark | None) -> None:
        self._selection = None
        if mark:
            self._caret = mark["end"]
        super().select(mark)

    def pending(self) -> Mark | None:
        selection = self._selection
        self._selection = None
        return {"start": min(selection), "end": max(selection)} if selection and selection[0] != selection[1] else None

    def reveal(self, mark: Mark) -> None:
        self.source.reveal(mark["start"])

    def begin(self) -> None:
        """Mark an omission after the selection, where the question has omissions. Elsewhere, mark the selection."""
        place = max(self._selection) if self._selection else self._caret or len(self.source.text)
        shape = self.pending()
        if self._omissions:
            shape = {"start": place, "end": place}
        if shape:
            self.put(shape)

    def _next_word(self, offset: int, direction: int) -> Span | None:
        """Return the next word that ends after an offset, or with -1 the last that starts before it."""
        if direction > 0:
            index = bisect_right(self._words, offset, key=lambda word: word[1])
        else:
            index = bisect_left(self._words, offset, key=lambda word: word[0]) - 1
        return self._words[index] if 0 <= index < len(self._words) else None

    def _moved_edge(self, offset: int, fixed: int, direction: int, *, by_letter: bool) -> int:
        """Return where an edge of a span is after one step.

        It goes to a word's end while it is after the fixed edge, and to a word's start before it.
        """
        if by_letter:
            return self.source.stepped(offset, direction)
        ends = (end for _, end in self._words if end > fixed)
        starts = (start for start, _ in self._words if start < fixed)
        edges = sorted({fixed, *ends, *starts})
        index = bisect_right(edges, offset) if direction > 0 else bisect_left(edges, offset) - 1
        return edges[index] if 0 <= index < len(edges) else offset

    def _direction(self, arrow: str) -> int:
        """Return 1 for a key that goes on in the text, and -1 for one that goes back."""
        if arrow in ("Home", "End"):
            return 1 if arrow == "End" else -1
        onwards = "Left" if self.source.runs_backwards(self._caret) else "Right"
        return 1 if arrow == onwards else -1

    def press(self, key: str) -> bool:
        *modifiers, arrow = key.split("+")
        if self.canvas is None or arrow not in ("Left", "Right", "Home", "End"):
            if key == "Esc" and self._selection:
                self.select(None)
                return True
            return super().press(key)
        direction = self._direction(arrow)
        by_letter = "Ctrl" in modifiers and not self._snap
        mark = self.selected
        if mark and ("Shift" in modifiers or "Alt" in modifiers):
            moving = mark["end" if "Shift" in modifiers else "start"]
            fixed = mark["start" if "Shift" in modifiers else "end"]
            edge = self._moved_edge(moving, fixed, direction, by_letter=by_letter)
            if edge != fixed:
                self.put({"start": min(edge, fixed), "end": max(edge, fixed)}, mark)
            return True
        selection = self._selection or ((mark["start"], mark["end"]) if mark else (self._caret, self._caret))
        if "Shift" in modifiers:
            anchor, moving = selection
            selection = anchor, self._moved_edge(moving, anchor, direction, by_letter=by_letter)
        elif arrow in ("Home", "End"):
            if self._words:
                selection = self._words[-1] if arrow == "End" else self._words[0]
        else:
            start = max(selection) if direction > 0 else min(selection)
            if by_letter:
                selection = start, self.source.stepped(start, direction)
            else:
                selection = self._next_word(start, direction) or selection
        self.select(None)
        self._selection = selection
        self._caret = selection[1]
        self.source.reveal(self._caret)
        return True

    def _covers(self, start: int, end: int, point: QPointF) -> bool:
        return any(box.contains(point) for box in self.source.boxes(start, end))

    def pressed(self, event: QMouseEvent) -> None:
        point = event.position()
        previous = self.selected
        self._anchor = self.source.offset_at(point)
        self.select(None)
        self._caret = self._anchor
        self._down = point
        under = [mark for mark in self.marks if self._covers(mark["start"], mark["end"], point)]
        if under:
            self.select(next_in_turn(under, previous))
        elif event.type() == QEvent.Type.MouseButtonDblClick:
            for start, end in self._words:
                if start <= self._anchor <= end and self._covers(start, end, point):
                    self.put({"start": start, "end": end})
                    break

    def moved(self, point: QPointF, *, held: bool) -> None:
        if held and (point - self._down).manhattanLength() > 3:
            offset = self.source.offset_at(point)
            shape = self._snapped(min(offset, self._anchor), max(offset, self._anchor))
            has_extent = offset != self._anchor and shape["start"] < shape["end"]
            self.selected = None
            self.dragged = self.kind | shape if has_extent else None
            self.redraw()

    def paint(self, painter: QPainter) -> None:
        colors = theme.colors()
        source = self.source
        # The offsets in view, with a margin, since a line's start may be at either side.
        first = source.offset_at(QPointF(0, -60)) - 400
        last = source.offset_at(QPointF(0, painter.window().height() + 60)) + 400
        tags: list[QRectF] = []
        for mark, selected in self.drawn():
            if mark["end"] < first or mark["start"] > last:
                continue
            boxes = source.boxes(mark["start"], mark["end"])
            fill = QColor(self.hue(mark))
            fill.setAlpha(255 if mark["start"] == mark["end"] else 80)
            painter.setPen(QPen(QColor(colors.text if selected else self.hue(mark)), 1.5 if selected else 1))
            painter.setBrush(fill)
            painter.drawRects(boxes)
            corner = boxes[0].topLeft()
            for other_tag in sorted(tags, key=QRectF.left):  # Tags that would cover each other stand in a row.
                if abs(other_tag.bottom() - corner.y()) < 4 and other_tag.left() - 50 < corner.x() < other_tag.right():
                    corner.setX(other_tag.right() + 1)
            caption = self.rules.caption(mark)
            if mark["start"] == mark["end"]:
                caption = "‸ " + caption
            tags.append(tag(painter, corner, caption, self.hue(mark), strong=selected))
        painter.setFont(theme.font(9, bold=True))
        for rater, mark, current in self.raters_marks():
            if mark["end"] < first or mark["start"] > last:
                continue
            boxes = source.boxes(mark["start"], mark["end"])
            painter.setPen(raters_pen(rater, colors.bad if current else colors.text, 2 if current else 1.2))
            painter.drawLines(
                [QLineF(box.bottomLeft(), box.bottomRight()).translated(0, 2 + 4 * rater) for box in boxes]
            )
            painter.drawText(boxes[-1].bottomRight() + QPointF(1 + 15 * (rater % 3), 11), f"R{rater + 1}")
        if self._selection and self.live:
            fill = QColor(colors.accent)
            fill.setAlpha(60)
            painter.setPen(QPen(QColor(colors.accent), 2))
            painter.setBrush(fill)
            painter.drawRects(source.boxes(min(self._selection), max(self._selection)))
