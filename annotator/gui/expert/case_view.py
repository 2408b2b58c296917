"""An expert's open cases, of a study or of a packet: blind, one by one or in a grid."""

from contextlib import suppress
from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QStackedWidget, QWidget

from annotator.base.errors import AnnotatorError, InputError
from annotator.gui.expert.case_grid import CaseGrid
from annotator.gui.expert.case_list import CaseList
from annotator.gui.expert.case_panel import CasePanel
from annotator.gui.expert.case_source import CaseSource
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
from annotator.questions.form import Form

_ROOM_FOR_BOTH = 1400
_FEW = 200
_GROUPED = 1000  # Cases from the top of the list that the grid is made of.


def _describe(form: Form, case: Case) -> tuple[str, str]:
    details = [tr("Given to {name}", name=case.expert)] * bool(case.expert) + [REASONS[r] for r in case.brief.reasons]
    headline = "" if form.care.warning else case.brief.task.headline
    return headline or tr("Case {n}", n=case.id), " · ".join(details) or tr("Open to any expert")


class CaseView(Screen):
    def __init__(self, desk: CaseSource, none: QWidget, precedents: Precedents | None = None, expert: str = "") -> None:
        """`none` shows when no case is open. Without an `expert`, it asks who is ruling."""
        super().__init__(desk.shell)
        self.desk = desk
        shell = desk.shell
        self._none = none
        self._docket = CaseList([])
        self._pairs: list[ConfusedPair] = []
        self._expert = expert
        self._in_grid = False

        self.bench = CasePanel(desk)
        self.grid = CaseGrid(desk)
        self.precedents = precedents
        self.bench.ruled.connect(lambda cases: shell.attempt(partial(self._ruled, cases)))
        self.bench.unveiled.connect(lambda: self._show_similar(self.case))
        self.grid.ruled.connect(lambda cases: shell.attempt(partial(self._ruled, cases)))
        self._ahead = QTimer(self, singleShot=True, interval=PREPARE_AFTER)
        self._ahead.timeout.connect(self._prepare)
        self._similar = frame("", column(*filter(None, [precedents])))
        self._cases = self._make_list()
        self._asking = self._make_asking()
        self._others = empty(tr("No case is left for you"), tr("The open cases are given to other experts."))
        self._waiting = empty(tr("Reading the cases…"), "")
        self._pages = QStackedWidget()
        self.guide = GuidelinePane(desk.holder.media)
        for page in (self._waiting, self._asking, self.bench, self.grid, self._none, self._others):
            self._pages.addWidget(page)
        self._side = column((self.guide, 1))
        self._split = SideBySide(shell.settings, "cases", self._pages, frame("", self._side), shown=False)
        self._split.show_side(self._split.wanted)
        self.setLayout(row(self._cases, (self._split, 1), gap=0))
        self._to_grid = shell.button("grid", tr("Grid"))
        self.tools: list[QWidget] = [
            frame("", row(self._to_grid)),
            *([] if expert else [shell.action(tr("Change expert"), self._change_expert)]),
            shell.button("back", tr("Undo ruling")),
            shell.button("guideline"),
        ]

    def _make_list(self) -> QWidget:
        reasons = [one for one in REASONS.items() if self.precedents or one[0] is not Reason.CONFLICT]
        questions = [(name, one.prompt) for name, one in self.desk.form.questions.items()]
        self._reason = Picker(tr("Reason"), [(None, tr("Open cases, all reasons")), *reasons])
        self._question = Picker(tr("Question"), [(None, tr("All questions")), *questions])
        self._whose = Picker(tr("Whose"), [(None, tr("Mine and anyone’s")), (True, tr("Given to me"))])
        self._filters = self._reason, self._question, self._whose
        for picker in self._filters:
            picker.activated.connect(lambda: self.shell.attempt(self._filtered))
        self.listed = EntryList(tr("Open cases"), partial(_describe, self.desk.form))
        self.listed.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.listed.clicked.connect(lambda: self.shell.attempt(self._show))
        self._left = column(*self._filters, (self.listed, 1), self._similar, margins=(10, 12))
        made = frame("beside", self._left)
        made.setFixedWidth(240)
        return made

    def _make_asking(self) -> QWidget:
        self.name = text_box(tr("Your name"), str(self.shell.settings.value("expert", "")))
        self.name.returnPressed.connect(lambda: self.shell.attempt(self._begin))
        words = tr(
            "Each ruling records its expert. If you rated here too, use the same name: "
            "you are told when a case is one of yours."
        )
        asking = card(
            Label(tr("Who is ruling?"), "title"),
            Label(words, "muted", wrap=True),
            row((self.name, 1), self.shell.button("submit", tr("Start"), "primary")),
            gap=12,
        )
        asking.setFixedWidth(520)
        return frame("", column(STRETCH, row(STRETCH, asking, STRETCH), STRETCH, STRETCH))

    @property
    def case(self) -> Case | None:
        return self.bench.case

    def say(self, text: str, tone: str = "warn") -> None:
        self.desk.say(text, tone)

    def _show_similar(self, case: Case | None) -> None:
        if self.precedents:
            self.precedents.show_case(case)

    def wait(self) -> None:
        """Until `show_cases` brings the list."""
        self.bench.case = None
        self.listed.fill([])
        self._show_similar(None)
        self._cases.hide()
        self._to_grid.hide()
        self._pages.setCurrentWidget(self._waiting)
        self.guide.show_guideline(self.desk.holder.guideline)

    def show_cases(self, docket: CaseList) -> None:
        self._docket = docket
        self._narrow()
        self._list()

    def _narrow(self) -> bool:
        """Tells whether any of the expert's cases passes the filters. If none does, the filters are dropped."""
        expert = self._expert
        (reason, question, given) = (picker.value for picker in self._filters)

        def passes(case: Case) -> bool:
            return (
                (not expert or case.is_for(expert))
                and (not reason or reason in case.brief.reasons)
                and (not question or any(cell.question == question for cell in case.brief.disputed))
                and (not given or bool(case.expert))
            )

        self._docket.narrow(passes if reason or question or given or self._docket.given else None)
        if self._docket.shown or not (reason or question or given):
            return bool(self._docket.shown)
        for picker in self._filters:
            picker.choose(None)
        self._narrow()
        return False

    def _filtered(self) -> None:
        self.say("" if self._narrow() else tr("No open case is of that kind, so all are listed."))
        self._list()

    def _list(self, wanted: int | None = None, *, row: int | None = None, regroup: bool = True) -> None:
        """Goes to the row, or to the wanted case if it is listed."""
        if not self._docket.shown:
            self._narrow()
        shown = self._docket.shown
        veiled = self._docket.veiled
        given = self._docket.given.values()
        self._reason.setVisible(not veiled)
        self._question.setVisible(not veiled and self._question.count() > 2)
        self._whose.setVisible(bool(self._expert) and any(case.is_for(self._expert) for case in given))
        if regroup or len(shown) < _FEW:  # Grouping thousands of cases would hold up every ruling.
            self._pairs = self.desk.experts.pairs(shown[:_GROUPED]) if self._expert else []
        offered = any(len(pair.tiles) > 1 for pair in self._pairs)
        self._in_grid = self._in_grid and bool(self._pairs)
        self._to_grid.setVisible(offered or self._in_grid)
        self.listed.fill(shown, (row if wanted is None else self._docket.row_of(wanted)) or 0)
        self.desk.count_cases(len(self._docket.all))
        self._show(wanted)

    def _begin(self) -> None:
        if not self.name.text().strip():
            self.say(tr("Give your name, so that rulings can be told apart."))
            return
        self._expert = self.name.text().strip()
        self.shell.settings.setValue("expert", self._expert)
        self.say("")
        current = self.listed.current
        self._narrow()
        self._list(current and current.id)

    def _change_expert(self) -> None:
        self._expert = ""
        self.name.selectAll()
        if self._pages.currentWidget() is not self._waiting:
            self._narrow()
            self._list()

    def _show(self, wanted: int | None = None) -> None:
        case: Case | None = self.listed.current
        self.bench.case = None
        self.bench.stage.player.pause()
        self._show_similar(None)
        working = self.grid if self._in_grid else self.bench
        nothing = self._others if self._docket.all else self._none
        page = nothing if not case else working if self._expert else self._asking
        self._pages.setCurrentWidget(page)
        self._to_grid.set_on(self._in_grid)
        self._show_list()
        self.desk.subtitle("")
        if self.isVisible():
            self.take_focus()
        if not case or not self._expert:
            return
        at = self.listed.currentIndex().row() + 1
        total = len(self.listed.entries)
        if self._in_grid:
            self.shell.keymap.set_slots(())
            self.grid.show_pairs(self._pairs, self._expert, wanted)
            place = trn("{n} case", "{n} cases", total)
            place = tr("The first {n} of {cases}", n=_GROUPED, cases=place) if total > _GROUPED else place
        else:
            try:  # The list was read on another thread, whose media are closed.
                case = self.desk.experts.case(case, by=self._expert)
            except InputError:
                self.say(tr("That case was closed elsewhere, so the list is read again."))
                self.desk.reload()
                return
            self.bench.show_case(case, self._expert)
            self._show_similar(None if case.brief.veiled else case)
            place = tr("Case {at} of {all}", at=at, all=total)
            if self.bench.stage.preparer.has_work:
                self._ahead.start()
        self.desk.subtitle(
            tr("{place} · ruling as {name} · systems and raters are hidden", place=place, name=self._expert)
        )

    def _prepare(self) -> None:
        row = self.listed.currentIndex().row() + 1
        if self.case and self.isVisible() and row < len(self.listed.entries):
            with suppress(AnnotatorError):  # It is said when the case is shown.
                self.bench.stage.prepare(self.desk.experts.case(self.listed.entries[row], by=self._expert).brief.task)

    def _ruled(self, cases: list[Case]) -> None:
        self.say(
            trn("Ruled on {n} case.", "Ruled on {n} cases.", len(cases)) if cases and self._in_grid else "", "good"
        )
        self._renew([case.id for case in cases], {case.item for case in cases})
        self._list(row=0 if self._in_grid else self._docket.row_from(cases[0].id), regroup=self._in_grid)

    def _undo(self) -> None:
        ids = self.desk.experts.undo(by=self._expert)
        self._renew(ids, set())
        self.say(trn("Your last ruling is withdrawn.", "Your last {n} rulings are withdrawn.", len(ids)), "good")
        self._list(next((one for one in ids if self._docket.row_of(one) is not None), None), regroup=self._in_grid)

    def _renew(self, ids: list[int], items: set[str]) -> None:
        """A ruling can open and close only the cases of its own item."""
        beside = {one.id: one for case in ids for one in self.desk.holder.cases_beside(case)}
        fresh = self.desk.experts.docket(among=list(beside.values()))
        self._docket.renew(items | {one.item for one in beside.values()}, fresh)
        if any(case.expert for case in fresh):  # It may be the first that is someone else's.
            self._narrow()
        self.desk.changed()

    def _step(self, steps: int) -> None:
        self.listed.go_to(self.listed.currentIndex().row() + steps)
        self._show()

    def _toggle_grid(self) -> None:
        self._in_grid = not self._in_grid
        self.say("")
        self._list(None if self._in_grid or not self.listed.current else self.listed.current.id)

    def _toggle_guideline(self) -> None:
        self._split.wanted = not self._split.wanted
        self._split.show_side(self._split.wanted)
        self._show_list()

    def _show_list(self) -> None:
        """In a small window the list gives way to the guideline, and the case keeps its room."""
        crowded = self._split.wanted and self.width() < _ROOM_FOR_BOTH
        self._cases.setVisible(bool(self.listed.entries) and not (crowded or self._in_grid))
        if (home := self._side if crowded else self._left).indexOf(self._similar) < 0:
            home.addWidget(self._similar)

    def resizeEvent(self, _: object) -> None:
        self._show_list()

    def take_focus(self) -> None:
        (self.name if self._pages.currentWidget() is self._asking else self).setFocus()

    def hideEvent(self, _: object) -> None:
        self.bench.stage.player.pause()

    def press(self, key: str) -> bool:
        if self._pages.currentWidget() is not self.grid:
            return self.case is not None and self.bench.press(key)
        if key == "Esc":
            self._toggle_grid()
        return key == "Esc" or self.grid.press(key)

    def handlers(self) -> Handlers:
        found: Handlers = {"guideline": self._toggle_guideline}
        page = self._pages.currentWidget()
        if page is self._waiting or not self._expert:
            return found | ({"submit": self._begin} if page is self._asking else {})
        found |= {"back": self._undo} | ({} if self._to_grid.isHidden() else {"grid": self._toggle_grid})
        if page is self.grid:
            return found | self.grid.handlers()
        if self.listed.current:
            found |= {name: partial(self._step, 1) for name in ("skip", "next_case")}
            found["previous_case"] = partial(self._step, -1)
        return found | self.bench.handlers()
