"""Puts outputs in order: by their keys, the best first, or by dragging."""

from itertools import pairwise

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen

from annotator.gui import text_direction, theme
from annotator.gui.editors.base import Editor, Scene
from annotator.gui.language import mirrored
from annotator.gui.shell import Handlers
from annotator.gui.words import tr
from annotator.model.tasks import Media
from annotator.model.values import Value
from annotator.questions.ranking import Ranking

_CHIP = 34
_GAP = 28


class RankingEditor(Editor):
    """Shows a chip for each output. The value is a list of places, each a list of the slots that tie there."""

    wide = True
    single = False
    _dragged: tuple[str, QPointF] | None = None

    def attach(self, scene: Scene) -> None:
        super().attach(scene)
        self._slots = scene.task.slots
        self._live = False
        assert isinstance(self.question, Ranking)
        self._ties = self.question.ties
        # Where the outputs are clips, their letters play them, and digits rank.
        self._by_letter = not any(
            isinstance(output, Media) and output.type.startswith("audio") for output in scene.task.outputs.values()
        )
        self.codes = {str(number).zfill(len(str(len(self._slots)))): slot for number, slot in enumerate(self._slots, 1)}
        self.setMinimumSize(240, _CHIP + 22)
        self.setCursor(Qt.CursorShape.OpenHandCursor)

    @property
    def _places(self) -> list[list[str]]:
        return self.value if isinstance(self.value, list) else []

    def _without(self, slot: str) -> list[list[str]]:
        """Return the places with one slot taken out."""
        places = [[other for other in place if other != slot] for place in self._places]
        return [place for place in places if place]

    def show_value(self, value: Value) -> None:
        super().show_value(value)
        self.setAccessibleDescription(self.question.describe(self._places))
        self.update()

    def set_live(self, live: bool) -> None:
        self._live = live
        self.update()

    def picked(self, code: str) -> Value:
        """Return the ranking with an output in the next place. One that has a place already moves to the end."""
        return [*self._without(self.codes[code]), [self.codes[code]]]

    def press(self, key: str) -> bool:
        if key in self._slots and self._by_letter:
            self.edited.emit([*self._without(key), [key]], False)
        elif key in ("=", "-") and self._ties and len(places := self._places) > 1:
            self.edited.emit([*places[:-2], places[-2] + places[-1]], False)
        else:
            return False
        return True

    def _unrank_last(self) -> None:
        places = self._without(self._places[-1][-1]) if self._places else []
        self.edited.emit(places or None, False)

    def handlers(self) -> Handlers:
        return {"clear": self._unrank_last}

    def _chips(self) -> dict[str, QRectF]:
        """Return the box of each slot: the ranked ones from the start, and the rest after a gap.

        Mirroring comes when they are painted.
        """
        size = min(_CHIP + _GAP, self.width() / (len(self._slots) + 0.5))
        gap = size * _GAP / (_CHIP + _GAP)
        chips = {}
        x = 1.0
        for place in self._places:
            for slot in place:
                chips[slot] = QRectF(x, 1, size - gap, _CHIP)
                x += size
        x = max(x, min(len(self._slots) * size + 60, self.width() - (len(self._slots) - len(chips)) * size))
        unranked = [slot for slot in self._slots if slot not in chips]
        for slot in unranked:
            chips[slot] = QRectF(x, 1, size - gap, _CHIP)
            x = x + size - gap + 8
        return chips

    def _point(self, event: QMouseEvent) -> QPointF:
        return QPointF(text_direction.across(event.position().x(), self.width()), event.position().y())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        slot = next((slot for slot, box in self._chips().items() if box.contains(self._point(event))), None)
        self._dragged = (slot, self._point(event)) if slot else None
        self.entered.emit()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._dragged:
            self._dragged = self._dragged[0], self._point(event)
            self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        """Drop an output: on another it ties with it, and between two it goes between.

        A click gives it the next place, or takes away the one that it has.
        """
        if not self._dragged:
            return
        slot = self._dragged[0]
        chips = self._chips()
        x = self._point(event).x()
        self._dragged = None
        places = self._without(slot)
        tied = [place for place in places for other in place if chips[other].left() <= x <= chips[other].right()]
        if chips[slot].contains(self._point(event)):
            if places == self._places:
                places.append([slot])
        elif tied and self._ties:
            tied[0].append(slot)
        else:
            places.insert(sum(chips[place[0]].center().x() < x for place in places), [slot])
        self.edited.emit(places or None, False)
        self.update()

    def paintEvent(self, _: QPaintEvent) -> None:
        colors = theme.colors()
        chips = self._chips()
        centre = Qt.AlignmentFlag.AlignCenter
        ranked = [(slot, index == 0) for place in self._places for index, slot in enumerate(place)]
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setFont(theme.font(15, bold=True))
            painter.setPen(QColor(colors.muted))
            for (before, _tied), (slot, starts_place) in pairwise(ranked):
                between = text_direction.placed(
                    QRectF(chips[before].topRight(), chips[slot].bottomLeft()), self.width()
                )
                better_sign = "<" if mirrored() else ">"
                text_direction.write(painter, between, centre, better_sign if starts_place else "=")
            if len(ranked) < len(chips):
                next_place = chips[ranked[-1][0]].translated(_CHIP + _GAP, 0) if ranked else QRectF(1, 1, _CHIP, _CHIP)
                painter.setPen(QPen(QColor(colors.muted), 1, Qt.PenStyle.DashLine))
                painter.drawRoundedRect(text_direction.placed(next_place, self.width()), 6, 6)
            dragged_slot = self._dragged[0] if self._dragged else None
            for slot, box in sorted(chips.items(), key=lambda chip: chip[0] == dragged_slot):  # That one on top.
                placed = any(slot == ranked_slot for ranked_slot, _ in ranked)
                if self._dragged and slot == dragged_slot:
                    box.moveCenter(QPointF(self._dragged[1].x(), box.center().y()))
                box = text_direction.placed(box, self.width())
                painter.setPen(QColor(colors.accent if placed else colors.edge))
                painter.setBrush(QColor(colors.accent_soft if placed else colors.card))
                painter.drawRoundedRect(box, 6, 6)
                painter.setPen(QColor(colors.accent_text if placed else colors.text))
                text_direction.write(painter, box, centre, slot)
            painter.setFont(theme.font(12))
            painter.setPen(QColor(colors.muted))
            hint_box = QRectF(0, self.height() - 21, self.width(), 24)
            text_direction.write(painter, hint_box, text_direction.leading(), self._hint())

    def _hint(self) -> str:
        if self._by_letter:
            keys = " ".join(self._slots)
        else:
            keys = ", ".join(f"{code} ({slot})" for code, slot in self.codes.items())
        hint = tr("Press {keys} in order, the best first, or drag.", keys=keys) + " "
        if self._ties:
            hint += tr("= ties the last two.")
        return hint
