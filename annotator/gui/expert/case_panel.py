"""Shows one case to an expert: the first answer where one is asked for, the raters' answers, and the ruling."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Signal

from annotator.gui.expert.case_source import CaseSource
from annotator.gui.expert.votes import Votes
from annotator.gui.rater.task_panel import TaskPanel
from annotator.gui.shell import Handlers, Shell
from annotator.gui.widgets.basics import Label, Line, Picker, column, frame, row
from annotator.gui.words import CAUSES, REASONS, cap, tr, trn
from annotator.model.cases import Brief, Case, Outcome
from annotator.model.tasks import Draft
from annotator.model.values import NOT_APPLICABLE, Cell, Value, to_json
from annotator.packet import AnswerDraft


class CausePicker(Picker):
    """Chooses why a case needed an expert."""

    def __init__(self, shell: Shell) -> None:
        super().__init__(
            tr("Cause"), [(None, tr("Cause ({key})", key=cap(shell.keymap.key("cause")))), *CAUSES.items()]
        )
        self.setToolTip(tr("Optional: why this needed an expert. The Rulings page adds the causes up."))
        self.setMinimumContentsLength(14)
        self.view().setMinimumWidth(self.view().sizeHintForColumn(0) + 24)

    def step(self) -> None:
        """Choose the next cause."""
        self.setCurrentIndex((self.currentIndex() + 1) % self.count())


class CasePanel(TaskPanel):
    """An expert's task panel, with the raters' answers, the outcomes, the cause and the reason."""

    ruled = Signal(list)  # The one case.
    votes_revealed = Signal()

    def __init__(self, source: CaseSource) -> None:
        shell = source.shell
        super().__init__(shell, source.form, tr("Reason"))
        self._source = source
        self.votes = Votes(self._form)
        self.cause = CausePicker(shell)
        self.case: Case | None = None
        self._drafts: dict[tuple[object, ...], AnswerDraft] = {}
        self._outcome = Outcome.ANSWERED
        self._expert = ""
        self._with_agreed = False
        self.changed.connect(self._edited)
        self.sheet.moved.connect(self._show_tools)
        self.cause.activated.connect(lambda: self.setFocus())

        self.rated = Label(role="problem", wrap=True)
        self._agreed_button = shell.button("agreed", look="quiet")
        self._outcomes = {
            Outcome.AMBIGUOUS: shell.button("ambiguous", look="choice"),
            Outcome.EXCLUDED: shell.button("exclude", look="choice"),
        }
        self._conflict_button = shell.button("next_conflict", look="quiet")
        self._caption = Line(role="caption")
        taking = shell.button("take", tr("Take an answer"), "quiet")
        heading = row((self._caption, 1), self._conflict_button, taking, self._agreed_button)
        self._votes_section = frame("", column(heading, self.votes, gap=10, margins=(20, 0)))
        self._first_answer_hint = Line(
            tr("Your own answer first. Then you see what the raters said, and can change it."), "muted"
        )
        self._submit_button = shell.button("submit", tr("Rule"), "primary")
        footer = row(*self._outcomes.values(), self.cause, (self.note, 1), self._submit_button)
        self.lay_out(
            footer,
            row(self.rated, margins=(20, 0)),
            row(self._first_answer_hint, margins=(20, 0)),
            self._votes_section,
            ways_out=["skip"],
        )

    def show_case(self, case: Case, expert: str) -> None:
        """Show a case, with the draft that this expert left on it if there is one."""
        same_case = self.case is not None and self.case.id == case.id
        brief = case.brief
        self.case = case
        self._expert = expert
        self._with_agreed = False
        self._outcome = brief.proposal.outcome if brief.proposal else Outcome.ANSWERED
        had_rated = self._source.holder.review(case, by=expert)
        self.rated.say(tr("You rated this yourself. A ruling will record that.") if had_rated else "")
        key = case.id, case.saw, brief.veiled, len(brief.rulings), expert
        answer_draft = self._drafts.setdefault(key, AnswerDraft(self._form, brief.task, self._starting_draft(brief)))
        self._shell.keymap.set_slots(brief.task.slots)
        self._first_answer_hint.setVisible(brief.veiled)
        self._votes_section.setVisible(not brief.veiled)
        self.cause.setVisible(not brief.veiled)
        self.cause.choose(None)
        if same_case:  # The item stays as it was scrolled, zoomed and heard.
            self.answer_draft = answer_draft
            self._votes = brief.sides
            self._show_task_notice()
            self.show_cells(self._cells(case))
        else:
            self.show_task(brief.task, answer_draft, self._cells(case), brief.sides)
        self.votes.show_votes(brief, self._cells(case))
        differ = tr("Experts ruled differently, so the lead decides")
        caption = differ if brief.rulings else tr("What the raters said")
        reasons = [REASONS[reason] for reason in brief.reasons if brief.first]
        self._caption.setText(" · ".join([caption, *reasons]))
        others = len(self._form.cells(brief.task.slots)) - len(brief.to_decide)
        self._agreed_button.set_caption(trn("{n} more, not disputed", "{n} more, not disputed", others))
        self._agreed_button.setVisible(bool(others))
        self._show_outcome()

    def _starting_draft(self, brief: Brief) -> Draft:
        """Return the answers that a ruling starts from.

        They are the expert's first answer. Without one, they are what is agreed, and of marks and transcripts the part
        that is.
        """
        if brief.veiled:
            return Draft(self._form.start(brief.task))
        if brief.proposal:
            return Draft(brief.proposal.values, note=brief.proposal.reason)
        values = dict(brief.settled)
        for cell in brief.disputed:
            answers = [vote.values.get(cell) for vote in brief.sides]
            answers = [answer for answer in answers if answer not in (None, NOT_APPLICABLE)]
            common = self._form.questions[cell.question].common(answers) if answers else None
            if common is not None:
                values[cell] = common
        return Draft(self._form.without_unasked(values))

    def _show_tools(self) -> None:
        editor = self.sheet.editor
        self._conflict_button.setVisible(editor is not None and "next_conflict" in editor.handlers())

    def _ask_for_unvisited(self, case: Case) -> bool:
        """Go to a question with conflicts that the expert has not looked at, and return whether there is one.

        What the raters differ on is left out until it is taken, so none may be passed over unseen.
        """
        for cell, editor in self.sheet.editors.items():
            if cell in case.brief.disputed and editor.isEnabled() and (number := editor.unvisited()):
                self.sheet.go_to(cell, enter=False)
                self.notice.say(
                    trn(
                        "Look at {n} more conflict first. {key} goes to it.",
                        "Look at {n} more conflicts first. {key} goes to the next.",
                        number,
                        key=cap(self._shell.keymap.key("next_conflict")),
                    )
                )
                return True
        return False

    def _cells(self, case: Case) -> list[Cell]:
        """Return the cells to show: those to decide, and after them the agreed ones if they are wanted."""
        cells = self._form.cells(case.brief.task.slots)
        deciding = case.brief.to_decide
        to_decide_questions = {cell.question for cell in deciding}
        if self._with_agreed:
            return sorted(cells, key=lambda cell: cell.question not in to_decide_questions)
        return [cell for cell in cells if cell in deciding]

    def _toggle_agreed(self, case: Case) -> None:
        self._with_agreed = not self._with_agreed
        self.show_cells(self._cells(case))
        self.votes.show_votes(case.brief, self._cells(case))
        self._show_outcome()

    def _show_outcome(self) -> None:
        self._agreed_button.set_on(self._with_agreed)
        for outcome, button in self._outcomes.items():
            button.set_on(outcome is self._outcome)
        if not self.case:
            return
        brief = self.case.brief
        proposal = brief.proposal
        if brief.veiled:
            caption = tr("Answer")
        elif proposal and (proposal.values, proposal.outcome) == (self.answer_draft.draft.values, self._outcome):
            caption = tr("Confirm")
        else:
            caption = tr("Rule")
        self._submit_button.set_caption(caption)

    def _edited(self, finished: bool) -> None:
        if finished and self.case and (self._outcome is Outcome.EXCLUDED or not self._undecided(self.case)):
            self._outcome = Outcome.ANSWERED
        self._show_outcome()

    def _undecided(self, case: Case) -> list[Cell]:
        """Return the cells that still need the expert's answer."""
        values = self.answer_draft.draft.values
        task = case.brief.task
        if case.brief.veiled:
            return self._form.missing(values, task)
        asked = self._form.asked(values, task.slots)
        return [
            cell
            for cell in case.brief.disputed
            if cell in asked and (cell not in values or self._form.lacks(cell, values[cell], task))
        ]

    def _toggle_outcome(self, case: Case, outcome: Outcome) -> None:
        self._outcome = Outcome.ANSWERED if outcome is self._outcome else outcome
        if self._outcome is Outcome.EXCLUDED:
            self.answer_draft.draft = replace(self.answer_draft.draft, values=dict(case.brief.settled))
        elif self._outcome is Outcome.AMBIGUOUS and not self._undecided(case):
            cell = self.sheet.at
            self.answer_draft.answer(cell if cell and cell in case.brief.disputed else case.brief.disputed[0], None)
        self.refresh()
        self._show_outcome()
        if self._outcome is not Outcome.ANSWERED and not self.answer_draft.draft.note.strip():
            self._ask_for_reason()

    def _ask_for_reason(self) -> None:
        self.ask_for_note(tr("Give a reason. Ctrl+Enter then rules."))

    def _take_next_answer(self, case: Case) -> None:
        """Step through the answers that were given to the current question."""
        cell = self.sheet.at or case.brief.disputed[0]
        first = case.brief.first
        answers = [vote.values for vote in case.brief.sides] + ([first.values] if first else [])
        by_json: dict[str, Value] = {to_json(values[cell]): values[cell] for values in answers if cell in values}
        if by_json:
            keys = list(by_json)
            current = to_json(self.answer_draft.draft.values.get(cell))
            following = (keys.index(current) + 1) % len(keys) if current in keys else 0
            self.answer(cell, by_json[keys[following]], False)

    def _submit_case(self, case: Case) -> None:
        """Record the first answer or the ruling, or ask for what it still lacks."""
        draft = self.answer_draft.draft
        brief = case.brief
        outcome = self._outcome
        answers = {} if outcome is Outcome.EXCLUDED else self._form.nest(draft.values)
        if outcome is Outcome.ANSWERED and (missing := self._undecided(case)):
            self.ask_for(missing[0])
        elif outcome is not Outcome.ANSWERED and not draft.note.strip():
            self._ask_for_reason()
        elif brief.veiled:
            revealed = self._source.experts.answer(
                case, answers, by=self._expert, reason=draft.note, outcome=outcome.value
            )
            self.show_case(revealed, self._expert)
            self.votes_revealed.emit()
        elif outcome is Outcome.EXCLUDED or brief.first or not self._ask_for_unvisited(case):
            self._source.holder.rule(
                case, answers, by=self._expert, reason=draft.note, outcome=outcome.value, cause=self.cause.value
            )
            self.ruled.emit([case])

    def handlers(self) -> Handlers:
        return super().handlers() if self.case else {}

    def own_handlers(self) -> Handlers:
        if not (case := self.case):
            return {}
        handlers: Handlers = {
            "submit": partial(self._submit_case, case),
            "ambiguous": partial(self._toggle_outcome, case, Outcome.AMBIGUOUS),
            "exclude": partial(self._toggle_outcome, case, Outcome.EXCLUDED),
        }
        if not case.brief.veiled:
            handlers |= {
                "agreed": partial(self._toggle_agreed, case),
                "take": partial(self._take_next_answer, case),
                "cause": self.cause.step,
            }
        return handlers | super().own_handlers()
