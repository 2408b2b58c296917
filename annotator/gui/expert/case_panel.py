"""One case under an expert's hands: the first answer where one is asked for, the raters' answers, and the ruling."""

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
    def __init__(self, shell: Shell) -> None:
        super().__init__(
            tr("Cause"), [(None, tr("Cause ({key})", key=cap(shell.keymap.key("cause")))), *CAUSES.items()]
        )
        self.setToolTip(tr("Optional: why this needed an expert. The Rulings page adds the causes up."))
        self.setMinimumContentsLength(14)
        self.view().setMinimumWidth(self.view().sizeHintForColumn(0) + 24)

    def step(self) -> None:
        self.setCurrentIndex((self.currentIndex() + 1) % self.count())


class CasePanel(TaskPanel):
    ruled = Signal(list)  # The one case.
    unveiled = Signal()

    def __init__(self, desk: CaseSource) -> None:
        shell = desk.shell
        super().__init__(shell, desk.form, tr("Reason"))
        self._desk = desk
        self.votes = Votes(self._form)
        self.cause = CausePicker(shell)
        self.case: Case | None = None
        self._pads: dict[tuple[object, ...], AnswerDraft] = {}
        self._outcome = Outcome.ANSWERED
        self._expert = ""
        self._with_agreed = False
        self.changed.connect(self._edited)
        self.sheet.moved.connect(self._show_tools)
        self.cause.activated.connect(lambda: self.setFocus())

        self.rated = Label(role="problem", wrap=True)
        self._agreed = shell.button("agreed", look="quiet")
        self._outcomes = {
            Outcome.AMBIGUOUS: shell.button("ambiguous", look="choice"),
            Outcome.EXCLUDED: shell.button("exclude", look="choice"),
        }
        self._conflicts = shell.button("next_conflict", look="quiet")
        self._caption = Line(role="caption")
        taking = shell.button("take", tr("Take an answer"), "quiet")
        heading = row((self._caption, 1), self._conflicts, taking, self._agreed)
        self._said = frame("", column(heading, self.votes, gap=10, margins=(20, 0)))
        self._first = Line(tr("Your own answer first. Then you see what the raters said, and can change it."), "muted")
        self._submit = shell.button("submit", tr("Rule"), "primary")
        footer = row(*self._outcomes.values(), self.cause, (self.note, 1), self._submit)
        self.lay_out(
            footer, row(self.rated, margins=(20, 0)), row(self._first, margins=(20, 0)), self._said, ways_out=["skip"]
        )

    def show_case(self, case: Case, expert: str) -> None:
        unveiling = self.case is not None and self.case.id == case.id
        self.case, self._expert, self._with_agreed, brief = case, expert, False, case.brief
        self._outcome = brief.proposal.outcome if brief.proposal else Outcome.ANSWERED
        had_rated = self._desk.holder.review(case, by=expert)
        self.rated.say(tr("You rated this yourself. A ruling will record that.") if had_rated else "")
        key = case.id, case.saw, brief.veiled, len(brief.rulings), expert
        pad = self._pads.setdefault(key, AnswerDraft(self._form, brief.task, self._starting(brief)))
        self._shell.keymap.set_slots(brief.task.slots)
        self._first.setVisible(brief.veiled)
        self._said.setVisible(not brief.veiled)
        self.cause.setVisible(not brief.veiled)
        self.cause.choose(None)
        if unveiling:  # The item stays as it was scrolled, zoomed and heard.
            self.pad, self._votes = pad, brief.sides
            self._say_usual()
            self.show_cells(self._cells(case))
        else:
            self.show_task(brief.task, pad, self._cells(case), brief.sides)
        self.votes.show_votes(brief, self._cells(case))
        differ = tr("Experts ruled differently, so the lead decides")
        caption = differ if brief.rulings else tr("What the raters said")
        reasons = [REASONS[one] for one in brief.reasons if brief.first]
        self._caption.setText(" · ".join([caption, *reasons]))
        others = len(self._form.cells(brief.task.slots)) - len(brief.to_decide)
        self._agreed.set_caption(trn("{n} more, not disputed", "{n} more, not disputed", others))
        self._agreed.setVisible(bool(others))
        self._show_outcome()

    def _starting(self, brief: Brief) -> Draft:
        """The first answer. Without one, what is agreed, and of marks and transcripts the part that is."""
        if brief.veiled:
            return Draft(self._form.start(brief.task))
        if brief.proposal:
            return Draft(brief.proposal.values, note=brief.proposal.reason)
        given = {
            cell: [one for vote in brief.sides if (one := vote.values.get(cell)) not in (None, NOT_APPLICABLE)]
            for cell in brief.disputed
        }
        common = {cell: self._form.questions[cell.question].common(values) for cell, values in given.items() if values}
        started = {cell: one for cell, one in common.items() if one is not None}
        return Draft(self._form.without_unasked({**brief.settled, **started}))

    def _show_tools(self) -> None:
        editor = self.sheet.editor
        self._conflicts.setVisible(editor is not None and "next_conflict" in editor.handlers())

    def _unvisited(self, case: Case) -> bool:
        """What the raters part on is left out until it is taken, so none may be passed over unseen."""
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
        cells = self._form.cells(case.brief.task.slots)
        deciding = case.brief.to_decide
        first = {cell.question for cell in deciding}
        if self._with_agreed:
            return sorted(cells, key=lambda cell: cell.question not in first)
        return [cell for cell in cells if cell in deciding]

    def _toggle_agreed(self, case: Case) -> None:
        self._with_agreed = not self._with_agreed
        self.show_cells(self._cells(case))
        self.votes.show_votes(case.brief, self._cells(case))
        self._show_outcome()

    def _show_outcome(self) -> None:
        self._agreed.set_on(self._with_agreed)
        for outcome, button in self._outcomes.items():
            button.set_on(outcome is self._outcome)
        if brief := self.case and self.case.brief:
            first = brief.proposal
            same = first and (first.values, first.outcome) == (self.pad.draft.values, self._outcome)
            self._submit.set_caption(tr("Answer") if brief.veiled else tr("Confirm") if same else tr("Rule"))

    def _edited(self, finished: bool) -> None:
        if finished and self.case and (self._outcome is Outcome.EXCLUDED or not self._open(self.case)):
            self._outcome = Outcome.ANSWERED
        self._show_outcome()

    def _open(self, case: Case) -> list[Cell]:
        values = self.pad.draft.values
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
            self.pad.draft = replace(self.pad.draft, values=dict(case.brief.settled))
        elif self._outcome is Outcome.AMBIGUOUS and not self._open(case):
            at = self.sheet.at
            self.pad.answer(at if at and at in case.brief.disputed else case.brief.disputed[0], None)
        self.refresh()
        self._show_outcome()
        if self._outcome is not Outcome.ANSWERED and not self.pad.draft.note.strip():
            self._ask_for_reason()

    def _ask_for_reason(self) -> None:
        self.ask_for_note(tr("Give a reason. Ctrl+Enter then rules."))

    def _take(self, case: Case) -> None:
        """Steps through the answers that were given to the current question."""
        cell = self.sheet.at or case.brief.disputed[0]
        first = case.brief.first
        answers = [vote.values for vote in case.brief.sides] + ([first.values] if first else [])
        given: dict[str, Value] = {to_json(values[cell]): values[cell] for values in answers if cell in values}
        if given:
            held = to_json(self.pad.draft.values.get(cell))
            names = list(given)
            self.answer(cell, given[names[(names.index(held) + 1 if held in names else 0) % len(names)]], False)

    def _hand_in(self, case: Case) -> None:
        draft = self.pad.draft
        brief = case.brief
        outcome = self._outcome
        answers = {} if outcome is Outcome.EXCLUDED else self._form.nest(draft.values)
        if outcome is Outcome.ANSWERED and (missing := self._open(case)):
            self.ask_for(missing[0])
        elif outcome is not Outcome.ANSWERED and not draft.note.strip():
            self._ask_for_reason()
        elif brief.veiled:
            whole = self._desk.experts.answer(case, answers, by=self._expert, reason=draft.note, outcome=outcome.value)
            self.show_case(whole, self._expert)
            self.unveiled.emit()
        elif outcome is Outcome.EXCLUDED or brief.first or not self._unvisited(case):
            why = {"reason": draft.note, "outcome": outcome.value, "cause": self.cause.value}
            self._desk.holder.rule(case, answers, by=self._expert, **why)
            self.ruled.emit([case])

    def handlers(self) -> Handlers:
        return super().handlers() if self.case else {}

    def own_handlers(self) -> Handlers:
        if not (case := self.case):
            return {}
        found: Handlers = {
            "submit": partial(self._hand_in, case),
            "ambiguous": partial(self._toggle_outcome, case, Outcome.AMBIGUOUS),
            "exclude": partial(self._toggle_outcome, case, Outcome.EXCLUDED),
        }
        if not case.brief.veiled:
            found |= {
                "agreed": partial(self._toggle_agreed, case),
                "take": partial(self._take, case),
                "cause": self.cause.step,
            }
        return found | super().own_handlers()
