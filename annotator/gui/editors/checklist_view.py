"""The rows of a checklist. They are painted, since widgets for hundreds of parts would take seconds to make."""

from collections.abc import Mapping, Sequence

from PySide6.QtCore import QEvent, QModelIndex, QPersistentModelIndex, QPoint, QRect, QSize, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QResizeEvent
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QStyledItemDelegate, QStyleOptionViewItem

from annotator.gui import text_direction, theme
from annotator.gui.editors.base import ChecklistOption, Editor
from annotator.gui.editors.checklist_painting import (
    RowGeometry,
    RowMeasurer,
    RowPainter,
    button_widths,
    fits_on_a_line,
    summary_width,
    text_width,
)
from annotator.gui.editors.checklist_rows import CellStates, ChecklistRow, Chip
from annotator.gui.language import mirrored
from annotator.gui.words import describe_answer, tr
from annotator.model.values import NOT_APPLICABLE, Cell, Value
from annotator.questions.form import Form

_GUTTER = 12  # Kept for the scroll bar, so that its coming wraps no text anew.
_LOOK_AHEAD = 96  # Pixels that are kept in view around the cursor.
_WIDEST_PROMPT = 340
_DIMMED = 0.45


class _Delegate(QStyledItemDelegate):
    def __init__(self, view: "ChecklistView") -> None:
        super().__init__(view)
        self._view = view

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.translate(0, option.rect.top())
        self._view.paint_row(painter, index.row(), option.rect.height())
        painter.restore()


