"""The Systems view, which shows which system is better and whether that is significant."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from PySide6.QtCore import QCoreApplication, QEvent
from PySide6.QtWidgets import QWidget

from annotator.base.errors import AnnotatorError
from annotator.gui.lead.analysis.ranking_controls import RankingControls
from annotator.gui.lead.analysis.ranking_results import RankingResults, rank
from annotator.gui.lead.analysis.ranking_tabs import TABS, RankingTabs
from annotator.gui.lead.leaderboard import cards as board_cards
from annotator.gui.lead.leaderboard.cards import BoardState
from annotator.gui.lead.page import PageContext, empty
from annotator.gui.lead.protocol.embargo import embargo_card
from annotator.gui.lead.result_views import View
from annotator.gui.shell import Shell
from annotator.gui.widgets.basics import (
    STRETCH,
    Label,
    Picker,
    card,
    clear,
    column,
    frame,
    pill,
    restyle,
    row,
    scrolling,
)
from annotator.gui.widgets.flow_layout import Flow
from annotator.gui.words import retold, tr
from annotator.model.judges import PassingNeededError
from annotator.tables import Analysis

_ANY_SCORE = ("on", "keep_excluded")  # The options that stay when the question or the score changes.
_MAIN_CONTROLS = ("question", "metric", "score", "option", "on", "style", "passing")  # The controls that show unasked.


class SystemsView(View):
    """The ranking of the systems: controls for how they are scored, and a tab for each kind of figure."""

    def __init__(self, shell: Shell, context: PageContext | None) -> None:
        super().__init__(shell, context)
        self._chosen: dict[str, Any] = {}
        self._results: RankingResults | None = None
        self._board = BoardState()
        self._placed_system = ""  # Whose placement the lead chose to see.
        self._banners = column(gap=12)
        self._tab = "ranking"
        self._tab_choices: dict[str, str] = {}
        self._tab_pickers = row(margins=(12, 0))
        self._ranking_controls = RankingControls(shell, self._choose)
        self._controls = Flow(gap=12)
        self._further_controls = Flow(gap=12)
        self._cards = column(gap=12)
        self._tabs = {tab: shell.action(title, partial(self._go_to, tab)) for tab, title in TABS.items()}
        self._more = frame("", self._further_controls)
        self._more.hide()
        more = shell.action(tr("Options"), lambda: self._more.setVisible(self._more.isHidden()), "link")
        self._summary = Label("", "heading", wrap=True)
        self._basis = Label("", "muted", wrap=True)
        self._notes = Label(wrap=True)
        self._automatic = pill(tr("Automatic"), "warn")
        self._finding = card(row((self._summary, 1), self._automatic), self._basis, self._notes, role="next", gap=6)
        tabs = Flow(*self._tabs.values(), frame("", self._tab_pickers))
        self._figure_parts = column(self._finding, tabs, self._cards, gap=12)
        self._figures = frame("", self._figure_parts)
        self._retire = shell.action(tr("Retire a system…"), self._offer_retirement, "link")
        self._add = shell.action(tr("Add a system…"), self._ask_for_system)
        controls = card(row((self._controls, 1), self._add, self._retire, more, gap=12), self._more)
        self._page = scrolling(column(self._banners, controls, self._figures, STRETCH, gap=12, margins=(20, 16)))
        self._page.hide()
        self._placeholder = column()
        self.setLayout(column(self._page, self._placeholder, gap=0))

    def show_board(self, board: BoardState) -> None:
        """Take the study's placements, which are shown with the next ranking."""
        if [placement.system for placement in board.placements] != [old.system for old in self._board.placements]:
            self._placed_system = ""
        if self.context and self.context.placing.last_given:
            self._placed_system = self.context.placing.last_given
        self._board = board

    def _ask_for_system(self) -> None:
        if self.context:
            self.context.ask_for_system()

    def _offer_retirement(self) -> None:
        if self.context:
            board_cards.offer_retirement(self.context, self._board, self._retire)

    def _choose_placement(self, system: str) -> None:
        self._placed_system = system
        if self.context:
            self.context.placing.last_given = ""
        self._show_banners()
        self._go_to(self._tab)

    def _show_banners(self) -> None:
        """Show what the placements need. A placement's banner takes the place of the ranking's own finding."""
        board = self._board
        placement = board.placement(self._placed_system)
        clear(self._banners)
        for banner in board_cards.banners(self.context, board, placement) if self.context else ():
            self._banners.addWidget(banner)
            banner.show()
        self._figure_parts.removeWidget(self._finding)
        self._figure_parts.insertWidget(-1 if placement else 0, self._finding)
        restyle(self._finding, "role", "card" if placement or board.waiting else "next")
        self._add.setVisible(bool(board.systems))
        self._retire.setVisible(len(board.systems) > 2 or bool(board.retired))
        self._retire.set_caption(tr("Retire or reinstate…") if board.retired else tr("Retire a system…"))

    def show_analysis(self, analysis: Analysis) -> None:
        if not self.context:  # Other columns may have been chosen.
            self._chosen = {}
        elif self._chosen.get("question") not in analysis.systems.questions() | analysis.systems.verdicts():
            self._keep(_ANY_SCORE)
        super().show_analysis(analysis)

    def refresh(self) -> None:
        if self.analysis and self.analysis.systems.sealed and self.context:
            self.release()
            self._show_placeholder(embargo_card(self.context))
            return
        if not self._results:
            self._show_placeholder(empty(tr("Ranking the systems…"), ""))
        self._figures.setEnabled(False)  # Until the new ones are computed.
        self.compute(partial(rank, dict(self._chosen)), self._show)

    def _show_placeholder(self, widget: QWidget) -> None:
        self._results = None
        self._page.hide()
        clear(self._banners)
        for layout in (self._placeholder, self._cards, self._controls, self._further_controls, self._tab_pickers):
            clear(layout)
        for label in (self._summary, self._basis, self._notes):
            label.clear()
        self._placeholder.addWidget(widget)

    def _keep(self, names: Iterable[str]) -> None:
        """Forget every chosen option but those named."""
        self._chosen = {name: self._chosen[name] for name in names if name in self._chosen}

    def _choose(self, name: str, value: object) -> None:
        if name in ("question", "metric", "score"):
            self._keep(_ANY_SCORE)
        elif name == "option":  # Another answer has another direction.
            self._chosen.pop("better", None)
        if self._results:
            self._chosen["question"] = self._results.ranking.question
        self._chosen[name] = value
        if self._results and self._chosen["question"] in self._results.verdicts:  # It has no final labels.
            self._chosen.pop("on", None)
        self.refresh()

    def _show(self, results: RankingResults | AnnotatorError) -> None:
        passing = self._chosen.get("passing", "")
        if isinstance(results, PassingNeededError):
            back = self.shell.action(tr("Back to the people’s answers"), partial(self._reset, keep_question=False))
            self._show_placeholder(
                empty(
                    tr("Which values pass?"),
                    retold(results),
                    self._ranking_controls.passing_box(passing),
                    frame("", column(STRETCH, back)),
                )
            )
            return
        if isinstance(results, AnnotatorError):
            buttons = [self.shell.action(tr("Use the usual settings"), self._reset)] if self._chosen else []
            self._show_placeholder(empty(tr("The systems cannot be ranked like this"), retold(results), *buttons))
            return
        if not results.ranking.question:
            offers = self._ranking_controls.verdict_buttons(results.verdicts)
            self._show_placeholder(empty(tr("Nothing to rank"), retold(results.ranking.summary), *offers))
            return
        self._results = results
        asks_direction = not results.ranking.measure.has_direction or "better" in self._chosen
        with self._keeping_focus():
            for layout in (self._placeholder, self._controls, self._further_controls):
                clear(layout)
            self._page.show()
            self._show_banners()
            for name, control in self._ranking_controls.for_ranking(results, passing):
                is_main = name in _MAIN_CONTROLS or (name == "better" and asks_direction)
                flow = self._controls if is_main else self._further_controls
                flow.addWidget(control)
                control.show()
        self._summary.setText(retold(results.ranking.summary))
        self._automatic.setVisible(results.ranking.automatic)
        self._basis.setText(retold(results.ranking.basis))
        self._notes.say("\n".join(map(retold, results.ranking.notes)))
        self._figures.setEnabled(True)
        self._go_to(self._tab)

    def _reset(self, *, keep_question: bool = True) -> None:
        self._keep(["question"] if keep_question and len(self._chosen) > 1 else [])
        self.refresh()

    def _go_to(self, wanted: str) -> None:
        """Show a tab, or the ranking if that tab has nothing to show."""
        assert self._results
        assert self.analysis
        tabs = RankingTabs(
            view=self,
            analysis=self.analysis,
            results=self._results,
            chosen=self._chosen,
            board=self._board,
            placed_system=self._placed_system,
            controls=self._ranking_controls,
            add_picker=self._add_tab_picker,
            choose_placement=self._choose_placement,
            redraw=lambda: self._go_to(self._tab),
        )
        available = tabs.available()
        self._tab = wanted if available[wanted] else "ranking"
        for name, tab in self._tabs.items():
            tab.setVisible(available[name])
            tab.set_on(name == self._tab)
        self.release()
        with self._keeping_focus():
            clear(self._cards)
            clear(self._tab_pickers)
            for widget in tabs.cards(self._tab):
                self._cards.addWidget(widget)
                widget.show()
        self._fit_cards()

    def _fit_cards(self) -> None:
        """Make room for new cards now. Qt would take several turns to do it, and draw them squashed meanwhile."""
        widget: QWidget | None = self._figures
        while widget and widget is not self:
            if layout := widget.layout():
                layout.invalidate()
                layout.activate()
            QCoreApplication.sendEvent(widget, QEvent(QEvent.Type.LayoutRequest))
            widget = widget.parentWidget()

    @contextmanager
    def _keeping_focus(self) -> Iterator[None]:
        """Give the focus back to the control of the same name after the controls are built anew."""
        focused = self.focusWidget()
        name = focused.accessibleName() if focused and focused.hasFocus() else None
        yield
        if not name:
            return
        for control in self.findChildren(QWidget):
            if control.accessibleName() == name and control.isVisible():
                control.setFocus()

    def _add_tab_picker(self, name: str, caption: str, entries: Iterable[tuple[str, str]]) -> str:
        """Put a list beside the tabs, and return what is picked in it."""
        picker = Picker(caption, entries, self._tab_choices.get(name, ""))

        def picked() -> None:
            self._tab_choices[name] = picker.value
            self._go_to(self._tab)

        picker.activated.connect(picked)
        picker.setFixedWidth(190)
        for widget in (Label(caption, "caption"), picker):
            self._tab_pickers.addWidget(widget)
            widget.show()
        return str(picker.value)
