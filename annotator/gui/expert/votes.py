"""The raters' answers to a case, and the rulings of experts who differ, side by side and nameless."""

from collections.abc import Sequence

from PySide6.QtWidgets import QGridLayout, QLayout, QWidget

from annotator.gui.widgets.basics import STRETCH, Label, Line, clear, column, frame, pill, row
from annotator.gui.widgets.fitted_scroll_area import FittedScrollArea
from annotator.gui.words import FLAGS, describe_answer, retold, tr, trn
from annotator.media.text import word_diff
from annotator.model.cases import Brief, Outcome, Vote
from annotator.model.tasks import Task
from annotator.model.values import NOT_APPLICABLE, Cell, Value
from annotator.questions.form import Form

_COLUMNS = 3
_TALLEST = 104
_LONGEST = 2000


class Votes(QWidget):
    """A card for each rater's answer and each expert's ruling."""

    def __init__(self, form: Form) -> None:
        super().__init__()
        self._form = form
        self._grid = QGridLayout()
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setSpacing(8)
        self.setLayout(column(FittedScrollArea(self._grid, _TALLEST)))

    def show_votes(self, brief: Brief, cells: Sequence[Cell]) -> None:
        """Show what was said about some cells of a case."""
        clear(self._grid)
        # Marks and words carry their rater's number, which means nothing beyond this case.
        numbered = any(not self._form.questions[cell.question].level.has_alpha for cell in cells)
        numbered = numbered and not brief.rulings
        cards = [
            self._card(ruling, cells, brief.task, tr("Expert {n}:", n=n)) for n, ruling in enumerate(brief.rulings, 1)
        ]
        cards += [
            self._card(vote, cells, brief.task, tr("Rater {n}:", n=number) if numbered else tr("One rater:"))
            for number, vote in enumerate(brief.votes, 1)
            if vote.values.keys() & set(cells) or vote.flags or vote.note or vote.skipped
        ]
        if brief.request:
            request = Label(tr("The lead asks: “{words}”", words=brief.request), wrap=True)
            cards.append(frame("card", column(request, margins=(12, 8))))
        for number, card in enumerate(cards or [Label(tr("No rater has answered this."), "muted")]):
            self._grid.addWidget(card, *divmod(number, _COLUMNS))
            card.show()
        for column_number in range(_COLUMNS):
            self._grid.setColumnStretch(column_number, int(column_number < len(cards)))

    def _summary(self, name: str, value: Value, task: Task) -> str:
        """Return an answer in words.

        Marks, transcripts and edits are laid over the task or beside the answer, so here their size will do.
        """
        question = self._form.questions[name]
        if value is NOT_APPLICABLE or not value or question.level.has_alpha or question.common([value]) is None:
            return describe_answer(self._form, name, value, task)[:_LONGEST]
        if isinstance(value, list):
            return trn("{n} mark", "{n} marks", len(value))
        return trn("{n} word", "{n} words", len(word_diff.words(value)))

    def _card(self, vote: Vote, cells: Sequence[Cell], task: Task, who: str) -> QWidget:
        form = self._form
        lines: list[QWidget | QLayout] = []
        names = list(dict.fromkeys(cell.question for cell in cells))
        for name in names:
            answers = []
            for cell in cells:
                if cell.question == name and cell in vote.values:
                    answer = self._summary(name, vote.values[cell], task)
                    answers.append(f"{cell.slot}: {answer}" if cell.slot and len(task.slots) > 1 else answer)
            if not answers:
                continue
            words = Label(" · ".join(answers), "strong", wrap=True)
            if len(names) > 1:
                lines.append(row(Line(form.questions[name].prompt, "muted"), (words, 1), gap=6))
            else:
                lines.append(words)
        pills = [pill(FLAGS[flag], "warn") for flag in vote.flags]
        if vote.skipped:
            pills.append(pill(tr("Skipped")))
        if vote.outcome == Outcome.AMBIGUOUS:
            pills.append(pill(tr("Ambiguous"), "warn"))
        elif vote.outcome == Outcome.EXCLUDED:
            pills.append(pill(tr("Excluded"), "warn"))
        remarks = []
        if vote.note:
            remarks.append(Label(f"“{vote.note}”", "muted", wrap=True))
        if vote.hint:
            remarks.append(Label(retold(vote.hint), "small", wrap=True))
        beside_name = (lines.pop(), 1) if len(lines) == 1 else STRETCH  # A single answer shares the first line.
        heading = row(Label(who, "muted"), beside_name, *pills, gap=6)
        return frame("card", column(heading, *lines, *remarks, STRETCH, gap=2, margins=(12, 8)))
