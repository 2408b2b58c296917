"""The table model behind the Items page. Only the rows in view are read."""

from array import array
from collections.abc import Sequence
from functools import lru_cache

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, Qt, QTimer
from PySide6.QtGui import QImage

from annotator.base.errors import AnnotatorError
from annotator.gui.lead.status.status_words import STATUS_WORDS
from annotator.gui.viewers.image import to_qt
from annotator.gui.widgets.basics import tip
from annotator.gui.widgets.lists import Index
from annotator.gui.words import FLAGS, tr
from annotator.media.image import images
from annotator.model.item_search import ItemLine
from annotator.model.tasks import Media
from annotator.questions.form import Form
from annotator.study import Study

THUMBNAIL = 48
_BLOCK = 8
_WANTED_THUMBNAILS = 40
_KEPT_THUMBNAILS = 2000
_HEADER = tr("Id"), tr("Item"), tr("Final label"), tr("Status"), tr("Judgments"), tr("Flags")
_LABEL_COLUMN = 2
Role = Qt.ItemDataRole


def _labels(form: Form, line: ItemLine) -> str:
    """Return an item's labels in the order of the questions, with a dash for one that is still missing."""
    always_asked = {name for name, question in form.questions.items() if question.required and not question.when}
    shown = [name for name in form.questions if name in line.labels or name in always_asked]
    return " · ".join(line.labels.get(name, "—") for name in shown) if line.labels else ""


def _cells(form: Form, line: ItemLine) -> tuple[str, ...]:
    """Return a row's cells. Of several statuses, it shows the one that most needs the lead."""
    status = STATUS_WORDS[line.statuses[0]] if line.statuses else tr("Not to be rated")
    flags = ", ".join(FLAGS[flag] for flag in line.flags)
    return line.id, line.headline, _labels(form, line), status, f"{line.judgments:,}", flags


class ItemTable(QAbstractTableModel):
    """Holds the numbers of the listed items, and reads their lines and thumbnails on demand."""

    def __init__(self, parent: QObject, study: Study) -> None:
        super().__init__(parent)
        self._study = study
        self._form = study.form
        self._numbers = array("q")
        self._block = lru_cache(50)(self._read_block)
        self._thumbnails: dict[str, QImage] = {}
        self._wanted: dict[Media, int] = {}
        self._decoder = QTimer(self, singleShot=True)
        self._decoder.timeout.connect(self._decode_next_thumbnail)

    def empty(self) -> None:
        """Remove every row."""
        self.beginResetModel()
        self._numbers = array("q")
        self._wanted = {}
        self._block.cache_clear()
        self.endResetModel()

    def extend(self, numbers: Sequence[int]) -> None:
        """Add rows for the items with these numbers."""
        if numbers:
            self.beginInsertRows(QModelIndex(), len(self._numbers), len(self._numbers) + len(numbers) - 1)
            self._numbers.extend(numbers)
            self.endInsertRows()

    def reread(self) -> None:
        """Forget the lines that were read, so that the view shows them afresh."""
        self._block.cache_clear()
        self.dataChanged.emit(self.index(0, 0), self.index(self.rowCount() - 1, len(_HEADER) - 1))

    def _read_block(self, numbers: tuple[int, ...]) -> list[ItemLine]:
        return self._study.item_lines(numbers)

    def line(self, row: int) -> ItemLine:
        """Return the item in a row. Rows are read in blocks, which are cached."""
        start = row - row % _BLOCK
        return self._block(tuple(self._numbers[start : start + _BLOCK]))[row - start]

    def cells(self, row: int) -> tuple[str, ...]:
        """Return the texts of a row."""
        return _cells(self._form, self.line(row))

    def numbers(self, first: int, last: int) -> Sequence[int]:
        """Return the numbers of the items from row `first` to row `last`, inclusive."""
        return self._numbers[first : last + 1]

    def rowCount(self, parent: Index | None = None) -> int:
        return 0 if parent and parent.isValid() else len(self._numbers)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(_HEADER)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> str | None:
        return _HEADER[section] if role == Role.DisplayRole and orientation == Qt.Orientation.Horizontal else None

    def data(self, index: Index, role: int = Role.DisplayRole) -> str | QImage | None:
        if role == Role.DisplayRole:
            return self.cells(index.row())[index.column()]
        if role == Role.ToolTipRole:
            words = self._in_full(index)
            return tip(words) if words else None
        if role == Role.DecorationRole and index.column() == 1:
            picture = self.line(index.row()).picture
            if not picture:
                return None
            if picture.id not in self._thumbnails:
                self._wanted.pop(picture, None)
                self._wanted[picture] = index.row()
                self._decoder.start()
            return self._thumbnails.get(picture.id)
        return None

    def _in_full(self, index: Index) -> str:
        """Return what a cell may have no room for: each label under its question, or every status."""
        line = self.line(index.row())
        if index.column() == _LABEL_COLUMN:
            return "\n".join(f"{question}: {words}" for question, words in line.labels.items())
        if index.column() == _LABEL_COLUMN + 1:
            return "\n".join(STATUS_WORDS[status] for status in line.statuses)
        return _cells(self._form, line)[index.column()]

    def _decode_next_thumbnail(self) -> None:
        """Decode one thumbnail between events, the last asked for first, so that scrolling waits for no row gone by."""
        if not self._wanted:
            return
        picture, row = self._wanted.popitem()
        self._wanted = dict(list(self._wanted.items())[-_WANTED_THUMBNAILS:])
        if len(self._thumbnails) > _KEPT_THUMBNAILS:
            self._thumbnails.clear()
        try:
            thumbnail = to_qt(images.thumbnail(picture.read(), 2 * THUMBNAIL))
        except AnnotatorError:
            thumbnail = QImage()
        thumbnail.setDevicePixelRatio(2)
        self._thumbnails[picture.id] = thumbnail
        self.dataChanged.emit(self.index(row, 1), self.index(row, 1))
        self._decoder.start()
