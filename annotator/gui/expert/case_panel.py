"""Shows one case to an expert: the first answer where one is asked for, the raters' answers, and the ruling."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLayout, QWidget

from annotator.gui.editors.checklist_rows import Chip
from annotator.gui.editors.question_sheet import MARGIN
from annotator.gui.expert.case_layout import CaseLayout
from annotator.gui.expert.case_source import CaseSource
from annotator.gui.expert.cause_button import CauseButton
from annotator.gui.expert.conflict_pane import CaseConflicts, ConflictPane
from annotator.gui.expert.part_votes import PartVotes
from annotator.gui.expert.ruling_draft import RulingDraft
from annotator.gui.expert.votes import Votes
from annotator.gui.rater.task_panel import TaskPanel
from annotator.gui.shell import Handlers
from annotator.gui.typing_keys import is_typing
from annotator.gui.widgets.basics import Label, Line, row
from annotator.gui.words import REASONS, tr, trn
from annotator.model.cases import Brief, Case, Outcome
from annotator.model.values import NOT_APPLICABLE, Cell, Value
from annotator.questions.checklists import all_cells
from annotator.questions.form import NO_TASK

_NO_CASE = Brief(NO_TASK, (), (), {}, ())


class CasePanel(TaskPanel):
    """An expert's task panel, with the raters' answers and conflicts, the outcomes, the cause and the reason."""

    ruled = Signal(list)  # The one case.
    votes_revealed = Signal()

    def __init__(self, source: CaseSource) -> None:
        shell = source.shell
        super().__init__(shell, source.form, tr("Reason"))
        self._source = source
        self.sheet.lists_every_step = True
        self.stage.parts.scrolling_chooses = False  # An expert reads around a disputed step, and most are settled.
        self.votes = Votes(self._form)
        self.cause = CauseButton(shell)
        self.conflicts = ConflictPane(shell, self.sheet, self.answer)
        self.case: Case | None = None
        self._drafts: dict[tuple[object, ...], RulingDraft] = {}
        self._ruling = RulingDraft(self._form, _NO_CASE, self.conflicts.undecided)
        self._part_votes = PartVotes(self._form, _NO_CASE)
        self._chips: dict[Cell, list[Chip]] = {}
        self._shown: list[Cell] = []
        self._asked: list[Cell] = []
        self._expert = ""
        self._with_agreed = False
        self.changed.connect(self._edited)

        self.rated = Label(role="problem", wrap=True)
        self._agreed_button = shell.button("agreed", look="quiet")
        self._outcomes = {
            Outcome.AMBIGUOUS: shell.button("ambiguous", tr("Ambiguous"), look="choice"),
            Outcome.EXCLUDED: shell.button("exclude", look="choice"),
        }
        self._caption = Line(role="caption")
        self._take_button = shell.button("take", tr("Take an answer"), "quiet")
        self._first_answer_hint = Line(
            tr("Your own answer first. Then you see what the raters said, and can change it."), "muted"
        )
        self._conflicts_left = Label(role="small")
        self._submit_button = shell.button("submit", tr("Decide"), "primary")
        self.place = Label(role="strong")
        self._blind_note = Line(role="muted")
        self.header = row(self.place, (self._blind_note, 1), self._agreed_button, gap=10)
        self.header.setContentsMargins(MARGIN, 8, MARGIN, 0)
        footer = row(
            *self._outcomes.values(),
            self.cause,
            (self.note, 1),
            self._conflicts_left,
            self._submit_button,
            gap=10,
            margins=(MARGIN, 0),
        )
        votes_heading = row((self._caption, 1), self._take_button)
        self.panes = CaseLayout(self._form, self.sheet, self.conflicts, self.votes, votes_heading, footer)
        self.lay_out(
            None,
            row(self.rated, margins=(MARGIN, 0)),
            row(self._first_answer_hint, margins=(MARGIN, 0)),
            ways_out=["skip"],
        )
        self.panes.begin(self.panel)
        self.cover.currentChanged.connect(self._show_surroundings)

    def surround(self, task: QWidget) -> QLayout:
        return self.panes.around(self.header, task)

    def _show_surroundings(self) -> None:
        self.panes.show(covered=self.cover.down)

    def resizeEvent(self, _: object) -> None:
        self.panes.fit(self.width())

    def show_case(self, case: Case, expert: str) -> None:
        """Show a case, with the draft that this expert left on it if there is one."""
        same_case = self.case is not None and self.case.id == case.id
        brief = case.brief
        self.case = case
        if self.stage.shows_runs(brief.task):
            self.panes.make_room_for_runs()
        self._expert = expert
        self._with_agreed = False
        had_rated = self._source.holder.review(case, by=expert)
        self.rated.say(tr("You rated this yourself. A ruling will record that.") if had_rated else "")
        key = case.id, case.saw, brief.veiled, len(brief.rulings), expert
        if key not in self._drafts:
            self._drafts[key] = RulingDraft(self._form, brief, self.conflicts.undecided)
        ruling = self._drafts[key]
        ruling.take_up(brief)
        self._ruling = ruling
        self._part_votes = PartVotes(self._form, brief)
        self._asked = self._form.asked(ruling.values, brief.task)
        self.conflicts.show_case(ruling.conflicts, self._headings(brief, ruling.conflicts))
        hidden = tr("Rater and system names are hidden") if brief.task.slots else tr("Rater names are hidden")
        self._blind_note.setText(hidden)
        self._shell.keymap.set_slots(brief.task.slots)
        self._first_answer_hint.setVisible(brief.veiled)
        self.cause.setVisible(not brief.veiled)
        self.cause.choose(None)
        self._show_votes(brief)
        if same_case:  # The item stays as it was scrolled, zoomed and heard.
            self.answer_draft = ruling.answer_draft
            self._votes = brief.sides
            self._show_task_notice()
            self.show_cells(self._cells())
        else:
            self.show_task(brief.task, ruling.answer_draft, self._cells(), brief.sides)
        differ = tr("Experts decided differently, so the lead decides")
        caption = differ if brief.rulings else tr("What the raters said")
        reasons = [REASONS[reason] for reason in brief.reasons if brief.first]
        self._caption.setText(" · ".join([caption, *reasons]))
        undisputed = set(self._form.cells(brief.task)).difference(self._shown)
        others = len(undisputed & brief.settled.keys() if self._form.has_parts else undisputed)
        self._agreed_button.set_caption(trn("{n} more, not disputed", "{n} more, not disputed", others))
        self._agreed_button.setVisible(bool(others))
        ruling.history.resume(ruling.state)
        self._show_outcome()

    def _headings(self, brief: Brief, conflicts: CaseConflicts) -> dict[Cell, str]:
        """Return what the conflicts of each cell are about, where there is more than one cell to decide."""
        if len(brief.to_decide) < 2:
            return {}
        return {
            cell: " · ".join(filter(None, (self._form.questions[cell.question].prompt, cell.slot)))
            for cell in conflicts.resolutions
        }

    def _show_votes(self, brief: Brief) -> None:
        """Show what the raters said, apart from what the list of conflicts and the checklist show."""
        shown = list(dict.fromkeys([*self._cells(), *(cell for cell in brief.to_decide if not cell.part)]))
        cells = [cell for cell in shown if cell not in self.conflicts.resolutions]
        self.votes.show_votes(brief, cells, numbered=bool(self.conflicts.resolutions))
        has_more = bool(cells or self.votes.count or brief.first)
        self.panes.votes_section.setVisible(has_more and not brief.veiled)
        self._take_button.setVisible(bool(cells))
        self.panes.place_sheet(shown, focus=self, has_notes=brief.veiled or not self.rated.isHidden())
        self._show_surroundings()

    def _cells(self) -> list[Cell]:
        """Return the cells to show. A first answer is to the task as a rater gets it."""
        brief = self._ruling.brief
        return all_cells(self._form, brief.task) if brief.veiled else self._ruling.cells(with_agreed=self._with_agreed)

    def show_cells(self, cells: list[Cell]) -> None:
        self._shown = cells
        self._chips = {}
        self.sheet.settled = self._ruling.settled_parts()
        super().show_cells(cells)
        self._show_surroundings()

    def _follow_answers(self) -> None:
        """Add the parts that the answers now call for, such as those after an overruled failure, and drop others."""
        cells = self._cells()
        if cells != self._shown:
            at = self.sheet.at
            self.show_cells(cells)
            if at and at in self.sheet.editors:
                self.sheet.go_to(at, enter=False)
        ambiguous = set(self._ruling.undecided()) if self._ruling.outcome is Outcome.AMBIGUOUS else set()
        chips = self._part_votes.chips(cells, ambiguous, self._ruling.overruled_parts())
        if chips != self._chips:
            self._chips = chips
            self.sheet.show_chips(chips)

    def start(self) -> None:
        """Put the cursor on the first question that has no answer, or has conflicts to decide."""
        super().start()
        self.conflicts.connect_editors()
        self._scroll_to_part_behind()
        for cell in self.sheet.editors:
            if self.cover.down or (self.sheet.value(cell) is None and cell == self.sheet.at):
                return
            if undecided := self.conflicts.undecided(cell):
                self.conflicts.go_to(cell, undecided[0])
                return

    def _scroll_to_part_behind(self) -> None:
        """Bring the settled part into view that the question under the cursor follows up, such as the wrong step."""
        at = self.sheet.at
        if at and not at.part and not self.cover.down:
            parts = [part for part in self._ruling.parts_behind([at]) if part in self.sheet.editors]
            if parts:
                self.sheet.go_to(parts[0], enter=False)
                self.sheet.go_to(at)

    def refresh(self) -> None:
        """Show the draft's answers, and bring the conflicts in line with them."""
        draft = self.answer_draft
        task = draft.task or NO_TASK
        for cell in self._form.asked(draft.draft.values, task):
            if cell not in self.conflicts.resolutions:
                continue
            value = draft.draft.values.get(cell)
            applies_again = value is None and self.sheet.editors[cell].value is NOT_APPLICABLE
            if cell not in self._asked or applies_again:  # The first: another answer has just called for it.
                value = self.conflicts.resolutions[cell].value
                draft.answer(cell, value)
            self.conflicts.follow(cell, value)
        self._asked = self._form.asked(draft.draft.values, task)
        super().refresh()
        self.conflicts.refresh()
        if self._form.has_parts:
            self._follow_answers()

    def answer(self, cell: Cell, value: Value, finished: bool) -> None:
        super().answer(cell, value, finished)
        if finished and cell in self.conflicts.resolutions and self.sheet.at == cell:
            self.conflicts.go_to_undecided()

    def _toggle_agreed(self) -> None:
        self._with_agreed = not self._with_agreed
        at = self.sheet.at
        self._show_votes(self._ruling.brief)
        self.show_cells(self._cells())
        if at and at.part and at in self.sheet.editors:
            self.sheet.go_to(at)
        self._show_outcome()

    def _show_outcome(self) -> None:
        ruling = self._ruling
        self._agreed_button.set_on(self._with_agreed)
        for outcome, button in self._outcomes.items():
            button.set_on(outcome is ruling.outcome)
        if not self.case:
            return
        if ruling.brief.veiled:
            caption = tr("Answer")
        elif ruling.confirms_first_answer:
            caption = tr("Confirm")
        else:
            caption = tr("Decide")
        self._submit_button.set_caption(caption)
        left = self.conflicts.left if ruling.outcome is Outcome.ANSWERED else 0
        self._submit_button.setEnabled(not left)
        self._conflicts_left.say(trn("{n} conflict left", "{n} conflicts left", left) if left else "")

    def _edited(self, finished: bool) -> None:
        outcome = self._ruling.outcome
        self._ruling.note_edit(finished=finished, typed=is_typing())
        if self._form.has_parts and outcome is not self._ruling.outcome:
            self._follow_answers()
        self._show_outcome()

    def _follow_focus(self, old: QWidget | None, new: QWidget | None) -> None:
        super()._follow_focus(old, new)
        self._ruling.history.end_typing()

    def _undo(self) -> None:
        """Take back the last answer, choice, edit or outcome in this case."""
        before = self._ruling.values
        state = self._ruling.undo()
        reopened = self.conflicts.restore(state.resolutions)
        self._asked = self._form.asked(state.values, self._task)
        self.refresh()
        self._show_outcome()
        shown = [cell for cell in self._asked if cell in self.sheet.editors]
        changed_parts = [cell for cell in shown if cell.part and before.get(cell) != state.values.get(cell)]
        unanswered = [cell for cell in shown if cell not in state.values]
        if reopened:
            self.conflicts.go_to(*reopened)
        elif changed_parts or unanswered:
            self.sheet.go_to((changed_parts or unanswered)[0], enter=False)

    def _toggle_outcome(self, outcome: Outcome) -> None:
        self._ruling.toggle(outcome, self.sheet.at)
        self.refresh()
        self._edited(False)
        if self._ruling.outcome is not Outcome.ANSWERED and not self.answer_draft.draft.note.strip():
            self._ask_for_reason()

    def _ask_for_reason(self) -> None:
        self.ask_for_note(tr("Give a reason. Ctrl+Enter then decides."))

    def _take_next_answer(self) -> None:
        """Step through the answers that were given to the current question."""
        cell = self.sheet.at or next(iter(self._ruling.brief.disputed), None)
        if not cell or cell in self.conflicts.resolutions:
            return  # A whole answer would decide every conflict unseen.
        if given := self._ruling.next_given(cell):
            self.answer(cell, given[0], False)

    def _submit_case(self, case: Case) -> None:
        """Record the first answer or the ruling, or ask for what it still lacks."""
        self.conflicts.finish_typing()
        ruling = self._ruling
        reason = self.answer_draft.draft.note
        outcome = ruling.outcome
        answers = self._form.nest(ruling.answers())
        if outcome is Outcome.ANSWERED and self.conflicts.go_to_undecided():
            left = self.conflicts.left
            self.notice.say(trn("Decide {n} more conflict first.", "Decide {n} more conflicts first.", left))
        elif outcome is Outcome.ANSWERED and (missing := ruling.undecided()):
            self.ask_for(missing)
        elif outcome is not Outcome.ANSWERED and not reason.strip():
            self._ask_for_reason()
        elif case.brief.veiled:
            revealed = self._source.experts.answer(case, answers, by=self._expert, reason=reason, outcome=outcome.value)
            self.show_case(revealed, self._expert)
            self.votes_revealed.emit()
        else:
            self._source.holder.rule(
                case, answers, by=self._expert, reason=reason, outcome=outcome.value, cause=self.cause.value
            )
            ruling.history.forget()
            self.ruled.emit([case])

    def press(self, key: str) -> bool:
        if self._shell.keymap.command(key) == "back":
            return False  # The case's history has an editor's changes too, in turn with the others.
        return (not self.cover.down and self.conflicts.press(key)) or super().press(key)

    def handlers(self) -> Handlers:
        return super().handlers() if self.case else {}

    def own_handlers(self) -> Handlers:
        if not (case := self.case):
            return {}
        handlers: Handlers = {
            "submit": partial(self._submit_case, case),
            "ambiguous": partial(self._toggle_outcome, Outcome.AMBIGUOUS),
            "exclude": partial(self._toggle_outcome, Outcome.EXCLUDED),
        }
        if self._ruling.history.can_undo:
            handlers["back"] = self._undo
        if not case.brief.veiled:
            handlers |= {
                "agreed": self._toggle_agreed,
                "take": self._take_next_answer,
                "cause": self.cause.open_menu,
            }
        return handlers | super().own_handlers() | self.conflicts.handlers()
