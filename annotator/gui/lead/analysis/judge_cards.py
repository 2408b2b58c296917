"""The cards that show how one judge did."""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

from PySide6.QtWidgets import QFrame, QGridLayout, QWidget

from annotator.gui.shell import Shell
from annotator.gui.widgets.basics import STRETCH, Label, Part, card, pill, row
from annotator.gui.widgets.flow_layout import Flow
from annotator.gui.widgets.item_ids import ItemIds
from annotator.gui.words import retold, tr
from annotator.lead.analysis.judges.views import JudgeTable
from annotator.model.judges import JudgeReport, JudgeStanding

Opener: TypeAlias = Callable[[frozenset[str], str], object] | None  # None in a table, where the ids are listed.
_STANDINGS = {
    JudgeStanding.PASSES: (tr("Passes the test"), "good"),
    JudgeStanding.FAILS: (tr("Does not pass"), "warn"),
    JudgeStanding.UNTESTED: (tr("Not tested"), "muted"),
}
_MOST_ROWS = 200
_NAME_WIDTH = 310


def headline_card(shell: Shell, found: JudgeReport, opener: Opener) -> QFrame:
    counts = Flow(gap=14)
    ids = ItemIds(shell)
    for one in found.counts:
        words = f"{one.number:,} {retold(one.what)}"
        about = f"{found.judge}: {retold(one.what)}"
        counts.addWidget(shell.action(words, partial(opener or ids.list_items, one.items, about), "link"))
    return card(
        row((Label(retold(found.headline), "heading", wrap=True), 1), pill(*_STANDINGS[found.standing])), counts, ids
    )


def _cell(text: str) -> Part:
    """A figure stands out from its interval."""
    value, bracket, interval = text.partition(" (")
    if bracket and value[-1:] in "%0123456789":
        return row(Label(value, "strong"), Label(retold(interval.removesuffix(")")), "small"), STRETCH, gap=6)
    return Label(retold(text))


def sheet_card(shell: Shell, sheet: JudgeTable, opener: Opener, *below: QWidget) -> QFrame:
    grid = QGridLayout()
    ids = ItemIds(shell)
    grid.setHorizontalSpacing(18)
    grid.setVerticalSpacing(6)
    grid.setColumnStretch(len(sheet.header) + 1, 1)
    for at, title in enumerate(sheet.header):
        grid.addWidget(Label(retold(title), "caption"), 0, at)
    for line, (name, *cells) in enumerate(sheet.rows[:_MOST_ROWS], 1):
        label = Label(name if sheet.named else retold(name), wrap=True)
        label.setMinimumWidth(min(label.fontMetrics().horizontalAdvance(label.text()) + 8, _NAME_WIDTH))
        grid.addWidget(label, line, 0)
        for at, text in enumerate(cells, 1):
            grid.addLayout(row(_cell(text)), line, at)
        if line <= len(sheet.items) and (items := sheet.items[line - 1]):
            about = f"{retold(sheet.title)}: {name}"
            link = shell.action(tr("Items"), partial(opener or ids.list_items, items, about), "link")
            grid.addWidget(link, line, len(sheet.header))
    said = [retold(sheet.caption)] * bool(sheet.caption)
    said += [tr("The first {n} rows are shown.", n=_MOST_ROWS)] * (len(sheet.rows) > _MOST_ROWS)
    return card(
        Label(retold(sheet.title), "heading", wrap=True),
        *(Label(one, "muted", wrap=True) for one in said),
        grid,
        ids,
        *below,
    )


def notes_card(notes: tuple[str, ...]) -> QFrame:
    return card(Label(tr("Notes"), "heading"), *(Label(retold(note), "muted", wrap=True) for note in notes))
