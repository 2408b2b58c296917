"""The card of the criteria that raters disagree on most."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QWidget

from annotator.gui.widgets.basics import STRETCH, Label, Line, card, clear, column, row, tip
from annotator.gui.widgets.button import Button
from annotator.gui.widgets.small_charts import grid
from annotator.gui.words import retold, tr
from annotator.lead.analysis.agreement import views
from annotator.lead.analysis.agreement.records import DisputedCriterion, DisputedParts

_FIRST_ROWS = 8
_MORE_ROWS = 25
_MOST_CHARACTERS = 80


class DisputedPartsCard(QWidget):
    """Lists the worst few criteria, and more on request. A row opens the items where raters split on it."""

    def __init__(
        self,
        disputed: DisputedParts,
        show_items: Callable[[frozenset[str], str], None],
        *,
        names_question: bool = False,
    ) -> None:
        super().__init__()
        self._disputed = disputed
        self._show_items = show_items
        self._shown = 0
        self._table = column()
        self._more = Button(tr("Show more"), partial(self._extend, _MORE_ROWS), look="link")
        title = f"{disputed.title}: {disputed.prompt}" if names_question else disputed.title
        caption = Label(retold(disputed.caption), "muted", wrap=True)
        self.setLayout(column(card(Line(title, "heading"), caption, self._table, row(self._more, STRETCH), gap=6)))
        self._extend(_FIRST_ROWS)

    def _row(self, part: DisputedCriterion) -> tuple[str | QWidget, ...]:
        words = Line(part.text)
        words.setToolTip(tip(part.text))
        start = part.text if len(part.text) <= _MOST_CHARACTERS else f"{part.text[:_MOST_CHARACTERS]}…"
        about = tr("raters split on “{text}”", text=start)
        link = Button(tr("Show items"), partial(self._show_items, part.items, about), look="link")
        return words, Label(self._disputed.split_cell(part)), views.ids_cell(part.items), link

    def _extend(self, rows: int) -> None:
        parts = self._disputed.parts
        self._shown += rows
        clear(self._table)
        if parts:
            header = self._disputed.noun.capitalize(), tr("Raters split on"), tr("In items"), ""
            self._table.addLayout(grid(header, map(self._row, parts[: self._shown]), (3, 0, 1, 0)))
        if self._shown >= len(parts):
            self._more.hide()
