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
    """Set a property that the style sheet selects by, and apply the sheet again."""
    if widget.property(name) != value:
        widget.setProperty(name, value)
        widget.style().unpolish(widget)
        widget.style().polish(widget)


def tip(text: str) -> str:
    """Return a tooltip that shows a text as it is, and never as markup."""
    return f'<p style="white-space: pre-wrap">{escape(text)}</p>' if text else ""


class Label(QLabel):
    """A label of plain text, whose `role` the style sheet selects by."""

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
        """Show a text, or hide the label if it is empty."""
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
    """Make a small label with a rounded background."""
    label = Label(text, role)
    label.setProperty("pill", True)
    label.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
    return label


def _box_layout(direction: QBoxLayout.Direction, parts: Iterable[Part], gap: int, margins: Margins) -> QBoxLayout:
    layout = QBoxLayout(direction)
    layout.setSpacing(gap)
    layout.setContentsMargins(*margins, *margins)
    for part in parts:
        content, stretch = part if isinstance(part, tuple) else (part, 0)
        if content is None:
            layout.addStretch(1)
        elif isinstance(content, QWidget):
            layout.addWidget(content, stretch)
        else:
            layout.addLayout(content, stretch)
    return layout


def row(*parts: Part, gap: int = 8, margins: Margins = (0, 0)) -> QBoxLayout:
    """Lay parts out side by side."""
    return _box_layout(QBoxLayout.Direction.LeftToRight, parts, gap, margins)


def column(*parts: Part, gap: int = 8, margins: Margins = (0, 0)) -> QBoxLayout:
    """Lay parts out from top to bottom."""
    return _box_layout(QBoxLayout.Direction.TopToBottom, parts, gap, margins)


def frame(role: str = "", layout: QLayout | None = None) -> QFrame:
    """Make a frame that the style sheet draws by its role. "left" and "right" change places in a mirrored window."""
    widget = QFrame()
    widget.setProperty("role", {"left": "right", "right": "left"}.get(role, role) if mirrored() else role)
    if layout is not None:
        widget.setLayout(layout)
    return widget


def card(*parts: Part, role: str = "card", gap: int = 8) -> QFrame:
    """Make a card that holds parts in a column."""
    return frame(role, column(*parts, gap=gap, margins=(16, 14)))


def centred(*parts: Part, width: int) -> QFrame:
    """Put a card a little above the middle of a page."""
    sheet = card(*parts, gap=14)
    sheet.setMaximumWidth(width)
    return frame("", column(STRETCH, row(STRETCH, (sheet, 100), STRETCH, margins=(20, 0)), STRETCH, STRETCH))


def scrolling(layout: QLayout) -> QScrollArea:
    """Put a layout in a scroll area."""
    area = QScrollArea()
    area.setWidgetResizable(True)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(frame("", layout))
    return area


def clear(layout: QLayout) -> None:
    """Empty a layout, and delete its widgets."""
    while item := layout.takeAt(0):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()
        elif inner := item.layout():
            clear(inner)


def text_box(name: str, text: str = "", hint: str = "") -> QLineEdit:
    """Make a box for one line of text. Its name is its placeholder unless a hint is given."""
    box = QLineEdit()
    box.setAlignment(text_direction.leading())
    box.setMaxLength(100_000)
    box.setText(text)
    box.setAccessibleName(name)
    box.setPlaceholderText(hint or name)
    return box


def check_box(caption: str, on: bool = False) -> QCheckBox:
    """Make a check box whose caption shows as it is, also where it has an "&"."""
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
        """Replace the entries, each a value and its caption, and choose one by its value."""
        pairs = list(entries)
        self._values = [entry_value for entry_value, _ in pairs]
        self.clear()
        self.addItems([caption for _, caption in pairs])
        self.choose(value)

    def choose(self, value: object) -> None:
        """Choose the entry for a value, or the first if there is none for it."""
        self.setCurrentIndex(self._values.index(value) if value in self._values else 0)

    @property
    def value(self) -> Any:
        """The value of the chosen entry."""
        return self._values[self.currentIndex()] if self._values else None

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # Scrolling past it must not change it.
