"""The cards that show how one judge did."""

from functools import partial
from typing import Protocol

from PySide6.QtCore import QEvent, QSize
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QFrame, QGridLayout, QWidget

from annotator.gui.shell import Shell
from annotator.gui.widgets.basics import Label, card, pill, row
from annotator.gui.widgets.flow_layout import Flow
from annotator.gui.widgets.item_ids import ItemIds
from annotator.gui.words import retold, tr
from annotator.lead.analysis.judges.views import JudgeCell, JudgeTable
from annotator.model import intervals
from annotator.model.judges import JudgeReport, JudgeStanding


class Opener(Protocol):
    """Opens some items, or one output of an item. A table of ratings has none, and lists the ids."""

    def __call__(self, items: frozenset[str], about: str, output: tuple[str, str] | None = None) -> object: ...


_STANDINGS = {
    JudgeStanding.PASSES: (tr("Can replace a rater"), "good"),
    JudgeStanding.FAILS: (tr("Not shown"), "warn"),
    JudgeStanding.UNTESTED: (tr("Not known"), "muted"),
}
_FAULTY = tr("Fault found"), "bad"
_MOST_ROWS = 200
_NAME_WIDTH = 310


def headline_card(shell: Shell, report: JudgeReport, opener: Opener | None) -> QFrame:
    """Build the card with a judge's verdict in one sentence, and counts that open their items."""
    counts = Flow(gap=14)
    ids = ItemIds(shell)
    for count in report.counts:
        words = f"{count.number:,} {retold(count.what)}"
        about = f"{report.judge}: {retold(count.what)}"
        counts.addWidget(shell.action(words, partial(opener or ids.list_items, count.items, about), "link"))
    badge = pill(*(_FAULTY if report.has_shown_fault else _STANDINGS[report.standing]))
    return card(row((Label(retold(report.headline), "heading", wrap=True), 1), badge), counts, ids)


class _FigureTable(QWidget):
    """A grid in which each interval stands beside its figure, or below it if the grid would not fit otherwise."""

    def __init__(self) -> None:
        super().__init__()
        self._figures: list[QBoxLayout] = []
        self._is_stacked = False
        self._least_widths: dict[bool, int] = {}  # By whether the figures are stacked.
        self.grid = QGridLayout(self)
        self.grid.setContentsMargins(0, 0, 0, 0)
        self.grid.setHorizontalSpacing(18)
        self.grid.setVerticalSpacing(6)

    def add_cell(self, cell: JudgeCell, row_index: int, column_index: int) -> None:
        """Add a cell, in which a figure stands out from its interval."""
        if isinstance(cell, str) or cell.value is None:
            self.grid.addWidget(Label(retold(str(cell))), row_index, column_index)
            return
        value = Label(intervals.number(cell.value, cell.form), "strong")
        interval = Label(retold(intervals.span(cell.interval, cell.form) or intervals.NO_INTERVAL), "small")
        self._figures.append(row(value, (interval, 1), gap=6))
        self.grid.addLayout(self._figures[-1], row_index, column_index)

    def _stack(self, is_stacked: bool) -> None:
        self._is_stacked = is_stacked
        for figure in self._figures:
            figure.setDirection(QBoxLayout.Direction.TopToBottom if is_stacked else QBoxLayout.Direction.LeftToRight)
            figure.setSpacing(0 if is_stacked else 6)
        self.grid.invalidate()

    def _least_width(self, *, is_stacked: bool) -> int:
        if not self._least_widths:
            self.ensurePolished()
            for state in (not self._is_stacked, self._is_stacked):  # This ends as it began.
                self._stack(state)
                self._least_widths[state] = self.grid.minimumSize().width()
        return self._least_widths[is_stacked]

    def minimumSizeHint(self) -> QSize:
        return QSize(self._least_width(is_stacked=True), super().minimumSizeHint().height())

    def changeEvent(self, event: QEvent) -> None:
        if event.type() in (QEvent.Type.FontChange, QEvent.Type.StyleChange):
            self._least_widths = {}

    def resizeEvent(self, _: QResizeEvent) -> None:
        is_narrow = self.width() < self._least_width(is_stacked=False)
        if is_narrow != self._is_stacked:
            self._stack(is_narrow)


def table_card(shell: Shell, table: JudgeTable, opener: Opener | None, *below: QWidget) -> QFrame:
    """Build the card for a table of a judge's figures. A row links to its items if it has any."""
    figures = _FigureTable()
    grid = figures.grid
    ids = ItemIds(shell)
    grid.setColumnStretch(len(table.header) + 1, 1)
    for column_index, title in enumerate(table.header):
        grid.addWidget(Label(retold(title), "caption"), 0, column_index)
    for row_index, (first, *cells) in enumerate(table.rows[:_MOST_ROWS], 1):
        name = str(first)
        label = Label(name if table.named else retold(name), wrap=True)
        label.setMinimumWidth(min(label.fontMetrics().horizontalAdvance(label.text()) + 8, _NAME_WIDTH))
        grid.addWidget(label, row_index, 0)
        for column_index, cell in enumerate(cells, 1):
            figures.add_cell(cell, row_index, column_index)
        items = table.items[row_index - 1] if row_index <= len(table.items) else None
        if items:
            is_item = items == {name}
            about = f"{retold(table.title)}: {', '.join(map(str, (name, *cells))) if is_item else name}"
            show = partial(opener or ids.list_items, items, about)
            if opener and table.outputs:
                show = partial(opener, items, about, table.outputs[row_index - 1])
            link = shell.action(tr("Open") if is_item else tr("Items"), show, "link")
            grid.addWidget(link, row_index, len(table.header))
    notes = []
    if table.caption:
        notes.append(retold(table.caption))
    if len(table.rows) > _MOST_ROWS:
        notes.append(tr("The first {n} rows are shown.", n=_MOST_ROWS))
    return card(
        Label(retold(table.title), "heading", wrap=True),
        *(Label(note, "muted", wrap=True) for note in notes),
        figures,
        ids,
        *below,
    )


def notes_card(notes: tuple[str, ...]) -> QFrame:
    """Build the card that lists notes."""
    return card(Label(tr("Notes"), "heading"), *(Label(retold(note), "muted", wrap=True) for note in notes))