class ChecklistView(QListWidget):
    """Shows rows with their answers. Options that fit on a line are painted as buttons in every row.

    For any other question, a row has its answer in words, and the question's editor opens under the current one.
    """

    chosen = Signal(object, str)  # The cell that was clicked, and the code of its option or "".

    def __init__(self, form: Form, editors: Mapping[str, Editor]) -> None:
        super().__init__()
        self._form = form
        self._editors = editors
        self.rows: list[ChecklistRow] = []
        self.at: Cell | None = None
        self.compact = False  # Whether it shows one part's questions, and is as tall as they are.
        self.locked = False  # Whether the answers are only shown.
        self.text_size = theme.TEXT_SIZE - 1
        self._places: dict[Cell, int] = {}
        self._shapes: list[RowGeometry] = []
        self._choices: dict[str, list[ChecklistOption]] = {}  # Of the questions that are painted as buttons.
        self._chips: Mapping[Cell, Sequence[Chip]] = {}
        self._answers = CellStates()
        self._described: dict[Cell, tuple[Value, bool]] = {}  # What each row's item was last told.
        self._opened: int | None = None  # The row that has an editor under it.
        self._hovered: tuple[int, int] | None = None  # A row, and one of its buttons.
        self._is_clicking = False
        self._measured_width = 0
        self.setProperty("role", "checklist")
        self.setItemDelegate(_Delegate(self))
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        self.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setAutoScroll(False)
        self.setMouseTracking(True)
        self.verticalScrollBar().setSingleStep(20)

    def show_rows(self, rows: list[ChecklistRow], answers: CellStates, chips: Mapping[Cell, Sequence[Chip]]) -> None:
        """Show other rows, from the top."""
        self.rows = rows
        self._answers = answers
        self._chips = chips
        self._places = {row.cell: place for place, row in enumerate(rows) if row.cell}
        self._described = {}
        self._opened = None
        self._hovered = None
        self.at = None
        self.clear()
        self.addItems([row.words for row in rows])
        self.lay_out()
        self.show_answers(answers)
        self.scrollToTop()

    def show_chips(self, chips: Mapping[Cell, Sequence[Chip]]) -> None:
        """Show chips under the words of some cells."""
        self._chips = chips
        self._described = {}
        self.lay_out()
        self.show_answers(self._answers)

    def set_text_size(self, size: int) -> None:
        """Show the parts' words at a size in pixels."""
        if size != self.text_size:
            self.text_size = size
            self.lay_out()

    def lay_out(self) -> None:
        """Measure every row at the present width."""
        self._measured_width = self.width()
        width = self.width() - _GUTTER
        self._choices = {}
        widths: dict[str, list[int]] = {}
        summaries: dict[str, int] = {}
        for name in {cell.question for cell in self._places}:
            values = [self._answers.values.get(cell) for cell in self._places if cell.question == name]
            choices = self._editors[name].choices(values)
            if choices and fits_on_a_line(needed := button_widths(choices), width):
                self._choices[name] = choices
                widths[name] = needed
            elif choices:
                summaries[name] = summary_width(choices)
        prompt_width = 0
        if self.compact:
            widest = max((text_width(row.words, self.text_size, bold=True) for row in self.rows), default=0)
            prompt_width = min(widest, _WIDEST_PROMPT)
        measure = RowMeasurer(width, self.text_size, mirrored(), prompt_width)
        self._shapes = [
            measure.shape(
                row,
                widths.get(row.cell.question, ()),
                self._chips.get(row.cell, ()),
                summaries.get(row.cell.question, 0),
            )
            if row.cell
            else measure.shape(row, (), ())
            for row in self.rows
        ]
        self.model().blockSignals(True)
        for place, shape in enumerate(self._shapes):
            self.item(place).setSizeHint(QSize(1, shape.height))
        self.model().blockSignals(False)
        self.scheduleDelayedItemsLayout()
        self._opened = None
        self._open_editor()
        self._scroll_to_cursor()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self.width() != self._measured_width:
            self.lay_out()
        else:
            self._place_editor()

    def show_answers(self, answers: CellStates) -> None:
        """Show the answers. A further question has a row only while it is asked."""
        self._answers = answers
        for cell, place in self._places.items():
            state = answers.values.get(cell), cell in answers.asked
            if self._described.get(cell) != state:
                self._described[cell] = state
                self._describe(self.item(place), self.rows[place], cell)
                if self.rows[place].is_further:
                    self.setRowHidden(place, cell not in answers.asked)
        self._place_editor()
        self.viewport().update()

    def _in_words(self, cell: Cell) -> str:
        task = self._editors[cell.question].scene.task
        return describe_answer(self._form, cell.question, self._answers.values.get(cell), task)

    def _describe(self, item: QListWidgetItem, row: ChecklistRow, cell: Cell) -> None:
        """Tell a screen reader what a row shows."""
        chips = [chip.text for chip in self._chips.get(cell, ())]
        texts = [str(row.part), row.title, row.words, row.details, self._in_words(cell), *chips]
        self.model().blockSignals(True)  # Or the view would lay all rows out again.
        item.setData(Qt.ItemDataRole.AccessibleTextRole, " · ".join(filter(None, texts)))
        self.model().blockSignals(False)

    def point_at(self, cell: Cell | None) -> None:
        """Put the cursor on a cell's row and scroll to it, or with None take the cursor away."""
        self.at = cell
        self.setCurrentRow(self._places[cell] if cell else -1)
        self._open_editor()
        if not self._is_clicking:  # The next button must stay under the pointer.
            self._scroll_to_cursor()
        self.viewport().update()

    def _scroll_to_cursor(self) -> None:
        if self.at and not self.compact:
            self.scroll_to(self.at)

    def scroll_to(self, cell: Cell) -> None:
        """Bring a cell's row into view, with some of its neighbours."""
        self.executeDelayedItemsLayout()
        box = self.visualItemRect(self.item(self._places[cell]))
        height = self.viewport().height()
        margin = min(_LOOK_AHEAD, max(height - box.height(), 0) // 2)
        bar = self.verticalScrollBar()
        bar.setValue(bar.value() + min(max(box.bottom() + margin - height, 0), box.top() - margin))

    def _open_editor(self) -> None:
        """Show the editor under the current row if its options are not painted, and hide all others."""
        at = self.at if self.at and self.at.question not in self._choices and not self.locked else None
        if self._opened is not None:
            self.item(self._opened).setSizeHint(QSize(1, self._shapes[self._opened].height))
        if at or self._opened is not None:
            self.scheduleDelayedItemsLayout()
        self._opened = self._places[at] if at else None
        for name, editor in self._editors.items():
            editor.setVisible(at is not None and name == at.question)
        self._place_editor()
        if self.compact:
            self.setFixedHeight(sum(self.item(place).sizeHint().height() for place in range(self.count())))

    def _place_editor(self) -> None:
        if self._opened is None or not self.at:
            return
        editor = self._editors[self.at.question]
        shape = self._shapes[self._opened]
        width = self.width() - _GUTTER - shape.left - 10
        height = max(editor.heightForWidth(width), editor.minimumSizeHint().height(), editor.minimumHeight())
        item = self.item(self._opened)
        if item.sizeHint().height() != shape.height + height + 10:
            item.setSizeHint(QSize(1, shape.height + height + 10))
            self.scheduleDelayedItemsLayout()
        self.executeDelayedItemsLayout()
        box = QRect(shape.left, self.visualItemRect(item).top() + shape.height, width, height)
        editor.setGeometry(text_direction.placed(box, self.viewport().width()))

    def paint_row(self, painter: QPainter, place: int, height: int) -> None:
        """Paint a row, with the painter's origin at its top."""
        row = self.rows[place]
        shape = self._shapes[place]
        cell = row.cell
        pieces = RowPainter(painter, self.viewport().width())
        if cell and cell == self.at:
            pieces.cursor(self.width() - _GUTTER, height)
        elif cell and cell not in self._answers.due:
            painter.setOpacity(_DIMMED)
        pieces.words(row, shape)
        if not cell or place == self._opened:
            return
        value = self._answers.values.get(cell)
        choices = self._choices.get(cell.question)
        if choices and (value is not NOT_APPLICABLE or cell == self.at):
            editor = self._editors[cell.question]
            for number, (choice, box) in enumerate(zip(choices, shape.buttons, strict=True)):
                on = editor.has(value, choice.code)
                key = choice.key if cell == self.at and not self.locked else ""
                pieces.button(box, choice.caption, on=on, key=key, hover=self._hovered == (place, number))
        elif value is NOT_APPLICABLE and shape.answers.width() < _WIDEST_PROMPT // 2:
            pieces.button(shape.answers, tr("N/A"), on=True)
        elif value is not None:
            pieces.button(shape.answers, self._in_words(cell), on=True)
        elif cell != self.at:
            pieces.button(shape.answers, "…", on=False)

    def button_box(self, cell: Cell, number: int) -> QRect:
        """Return where one of a row's buttons stands in the viewport. They count from 0."""
        place = self._places[cell]
        box = text_direction.placed(self._shapes[place].buttons[number], self.viewport().width())
        return box.translated(0, self.visualItemRect(self.item(place)).top())

    def _button_at(self, point: QPoint) -> tuple[int, int] | None:
        place = self.indexAt(point).row()
        cell = self.rows[place].cell if place >= 0 else None
        if self.locked or not cell or cell not in self._answers.asked:
            return None
        if self._answers.values.get(cell) is NOT_APPLICABLE and cell != self.at:
            return None
        numbers = range(len(self._shapes[place].buttons))
        return next(((place, number) for number in numbers if self.button_box(cell, number).contains(point)), None)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point = event.position().toPoint()
        place = self.indexAt(point).row()
        cell = next((row.cell for row in self.rows[place:] if row.cell), None) if place >= 0 else None
        if event.button() != Qt.MouseButton.LeftButton or not cell or cell not in self._answers.asked:
            return
        button = self._button_at(point)
        self._is_clicking = button is not None
        try:
            self.chosen.emit(cell, self._choices[cell.question][button[1]].code if button else "")
        finally:
            self._is_clicking = False

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        # In a list, the second press could answer a part that the first one brought under the pointer.
        if self.compact:
            self.mousePressEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        event.accept()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._hover(self._button_at(event.position().toPoint()))

    def leaveEvent(self, _: QEvent) -> None:
        self._hover(None)

    def _hover(self, button: tuple[int, int] | None) -> None:
        if button != self._hovered:
            self._hovered = button
            self.viewport().setCursor(Qt.CursorShape.PointingHandCursor if button else Qt.CursorShape.ArrowCursor)
            self.viewport().update()
