"""The raters' answers to a case, and the rulings of experts who differ, side by side and nameless."""

from collections.abc import Sequence

from PySide6.QtWidgets import QGridLayout, QLayout, QWidget

from annotator.gui.widgets.basics import STRETCH, Label, Line, clear, column, frame, pill, row
from annotator.gui.widgets.fitted_scroll_area import FittedScrollArea
from annotator.gui.words import FLAGS, described, retold, tr, trn
from annotator.media.text import word_diff
from annotator.model.cases import Brief, Outcome, Vote
from annotator.model.tasks import Task
from annotator.model.values import NOT_APPLICABLE, Cell, Value
from annotator.questions.form import Form

_ACROSS = 3
_TALLEST = 104
_LONGEST = 2000


class Votes(QWidget):
    def __init__(self, form: Form) -> None:
        super().__init__()
        self._form = form
        self._grid = QGridLayout()
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setSpacing(8)
        self.setLayout(column(FittedScrollArea(self._grid, _TALLEST)))

    def show_votes(self, brief: Brief, cells: Sequence[Cell]) -> None:
        clear(self._grid)
        # Marks and words carry their rater's number, which means nothing beyond this case.
        numbered = any(not self._form.questions[cell.question].level.has_alpha for cell in cells)
        numbered = numbered and not brief.rulings
        cards = [self._card(one, cells, brief.task, tr("Expert {n}:", n=n)) for n, one in enumerate(brief.rulings, 1)]
        cards += [
            self._card(vote, cells, brief.task, tr("Rater {n}:", n=number) if numbered else tr("One rater:"))
            for number, vote in enumerate(brief.votes, 1)
            if vote.values.keys() & set(cells) or vote.flags or vote.note or vote.skipped
        ]
        if brief.request:
            cards.append(
                frame(
                    "card",
                    column(Label(tr("The lead asks: “{words}”", words=brief.request), wrap=True), margins=(12, 8)),
                )
            )
        for number, made in enumerate(cards or [Label(tr("No rater has answered this."), "muted")]):
            self._grid.addWidget(made, *divmod(number, _ACROSS))
            made.show()
        for across in range(_ACROSS):
            self._grid.setColumnStretch(across, int(across < len(cards)))

    def _brief(self, name: str, value: Value, task: Task) -> str:
        """Marks, transcripts and edits are laid over the task or beside the answer, so here their size will do."""
        question = self._form.questions[name]
        if value is NOT_APPLICABLE or not value or question.level.has_alpha or question.common([value]) is None:
            return described(self._form, name, value, task)[:_LONGEST]
        return (
            trn("{n} mark", "{n} marks", len(value))
            if isinstance(value, list)
            else trn("{n} word", "{n} words", len(word_diff.words(value)))
        )

    def _card(self, vote: Vote, cells: Sequence[Cell], task: Task, who: str) -> QWidget:
        form = self._form
        lines: list[QWidget | QLayout] = []
        names = list(dict.fromkeys(cell.question for cell in cells))
        for name in names:
            answers = [
                f"{cell.slot}: " * bool(cell.slot and len(task.slots) > 1) + self._brief(name, vote.values[cell], task)
                for cell in cells
                if cell.question == name and cell in vote.values
            ]
            if answers:
                words = Label(" · ".join(answers), "strong", wrap=True)
                lines.append(row(Line(form.questions[name].prompt, "muted"), (words, 1), gap=6) if names[1:] else words)
        marks = [pill(FLAGS[flag], "warn") for flag in vote.flags] + ([pill(tr("Skipped"))] if vote.skipped else [])
        outcomes = {Outcome.AMBIGUOUS: tr("Ambiguous"), Outcome.EXCLUDED: tr("Excluded")}
        marks += [pill(outcomes[vote.outcome], "warn")] if vote.outcome in outcomes else []
        remarks = [Label(f"“{vote.note}”", "muted", wrap=True)] if vote.note else []
        remarks += [Label(retold(vote.hint), "small", wrap=True)] if vote.hint else []
        first = row(Label(who, "muted"), (lines[0], 1) if len(lines) == 1 else STRETCH, *marks, gap=6)
        return frame(
            "card", column(first, *(lines if len(lines) > 1 else []), *remarks, STRETCH, gap=2, margins=(12, 8))
        )
