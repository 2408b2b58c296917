"""The cards on which the lead chooses, for everyone or for each rater, between the app and the browser."""

from collections.abc import Callable, Collection
from functools import partial

from PySide6.QtWidgets import QWidget

from annotator.gui.lead.page import PageContext
from annotator.gui.widgets.basics import STRETCH, Label, Line, card, clear, column, frame, row
from annotator.gui.widgets.button import Button
from annotator.gui.words import retold, tr, trn
from annotator.model.packets import Delivered

_LISTED = 60  # At first, so that a large team's page opens quickly.


def _heading() -> Label:
    return Label(tr("Where raters work"), "heading")


def _explanation() -> Label:
    words = tr(
        "The app needs Annotator on the rater’s computer. For the browser, their packet is one web page, "
        "which needs nothing installed and works offline."
    )
    return Label(words, "muted", wrap=True)


class _AppOrBrowser(QWidget):
    """The buttons App and Browser, for one rater or for everyone."""

    def __init__(self, whose: str, choose: Callable[[bool], object]) -> None:
        super().__init__()
        self.app = Button(tr("App"), partial(choose, False), look="choice")
        self.browser = Button(tr("Browser"), partial(choose, True), look="choice")
        for button in (self.app, self.browser):
            button.setAccessibleDescription(whose)
        self.setLayout(row(self.app, self.browser, gap=6))

    def tick(self, in_browser: Collection[bool]) -> None:
        """Tick the choice that these raters share, or neither if they differ."""
        self.app.set_on(set(in_browser) == {False})
        self.browser.set_on(set(in_browser) == {True})


class TeamBrowserCard(QWidget):
    """Offers one choice for the whole team, before the first packets are created."""

    def __init__(self, choose: Callable[[bool], object]) -> None:
        """`choose` is given True for the browser."""
        super().__init__()
        self.choice = _AppOrBrowser(tr("Everyone"), choose)
        self.setLayout(column(card(row((column(_heading(), _explanation(), gap=4), 1), self.choice))))


class BrowserCard(QWidget):
    """Shows and changes the form in which each rater's next files are written."""

    def __init__(self, context: PageContext) -> None:
        super().__init__()
        self._context = context
        self._in_browser: dict[str, bool] = {}  # By the rater's name.
        self._choices: dict[str | None, _AppOrBrowser] = {}  # By the rater, or None for all.
        self._lists_all = False
        self._rows = column(gap=6)
        self._refusal = Label(role="problem", wrap=True)
        self._more = Button("", self._list_all, look="link")
        self._more.hide()
        parts = _heading(), _explanation(), self._refusal, self._rows, row(self._more, STRETCH)
        self.setLayout(column(card(*parts, gap=10)))

    def show_raters(self, raters: list[Delivered]) -> None:
        """List the team. The rows stay while the names do, so that the focus keeps its place."""
        earlier_names = list(self._in_browser)
        self._in_browser = {delivery.rater: delivery.browser for delivery in raters}
        if list(self._in_browser) != earlier_names or not self._choices:
            clear(self._rows)
            self._choices.clear()
            self._add_row(None, Line(tr("Everyone"), "strong"))
            self._rows.addWidget(frame("rule"))
        self._add_raters()

    def _add_raters(self) -> None:
        """Add the rows that are missing, and offer the raters that remain."""
        names = list(self._in_browser)
        listed = names if self._lists_all else names[:_LISTED]
        for name in listed:
            if name not in self._choices:
                self._add_row(name, Line(name))
        more = len(names) - len(listed)
        self._more.set_caption(trn("Show {n} more rater", "Show {n} more raters", more))
        self._more.setVisible(bool(more))
        self.refresh()

    def _list_all(self) -> None:
        self._lists_all = True
        self._add_raters()
        self._choices[list(self._in_browser)[_LISTED]].app.setFocus()

    def _add_row(self, rater: str | None, label: Line) -> None:
        def choose(browser: bool) -> None:
            self._context.shell.attempt(partial(self._choose, rater, browser))

        self._choices[rater] = _AppOrBrowser(rater or tr("Everyone"), choose)
        self._rows.addLayout(row((label, 1), self._choices[rater], gap=6))

    def _choose(self, rater: str | None, browser: bool) -> None:
        self._context.study.post.use_browser(browser, rater=rater)
        self._in_browser |= dict.fromkeys(self._in_browser if rater is None else [rater], browser)
        self.refresh()
        self._context.changed()

    def refresh(self) -> None:
        """Tick each choice. If the study needs the app, disable the browser and say why."""
        refusal = self._context.study.post.browser_refusal
        self._refusal.say(retold(refusal))
        for rater, choice in self._choices.items():
            choice.tick(self._in_browser.values() if rater is None else [self._in_browser[rater]])
            choice.browser.setEnabled(not refusal)
