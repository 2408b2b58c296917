"""A slider that has no handle until it is answered, so that its starting place biases no one."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen

from annotator.gui import text_direction, theme
from annotator.gui.editors.base import Editor, step_along
from annotator.gui.words import tr
from annotator.model.values import NOT_APPLICABLE, Value
from annotator.questions.base import Question
from annotator.questions.scale import Scale

_LEFT_MARGIN = 10
_NUMBER_WIDTH = 130
_TRACK_Y = 13


class Slider(Editor):
    """Answers a scale with many points, by a drag or by typing the number."""

    wide = True

    def __init__(self, question: Question, name: str) -> None:
        super().__init__(question, name)
        assert isinstance(question, Scale)
        self._scale = question
        self._live = False
        self.codes = {str(point): point for point in question.points}
        self.setMinimumSize(300, 40)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def show_value(self, value: Value) -> None:
        super().show_value(value)
        self.setAccessibleDescription(str(value) if self._answered else "")
        self.update()

    def set_live(self, live: bool) -> None:
        self._live = live
        self.update()

    @property
    def _answered(self) -> bool:
        return self.value is not None and self.value is not NOT_APPLICABLE

    def stepped(self, steps: int) -> Value:
        points = self._scale.points
        return step_along(points, self.value, steps) if self.value in points else points[len(points) // 2]

    def _x(self, value: float) -> float:
        share = (value - self._scale.min) / (self._scale.max - self._scale.min)
        return _LEFT_MARGIN + share * self._track_width()

    def _track_width(self) -> int:
        return self.width() - _LEFT_MARGIN - _NUMBER_WIDTH

    def _at(self, value: float, y: float = _TRACK_Y) -> QPointF:
        return QPointF(text_direction.across(self._x(value), self.width()), y)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if text_direction.across(event.position().x(), self.width()) < self.width() - _NUMBER_WIDTH + 12:
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        share = (text_direction.across(event.position().x(), self.width()) - _LEFT_MARGIN) / self._track_width()
        points = self._scale.points
        self.edited.emit(points[round(min(max(share, 0), 1) * (len(points) - 1))], False)

    def paintEvent(self, _: QPaintEvent) -> None:
        colors = theme.colors()
        scale = self._scale
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(QColor(colors.edge), 4, c=Qt.PenCapStyle.RoundCap))
            painter.drawLine(self._at(scale.min), self._at(scale.max))
            painter.setFont(theme.font(12))
            painter.setPen(QColor(colors.muted))
            caption_boxes: list[QRectF] = []
            for point in scale.captioned_numbers():
                text = scale.describe(point)
                x = self._x(point)
                width = painter.fontMetrics().horizontalAdvance(text)
                box = QRectF(min(max(x - width / 2, 0), self._x(scale.max) + _LEFT_MARGIN - width), 24, width + 4, 16)
                if not any(map(box.intersects, caption_boxes)):
                    shown = text_direction.placed(box, self.width()).adjusted(0, -4, 0, 4)
                    text_direction.write(painter, shown, text_direction.leading(), text_direction.ordered(text))
                    caption_boxes.append(box)
                painter.drawLine(self._at(point, _TRACK_Y + 4), self._at(point, _TRACK_Y + 8))
            number_box = text_direction.placed(
                QRectF(self.width() - _NUMBER_WIDTH + 20, 0, _NUMBER_WIDTH - 20, 2 * _TRACK_Y), self.width()
            )
            if self._answered:
                painter.setPen(QPen(QColor(colors.card), 2))
                painter.setBrush(QColor(colors.accent))
                painter.drawEllipse(self._at(self.value), 9, 9)
                painter.setFont(theme.font(bold=True))
                painter.setPen(QColor(colors.accent_text))
            hint = tr("Type a number") if self._live else tr("Not answered")
            text_direction.write(
                painter, number_box, text_direction.leading(), f"{self.value:.10g}" if self._answered else hint
            )
