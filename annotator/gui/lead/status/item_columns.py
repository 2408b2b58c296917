"""Fits the columns of the Items table to what they hold."""

from collections.abc import Sequence
from statistics import median_high

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtWidgets import QStyledItemDelegate, QStyleOptionViewItem, QTableView

from annotator.gui.lead.status.item_table import THUMBNAIL, ItemTable
from annotator.gui.widgets.lists import Index
from annotator.gui.widgets.short_ids import shorten_id

_PADDING = 20  # Of a cell, on both sides together.
_MEASURED_CHARACTERS = 200
_ID_COLUMN = 0
_ITEM_COLUMN = 1
_LABEL_COLUMN = 2
_FLAGS_COLUMN = 5


def share_width(needs: Sequence[int], room: int) -> list[int]:
    """Give each column the width that it needs. Where room is short, the widest share equally what the rest leave."""
    widths = list(needs)
    narrowest_first = sorted(range(len(needs)), key=needs.__getitem__)
    for served, column in enumerate(narrowest_first):
        widths[column] = min(needs[column], room // (len(needs) - served))
        room -= widths[column]
    return widths


def _rows_in_view(table: QTableView) -> range:
    first = max(table.rowAt(0), 0)
    fitting = table.viewport().height() // table.verticalHeader().defaultSectionSize() + 1
    return range(first, min(first + fitting, table.model().rowCount()))


class _IdDelegate(QStyledItemDelegate):
    """Draws an id so that it can be told from the others in view."""

    def __init__(self, table: QTableView, model: ItemTable) -> None:
        super().__init__(table)
        self._table = table
        self._model = model

    def initStyleOption(self, option: QStyleOptionViewItem, index: Index) -> None:
        super().initStyleOption(option, index)
        room = self._table.columnWidth(_ID_COLUMN) - _PADDING
        metrics = self._table.fontMetrics()
        others = [self._model.line(row).id for row in _rows_in_view(self._table)]
        option.text = shorten_id(option.text, others, lambda text: metrics.horizontalAdvance(text) <= room)
        option.textElideMode = Qt.TextElideMode.ElideMiddle


class ItemColumns(QObject):
    """Sizes the columns by the rows that have been in view. Needs only grow, so that scrolling seldom moves one."""

    def __init__(self, table: QTableView, model: ItemTable) -> None:
        super().__init__(table)
        self._table = table
        self._model = model
        self._needs = [0] * model.columnCount()
        self._widths: list[int] = []
        table.setItemDelegateForColumn(_ID_COLUMN, _IdDelegate(table, model))
        table.viewport().installEventFilter(self)
        table.verticalScrollBar().valueChanged.connect(self._fit)
        model.rowsInserted.connect(self._fit)
        model.dataChanged.connect(self._fit)

    def eventFilter(self, _: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._fit()
        return False

    def _need(self, row: int, column: int) -> int:
        text = self._model.cells(row)[column][:_MEASURED_CHARACTERS]
        pictured = column == _ITEM_COLUMN and self._model.line(row).picture
        return self._table.fontMetrics().horizontalAdvance(text) + _PADDING + (THUMBNAIL + 6 if pictured else 0)

    def _fit(self) -> None:
        header = self._table.horizontalHeader()
        rows = _rows_in_view(self._table)
        for column, earlier in enumerate(self._needs):
            if column == _FLAGS_COLUMN and not any(self._model.line(row).flags for row in rows):
                continue  # It takes no room until it has something to show.
            cells = [self._need(row, column) for row in rows]
            typical = median_high if column == _LABEL_COLUMN else max  # A few long labels do not crowd out the items.
            header.showSection(column)
            self._needs[column] = max(earlier, header.sectionSizeHint(column), typical(cells or [0]))
        header.setSectionHidden(_FLAGS_COLUMN, not self._needs[_FLAGS_COLUMN])
        room = self._table.viewport().width()
        widths = share_width(self._needs, room)
        widths[_ITEM_COLUMN] += room - sum(widths)
        if widths != self._widths:  # Otherwise a width that the user has set stays.
            self._widths = widths
            for column, width in enumerate(widths):
                header.resizeSection(column, width)
