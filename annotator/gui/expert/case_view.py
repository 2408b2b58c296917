"""An expert's open cases, of a study or of a packet: blind, one by one or in a grid."""

from contextlib import suppress
from functools import cached_property, partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QStackedWidget, QWidget

from annotator.base.errors import AnnotatorError, InputError
from annotator.gui.expert.case_grid import CaseGrid
from annotator.gui.expert.case_list import CaseList
from annotator.gui.expert.case_panel import CasePanel
from annotator.gui.expert.case_source import CaseSource
from annotator.gui.expert.case_thumbnails import ThumbnailRows, first_words
from annotator.gui.expert.precedents import Precedents
from annotator.gui.lead.page import empty
from annotator.gui.rater.guideline_pane import GuidelinePane
from annotator.gui.shell import Handlers, Screen
from annotator.gui.viewers.prefetch import PREPARE_AFTER
from annotator.gui.widgets.basics import STRETCH, Label, Picker, card, column, frame, row, text_box
from annotator.gui.widgets.lists import EntryList
from annotator.gui.widgets.side_pane import SideBySide
from annotator.gui.words import REASONS, tr, trn
from annotator.model.cases import Case, Reason
from annotator.model.experts import ConfusedPair

_WIDTH_FOR_BOTH_PANES = 1400
_FEW = 200  # With fewer cases than this, they are grouped again after every ruling.
_GROUPED = 1000  # Cases from the top of the list that the grid is made of.


