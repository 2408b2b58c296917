"""A list whose rows have a headline and a line of detail."""

from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtCore import QAbstractListModel, QModelIndex, QPersistentModelIndex, QRect, QSize, Qt
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from annotator.gui import text_direction, theme

Index = QModelIndex | QPersistentModelIndex
Describe = Callable[[Any], tuple[str, str]]
_AHEAD = 200


class _ListModel(QAbstractListModel):
    """Gives the view more rows only as it gets near them, since the view lays out every row that it is given."""

    def __init__(self, parent: QListView, describe: Describe) -> None:
        super().__init__(parent)
        self.entries: Sequence[Any] = []
        self._describe = describe
        self._row_count = 0

    def fill(self, entries: Sequence[Any]) -> None:
        """Replace the entries."""
        self.beginResetModel()
        self.entries = entries
        self._row_count = 0
        self.endResetModel()

    def reach(self, row: int) -> None:
        """Give the view the rows up to some way past this one."""
        if (rows := min(row + _AHEAD, len(self.entries))) > self._row_count:
            self.beginInsertRows(QModelIndex(), self._row_count, rows - 1)
            self._row_count = rows
            self.endInsertRows()

    def rowCount(self, parent: Index | None = None) -> int:
        return 0 if parent and parent.isValid() else self._row_count

    def canFetchMore(self, parent: Index) -> bool:
        return self._row_count < len(self.entries)

    def fetchMore(self, parent: Index) -> None:
        self.reach(2 * self._row_count)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        listed = index.row() < len(self.entries)  # Its owner may have taken some out, and not filled it again yet.
        if listed and role in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.AccessibleTextRole):
            return "\n".join(" ".join(line.split()) for line in self._describe(self.entries[index.row()]))
        return None


class _TwoLines(QStyledItemDelegate):
    """Paints a row as a headline above a line of detail."""

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(100, 54)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        colors = theme.colors()
        box = option.rect
        chosen = bool(option.state & QStyle.StateFlag.State_Selected)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if chosen or option.state & QStyle.StateFlag.State_MouseOver:
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(colors.accent_soft if chosen else colors.well))
            painter.drawRoundedRect(box, 6, 6)
        looks = (
            (theme.font(bold=chosen), colors.accent_text if chosen else colors.text, 18),
            (theme.font(12), colors.muted, 38),
        )
        for text, (font, color, middle) in zip(str(index.data()).split("\n"), looks, strict=True):
            painter.setFont(font)
            painter.setPen(QColor(color))
            shown = painter.fontMetrics().elidedText(
                text_direction.ordered(text), Qt.TextElideMode.ElideRight, box.width() - 22
            )
            line = QRect(12, box.top() + middle - 12, box.width() - 22, 24)
            text_direction.write(
                painter,
                text_direction.placed(line, box.width()).translated(box.left(), 0),
                text_direction.leading(),
                shown,
            )
        painter.restore()


class EntryList(QListView):
    """A list of any entries. `describe` gives the headline and the detail of one."""

    def __init__(self, name: str, describe: Describe) -> None:
        super().__init__()
        self._model = _ListModel(self, describe)
        self.setAccessibleName(name)
        self.setModel(self._model)
        self.setItemDelegate(_TwoLines(self))
        self.setUniformItemSizes(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    @property
    def entries(self) -> Sequence[Any]:
        return self._model.entries

    @property
    def current(self) -> Any:
        """The selected entry, or None."""
        return self.entries[self.currentIndex().row()] if self.currentIndex().isValid() else None

    def fill(self, entries: Sequence[Any], current: int = 0) -> None:
        """Replace the entries, and select a row."""
        self._model.fill(entries)
        self.go_to(current)

    def extend(self, more: Sequence[Any]) -> None:
        """Add entries at the end."""
        self._model.entries = [*self.entries, *more]
        self._model.reach(len(self.entries))

    def go_to(self, number: int) -> None:
        """Select a row, or the nearest one that exists."""
        self._model.reach(max(number, 0))
        self.setCurrentIndex(self._model.index(min(max(number, 0), len(self.entries) - 1)))
