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
    wide = True
    single = False
    _dragged: tuple[str, QPointF] | None = None

    def attach(self, scene: Scene) -> None:
        super().attach(scene)
        self._slots = scene.task.slots
        self._live = False
        self._ties = isinstance(self.question, Ranking) and self.question.ties
        # Where the outputs are clips, their letters play them, and digits rank.
        self._by_letter = not any(
            isinstance(one, Media) and one.type.startswith("audio") for one in scene.task.outputs.values()
        )
        self.codes = {str(at).zfill(len(str(len(self._slots)))): slot for at, slot in enumerate(self._slots, 1)}
        self.setMinimumSize(240, _CHIP + 22)
        self.setCursor(Qt.CursorShape.OpenHandCursor)

    @property
    def _places(self) -> list[list[str]]:
        return self.value if isinstance(self.value, list) else []

    def _without(self, slot: str) -> list[list[str]]:
        return [rest for place in self._places if (rest := [one for one in place if one != slot])]

    def show_value(self, value: Value) -> None:
        super().show_value(value)
        self.setAccessibleDescription(self.question.describe(self._places))
        self.update()

    def set_live(self, live: bool) -> None:
        self._live = live
        self.update()

    def picked(self, code: str) -> Value:
        """The next place. An output that has one already moves to the end."""
        return [*self._without(self.codes[code]), [self.codes[code]]]

    def press(self, key: str) -> bool:
        if key in self._slots and self._by_letter:
            self.edited.emit([*self._without(key), [key]], False)
        elif key in ("=", "-") and self._ties and len(places := self._places) > 1:
            self.edited.emit([*places[:-2], places[-2] + places[-1]], False)
        else:
            return False
        return True

    def handlers(self) -> Handlers:
        return {
            "clear": lambda: self.edited.emit(
                self._without(self._places[-1][-1]) or None if self._places else None, False
            )
        }

    def _chips(self) -> dict[str, QRectF]:
        """Those that are ranked from the start, and the rest from the end. Mirroring comes when they are painted."""
        size = min(_CHIP + _GAP, self.width() / (len(self._slots) + 0.5))
        gap = size * _GAP / (_CHIP + _GAP)
        chips = {}
        x = 1.0
        for place in self._places:
            for slot in place:
                chips[slot] = QRectF(x, 1, size - gap, _CHIP)
                x = x + size
        x = max(x, min(len(self._slots) * size + 60, self.width() - (len(self._slots) - len(chips)) * size))
        for slot in (one for one in self._slots if one not in chips):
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
        """On another output it ties with it, and between two it goes between. A click gives it the next place."""
        if not self._dragged:
            return
        slot = self._dragged[0]
        chips = self._chips()
        x = self._point(event).x()
        self._dragged = None
        places = self._without(slot)
        tied = [place for place in places for one in place if chips[one].left() <= x <= chips[one].right()]
        if chips[slot].contains(self._point(event)):
            places = places if places != self._places else [*places, [slot]]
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
        ranked = [(slot, at == 0) for place in self._places for at, slot in enumerate(place)]
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setFont(theme.font(15, bold=True))
            painter.setPen(QColor(colors.muted))
            for (before, _tied), (slot, first) in pairwise(ranked):
                between = text_direction.placed(
                    QRectF(chips[before].topRight(), chips[slot].bottomLeft()), self.width()
                )
                text_direction.write(painter, between, centre, "=" if not first else "<" if mirrored() else ">")
            if len(ranked) < len(chips):
                next_place = chips[ranked[-1][0]].translated(_CHIP + _GAP, 0) if ranked else QRectF(1, 1, _CHIP, _CHIP)
                painter.setPen(QPen(QColor(colors.muted), 1, Qt.PenStyle.DashLine))
                painter.drawRoundedRect(text_direction.placed(next_place, self.width()), 6, 6)
            for slot, box in sorted(
                chips.items(), key=lambda chip: bool(self._dragged and chip[0] == self._dragged[0])
            ):
                placed = any(slot == one for one, _ in ranked)
                if self._dragged and slot == self._dragged[0]:
                    box.moveCenter(QPointF(self._dragged[1].x(), box.center().y()))
                box = text_direction.placed(box, self.width())
                painter.setPen(QColor(colors.accent if placed else colors.edge))
                painter.setBrush(QColor(colors.accent_soft if placed else colors.card))
                painter.drawRoundedRect(box, 6, 6)
                painter.setPen(QColor(colors.accent_text if placed else colors.text))
                text_direction.write(painter, box, centre, slot)
            keys = (
                " ".join(self._slots)
                if self._by_letter
                else ", ".join(f"{code} ({slot})" for code, slot in self.codes.items())
            )
            words = (
                tr("Press {keys} in order, the best first, or drag.", keys=keys)
                + " "
                + tr("= ties the last two.") * self._ties
            )
            painter.setFont(theme.font(12))
            painter.setPen(QColor(colors.muted))
            text_direction.write(
                painter, QRectF(0, self.height() - 21, self.width(), 24), text_direction.leading(), words
            )