class CaseView(Screen):
    """Lists the open cases, and shows the selected one, or a grid of many, for a ruling."""

    def __init__(
        self, source: CaseSource, no_cases_page: QWidget, precedents: Precedents | None = None, expert: str = ""
    ) -> None:
        """Make the view. `no_cases_page` shows when no case is open. Without an `expert`, it asks who is ruling."""
        super().__init__(source.shell)
        self.source = source
        shell = source.shell
        self._form = source.form
        self._no_cases_page = no_cases_page
        self._case_list = CaseList([])
        self._pairs: list[ConfusedPair] = []
        self._expert = expert
        self._in_grid = False
        self._list_wanted: bool | None = None  # Until the expert says, the list shows where there is room for it.

        self.task_panel = CasePanel(source)
        self._list_button = shell.button("all_cases", look="quiet")
        self.task_panel.header.addWidget(self._list_button)
        self.precedents = precedents
        self.task_panel.ruled.connect(lambda cases: shell.attempt(partial(self._ruled, cases)))
        self.task_panel.votes_revealed.connect(self._votes_revealed)
        self._prefetch_timer = QTimer(self, singleShot=True, interval=PREPARE_AFTER)
        self._prefetch_timer.timeout.connect(self._prefetch)
        self._similar = frame("", column(*filter(None, [precedents])))
        self._list_pane = self._make_list_pane()
        self._name_page = self._make_name_page()
        self._others_page = empty(tr("No case is left for you"), tr("The open cases are given to other experts."))
        self._waiting_page = empty(tr("Reading the cases…"), "")
        self._pages = QStackedWidget()
        self.guide = GuidelinePane(source.holder.media)
        for page in (
            self._waiting_page,
            self._name_page,
            self.task_panel,
            self._no_cases_page,
            self._others_page,
        ):
            self._pages.addWidget(page)
        self._side = column((self.guide, 1))
        self._split = SideBySide(shell.settings, "cases", self._pages, frame("", self._side), shown=False)
        self._split.show_side(self._split.wanted)
        self.setLayout(row(self._list_pane, (self._split, 1), gap=0))
        self._to_grid = shell.button("grid", tr("Grid"))
        self.tools: list[QWidget] = [frame("", row(self._to_grid))]  # For the bar of the screen around it.
        if not expert:
            self.tools.append(shell.action(tr("Change expert"), self._change_expert))
        self.tools += [shell.button("back", tr("Undo")), shell.button("guideline")]

    @cached_property
    def grid(self) -> CaseGrid:
        """The grid of many cases, which is built when it is first needed."""
        grid = CaseGrid(self.source)
        grid.ruled.connect(lambda cases: self.shell.attempt(partial(self._ruled, cases)))
        self._pages.addWidget(grid)
        return grid

    def _make_list_pane(self) -> QWidget:
        reasons = [
            (reason, caption) for reason, caption in REASONS.items() if self.precedents or reason is not Reason.CONFLICT
        ]
        questions = [(name, question.prompt) for name, question in self._form.questions.items()]
        self._reason = Picker(tr("Reason"), [(None, tr("Open cases, all reasons")), *reasons])
        self._question = Picker(tr("Question"), [(None, tr("All questions")), *questions])
        self._whose = Picker(tr("Whose"), [(None, tr("Mine and anyone’s")), (True, tr("Given to me"))])
        self._filters = self._reason, self._question, self._whose
        for picker in self._filters:
            picker.activated.connect(lambda: self.shell.attempt(self._filtered))
        self.listed = EntryList(tr("Open cases"), self._describe)
        if not self._form.care.warning:
            self.listed.setItemDelegate(ThumbnailRows(self.listed, self.source))
        self.listed.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.listed.clicked.connect(lambda: self.shell.attempt(self._show_current))
        self._left = column(*self._filters, (self.listed, 1), self._similar, margins=(10, 12))
        pane = frame("beside", self._left)
        pane.setFixedWidth(240)
        return pane

    def _describe(self, case: Case) -> tuple[str, str]:
        """Return the two lines of a case's row in the list."""
        title = first_words(self._form, case) or tr("Case {n}", n=self._case_list.number_of(case))
        details = [tr("Given to {name}", name=case.expert)] if case.expert else []
        details += [REASONS[reason] for reason in case.brief.reasons]
        if not case.brief.veiled and (parts := case.brief.disputed_part_count):
            details.append(trn("{n} part", "{n} parts", parts))
        return title, " · ".join(details) or tr("Open to any expert")

    def _make_name_page(self) -> QWidget:
        self.name = text_box(tr("Your name"), str(self.shell.settings.value("expert", "")))
        self.name.selectAll()
        self.name.returnPressed.connect(lambda: self.shell.attempt(self._begin))
        words = tr(
            "Each ruling records its expert. If you rated here too, use the same name: "
            "you are told when a case is one of yours."
        )
        asking = card(
            Label(tr("Who is deciding?"), "title"),
            Label(words, "muted", wrap=True),
            row((self.name, 1), self.shell.button("submit", tr("Start"), "primary")),
            gap=12,
        )
        asking.setFixedWidth(520)
        return frame("", column(STRETCH, row(STRETCH, asking, STRETCH), STRETCH, STRETCH))

    @property
    def case(self) -> Case | None:
        """The case in the panel, if there is one."""
        return self.task_panel.case

    def say(self, text: str, tone: str = "warn") -> None:
        self.source.say(text, tone)

    def _show_similar(self, case: Case | None) -> None:
        if self.precedents:
            self.precedents.show_case(case)

    def _votes_revealed(self) -> None:
        self._show_similar(self.case)
        self._arrange_panes()

    def wait(self) -> None:
        """Show that the cases are being read, until `show_cases` brings them."""
        self.task_panel.case = None
        self.listed.fill([])
        self._show_similar(None)
        self._list_pane.hide()
        self._to_grid.hide()
        self._pages.setCurrentWidget(self._waiting_page)
        self.guide.show_guideline(self.source.holder.guideline)

    def show_cases(self, case_list: CaseList) -> None:
        """List the cases, and show the first."""
        self._case_list = case_list
        self._narrow()
        self._refresh_list()

    def _narrow(self) -> bool:
        """Filter the list, and tell whether any of the expert's cases passes. If none does, the filters are dropped."""
        expert = self._expert
        reason = self._reason.value
        question = self._question.value
        only_assigned = self._whose.value
        filtering = reason or question or only_assigned

        def passes(case: Case) -> bool:
            return (
                (not expert or case.is_for(expert))
                and (not reason or reason in case.brief.reasons)
                and (not question or any(cell.question == question for cell in case.brief.disputed))
                and (not only_assigned or bool(case.expert))
            )

        self._case_list.narrow(passes if filtering or self._case_list.assigned else None)
        if self._case_list.shown or not filtering:
            return bool(self._case_list.shown)
        for picker in self._filters:
            picker.choose(None)
        self._narrow()
        return False

    def _filtered(self) -> None:
        self.say("" if self._narrow() else tr("No open case is of that kind, so all are listed."))
        self._refresh_list()

    def _refresh_list(self, wanted: int | None = None, *, row: int | None = None, regroup: bool = True) -> None:
        """Fill the list again, and go to the wanted case if it is listed, or else to the row."""
        if not self._case_list.shown:
            self._narrow()
        shown = self._case_list.shown
        answer_first = self._case_list.answer_first
        assigned = self._case_list.assigned.values()
        self._reason.setVisible(not answer_first)
        self._question.setVisible(not answer_first and self._question.count() > 2)
        self._whose.setVisible(bool(self._expert) and any(case.is_for(self._expert) for case in assigned))
        if regroup or len(shown) < _FEW:  # Grouping thousands of cases would hold up every ruling.
            self._pairs = self.source.experts.pairs(shown[:_GROUPED]) if self._expert else []
        offered = any(len(pair.tiles) > 1 for pair in self._pairs)
        self._in_grid = self._in_grid and bool(self._pairs)
        self._to_grid.setVisible(offered or self._in_grid)
        if wanted is not None:
            row = self._case_list.row_of(wanted)
        self.listed.fill(shown, row or 0)
        self.source.count_cases(len(self._case_list.all))
        self._show_current(wanted)

    def _begin(self) -> None:
        if not self.name.text().strip():
            self.say(tr("Give your name, so that rulings can be told apart."))
            return
        self._expert = self.name.text().strip()
        self.shell.settings.setValue("expert", self._expert)
        self.say("")
        current = self.listed.current
        self._narrow()
        self._refresh_list(current and current.id)

    def _change_expert(self) -> None:
        self._expert = ""
        self.name.selectAll()
        if self._pages.currentWidget() is not self._waiting_page:
            self._narrow()
            self._refresh_list()

    def _show_current(self, wanted: int | None = None) -> None:
        """Show the page for the selected case. In the grid, that is the pair of the wanted case."""
        case: Case | None = self.listed.current
        self.task_panel.case = None
        self.task_panel.stage.player.pause()
        self._show_similar(None)
        if not case:
            page = self._others_page if self._case_list.all else self._no_cases_page
        elif not self._expert:
            page = self._name_page
        else:
            page = self.grid if self._in_grid else self.task_panel
        self._pages.setCurrentWidget(page)
        self._to_grid.set_on(self._in_grid)
        self.source.subtitle("")
        if self.isVisible():
            self.take_focus()
        if not case or not self._expert:
            self._arrange_panes()
            return
        if self._in_grid:
            total = len(self.listed.entries)
            self.shell.keymap.set_slots(())
            self.grid.show_pairs(self._pairs, self._expert, wanted)
            place = trn("{n} case", "{n} cases", total)
            if total > _GROUPED:
                place = tr("The first {n} of {cases}", n=_GROUPED, cases=place)
            self.source.subtitle(tr("{place} · deciding as {name}", place=place, name=self._expert))
        else:
            try:  # The list was read on another thread, whose media are closed.
                case = self.source.experts.case(case, by=self._expert)
            except InputError:
                self.say(tr("That case was closed elsewhere, so the list is read again."))
                self.source.reload()
                return
            self.task_panel.show_case(case, self._expert)
            self._show_similar(None if case.brief.veiled else case)
            number = self._case_list.number_of(case)
            self.task_panel.place.setText(tr("Case {at} of {all}", at=number, all=self._case_list.total))
            self.source.subtitle(tr("Deciding as {name}", name=self._expert))
            if self.task_panel.stage.preparer.has_work:
                self._prefetch_timer.start()
        self._arrange_panes()

    def _prefetch(self) -> None:
        row = self.listed.currentIndex().row() + 1
        if self.case and self.isVisible() and row < len(self.listed.entries):
            with suppress(AnnotatorError):  # It is said when the case is shown.
                self.task_panel.stage.prepare(
                    self.source.experts.case(self.listed.entries[row], by=self._expert).brief.task
                )

    def _ruled(self, cases: list[Case]) -> None:
        self.say(trn("Decided {n} case.", "Decided {n} cases.", len(cases)) if cases and self._in_grid else "", "good")
        self._renew([case.id for case in cases], {case.item for case in cases})
        self._refresh_list(row=0 if self._in_grid else self._case_list.row_from(cases[0].id), regroup=self._in_grid)

    def _undo(self) -> None:
        ids = self.source.experts.undo(by=self._expert)
        self._renew(ids, set())
        self.say(trn("Your last ruling is withdrawn.", "Your last {n} rulings are withdrawn.", len(ids)), "good")
        self._refresh_list(
            next((case_id for case_id in ids if self._case_list.row_of(case_id) is not None), None),
            regroup=self._in_grid,
        )

    def _renew(self, ids: list[int], items: set[str]) -> None:
        """Read the cases of the items that some rulings were on. A ruling can open and close only those."""
        beside = {case.id: case for case_id in ids for case in self.source.holder.cases_beside(case_id)}
        fresh = self.source.experts.docket(among=list(beside.values()))
        self._case_list.renew(items | {case.item for case in beside.values()}, fresh)
        if any(case.expert for case in fresh):  # It may be the first that is someone else's.
            self._narrow()
        self.source.changed()

    def _step(self, steps: int) -> None:
        self.listed.go_to(self.listed.currentIndex().row() + steps)
        self._show_current()

    def _toggle_grid(self) -> None:
        self._in_grid = not self._in_grid
        self.say("")
        self._refresh_list(None if self._in_grid or not self.listed.current else self.listed.current.id)

    def _toggle_guideline(self) -> None:
        self._split.wanted = not self._split.wanted
        self._split.show_side(self._split.wanted)
        self._arrange_panes()

    def _toggle_list(self) -> None:
        self._list_wanted = self._list_pane.isHidden()
        self._arrange_panes()

    def _arrange_panes(self) -> None:
        """Show or hide the list. In a small window it gives way to the guideline or the side pane, unless asked for."""
        has_side = self.case is not None and self.task_panel.panes.has_side
        crowded = (self._split.wanted or has_side) and self.width() < _WIDTH_FOR_BOTH_PANES
        wanted = not crowded if self._list_wanted is None else self._list_wanted
        self._list_pane.setVisible(bool(self.listed.entries) and wanted and not self._in_grid)
        self._list_button.set_on(wanted)
        if wanted:
            home = self._left
        elif has_side and not self._split.wanted:
            room = self.task_panel.panes.for_precedents
            home = self._side if room is None else room
        else:
            home = self._side
        if home.indexOf(self._similar) < 0:
            home.addWidget(self._similar)

    def resizeEvent(self, _: object) -> None:
        self._arrange_panes()

    def take_focus(self) -> None:
        (self.name if self._pages.currentWidget() is self._name_page else self).setFocus()

    def hideEvent(self, _: object) -> None:
        self.task_panel.stage.player.pause()

    def press(self, key: str) -> bool:
        if not isinstance(self._pages.currentWidget(), CaseGrid):
            return self.case is not None and self.task_panel.press(key)
        if key == "Esc":
            self._toggle_grid()
        return key == "Esc" or self.grid.press(key)

    def handlers(self) -> Handlers:
        handlers: Handlers = {"guideline": self._toggle_guideline}
        page = self._pages.currentWidget()
        if page is self._waiting_page or not self._expert:
            if page is self._name_page:
                handlers["submit"] = self._begin
            return handlers
        handlers["back"] = self._undo
        if not self._to_grid.isHidden():
            handlers["grid"] = self._toggle_grid
        if isinstance(page, CaseGrid):
            return handlers | self.grid.handlers()
        if self.listed.current:
            handlers |= {name: partial(self._step, 1) for name in ("skip", "next_case")}
            handlers["all_cases"] = self._toggle_list
            handlers["previous_case"] = partial(self._step, -1)
        return handlers | self.task_panel.handlers()
