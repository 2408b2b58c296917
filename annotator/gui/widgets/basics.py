"""Labels, frames, text boxes and rows. Users' text is plain text in all of them."""

from collections.abc import Iterable
from html import escape
from typing import Any, TypeAlias

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QCheckBox,
    QComboBox,
    QFrame,
    QLabel,
    QLayout,
    QLineEdit,
    QScrollArea,
    QSizePolicy,
    QStyledItemDelegate,
    QWidget,
)

from annotator.gui import text_direction
from annotator.gui.language import mirrored

STRETCH = None
Part: TypeAlias = QWidget | QLayout | tuple[QWidget | QLayout, int] | None  # A tuple gives the part's stretch.
Margins: TypeAlias = tuple[int, int]  # Across, and up and down.


def restyle(widget: QWidget, name: str, value: object) -> None:
    """Sets a property that the style sheet selects by."""
    if widget.property(name) != value:
        widget.setProperty(name, value)
        widget.style().unpolish(widget)
        widget.style().polish(widget)


def tip(text: str) -> str:
    return f'<p style="white-space: pre-wrap">{escape(text)}</p>' if text else ""


class Label(QLabel):
    def __init__(self, text: str = "", role: str = "", *, wrap: bool = False) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setAlignment(text_direction.leading())
        self.setText(text)
        self.setProperty("role", role)
        self.setWordWrap(wrap)
        if wrap:
            self.setMinimumWidth(40)  # Or one long word would widen the window.

    def setText(self, text: str) -> None:
        super().setText(text_direction.ordered(text))

    def say(self, text: str) -> None:
        """Shows a text, and takes no room without one."""
        self.setText(text)
        self.setVisible(bool(text))


class Line(Label):
    """One line that is cut short where it lacks room."""

    def minimumSizeHint(self) -> QSize:
        return QSize(20, super().minimumSizeHint().height())

    def paintEvent(self, _: QPaintEvent) -> None:
        shown = self.fontMetrics().elidedText(
            self.text().replace("\n", " "), Qt.TextElideMode.ElideRight, self.width() + 1
        )
        with QPainter(self) as painter:
            text_direction.write(painter, self.rect(), self.alignment(), shown)


def pill(text: str = "", role: str = "") -> Label:
    made = Label(text, role)
    made.setProperty("pill", True)
    made.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
    return made


def _filled(direction: QBoxLayout.Direction, parts: Iterable[Part], gap: int, margins: Margins) -> QBoxLayout:
    layout = QBoxLayout(direction)
    layout.setSpacing(gap)
    layout.setContentsMargins(*margins, *margins)
    for part in parts:
        thing, stretch = part if isinstance(part, tuple) else (part, 0)
        if thing is None:
            layout.addStretch(1)
        elif isinstance(thing, QWidget):
            layout.addWidget(thing, stretch)
        else:
            layout.addLayout(thing, stretch)
    return layout


def row(*parts: Part, gap: int = 8, margins: Margins = (0, 0)) -> QBoxLayout:
    return _filled(QBoxLayout.Direction.LeftToRight, parts, gap, margins)


def column(*parts: Part, gap: int = 8, margins: Margins = (0, 0)) -> QBoxLayout:
    return _filled(QBoxLayout.Direction.TopToBottom, parts, gap, margins)


def frame(role: str = "", layout: QLayout | None = None) -> QFrame:
    made = QFrame()
    made.setProperty("role", {"left": "right", "right": "left"}.get(role, role) if mirrored() else role)
    if layout is not None:
        made.setLayout(layout)
    return made


def card(*parts: Part, role: str = "card", gap: int = 8) -> QFrame:
    return frame(role, column(*parts, gap=gap, margins=(16, 14)))


def centred(*parts: Part, width: int) -> QFrame:
    """A card a little above the middle of a page."""
    sheet = card(*parts, gap=14)
    sheet.setMaximumWidth(width)
    return frame("", column(STRETCH, row(STRETCH, (sheet, 100), STRETCH, margins=(20, 0)), STRETCH, STRETCH))


def scrolling(layout: QLayout) -> QScrollArea:
    area = QScrollArea()
    area.setWidgetResizable(True)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(frame("", layout))
    return area


def clear(layout: QLayout) -> None:
    while item := layout.takeAt(0):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()
        elif inner := item.layout():
            clear(inner)


def text_box(name: str, text: str = "", hint: str = "") -> QLineEdit:
    box = QLineEdit()
    box.setAlignment(text_direction.leading())
    box.setMaxLength(100_000)
    box.setText(text)
    box.setAccessibleName(name)
    box.setPlaceholderText(hint or name)
    return box


def check_box(caption: str, on: bool = False) -> QCheckBox:
    box = QCheckBox(caption.replace("&", "&&"))
    box.setAccessibleName(caption)
    box.setChecked(on)
    return box


class Picker(QComboBox):
    """A drop-down list of captions that stand for values."""

    def __init__(self, name: str, entries: Iterable[tuple[Any, str]] = (), value: object = None) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setItemDelegate(QStyledItemDelegate(self))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(4)
        self._values: list[Any] = []
        self.offer(entries, value)

    def offer(self, entries: Iterable[tuple[Any, str]], value: object = None) -> None:
        listed = list(entries)
        self._values = [one for one, _ in listed]
        self.clear()
        self.addItems([caption for _, caption in listed])
        self.choose(value)

    def choose(self, value: object) -> None:
        self.setCurrentIndex(self._values.index(value) if value in self._values else 0)

    @property
    def value(self) -> Any:
        return self._values[self.currentIndex()] if self._values else None

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # Scrolling past it must not change it.
