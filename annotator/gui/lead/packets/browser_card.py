"""The card on which the lead chooses, for everyone or for each rater, between the app and the browser."""

from functools import partial

from PySide6.QtWidgets import QLayout, QWidget

from annotator.gui.lead.page import PageContext
from annotator.gui.widgets.basics import Label, Line, card, clear, column, frame, row
from annotator.gui.widgets.button import Button
from annotator.gui.words import retold, tr, trn
from annotator.model.packets import Delivered

_LISTED = 60


class BrowserCard(QWidget):
    """Shows and changes the form in which each rater's next files are written."""

    def __init__(self, context: PageContext) -> None:
        super().__init__()
        self._context = context
        self._in_browser: dict[str, bool] = {}  # By the rater's name.
        self._buttons: dict[tuple[str | None, bool], Button] = {}  # By the rater, or None for all, and the choice.
        self._rows = column(gap=6)
        self._refusal = Label(role="problem", wrap=True)
        words = tr(
            "The app needs Annotator on the rater’s computer. For the browser, their packet is one web page, "
            "which needs nothing installed and works offline."
        )
        heading = Label(tr("Where raters work"), "heading")
        self.setLayout(column(card(heading, Label(words, "muted", wrap=True), self._refusal, self._rows, gap=10)))

    def show_raters(self, raters: list[Delivered]) -> None:
        """List the team. The rows stay while the names do, so that the focus keeps its place."""
        in_browser = {delivery.rater: delivery.browser for delivery in raters}
        if list(in_browser) != list(self._in_browser) or not self._buttons:
            self._build_rows(list(in_browser))
        self._in_browser = in_browser
        self.refresh()

    def _build_rows(self, names: list[str]) -> None:
        clear(self._rows)
        self._buttons.clear()
        self._rows.addLayout(self._row(None, Line(tr("Everyone"), "strong")))
        self._rows.addWidget(frame("rule"))
        for name in names[:_LISTED]:
            self._rows.addLayout(self._row(name, Line(name)))
        if more := len(names[_LISTED:]):
            self._rows.addWidget(Label(trn("and {n} more", "and {n} more", more), "muted"))

    def _row(self, rater: str | None, label: Line) -> QLayout:
        for browser, caption in ((False, tr("App")), (True, tr("Browser"))):
            choose = partial(self._context.shell.attempt, partial(self._choose, rater, browser))
            button = Button(caption, choose, look="choice")
            button.setAccessibleDescription(rater or tr("Everyone"))
            self._buttons[rater, browser] = button
        return row((label, 1), self._buttons[rater, False], self._buttons[rater, True], gap=6)

    def _choose(self, rater: str | None, browser: bool) -> None:
        self._context.study.post.use_browser(browser, rater=rater)
        self._in_browser |= dict.fromkeys(self._in_browser if rater is None else [rater], browser)
        self.refresh()
        self._context.changed()

    def refresh(self) -> None:
        """Tick each choice. If the study needs the app, disable the browser and say why."""
        refusal = self._context.study.post.browser_refusal
        self._refusal.say(retold(refusal))
        for (rater, browser), button in self._buttons.items():
            chosen = set(self._in_browser.values()) if rater is None else {self._in_browser[rater]}
            button.set_on(chosen == {browser})
            button.setEnabled(not (browser and refusal))
