"""The right answers to a task that is done, in place of its questions: after practice, or as an expert's feedback."""

from PySide6.QtWidgets import QFrame, QGridLayout

from annotator.gui.editors.checklist_rows import Chip
from annotator.gui.shell import Shell
from annotator.gui.widgets.basics import Label, clear, column, restyle, row
from annotator.gui.widgets.fitted_scroll_area import FittedScrollArea
from annotator.gui.words import describe_answer, retold, tr
from annotator.model.tasks import Lesson, Practice, Task
from annotator.model.values import Cell, Value
from annotator.packet import Session
from annotator.questions.checklists import shortened
from annotator.questions.form import Form

_TALLEST = 170
_LONGEST = 2000
_PART_LENGTH = 56  # Characters.
_MOST_ROWS = 50  # The checklist marks every wrong part.


def practice_is_over(practice: Practice) -> str:
    """Say how the practice went, before the first real task."""
    return tr(
        "Practice is over, with {right} of {all} right. The real tasks start here.",
        right=practice.right,
        all=practice.total,
    )


def wrong_parts(session: Session) -> dict[Cell, list[Chip]]:
    """Return what the rater said for each part that a lesson marks as wrong."""
    if not (session.lesson and session.judgment):
        return {}
    own_answers = session.form.flatten(session.judgment.answers)
    chips = {}
    for cell in session.lesson.wrong:
        if cell.part:
            answer = describe_answer(session.form, cell.question, own_answers.get(cell), session.task)
            chips[cell] = [Chip(tr("✕ You said: {answer}", answer=answer), "bad")]
    return chips


class LessonCard(QFrame):
    """Shows each right answer beside the rater's own, and the reason for it."""

    def __init__(self, shell: Shell, form: Form) -> None:
        super().__init__()
        self._form = form
        self._title = Label(role="heading", wrap=True)
        self._lines = column(gap=4)
        heading = row((self._title, 1), shell.button("submit", tr("Go on"), "primary"))
        self.setLayout(column(heading, FittedScrollArea(self._lines, _TALLEST), gap=6, margins=(16, 12)))

    def show_lesson(self, session: Session, task: Task) -> None:
        """Show the lesson of a locked task. If it has none, only say that it is closed."""
        lesson = session.lesson
        judgment = session.judgment
        clear(self._lines)
        if not lesson:
            restyle(self, "role", "card")
            self._title.setText(tr("This task is closed, so its answers cannot be changed."))
            return
        restyle(self, "role", "warn" if lesson.wrong else "good")
        if lesson.practice:
            self._title.setText(tr("✕ Not quite") if lesson.wrong else tr("✓ Right"))
        else:
            self._title.setText(tr("An expert decided otherwise on this earlier task"))
        own_answers = self._form.flatten(judgment.answers) if judgment else {}
        table = QGridLayout()
        table.setHorizontalSpacing(16)
        asked = [cell for cell in lesson.answers if cell not in lesson.spared]
        right_parts = [cell for cell in asked if cell.part and cell not in lesson.wrong]
        listed = [cell for cell in asked if not cell.part or cell in lesson.wrong]
        for number, cell in enumerate(listed[:_MOST_ROWS]):
            for column_number, part in enumerate(self._row_labels(lesson, task, cell, own_answers.get(cell))):
                table.addWidget(part, number, column_number)
                table.setColumnStretch(column_number, column_number)
        self._lines.addLayout(table)
        count = ""
        if in_parts := sum(bool(cell.part) for cell in asked):
            count = tr(
                "{right} of {all} answers in the checklist are as you said.", right=len(right_parts), all=in_parts
            )
        for words, role in ((count, "muted"), (lesson.reason, ""), (retold(lesson.hint), "small")):
            if words:
                self._lines.addWidget(Label(words, role, wrap=True))

    def _row_labels(self, lesson: Lesson, task: Task, cell: Cell, own_answer: Value) -> tuple[Label, Label, Label]:
        """Make the labels for one question: its prompt, the right answer, and how the rater's compares."""

        def words(value: Value) -> str:
            return describe_answer(self._form, cell.question, value, task)[:_LONGEST]

        prompt = self._form.questions[cell.question].prompt
        if cell.part:
            prompt = f"{cell.part} · {shortened(self._form.part_texts(cell, task)[cell.part - 1], _PART_LENGTH)}"
        if cell.slot and len(task.slots) > 1:
            prompt += f" ({cell.slot})"
        verdict = tr("✕ You said: {answer}", answer=words(own_answer)) if cell in lesson.wrong else tr("✓ As you said")
        return (
            Label(prompt, "muted"),
            Label(words(lesson.answers[cell]), "strong", wrap=True),
            Label(verdict, "muted", wrap=True),
        )
