"""Marks stretches of a text, with the mouse or word by word with the keys."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtCore import QEvent, QPointF, QRectF
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPen

from annotator.gui import theme
from annotator.gui.editors.base import Scene
from annotator.gui.editors.mark_painting import Captions, PaintedMark, Strength, paint_handle
from annotator.gui.editors.marks import DRAG_FROM, MarksEditor
from annotator.gui.viewers.cards import TextCard
from annotator.gui.viewers.raw_text import ROOM
from annotator.gui.words import tr_noop
from annotator.media.text import word_diff
from annotator.media.text.word_diff import Span
from annotator.model.transcript_text import MarkedText
from annotator.questions.marks import Mark
from annotator.questions.spans import Spans

_REACH = 4  # Pixels within which an end is taken.


class SpanEditor(MarksEditor):
    """Marks spans in the raw text of a card. Offsets count code points."""

    hint = tr_noop("Drag over the text, or choose words with ← → and Shift and press a digit.")
    adjust_hint = tr_noop("Shift with ← → moves its end, and Alt its start. Backspace deletes it.")

    def attach(self, scene: Scene) -> None:
        super().attach(scene)
        assert isinstance(self.rules, Spans)
        self._snap = self.rules.snap
        self._omissions = self.rules.omissions
        self._selection: Span | None = None  # Made with the keys, from its anchor to its moving end.
        self._anchor = 0  # Where a drag began.
        self._caret = 0
        self._word_spans: list[Span] | None = None
        if isinstance(scene.card, TextCard) and isinstance(scene.subject, str):
            self.source = scene.card.show_exactly(scene.subject)
            self.canvas = scene.card.view.viewport()
            scene.card.view.layers.append(self)

    @property
    def _words(self) -> list[Span]:
        """The start and the end of each word. They are found when first needed, since a run can be very long."""
        if self._word_spans is None:
            self._word_spans = word_diff.word_spans(self.source.text)
        return self._word_spans

    def _kept_in_text(self, fixed: int, moving: int) -> Span:
        """Return the fixed and the moving edge of a span, cut to the one text of a transcript in which it begins."""
        first, last = self.source.stretch_from(fixed, 1 if moving >= fixed else -1)
        return min(max(fixed, first), last), min(max(moving, first), last)

    @property
    def wants_digits(self) -> bool:
        return super().wants_digits or self._selection is not None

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

    def _extended(self, fixed: int, moving: int, arrow: str, *, by_letter: bool) -> Span:
        """Return a span's edges after a key has moved one. In a transcript, Home and End go to the ends of a text."""
        direction = self._direction(arrow)
        if arrow in ("Home", "End") and isinstance(self.scene.subject, MarkedText):
            first, last = self.source.stretch_from(fixed, 1 if moving >= fixed else -1)
            return self._kept_in_text(fixed, last if direction > 0 else first)
        edge = self._moved_edge(moving, fixed, direction, by_letter=by_letter)
        if moving != fixed:
            first, last = self.source.stretch_from(fixed, 1 if moving > fixed else -1)
            edge = min(max(edge, first), last)
        return self._kept_in_text(fixed, edge)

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
            fixed, edge = self._extended(fixed, moving, arrow, by_letter=by_letter)
            if edge != fixed:
                self.put({"start": min(edge, fixed), "end": max(edge, fixed)}, mark)
            return True
        selection = self._selection or ((mark["start"], mark["end"]) if mark else (self._caret, self._caret))
        if not self.source.in_view(selection[1]) and "Shift" not in modifiers:  # Go on from what was scrolled to.
            top = self.source.offset_at(QPointF(0, ROOM))
            selection = top, top
        if "Shift" in modifiers:
            anchor, moving = selection
            selection = self._extended(anchor, moving, arrow, by_letter=by_letter)
        elif arrow in ("Home", "End"):
            if self._words:
                selection = self._words[-1] if arrow == "End" else self._words[0]
        else:
            start = max(selection) if direction > 0 else min(selection)
            if by_letter:
                selection = self._kept_in_text(start, self.source.stepped(start, direction))
            else:
                selection = self._next_word(start, direction) or selection
        self.select(None)
        self._selection = selection
        self._caret = selection[1]
        self.source.reveal(self._caret)
        self.refresh()
        return True

    def _covers(self, start: int, end: int, point: QPointF) -> bool:
        return any(box.contains(point) for box in self.source.boxes(start, end))

    def under(self, point: QPointF, marks: Sequence[Mark]) -> list[Mark]:
        around = [mark for mark in marks if self._covers(mark["start"], mark["end"], point)]
        return sorted(around, key=lambda mark: mark["end"] - mark["start"])

    def _ends(self) -> dict[str, QRectF]:
        """Return where the ends of a span can be dragged. A new span has none, so that the next can start beside it."""
        mark = self.selected
        if not (mark and self.on_purpose) or mark["start"] == mark["end"]:
            return {}
        return {end: self.source.caret(mark[end]).adjusted(-_REACH, 0, _REACH, 0) for end in ("start", "end")}

    def pressed(self, event: QMouseEvent) -> None:
        point = event.position()
        held_end = next((end for end, box in self._ends().items() if box.contains(point)), None)
        if self.selected and held_end:
            self._anchor = self.selected["end" if held_end == "start" else "start"]
            return
        self._anchor = self.source.offset_at(point)
        self.select(None)
        self._caret = self._anchor
        if event.type() == QEvent.Type.MouseButtonDblClick and not self.under(point, self.marks):
            for start, end in self._words:
                if start <= self._anchor <= end and self._covers(start, end, point):
                    self.dragged = self.kind | {"start": start, "end": end}  # The release keeps it.
                    break

    def moved(self, point: QPointF, *, held: bool) -> None:
        if held and (point - self.down).manhattanLength() >= DRAG_FROM:
            anchor, offset = self._kept_in_text(self._anchor, self.source.offset_at(point))
            shape = self._snapped(min(offset, anchor), max(offset, anchor))
            has_extent = offset != anchor and shape["start"] < shape["end"]
            kind = {key: (self.selected or self.kind)[key] for key in self.kind}
            self.dragged = kind | shape if has_extent else None
            self.redraw()

    def _paint_span(self, painter: QPainter, look: PaintedMark, boxes: list[QRectF]) -> None:
        current = look.strength is Strength.CURRENT
        if look.selected:
            painter.setPen(QPen(QColor(theme.colors().text), 1.5))
        else:
            painter.setPen(look.pen(2.5 if current else 1.5 if look.rater else 1))
        if look.mark["start"] == look.mark["end"]:
            painter.setBrush(look.fill(255))
        else:
            painter.setBrush(
                look.fill(80 if look.strength is Strength.PLAIN and not self.overlay else 45 if current else 25)
            )
        grown = 2 * ((look.rater or 1) - 1) % 6  # So that two raters' outlines of the same words both show.
        painter.drawRects([box.adjusted(-grown, 0, grown, grown) for box in boxes])

    def paint(self, painter: QPainter) -> None:
        colors = theme.colors()
        source = self.source
        view = QRectF(painter.window())
        # The offsets in view, with a margin, since a line's start may be at either side.
        first = source.offset_at(QPointF(0, -60)) - 400
        last = source.offset_at(QPointF(0, view.height() + 60)) + 400
        captioned = []
        for look in self.drawn():
            mark = look.mark
            if mark["end"] < first or mark["start"] > last:
                continue
            boxes = source.boxes(mark["start"], mark["end"])
            self._paint_span(painter, look, boxes)
            if in_view := [box for box in boxes if box.intersects(view)]:
                caret = "‸ " if mark["start"] == mark["end"] else ""
                captioned.append((replace(look, caption=caret + look.caption), in_view[0]))
        Captions(painter, view, between_lines=True).paint(captioned)
        if not self.dragged:
            for box in self._ends().values():
                paint_handle(painter, QPointF(box.center().x(), box.bottom()), 2.5)
        if self._selection and self.live:
            fill = QColor(colors.accent)
            fill.setAlpha(60)
            painter.setPen(QPen(QColor(colors.accent), 2))
            painter.setBrush(fill)
            painter.drawRects(source.boxes(min(self._selection), max(self._selection)))
